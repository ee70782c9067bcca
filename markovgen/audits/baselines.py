"""Simple forecasts at the audited model's lead, scored on its rows wherever they exist there."""

import math

import numpy as np

from markovgen.audits.diagnostics.autoregression import Rows
from markovgen.audits.forecasting import LINEAR, PERSISTENCE, Forecasting, ScoredModel
from markovgen.audits.plan import plan_between
from markovgen.audits.ranges.stationary import MIN_LOSSES
from markovgen.audits.subject import FEWEST_TRAINING
from simulators.arrays import Floats

SEASONAL = "seasonal naive"
WEEKLY = "weekly naive"


def baselines(forecasting: Forecasting, audited: ScoredModel) -> list[ScoredModel]:
    """One that is the audited model itself, or has too few held-out rows, is left out."""
    subject = forecasting.subject
    settings = forecasting.settings
    forecasts = {}
    if audited.name != LINEAR:
        forecasts[LINEAR] = _linear(forecasting, audited)
    if audited.name != PERSISTENCE:
        forecasts[PERSISTENCE] = subject.repeated(settings.steps_ahead, settings)
    for name, period in seasons(settings.season, subject.reading.period, subject.reading.week).items():
        forecasts[name] = subject.repeated(seasonal_lag(period, settings.steps_ahead), settings)
    scored = []
    for name, predictions in forecasts.items():
        losses = forecasting.losses(subject.targets[audited.rows], predictions[audited.rows])
        exists = np.isfinite(losses)
        if np.count_nonzero(exists & (audited.rows >= audited.split)) >= MIN_LOSSES:
            scored.append(ScoredModel(name, audited.rows[exists], losses[exists], audited.split))
    return scored


def seasons(given: int | None, period: int | None, week: int | None) -> dict[str, int]:
    """The seasonal baselines by name, with their periods. A given season replaces the calendar's."""
    periods = {SEASONAL: given} if given else {SEASONAL: period, WEEKLY: week}
    return {name: steps for name, steps in periods.items() if steps and steps > 1}


def seasonal_lag(period: int, lead: int) -> int:
    """To the latest value of the same season that is known `lead` steps before."""
    return period * math.ceil(lead / period)


def _linear(forecasting: Forecasting, audited: ScoredModel) -> Floats:
    """At each row of the series, or NaN."""
    subject = forecasting.subject
    predictions = np.full(subject.values.shape, np.nan)
    if subject.predictions is None:
        rows = forecasting.plan.rows
        predictions[rows] = forecasting.forecasts(forecasting.linear(), rows)
        return predictions
    origins = _origins(subject.runs, audited)
    for origin, end in zip(origins, [*origins[1:], len(predictions)], strict=True):
        plan = plan_between(subject, forecasting.settings, origin, len(predictions), forecasting.settings.window)
        if plan is None or len(plan.training) < FEWEST_TRAINING // 2:
            continue
        # A fit serves until the next one is known, and in sample only where the audited model is in sample too.
        rows = plan.rows[((plan.rows >= origin) | (plan.rows < audited.split)) & (plan.rows < end + plan.lead - 1)]
        if len(rows):
            refit = Forecasting(subject, forecasting.settings, plan)
            predictions[rows] = refit.forecasts(refit.linear(), rows)
    return predictions


def _origins(runs: Rows, audited: ScoredModel) -> list[int]:
    """Where the linear model is fitted, to meet supplied predictions.

    That is once, on the rows before them, if those are at least as many as theirs or a training share was given.
    Otherwise it is as early as it can be, and again each time that the past has doubled.
    """
    if audited.split:
        return [audited.split]
    origins = [max(int(audited.rows[0]), int(np.flatnonzero(runs > 1)[FEWEST_TRAINING]))]
    while 2 * origins[-1] < audited.rows[-1]:
        origins.append(2 * origins[-1])
    return origins
