"""Dates coded as numbers in layouts that only the whole column can tell apart: 310124, 240131, 1950.4, 202452."""

from itertools import groupby

import numpy as np

from markovgen.reading import cells
from markovgen.reading.date_parts import one_way
from markovgen.reading.dates import parse_dates
from markovgen.reading.numbered_dates import NAT, NumberedDates, from_parts, from_weeks, with_century
from markovgen.reading.spacing import regularity
from simulators.errors import InputError

# Each layout, with the --date-format that picks it. Of two that give the same dates, the first is named.
_LAYOUTS = {
    "YYMMDD": "ymd",
    "DDMMYY": "dmy",
    "MMDDYY": "mdy",
    "DDMMYYYY": "dmy",
    "MMDDYYYY": "mdy",
    "YYMMDDhh": "ymd",
    "YYMMDDhhmm": "ymd",
    "YYMMDDhhmmss": "ymd",
    "DDMMYYYYhhmm": "dmy",
    "MMDDYYYYhhmm": "mdy",
    "YYMM": "%y%m",
    "MMYY": "%m%y",
    "MMYYYY": "%m%Y",
    "YYYYDDD": "%Y%j",
    "YYYYQ": "",
    "YYYYWW": "",
}
_MARGIN = 0.04  # of regularity, by which a reading must lead to be settled
_CALENDAR = 0.9  # the regularity that overturns the usual reading, or stands in for a name


def from_layout(
    values: np.ndarray, usual: NumberedDates | None, date_format: str | None, name: str | None
) -> NumberedDates | None:
    """Whole numbers in the layout that makes the most regular calendar, unless the `usual` reading does as well.

    `name` is the role of the column's name, if that surely means a time.
    """
    known = values[~np.isnan(values)]
    if len(known) < 2 or known.min() < 100 or known.max() >= 1e12 or (known % 1).any():
        return None
    if usual and usual.form.startswith("YYYYMMDD"):
        return None
    order = date_format if date_format in ("dmy", "mdy", "ymd") else None
    layouts = _possible_layouts(known, order, name)
    if not layouts:
        return None
    rows = np.sort(np.unique(values, return_index=True)[1])  # the first of each value
    rows = rows[~np.isnan(values[rows])]
    readings = {layout: _unpacked(values[rows], layout) for layout in layouts}
    merits = {layout: regularity(times) for layout, times in readings.items() if not np.isnat(times).any()}
    if not merits:
        return None
    best, *others = sorted(merits, key=lambda layout: -merits[layout])
    if not order and (usual or not name) and merits[best] < _CALENDAR:
        return None
    if usual and not order:
        usual_times = usual.times[rows]
        if not _leads(merits[best], regularity(usual_times[~np.isnat(usual_times)])):
            return None
    for other in others:
        in_order = one_way(readings[best]) and not one_way(readings[other]) and merits[best] >= _CALENDAR
        if not (in_order or _leads(merits[best], merits[other]) or np.array_equal(readings[best], readings[other])):
            raise _two_readings(known[-1], best, other)
    return NumberedDates(_unpacked(values, best), best)


def _possible_layouts(known: np.ndarray, order: str | None, name: str | None) -> list[str]:
    layouts = [layout for layout, flag in _LAYOUTS.items() if order in (None, flag)]
    if name == "quarter":
        layouts.append("YYYYQQ")
    if (known % 100).max() <= 31 and np.ptp(known // 100) > 0:  # years of weeks would reach the last one
        layouts = [layout for layout in layouts if layout != "YYYYWW"]
    possible = []
    for layout in layouts:
        # Leading zeros are lost: one of a day or a month, and up to three of a date in the year 2000.
        lost_zeros = 3 if layout == "YYMMDD" else 1
        long_enough = known.max() >= 10 ** (len(layout) - lost_zeros - 1)
        if long_enough and not np.isnat(_unpacked(known[:100], layout)).any():
            possible.append(layout)
    return possible


def _two_readings(example: float, best: str, other: str) -> InputError:
    flags = dict.fromkeys(f"--date-format {_LAYOUTS[layout]}" for layout in (best, other) if _LAYOUTS.get(layout))
    remedies = " or ".join([*flags, "--time none"][:2])
    return InputError(f"dates such as {example:0{len(best)}.0f} can be read as {best} or as {other}; give {remedies}")


def from_pattern(values: np.ndarray, pattern: str) -> NumberedDates | None:
    """Whole numbers by a pattern of strptime, with the leading zeros that they lost."""
    rows = np.flatnonzero(~np.isnan(values))
    if not len(rows) or (values[rows] % 1).any():
        return None
    digits_of_code = {"Y": 4, "j": 3}
    width = sum(digits_of_code.get(code[:1], 2) for code in pattern.split("%")[1:])
    times = np.full(len(values), NAT)
    times[rows] = parse_dates(cells.strings(f"{each:0{width}.0f}" for each in values[rows]), pattern).local
    return NumberedDates(times, pattern) if np.isnat(times[rows]).mean() < 0.5 else None


def _leads(merit: float, other: float) -> bool:
    return merit - other >= _MARGIN or 1 - other > 4 * (1 - merit)  # or has four times fewer faults


def _unpacked(values: np.ndarray, layout: str) -> np.ndarray:
    rest = np.nan_to_num(values).astype(np.int64)
    ones = np.ones(len(values))
    parts = {}
    for letter, run in groupby(reversed(layout)):
        rest, parts[letter] = np.divmod(rest, 10 ** len(list(run)))
    year = parts["Y"]
    valid = ~np.isnan(values) & (rest == 0)
    if "YYYY" in layout:
        valid &= (year >= 1500) & (year < 2300)
    elif valid.any():
        year[valid] = with_century(year[valid])
    if "W" in parts:
        times = from_weeks(year, parts["W"])
    elif "Q" in parts:
        times = from_parts(year, 3 * parts["Q"] - 2, ones)
    elif "M" in parts:
        times = from_parts(year, parts["M"], parts.get("D", ones))
    else:
        times = from_parts(year, ones, ones) + (parts["D"] - 1).astype("m8[D]")
        valid &= times.astype("M8[Y]").astype(np.int64) + 1970 == year
    for letter, most, unit in (("h", 24, "h"), ("m", 59, "m"), ("s", 59, "s")):
        if letter in parts:
            valid &= parts[letter] <= most
            times = times + parts[letter].astype(f"m8[{unit}]")
    return np.where(valid, times, NAT)
