"""The step between sorted times, its natural season, and where time is absent."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from markovgen.common.text import count
from markovgen.reading.numbered_dates import weekdays

LONGEST_HOLIDAY = 3  # working days in a row, as at Easter or Christmas on many exchanges
IRREGULAR_GAP = 20  # median steps. One wait in a million between Poisson events is longer

_HOUR = 3600
_DAY = 86_400
_SECOND = np.timedelta64(1, "s")
_MOST_SHIFT = 2 * _HOUR  # between two zones over a year, if their summers are opposite
_MONTHLY = {1: "monthly", 3: "quarterly", 6: "half-yearly", 12: "yearly"}
_NAMED = {7 * _DAY: ("weekly", 52), 14 * _DAY: ("every 2 weeks", 26), _DAY: ("daily", 7), 3600: ("hourly", 24)}


@dataclass(frozen=True)
class Spacing:
    name: str | None
    gaps: np.ndarray  # for each step between rows
    period: int | None = None
    holidays: int = 0  # absent working days that are not gaps
    week: int | None = None  # its number of steps, where the period is a day


def spacing_of(times: np.ndarray, local: np.ndarray | None = None) -> Spacing:
    """`times` ascend, and may repeat. `local` is the same as the clocks showed it."""
    steps = np.diff(times) / np.timedelta64(1, "s")
    if not steps.any():
        return Spacing(None, np.zeros(len(steps), bool))
    step = _usual(steps)
    local = times if local is None else local
    evened = _at_one_time_of_day(local) if step >= _DAY - _MOST_SHIFT else None
    if evened is not None:
        local = evened + _SECOND  # so that midnight still counts as a time of day
        steps = np.diff(evened) / np.timedelta64(1, "s")
        step = _usual(steps)
    if step >= 28 * _DAY:
        for days in _possible_days(local):
            monthly = _monthly(days, steps)
            if monthly:
                return monthly
    trading = _trading_days(local) if step == _DAY else None
    if trading:
        return trading
    even = of_steps(steps)
    if even.name == "irregular":
        return even
    sessions = _sessions(local, even.gaps, step) if step < _DAY else None
    if sessions:
        return sessions
    step = _nominal(step, steps[~even.gaps])
    period = period_of(step)
    return Spacing(step_name(step), even.gaps, period, week=7 * period if period and step < _DAY else None)


def of_steps(steps: np.ndarray) -> Spacing:
    """For steps in any unit. Jitter is allowed, and a step half as long again as the usual one is a gap."""
    if not steps.any():
        return Spacing(None, np.zeros(len(steps), bool))
    step = _usual(steps)
    moving = steps[steps > 0]
    if (np.abs(moving - step) <= 0.2 * step).mean() >= 0.5 and (moving < 0.55 * step).mean() <= 0.05:
        return Spacing(f"every {step:g}", steps > 1.5 * step)
    return Spacing("irregular", steps > IRREGULAR_GAP * step)


def step_name(seconds: float) -> str:
    if seconds in _NAMED:
        return _NAMED[int(seconds)][0]
    for size, unit in ((_DAY, "day"), (3600, "hour"), (60, "minute"), (1, "second")):
        if seconds % size == 0:
            return f"every {count(int(seconds // size), unit)}".replace("every 1 ", "every ")
    return f"every {seconds:g} seconds"


def period_of(seconds: float) -> int | None:
    if seconds in _NAMED:
        return _NAMED[int(seconds)][1]
    return int(_DAY // seconds) if 60 <= seconds < _DAY and _DAY % seconds == 0 else None


def regularity(days: np.ndarray) -> float:
    """From 0 to 1: how much different days, in file order, look like a calendar."""
    if len(days) < 2:
        return 1.0
    forwards = float((days[1:] > days[:-1]).mean())
    spacing = spacing_of(np.sort(days))
    even = 0.5 if spacing.name == "irregular" else 1 - float(spacing.gaps.mean())
    return max(forwards, 1 - forwards) * even


def _usual(steps: np.ndarray) -> float:
    return float(np.quantile(steps[steps > 0], 0.5, method="lower"))


def _nominal(step: float, steps: np.ndarray) -> float:
    """The round step that a clock with jitter aims at."""
    if (steps == step).mean() > 0.9:
        return step
    rounded = (round(step / unit) * unit for unit in (_DAY, 3600, 60, 1))
    return next((each for each in rounded if abs(each - step) < 0.01 * step), step)


def _at_one_time_of_day(times: np.ndarray) -> np.ndarray | None:
    """Rows at one local time of day move with summer time in another zone. This takes that out, if they do.

    London's midnight is 23:00 UTC in summer, so it would fall on the day before for half of the year.
    """
    seconds = (times - times.astype("M8[D]")) / np.timedelta64(1, "s")
    shifts = (seconds - seconds[0] + _DAY / 2) % _DAY - _DAY / 2
    if not 0 < np.ptp(shifts) <= _MOST_SHIFT or (shifts % _HOUR).any():
        return None
    evened = times + (shifts.max() - shifts).astype("m8[s]")
    return evened if evened[0] < evened[-1] else None


def _possible_days(times: np.ndarray) -> Iterator[np.ndarray]:
    """The dates as they stand. Times of day may be those of another zone, whose date is a day off."""
    days = times.astype("M8[D]")
    yield days
    if (days != times).any():
        yield days - 1
        yield days + 1


def _monthly(times: np.ndarray, steps: np.ndarray) -> Spacing | None:
    """Whichever day stands for the month: its first, its last, or its last working day."""
    months = np.diff(times.astype("M8[M]").astype(np.int64))
    moving = steps > 0
    if not months[moving].all() or (np.abs(steps / _DAY - months * 30.437) > 8).mean() > 0.1:
        return None
    if len(months) > 2 and (steps == 28 * _DAY).all():
        return None
    step = int(_usual(months))
    if (months[moving] == step).mean() < 0.5 or (months[moving] < step).mean() > 0.05:
        return None
    other_name = f"every {step} months" if step % 12 else f"every {step // 12} years"
    period = 12 // step if step < 12 and 12 % step == 0 else None
    return Spacing(_MONTHLY.get(step, other_name), months > step, period)


def _working_week(days: np.ndarray) -> np.ndarray | None:
    """Which weekdays, from Monday, are worked. None unless one or two of Friday to Sunday hardly ever appear."""
    uses = np.bincount(weekdays(np.unique(days)), minlength=7)
    worked = uses > 0.1 * uses.max()
    span = (days[-1] - days[0]).astype(int)
    # In a short file one absent Sunday is chance. A whole weekend, or the same day for weeks, is a calendar.
    shown = span >= 21 or (span >= 6 and not worked[5:].any())
    return worked if shown and worked[:4].all() and 5 <= worked.sum() < 7 else None


def _absent_days(days: np.ndarray, worked: np.ndarray) -> np.ndarray:
    return np.maximum(np.busday_count(days[:-1] + 1, days[1:], weekmask=worked), 0)


def _working_days(times: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """Each row's day, and the working week."""
    for shifted, days in enumerate(_possible_days(times)):
        worked = _working_week(days)
        if worked is not None and (not shifted or worked.sum() == 5):
            return days, worked
    return None


