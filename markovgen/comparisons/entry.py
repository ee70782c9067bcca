"""Compare the models of a rolling backtest. docs/reference/compare.md describes it."""

import csv
import io
import math
import os
import warnings
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from markovgen.common.documents import to_json
from markovgen.common.folder import ERRORS, PAIRS, REPORT, RESULT, claim_folder, publish
from markovgen.common.progress import Progress, no_progress
from markovgen.common.strict_json import json_file
from markovgen.common.text import formula_safe
from markovgen.comparisons.document import ComparisonDocument, ErrorColumns, PairColumns
from markovgen.comparisons.inputs import BacktestTable, read_backtest
from markovgen.comparisons.page import comparison_page
from markovgen.comparisons.pipeline import run_comparison
from markovgen.comparisons.result import Comparison
from markovgen.comparisons.settings import ColumnChoice, ComparisonSettings, checked_settings


def compare(
    table: Any,
    loss: Any = "absolute",
    *,
    series: Any = None,
    time: Any = None,
    cutoff: Any = None,
    actual: Any = None,
    models: Any = None,
    history: Any = None,
    quantile: float | None = None,
    season: int | None = None,
    horizon: int | None = None,
    level: float = 0.95,
    out: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Comparison:
    """Score the forecasts of a rolling backtest, say what their errors will be, and test which model is better.

    `table` is a DataFrame or a file's path, with a row for each series, time and cutoff, and a column for each model.
    Its other columns are unique_id, ds, cutoff and y, unless `series`, `time`, `cutoff` and `actual` name them. `loss`
    is a name such as "rmse", or a function of the actual values and the forecasts. `history` is a table of earlier
    actual values, for the baselines and for MASE. Other keywords, such as `missing`, say how to read the table. Files
    are written only to `out`.
    """
    settings = checked_settings(loss, quantile, season, horizon, level)
    backtest = read_backtest(table, history, ColumnChoice(series, time, cutoff, actual, models), reading)
    for warning in backtest.warnings:
        warnings.warn(warning, stacklevel=2)
    if out is None:
        return Comparison(run_comparison(backtest, settings, no_progress))
    return Comparison(*compare_and_save(backtest, settings, Path(out), nullcontext(no_progress)))


def compare_and_save(
    backtest: BacktestTable, settings: ComparisonSettings, out: Path | None, display: AbstractContextManager[Progress]
) -> tuple[ComparisonDocument, Path]:
    with claim_folder(out and out.expanduser(), f"compare-{Path(backtest.source).stem}") as folder:
        with display as progress:
            document = run_comparison(backtest, settings, progress)
            from markovgen.pages.formats.html import to_html

            advance = progress("report", 1)
            files = {
                ERRORS: _csv(document.table),
                PAIRS: _csv(document.pairs),
                REPORT: to_html(comparison_page(document)).encode(),
                RESULT: json_file(to_json(document)),
            }
            advance(1)
        publish(folder, files)
    return document, folder


def _csv(columns: ErrorColumns | PairColumns) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(vars(columns))
    writer.writerows(zip(*map(_entries, vars(columns).values()), strict=True))
    return text.getvalue().encode("utf-8-sig")  # without the byte-order mark, Excel misreads accents


def _entries(column: list[Any]) -> list[Any]:
    if column and isinstance(column[0], str):
        safe = {entry: formula_safe(entry) for entry in set(column)}
        return [safe[entry] for entry in column]
    return [None if math.isnan(entry) else entry for entry in column]
