"""The order of an audit's stages. It writes no file."""

import math

import numpy as np

from markovgen.audits import errors
from markovgen.audits.baselines import baselines
from markovgen.audits.capped import capped_certificate
from markovgen.audits.cautions import cautions, has_changed
from markovgen.audits.diagnosis import Diagnosis, diagnose
from markovgen.audits.diagnostics.assumptions import ExaminedColumn
from markovgen.audits.diagnostics.backtest import Backtest, backtest, refitted_backtest
from markovgen.audits.document import AuditDocument
from markovgen.audits.findings import finding
from markovgen.audits.forecasting import Forecasting, ScoredModel, supplied
from markovgen.audits.metrics import Metric
from markovgen.audits.pictures import pictures
from markovgen.audits.plan import ForecastPlan, make_plan, module_windows
from markovgen.audits.ranges.outlook import FACTOR, Outlook, outlook
from markovgen.audits.records import (
    AssumptionRecord,
    BacktestRecord,
    ColumnMemory,
    LossRange,
    MemoryRecord,
    ModelRow,
    OutlookRecord,
    SettingsRecord,
    SplitRecord,
    TrialRecord,
)
from markovgen.audits.settings import AuditSettings
from markovgen.audits.subject import Subject
from markovgen.audits.theory import conditional_bound
from markovgen.audits.verdict import Decision, decide
from markovgen.common.progress import Progress
from markovgen.common.versions import software_versions
from markovgen.reading.description import describe, summary


def run_audit(subject: Subject, settings: AuditSettings, progress: Progress) -> tuple[AuditDocument, ScoredModel]:
    plan, models = _fit(subject, settings, progress)
    model = models[0]
    metric = settings.metric
    horizon = settings.horizon or len(model.held_out)
    certificate = capped_certificate(settings, plan, model) if settings.loss_max else None

    advance = progress("test", len(subject.names) + 2)
    diagnosis = diagnose(subject, settings, plan, model, advance)
    held_rows = model.held_rows.tolist()
    backtests = {"the audited model": backtest(model.training, model.held_out, held_rows, horizon, settings.level)}
    if plan:
        backtests["a refitted linear autoregression"] = refitted_backtest(subject, settings, horizon)
    advance(1)

    ahead = outlook(model.held_out[None], horizon, settings.level, metric.loss_ratio(FACTOR), model.training)
    decision = decide(model.held_out, ahead, metric, exact=diagnosis.losses is None)
    rows = [errors.model_row(each, model, horizon, settings) for each in models]
    audited = rows[0]
    size = float(ahead.effective_size[0])
    columns = [
        ColumnMemory(**vars(_memory(column)), name=name)
        for name, column in zip(subject.names, diagnosis.columns, strict=True)
    ]
    sizes = [column.effective_sample_size for column in columns]
    document = AuditDocument(
        source=subject.source,
        verdict=decision.verdict,
        reasons=decision.reasons,
        cautions=cautions(subject, settings.transform, diagnosis, backtests, held_rows[0], horizon),
        findings=_findings(subject, settings, model, rows, diagnosis),
        range=LossRange(
            audited.lower, audited.upper, audited.held_out_error, horizon, settings.level, size, drift=True
        ),
        outlook=_outlook(ahead, decision, metric),
        training_error=audited.training_error,
        held_out_error=audited.held_out_error,
        models=rows,
        lag1_correlation=columns[0].lag1_correlation.value if columns else None,
        kappa=diagnosis.kappa,
        effective_sample_size=min(sizes, key=lambda size: size.value, default=None),
        columns=columns,
        losses=_memory(diagnosis.losses) if diagnosis.losses else None,
        assumptions=_assumptions(subject, diagnosis),
        backtests=[_backtest(name, each, subject, metric) for name, each in backtests.items() if each.trials],
        data_needed=errors.data_needed(model, len(subject.values), horizon, settings),
        bound=conditional_bound(subject, settings, plan, model, diagnosis),
        certificate=certificate,
        settings=_settings(subject, settings, plan, model, horizon),
        split=_split(subject, model),
        reading=summary(subject.reading),
        reading_lines=describe(subject.reading),
        warnings=list(subject.reading.warnings),
        pictures=pictures(subject, models, metric),
        versions=software_versions("numpy", "scipy", "statsmodels", "torch"),
    )
    return document, model


