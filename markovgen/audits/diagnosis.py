"""Run every test of an audit, on each column and on the held-out losses."""

from dataclasses import dataclass, replace

import numpy as np

from markovgen.audits.diagnostics.assumptions import Assumption, Examined, control_false_alarms, examine
from markovgen.audits.diagnostics.autoregression import run_lengths
from markovgen.audits.diagnostics.memory import Estimate, decay, slowest
from markovgen.audits.forecasting import Plan, Scored, split_row
from markovgen.audits.subject import Subject
from markovgen.common.progress import Advance
from simulators.streams import generator

EXACT = 1e-7  # errors this small beside the series' spread are rounding


@dataclass(frozen=True)
class Diagnosis:
    assumptions: list[Assumption]
    columns: list[Examined]
    losses: Examined | None  # None if they do not vary, beyond rounding
    kappa: Estimate | None  # of all columns together


def diagnose(subject: Subject, plan: Plan | None, model: Scored, seed: int, advance: Advance) -> Diagnosis:
    reading, columns, kappa = subject.reading, [], None
    split = plan.split if plan else split_row(np.arange(len(reading.values)), None)
    for index, name in enumerate(subject.names):
        window, stream = plan.window if plan else 1, generator(seed, 0, index)
        found = examine(
            subject.values,
            index,
            reading.gaps,
            name=name,
            split=split,
            window=window,
            period=reading.period,
            stream=stream,
        )
        columns.append(found)
        advance(1)
    if columns:
        rates = [each.memory.kappa for each in columns]
        if len(columns) > 1:
            together = np.column_stack([each.adjusted for each in columns])
            rates.append(decay(together, subject.runs, 1, generator(seed, 1)))
        kappa = slowest(*rates)
    losses = None if _exact(subject, model) else _examine_losses(subject, model, generator(seed, 2))
    advance(1)
    tests = [test for each in (*columns, losses) if each for test in each.assumptions]
    return Diagnosis(control_false_alarms(tests), columns, losses, kappa)


def _exact(subject: Subject, model: Scored) -> bool:
    if np.ptp(model.held_out) <= EXACT * np.abs(model.held_out).max():
        return True
    if model.predictions is None:
        return False
    errors = (model.predictions - subject.values[model.rows])[model.rows >= model.split]
    return bool((np.abs(errors).max(axis=0) <= EXACT * np.nanstd(subject.values, axis=0)).all())


def _examine_losses(subject: Subject, model: Scored, stream: np.random.Generator) -> Examined:
    """Losses keep their places in time, so that a season shows, unless too few of them are neighbours."""
    rows, period = model.held_rows, subject.reading.period
    places = np.arange(rows[0], rows[-1] + 1)
    column, gaps = np.full(len(places), np.nan), subject.reading.gaps[places]
    column[rows - rows[0]] = model.held_out
    if np.count_nonzero(run_lengths(column, gaps) > 1) < 0.75 * len(rows):
        places, column, gaps, period = rows, model.held_out, np.zeros(len(rows), bool), None
    split = split_row(np.flatnonzero(np.isfinite(column)), None)
    found = examine(column[:, None], 0, gaps, name=None, split=split, window=1, period=period, stream=stream)
    placed = [
        replace(test, facts=test.facts | {"row": int(places[test.facts["row"]])}) if "row" in test.facts else test
        for test in found.assumptions
    ]
    return replace(found, assumptions=placed)
