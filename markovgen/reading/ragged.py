"""Rows that are too long or too short. One is read only if its cells cannot have slipped into the wrong columns."""

import numpy as np

from markovgen.common.text import count
from markovgen.reading import cells
from markovgen.reading.cells import NUMBER, TEXT
from markovgen.reading.columns import Column
from markovgen.reading.grid import Grid
from markovgen.reading.layout import Body
from markovgen.reading.options import SPACES, ReadingNotes
from markovgen.reading.quoting import quoted
from markovgen.reading.rows import RowShape
from simulators.errors import InputError


def check_widths(grid: Grid, body: Body, width: int, named: int, notes: ReadingNotes) -> None:
    """`named` is the length of the longest header row."""
    widths = grid.widths[body.rows]
    long = body.rows[widths > max(width, named)]
    if len(long):
        _check_long_rows(grid, long, body.shape, width, notes)
    used = body.shape.used
    if width > body.shape.width and grid.separator == "," and (widths > body.shape.width).any():
        used = width
    short = body.rows[(widths < used) & (widths > 0)]
    if len(short) and width > 1:
        _check_short_rows(grid, short, body, width, notes)


def warn_of_swallowed_rows(columns: list[Column], lines: np.ndarray, separator: str, notes: ReadingNotes) -> None:
    """Two stray quotes, such as ditto marks, make one valid cell of all the lines between them."""
    mark = f"\\x{ord(separator):02x}"
    like_a_row = rf"(?:^|\n)-?\d[^{mark}\n]*(?:{mark}[^{mark}\n]*){{{min(len(columns) - 1, 20)}}}"
    rows = np.flatnonzero(np.diff(lines) > 1)
    for column in columns:
        texts = cells.take(column.data, rows)
        swallowing = rows[cells.matches(texts, like_a_row) & (cells.kinds(texts) == TEXT)]
        if len(swallowing):
            line = lines[swallowing[0]]
            notes.warn(f"a quote on line {line} takes in what looks like the next row; remove it if stray")
            return


def _check_long_rows(grid: Grid, long: np.ndarray, shape: RowShape, width: int, notes: ReadingNotes) -> None:
    kinds = grid.kinds(long, int(grid.widths[long].max()))
    own = kinds[:, : shape.width]
    extra = kinds[:, width:]
    worded = own == TEXT
    if grid.separator == SPACES:  # a value may bear any mark, and a remark may hold a number after its first word
        worded &= ~cells.matches(grid.block(long, shape.width), r"^[-+]?[\d.,]*\d\W+$").reshape(own.shape)
        extra = extra[:, :1]
    slipped = worded[:, shape.valued].any(axis=1)
    slipped |= (own[:, ~shape.valued] >= NUMBER).any(axis=1)
    slipped |= (extra >= NUMBER).any(axis=1)
    if slipped.any():
        row = long[slipped][0]
        text = (grid.separator or "").join(grid.row(row))
        raise InputError(
            f"line {grid.lines[row]} has {grid.widths[row]} cells where the table has {width}, so they cannot be "
            f"placed: {quoted(text, 60)}; quote cells that hold the separator, or give --separator"
        )
    notes.warn(f"ignored the extra cells of {count(len(long), 'row')}, first line {grid.lines[long[0]]}")


def _check_short_rows(grid: Grid, short: np.ndarray, body: Body, width: int, notes: ReadingNotes) -> None:
    unplaced = short[(grid.widths[short] > 1) & (short != body.rows[-1])]
    if not grid.positional and len(unplaced) and body.shape.valued[-1]:
        row = unplaced[0]
        remedy = f"--header {grid.lines[row]}" if row == body.rows[0] else "--separator"
        raise InputError(
            f"line {grid.lines[row]} has {grid.widths[row]} cells where the table has {width}, "
            f"and spaces do not show which is absent; write NA in its place, or give {remedy}"
        )
    rows = count(len(short), "row")
    notes.warn(f"read the absent last cells of {rows} as missing, first line {grid.lines[short[0]]}")
