"""What to do about rows that share a time: the columns that would tell them apart."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from markovgen.common.text import joined
from markovgen.reading import cells
from markovgen.reading.calendar_words import names_a_cutoff
from markovgen.reading.columns import Column, Columns
from markovgen.reading.date_parts import Timeline
from markovgen.reading.numbers import NumberReader
from markovgen.reading.options import ReadingNotes, ReadingOptions
from markovgen.reading.quoting import quoted
from markovgen.reading.timeline import find_timeline
from simulators.errors import InputError

MOST_ROWS = 20_000  # that are looked at
MOST_COLUMNS = 50
MOST_LEFT = 0.1  # of the repeats, for the columns to explain them


def advice(table: Columns, rows: np.ndarray, times: np.ndarray, timeline: Timeline, options: ReadingOptions) -> str:
    """`rows` are those of the table in time order, from one that shares its time with the next."""
    remedy = "give --duplicates first, last, mean or keep"
    if any(map(names_a_cutoff, table.names)):
        return f"for a rolling backtest with cutoffs use `markovgen compare`; or {remedy}"
    part = table.at(rows[:MOST_ROWS])
    labels = _telling_apart(part, _codes(times[:MOST_ROWS]), timeline)
    if not labels:
        return remedy
    first = int(part.lines[:2].argmin())
    names = joined([quoted(table.names[at]) for at in labels])
    where = " ".join("--where " + quoted(f"{table.names[at]}={part.all[at].text(first)}") for at in labels)
    choices = f"if the file holds several series, choose one as in {where}"
    in_time = [*timeline.columns, *labels]
    if _gives_distinct_times(table.at(np.sort(rows[:MOST_ROWS])), in_time, options):
        flags = " ".join(f"--time {quoted(table.names[at])}" for at in in_time)
        choices = f"if that is part of the time, give {flags}; {choices}"
    return f"such rows differ in {names}: {choices}; or {remedy}"


def _telling_apart(table: Columns, groups: np.ndarray, timeline: Timeline) -> list[int]:
    """Few columns of labels that together leave hardly any repeat, or none."""
    candidates = {
        at: _codes(column.data)
        for at, column in enumerate(table.all[:MOST_COLUMNS])
        if at not in timeline.columns and _holds_labels(column, groups)
    }
    allowed = MOST_LEFT * _repeats(groups)
    chosen = []
    while candidates and _repeats(groups) > allowed:
        splits = {at: _codes(groups * len(groups) + codes) for at, codes in candidates.items()}
        best = min(splits, key=lambda at: (_repeats(splits[at]), not _is_worded(table.all[at]), candidates[at].max()))
        if _repeats(splits[best]) == _repeats(groups):
            break
        groups = splits[best]
        chosen.append(best)
        del candidates[best]
    return sorted(chosen) if _repeats(groups) <= allowed else []


def _holds_labels(column: Column, groups: np.ndarray) -> bool:
    """Labels come back at each time. Measurements differ too, but they have fractions or take many values."""
    values = _codes(column.data).max() + 1
    most_at_once = np.bincount(groups).max()
    if _is_worded(column):
        return bool(values <= max(most_at_once, len(groups) / 2))
    whole = cells.matches(column.sample.data, r"^\d+$") if column.is_text else column.data % 1 == 0
    usual = _repeats(groups) >= len(groups) / 4 and groups.max() > 0
    return bool(whole.all() and usual and values <= 1.5 * most_at_once)


def _is_worded(column: Column) -> bool:
    if not column.is_text:
        return column.data.dtype.kind == "M"
    return bool(np.isin(cells.kinds(column.sample.data), (cells.TEXT, cells.DATE)).mean() > 0.5)


def _gives_distinct_times(table: Columns, columns: list[int], options: ReadingOptions) -> bool:
    """The advice is tried before it is given."""
    told = replace(options, time=tuple(at + 1 for at in columns))
    with suppress(InputError):
        timeline = find_timeline(NumberReader(table, told, ReadingNotes()), ())
        return timeline is not None and _repeats(_codes(timeline.times)) == 0
    return False


def _codes(data: np.ndarray) -> np.ndarray:
    """Each cell's place among the different ones."""
    if isinstance(data, np.ndarray):
        return np.unique(data, return_inverse=True)[1]
    return cells.distinct(data)[1]


def _repeats(codes: np.ndarray) -> int:
    return len(codes) - int(codes.max()) - 1
