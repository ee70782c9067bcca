"""A user's sequence of symbols as numbers from 0: from a text, a list, an array, a tensor or a labelled column.

A symbol is known by its text, so 1, 1.0 and "1" are the same one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.contexts import Codes, context_symbols
from simulators.errors import InputError, check_int
from simulators.labels import as_pandas, time_order

MAX_SYMBOLS = 256
MOST_SHOWN = 12  # symbols in a message
LONGEST_SHOWN = 24  # characters of one
ONE_HOT_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Symbols:
    codes: Codes  # each symbol's place in the alphabet
    alphabet: tuple[str, ...]
    stated: bool  # otherwise the alphabet is the symbols that occur

    def one_hot(self, length: int | None = None) -> Floats:
        """The first `length` of them as states, (length, symbols)."""
        return np.eye(len(self.alphabet))[self.codes[:length]]


def as_symbols(data: Any, alphabet: Any = None, name: str = "the sequence") -> Symbols:
    """`alphabet` is a number of symbols, a text of their characters, a list of them, or None for those that occur."""
    size, stated = _check_alphabet(alphabet)
    values = _as_array(data, name)
    if values.ndim == 2:
        return _from_one_hot(values, size, stated, name)
    seen, places = _distinct(values, name)
    if size is None:
        if not 2 <= len(seen) <= MAX_SYMBOLS:
            remedy = "state its alphabet" if len(seen) < 2 else "merge the rare ones, or round numbers to a few levels"
            raise InputError(f"{name} has {len(seen):,} distinct symbols, and it needs 2 to {MAX_SYMBOLS}; {remedy}")
        return Symbols(places, seen, stated=False)
    names = stated or _alphabet_of_size(size, seen, name)
    numbers = {symbol: number for number, symbol in enumerate(names)}
    codes = np.array([numbers.get(symbol, -1) for symbol in seen])[places]
    if codes.min() < 0:
        position = int(codes.argmin())
        raise InputError(
            f"{name} has the symbol {shown(seen[places[position]])} at position {position:,}, counted from 0, which is "
            f"outside the alphabet of {listed(names)}; add it to the alphabet, or remove it"
        )
    return Symbols(codes, names, stated=True)


def context_name(context: int, alphabet: Sequence[str], order: int) -> str:
    """Its symbols, oldest first."""
    symbols = [alphabet[code] for code in context_symbols(np.array(context), len(alphabet), order)]
    return ("" if max(map(len, alphabet)) == 1 else " ").join(symbols)


def shown(text: str) -> str:
    """Quoted and shortened, with any unprintable character spelled out."""
    return repr(text if len(text) <= LONGEST_SHOWN else text[:LONGEST_SHOWN] + "…")


def listed(alphabet: Sequence[str]) -> str:
    first = ", ".join(map(shown, alphabet[:MOST_SHOWN]))
    return first if len(alphabet) <= MOST_SHOWN else f"{first} and {len(alphabet) - MOST_SHOWN} more"


def _check_alphabet(alphabet: Any) -> tuple[int | None, tuple[str, ...]]:
    """Its size if that is stated, and its symbols if they are."""
    if alphabet is None:
        return None, ()
    if isinstance(alphabet, Real):
        return check_int("alphabet, as a number of symbols,", alphabet, 2, MAX_SYMBOLS), ()
    try:
        names = tuple(map(_text, alphabet.tolist() if hasattr(alphabet, "tolist") else alphabet))
    except TypeError:
        names = ()
    if isinstance(alphabet, set | frozenset):
        names = _in_order(names)
    if not 2 <= len(names) <= MAX_SYMBOLS:
        raise InputError(
            f"alphabet must be a number of symbols, or 2 to {MAX_SYMBOLS} symbols as in ACGT; "
            f"got {shown(str(alphabet))}"
        )
    for place, symbol in enumerate(names):
        if symbol in names[:place]:
            raise InputError(f"alphabet has the symbol {shown(symbol)} twice; keep one")
    return len(names), names


def _as_array(data: Any, name: str) -> NDArray[Any]:
    """Of symbols in one dimension, or of states in two."""
    if isinstance(data, str):
        data = np.frombuffer(data.encode("utf-32-le", "surrogatepass"), "<U1")
    elif isinstance(data, bytes | bytearray):
        data = np.frombuffer(data, np.uint8)
    elif hasattr(data, "detach"):
        data = data.detach().cpu().numpy()
    elif (labelled := as_pandas(data)) is not None:
        data = labelled.astype(object).where(labelled.notna(), None) if labelled.isna().any(axis=None) else labelled
        data = data.to_numpy()[time_order(labelled, name)]
    if np.ma.is_masked(data):
        data = np.where(data.mask, None, data.data)
    try:
        values = np.asarray(data)
    except ValueError:
        values = np.array(None)
    if values.dtype.kind == "U" and isinstance(data, list | tuple):  # NumPy would spell a NaN among texts as "nan"
        values = np.array(data, dtype=object)
    if values.ndim == 3 and len(values) == 1:  # one path, as `simulate` returns it
        values = values[0]
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim not in (1, 2) or not values.size:
        raise InputError(
            f"{name} must be one text, one list of symbols, or one-hot states of shape (n, symbols), and not empty; "
            f"got a {type(data).__name__} of shape {values.shape}"
        )
    return values


def _from_one_hot(states: NDArray[Any], size: int | None, stated: tuple[str, ...], name: str) -> Symbols:
    width = states.shape[1]
    remedy = "give one symbol for each time, or one row with a single 1"
    if states.dtype.kind not in "biuf" or width > MAX_SYMBOLS or size not in (None, width):
        expected = size or f"at most {MAX_SYMBOLS}"
        raise InputError(f"{name} has the shape {states.shape}, and is not states of {expected} symbols; {remedy}")
    codes = states.argmax(axis=1)
    errors = states.astype(float)
    errors[np.arange(len(codes)), codes] -= 1
    wrong = ~(np.abs(errors) <= ONE_HOT_TOLERANCE).all(axis=1)
    if wrong.any():
        raise InputError(f"row {wrong.argmax():,} of {name} is not one-hot; {remedy}")
    return Symbols(codes, stated or numerals(width), stated=size is not None)


def _distinct(values: NDArray[Any], name: str) -> tuple[tuple[str, ...], Codes]:
    """The symbols that occur, in order, and each value's place among them."""
    if values.dtype.kind == "O":
        first_places: dict[Any, int] = {}
        try:
            places = np.array([first_places.setdefault(value, len(first_places)) for value in values.tolist()])
        except TypeError:
            raise InputError(f"{name} holds lists or other containers; give one text or number for each time") from None
        distinct = list(first_places)
    else:
        unique, places = np.unique(values, return_inverse=True)
        distinct = unique.tolist()
    absent = np.array([value is None or value != value for value in distinct])
    if absent.any():
        raise InputError(
            f"{name} has no symbol at position {absent[places].argmax():,}, counted from 0; give a stretch with no gaps"
        )
    texts = [_text(value) for value in distinct]
    seen = _in_order(texts)
    ranks = {symbol: rank for rank, symbol in enumerate(seen)}
    return seen, np.array([ranks[text] for text in texts])[places]


def _alphabet_of_size(size: int, seen: tuple[str, ...], name: str) -> tuple[str, ...]:
    """Numbers count from 0. Other symbols are those that occur, and unnamed ones make up the size."""
    if all(_is_number(symbol) for symbol in seen):
        return numerals(size)
    if len(seen) > size:
        raise InputError(
            f"{name} has {len(seen):,} distinct symbols, {listed(seen)}, so some are outside an alphabet of {size}; "
            "state a larger one, or remove them"
        )
    return (*seen, *(f"(unseen {number})" for number in range(1, size - len(seen) + 1)))


def numerals(size: int) -> tuple[str, ...]:
    return tuple(map(str, range(size)))


def _text(value: Any) -> str:
    if isinstance(value, Integral | np.bool_) or (isinstance(value, Real) and float(value).is_integer()):
        return str(int(value))  # type: ignore[arg-type]
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _in_order(symbols: Sequence[str]) -> tuple[str, ...]:
    """Without repeats: by value if all are numbers, and otherwise as texts."""
    distinct = sorted(set(symbols))
    return tuple(sorted(distinct, key=float) if all(map(_is_number, distinct)) else distinct)


def _is_number(text: str) -> bool:
    try:
        return np.isfinite(float(text))
    except ValueError:
        return False
