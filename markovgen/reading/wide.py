"""A table whose time runs across the columns is read downwards like any other, so it needs a warning."""

import numpy as np

from markovgen.common.text import count
from markovgen.reading import cells
from markovgen.reading.calendar_words import MONTHS
from markovgen.reading.columns import Columns
from markovgen.reading.date_parts import Timeline, one_way
from markovgen.reading.options import ReadingNotes
from markovgen.reading.quoting import folded

_FEWEST_TIMES = 4  # in a row, for it to be a row of times
_FEWEST_COLUMNS = 10  # for the shape alone to raise a doubt
_PERIOD = r"^(?:[XYy]_?|YR)?(?:1[89]|20)\d\d(?:[-/. ]?[QMW]?\d\d?){0,2}(?: \[.*\])?$|^\d\d?/\d\d?/\d\d+$"


def warn_if_wide(table: Columns, timeline: Timeline | None, notes: ReadingNotes) -> None:
    dated = timeline is not None and timeline.times.dtype.kind != "f"
    rows = len(table.lines)
    columns = len(table.all)
    months = sum(folded(column.name[:20]) in MONTHS for column in table.all)
    headed_by_times = not dated and (months >= _FEWEST_TIMES or _names_are_times(table) or _starts_with_years(table))
    if months >= 12 or headed_by_times:
        notes.warn("time also runs across the columns, but each was read from the top down; for one series, stack them")
    elif not dated and columns > rows and columns >= _FEWEST_COLUMNS:
        notes.warn(
            f"there are {columns:,} columns and only {count(rows, 'row')}, and each column was read as a series; "
            "if time runs across the columns, transpose the table"
        )


def _names_are_times(table: Columns) -> bool:
    names = cells.strings(column.name for column in table.all)
    return int((cells.matches(names, _PERIOD) | (cells.kinds(names) == cells.DATE)).sum()) >= _FEWEST_TIMES


def _starts_with_years(table: Columns) -> bool:
    """A header of years is all numbers, so it passes for the first row of data."""
    texts = (column.text(0).removesuffix(".0") for column in table.all)
    years = np.array([float(text) for text in texts if len(text) == 4 and text.isdecimal()])
    if len(years) < max(_FEWEST_TIMES, len(table.all) / 2) or years.min() < 1500 or years.max() >= 2300:
        return False
    return one_way(years) and bool(np.median(np.abs(np.diff(years))) in (1, 5, 10))
