"""The setting `sequence`, which names a file or holds the symbols themselves."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markovgen.common.digests import digest
from markovgen.runs.data.labelled_table import file_version
from simulators.symbols import MAX_SYMBOLS, Symbols, as_symbols

if TYPE_CHECKING:
    from markovgen.reading.symbol_files import SymbolFile

SHORTEST_TEXT = 256  # characters. A shorter text is taken for a file's path
SINGLE_CHARACTERS = ("characters", "FASTA")


@dataclass(frozen=True, eq=False)
class GivenSequence:
    name: str
    reference: str  # the file, or for symbols in memory, words that tell them from any others
    form: str  # how it was read
    symbols: Symbols
    warnings: tuple[str, ...] = ()


def is_a_path(sequence: Any) -> bool:
    if isinstance(sequence, str):
        return len(sequence) < SHORTEST_TEXT or os.path.isfile(sequence)
    return isinstance(sequence, os.PathLike)


def load_sequence(sequence: Any, alphabet: Any, column: Any, split: str) -> GivenSequence:
    if not is_a_path(sequence):
        return _in_memory(sequence, alphabet, split)
    file = Path(sequence).expanduser()
    read = _read(file, column if isinstance(column, int | None) else str(column), str(split), file_version(file))
    symbols = as_symbols(read.symbols, _alphabet(alphabet, read.form in SINGLE_CHARACTERS), file.name)
    warnings = tuple(f"in {file.name}, {_without_other_flags(message)}" for message in read.warnings)
    return GivenSequence(file.name, str(sequence), read.form, symbols, warnings)


def _in_memory(sequence: Any, alphabet: Any, split: str) -> GivenSequence:
    form = "symbols"
    if isinstance(sequence, str):
        form = "words" if split == "words" else "characters"
    given = sequence.replace(",", " ").split() if form == "words" else sequence
    symbols = as_symbols(given, _alphabet(alphabet, form == "characters"))
    content = digest(repr(symbols.alphabet).encode() + symbols.codes.astype("uint8").tobytes())
    return GivenSequence("sequence", f"your {len(symbols.codes):,} symbols ({content[:16]})", form, symbols)


@functools.lru_cache(maxsize=2)
def _read(file: Path, column: str | int | None, split: str, version: object) -> "SymbolFile":
    from markovgen.reading.symbol_files import read_symbols

    return read_symbols(file, column, split)


def _alphabet(given: Any, of_characters: bool) -> Any:
    """A text is a number of symbols, as in 27; a list, as in sun,rain; or the characters themselves, as in ACGT."""
    if not isinstance(given, str):
        return given
    if given.isascii() and given.isdecimal() and not given.startswith("0") and int(given[:9]) <= MAX_SYMBOLS:
        return int(given)
    listed = given.split(",")
    if len(listed) == 1 or (of_characters and any(len(each) != 1 for each in listed)):
        return given
    return listed if of_characters else [each.strip() for each in listed]


def _without_other_flags(message: str) -> str:
    """The reader's remedy may name a flag that only `markovgen read` has."""
    finding, _, remedy = message.partition("; ")
    return finding if "--" in remedy else message
