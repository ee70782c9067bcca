"""Every cell of a file or sheet, before anything is known of its tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markovgen.reading import cells
from markovgen.reading.files import check_shape


@dataclass(frozen=True)
class Grid:
    """Ragged rows. Cell j of row r is `texts[starts[r] + j * strides[r]]`, so blocks may lie by row or by column."""

    texts: pa.Array
    starts: np.ndarray
    strides: np.ndarray
    widths: np.ndarray
    lines: np.ndarray  # each row's line in the file, from 1
    separator: str | None = None  # None for a sheet
    positional: bool = True  # False if a cell left out would shift those after it

    def __len__(self) -> int:
        return len(self.widths)

    def column(self, number: int, rows: np.ndarray) -> pa.Array:
        """Empty where a row is too short: `joined` keeps an empty text at position 0."""
        places = self.starts[rows] + number * self.strides[rows]
        return cells.take(self.texts, np.where(self.widths[rows] > number, places, 0))

    def block(self, rows: np.ndarray, width: int) -> pa.Array:
        """The first cells of some rows, row after row."""
        check_shape(len(rows), width)
        numbers = np.arange(width)
        places = self.starts[rows, None] + numbers * self.strides[rows, None]
        return cells.take(self.texts, np.where(self.widths[rows, None] > numbers, places, 0).ravel())

    def kinds(self, rows: np.ndarray, width: int, missing: Sequence[str] = ()) -> np.ndarray:
        return cells.kinds(self.block(rows, width), missing).reshape(len(rows), width)

    def row(self, row: int) -> list[str]:
        return self.block(np.array([row]), int(self.widths[row])).to_pylist()


def by_rows(texts: pa.Array, widths: np.ndarray, lines: np.ndarray) -> Grid:
    return Grid(texts, np.cumsum(widths) - widths, np.ones(len(widths), np.int32), widths, lines)


def from_lists(rows: Sequence[Sequence[str]], lines: Sequence[int]) -> Grid:
    widths = np.fromiter(map(len, rows), np.int32, len(rows))
    return by_rows(cells.strings(chain.from_iterable(rows)), widths, np.array(lines, np.int32))


def joined(parts: Sequence[Grid], separator: str | None, positional: bool = True) -> Grid:
    """One grid with its rows in the order of their lines, and its cells trimmed."""
    bases = np.cumsum([1, *(len(part.texts) for part in parts)])
    texts = pa.concat_arrays([cells.strings([""]), *(pc.utf8_trim_whitespace(part.texts) for part in parts)])
    starts = np.concatenate([part.starts + base for part, base in zip(parts, bases, strict=False)], dtype=np.int32)
    strides = np.concatenate([part.strides for part in parts], dtype=np.int32)
    widths = np.concatenate([part.widths for part in parts], dtype=np.int32)
    lines = np.concatenate([part.lines for part in parts], dtype=np.int32)
    order = slice(None) if (lines[1:] > lines[:-1]).all() else np.argsort(lines)
    check_shape(1, int(widths.max(initial=0)))
    return Grid(texts, starts[order], strides[order], widths[order], lines[order], separator, positional)
