"""Run every test of an audit, on each column and on the held-out losses."""

from dataclasses import dataclass, replace

import numpy as np

from markovgen.audits.diagnostics.assumptions import AssumptionTest, ExaminedColumn, control_false_alarms, examine
from markovgen.audits.diagnostics.autoregression import run_lengths
from markovgen.audits.diagnostics.memory import decay, slowest
from markovgen.audits.forecasting import ScoredModel
from markovgen.audits.plan import ForecastPlan, split_row
from markovgen.audits.records import BreakFacts, MemoryEstimate, VarianceFacts
from markovgen.audits.settings import AuditSettings
from markovgen.audits.subject import Subject
from markovgen.common.progress import Advance
from simulators.streams import generator

EXACT = 1e-7  # errors this small beside the series' spread are rounding


@dataclass(frozen=True)
class Diagnosis:
    assumptions: list[AssumptionTest]
    columns: list[ExaminedColumn]
    losses: ExaminedColumn | None  # None if they do not vary, beyond rounding
    kappa: MemoryEstimate | None  # of all columns together


def diagnose(
    subject: Subject, settings: AuditSettings, plan: ForecastPlan | None, model: ScoredModel, advance: Advance
) -> Diagnosis:
    reading = subject.reading
    seed = settings.seed
    period = settings.season or reading.period
    week = None if settings.season else reading.week
    split = plan.split if plan else split_row(np.arange(len(reading.values)), None)
    columns = []
    for index, name in enumerate(subject.names):
        column = examine(
            subject.values,
            index,
            reading.gaps,
            name=name,
            split=split,
            window=plan.window if plan else 1,
            period=period,
            week=week,
            stream=generator(seed, 0, index),
        )
        columns.append(column)
        advance(1)
    losses = None if _exact(subject, model) else _examine_losses(subject, model, period, week, generator(seed, 2))
    advance(1)
    tests = [test for each in (*columns, losses) if each for test in each.assumptions]
    return Diagnosis(control_false_alarms(tests), columns, losses, _joint_kappa(subject, columns, seed))


def _joint_kappa(subject: Subject, columns: list[ExaminedColumn], seed: int) -> MemoryEstimate | None:
    rates = [each.memory.kappa for each in columns]
    if len(columns) > 1:
        together = np.column_stack([each.adjusted for each in columns])
        rates.append(decay(together, subject.runs, 1, generator(seed, 1)))
    return slowest(*rates) if rates else None


def _exact(subject: Subject, model: ScoredModel) -> bool:
    if np.ptp(model.held_out) <= EXACT * np.abs(model.held_out).max():
        return True
    if model.predictions is None:
        return False
    errors = (model.predictions - subject.targets[model.rows])[model.rows >= model.split]
    return bool((np.abs(errors).max(axis=0) <= EXACT * np.nanstd(subject.values, axis=0)).all())


def _examine_losses(
    subject: Subject, model: ScoredModel, period: int | None, week: int | None, stream: np.random.Generator
) -> ExaminedColumn:
    """Losses keep their places in time, so that a season shows, unless too few of them are neighbours."""
    rows = model.held_rows
    places = np.arange(rows[0], rows[-1] + 1)
    gaps = subject.reading.gaps[places]
    column = np.full(len(places), np.nan)
    column[rows - rows[0]] = model.held_out
    if np.count_nonzero(run_lengths(column, gaps) > 1) < 0.75 * len(rows):
        places = rows
        column = model.held_out
        gaps = np.zeros(len(rows), bool)
        period = None
        week = None
    split = split_row(np.flatnonzero(np.isfinite(column)), None)
    examined = examine(
        column[:, None], 0, gaps, name=None, split=split, window=1, period=period, week=week, stream=stream
    )
    tests = []
    for test in examined.assumptions:
        if isinstance(test.facts, BreakFacts | VarianceFacts):  # its row must be one of the series
            test = replace(test, facts=replace(test.facts, row=int(places[test.facts.row])))
        tests.append(test)
    return replace(examined, assumptions=tests)
