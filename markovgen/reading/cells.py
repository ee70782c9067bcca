"""What one cell of text can be. The patterns are for Arrow's regular expressions, which run in linear time."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markovgen.reading.calendar_words import MONTHS

EMPTY, MISSING, TEXT, NUMBER, DATE = range(5)  # the last two are values

_MISSING = (
    *("na", "n/a", "n.a.", "n.a", "nan", "-nan", "nat", "<na>", "null", "(null)", "none", "nil", "missing", "\\N"),
    *("nd", "n/d", "n.d.", "s/d", "k.a.", "n/v", "no data", "nodata", "not available", "undefined", "unknown"),
    *(".", "..", "...", "…", ":", "?", "-", "--", "---", "----", "–", "—", "−", "$-", "$ -"),
    *("#n/a", "#na", "#n/a n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!", "#nv", "#n/d", "#wert!"),
    *("1.#ind", "-1.#ind", "1.#qnan", "-1.#qnan", *("*" * n for n in range(1, 13)), *("#" * n for n in range(3, 13))),
)
_SPELLINGS = {"", "NaN", "NaT", "k.A.", "No data"} | {
    spelling for word in _MISSING for spelling in (word, word.upper(), word.title())
}

# Ranges, because the full Unicode classes take milliseconds to compile at every call.
LETTER = "A-Za-zµº\u00c0-\u05ff\u3040-\ud7a3"
_MONEY = "$¢-¥฿\u20a0-\u20bf"
GROUPING = " '’_\u00a0\u202f\u2009"
_EXPONENT = r"(?:[eE][+\-−]?\d+|[dD][+\-]\d+)?"


def _digits(decimal: str, thousands: str) -> str:
    """Groups are of three, or of two above the last three, as in India.

    A number has one kind of group mark, and then no exponent. So only the likes of 1.234 fit both decimal marks.
    """
    groups = (rf"[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+" for marks in (thousands, GROUPING))
    grouped = "|".join([*groups, rf"[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"])
    return rf"(?:{grouped})(?:[{decimal}]\d*)?|(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}"


DIGITS = {".": _digits(".", ","), ",": _digits(",", ".")}  # by decimal mark
_SPACE = "[ \u00a0\u202f\u2009]*"
_MINUS = r"\-−–‒‐‑—"
_CURRENCY = rf"[A-Z]{{0,3}}[{_MONEY}]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|BRL|SEK|NOK|DKK|PLN|RMB|kr\.?|Rs\.?|Rp|Fr\."
DRESSED = (
    rf"^'?(?P<before>[(+{_MINUS}]?){_SPACE}(?P<currency>{_CURRENCY}|%|){_SPACE}(?P<sign>[(+{_MINUS}]?)"
    rf"(?P<digits>{DIGITS['.']}|{DIGITS[',']})(?P<after>[){_MINUS}]?){_SPACE}"
    rf"(?P<unit>(?:[{LETTER}{_MONEY}°℀-⅏㌀-㏿%‰][{LETTER}{_MONEY}/²³.]{{0,7}}[23]?)?)(?P<last>\)?)[*†‡§#]*$"
)
INFINITE = r"^[+\-−]?(?i:inf|infinity|∞|1\.#inf)$"

_MONTH = "|".join(sorted(MONTHS))
CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,:]\d+)?)?|\d{1,2}\.\d\d\.\d\d|\d{1,2}h(?:\d\d)?"
_DATE = (
    r"^\d{1,4}[-/.年년] ?\d{1,2}[-/.月월] ?\d{1,4}(?:[日일.]|$|[T _,:]+\d|Z$| [^\d])"
    r"|^\d{4}(?:[-/年]\d{1,2}月?$|[-/ :.]?(?i:[qwmhstk])\d{1,2}(?:-\d)?$|[-/ ][1-4]Q$|\d{4}[T ]\d\d:?\d\d)"
    r"|^\d{1,2}[-/]\d{4}$|^(?i:[qtk][1-4]|[1-4][qt])[-/ ']?\d\d(?:\d\d)?$"
    rf"|^(?:{CLOCK})(?: ?(?i:[ap]\.?m\.?))?$"
)
_NAMED_DATE = (
    rf"(?i)^(?:[^\d ]+ )?(?:\d{{1,4}}(?:st|nd|rd|th|er)?[-/., ]*(?:de |of )?)?(?:{_MONTH})"
    r"(?:[-/., ']*(?:de )?\d{1,4}(?:st|nd|rd|th)?(?:[-/., ]+\d.*|:\d.*)?)?$"
)
_ANY_DIGIT = "0-9０-９٠-٩۰-۹"
_OPEN = -1  # the kind of a cell that no pattern has matched yet
_KINDS = (
    (NUMBER, rf"^-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?$|{INFINITE}"),
    (MISSING, ""),
    (TEXT, f"^[^{_ANY_DIGIT}]*$"),
    (DATE, _DATE),
    (DATE, _NAMED_DATE),
    (NUMBER, re.sub(r"\?P<\w+>", "?:", DRESSED) + f"|^[-+－]?[{_ANY_DIGIT}]+(?:[.,．٫][{_ANY_DIGIT}]+)?$"),
)


def strings(texts: Iterable[str]) -> pa.Array:
    """Built from buffers, because `pa.array` would import pandas, which takes longer than reading most files."""
    encoded = [text.encode(errors="replace") for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    return pa.Array.from_buffers(pa.string(), len(encoded), [None, *map(pa.py_buffer, (offsets, b"".join(encoded)))])


def to_numpy(array: pa.Array, dtype: str) -> np.ndarray:
    """A copy of an array without nulls, which like `strings` keeps pandas out."""
    if not len(array):
        return np.empty(0, dtype)
    array = array.cast(pa.uint8()) if dtype == "bool" else array
    return np.frombuffer(array.buffers()[1], dtype)[array.offset : array.offset + len(array)].copy()


def take(cells: pa.Array, rows: np.ndarray) -> pa.Array:
    """The cells at some positions, or under a mask."""
    rows = np.flatnonzero(rows) if rows.dtype == bool else np.ascontiguousarray(rows, np.int64)
    return cells.take(pa.Array.from_buffers(pa.int64(), len(rows), [None, pa.py_buffer(rows)]))


def replaced(cells: pa.Array, rows: np.ndarray, others: pa.Array) -> pa.Array:
    order = np.arange(len(cells))
    order[rows] = len(cells) + np.arange(len(others))
    return take(pa.concat_arrays([cells, others]), order)


def distinct(cells: pa.Array) -> tuple[list[str], np.ndarray]:
    """The different texts, and each cell's place among them."""
    encoded = cells.dictionary_encode()
    return encoded.dictionary.to_pylist(), to_numpy(encoded.indices, "int32")


def matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(cells, pattern), "bool") if len(cells) else np.zeros(0, bool)


def lengths(cells: pa.Array) -> np.ndarray:
    return to_numpy(pc.binary_length(cells), "int32")


def among(cells: pa.Array, texts: Iterable[str]) -> np.ndarray:
    return to_numpy(pc.is_in(cells, strings(texts)), "bool")


def absent(cells: pa.Array, missing: Sequence[str] = ()) -> np.ndarray:
    return among(cells, [*_SPELLINGS, *missing])


def spread(size: int, most: int = 500) -> np.ndarray:
    """Rows from all over a table, at uneven steps so that no period in it can hide a kind of row."""
    if size <= most:
        return np.arange(size)
    golden_steps = np.arange(most) * (5**0.5 - 1) / 2 % 1
    return np.unique((golden_steps * size).astype(np.int64))


def kinds(cells: pa.Array, missing: Sequence[str] = ()) -> np.ndarray:
    """Each cell's kind. The common patterns come first, and later ones see only what is left."""
    kind_of = np.where(lengths(cells) == 0, EMPTY, _OPEN).astype(np.int8)
    for kind, pattern in _KINDS:
        rows = np.flatnonzero(kind_of == _OPEN)
        if not len(rows):
            break
        left = cells if len(rows) == len(cells) else take(cells, rows)
        of_this_kind = absent(left, missing) if kind == MISSING else matches(left, pattern)
        kind_of[rows[of_this_kind]] = kind
    kind_of[kind_of == _OPEN] = TEXT
    return kind_of
