"""What reading gives: a series in time order, or a whole table in file order."""

from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from markovgen.common.text import count, spelled_out
from markovgen.reading.quoting import quoted, several

_FIGURES = ("first", "last", "mean", "min", "max")
_ORDERS = {"newest first": "newest first, so reversed", "unsorted": "out of order, so sorted"}
_FORMS = {"dmy": "day first", "d.m.y": "day first", "mdy": "month first", "ymd": "year first"}
_FORMS |= {"excel": "spreadsheet day numbers", "unix": "Unix time", "text": "written dates"}


@dataclass(frozen=True, eq=False)
class Table:
    """Every column in file order: float64 with NaN for missing if it holds numbers, and otherwise str objects."""

    names: tuple[str, ...]
    columns: tuple[np.ndarray, ...]
    warnings: tuple[str, ...] = ()
    row_labels: tuple[int, ...] = ()  # the columns that only number or name the rows, as a pandas index does


@dataclass(frozen=True, eq=False)
class Origin:
    """Each row of a series as it was given, so that other data can be set beside it."""

    lines: np.ndarray | None  # where it stood, from 1. None if rows were averaged
    stamps: np.ndarray | None = None  # datetime64 as the clocks showed it, or float64 for steps
    offsets: np.ndarray | None = None  # from UTC, if the stamps have a zone


@dataclass(frozen=True, eq=False)
class Series:
    """Columns of numbers, oldest row first."""

    names: tuple[str, ...]
    values: np.ndarray  # (rows, columns) float64, NaN where missing
    times: np.ndarray | None  # datetime64, or None if the rows have no dates
    gaps: np.ndarray  # True where time is absent just before the row
    period: int | None = None  # steps in the natural season
    spacing: str | None = None  # "daily", "trading days", "monthly", "irregular", ...
    warnings: tuple[str, ...] = ()
    source: dict[str, Any] = field(default_factory=dict)  # how the file was understood
    infinities: tuple[str, ...] = ()  # for each column that had some, which are now NaN: how many, and where
    origin: Origin = Origin(None)

    def label(self, row: int) -> str:
        """The row's date, or its number counted from 1."""
        row = range(len(self.values))[row]
        if self.times is None:
            return f"row {row + 1}"
        return str(self.times[row].astype(self._resolution)).replace("T", " ")

    @cached_property
    def labels(self) -> list[str]:
        return [self.label(row) for row in range(len(self.values))]

    @cached_property
    def _resolution(self) -> str:
        """The coarsest that loses nothing."""
        assert self.times is not None
        for unit in ("Y", "M", "D", "m", "s", "ms", "us") if len(self.times) > 1 else ("D", "s", "us"):
            if all((part.astype(f"M8[{unit}]") == part).all() for part in (self.times[:50], self.times)):
                return f"M8[{unit}]"
        return "M8[ns]"

    def summary(self) -> dict[str, Any]:
        """How the data were understood, ready for JSON. The first column's figures also stand at the top level."""
        columns = [_figures(name, values) for name, values in zip(self.names, self.values.T, strict=True)]
        gaps = np.flatnonzero(self.gaps)
        dated = self.times is not None
        return {
            "format": 1,
            **columns[0],
            "rows": len(self.values),
            "columns": columns,
            "start": self.label(0) if dated else None,
            "end": self.label(-1) if dated else None,
            "spacing": self.spacing,
            "period": self.period,
            "n_gaps": len(gaps),
            "gaps_before": [self.label(row) for row in gaps[:20]],
            "source": deepcopy(self.source),
            "warnings": list(self.warnings),
        }

    def describe(self) -> list[str]:
        """The summary as lines of plain text, without the warnings."""
        summary, source = self.summary(), self.source
        lines = [("file", _file_line(source))] if "file" in source else []
        if "data_lines" in source:
            header = ", ".join(map(str, source["header_lines"]))
            first, last = source["data_lines"]
            unit = "row" if "sheet" in source else "line"
            names = f"names on {unit}{'s' * (',' in header)} {header}" if header else "no header"
            lines.append(("table", f"{names}; data on {unit}s {first} to {last}"))
        if "time_columns" in source:
            form = _FORMS.get(source["date_format"], source["date_format"])
            zone = ", converted to UTC" * ("time_zone" in source)
            order = _ORDERS.get(source["order"], source["order"])
            lines.append(("time", f"{several(source['time_columns'], 6)} ({form}{zone}); {order}"))
        elif self.times is None:
            lines.append(("time", "none, so the first row is taken as the oldest"))
        rows = f"{len(self.values):,}" + (f", from {summary['start']} to {summary['end']}" if summary["start"] else "")
        rows += f"; {self.spacing}" * bool(self.spacing) + f", with a season of {self.period}" * bool(self.period)
        lines.append(
            ("rows", rows + f"; {source.get('duplicates')} with a repeated time merged" * ("duplicates" in source))
        )
        if self.spacing:
            before = ", ".join(summary["gaps_before"][:3]) + ", ..." * (summary["n_gaps"] > 3)
            gaps = f"{summary['n_gaps']:,}, before {before}" if before else "none"
            if holidays := source.get("holidays"):
                gaps += f"; {count(holidays, 'absent working day')} counted as holidays"
            lines.append(("gaps", gaps))
        for each in summary["columns"][:30]:
            unit = source.get("units", {}).get(each["name"])
            figures = ", ".join(f"{key} {each[key]:.8g}" for key in ("first", "last", "mean") if each[key] is not None)
            counts = f"{count(each['n_valid'], 'value')}, {each['n_missing']:,} missing"
            lines.append(("column", f"{quoted(each['name'], 200)}{f' in {unit}' * bool(unit)}: {counts}; {figures}"))
        if len(self.names) > 30:
            lines.append(("column", f"and {len(self.names) - 30:,} more"))
        return [spelled_out(f"{topic:<7} {text}") for topic, text in lines]


def _figures(name: str, values: np.ndarray) -> dict[str, Any]:
    valid = values[~np.isnan(values)]
    figures = {"name": name, "n_valid": len(valid), "n_missing": len(values) - len(valid)}
    if not len(valid):
        return figures | dict.fromkeys(_FIGURES)
    low, high = valid.min(), valid.max()
    mean = valid.mean() if max(-low, high) < 1e290 else (valid / len(valid)).sum()
    return figures | dict(zip(_FIGURES, map(float, (valid[0], valid[-1], mean, low, high)), strict=True))


def _file_line(source: dict[str, Any]) -> str:
    phrases = {
        "compression": "packed with {}",
        "sheet": "sheet '{}'",
        "encoding": "{}",
        "separator": "separator {}",
        "decimal": "decimal {}",
    }
    details = [phrase.format(source[key]) for key, phrase in phrases.items() if key in source]
    return f"{source['file']}: {', '.join([source['format'], *details])}"
