"""Rows to time order, with one row for each time, and the gaps between them."""

from dataclasses import dataclass, replace

import numpy as np

from markovgen.common.text import count
from markovgen.reading.columns import Columns
from markovgen.reading.date_parts import Timeline
from markovgen.reading.numbered_dates import weekdays
from markovgen.reading.options import ReadingNotes, ReadingOptions
from markovgen.reading.quoting import quoted
from markovgen.reading.records import Origin
from markovgen.reading.repeats import advice
from markovgen.reading.spacing import IRREGULAR_GAP, Spacing, of_steps, period_of, spacing_of, step_name
from simulators.errors import InputError

MOST_UNDATED = 0.2  # of the rows
MOST_SHARED = 0.25  # of the rows, those with the time of the one before

_HOUR = np.timedelta64(3600, "s")


@dataclass(frozen=True)
class Ordered:
    values: np.ndarray
    times: np.ndarray | None
    spacing: Spacing
    origin: Origin


def in_time_order(
    values: np.ndarray, timeline: Timeline | None, table: Columns, options: ReadingOptions, notes: ReadingNotes
) -> Ordered:
    if timeline is None:
        return Ordered(values, None, Spacing(None, np.zeros(len(values) - 1, bool)), Origin(table.lines))
    if timeline.times.dtype.kind == "m":
        return _by_time_of_day(values, timeline.times, table.lines, notes)
    rows = _dated_rows(values, timeline.times, table, notes)
    local = timeline.times[rows]
    times = local
    if timeline.offsets is not None and not _at_one_hour(local[:1000]):  # daily rows keep their own dates
        times = local - timeline.offsets[rows]
        notes.facts["time_zone"] = "UTC"
    newest_first = (times[1:] < times[:-1]).sum() > (times[1:] > times[:-1]).sum()
    if newest_first:
        rows, times, local = (each[::-1] for each in (rows, times, local))
    notes.facts["order"] = "newest first" if newest_first else "oldest first"
    steady = _without_clock_changes(times, notes) if times.dtype.kind == "M" and timeline.offsets is None else times
    backwards = np.flatnonzero(steady[1:] < steady[:-1])
    if len(backwards):
        notes.facts["order"] = "unsorted"
        notes.warn(
            f"the rows are out of time order in {count(len(backwards), 'place')}, first at "
            f"{table.place(rows[backwards[0] + 1])}, and were sorted; to keep the file's order give --time none"
        )
        order = np.argsort(steady, kind="stable")
        rows, times, local, steady = (each[order] for each in (rows, times, local, steady))
    values, kept = _one_row_each(values[rows], steady, rows, timeline, table, options, notes)
    averaged = options.duplicates == "mean" and len(values) < len(rows)
    offsets = None if timeline.offsets is None else timeline.offsets[rows[kept]]
    origin = Origin(None if averaged else table.lines[rows[kept]], local[kept], offsets)
    if times.dtype.kind == "M":
        result = Ordered(values, times[kept], spacing_of(steady[kept], local[kept]), origin)
    else:
        result = Ordered(values, None, of_steps(np.diff(times[kept])), origin)
    if result.spacing.name == "irregular":
        notes.warn(
            "the times are unevenly spaced; each row counts as one step, and only a wait of over "
            f"{IRREGULAR_GAP} median steps as a gap"
        )
    # The calendar's step and season are not those of the rows, if many rows share a time.
    if result.spacing.name and options.duplicates == "keep" and np.mean(steady[1:] == steady[:-1]) > MOST_SHARED:
        spacing = replace(
            result.spacing, name=f"several rows at each time ({result.spacing.name})", period=None, week=None
        )
        return replace(result, spacing=spacing)
    return result


def _at_one_hour(times: np.ndarray) -> bool:
    return len(np.unique(times - times.astype("M8[D]"))) <= 1


def _dated_rows(values: np.ndarray, times: np.ndarray, table: Columns, notes: ReadingNotes) -> np.ndarray:
    dated = ~np.isnan(times)
    lost = np.flatnonzero(~dated & ~np.isnan(values).all(axis=1))
    if len(lost):
        problem = f"{count(len(lost), 'row')} with a value but no time, first {table.place(lost[0])}"
        if len(lost) > max(MOST_UNDATED * dated.sum(), 1) or np.isnan(values[dated]).all():
            raise InputError(f"there are {problem}; fill the times in, or give --time none to keep the file's order")
        notes.warn(f"left out {problem}; to keep every row give --time none")
    return np.flatnonzero(dated)


