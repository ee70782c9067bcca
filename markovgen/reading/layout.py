"""Which rows of a grid are the table, among titles, comments, notes, totals and other tables."""

import re
from dataclasses import dataclass

import numpy as np

from markovgen.common.text import count
from markovgen.reading import cells
from markovgen.reading.cells import NUMBER, TEXT
from markovgen.reading.grid import Grid
from markovgen.reading.options import SPACES, ReadingNotes, ReadingOptions
from markovgen.reading.quoting import quoted
from markovgen.reading.rows import (
    BARE,
    BLANK,
    COMMENT,
    FIRM,
    LOOSE,
    ODD,
    TOTAL,
    WORDS,
    RowShape,
    commented,
    mark_rows,
    shape_of,
)
from markovgen.reading.sentinels import warn_of_the_first_line
from simulators.errors import InputError

MOST_HEADER_ROWS = 5


@dataclass(frozen=True)
class Body:
    rows: np.ndarray
    shape: RowShape
    above: range  # the rows between the table before and this one, where its header lies


def find_body(grid: Grid, options: ReadingOptions, notes: ReadingNotes) -> Body:
    """The first table with at least half as many rows as the longest, or the one below --header."""
    begin = int(np.searchsorted(grid.lines, options.header or 0, side="right"))
    if options.header and begin == len(grid):
        raise InputError(f"--header {options.header} leaves no rows of data; the last line is {grid.lines[-1]}")
    shape = _usual_shape(grid, begin, options)
    if shape is None:
        return _words_only(grid, begin, options)
    marks = mark_rows(grid, shape, options)
    marks[:begin] = COMMENT
    tables = _tables(grid, marks, shape)
    if not tables:
        raise InputError("no rows of data were found; give the line of the column names with --header")
    sizes = np.diff(tables).ravel() + 1
    chosen = 0 if options.header else int(np.argmax(2 * sizes >= sizes.max()))
    first, last = tables[chosen]
    floor = tables[chosen - 1][1] + 1 if chosen else begin
    if len(tables) > 1 or options.header:
        shape = shape_of(grid, first + cells.spread(last - first + 1), options) or shape
    nothing_above = first == 0 or marks[first - 1] == BLANK
    if options.header is None and nothing_above and _starts_with_names(grid, first, last, shape, notes):
        first += 1
    first = _with_doubtful_rows_above(grid, marks, floor, first, shape, options)
    first -= _labels_without_values(grid, marks, floor, first, shape)
    last += _run(marks[last + 1 :], (LOOSE,))
    _mention_other_tables(grid, tables, chosen, last, notes)
    end = tables[chosen + 1][0] if chosen + 1 < len(tables) else len(grid)
    _mention_numbers_below(grid, marks, range(last + 1, end), shape, notes)
    return Body(_data_rows(grid, marks, first, last, shape, notes), shape, range(floor, first))


def _usual_shape(grid: Grid, begin: int, options: ReadingOptions) -> RowShape | None:
    """From the rows just below a stated header, or else from all over the file, or else from its first rows."""
    near = np.arange(begin, min(begin + 20, len(grid)))
    samples = [begin + cells.spread(len(grid) - begin), near]
    if options.header:
        samples.insert(0, _until_blank(grid, near))
    for sample in samples:
        shape = shape_of(grid, sample, options)
        if shape is not None:
            return shape
    return None


def _with_doubtful_rows_above(
    grid: Grid, marks: np.ndarray, floor: int, first: int, shape: RowShape, options: ReadingOptions
) -> int:
    """The first row of data, once those without a sound key are counted in."""
    if options.header is not None:
        return first - _run(marks[floor:first][::-1], (LOOSE, ODD))
    top = first - _run(marks[floor:first][::-1], (LOOSE,))
    if top < first and _is_unnamed_key(grid, marks, top, shape):
        return top + 1
    return top


def _until_blank(grid: Grid, rows: np.ndarray) -> np.ndarray:
    blank = (grid.widths[rows] == 1) & (cells.lengths(grid.column(0, rows)) == 0)
    return rows[np.cumsum(blank) == 0]


def _run(marks: np.ndarray, kinds: tuple[int, ...]) -> int:
    """How many of the first marks are of these kinds."""
    return int(np.argmin(np.append(np.isin(marks, kinds), False)))


def _tables(grid: Grid, marks: np.ndarray, shape: RowShape) -> list[tuple[int, int]]:
    """The first and last firm row of each table. A new header, or a blank line and then a title, starts another."""
    firm = np.flatnonzero(marks == FIRM)
    if not len(firm):
        return []
    gaps = np.flatnonzero(np.diff(firm) > 1)
    reshaped = (grid.widths[firm[gaps]] != grid.widths[firm[gaps + 1]]) & (marks[firm[gaps] + 1] == BLANK)
    below_a_heading = np.searchsorted(firm, _headings(grid, marks, firm, shape))
    starts = np.unique(np.concatenate([[0], below_a_heading, gaps[reshaped] + 1]))  # as positions in `firm`
    ends = np.append(starts[1:], len(firm)) - 1
    return list(zip(firm[starts].tolist(), firm[ends].tolist(), strict=True))


