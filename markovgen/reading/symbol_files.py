"""A file of symbols: characters, separated words, a FASTA record, an array, or a column of a table."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from markovgen.common.text import count
from markovgen.reading import files
from markovgen.reading.columns import Columns
from markovgen.reading.encodings import as_utf8
from markovgen.reading.numbers import NumberReader
from markovgen.reading.options import ReadingNotes, ReadingOptions
from markovgen.reading.ordering import in_time_order
from markovgen.reading.quoting import quoted
from markovgen.reading.reading import open_file
from markovgen.reading.timeline import find_timeline
from simulators.errors import InputError
from simulators.symbols import MAX_SYMBOLS

WORD = re.compile(r"[^\s,;]+")
HEAD = 2**16  # characters that decide how a text is read
FEWEST_TABLE_LINES = 20
LONGEST_NUMBER = 6  # digits. A longer word is a line of single digits
USES_OF_A_WORD = 8  # on average, at least. Prose has far fewer
MISSING = frozenset({"", "NaN", "nan", "NA", "N/A", "#N/A", "null", "NULL"})


@dataclass(frozen=True, eq=False)
class SymbolFile:
    symbols: Any  # a text of characters, or an array
    form: str  # how it was read, as in "characters"
    warnings: tuple[str, ...]


def read_symbols(file: Path, column: str | int | None, split: str) -> SymbolFile:
    """`split` is "characters", "words" or "auto"."""
    notes = ReadingNotes()
    symbols, form = _read(file, column, split, notes)
    return SymbolFile(symbols, form, tuple(notes.warnings))


def _read(file: Path, column: str | int | None, split: str, notes: ReadingNotes) -> tuple[Any, str]:
    if column is not None:
        if split != "auto":
            raise InputError("with --column each cell is one symbol; leave out --split")
        return _column(file, column, notes)
    content, kind = files.load(file, notes)
    if kind == "npy":
        return _array(content, file), "an array"
    if kind != "text":
        return _column(file, None, notes)
    text = as_utf8(content, None, [], notes).decode().strip("\n")
    if not text.strip():
        raise InputError(f"{quoted(file, 200)} is empty; export or download it again")
    if split == "auto" and _is_fasta(text):
        return _fasta(text, notes), "FASTA"
    if split == "auto" and _is_a_table(text):
        return _column(file, None, notes)
    if split == "words" or (split == "auto" and _has_words(text)):
        return _words(text, notes), "words"
    if " " in text:
        return text, "characters"
    return text.replace("\n", ""), "characters"  # with no spaces, lines are only wrapped


def _array(content: bytes, file: Path) -> np.ndarray:
    try:
        return np.load(io.BytesIO(content), allow_pickle=False)
    except (ValueError, EOFError):
        raise InputError(
            f"{quoted(file, 200)} is damaged, or holds objects; save an array of numbers or texts"
        ) from None


def _is_fasta(text: str) -> bool:
    return re.match(r">.*\n+[A-Za-z*-]+ *(\n|$)", text) is not None


def _fasta(text: str, notes: ReadingNotes) -> str:
    """Lower case only marks repeats. Records are separate sequences, and to join them would invent moves."""
    records = [record.partition("\n") for record in text[1:].split("\n>")]
    name, _, letters = max(records, key=lambda record: len(record[2]))
    if len(records) > 1:
        notes.warn(f"only the longest of {count(len(records), 'record')} was read, which is {quoted(name)}")
    return "".join(letters.split()).upper()


def _is_a_table(text: str) -> bool:
    """Whether every line has the same number of some separator."""
    lines = text[:HEAD].split("\n")[:-1]
    if len(lines) < FEWEST_TABLE_LINES:
        return False
    unquoted = [re.sub('"[^"]*"', "", line).rstrip(",; ") for line in lines if line and not line.startswith("#")]
    for separator in ",;\t|":
        numbers = {line.count(separator) for line in unquoted[1:]}
        if len(numbers) == 1 and 0 not in numbers:
            return True
    return False


def _has_words(text: str) -> bool:
    words = WORD.findall(text[:HEAD])
    if len(words) < 2:
        return False
    if all(word.isdecimal() and len(word) <= LONGEST_NUMBER for word in words[1:]):
        return True
    distinct = len(set(words))
    return 2 <= distinct <= MAX_SYMBOLS + 2 and len(words) >= USES_OF_A_WORD * distinct  # a heading, and a cut word


def _words(text: str, notes: ReadingNotes) -> np.ndarray:
    words = WORD.findall(text)
    if len(words) > 1 and text.startswith(words[0] + "\n") and words.count(words[0]) == 1 and not words[0].isdecimal():
        notes.warn(f"the first line, {quoted(words[0])}, occurs only once, and was left out as a heading")
        words = words[1:]
    return _spelled_alike(words)


def _spelled_alike(texts: list[str]) -> np.ndarray:
    """Without quotes, and with "1.0" or "1.000e+00" as "1"."""
    spellings = {}
    for text in set(texts):
        bare = text[1:-1] if re.fullmatch("\".+\"|'.+'", text) else text
        is_decimal = re.fullmatch(r"-?\d{1,9}\.\d+(e[+-]\d\d)?", bare)
        spellings[text] = str(int(float(bare))) if is_decimal and float(bare).is_integer() else bare
    return np.array([spellings[text] for text in texts], dtype=object)


def _column(file: Path, wanted: str | int | None, notes: ReadingNotes) -> tuple[np.ndarray, str]:
    options = ReadingOptions(duplicates="keep")
    table = open_file(file, [] if wanted is None else [wanted], options, notes)
    at = _only_column(table, file) if wanted is None else table.find(wanted, notes)
    cells = [(cell or "").strip() for cell in table.all[at].texts().to_pylist()]
    for row, cell in enumerate(cells):
        if cell in MISSING:
            raise InputError(
                f"{quoted(table.names[at])} has no symbol in {table.place(row)}; give a stretch with no gaps"
            )
    return _spelled_alike(cells)[_rows_by_time(table, at, options, notes)], f"the column {quoted(table.names[at])}"


def _only_column(table: Columns, file: Path) -> int:
    places = [at for at, column in enumerate(table.all) if not column.is_index]
    if len(places) != 1:
        raise InputError(
            f"{quoted(file, 200)} is a table; name its --column of symbols from: {table.listing()}. If every cell is a "
            "symbol, give --split words"
        )
    return places[0]


def _rows_by_time(table: Columns, at: int, options: ReadingOptions, notes: ReadingNotes) -> np.ndarray:
    rows = np.arange(len(table.lines))
    try:
        timeline = find_timeline(NumberReader(table, options, notes), [at])
        ordered = in_time_order(rows[:, None].astype(float), timeline, table, options, notes)
    except InputError:
        notes.warn("its times could not be read, so the first row was taken as the oldest")
        return rows
    if gaps := int(ordered.spacing.gaps.sum()):
        notes.warn(f"its times have {count(gaps, 'gap')}, and the symbols on either side were joined")
    return ordered.values[:, 0].astype(int)
