"""Seasons as times: `DJF 1950` or `Spring 1950`, in one column or beside a column of years."""

import re

import numpy as np

from markovgen.reading import cells
from markovgen.reading.date_parts import Roles, Timeline, one_way
from markovgen.reading.numbered_dates import from_parts
from markovgen.reading.numbers import NumberReader

_INITIALS = "jfmamjjasond" * 2
_NAMED = {"winter": 1, "spring": 4, "summer": 7, "autumn": 10, "fall": 10}  # in the north
_MIDDLE_MONTHS = _NAMED | {
    _INITIALS[start : start + length]: (start + (length - 1) // 2) % 12 + 1
    for start in range(12)
    for length in range(3, 7)
}
_SEASON = rf"(?i)^(?:\d{{4}}[-_/ ]?)?(?:{'|'.join(_MIDDLE_MONTHS)})(?:[-_/ ]?\d{{4}})?$"


def from_seasons(numbers: NumberReader, roles: Roles) -> Timeline | None:
    """A season is dated by its middle month, so DJF 1950 is January 1950."""
    for at in roles:
        column = numbers.table.all[at]
        if not column.is_text or not cells.matches(column.sample.data, _SEASON).mean() > 0.8:
            continue
        texts, which = cells.distinct(column.data)
        words = [re.sub("[^a-z]", "", text.lower()) for text in texts]
        months = np.array([_MIDDLE_MONTHS.get(word, np.nan) for word in words])[which]
        years = np.array([_year(text) for text in texts])[which]
        used: tuple[int, ...] = (at,)
        if np.isnan(years).all():
            beside = _column_of_years(numbers, roles, at)
            if beside is None or len(texts) == 1:
                continue
            years = numbers.read(beside).values
            used = (beside, at)
        times = _in_order(years, months, named=any(word in _NAMED for word in words))
        # Many rows in one season show that it describes them, and is not their time.
        if times is not None and (len(used) == 2 or numbers.options.time or column.variety > 0.9):
            filled = np.flatnonzero(~cells.absent(column.data, numbers.options.missing))
            return Timeline(used, times, "seasons").checked(filled, numbers.table)
    return None


def _year(text: str) -> float:
    digits = re.search(r"[0-9]{4}", text)
    return float(digits[0]) if digits else np.nan


def _column_of_years(numbers: NumberReader, roles: Roles, seasons: int) -> int | None:
    for at, kind in roles.items():
        stated = kind == "year" or numbers.options.time is not None
        unnamed = abs(at - seasons) == 1 and not numbers.table.all[at].name
        values = numbers.finite(at) if at != seasons and (stated or unnamed) else None
        if values is not None and np.nanmin(values) >= 1000 and np.nanmax(values) < 2300:
            return at
    return None


def _in_order(years: np.ndarray, months: np.ndarray, named: bool) -> np.ndarray | None:
    """A winter goes by the year of its January or of its December, and only the order of the rows can say which."""
    days = np.ones(len(years))
    by_january = from_parts(years, months, days)
    by_december = from_parts(np.where(months == 1, years + 1, years), months, days)
    for times in (by_january, by_december):
        if one_way(times, strictly=False):
            return times
    return None if named else by_january  # named seasons in another order may be those of the south