def _headings(grid: Grid, marks: np.ndarray, firm: np.ndarray, shape: RowShape) -> np.ndarray:
    """The rows of words, between firm rows, that are the title or the header of another table."""
    worded = np.flatnonzero((marks == WORDS) | (marks == ODD))
    worded = worded[(worded > firm[0]) & (worded < firm[-1])]

    # A header that only repeats the table's own comes from joining files, or from paging.
    repeated = _repeats_header(grid, worded, int(firm[0]), shape)
    after_blank = np.isin(marks[worded - 1], (BLANK, BARE))
    after_blank[repeated] &= ~_runs_on(grid, firm, worded[repeated], shape)

    texts_in_row = (grid.kinds(worded, shape.width)[:, shape.valued] == TEXT).sum(axis=1)
    mostly_text = texts_in_row >= max(2, shape.valued.sum() - 1)
    names = mostly_text & (shape.dated | _varied(grid, worded, shape))

    # A few firm rows with no header above them are details of the export, and the header is still to come.
    headless = marks[: firm[0]].max(initial=BLANK) < WORDS
    early = np.searchsorted(firm, worded) <= 3
    late_header = early & headless & _lettered(grid, worded, shape)
    return worded[after_blank | (~repeated & (names | late_header))]


def _runs_on(grid: Grid, firm: np.ndarray, rows: np.ndarray, shape: RowShape) -> np.ndarray:
    """Whether the keys, as text, keep rising across these rows, as years and ISO dates do from page to page."""
    like_years = len(firm) > 2 and cells.matches(grid.column(shape.key, firm[:3]), r"^\d{4,}$").all()
    if not (shape.dated or like_years):
        return np.zeros(len(rows), bool)
    at = np.searchsorted(firm, rows)
    keys = [grid.column(shape.key, firm[np.maximum(at - back, 0)]).to_pylist() for back in (2, 1, 0)]
    rising = [
        earlier <= above < below and len(above) == len(below) for earlier, above, below in zip(*keys, strict=True)
    ]
    return np.array(rising, bool)


def _lettered(grid: Grid, rows: np.ndarray, shape: RowShape) -> np.ndarray:
    return ~cells.matches(grid.column(shape.key, rows), r"\d")


def _varied(grid: Grid, rows: np.ndarray, shape: RowShape) -> np.ndarray:
    """Names differ from each other, unlike `error,error`."""
    codes = _text_codes(grid, rows, shape)[:, shape.valued]
    return (codes != codes[:, :1]).any(axis=1)


def _repeats_header(grid: Grid, rows: np.ndarray, first: int, shape: RowShape) -> np.ndarray:
    own = np.arange(max(first - MOST_HEADER_ROWS, 0), first)
    own_codes, codes = np.split(_text_codes(grid, np.append(own, rows), shape), [len(own)])
    return (codes[:, None] == own_codes[None]).all(axis=2).any(axis=1)


def _text_codes(grid: Grid, rows: np.ndarray, shape: RowShape) -> np.ndarray:
    """A number for each cell of these rows, equal where the texts are."""
    _, codes = cells.distinct(grid.block(rows, shape.width))
    return codes.reshape(len(rows), shape.width)


def _starts_with_names(grid: Grid, first: int, last: int, shape: RowShape, notes: ReadingNotes) -> bool:
    """Names such as `0,1,2`, `1990,1991,1992` or `3M,6M,1Y`, which differ in kind from every cell below them."""
    if last - first < 2 or shape.dated:
        return False
    names = cells.take(grid.block(np.array([first]), shape.width), shape.valued).to_pylist()
    below = grid.block(first + 1 + cells.spread(last - first, 50), shape.width)
    if all(re.fullmatch(r"[\d.]+ ?[^\W\d]+", name) for name in names):
        return not cells.matches(below, r"\d ?[A-Za-z]+$").any()
    whole = cells.matches(below, r"^-?\d+$").reshape(-1, shape.width)[:, shape.valued].mean(axis=0) > 0.5
    if whole.any() or not all(each.isdecimal() and len(each) < 9 for each in names):
        return False
    line = grid.lines[first]
    steps = np.diff([int(name) for name in names])
    if len(names) > 1 and (steps == 1).all() and (names[0] == "0" or len(names) > 3):
        notes.warn(f"line {line} counts up, so it was read as the column names; if it is data, give --header 0")
        return True
    if line == 1 and (names == ["0"] or (len(names) > 2 and (steps > 0).all())):
        warn_of_the_first_line("line", 1, notes)
    return False


