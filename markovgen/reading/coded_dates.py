"""Dates coded as numbers in layouts that only the whole column can tell apart: 310124, 240131, 1950.4, 202452."""

from itertools import groupby

import numpy as np

from markovgen.reading import cells
from markovgen.reading.date_parts import one_way
from markovgen.reading.dates import parse_dates
from markovgen.reading.numbered_dates import NAT, from_parts, from_weeks, with_century
from markovgen.reading.spacing import regularity
from simulators.errors import InputError

Reading = tuple[np.ndarray, str]  # the times, and their form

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


def from_layout(values: np.ndarray, usual: Reading | None, date_format: str | None, name: str | None) -> Reading | None:
    """Whole numbers in the layout that makes the most regular calendar, unless the `usual` reading does as well.

    `name` is the role of the column's name, if that surely means a time.
    """
    known = values[~np.isnan(values)]
    if len(known) < 2 or known.min() < 100 or known.max() >= 1e12 or (known % 1).any():
        return None
    if usual and usual[1].startswith("YYYYMMDD"):
        return None
    ordered = date_format in ("dmy", "mdy", "ymd")
    layouts = [each for each, flag in _LAYOUTS.items() if not ordered or flag == date_format]
    layouts += ["YYYYQQ"] * (name == "quarter")
    # Leading zeros are lost: one of a day or a month, and up to three of a date in the year 2000.
    layouts = [each for each in layouts if 10 ** (len(each) - 2 - 2 * (each == "YYMMDD")) <= known.max()]
    layouts = [each for each in layouts if not np.isnat(_unpacked(known[:100], each)).any()]
    if (known % 100).max() <= 31 and np.ptp(known // 100) > 0:  # years of weeks would reach the last one
        layouts = [each for each in layouts if each != "YYYYWW"]
    if not layouts:
        return None
    rows = np.sort(np.unique(values, return_index=True)[1])
    rows = rows[~np.isnan(values[rows])]
    readings = {each: times for each in layouts if not np.isnat(times := _unpacked(values[rows], each)).any()}
    merits = {each: regularity(times) for each, times in readings.items()}
    if not merits:
        return None
    best, *others = sorted(merits, key=lambda each: -merits[each])
    if not ordered and (usual or not name) and merits[best] < _CALENDAR:
        return None
    if usual and not ordered and not _leads(merits[best], regularity(usual[0][rows][~np.isnat(usual[0][rows])])):
        return None
    for other in others:
        in_order = one_way(readings[best]) and not one_way(readings[other]) and merits[best] >= _CALENDAR
        if not (in_order or _leads(merits[best], merits[other]) or np.array_equal(readings[best], readings[other])):
            flags = dict.fromkeys(f"--date-format {flag}" for each in (best, other) if (flag := _LAYOUTS.get(each)))
            raise InputError(
                f"dates such as {known[-1]:0{len(best)}.0f} can be read as {best} or as {other}; give "
                + " or ".join([*flags, "--time none"][:2])
            )
    return _unpacked(values, best), best


def from_pattern(values: np.ndarray, pattern: str) -> Reading | None:
    """Whole numbers by a pattern of strptime, with the leading zeros that they lost."""
    rows = np.flatnonzero(~np.isnan(values))
    if not len(rows) or (values[rows] % 1).any():
        return None
    width = sum({"Y": 4, "j": 3}.get(code[:1], 2) for code in pattern.split("%")[1:])
    times = np.full(len(values), NAT)
    times[rows] = parse_dates(cells.strings(f"{each:0{width}.0f}" for each in values[rows]), pattern).local
    return (times, pattern) if np.isnat(times[rows]).mean() < 0.5 else None


def _leads(merit: float, other: float) -> bool:
    return merit - other >= _MARGIN or 1 - other > 4 * (1 - merit)  # or has four times fewer faults


def _unpacked(values: np.ndarray, layout: str) -> np.ndarray:
    rest, parts, ones = np.nan_to_num(values).astype(np.int64), {}, np.ones(len(values))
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
