"""One series' times as whole steps, from which its lead times, baselines and season follow."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from markovgen.reading.numbered_dates import weekdays
from markovgen.reading.spacing import period_of

DAY = 86_400 * 10**6  # in microseconds
SHORTEST_MONTH = 28 * DAY
LATE_IN_THE_MONTH = 24  # days after the first. A month's last working day is never earlier
FEWEST_WORKING_DAYS = 10  # without a weekend, for that to be a calendar and not chance
EXACT = 2**53


@dataclass(frozen=True)
class Calendar:
    steps: Callable[[np.ndarray], np.ndarray]  # for each time, the number of the last step at or before it
    period: int | None = None  # steps in the natural season
    week: int | None = None  # its number of steps, where the period is a day


def calendar_of(times: np.ndarray, cutoffs: np.ndarray, history: np.ndarray) -> Calendar:
    """`times` and `cutoffs` are those of the series' rows. A cutoff may fall between steps, as Prophet's do."""
    known = np.union1d(times, history)
    # With one forecast from each cutoff, the times show only how far apart the cutoffs are.
    lone = len(np.unique(cutoffs)) == len(cutoffs) and not len(history)
    if times.dtype.kind == "M":
        even = _of_dates(known, times - cutoffs, cutoffs, lone)
    else:
        even = _of_numbers(known, times - cutoffs, lone)
    # Holidays and closing hours make one lead look like several, unless only the times that occur are counted.
    occurring = np.union1d(known, cutoffs)
    counted = Calendar(lambda some: np.searchsorted(occurring, some), even.period, None)

    def leads(calendar: Calendar) -> np.ndarray:
        return np.unique(calendar.steps(times) - calendar.steps(cutoffs))

    even_leads = leads(even)
    if even_leads[0] < 1 or len(np.unique(even.steps(known))) < len(known):
        return Calendar(counted.steps)
    if len(leads(counted)) < len(even_leads):
        return counted if even.week is None else Calendar(counted.steps, _steps_in_a_day(known))
    return even


def _of_numbers(known: np.ndarray, waits: np.ndarray, lone: bool) -> Calendar:
    spans = np.r_[np.diff(known), waits] if lone or len(known) == 1 else np.diff(known)
    if not (spans % 1).any() and spans.max() < EXACT:
        step = 1.0 if lone else float(np.gcd.reduce(spans.astype(np.int64)))
    else:
        step = float(np.mean(spans[spans < 1.5 * spans.min()]))  # such times are rounded, as 2020.083 is
    return Calendar(lambda some: np.floor((some - known[0]) / step + 0.05).astype(np.int64))


def _of_dates(known: np.ndarray, waits: np.ndarray, cutoffs: np.ndarray, lone: bool) -> Calendar:
    spans = np.diff(known).astype(np.int64)
    if lone or len(known) == 1:
        spans = np.r_[spans, waits.astype(np.int64)]
    step = int(np.gcd.reduce(spans))
    in_whole_weeks = step % (7 * DAY) == 0 and spans.min() == spans.max()
    if spans.min() >= SHORTEST_MONTH and not in_whole_weeks:
        return _by_month(known, cutoffs, lone)
    days = known.astype("M8[D]")
    if step == DAY and len(known) >= FEWEST_WORKING_DAYS and _skips_weekends(days, cutoffs, lone):
        hour = known[0] - days[0]
        return Calendar(lambda some: np.busday_count(days[0], (some - hour).astype("M8[D]") + 1), period=5)
    period = period_of(step / 10**6)
    week = 7 * period if period and step < DAY else None
    return Calendar(lambda some: (some - known[0]).astype(np.int64) // step, period, week)


def _skips_weekends(days: np.ndarray, cutoffs: np.ndarray, lone: bool) -> bool:
    used = weekdays(np.r_[days, cutoffs.astype("M8[D]")] if lone else days)
    return bool(used.max() < 5 and len(np.unique(used)) == 5)


def _by_month(known: np.ndarray, cutoffs: np.ndarray, lone: bool) -> Calendar:
    """Whichever day stands for the month: its first, its last, or its last working day."""
    due = min(int(_day_of_month(known).min()), LATE_IN_THE_MONTH)

    def months(some: np.ndarray) -> np.ndarray:
        return some.astype("M8[M]").astype(np.int64) - (_day_of_month(some) < due).astype(np.int64)

    first = months(known[:1])
    marked = np.r_[known, cutoffs] if lone or len(known) == 1 else known
    step = max(int(np.gcd.reduce(months(marked) - first)), 1)
    period = 12 // step if step < 12 and 12 % step == 0 else None
    return Calendar(lambda some: (months(some) - first) // step, period)


def _day_of_month(times: np.ndarray) -> np.ndarray:
    """0 for the first."""
    return (times.astype("M8[D]") - times.astype("M8[M]")).astype(np.int64)


def _steps_in_a_day(known: np.ndarray) -> int | None:
    """Of a market's opening hours."""
    _, counts = np.unique(known.astype("M8[D]"), return_counts=True)
    usual = int(np.median(counts))
    return usual if usual > 1 else None
