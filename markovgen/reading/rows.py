"""What the table's usual row looks like, and how each row of the grid compares with it."""

from dataclasses import dataclass

import numpy as np

from markovgen.reading import cells
from markovgen.reading.cells import DATE, EMPTY, MISSING, NUMBER, TEXT
from markovgen.reading.grid import Grid
from markovgen.reading.options import SPACES, ReadingOptions

# A BARE row has its separators and no values. A row is FIRM if its key cell holds a value, LOOSE if that cell is
# missing or mistyped and the rest could be data, and ODD if it is text beside values. Only FIRM rows make a table.
BLANK, COMMENT, WORDS, TOTAL, BARE, ODD, LOOSE, FIRM = range(8)

_TOTAL = (
    r"(?i)^(?:grand |sub-? ?)?(?:totals?|totale|totaal|sum|summe|suma|soma|somme|gesamt|insgesamt|average|avg|mean|"
    r"median|min|max|minimum|maximum|std|count|mittelwert|moyenne|média|media|promedio|итого|合計|合计|합계)"
    r"(?:[ :.(].{0,25})?$"
)
_MISTYPED = r"^(?:(?i:about|approx|circa|ca|c|est)\.? ?)?[-+?<>~≈≤≥=*!]{0,2}\d[\d.,]*[?*!+]{0,2}$"
_AT_ONCE = 1_000_000  # cells


@dataclass(frozen=True)
class RowShape:
    width: int
    kinds: np.ndarray  # for each column: NUMBER, DATE, TEXT or EMPTY
    key: int  # the column that shows best whether a row is data: the first of dates, or else of numbers

    @property
    def valued(self) -> np.ndarray:
        return self.kinds >= NUMBER

    @property
    def dated(self) -> bool:
        return bool(self.kinds[self.key] == DATE)

    @property
    def used(self) -> int:
        """The width without empty columns at the end."""
        return int(np.flatnonzero(self.kinds != EMPTY).max()) + 1


