"""Bring your own series and model: how far can the training error be trusted? docs/reference/audit.md describes it."""

import os
import warnings
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from markovgen.audits.document import AuditDocument, stored_form, typed_document
from markovgen.audits.examples import load_example
from markovgen.audits.forecasting import ScoredModel
from markovgen.audits.pipeline import run_audit
from markovgen.audits.result import Audit, load_audit
from markovgen.audits.settings import AuditSettings
from markovgen.audits.subject import Subject, gather
from markovgen.common.folder import REPORT, RESULT, claim_folder, publish
from markovgen.common.progress import Progress, no_progress
from markovgen.common.strict_json import json_file
from markovgen.reading import as_series, read_series
from simulators.errors import InputError

__all__ = ["Audit", "audit", "load_audit"]


def audit(
    data: Any = None,
    column: Any = None,
    *,
    model: Any = None,
    predictions: Any = None,
    losses: Any = None,
    transform: str = "none",
    loss: Any = "squared",
    quantile: float | None = None,
    window: int | None = None,
    lead: int | None = None,
    season: int | None = None,
    horizon: int | None = None,
    level: float = 0.95,
    train_share: float | None = None,
    loss_max: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    example: str | None = None,
    out: str | os.PathLike[str] | None = None,
    **reading: Any,
) -> Audit:
    """Train a forecaster on the past of a series, and say what its error will be, and whether to trust that.

    `data` is an array, a pandas Series or DataFrame, or a file's path. `column` is a name or a list of names.
    `model` is "transformer" (the default), "linear", "persistence", a torch module, or anything with `fit` and
    `predict`; a copy of it is trained. In its place, `predictions` or `losses` name columns, or are arrays with an
    entry for each row. `loss` is a name such as "mae", or a function of the actual values and the forecasts. `lead` is
    how many steps ahead the forecasts look. Other keywords, such as `missing`, say how to read the series. Files are
    written only to `out`.
    """
    if "columns" in reading:
        raise InputError("the keyword is `column`, for one column or a list; rename `columns`")
    settings = AuditSettings(
        model=model,
        transform=transform,
        loss=loss,
        quantile=quantile,
        window=window,
        lead=lead,
        season=season,
        horizon=horizon,
        level=level,
        train_share=train_share,
        loss_max=loss_max,
        steps=steps,
        seed=seed,
    )
    subject = load_subject(data, example, column, predictions, losses, settings, reading)
    for warning in subject.reading.warnings:
        warnings.warn(warning, stacklevel=2)
    if out is None:
        return _result(*run_audit(subject, settings, no_progress), None)
    return audit_and_save(subject, settings, Path(out), nullcontext(no_progress))


def load_subject(
    data: Any,
    example: str | None,
    column: Any,
    predictions: Any,
    losses: Any,
    settings: AuditSettings,
    reading: dict[str, Any],
) -> Subject:
    source = ""
    read = None
    if example is not None:
        if data is not None or column is not None or reading:
            raise InputError("--example brings its own series; drop the file, --column and the flags for reading")
        source = example
        read = partial(as_series, load_example(example))
    elif isinstance(data, str | os.PathLike):
        source = Path(data).name
        read = partial(read_series, Path(data), **reading)
    elif data is not None:
        read = partial(as_series, data, **reading)
    elif losses is not None and not isinstance(losses, str | int):
        losses = as_series(losses, **reading)
    return gather(source, read, column, predictions, losses, settings, data)


def audit_and_save(
    subject: Subject, settings: AuditSettings, out: Path | None, display: AbstractContextManager[Progress]
) -> Audit:
    with claim_folder(out and out.expanduser(), f"audit-{Path(subject.source).stem}") as folder:
        with display as progress:
            document, scored = run_audit(subject, settings, progress)
            from markovgen.audits.page.page import audit_page
            from markovgen.pages.formats.html import to_html

            advance = progress("report", 1)
            files = {REPORT: to_html(audit_page(document)).encode(), RESULT: json_file(stored_form(document))}
            advance(1)
        publish(folder, files)
    return _result(document, scored, folder)


def _result(document: AuditDocument, scored: ScoredModel, folder: Path | None) -> Audit:
    stored = stored_form(document)
    predictions = None if scored.predictions is None else scored.predictions[scored.rows >= scored.split]
    # Read back, the document holds Python's own numbers, as that of a loaded audit does.
    return Audit(stored, typed_document(stored), folder, scored.held_rows, scored.held_out, predictions)
