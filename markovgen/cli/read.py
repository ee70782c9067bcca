"""`markovgen read`: how a file is understood."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from markovgen.cli.reading import reading_flags
from markovgen.common.strict_json import dumps


@reading_flags()
def read(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, text in columns, a workbook, parquet or npy.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Show how a file of time series is understood: its layout, dates, gaps and missing values.

    Example: markovgen read prices.csv --column Close --missing=-99.99
    """
    from markovgen.reading import read_series
    from markovgen.reading.description import describe, summary

    series = read_series(file, **reading)
    print(dumps(summary(series)) if as_json else "\n".join(describe(series)), flush=True)
    for warning in series.warnings:
        print("warning:", warning, file=sys.stderr)
