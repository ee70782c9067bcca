"""Split the rows, fit each model on the past, and score it on both parts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from markovgen.audits.diagnostics import backtest
from markovgen.audits.diagnostics.autoregression import MAX_ORDER, Rows, choose_orders
from markovgen.audits.forecasters import Predict, fit_estimator, fit_linear, no_change, persistence
from markovgen.audits.settings import TRAIN_SHARE, AuditSettings
from markovgen.audits.subject import FEWEST_HELD_OUT, FEWEST_TRAINING, Subject
from markovgen.common.progress import Progress
from simulators.arrays import Floats
from simulators.base import MAX_INPUTS, MAX_WINDOW
from simulators.errors import ComputationError, InputError

USUAL_WINDOW, USUAL_INPUTS = 12, 64  # the most that is chosen unasked
MAX_NUMBERS = 10**8  # in all windows
BLOCK = 2**16  # windows predicted at once
REFITS, FIRST_REFIT = 12, 100
LINEAR, PERSISTENCE = "linear autoregression", "persistence"


@dataclass(frozen=True)
class ForecastPlan:
    """Every choice here is made from the rows before `split`."""

    split: int  # the first row that is held out
    window: int
    order: int  # of the linear autoregression
    rows: Rows  # those that are forecast
    weights: Floats  # of each column's loss

    @property
    def training(self) -> Rows:
        return self.rows[self.rows < self.split]


@dataclass(frozen=True)
class ScoredModel:
    name: str
    rows: Rows
    losses: Floats
    split: int  # losses at earlier rows are in sample
    predictions: Floats | None = None
    predict: Predict | None = None  # only for a model whose slope can be measured
    steps: int | None = None

    @property
    def training(self) -> Floats | None:
        return self.losses[self.rows < self.split] if self.rows[0] < self.split else None

    @property
    def held_out(self) -> Floats:
        return self.losses[self.rows >= self.split]

    @property
    def held_rows(self) -> Rows:
        return self.rows[self.rows >= self.split]


def make_plan(subject: Subject, settings: AuditSettings, window: int | None = None) -> ForecastPlan:
    """A plan that is long enough, or a refusal."""
    columns, window = len(subject.names), window or settings.window
    if window and (window * columns > MAX_INPUTS or window * subject.values.size > MAX_NUMBERS):
        limits = f"{MAX_INPUTS} inputs, or {MAX_NUMBERS:,} numbers in all windows"
        raise InputError(f"--window {window} with {columns} columns is over the limit of {limits}; shorten it")
    plan = _plan(subject, settings, len(subject.values), window)
    counts = (0, 0) if plan is None else (len(plan.training), len(plan.rows) - len(plan.training))
    if plan is None or counts[0] < FEWEST_TRAINING or counts[1] < FEWEST_HELD_OUT:
        raise InputError(
            f"the series is too short: it gives {counts[0]:,} windows to train on and {counts[1]:,} to hold out, and "
            f"an audit needs {FEWEST_TRAINING} and {FEWEST_HELD_OUT}; give a longer series, a shorter --window or "
            "another --train-share"
        )
    if (flat := np.ptp(subject.values[plan.training], axis=0) == 0).any():
        raise InputError(
            f"column {subject.names[flat.argmax()]!r} is constant before {subject.reading.label(plan.split)}, so "
            "there is nothing to train on; drop those rows, or raise --train-share"
        )
    return plan


def split_row(rows: Rows, share: float | None) -> int:
    return int(rows[int((share or TRAIN_SHARE) * len(rows))])


def score_models(
    subject: Subject, settings: AuditSettings, plan: ForecastPlan, model: Any, progress: Progress
) -> list[ScoredModel]:
    """The audited model first, then the baselines."""
    x, y = windows(subject.values, plan.training, plan.window), subject.values[plan.training]
    naive = persistence if settings.transform == "none" else no_change
    fitted = {LINEAR: fit_linear(x, y, plan.order), PERSISTENCE: naive}
    models = [_score(name, predict, subject, settings, plan) for name, predict in fitted.items()]
    if subject.predictions is not None:
        errors = subject.predictions - subject.values
        return [supplied("your predictions", _losses(errors, settings, plan), settings, subject.predictions), *models]
    if isinstance(model, str) and model != "transformer":
        return models if model == "linear" else models[::-1]
    if settings.uses_torch:
        from markovgen.audits.neural_forecasters import default_steps, fit_network

        steps = settings.steps or default_steps(model, len(x))
        predict = fit_network(model, x, y, steps, settings.seed, progress("train", steps))
        name = model if isinstance(model, str) else "your module"
        return [_score(name, predict, subject, settings, plan, steps=steps), *models]
    predict = fit_estimator(model, x, y, settings.seed)
    return [_score("your model", predict, subject, settings, plan, smooth=False), *models]


def supplied(name: str, losses: Floats, settings: AuditSettings, predictions: Floats | None = None) -> ScoredModel:
    """All are taken as held out, unless a training share is given."""
    rows = np.flatnonzero(np.isfinite(losses))
    split = split_row(np.arange(len(losses)), settings.train_share) if settings.train_share else 0
    if (count := np.count_nonzero(rows >= split)) < FEWEST_HELD_OUT:
        raise InputError(
            f"too short: there are {count} held-out losses, and an audit needs {FEWEST_HELD_OUT}; add more"
        )
    return ScoredModel(name, rows, losses[rows], split, None if predictions is None else predictions[rows])


def refitted_backtest(subject: Subject, settings: AuditSettings, horizon: int) -> backtest.Backtest:
    """Repeat the whole audit at earlier origins with the linear model, which is cheap to refit."""
    rows = np.flatnonzero(subject.runs > 1)
    starts, length = backtest.origins(max(FIRST_REFIT, len(rows) // 4), len(rows), horizon, REFITS)
    trials = []
    for origin in rows[starts]:
        plan = _plan(subject, settings, origin, None)
        if plan is None or min(len(plan.training), len(plan.rows) - len(plan.training)) < FEWEST_HELD_OUT:
            continue
        later = origin + np.flatnonzero(subject.runs[origin:] > plan.window)[:length]
        if len(later):
            x = windows(subject.values, plan.training, plan.window)
            predict, scored = fit_linear(x, subject.values[plan.training], plan.order), np.r_[plan.rows, later]
            losses = _losses(
                _predict(predict, subject.values, scored, plan.window) - subject.values[scored], settings, plan
            )
            training, held_out, after = np.split(losses, [len(plan.training), len(plan.rows)])
            trials.append(backtest.trial(int(origin), training, held_out, after, settings.level))
    return backtest.summarise(trials, length, settings.level)


def windows(values: Floats, rows: Rows, window: int) -> Floats:
    return values[rows[:, None] + np.arange(-window, 0)]


def module_windows(plan: ForecastPlan, settings: AuditSettings, columns: int) -> list[int]:
    """The windows to offer a user's module, whose input may be of a fixed size."""
    return [plan.window, *([] if settings.window else range(1, min(MAX_WINDOW, 1 + MAX_INPUTS // columns)))]


def _plan(subject: Subject, settings: AuditSettings, end: int, window: int | None) -> ForecastPlan | None:
    """From the rows before `end`."""
    values, runs, columns = subject.values[:end], subject.runs[:end], len(subject.names)
    split = split_row(np.flatnonzero(runs), settings.train_share)
    if np.count_nonzero(runs[:split] > 1) < 2:
        return None
    usual = min(max(USUAL_WINDOW, subject.reading.period or 0), MAX_ORDER, USUAL_INPUTS // columns)
    order = choose_orders(values[:split], runs[:split], window or min(usual, MAX_NUMBERS // values.size)).akaike
    spread = values[:split][runs[:split] > 0].std(axis=0) ** (2 if settings.loss == "squared" else 1)
    weights = np.ones(1) if columns == 1 else 1 / (columns * np.where(spread > 0, spread, 1.0))
    return ForecastPlan(split, window or order, order, np.flatnonzero(runs > (window or order)), weights)


def _score(
    name: str,
    predict: Predict,
    subject: Subject,
    settings: AuditSettings,
    plan: ForecastPlan,
    *,
    smooth: bool = True,
    steps: int | None = None,
) -> ScoredModel:
    # The two parts are predicted apart, so that nothing held out can reach a model while it scores the past.
    parts = np.split(plan.rows, [len(plan.training)])
    predictions = np.concatenate([_predict(predict, subject.values, rows, plan.window) for rows in parts])
    with np.errstate(over="ignore", invalid="ignore"):
        losses = _losses(predictions - subject.values[plan.rows], settings, plan)
    if not (fine := losses < 1e150).all():
        at = subject.reading.label(plan.rows[fine.argmin()])
        raise ComputationError(f"{name} gave a forecast that is NaN or far too large, at {at}; mend the model")
    return ScoredModel(name, plan.rows, losses, plan.split, predictions, predict if smooth else None, steps)


def _predict(predict: Predict, values: Floats, rows: Rows, window: int) -> Floats:
    return np.concatenate([predict(windows(values, rows[i : i + BLOCK], window)) for i in range(0, len(rows), BLOCK)])


def losses_of(errors: Floats, loss: str, weights: Floats) -> Floats:
    return (errors**2 if loss == "squared" else np.abs(errors)) @ weights


def _losses(errors: Floats, settings: AuditSettings, plan: ForecastPlan) -> Floats:
    return losses_of(errors, settings.loss, plan.weights)