def _without_clock_changes(times: np.ndarray, notes: ReadingNotes) -> np.ndarray:
    """Local clocks repeat an hour on a Sunday night in autumn. If they do here, undo that and the jump in spring."""
    steps = np.diff(times)
    if not (steps <= np.timedelta64(0, "s")).any() or len(steps) < 5:
        return times
    step = np.sort(steps)[len(steps) // 2]
    days = times[1:].astype("M8[D]")
    night = (weekdays(days) == 6) & (times[1:] - days <= 4 * _HOUR)
    night &= np.isin(days.astype("M8[M]").astype(np.int64) % 12 + 1, (3, 4, 9, 10, 11))
    back = night & (steps == step - _HOUR)
    forward = night & (steps == step + _HOUR)
    shift = np.cumsum(back.astype(int) - forward)
    if not np.timedelta64(0, "s") < step <= _HOUR or not back.any() or np.ptp(np.append(shift, 0)) > 1:
        return times
    notes.warn(f"the hour repeated on {days[back][0]} was taken for the end of summer time, and its rows were kept")
    return times + np.append(0, shift) * _HOUR


def _one_row_each(
    values: np.ndarray,
    times: np.ndarray,
    rows: np.ndarray,
    timeline: Timeline,
    table: Columns,
    options: ReadingOptions,
    notes: ReadingNotes,
) -> tuple[np.ndarray, np.ndarray | slice]:
    repeats = np.flatnonzero(times[1:] == times[:-1])
    if not len(repeats) or options.duplicates == "keep":
        return values, slice(None)
    starts = np.flatnonzero(np.append(True, times[1:] != times[:-1]))
    notes.facts["duplicates"] = len(repeats)
    if options.duplicates == "mean":
        valid = np.add.reduceat(~np.isnan(values), starts, dtype=np.int64)
        return np.add.reduceat(np.nan_to_num(values), starts) / np.where(valid, valid, np.nan), starts
    if options.duplicates:  # first and last as the file lists them
        place = np.empty(rows.max() + 1, np.int64)
        place[rows] = np.arange(len(rows))
        choose = np.minimum if options.duplicates == "first" else np.maximum
        kept = place[choose.reduceat(rows, starts)]
        return values[kept], kept
    one = values[repeats]
    other = values[repeats + 1]
    clashes = repeats[((one != other) & ~(np.isnan(one) & np.isnan(other))).any(axis=1)]
    at = clashes[0] if len(clashes) else repeats[0]
    first, second = sorted(rows[at : at + 2])
    time = quoted(" ".join(table.all[each].text(first) for each in timeline.columns))
    pair = f"{table.place(first)} and {table.place(second)} both have the time {time}"
    if len(clashes):
        remedy = advice(table, rows[at:], times[at:], timeline, options)
        raise InputError(f"{pair}, with different values ({count(len(repeats), 'repeat')} in all); {remedy}")
    notes.warn(f"left out {count(len(repeats), 'repeated row')}: {pair}, and equal values; see --duplicates")
    return values[starts], starts


def _by_time_of_day(values: np.ndarray, clock: np.ndarray, lines: np.ndarray, notes: ReadingNotes) -> Ordered:
    """Times of day repeat, so they cannot sort. They still show the direction, the step and most gaps."""
    seconds = clock / np.timedelta64(1, "s")
    filled = ~np.isnan(seconds) | ~np.isnan(values).all(axis=1)
    steps = np.nan_to_num(np.diff(seconds[filled])) % 86_400
    values = values[filled]
    lines = lines[filled]
    newest_first = len(steps) > 2 and (steps > 86_400 * 0.7).mean() > 0.9
    notes.facts["order"] = "newest first" if newest_first else "oldest first"
    if newest_first:
        steps = -steps[::-1] % 86_400
        values = values[::-1]
        lines = lines[::-1]
    even = of_steps(steps)
    if even.name in (None, "irregular"):
        return Ordered(values, None, Spacing(even.name, np.zeros(len(steps), bool)), Origin(lines))
    step = float(np.quantile(steps[steps > 0], 0.5, method="lower"))
    return Ordered(values, None, Spacing(step_name(step), even.gaps, period_of(step)), Origin(lines))
