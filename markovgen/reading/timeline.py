"""Which columns tell the time, and what time they give each row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from markovgen.reading import cells
from markovgen.reading.calendar_words import hints_at_time, role
from markovgen.reading.coded_dates import from_layout, from_pattern
from markovgen.reading.columns import Column
from markovgen.reading.date_parts import Roles, Timeline, in_parts, one_way, with_time_of_day
from markovgen.reading.dates import parse_clocks, parse_dates
from markovgen.reading.numbered_dates import NAT, NumberedDates, from_numbers
from markovgen.reading.numbers import NumberReader
from markovgen.reading.options import ReadingOptions
from markovgen.reading.quoting import folded, quoted
from markovgen.reading.seasons import from_seasons
from markovgen.reading.spacing import of_steps
from simulators.errors import InputError

_SEARCHED = 50  # columns, for a time that is written as a number
_DOUBTFUL_NAMES = ("data", "period", "periode", "ts", "dt", "ds", "epoch", "day")  # which also name measurements
_CALENDAR_ROLES = ("date", "year", "quarter", "month", "week", "day")
_FEWEST_CODES = 20  # rows, for a calendar to show in a column whose name does not promise one


def find_timeline(numbers: NumberReader, data: Sequence[int]) -> Timeline | None:
    """`data` are the columns that were asked for as values."""
    table = numbers.table
    if numbers.options.time is not None:
        given = [table.find(each, numbers.notes) for each in numbers.options.time]
        return _in_given_columns(numbers, given, data) if given else None
    if table.anonymous or len(table.all) == 1:
        return None
    free = [at for at in range(len(table.all)) if at not in data]
    index_first = sorted(free, key=lambda at: not table.all[at].is_index)
    return _Search(numbers, index_first, data).run()


def _in_given_columns(numbers: NumberReader, given: list[int], data: Sequence[int]) -> Timeline:
    table = numbers.table
    timeline = _Search(numbers, given, data).run()
    if timeline is None:
        raise InputError(
            f"{quoted(table.names[given[0]])} does not hold times: {table.place(0)} has "
            f"{quoted(table.all[given[0]].text(0))}; give --date-format, or another --time"
        )
    for at in given:
        if at not in timeline.columns:
            numbers.notes.warn(f"{quoted(table.names[at])} is no known part of a time, so --time did not use it")
    return timeline


class _Search:
    """Tries the kinds of time from the surest to the least sure."""

    def __init__(self, numbers: NumberReader, candidates: list[int], data: Sequence[int]) -> None:
        self.numbers = numbers
        self.table = numbers.table
        self.options = numbers.options
        self.notes = numbers.notes
        self.data = data
        self.told = self.options.time is not None  # the user named the candidates
        self.days: list[int] = []  # the columns of written dates
        self.clocks: list[int] = []  # those of written times of day
        self.roles: Roles = {}  # the others
        for at in candidates:
            kind = role(self.table.all[at].name)
            written = _written(self.table.all[at], self.told or bool(kind) or at == 0, self.options)
            if written == "date":
                self.days.append(at)
            elif written == "clock":
                self.clocks.append(at)
            else:
                self.roles[at] = kind
        self.first_roles = dict(list(self.roles.items())[:_SEARCHED])

    def run(self) -> Timeline | None:
        timeline = self._dates()
        if timeline:
            return with_time_of_day(timeline, self.numbers, self.roles, self.clocks)
        if self.clocks:
            timeline = Timeline((self.clocks[0],), parse_clocks(self.table.all[self.clocks[0]].data), "time of day")
        else:
            timeline = self._steps()
        self._warn_of_unread_dates(timeline)
        return timeline

    def _dates(self) -> Timeline | None:
        if self.days:
            return self._in_text(self._best_days())
        timeline = in_parts(self.numbers, self.roles) or self._in_numbers()
        if timeline is None or (timeline.form == "years" and not one_way(timeline.times)):
            return from_seasons(self.numbers, self.first_roles) or timeline
        return timeline

    def _warn_of_unread_dates(self, timeline: Timeline | None) -> None:
        """No dates were found, so a column that is named or written like them was not understood."""
        for at, kind in self.first_roles.items():
            column = self.table.all[at]
            remedy = "give --date-format, or --time none"
            effect = "so it gives the rows neither order nor gaps"
            if timeline and timeline.columns == (at,):
                gaps = of_steps(_step_sizes(timeline.times)).gaps.any()
                unread = kind in _CALENDAR_ROLES and (gaps or (kind == "date" and self._is_sure(at) and not self.told))
                effect = "so it counts plain steps, and any gaps may be false"
            elif self.told:
                continue
            elif self.numbers.finite(at) is None:
                unread = kind == "date" or _may_be_times(column, kind, self.options)
            elif kind == "date":
                unread = self._is_sure(at)
            else:
                unread = timeline is None and (self._is_sure(at) or (kind == "step" and hints_at_time(column.name)))
                remedy = f"give --time {quoted(self.table.names[at])} to sort by it, or --time none"
            if unread and folded(column.name) != "epoch":
                self.notes.warn(
                    f"{quoted(column.name or self.table.names[at])} has no known form of date, as in "
                    f"{quoted(column.text(0))}, {effect}; {remedy}"
                )

    def _is_sure(self, at: int) -> bool:
        """Whether the column's name can only mean a time."""
        return self.roles[at] in _CALENDAR_ROLES and folded(self.table.all[at].name) not in _DOUBTFUL_NAMES

    def _best_days(self) -> int:
        columns = self.table.all
        first = self.days[0]
        if len(self.days) == 1 or columns[first].is_index:
            return first
        first_data = min(self.data, default=0)
        namesakes = [at for at in self.days if columns[at].name == columns[first].name and at < first_data]
        if len(namesakes) > 1:  # tables side by side repeat the name of their dates
            best = namesakes[-1]
        else:  # a date of export or of expiry hardly varies
            most = max(columns[at].variety for at in self.days)
            best = next(at for at in self.days if columns[at].variety >= 0.8 * most)
        self.notes.warn(f"several columns hold dates, and {quoted(self.table.names[best])} was used; see --time")
        return best

    def _in_text(self, at: int) -> Timeline:
        column = self.table.all[at]
        if not column.is_text:
            return Timeline((at,), column.data, "stored dates", column.offsets)
        rows = np.flatnonzero(~cells.absent(column.data, self.options.missing))
        dates = parse_dates(cells.take(column.data, rows), self.options.date_format)
        if dates.rival:
            raise InputError(
                f"dates such as {quoted(column.text(rows[-1]))} on {self.table.place(rows[-1])} can be read in two "
                f"orders; give --date-format {dates.form.replace('.', '')} or --date-format {dates.rival}"
            )
        times = np.full(len(column.data), NAT, dates.local.dtype)
        times[rows] = dates.local
        offsets = None
        if dates.offsets is not None:
            offsets = np.zeros(len(times), dates.offsets.dtype)
            offsets[rows] = dates.offsets
        return Timeline((at,), times, dates.form, offsets).checked(rows, self.table)

    def _in_numbers(self) -> Timeline | None:
        for at in self.first_roles:
            timeline = self._in_numbers_of(at)
            if timeline:
                return timeline
        return None

    def _in_numbers_of(self, at: int) -> Timeline | None:
        kind = self.roles[at]
        name = folded(self.table.all[at].name)
        stated = self.told or (self.options.date_format in ("excel", "unix") and (at == 0 or kind is not None))
        leading = at == 0 and (not name or "year" in name)
        if not (stated or leading or kind in (*_CALENDAR_ROLES, "step")):
            return None
        values = self.numbers.finite(at)
        if values is None:
            return None
        may_count_days = kind in ("date", "day") or (kind == "step" and _in_parts_of_a_day(values))
        usual = from_numbers(values, self.options.date_format, may_count_days)
        if kind == "week" and not stated and usual and usual.form in ("YYYYMM", "years"):
            usual = None
        coded = self._coded(at, values, usual)
        dates = coded or usual
        if dates is None or not (coded or stated or self._is_sure(at) or self._is_plausible(dates, values, kind)):
            return None
        if dates.form == "years":
            self._warn_of_short_years(at, values[~np.isnan(values)])
        filled = np.union1d(np.flatnonzero(~np.isnan(values)), self.numbers.read(at).unreadable)
        return Timeline((at,), dates.times, dates.form).checked(filled, self.table)

    def _is_plausible(self, dates: NumberedDates, values: np.ndarray, kind: str | None) -> bool:
        """For a column whose name does not settle that it holds times."""
        named = kind in ("date", "year", "month", "quarter", "day")
        if named or dates.form == "excel" or dates.form.startswith("YYYY"):
            return one_way(dates.times, strictly=not named and not self.clocks)
        if dates.form == "unix":
            return one_way(dates.times, strictly=False) if kind else _is_even(values)
        # A level or a count of seconds can lie among the years too.
        return bool(_is_even(values) and np.median(_step_sizes(values)) <= 1 and np.nanmin(values) >= 1600)

    def _coded(self, at: int, values: np.ndarray, usual: NumberedDates | None) -> NumberedDates | None:
        kind = self.roles[at]
        date_format = self.options.date_format
        if date_format in ("excel", "unix"):
            return None
        if date_format and "%" in date_format:
            return from_pattern(values, date_format) if self.told or kind in (*_CALENDAR_ROLES, "step") else None
        if (self._is_sure(at) and kind != "year") or (self.told and date_format):
            return from_layout(values, usual, date_format, kind or "date")
        steps = _step_sizes(values)
        if len(steps) < _FEWEST_CODES or (steps == steps[0]).all() or steps.max() < 40 or kind == "year":
            return None  # a code leaps at the end of a month or a year, and a count of steps does not
        return from_layout(values, usual, date_format, None)

    def _warn_of_short_years(self, at: int, years: np.ndarray) -> None:
        fractions = np.unique(np.round(years % 1, 6))
        in_months = np.isin(np.round(fractions * 100, 4), np.arange(1, 13)).all()
        if len(fractions) > 1 and np.ptp(years // 1) > 0 and fractions[-1] < 0.49 and not in_months:
            column = self.table.all[at]
            self.notes.warn(
                f"{quoted(column.name)} was read as years with a fraction, but none is late in its year; if "
                f"{quoted(column.text(0))} counts periods, the gaps are false, so give --time none"
            )

    def _steps(self) -> Timeline | None:
        """A column that counts steps or rows. Unless the user names it, it must run one way."""
        for at, kind in self.first_roles.items():
            column = self.table.all[at]
            unnamed = column.is_index or (at == 0 and not column.name)
            if not (self.told or kind or unnamed):
                continue
            values = self.numbers.finite(at)
            if values is None:
                continue
            if self.told or self._measures_time(at, values) or self._counts_rows(column, values):
                return Timeline((at,), values, "steps")
        return None

    def _measures_time(self, at: int, values: np.ndarray) -> bool:
        column = self.table.all[at]
        kind = self.roles[at]
        if column.is_index and column.is_elapsed:
            return True
        if kind not in ("step", "date", "day", "month", "week", "year", "hour"):
            return False
        if column.name == "T" and at > 0:  # a temperature
            return False
        return len(values) > 2 and one_way(values) and (kind == "step" or _is_even(values))

    def _counts_rows(self, column: Column, values: np.ndarray) -> bool:
        steps = np.diff(values)
        counts = len(steps) > 1 and (steps >= 1).all() and (values % 1 == 0).all() and np.median(steps) == 1
        headed = any(each.name for each in self.table.all)
        return bool(counts and (headed or column.is_index or values[0] in (0, 1)))


def _in_parts_of_a_day(values: np.ndarray) -> bool:
    """A step of 0.041667 is an hour of a spreadsheet's days. Nobody samples seconds at that rate."""
    if len(values) < 2:
        return False
    step = abs(values[1] - values[0])
    minutes = step * 1440
    in_whole_minutes = abs(minutes - np.round(minutes)) < 0.01
    is_round = np.round(step, 7) == np.round(step, 3)
    return bool(0.0006 < step < 1 and in_whole_minutes and not is_round)


def _is_even(values: np.ndarray) -> bool:
    return one_way(values) and of_steps(_step_sizes(values)).name != "irregular"


def _step_sizes(values: np.ndarray) -> np.ndarray:
    return np.abs(np.diff(values[~np.isnan(values)]))


def _may_be_times(column: Column, kind: str | None, options: ReadingOptions) -> bool:
    """For a column that is neither numbers nor dates of a known form."""
    if not column.is_text:
        return False
    sample = cells.take(column.sample.data, ~cells.absent(column.sample.data, options.missing))
    if len(sample.unique()) < 2:
        return False
    if kind in _CALENDAR_ROLES or hints_at_time(column.name):
        return True
    if kind not in (None, "counter") and cells.matches(sample, r"\d").all():
        return True
    dated = (cells.kinds(sample) == cells.DATE) | cells.matches(sample, r"(?:^|[^\d.,])(?:1[89]|20)\d\d(?:\D|$)")
    return bool(kind != "counter" and dated.mean() > 0.8 and column.variety > 0.5)


def _written(column: Column, likely: bool, options: ReadingOptions) -> str | None:
    """Whether a column holds dates, or times of day, as such."""
    if not column.is_text:
        return "date" if column.data.dtype.kind == "M" else None
    sample = cells.take(column.sample.data, ~cells.absent(column.sample.data, options.missing))
    if not len(sample):
        return None
    pattern = options.date_format or ""
    if "%" in pattern and likely and np.isnat(parse_dates(sample, pattern).local).mean() < 0.5:
        return "date"
    if cells.matches(sample[:20], r"^-?\d+\.?\d*$").all() or (cells.kinds(sample) == cells.DATE).mean() <= 0.5:
        return None
    if cells.matches(sample, r"^\d\d?[:h]|^\d\d?\.\d\d\.\d\d$").mean() <= 0.5:
        return None if _lacks_years(sample.to_pylist()) else "date"
    # 18.00.00 is a time of day, and 18.03.04 a date: no day or month is 00.
    if cells.matches(sample, r"[:h]|^0?0\.|\.00\.").any():
        return "clock" if np.isnat(parse_clocks(sample)).mean() < 0.05 else None
    return "date"


def _lacks_years(texts: list[str]) -> bool:
    """`Jan 20, Jan 21` are days of one month, and `Jan 20, Feb 20` are months of 2020."""
    numbers = ["".join(filter(str.isdecimal, text)) for text in texts]
    words = ["".join(filter(str.isalpha, text)) for text in texts]
    if not all(0 < len(number) <= 2 and int(number) <= 31 for number in numbers) or not all(words):
        return False
    repeats = sum(one == other for one, other in pairwise(words))
    return any(len(number) == 1 for number in numbers) or repeats > 0.3 * len(words)