def _trading_days(times: np.ndarray) -> Spacing | None:
    calendar = _working_days(times)
    if calendar is None:
        return None
    days, worked = calendar
    absent = _absent_days(days, worked)
    gaps = absent > LONGEST_HOLIDAY
    if absent[~gaps].sum() > 0.1 * len(days) + 3:  # no exchange has so many holidays
        gaps = absent > 0
    return Spacing("trading days", gaps, int(worked.sum()), int(absent[~gaps].sum()))


def _sessions(times: np.ndarray, breaks: np.ndarray, step: float) -> Spacing | None:
    """Intraday rows of a market, whose breaks begin and end at the same hours again and again."""
    calendar = _working_days(times) if breaks.sum() >= 3 else None
    if calendar is None:
        return None
    days, worked = calendar
    clock = (times - times.astype("M8[D]")).astype("m8[s]").astype(np.int64)
    at = np.flatnonzero(breaks)
    weeks = (days[-1] - days[0]).astype(int) / 7
    closed = _recurring(clock[at], clock[at + 1], max(3, weeks / 4))
    closed &= _absent_days(days, worked)[at] <= LONGEST_HOLIDAY
    if not closed.any():
        return None
    gaps = breaks.copy()
    gaps[at[closed]] = False
    in_a_day = int(np.median(np.unique(days, return_counts=True)[1]))
    return Spacing(f"{step_name(step)} in trading hours", gaps, in_a_day if in_a_day > 1 else None)


def _recurring(starts: np.ndarray, ends: np.ndarray, fewest: float) -> np.ndarray:
    """Which breaks recur, given their seconds of the day. Seen from another zone, summer time moves them by an hour."""

    def code(start_shift: int, end_shift: int) -> np.ndarray:
        return (starts + start_shift) % _DAY * _DAY + (ends + end_shift) % _DAY

    codes, uses = np.unique(code(0, 0), return_counts=True)
    usual = codes[uses >= fewest]
    recurring = np.isin(code(0, 0), usual)
    for shift in (_HOUR, -_HOUR):
        recurring |= np.isin(code(shift, shift), usual)
    known = np.unique(code(0, 0)[recurring])
    for shift in (_HOUR, -_HOUR):  # the break in which the clocks change starts as one kind and ends as the other
        recurring |= np.isin(code(0, shift), known) & np.isin(code(-shift, 0), known)
    return recurring
