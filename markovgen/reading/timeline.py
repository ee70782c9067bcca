"""Which columns tell the time, and what time they give each row."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from markovgen.reading import cells
from markovgen.reading.calendar_words import hints_at_time, role
from markovgen.reading.coded_dates import Reading, from_layout, from_pattern
from markovgen.reading.columns import Column
from markovgen.reading.date_parts import Timeline, in_parts, one_way, with_time_of_day
from markovgen.reading.dates import parse_clocks, parse_dates
from markovgen.reading.numbered_dates import NAT, from_numbers
from markovgen.reading.numbers import NumberReader
from markovgen.reading.options import Options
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
    table, options = numbers.table, numbers.options
    if options.time is not None:
        given = [table.find(each, numbers.notes) for each in options.time]
        found = _Search(numbers, given, data).run() if given else None
        if given and found is None:
            raise InputError(
                f"{quoted(table.names[given[0]])} does not hold times: {table.place(0)} has "
                f"{quoted(table.all[given[0]].text(0))}; give --date-format, or another --time"
            )
        for at in given:
            if found and at not in found.columns:
                numbers.notes.warn(f"{quoted(table.names[at])} is no known part of a time, so --time did not use it")
        return found
    free = sorted(set(range(len(table.all))) - set(data), key=lambda at: (not table.all[at].is_index, at))
    return None if table.anonymous or len(table.all) == 1 else _Search(numbers, free, data).run()


class _Search:
    """Tries the kinds of time from the surest to the least sure."""

    def __init__(self, numbers: NumberReader, candidates: list[int], data: Sequence[int]) -> None:
        self.numbers, self.table, self.options, self.notes = numbers, numbers.table, numbers.options, numbers.notes
        self.told, self.data = self.options.time is not None, data
        roles = {at: role(self.table.all[at].name) for at in candidates}
        written = {
            at: _written(self.table.all[at], self.told or bool(roles[at]) or at == 0, self.options) for at in roles
        }
        self.days = [at for at in candidates if written[at] == "date"]
        self.clocks = [at for at in candidates if written[at] == "clock"]
        self.roles = {at: kind for at, kind in roles.items() if not written[at]}

    def run(self) -> Timeline | None:
        found = (
            self._in_text(self._best_days()) if self.days else in_parts(self.numbers, self.roles) or self._in_numbers()
        )
        if found is None or (found.form == "years" and not one_way(found.times)):
            found = from_seasons(self.numbers, dict(list(self.roles.items())[:_SEARCHED])) or found
        if found:
            return with_time_of_day(found, self.numbers, self.roles, self.clocks)
        if self.clocks:
            found = Timeline((self.clocks[0],), parse_clocks(self.table.all[self.clocks[0]].data), "time of day")
        found = found or self._steps()
        self._warn_of_unread_dates(found)
        return found

    def _warn_of_unread_dates(self, found: Timeline | None) -> None:
        """No dates were found, so a column that is named or written like them was not understood."""
        for at, kind in list(self.roles.items())[:_SEARCHED]:
            column = self.table.all[at]
            remedy = "give --date-format, or --time none"
            effect = "so it gives the rows neither order nor gaps"
            if found and found.columns == (at,):
                gaps = of_steps(np.abs(np.diff(found.times[~np.isnan(found.times)]))).gaps.any()
                unread = kind in _CALENDAR_ROLES and (gaps or (kind == "date" and self._is_sure(at) and not self.told))
                effect = "so it counts plain steps, and any gaps may be false"
            elif self.told:
                continue
            elif self.numbers.finite(at) is None:
                unread = kind == "date" or _may_be_times(column, kind, self.options)
            elif kind == "date":
                unread = self._is_sure(at)
            else:
                unread = found is None and (self._is_sure(at) or (kind == "step" and hints_at_time(column.name)))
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
        columns, first = self.table.all, self.days[0]
        if len(self.days) == 1 or columns[first].is_index:
            return first
        # Tables side by side repeat the name of their dates. A date of export or of expiry hardly varies.
        beside = [at for at in self.days if columns[at].name == columns[first].name and at < min(self.data, default=0)]
        variety = {at: columns[at].variety for at in self.days}
        best = (
            beside[-1] if len(beside) > 1 else next(at for at in variety if variety[at] >= 0.8 * max(variety.values()))
        )
        self.notes.warn(f"several columns hold dates, and {quoted(self.table.names[best])} was used; see --time")
        return best

    def _in_text(self, at: int) -> Timeline:
        column = self.table.all[at]
        if not column.is_text:
            return Timeline((at,), column.data, "stored dates", column.offsets)
        rows = np.flatnonzero(~cells.absent(column.data, self.options.missing))
        found = parse_dates(cells.take(column.data, rows), self.options.date_format)
        if found.rival:
            raise InputError(
                f"dates such as {quoted(column.text(rows[-1]))} on {self.table.place(rows[-1])} can be read in two "
                f"orders; give --date-format {found.form.replace('.', '')} or --date-format {found.rival}"
            )
        times = np.full(len(column.data), NAT, found.local.dtype)
        times[rows] = found.local
        offsets = None
        if found.offsets is not None:
            offsets = np.zeros(len(times), found.offsets.dtype)
            offsets[rows] = found.offsets
        return Timeline((at,), times, found.form, offsets).checked(rows, self.table)

    def _in_numbers(self) -> Timeline | None:
        for at, kind in list(self.roles.items())[:_SEARCHED]:
            name = folded(self.table.all[at].name)
            named = kind in ("date", "year", "month", "quarter", "day")
            stated = self.told or (self.options.date_format in ("excel", "unix") and (at == 0 or kind is not None))
            leading = at == 0 and (not name or "year" in name)
            if not (named or stated or leading or kind in ("step", "week")):
                continue
            if (values := self.numbers.finite(at)) is None:
                continue
            days = kind in ("date", "day") or (kind == "step" and _in_parts_of_a_day(values))
            usual = from_numbers(values, self.options.date_format, days)
            if kind == "week" and not stated and usual and usual[1] in ("YYYYMM", "years"):
                usual = None
            coded = self._coded(at, values, usual)
            if (found := coded or usual) is None:
                continue
            times, form = found
            if coded or stated or self._is_sure(at):
                believed = True
            elif named or form == "excel" or form.startswith("YYYY"):
                believed = one_way(times, strictly=not named and not self.clocks)
            elif form == "unix":
                believed = one_way(times, strictly=False) if kind else _is_even(values)
            else:  # a level or a count of seconds can lie among the years too
                known = values[~np.isnan(values)]
                believed = _is_even(known) and np.median(np.abs(np.diff(known))) <= 1 and known.min() >= 1600
            if believed:
                filled = np.union1d(np.flatnonzero(~np.isnan(values)), self.numbers.read(at).unreadable)
                if form == "years":
                    self._warn_of_short_years(at, values[~np.isnan(values)])
                return Timeline((at,), times, form).checked(filled, self.table)
        return None

    def _coded(self, at: int, values: np.ndarray, usual: Reading | None) -> Reading | None:
        kind, date_format = self.roles[at], self.options.date_format
        if date_format in ("excel", "unix"):
            return None
        if date_format and "%" in date_format:
            return from_pattern(values, date_format) if self.told or kind in (*_CALENDAR_ROLES, "step") else None
        if (self._is_sure(at) and kind != "year") or (self.told and date_format):
            return from_layout(values, usual, date_format, kind or "date")
        steps = np.abs(np.diff(values[~np.isnan(values)]))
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
        headed = any(column.name for column in self.table.all)
        for at, kind in list(self.roles.items())[:_SEARCHED]:
            column = self.table.all[at]
            unnamed = column.is_index or (at == 0 and not column.name)
            if not (self.told or kind or unnamed) or (values := self.numbers.finite(at)) is None:
                continue
            steps = np.diff(values)
            timed = kind in ("step", "date", "day", "month", "week", "year", "hour") and (column.name != "T" or at == 0)
            timed = timed and len(steps) > 1 and one_way(values) and (kind == "step" or _is_even(values))
            counts = len(steps) > 1 and (steps >= 1).all() and (values % 1 == 0).all() and np.median(steps) == 1
            timed = timed or (column.is_index and column.is_elapsed)
            if self.told or timed or (counts and (headed or column.is_index or values[0] in (0, 1))):
                return Timeline((at,), values, "steps")
        return None


def _in_parts_of_a_day(values: np.ndarray) -> bool:
    """A step of 0.041667 is an hour of a spreadsheet's days. Nobody samples seconds at that rate."""
    step = abs(values[1] - values[0]) if len(values) > 1 else np.nan
    return bool(
        0.0006 < step < 1 and abs(step * 1440 - np.round(step * 1440)) < 0.01 and np.round(step, 7) != np.round(step, 3)
    )


def _is_even(values: np.ndarray) -> bool:
    return one_way(values) and of_steps(np.abs(np.diff(values[~np.isnan(values)]))).name != "irregular"


def _may_be_times(column: Column, kind: str | None, options: Options) -> bool:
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


def _written(column: Column, likely: bool, options: Options) -> str | None:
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
