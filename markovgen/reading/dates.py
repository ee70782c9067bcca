"""A column of text to dates. Each different day and time of day is parsed once."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from markovgen.reading import cells
from markovgen.reading.calendar_words import MONTHS
from markovgen.reading.numbered_dates import from_parts, with_century
from markovgen.reading.quoting import folded
from markovgen.reading.spacing import regularity
from simulators.errors import InputError

_HALF = r"(?i:[ap]\.?m\.?)"
_STAMP = (
    rf"^(?P<day>.*?)(?:[T _,:]+(?:at )?(?P<clock>(?:{cells.CLOCK}|\d\d\.\d\d|\d{{1,2}} ?{_HALF})(?: ?{_HALF})?)"
    r"(?P<zone> ?(?:Z|[A-Z]{3,4})? ?(?:[+-]\d{1,2}(?::?\d\d)?)?(?: [A-Z]{3,4}| \(.*\))?)(?P<year> \d{4}|))?$"
)
_REWRITES = {
    r"^(\d{8})[T _](\d\d)(\d\d)(\d\d)": r"\1 \2:\3:\4",
    r"^(\d{8})[T _](\d\d)(\d\d)(Z?)$": r"\1 \2:\3\4",
    r"^(.*\d) (?:-|–|to) \d+[-/.:].*$": r"\1",  # an interval goes by its start
}
_ZONES = {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "BST": 1, "WEST": 1, "AEST": 10, "AEDT": 11}
_MONTHS_IN = {"q": 3, "t": 3, "k": 3, "h": 6, "s": 6, "m": 1}
_ORDERS = ("dmy", "mdy", "ymd")
_INVALID = (0, 0, 0)

DayFields = tuple[str | int, ...]  # see _fields


@dataclass(frozen=True)
class Dates:
    local: np.ndarray  # datetime64, NaT where a cell is not a date
    offsets: np.ndarray | None = None  # from UTC
    form: str = "ISO 8601"
    rival: str | None = None  # another order of day, month and year that fits as well


def parse_dates(texts: pa.Array, date_format: str | None) -> Dates:
    if date_format and "%" in date_format:
        return _by_pattern(texts, date_format)
    for unit in ("us", "ns"):
        with suppress(pa.ArrowInvalid):
            texts[:100].cast(pa.timestamp(unit))
            return Dates(cells.to_numpy(texts.cast(pa.timestamp(unit)), f"M8[{unit}]"))
    for pattern, simpler in _REWRITES.items():
        if cells.matches(texts[:100], pattern).any():
            texts = pc.replace_substring_regex(texts, pattern, simpler)
    days, clock, offsets = _cut(texts)
    different, which = cells.distinct(days)
    fields = _split_years(different) or [_fields(text) for text in different]
    dotted = bool(re.match(r"\d\d?\. ?\d\d?\.", different[0]))
    orders = [date_format] if date_format in _ORDERS else _ORDERS
    readings = {order: _days(fields, order) for order in orders}
    best, rival = _likeliest(readings, dotted)
    if dotted and best == "dmy":
        form = "d.m.y"
    elif any(isinstance(each[0], str) and len(each[0]) < 4 for each in fields):  # the order mattered
        form = best
    else:
        form = "text"
    return Dates(readings[best][which] + clock, offsets, form, rival)


def _likeliest(readings: dict[str, np.ndarray], dotted: bool) -> tuple[str, str | None]:
    """The order of day, month and year that the dates show, and another if they leave it open."""
    failures = {order: int(np.isnat(days).sum()) for order, days in readings.items()}
    best, *others = (order for order in readings if failures[order] == min(failures.values()))
    rivals = [order for order in others if not np.array_equal(readings[order], readings[best])]
    if failures[best] or not rivals:
        return best, None
    # Read in the wrong order, dates jump about: 1 to 12 January of each year, in place of every month.
    merits = {order: regularity(readings[order]) for order in (best, *rivals)}
    best, second = sorted(merits, key=lambda order: -merits[order])[:2]
    margin = merits[best] - merits[second]
    settled = margin >= 0.04 or (merits[best] == 1 and margin > 0) or (dotted and best == "dmy")
    return best, None if settled else second


def parse_clocks(texts: pa.Array) -> np.ndarray:
    """Times of day as timedelta64, and NaT for anything else."""
    different, which = cells.distinct(texts)
    return np.array([_clock(text) for text in different], "m8[us]")[which]


def _cut(texts: pa.Array) -> tuple[pa.Array, np.ndarray, np.ndarray | None]:
    """Each cell's day as text, its time of day, and its offset from UTC."""
    if not cells.matches(texts, r"(?i):\d\d|\dh|\d ?[ap]\.?m\b|\d{4} \d\d?\.\d\d").any():
        return texts, np.zeros(len(texts), "m8[us]"), None
    parts = pc.extract_regex(pc.replace_substring(texts, "\n", " "), _STAMP)
    days = pc.binary_join_element_wise(parts.field("day"), parts.field("year"), cells.strings([""])[0])
    zones, which = cells.distinct(parts.field("zone"))
    offsets = np.array([_offset(zone) for zone in zones], "m8[m]")[which] if any(zones) else None
    clocks = parts.field("clock")
    return days, np.where(cells.lengths(clocks) > 0, parse_clocks(clocks), np.timedelta64(0, "us")), offsets


