"""Try the range on the past: make it at an origin from what was known then, and see what followed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from markovgen.audits.forecasting import Forecasting
from markovgen.audits.loss_range import future_loss_range
from markovgen.audits.plan import plan_between, split_row
from markovgen.audits.settings import AuditSettings
from markovgen.audits.subject import FEWEST_HELD_OUT, Subject
from markovgen.statistics.shares import share_p_value
from simulators.arrays import Floats

FEWEST_BEFORE = 20  # losses before the first origin
FEWEST_TRIALS = 8
MOST_TRIALS = 40
MOST_REFITS = 12
FIRST_REFIT = 100  # rows


@dataclass(frozen=True)
class Trial:
    """Its values are means of losses."""

    row: int  # of the first loss that was foretold
    lower: float
    upper: float
    later: float
    held: bool
    naive_held: bool | None  # whether the training error's interval for independent losses held it


@dataclass(frozen=True)
class Backtest:
    horizon: int
    trials: list[Trial]
    held: int
    p: float  # the chance of so many misses, if a range missed twice as often as it claims


def backtest(training: Floats | None, losses: Floats, rows: Sequence[int], horizon: int, level: float) -> Backtest:
    """On one fixed model's held-out losses, which lie at `rows`."""
    starts, length = _origins(max(FEWEST_BEFORE, len(losses) // 4), len(losses), horizon, MOST_TRIALS)
    trials = [_trial(int(rows[at]), training, losses[:at], losses[at : at + length], level) for at in starts]
    return _summarise(trials, length, level)


def refitted_backtest(subject: Subject, settings: AuditSettings, horizon: int) -> Backtest:
    """Repeat the whole audit at earlier origins with the linear model, which is cheap to refit."""
    rows = np.flatnonzero(subject.runs > 1)
    starts, length = _origins(max(FIRST_REFIT, len(rows) // 4), len(rows), horizon, MOST_REFITS)
    trials = []
    for origin in rows[starts]:
        split = split_row(np.flatnonzero(subject.runs[:origin]), settings.train_share)
        plan = plan_between(subject, settings, split, origin, None)
        if plan is None or min(len(plan.training), len(plan.held_out)) < FEWEST_HELD_OUT:
            continue
        later = origin + np.flatnonzero(subject.runs[origin:] >= plan.span)[:length]
        if not len(later) or not np.isfinite(plan.weights).all():
            continue
        refit = Forecasting(subject, settings, plan)
        scored = np.r_[plan.rows, later]
        losses = refit.losses(subject.targets[scored], refit.forecasts(refit.linear(), scored))
        training, held_out, after = np.split(losses, [len(plan.training), len(plan.rows)])
        trials.append(_trial(int(origin), training, held_out, after, settings.level))
    return _summarise(trials, length, settings.level)


def _trial(row: int, training: Floats | None, held_out: Floats, later: Floats, level: float) -> Trial:
    ahead = future_loss_range(held_out, len(later), level, drift=True)
    mean = float(later.mean())
    naive_held = None
    if training is not None and len(training) > 1:
        half = ndtri((1 + level) / 2) * training.std(ddof=1) / math.sqrt(len(training))
        naive_held = bool(abs(mean - training.mean()) <= half)
    slack = 1e-12 * abs(mean)  # the mean of equal numbers can round
    return Trial(row, ahead.lower, ahead.upper, mean, ahead.lower - slack <= mean <= ahead.upper + slack, naive_held)


def _summarise(trials: Sequence[Trial], horizon: int, level: float) -> Backtest:
    """Trials share their earlier losses, so they are not quite independent; the doubled rate leaves room for that."""
    misses = sum(not each.held for each in trials)
    p = share_p_value(misses, len(trials), min(1.0, 2 * (1 - level)))
    return Backtest(horizon, list(trials), len(trials) - misses, p)


def _origins(first: int, count: int, horizon: int, most: int) -> tuple[list[int], int]:
    """Evenly spread starts of stretches that do not overlap, and their length, which is at most `horizon`."""
    length = max(1, min(horizon, (count - first) // FEWEST_TRIALS))
    trials = max(0, min(most, (count - first) // length))
    return np.linspace(first, count - length, trials).astype(int).tolist(), length
