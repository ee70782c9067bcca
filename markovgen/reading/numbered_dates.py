"""Dates from numbers: their parts, 20240131, years with a fraction, and counts of days or seconds."""

from typing import NamedTuple

import numpy as np

NAT = np.datetime64("NaT", "us")
_EXCEL_1970 = 25_569  # a spreadsheet's number for 1970-01-01


class NumberedDates(NamedTuple):
    times: np.ndarray
    form: str


def from_parts(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    """NaT where the calendar has no such day."""
    valid = (year >= 1) & (year <= 9999) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    valid &= (year % 1 == 0) & (month % 1 == 0) & (day % 1 == 0)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(np.int64).astype("M8[M]")
    days = months.astype("M8[D]") + np.where(valid, day - 1, 0).astype(np.int64)
    return np.where(valid & (days.astype("M8[M]") == months), days.astype("M8[us]"), NAT)


def weekdays(days: np.ndarray) -> np.ndarray:
    """0 for Monday."""
    return (days.astype("M8[D]").astype(np.int64) % 7 + 3) % 7  # 1970 began on a Thursday


def first_monday(year: np.ndarray) -> np.ndarray:
    """Of the year's first ISO week, which holds 4 January."""
    fourth = from_parts(year, np.ones(len(year)), np.full(len(year), 4))
    return fourth - weekdays(fourth).astype("m8[D]")


def from_weeks(year: np.ndarray, week: np.ndarray) -> np.ndarray:
    """The Mondays of ISO weeks. NaT where the year has no such week."""
    first = first_monday(year)
    mondays = first + (7 * (np.nan_to_num(week).astype(np.int64) - 1)).astype("m8[D]")
    to_thursday = np.timedelta64(3, "D")  # a week belongs to the year of its Thursday
    in_the_year = (mondays + to_thursday).astype("M8[Y]") == (first + to_thursday).astype("M8[Y]")
    return np.where(in_the_year, mondays, NAT)


def with_century(years: np.ndarray) -> np.ndarray:
    """Two-digit years as the shortest run that holds them all, ending between 1950 and 2049."""
    seen = np.unique(years)
    wait_for_the_next = np.diff(seen, append=seen[0] + 100).astype(float)
    wait_for_the_next[-1] += 0.5  # of equal runs, the one within a century
    last = seen[np.argmax(wait_for_the_next)]
    century = 2000 if last < 50 else 1900
    return years + np.where(years > last, century - 100, century)


def from_numbers(values: np.ndarray, date_format: str | None, named: bool) -> NumberedDates | None:
    """Counts of days or seconds look like any other number, so they need a `named` column."""
    known = values[~np.isnan(values)]
    if not len(known) or not np.isfinite(known).all():
        return None
    low = known.min()
    high = known.max()
    whole = bool((known % 1 == 0).all())
    if date_format not in ("excel", "unix"):
        if named and low >= 1 and high < 13:
            years = np.round(values % 1 * 1e4, 4)
            if np.nanmin(years) >= 1900:
                times = from_parts(years, values // 1, np.ones(len(values)))
                return NumberedDates(times, "MM.YYYY") if np.nanmax(years) < 2100 else None
        for digits in (6, 8, 10, 12, 14):
            if whole and low >= 1500 * 10.0 ** (digits - 4) and high < 2300 * 10.0 ** (digits - 4):
                times = _packed(values, digits)
                allowed_failures = 0.02 if named and digits <= 8 else 0
                if np.isnat(times[~np.isnan(values)]).mean() <= allowed_failures:
                    return NumberedDates(times, "YYYYMMDDhhmmss"[:digits])
        if low >= 1000 and high < 2300:
            periods = None if whole else _periods(values)
            return periods or NumberedDates(_years(values, whole), "years")
    if date_format == "excel" or (named and date_format != "unix" and low > 10_000 and high < 80_000):
        return NumberedDates(_counted(np.round((values - _EXCEL_1970) * 86_400), 10**6), "excel")
    earliest = 3e14 if named else 9e14  # in microseconds: 1979 and 1998
    for microseconds in (1e6, 1e3, 1.0, 1e-3):
        if high * microseconds < 5e15 and (date_format == "unix" or low * microseconds > earliest):
            return NumberedDates(_counted(values, microseconds), "unix")
    return None


def _counted(values: np.ndarray, microseconds: float) -> np.ndarray:
    """From counts since 1970, of a unit of so many microseconds."""
    valid = np.abs(values) < 2.5e17 / microseconds
    times = np.round(np.where(valid, values, 0) * microseconds).astype(np.int64).astype("M8[us]")
    return np.where(valid, times, NAT)


def _packed(values: np.ndarray, digits: int) -> np.ndarray:
    full = np.nan_to_num(values).astype(np.int64) * 10 ** (14 - digits)  # as YYYYMMDDhhmmss
    if digits == 6:
        full += 10**6  # the first of the month
    month, day, hour, minute, second = (full // 10**power % 100 for power in (8, 6, 4, 2, 0))
    times = from_parts(full // 10**10, month, day) + ((hour * 60 + minute) * 60 + second).astype("m8[s]")
    return np.where((hour <= 24) & (minute < 60) & (second < 60), times, NAT)


def _periods(values: np.ndarray) -> NumberedDates | None:
    """After the point stands the count of a half, a quarter, a month, a week or a day, and not a fraction."""
    known = ~np.isnan(values)
    ones = np.ones(len(values))
    years, fractions = np.divmod(np.nan_to_num(values), 1)
    thousandths = np.round(fractions * 1000, 5)
    seen = np.unique(thousandths[known])
    if len(seen) < 2 or seen[0] == 0 or (seen % 1).any():
        return None
    step = np.diff(seen).min()
    several_years = np.ptp(years[known]) > 0
    if seen.tolist() == [100, 200, 300, 400]:
        return NumberedDates(from_parts(years, 3 * thousandths / 100 - 2, ones), "YYYY.Q")
    if seen.tolist() == [100, 200] and several_years:
        return NumberedDates(from_parts(years, 6 * thousandths / 100 - 5, ones), "YYYY.H")
    if seen.tolist() == [100, 110, 120, *range(200, 1000, 100)]:  # 1950.1 and 1950.10 are one number
        months = np.where(thousandths % 100, thousandths / 10, thousandths / 100)
        late = np.where(months >= 9, years, -1)
        beside_autumn = (np.r_[-1, late[:-1]] == years) | (np.r_[late[1:], -1] == years)
        months[(months == 1) & beside_autumn] = 10
        return NumberedDates(from_parts(years, months, ones), "YYYY.M")
    if several_years and step == 10 and not (seen % 10).any() and 500 <= seen[-1] <= 530:
        return NumberedDates(from_weeks(years, thousandths / 10), "YYYY.WW")
    if several_years and step == 1 and 360 <= seen[-1] <= 366:
        days = (thousandths.astype(np.int64) - 1).astype("m8[D]")
        return NumberedDates(from_parts(years, ones, ones) + days, "YYYY.DDD")
    return None


def _years(values: np.ndarray, whole: bool) -> np.ndarray:
    """Whole years, 1871.01 to 1871.12 for months, or years with a fraction."""
    years, fractions = np.divmod(np.nan_to_num(values), 1)
    ones = np.ones(len(values))
    if whole:
        return from_parts(years, ones, ones)
    known = years > 0
    hundredths = np.round(fractions * 100, 6)
    if np.isin(hundredths[known], np.arange(1, 13)).all():
        return from_parts(years, hundredths, ones)
    step = np.median(np.abs(np.diff(values[known]))) if known.sum() > 1 else 0
    if any(abs(step * 12 - months) < 0.1 for months in (1, 3, 6, 12)):
        return from_parts(years, np.minimum(np.floor(fractions * 12 + 0.1), 11) + 1, ones)
    start = from_parts(years, ones, ones)
    end = from_parts(years + 1, ones, ones)
    seconds = np.round(np.where(known, (end - start) / np.timedelta64(1, "s"), 0) * fractions)
    return start + seconds.astype(np.int64).astype("m8[s]")
