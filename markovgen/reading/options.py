"""What a user may say about a file, and the notes that reading takes on it."""

import codecs
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, TypedDict

from simulators.errors import InputError, check_choice, check_int

SPACES = " "
ONE_COLUMN = ""
SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "comma": ",", "space": SPACES, "none": ONE_COLUMN}


@dataclass(frozen=True)
class ReadingOptions:
    """Each field is a keyword of `read_series` and a flag. None leaves the matter to the file."""

    missing: tuple[str, ...] = ()
    time: tuple[str | int, ...] | None = None  # empty: the rows have no time
    date_format: str | None = None
    duplicates: str | None = None
    where: tuple[tuple[str, str], ...] = ()
    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    header: int | None = None
    sheet: str | int | None = None
    long_table: bool = False  # no keyword sets it: a label such as Total then names a series, and is no footer


class SourceFacts(TypedDict, total=False):
    """The `source` of `markovgen read --json`. A key is absent where it does not apply."""

    file: str
    format: str
    compression: str
    sheet: str
    encoding: str
    separator: str
    decimal: str
    header_lines: list[int]
    data_lines: list[int]  # the first and the last
    first_blank_line: int
    time_columns: list[str]
    date_format: str
    time_zone: str
    order: str
    duplicates: int  # rows that were merged with another of the same time
    holidays: int
    units: dict[str, str]  # by column
    all_columns: list[str]


@dataclass
class ReadingNotes:
    """How the file was understood, and what the user should check."""

    facts: SourceFacts = field(default_factory=lambda: SourceFacts())
    warnings: list[str] = field(default_factory=list)
    infinities: list[str] = field(default_factory=list)  # see Series
    elsewhere: str = ""  # how to reach the sheets or tables that were not read

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)


def listed(value: Any) -> list[Any]:
    """None, one value or several, as a list."""
    if value is None:
        return []
    if isinstance(value, str | Real):
        return [value]
    return list(value)


def checked(given: dict[str, Any]) -> ReadingOptions:
    """From the keywords of a call."""
    for name in given:
        check_choice("option", name, _CHECKS)
    return ReadingOptions(**{name: _CHECKS[name](value) for name, value in given.items() if value is not None})


def _separator(value: str) -> str:
    value = {**SEPARATORS, "\\t": "\t", "whitespace": SPACES}.get(value, value)
    if not isinstance(value, str) or len(value) > 1 or value in ('"', "\n", "\r", "\0") or not value.isascii():
        raise InputError(f"--separator must be one ASCII character or one of {', '.join(SEPARATORS)}; got {value!r}")
    return value


def _decimal(value: str) -> str:
    mark = {"point": ".", "dot": ".", "comma": ","}.get(value, value)
    if mark not in (".", ","):
        raise InputError(f"--decimal must be point or comma; got {value!r}")
    return mark


def _encoding(value: str) -> str:
    try:
        "".encode(value)  # also refuses codecs that are not for text, such as zlib
    except (LookupError, TypeError, ValueError):
        raise InputError(f"unknown --encoding {value!r}; give a name such as utf-8, cp1252 or shift_jis") from None
    return codecs.lookup(value).name


def _date_format(value: str) -> str:
    if isinstance(value, str) and (value in ("dmy", "mdy", "ymd", "excel", "unix") or "%" in value):
        return value
    raise InputError(f"--date-format must be dmy, mdy, ymd, excel, unix or a pattern such as %d/%m/%Y; got {value!r}")


def _where(value: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(value, dict):
        return tuple((str(name), str(each)) for name, each in value.items())
    parts = [str(each).partition("=") for each in listed(value)]
    if not all(name and sign for name, sign, _ in parts):
        raise InputError(f"write each --where as COLUMN=VALUE; got {value!r}")
    return tuple((name, each) for name, _, each in parts)


_CHECKS: dict[str, Callable[[Any], Any]] = {
    "missing": lambda value: tuple(str(each).strip() for each in listed(value)),
    "time": lambda value: () if listed(value) == ["none"] else tuple(listed(value)),
    "date_format": _date_format,
    "duplicates": lambda value: check_choice("--duplicates", value, ("first", "last", "mean", "keep")),
    "where": _where,
    "separator": _separator,
    "decimal": _decimal,
    "encoding": _encoding,
    "header": lambda value: check_int("--header", value, 0, 10**9),
    "sheet": lambda value: value,
}
