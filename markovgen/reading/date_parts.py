"""A time that is spread over several columns: year, month and day, or a date and its hour."""

from dataclasses import dataclass, replace

import numpy as np

from markovgen.reading import cells
from markovgen.reading.calendar_words import MONTHS
from markovgen.reading.columns import Columns
from markovgen.reading.dates import parse_clocks
from markovgen.reading.numbered_dates import first_monday, from_parts, with_century
from markovgen.reading.numbers import NumberReader
from markovgen.reading.quoting import folded, quoted
from simulators.errors import InputError

_WITHIN_A_YEAR = ("month", "yearday", "week", "quarter", "half", "day")
_COUNTS_IN_A_YEAR = {2: "half", 4: "quarter", 52: "week", 53: "week", 365: "yearday", 366: "yearday"}
_SECONDS = {"hour": 3600, "minute": 60, "second": 1}

Roles = dict[int, str | None]  # for each column that may hold a time, what its name says


@dataclass(frozen=True)
class Timeline:
    """`times` are datetime64 for dates, timedelta64 for times of day without a date, and float64 for steps."""

    columns: tuple[int, ...]
    times: np.ndarray
    form: str
    offsets: np.ndarray | None = None  # from UTC

    def checked(self, filled: np.ndarray, table: Columns) -> "Timeline":
        """Every row whose cells are filled must have come out as a date."""
        bad = filled[np.isnat(self.times[filled])]
        if len(bad):
            text = " ".join(table.all[at].text(bad[0]) for at in self.columns)
            is_the_first_line = bad[0] == 0 and table.unit == "line"
            header = f"give --header {table.lines[0]} if that line is no data, " if is_the_first_line else ""
            raise InputError(
                f"{quoted(text)} on {table.place(bad[0])} is not a date like the others; mend it, {header}give "
                "--date-format, or give --time none to keep the file's order"
            )
        return self


def one_way(times: np.ndarray, strictly: bool = True) -> bool:
    """Whether the times only rise or only fall. Unless `strictly`, they may repeat."""
    times = times[~np.isnan(times)]
    if len(times) < 2:
        return False
    later = times[1:] > times[:-1]
    earlier = times[1:] < times[:-1]
    if strictly:
        return bool(later.all() or earlier.all())
    return bool(later.any() != earlier.any())


def in_parts(numbers: NumberReader, roles: Roles) -> Timeline | None:
    places: dict[str, int] = {}
    for at, kind in roles.items():
        if kind == "month" and {"hour", "month"} <= places.keys():  # YY MM DD hh mm
            kind = "minute"
        elif kind == "minute" and not {"month", "hour"} & places.keys() and _mn_is_the_month(numbers, at, roles):
            kind = "month"
        elif kind == "date":  # a `period` of M01 or Q1
            kind = {"M": "month", "Q": "quarter"}.get(numbers.table.all[at].text(0)[:1])
        if kind in ("year", *_WITHIN_A_YEAR, *_SECONDS):
            places.setdefault(str(kind), at)
    if "year" not in places or len(places) == 1:
        return _by_position(numbers, roles)
    parts = {}
    for kind, at in places.items():
        values = _part(numbers, at)
        if values is not None:
            parts[kind] = values
    timeline, filled = _assembled(parts, places)
    if timeline:
        return timeline.checked(filled, numbers.table)
    if numbers.options.time is not None:  # the user's order stands in for the names
        return _by_position(numbers, roles)
    return None


def with_time_of_day(timeline: Timeline, numbers: NumberReader, roles: Roles, clocks: list[int]) -> Timeline:
    """Add the columns that hold the time of day, if the dates need it."""
    told = numbers.options.time is not None
    dated = ~np.isnat(timeline.times)
    known = timeline.times[dated]
    if (known != known.astype("M8[D]")).any() or (one_way(known) and not told):
        return timeline
    if clocks:
        texts = numbers.table.all[clocks[0]].data
        timed = _with_column(timeline, clocks[0], parse_clocks(texts))
        return timed.checked(np.flatnonzero(dated & ~cells.absent(texts)), numbers.table)
    for kind in _SECONDS:
        accepted: list[str | None] = [kind, "step"] if kind == "hour" else [kind]
        if told:  # the user's word stands in for a name
            accepted.append(None)
        unused = [at for at, each in roles.items() if each in accepted and at not in timeline.columns]
        values = numbers.finite(unused[0]) if unused else None
        if values is None or not _is_clock_part(values, kind):
            break
        timeline = _with_column(timeline, unused[0], _time_of_day(values, kind))
    return timeline


def _with_column(timeline: Timeline, at: int, durations: np.ndarray) -> Timeline:
    return replace(timeline, columns=(*timeline.columns, at), times=timeline.times + durations)


def _by_position(numbers: NumberReader, roles: Roles) -> Timeline | None:
    """Year, month, day and so on. Unless the user names them, they must lead, and give each row its own time."""
    told = numbers.options.time is not None
    unnamed = [at for at in list(roles)[:6] if told or not numbers.table.all[at].name]
    places: dict[str, int] = {}
    parts: dict[str, np.ndarray] = {}
    for kind, at in zip(("year", "month", "day", *_SECONDS), unnamed, strict=False):
        if not told and at != len(places):
            return None
        values = _part(numbers, at)
        if values is None:
            return None
        if kind == "year" and (values > 9999).any():  # a whole date
            return None
        if kind == "year" and not told and (one_way(values) or not ((values >= 1000) & (values < 2300)).all()):
            return None
        if kind == "month" and told and len(unnamed) == 2:
            kind = _counted_in_a_year(parts["year"], values)
        places[kind] = at
        parts[kind] = values
        timeline, filled = _assembled(parts, places)
        if timeline and told and len(places) == len(unnamed):
            return timeline.checked(filled, numbers.table)
        if timeline and not told and one_way(timeline.times) and not np.isnat(timeline.times).any():
            return timeline
    return None