def _fit(
    subject: Subject, settings: AuditSettings, progress: Progress
) -> tuple[ForecastPlan | None, list[ScoredModel]]:
    """The audited model first, then the baselines."""
    if subject.losses is not None:  # their loss is not known, so no baseline can be scored by it
        return None, [supplied("your losses", subject.losses, settings)]
    plan = make_plan(subject, settings)
    model = "transformer" if settings.model is None else settings.model
    if settings.uses_torch and not isinstance(model, str):
        from markovgen.audits.neural_forecasters import adapt_module

        columns = len(subject.names)
        model, window = adapt_module(model, module_windows(plan, settings, columns), columns, settings.seed)
        if window != plan.window:
            plan = make_plan(subject, settings, window)
    forecasting = Forecasting(subject, settings, plan)
    audited = forecasting.audited(model, progress)
    return plan, [audited, *baselines(forecasting, audited)]


def _findings(
    subject: Subject, settings: AuditSettings, model: ScoredModel, rows: list[ModelRow], diagnosis: Diagnosis
) -> list[str]:
    findings = errors.training_findings(rows, has_changed(diagnosis)) + errors.baseline_findings(rows)
    if len(rows) > 1 and settings.transform != "none":
        findings.append(f"Persistence forecasts no change in the original series: a {settings.transform} of zero.")
    if subject.predictions is not None and settings.lead is None:
        findings.append(
            "The baselines forecast one step ahead. If your predictions look further ahead, say how far with --lead."
        )
    if not model.split:
        findings.append(
            f"All of {model.name} are taken to be out of sample. If the model was fitted on the first rows, "
            "say so with --train-share."
        )
    return findings


def _outlook(ahead: Outlook, decision: Decision, metric: Metric) -> OutlookRecord:
    chance_off = float(ahead.chance_off[0])
    return OutlookRecord(
        factor=FACTOR,
        chance_off=None if math.isnan(chance_off) else chance_off,
        recent_error=metric.error(float(ahead.recent[0])),
        level_moves=decision.level_moves,
        stationary_lower=metric.error(float(ahead.stationary_lower[0])),
        stationary_upper=metric.error(float(ahead.stationary_upper[0])),
    )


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


def _backtest(name: str, tried: Backtest, subject: Subject, metric: Metric) -> BacktestRecord:
    trials = [
        TrialRecord(
            row=trial.row,
            lower=metric.error(trial.lower),
            upper=metric.error(trial.upper),
            later=metric.error(trial.later),
            held=trial.held,
            naive_held=trial.naive_held,
            origin=subject.reading.label(trial.row),
        )
        for trial in tried.trials
    ]
    naive = None if trials[0].naive_held is None else sum(bool(each.naive_held) for each in trials)
    return BacktestRecord(name, tried.horizon, tried.held, naive, tried.p, trials)


def _settings(
    subject: Subject, settings: AuditSettings, plan: ForecastPlan | None, model: ScoredModel, horizon: int
) -> SettingsRecord:
    return SettingsRecord(
        transform=settings.transform,
        loss=settings.metric.name,
        level=settings.level,
        train_share=settings.train_share,
        seed=settings.seed,
        model=model.name,
        columns=list(subject.names),
        horizon=horizon,
        window=plan.window if plan else None,
        linear_order=plan.order if plan else None,
        steps=model.steps,
        lead=settings.steps_ahead,
        season=settings.season or subject.reading.period,
        quantile=settings.metric.quantile,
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