def shape_of(grid: Grid, sample: np.ndarray, options: ReadingOptions) -> RowShape | None:
    """None if no column of the sampled rows holds numbers or dates."""
    widest = int(grid.widths[sample].max(initial=0))
    if not widest:
        return None
    sample = sample[cells.spread(len(sample), max(10, 50_000 // widest))]
    kinds = grid.kinds(sample, widest, options.missing)
    valued = (kinds >= NUMBER).any(axis=1) & ~commented(grid, sample)
    if not valued.any():
        return None
    # Prose holds numbers too, so each row votes with the share of its cells that are values.
    votes = (kinds >= NUMBER).sum(axis=1) / np.maximum((kinds != EMPTY).sum(axis=1), 1)
    tally = np.bincount(grid.widths[sample[valued]], votes[valued])
    width = int(np.flatnonzero(tally == tally.max())[-1])
    kinds = kinds[valued & (grid.widths[sample] == width), :width]
    numbers, dates, texts = ((kinds == kind).sum(axis=0) for kind in (NUMBER, DATE, TEXT))
    usual = np.where(dates > numbers, DATE, NUMBER)
    usual[numbers + dates < np.maximum(texts, 1)] = TEXT
    usual[(kinds == EMPTY).all(axis=0)] = EMPTY
    filled = np.where(usual >= NUMBER, numbers + dates, 0)
    if not filled.any():
        return None
    possible_keys = (usual == DATE) & (filled >= 0.5 * filled.max())
    if not possible_keys.any():
        possible_keys = filled >= 0.7 * filled.max()
    return RowShape(width, usual, int(np.argmax(possible_keys)))


def commented(grid: Grid, rows: np.ndarray) -> np.ndarray:
    first = grid.column(0, rows)
    is_comment = cells.matches(first, r"^(?:#|//|%[^\d]|%$|```)")
    is_comment[is_comment] = ~cells.absent(cells.take(first, is_comment))  # as #N/A is
    return is_comment


def mark_rows(grid: Grid, shape: RowShape, options: ReadingOptions) -> np.ndarray:
    everything = np.arange(len(grid))
    firm = cells.kinds(grid.column(shape.key, everything), options.missing) == shape.kinds[shape.key]
    marks = np.full(len(grid), FIRM, np.int8)
    # Most rows are settled by their key. Only those near a change, or of another width, need a closer look.
    changes = np.flatnonzero(np.diff(firm, prepend=False, append=False))
    close = ~firm | (grid.widths != shape.width)
    close[np.clip(changes[:, None] + np.arange(-4, 4), 0, len(grid) - 1)] = True
    # A label such as `Total` stands in place of a value, or in a first column whose usual words are others.
    labelled = shape.valued.copy()
    first = grid.column(0, cells.spread(len(grid)))
    if not options.long_table:
        labelled[0] |= cells.matches(first, _TOTAL).sum() <= min(6, 1 + len(first) // 10)
    rows = np.flatnonzero(close)
    for some in np.array_split(rows, len(rows) * shape.width // _AT_ONCE + 1):
        marks[some] = _closer_look(grid, some, shape, labelled, options)
    suspects = rows if shape.key == 0 else everything
    comments = suspects[commented(grid, suspects)]
    if shape.kinds[0] == TEXT:  # labels such as #12 are data
        comments = comments[~firm[comments] | cells.matches(grid.column(0, comments), r"^\W+ ")]
    marks[comments] = COMMENT
    return marks


def _closer_look(
    grid: Grid, rows: np.ndarray, shape: RowShape, labelled: np.ndarray, options: ReadingOptions
) -> np.ndarray:
    texts = grid.block(rows, shape.width)
    kinds = cells.kinds(texts, options.missing).reshape(len(rows), shape.width)
    beside_the_key = kinds[:, shape.valued & (np.arange(shape.width) != shape.key)]
    values = (beside_the_key >= NUMBER).sum(axis=1)
    words = (beside_the_key == TEXT).sum(axis=1)
    key = kinds[:, shape.key]
    key_texts = grid.column(shape.key, rows)
    full = grid.widths[rows] == shape.width
    empty = (kinds == EMPTY).all(axis=1)
    firm = key == shape.kinds[shape.key]
    ruled = (cells.matches(texts, r"^[-=:+_]{3,}$").reshape(kinds.shape) | (kinds == EMPTY)).all(axis=1)
    total = (cells.matches(texts, _TOTAL).reshape(kinds.shape) & labelled).any(axis=1)
    prose = np.zeros(len(rows), bool)
    if shape.dated:  # a date may be left as a number, which must not pass for a name
        mistyped = (key == NUMBER) & (values > 0) & full & ~cells.matches(key_texts, "[A-Za-z]")
    else:  # a number may also begin a sentence, as in `2 rows selected`
        prose |= (words > values) & ~full
        prose |= (values == 0) & (words > 1)
        prose |= (grid.widths[rows] == 1) & (shape.width > 2)
        mistyped = (key == TEXT) & cells.matches(key_texts, _MISTYPED)
    key = np.where(mistyped, MISSING, key)
    only_separators = empty & (shape.width > 1)
    only_labels = (key == EMPTY) & (values + words == 0) & (shape.key > 0)
    dashes_are_a_rule = (key != MISSING) | (grid.separator in (SPACES, "|"))
    conditions = {  # the first that holds
        BARE: full & (only_separators | only_labels),
        BLANK: empty | (ruled & dashes_are_a_rule),
        TOTAL: total & ((key >= NUMBER) | (values > 0)),
        FIRM: firm & ~prose,
        LOOSE: (key <= MISSING) & (words == 0) & ((values > 0) | ((key == MISSING) & full)),
        ODD: firm | (values > words),
    }
    return np.select(list(conditions.values()), list(conditions), WORDS)