def _clock(text: str) -> int | str:
    """Microseconds since midnight, or "NaT"."""
    match = re.fullmatch(r"(\d\d?)(?:[:.h](\d\d)?)?(?:[:.](\d\d)(?:[.,:](\d+))?)? ?(?:([ap])\.?m\.?)?", text.lower())
    if not match:
        return "NaT"
    hour, minute, second = (int(each or 0) for each in match.groups()[:3])
    fraction, half = match.groups("")[3:]
    if half and hour <= 12:
        hour %= 12
        if half == "p":
            hour += 12
    if hour > 24 or minute > 59 or second > 60:
        return "NaT"
    return ((hour * 60 + minute) * 60 + second) * 10**6 + int(fraction.ljust(6, "0")[:6])


def _offset(zone: str) -> int:
    """In minutes."""
    match = re.search(r"([+-])(\d\d?):?(\d\d)?(?!\d)", zone)
    if not match:
        return 60 * _ZONES.get(zone.strip(), 0)
    minutes = int(match[2]) * 60 + int(match[3] or 0)
    return -minutes if match[1] == "-" else minutes


def _split_years(texts: list[str]) -> list[DayFields] | None:
    """Fiscal years and seasons such as 2011/12, by their first year."""
    matches = (re.fullmatch(r"([0-9]{4})[-/]([0-9]{2})", text) for text in texts)
    if len(texts) > 1 and all(match and (int(match[1]) + 1) % 100 == int(match[2]) for match in matches):
        return [(text[:4], 1, 1) for text in texts]
    return None


def _fields(text: str) -> DayFields:
    """A day's numbers. Those in their final place, of year, month and day, are ints; the others stay text."""
    if len(text) > 60:
        return _INVALID
    text = text.lower() if text.isascii() else folded(text)
    numbers = re.findall(r"[0-9]+", text)
    words = re.findall(r"[a-z]+", text)
    months = [MONTHS[word] for word in words if word in MONTHS]
    if months:
        return _with_a_named_month(text, numbers, months[-1])
    if words == ["w"] and len(numbers) in (2, 3):
        return _in_a_week(*map(int, numbers))
    if len(numbers) == 2 and len(words) <= 1:
        return _part_of_a_year(numbers, words)
    if len(numbers) == 1 and len(numbers[0]) == 8:
        return numbers[0][:4], int(numbers[0][4:6]), int(numbers[0][6:])
    return tuple(numbers) if len(numbers) == 3 else _INVALID


def _with_a_named_month(text: str, numbers: list[str], month: int) -> DayFields:
    if len(numbers) == 1:
        return numbers[0], month, 1
    if len(numbers) != 2 or not text.lstrip("abcdefghijklmnopqrstuvwxyz., ")[:1].isdigit():
        return _INVALID
    year_is_last = len(numbers[1]) == 4 or not re.match(r"\d", text)
    if year_is_last:
        return numbers[1], month, int(numbers[0])
    return numbers[0], month, numbers[1]


def _in_a_week(year: int, week: int, weekday: int = 1) -> DayFields:
    try:
        day = date.fromisocalendar(year, week, weekday)
    except ValueError:
        return _INVALID
    return day.year, day.month, day.day


def _part_of_a_year(numbers: list[str], words: list[str]) -> DayFields:
    """As in 2024-03, 2024Q1 or H2 2024."""
    year, part = sorted(numbers, key=len, reverse=True)
    if words and words[0] in _MONTHS_IN:
        return year, (int(part) - 1) * _MONTHS_IN[words[0]] + 1, 1
    if not words and len(year) == 4:
        return year, int(part), 1
    return _INVALID


def _in_order(fields: DayFields, order: str) -> DayFields:
    first, second, third = fields
    if isinstance(third, int) or len(str(first)) == 4:
        return fields
    if isinstance(second, int):  # as in 05-Jan-24, where the month is named
        return fields if order == "ymd" else (third, second, first)
    return {"ymd": fields, "dmy": (third, second, first), "mdy": (third, first, second)}[order]


def _days(fields: list[DayFields], order: str) -> np.ndarray:
    ordered = [_in_order(each, order) for each in fields]
    year, month, day = np.array([[float(part) for part in each] for each in ordered]).T
    digits = np.array([len(each[0]) if isinstance(each[0], str) else 4 for each in ordered])
    if (digits == 2).any():
        year[digits == 2] = with_century(year[digits == 2])
    return from_parts(np.where(np.isin(digits, (2, 4)), year, 0), month, day)


def _by_pattern(texts: pa.Array, pattern: str) -> Dates:
    import pandas as pd

    try:
        times = pd.to_datetime(texts.to_pylist(), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {pattern!r} is not a pattern of strptime: {error}") from None
    return Dates(times.tz_localize(None).to_numpy("M8[us]"), form=pattern)
