"""Fit the audited model on the past, and score it on both parts of the series."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from markovgen.audits.diagnostics.autoregression import Rows
from markovgen.audits.forecasters import Predict, fit_estimator, fit_linear, no_change, persistence
from markovgen.audits.plan import ForecastPlan, split_row
from markovgen.audits.settings import AuditSettings
from markovgen.audits.subject import FEWEST_HELD_OUT, Subject
from markovgen.common.progress import Progress
from simulators.arrays import Floats
from simulators.errors import ComputationError, InputError

BLOCK = 2**16  # windows predicted at once
LARGEST_LOSS = 1e150
LINEAR = "linear autoregression"
PERSISTENCE = "persistence"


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


@dataclass(frozen=True)
class Forecasting:
    """Fits and scores models by one plan."""

    subject: Subject
    settings: AuditSettings
    plan: ForecastPlan

    def audited(self, model: Any, progress: Progress) -> ScoredModel:
        """`model` is a name, a torch module or an estimator."""
        subject = self.subject
        if subject.predictions is not None:
            losses = self.losses(subject.targets, subject.predictions)
            return supplied("your predictions", losses, self.settings, subject.predictions)
        name = model if isinstance(model, str) else None
        if name == "linear":
            return self.scored(LINEAR, self.linear())
        if name == "persistence":
            return self.scored(PERSISTENCE, persistence if self.settings.transform == "none" else no_change)
        x, y = self._examples()
        seed = self.settings.seed
        if not self.settings.uses_torch:
            return self.scored("your model", fit_estimator(model, x, y, seed), smooth=False)
        from markovgen.audits.neural_forecasters import default_steps, fit_network

        steps = self.settings.steps or default_steps(model, len(x))
        predict = fit_network(model, x, y, steps, seed, progress("train", steps))
        return self.scored(name or "your module", predict, steps=steps)

    def linear(self) -> Predict:
        return fit_linear(*self._examples(), self.plan.order)

    def scored(self, name: str, predict: Predict, *, smooth: bool = True, steps: int | None = None) -> ScoredModel:
        plan = self.plan
        # The two parts are predicted apart, so that nothing held out can reach a model while it scores the past.
        predictions = np.concatenate([self.forecasts(predict, rows) for rows in (plan.training, plan.held_out)])
        sound = np.isfinite(predictions).all(axis=1)
        if sound.all():
            losses = self.losses(self.subject.targets[plan.rows], predictions)
            sound = np.abs(losses) < LARGEST_LOSS
        if not sound.all():
            at = self.subject.reading.label(plan.rows[sound.argmin()])
            raise ComputationError(f"{name} gave a forecast that is NaN or far too large, at {at}; mend the model")
        return ScoredModel(name, plan.rows, losses, plan.split, predictions, predict if smooth else None, steps)

    def forecasts(self, predict: Predict, rows: Rows) -> Floats:
        blocks = (rows[start : start + BLOCK] for start in range(0, len(rows), BLOCK))
        return np.concatenate([predict(self.plan.windows(self.subject.values, block)) for block in blocks])

    def losses(self, actual: Floats, forecasts: Floats) -> Floats:
        """One for each row, and NaN where a value or a forecast is missing."""
        return self.settings.metric.losses(actual, forecasts) @ self.plan.weights

    def _examples(self) -> tuple[Floats, Floats]:
        training = self.plan.training
        return self.plan.windows(self.subject.values, training), self.subject.targets[training]


def supplied(name: str, losses: Floats, settings: AuditSettings, predictions: Floats | None = None) -> ScoredModel:
    """All are taken as held out, unless a training share is given."""
    rows = np.flatnonzero(np.isfinite(losses))
    split = split_row(np.arange(len(losses)), settings.train_share) if settings.train_share else 0
    count = np.count_nonzero(rows >= split)
    if count < FEWEST_HELD_OUT:
        raise InputError(
            f"too short: there are {count} held-out losses, and an audit needs {FEWEST_HELD_OUT}; add more"
        )
    return ScoredModel(name, rows, losses[rows], split, None if predictions is None else predictions[rows])
