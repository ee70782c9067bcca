"""The order of an audit's stages. It writes no file."""

import numpy as np

from markovgen.audits import comparison, forecasting
from markovgen.audits.diagnosis import Diagnosis, diagnose
from markovgen.audits.diagnostics.assumptions import ExaminedColumn
from markovgen.audits.diagnostics.backtest import Backtest, backtest
from markovgen.audits.document import AuditDocument
from markovgen.audits.findings import finding
from markovgen.audits.forecasting import ForecastPlan, ScoredModel
from markovgen.audits.loss_range import future_loss_range
from markovgen.audits.pictures import pictures
from markovgen.audits.records import (
    AssumptionRecord,
    BacktestRecord,
    ColumnMemory,
    MemoryRecord,
    SettingsRecord,
    SplitRecord,
    TrialRecord,
)
from markovgen.audits.settings import AuditSettings
from markovgen.audits.subject import Subject
from markovgen.audits.theory import conditional_bound
from markovgen.audits.verdict import decide
from markovgen.common.progress import Progress
from markovgen.common.versions import software_versions
from markovgen.reading.description import describe, summary

CHANGES = ("trend", "break", "variance", "range")


def run_audit(subject: Subject, settings: AuditSettings, progress: Progress) -> tuple[AuditDocument, ScoredModel]:
    plan, models = _fit(subject, settings, progress)
    model = models[0]
    level = settings.level
    horizon = settings.horizon or len(model.held_out)
    loss_range = future_loss_range(model.held_out, horizon, level)
    advance = progress("test", len(subject.names) + 2)
    diagnosis = diagnose(subject, plan, model, settings.seed, advance)
    training = model.training if model.training is not None and len(model.training) > 1 else None
    backtests = {"the audited model": backtest(training, model.held_out, model.held_rows.tolist(), horizon, level)}
    if plan:
        backtests["a refitted linear autoregression"] = forecasting.refitted_backtest(subject, settings, horizon)
    advance(1)
    verdict = decide(subject, settings.transform, diagnosis, model.held_out, loss_range, backtests)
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
    columns = [
        ColumnMemory(**vars(_memory(column)), name=name)
        for name, column in zip(subject.names, diagnosis.columns, strict=True)
    ]
    sizes = [column.effective_sample_size for column in columns]
    document = AuditDocument(
        source=subject.source,
        verdict=verdict.name,
        reasons=verdict.reasons,
        cautions=verdict.cautions,
        findings=findings,
        range=loss_range,
        training_error=rows[0].training_error,
        held_out_error=loss_range.mean,
        models=rows,
        lag1_correlation=columns[0].lag1_correlation.value if columns else None,
        kappa=diagnosis.kappa,
        effective_sample_size=min(sizes, key=lambda size: size.value, default=None),
        columns=columns,
        losses=_memory(diagnosis.losses) if diagnosis.losses else None,
        assumptions=_assumptions(subject, diagnosis),
        backtests=[_backtest(name, each, subject) for name, each in backtests.items() if each.trials],
        data_needed=comparison.data_needed(model, len(subject.values), horizon, level),
        bound=conditional_bound(subject, settings, plan, model, diagnosis),
        settings=_settings(subject, settings, plan, model, horizon),
        split=_split(subject, model),
        reading=summary(subject.reading),
        reading_lines=describe(subject.reading),
        warnings=list(subject.reading.warnings),
        pictures=pictures(subject, models),
        versions=software_versions("numpy", "scipy", "statsmodels", "torch"),
    )
    return document, model


def _fit(
    subject: Subject, settings: AuditSettings, progress: Progress
) -> tuple[ForecastPlan | None, list[ScoredModel]]:
    if subject.losses is not None:  # their loss is not known, so no baseline can be scored by it
        return None, [forecasting.supplied("your losses", subject.losses, settings)]
    plan, model = forecasting.make_plan(subject, settings), "transformer" if settings.model is None else settings.model
    if settings.uses_torch and not isinstance(model, str):
        from markovgen.audits.neural_forecasters import adapt_module

        columns = len(subject.names)
        model, window = adapt_module(model, forecasting.module_windows(plan, settings, columns), columns, settings.seed)
        plan = plan if window == plan.window else forecasting.make_plan(subject, settings, window)
    return plan, forecasting.score_models(subject, settings, plan, model, progress)


def _memory(examined: ExaminedColumn) -> MemoryRecord:
    return MemoryRecord(
        lag1_correlation=examined.lag_one,
        effective_sample_size=examined.memory.effective_size,
        kappa=examined.memory.kappa,
        unit_root_p=examined.memory.unit_root_p,
        values=int(np.isfinite(examined.adjusted).sum()),
        season_removed=examined.season_removed,
    )


def _assumptions(subject: Subject, diagnosis: Diagnosis) -> list[AssumptionRecord]:
    several = len(subject.names) > 1
    return [
        AssumptionRecord(**vars(test), verdict=test.verdict, finding=finding(test, subject.reading.label, several))
        for test in diagnosis.assumptions
    ]


def _backtest(name: str, tried: Backtest, subject: Subject) -> BacktestRecord:
    trials = [TrialRecord(**vars(each), origin=subject.reading.label(each.row)) for each in tried.trials]
    naive = None if trials[0].naive_held is None else sum(bool(each.naive_held) for each in trials)
    return BacktestRecord(name, tried.horizon, tried.held, naive, tried.p, trials)


def _settings(
    subject: Subject, settings: AuditSettings, plan: ForecastPlan | None, model: ScoredModel, horizon: int
) -> SettingsRecord:
    return SettingsRecord(
        transform=settings.transform,
        loss=settings.loss,
        level=settings.level,
        train_share=settings.train_share,
        seed=settings.seed,
        model=model.name,
        columns=list(subject.names),
        horizon=horizon,
        window=plan.window if plan else None,
        linear_order=plan.order if plan else None,
        steps=model.steps,
    )


def _split(subject: Subject, model: ScoredModel) -> SplitRecord:
    first = int(model.held_rows[0])
    return SplitRecord(
        rows=len(subject.values),
        training=len(model.rows) - len(model.held_rows),
        held_out=len(model.held_rows),
        first_held_out_row=first,
        first_held_out=subject.reading.label(first),
    )
