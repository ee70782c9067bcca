"""How a series was understood, as JSON and as lines of text."""

from copy import deepcopy
from dataclasses import asdict, dataclass

import numpy as np

from markovgen.common.strict_json import Json
from markovgen.common.text import count, spelled_out
from markovgen.reading.options import SourceFacts
from markovgen.reading.quoting import quoted, several
from markovgen.reading.records import Series

_COLUMNS_SHOWN = 30
_GAPS_SHOWN = 3
_GAPS_STORED = 20
_ORDERS = {"newest first": "newest first, so reversed", "unsorted": "out of order, so sorted"}
_FORMS = {
    "dmy": "day first",
    "d.m.y": "day first",
    "mdy": "month first",
    "ymd": "year first",
    "excel": "spreadsheet day numbers",
    "unix": "Unix time",
    "text": "written dates",
}


@dataclass(frozen=True)
class ColumnFigures:
    """The figures are None if every value is missing."""

    name: str
    n_valid: int
    n_missing: int
    first: float | None = None
    last: float | None = None
    mean: float | None = None
    min: float | None = None
    max: float | None = None


def summary(series: Series) -> Json:
    """What `markovgen read --json` prints. The first column's figures also stand at the top level."""
    columns = [asdict(_figures(series, at)) for at in range(len(series.names))]
    gaps = np.flatnonzero(series.gaps)
    dated = series.times is not None
    return {
        "format": 1,
        **columns[0],
        "rows": len(series.values),
        "columns": columns,
        "start": series.label(0) if dated else None,
        "end": series.label(-1) if dated else None,
        "spacing": series.spacing,
        "period": series.period,
        "n_gaps": len(gaps),
        "gaps_before": [series.label(row) for row in gaps[:_GAPS_STORED]],
        "source": deepcopy(series.source),
        "warnings": list(series.warnings),
    }


def describe(series: Series) -> list[str]:
    """The same as lines of plain text, without the warnings."""
    source = series.source
    lines = []
    if "file" in source:
        lines.append(("file", _file_line(source)))
    if "data_lines" in source:
        lines.append(("table", _table_line(source)))
    if "time_columns" in source:
        lines.append(("time", _time_line(source)))
    elif series.times is None:
        lines.append(("time", "none, so the first row is taken as the oldest"))
    lines.append(("rows", _rows_line(series)))
    if series.spacing:
        lines.append(("gaps", _gaps_line(series)))
    for at in range(min(len(series.names), _COLUMNS_SHOWN)):
        lines.append(("column", _column_line(_figures(series, at), source)))
    if len(series.names) > _COLUMNS_SHOWN:
        lines.append(("column", f"and {len(series.names) - _COLUMNS_SHOWN:,} more"))
    return [spelled_out(f"{topic:<7} {text}") for topic, text in lines]


def _figures(series: Series, at: int) -> ColumnFigures:
    values = series.values[:, at]
    valid = values[~np.isnan(values)]
    missing = len(values) - len(valid)
    if not len(valid):
        return ColumnFigures(series.names[at], 0, missing)
    sum_could_overflow = np.abs(valid).max() >= 1e290
    mean = (valid / len(valid)).sum() if sum_could_overflow else valid.mean()
    return ColumnFigures(
        name=series.names[at],
        n_valid=len(valid),
        n_missing=missing,
        first=float(valid[0]),
        last=float(valid[-1]),
        mean=float(mean),
        min=float(valid.min()),
        max=float(valid.max()),
    )


def _file_line(source: SourceFacts) -> str:
    details = [source["format"]]
    if "compression" in source:
        details.append(f"packed with {source['compression']}")
    if "sheet" in source:
        details.append(f"sheet '{source['sheet']}'")
    if "encoding" in source:
        details.append(source["encoding"])
    if "separator" in source:
        details.append(f"separator {source['separator']}")
    if "decimal" in source:
        details.append(f"decimal {source['decimal']}")
    return f"{source['file']}: {', '.join(details)}"


def _table_line(source: SourceFacts) -> str:
    unit = "row" if "sheet" in source else "line"
    header = source["header_lines"]
    if not header:
        names = "no header"
    elif len(header) == 1:
        names = f"names on {unit} {header[0]}"
    else:
        names = f"names on {unit}s {', '.join(map(str, header))}"
    first, last = source["data_lines"]
    return f"{names}; data on {unit}s {first} to {last}"


def _time_line(source: SourceFacts) -> str:
    form = _FORMS.get(source["date_format"], source["date_format"])
    if "time_zone" in source:
        form += ", converted to UTC"
    order = _ORDERS.get(source["order"], source["order"])
    return f"{several(source['time_columns'], 6)} ({form}); {order}"


def _rows_line(series: Series) -> str:
    line = f"{len(series.values):,}"
    if series.times is not None:
        line += f", from {series.label(0)} to {series.label(-1)}"
    if series.spacing:
        line += f"; {series.spacing}"
    if series.period:
        line += f", with a season of {series.period}"
    if "duplicates" in series.source:
        line += f"; {series.source['duplicates']} with a repeated time merged"
    return line


def _gaps_line(series: Series) -> str:
    gaps = np.flatnonzero(series.gaps)
    shown = [series.label(row) for row in gaps[:_GAPS_SHOWN]]
    if len(gaps) > _GAPS_SHOWN:
        shown.append("...")
    line = f"{len(gaps):,}, before {', '.join(shown)}" if shown else "none"
    if "holidays" in series.source:
        line += f"; {count(series.source['holidays'], 'absent working day')} counted as holidays"
    return line


def _column_line(column: ColumnFigures, source: SourceFacts) -> str:
    name = quoted(column.name, 200)
    unit = source.get("units", {}).get(column.name)
    if unit:
        name += f" in {unit}"
    figures = ""
    if column.n_valid:
        figures = f"first {column.first:.8g}, last {column.last:.8g}, mean {column.mean:.8g}"
    return f"{name}: {count(column.n_valid, 'value')}, {column.n_missing:,} missing; {figures}"
