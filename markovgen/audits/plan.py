"""How an audit splits its rows, and which window and weights it uses. Every choice is made from the past."""

from dataclasses import dataclass

import numpy as np

from markovgen.audits.diagnostics.autoregression import MAX_ORDER, Rows, choose_orders
from markovgen.audits.settings import TRAIN_SHARE, AuditSettings
from markovgen.audits.subject import FEWEST_HELD_OUT, FEWEST_TRAINING, Subject
from simulators.arrays import Floats
from simulators.base import MAX_INPUTS, MAX_WINDOW
from simulators.errors import InputError

USUAL_WINDOW = 12  # the most that is chosen unasked
USUAL_INPUTS = 64
MAX_NUMBERS = 10**8  # in all windows


@dataclass(frozen=True)
class ForecastPlan:
    split: int  # the first row that is not trained on
    window: int
    order: int  # of the linear autoregression
    lead: int
    rows: Rows  # those that are forecast
    weights: Floats  # of each column's loss

    @property
    def training(self) -> Rows:
        return self.rows[self.rows < self.split]

    @property
    def held_out(self) -> Rows:
        return self.rows[self.rows >= self.split]

    @property
    def span(self) -> int:
        """The number of rows from the start of a window to the row that it forecasts."""
        return self.window + self.lead

    def windows(self, values: Floats, rows: Rows) -> Floats:
        """What a forecast of each of these rows may see, as (rows, window, columns)."""
        return values[rows[:, None] + np.arange(1 - self.span, 1 - self.lead)]


def make_plan(subject: Subject, settings: AuditSettings, window: int | None = None) -> ForecastPlan:
    """A plan that is long enough, or a refusal."""
    columns = len(subject.names)
    window = window or settings.window
    if window and (window * columns > MAX_INPUTS or window * subject.values.size > MAX_NUMBERS):
        limits = f"{MAX_INPUTS} inputs, or {MAX_NUMBERS:,} numbers in all windows"
        raise InputError(f"--window {window} with {columns} columns is over the limit of {limits}; shorten it")
    split = split_row(np.flatnonzero(subject.runs), settings.train_share)
    plan = plan_between(subject, settings, split, len(subject.values), window)
    training = len(plan.training) if plan else 0
    held_out = len(plan.held_out) if plan else 0
    if plan is None or training < FEWEST_TRAINING or held_out < FEWEST_HELD_OUT:
        shorter = "--window or --lead" if settings.lead else "--window"
        raise InputError(
            f"the series is too short: it gives {training:,} windows to train on and {held_out:,} to hold out, and "
            f"an audit needs {FEWEST_TRAINING} and {FEWEST_HELD_OUT}; give a longer series, a shorter {shorter} or "
            "another --train-share"
        )
    flat = np.ptp(subject.values[plan.training], axis=0) == 0
    if flat.any():
        raise InputError(
            f"column {subject.names[flat.argmax()]!r} is constant before {subject.reading.label(plan.split)}, so "
            "there is nothing to train on; drop those rows, or raise --train-share"
        )
    if not np.isfinite(plan.weights).all():
        raise InputError(
            f"MASE divides by the mean change over {season_of(subject, settings)} steps in the training rows, which "
            "is zero or not known; give another --season, or another --loss"
        )
    return plan


def plan_between(
    subject: Subject, settings: AuditSettings, split: int, end: int, window: int | None
) -> ForecastPlan | None:
    """To train on the rows before `split`, and to score those from there to `end`. None if there are hardly any."""
    values = subject.values[:split]
    runs = subject.runs[:split]
    if np.count_nonzero(runs > 1) < 2:
        return None
    usual = min(max(USUAL_WINDOW, season_of(subject, settings)), MAX_ORDER, USUAL_INPUTS // len(subject.names))
    order = choose_orders(values, runs, window or min(usual, MAX_NUMBERS // subject.values[:end].size)).akaike
    window = window or order
    lead = settings.steps_ahead
    rows = np.flatnonzero(subject.runs[:end] >= window + lead)
    # The first forecasts after the split would have been made before the last training value was known.
    rows = rows[(rows < split) | (rows >= split + lead - 1)]
    return ForecastPlan(split, window, order, lead, rows, _weights(subject, settings, split))


def split_row(rows: Rows, share: float | None) -> int:
    return int(rows[int((share or TRAIN_SHARE) * len(rows))])


def season_of(subject: Subject, settings: AuditSettings) -> int:
    """1 if there is none."""
    return settings.season or subject.reading.period or 1


def module_windows(plan: ForecastPlan, settings: AuditSettings, columns: int) -> list[int]:
    """The windows to offer a user's module, whose input may be of a fixed size."""
    if settings.window:
        return [plan.window]
    return [plan.window, *range(1, min(MAX_WINDOW, 1 + MAX_INPUTS // columns))]


def _weights(subject: Subject, settings: AuditSettings, split: int) -> Floats:
    """They take the unit out of each of several columns' losses, and make the scale of MASE."""
    columns = len(subject.names)
    metric = settings.metric
    if metric.scaled:
        one_step = AuditSettings(transform=settings.transform)
        errors = np.abs(subject.repeated(season_of(subject, settings), one_step) - subject.values)[:split]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.isfinite(errors).sum(axis=0) / np.nansum(errors, axis=0) / columns
    if columns == 1 or not metric.power:
        return np.full(columns, 1 / columns)
    spread = subject.values[:split][subject.runs[:split] > 0].std(axis=0) ** metric.power
    return 1 / (columns * np.where(spread > 0, spread, 1.0))
