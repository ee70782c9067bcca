"""The order of an audit's stages. It writes no file."""

from dataclasses import asdict
from typing import Any

import numpy as np

from markovgen.audits import comparison, forecasting
from markovgen.audits.diagnosis import Diagnosis, diagnose
from markovgen.audits.diagnostics.assumptions import Examined
from markovgen.audits.diagnostics.backtest import Backtest, backtest
from markovgen.audits.document import audit_document
from markovgen.audits.findings import finding
from markovgen.audits.forecasting import Plan, Scored
from markovgen.audits.loss_range import future_loss_range
from markovgen.audits.pictures import pictures
from markovgen.audits.settings import Settings
from markovgen.audits.subject import Subject
from markovgen.audits.theory import conditional_bound
from markovgen.audits.verdict import decide
from markovgen.common.progress import Progress
from markovgen.common.strict_json import Json

CHANGES = ("trend", "break", "variance", "range")


def run_audit(subject: Subject, settings: Settings, progress: Progress) -> tuple[Json, Scored]:
    plan, models = _fit(subject, settings, progress)
    model, level, label = models[0], settings.level, subject.reading.label
    horizon = settings.horizon or len(model.held_out)
    found = future_loss_range(model.held_out, horizon, level)
    advance = progress("test", len(subject.names) + 2)
    diagnosis = diagnose(subject, plan, model, settings.seed, advance)
    training = model.training if model.training is not None and len(model.training) > 1 else None
    backtests = {"the audited model": backtest(training, model.held_out, model.held_rows.tolist(), horizon, level)}
    if plan:
        backtests["a refitted linear autoregression"] = forecasting.refitted_backtest(subject, settings, horizon)
    advance(1)
    verdict = decide(subject, settings.transform, diagnosis, model.held_out, found, backtests)
    rows = [comparison.model_row(each, model, horizon, level) for each in models]
    changed = any(test.verdict == "fail" and test.name in CHANGES for test in diagnosis.assumptions)
    findings = comparison.training_findings(rows, changed) + comparison.baseline_findings(rows)
    if plan and settings.transform != "none":
        findings.append(f"Persistence forecasts no change in the original series: a {settings.transform} of zero.")
    if not model.split:
        findings.append(
            f"All of {model.name} are taken to be out of sample. If the model was fitted on the first rows, "
            "say so with --train-share."
        )
    fields = {
        "source": subject.source,
        "verdict": verdict.name,
        "reasons": verdict.reasons,
        "cautions": verdict.cautions,
        "findings": findings,
        "range": asdict(found),
        "training_error": rows[0]["training_error"],
        "held_out_error": found.mean,
        "models": rows,
        **_memory(subject, diagnosis),
        "assumptions": _assumptions(subject, diagnosis),
        "backtests": [_backtest(name, each, subject) for name, each in backtests.items() if each.trials],
        "data_needed": comparison.data_needed(model, len(subject.values), horizon, level),
        "bound": conditional_bound(subject, settings, plan, model, diagnosis),
        "settings": {
            **{name: getattr(settings, name) for name in ("transform", "loss", "level", "train_share", "seed")},
            "model": model.name,
            "columns": subject.names,
            "horizon": horizon,
            "window": plan and plan.window,
            "linear_order": plan and plan.order,
            "steps": model.steps,
        },
        "split": {
            "rows": len(subject.values),
            "training": len(model.rows) - len(model.held_rows),
            "held_out": len(model.held_rows),
            "first_held_out_row": int(model.held_rows[0]),
            "first_held_out": label(model.held_rows[0]),
        },
        "reading": subject.reading.summary(),
        "reading_lines": subject.reading.describe(),
        "warnings": subject.reading.warnings,
        "pictures": pictures(subject, models),
    }
    return audit_document(fields), model


def _fit(subject: Subject, settings: Settings, progress: Progress) -> tuple[Plan | None, list[Scored]]:
    if subject.losses is not None:  # their loss is not known, so no baseline can be scored by it
        return None, [forecasting.supplied("your losses", subject.losses, settings)]
    plan, model = forecasting.make_plan(subject, settings), "transformer" if settings.model is None else settings.model
    if settings.uses_torch and not isinstance(model, str):
        from markovgen.audits.neural_forecasters import adapt_module

        columns = len(subject.names)
        model, window = adapt_module(model, forecasting.module_windows(plan, settings, columns), columns, settings.seed)
        plan = plan if window == plan.window else forecasting.make_plan(subject, settings, window)
    return plan, forecasting.score_models(subject, settings, plan, model, progress)


def _memory(subject: Subject, diagnosis: Diagnosis) -> dict[str, Any]:
    def fields(examined: Examined) -> dict[str, Any]:
        lag_one, memory = asdict(examined.lag_one), asdict(examined.memory)
        basis = {"values": int(np.isfinite(examined.adjusted).sum()), "season_removed": examined.season_removed}
        return {"lag1_correlation": lag_one, "effective_sample_size": memory.pop("effective_size"), **memory, **basis}

    columns = [{"name": name, **fields(each)} for name, each in zip(subject.names, diagnosis.columns, strict=True)]
    sizes = (column["effective_sample_size"] for column in columns)
    return {
        "lag1_correlation": columns[0]["lag1_correlation"]["value"] if columns else None,
        "kappa": diagnosis.kappa and asdict(diagnosis.kappa),
        "effective_sample_size": min(sizes, key=lambda size: size["value"], default=None),
        "columns": columns,
        "losses": diagnosis.losses and fields(diagnosis.losses),
    }


def _assumptions(subject: Subject, diagnosis: Diagnosis) -> list[dict[str, Any]]:
    label, several = subject.reading.label, len(subject.names) > 1
    return [
        {**asdict(test), "verdict": test.verdict, "finding": finding(test, label, several)}
        for test in diagnosis.assumptions
    ]


def _backtest(name: str, tried: Backtest, subject: Subject) -> dict[str, Any]:
    trials = [{**asdict(each), "from": subject.reading.label(each.row)} for each in tried.trials]
    naive = None if tried.trials[0].naive_held is None else sum(bool(each.naive_held) for each in tried.trials)
    return {
        "model": name,
        "horizon": tried.horizon,
        "held": tried.held,
        "naive_held": naive,
        "p": tried.p,
        "trials": trials,
    }