def _is_unnamed_key(grid: Grid, marks: np.ndarray, row: int, shape: RowShape) -> bool:
    """A header such as `,0,1`, which has no other header above it."""
    texts = grid.row(row)
    counted = shape.dated or all(map(str.isdecimal, texts[1:]))
    return len(texts) > 1 and not texts[0] and counted and (row == 0 or marks[row - 1] not in (WORDS, ODD))


def _labels_without_values(grid: Grid, marks: np.ndarray, floor: int, first: int, shape: RowShape) -> int:
    """How many rows such as `DJF 1950,` lie between the header and the first value. They would pass for titles."""
    top = first - _run(marks[floor:first][::-1], (BARE,))
    if shape.dated or top in (first, floor) or marks[top - 1] != WORDS:
        return 0
    names = grid.row(top - 1)
    labelled = cells.lengths(grid.column(0, np.arange(top, first))).all()
    return first - top if labelled and len(names) == shape.width and all(names) else 0


def _data_rows(
    grid: Grid, marks: np.ndarray, first: int, last: int, shape: RowShape, notes: ReadingNotes
) -> np.ndarray:
    rows = np.arange(first, last + 1)
    marks = marks[rows]
    keep = marks >= BARE
    strays = np.flatnonzero((marks == WORDS) | (marks == ODD) | (marks == TOTAL))
    # Words in every cell are an observation that failed, such as `error`. Fewer are a note.
    filled = (cells.lengths(grid.block(rows[strays], shape.width)) > 0).reshape(-1, shape.width)[:, shape.valued]
    failed = (marks[strays] == WORDS) & filled.all(axis=1) & (not shape.dated)
    keep[strays] = (failed | (marks[strays] == ODD)) & ~_repeats_header(grid, rows[strays], first, shape)
    left_out = rows[strays[~keep[strays]]]
    if len(left_out):
        lines = count(len(left_out), "line")
        notes.warn(f"left out {lines} of text or totals inside the table, {_first(grid, left_out)}")
    blank = marks == BLANK
    double_spaced = (blank[1:] != blank[:-1]).all()
    if blank.any() and not double_spaced:
        line = int(grid.lines[rows[blank][0]])
        if shape.width > 1:
            notes.facts["first_blank_line"] = line
        else:
            keep |= blank
            notes.warn(f"read {count(blank.sum(), 'blank line')} in the only column as missing, first line {line}")
    return rows[keep]


def _mention_other_tables(
    grid: Grid, tables: list[tuple[int, int]], chosen: int, last: int, notes: ReadingNotes
) -> None:
    """A row or two above the header are details of the export, and no table."""
    lines = grid.lines
    first = tables[chosen][0]
    others = [(top, end) for top, end in tables if top > first or first > end > top + 1]
    if not others:
        return
    top, end = max(others, key=lambda table: table[1] - table[0])
    header = lines[top - 1] if top else 0
    notes.elsewhere = notes.elsewhere or f"give --header {header} for another table"
    notes.warn(
        f"the table on lines {lines[first]} to {lines[last]} was read, and {count(len(others), 'other')} left out; "
        f"for the one on lines {lines[top]} to {lines[end]}, give --header {header}"
    )


def _mention_numbers_below(grid: Grid, marks: np.ndarray, rows: range, shape: RowShape, notes: ReadingNotes) -> None:
    below = rows.start + np.flatnonzero(np.isin(marks[rows.start : rows.stop], (WORDS, TOTAL, ODD, LOOSE)))
    has_a_value = (grid.kinds(below, shape.width) >= NUMBER).any(axis=1)
    prose = (grid.separator == SPACES) | (grid.widths[below] < min(shape.width, 2))
    numbered = below[(marks[below] != WORDS) | (has_a_value & ~prose)]
    if len(numbered):
        notes.warn(f"left out {count(len(numbered), 'line')} with numbers below the table, {_first(grid, numbered)}")


def _words_only(grid: Grid, begin: int, options: ReadingOptions) -> Body:
    """With no values to go by, the first line is the header."""
    rows = np.arange(begin, len(grid))
    rows = rows[(grid.widths[rows] > 1) | (cells.lengths(grid.column(0, rows)) > 0)]
    rows = rows[~commented(grid, rows)]
    data = rows[1:] if options.header is None else rows
    if not len(data):
        content = "a header but no rows of data" if len(rows) else "no rows of data"
        raise InputError(f"the file has {content}; export or download it again")
    width = int(np.bincount(grid.widths[data]).argmax())
    return Body(data, RowShape(width, np.full(width, TEXT), 0), range(int(data[0])))


def _first(grid: Grid, rows: np.ndarray) -> str:
    return f"first line {grid.lines[rows[0]]}: {quoted((grid.separator or ' ').join(grid.row(rows[0])), 50)}"