def _mn_is_the_month(numbers: NumberReader, at: int, roles: Roles) -> bool:
    """`Mn` also stands for the minute, and in a table of years for the mean or the minimum."""
    if folded(numbers.table.all[at].name) != "mn" or "month" in map(roles.get, range(at + 1, len(numbers.table.all))):
        return False
    months = _part(numbers, at)
    years = next((numbers.finite(each) for each, kind in roles.items() if kind == "year"), None)
    if months is None or years is None or one_way(years):
        return False
    return bool(np.isin(months, np.arange(1, 13)).mean() > 0.9)


def _counted_in_a_year(years: np.ndarray, counts: np.ndarray) -> str:
    """What a count that starts again each year counts."""
    if np.nanmin(years) == np.nanmax(years):
        return "month"
    return _COUNTS_IN_A_YEAR.get(np.nanmax(counts), "month")


def _part(numbers: NumberReader, at: int) -> np.ndarray | None:
    """A part of a date as a number, from 3, Mar, M03 or Q3."""
    column = numbers.table.all[at]
    values = numbers.finite(at)
    if values is not None or not column.is_text:
        return values
    texts, which = cells.distinct(column.data)
    if len(texts) > 100:
        return None
    counts = np.array([_count_in(text) for text in texts], float)
    return counts[which] if np.mean(counts > 0) > 0.8 else None


def _count_in(text: str) -> int:
    """3 for Mar, M03 or Q3, and 0 for any other word."""
    word = folded(text[:20]).rstrip(".")
    if word in MONTHS:
        return MONTHS[word]
    if word[1:].isdecimal() and word[0] in "qmwh":
        return int(word[1:])
    return 0


def _assembled(parts: dict[str, np.ndarray], places: dict[str, int]) -> tuple[Timeline | None, np.ndarray]:
    """The times, and the rows that have every part."""
    within = next((kind for kind in _WITHIN_A_YEAR if kind in parts), None)
    if "year" not in parts or within is None or np.nanmax(parts[within]) > 366:
        return None, np.arange(0)
    year = _whole_years(parts["year"])
    times = _days(year, within, parts)
    used = ["year", within]
    if within == "month" and "day" in parts:
        used.append("day")
    if "day" in used or "yearday" in used:
        for kind in _SECONDS:
            if kind not in parts or not _is_clock_part(parts[kind], kind):
                break
            used.append(kind)
            times = times + _time_of_day(parts[kind], kind)
    lacking = np.isnan([year, *(parts[kind] for kind in used[1:])]).any(axis=0)
    return Timeline(tuple(places[kind] for kind in used), times, ", ".join(used)), np.flatnonzero(~lacking)


def _whole_years(written: np.ndarray) -> np.ndarray:
    """A year may be written only where it changes, and with two digits."""
    last_written = np.maximum.accumulate(np.where(np.isnan(written), 0, np.arange(len(written))))
    year = written[last_written]
    if np.nanmax(year) < 100:
        year[~np.isnan(year)] = with_century(year[~np.isnan(year)])
    return year


def _days(year: np.ndarray, within: str, parts: dict[str, np.ndarray]) -> np.ndarray:
    ones = np.ones(len(year))
    if within == "month":
        return from_parts(year, parts["month"], parts.get("day", ones))
    if within == "quarter":
        return from_parts(year, 3 * parts["quarter"] - 2, ones)
    if within == "half":
        return from_parts(year, 6 * parts["half"] - 5, ones)
    if within == "week":
        return first_monday(year) + _duration(parts["week"] - 1, 7 * 86_400)
    return from_parts(year, ones, ones) + _duration(parts[within] - 1, 86_400)


def _is_clock_part(values: np.ndarray, kind: str) -> bool:
    """`min` may be the day's lowest temperature, and `mm` its rain."""
    known = values[~np.isnan(values)]
    if kind == "hour" and (known > 2400).any():  # 143000 for 14:30:00
        return bool(((known >= 0) & (known <= 240_000) & (known // 100 % 100 < 60) & (known % 100 < 60)).all())
    fits = (known >= 0) & (known <= (2400 if kind == "hour" else 60))
    return bool(fits.all() and (kind != "minute" or (known % 1 == 0).all()))


def _duration(values: np.ndarray, seconds: int) -> np.ndarray:
    valid = (values >= 0) & (values < 1e4)
    taken = np.round(np.where(valid, values, 0) * seconds * 1e6).astype(np.int64).astype("m8[us]")
    return np.where(valid, taken, np.timedelta64("NaT", "us"))


def _time_of_day(values: np.ndarray, kind: str) -> np.ndarray:
    if kind == "hour" and np.nanmax(values) > 2400:
        return _duration(values // 10_000 * 60 + values // 100 % 100, 60) + _duration(values % 100, 1)
    if kind == "hour" and np.nanmax(values) >= 100:  # 1430 for 14:30
        return _duration(values // 100 * 60 + values % 100, 60)
    return _duration(values, _SECONDS[kind])
