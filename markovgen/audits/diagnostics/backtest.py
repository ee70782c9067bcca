"""Try the range on the past: make it at an origin from what was known then, and see what followed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from markovgen.audits.loss_range import future_loss_range
from markovgen.statistics.shares import share_p_value
from simulators.arrays import Floats

FEWEST_BEFORE = 20  # losses before the first origin
FEWEST_TRIALS, MOST_TRIALS = 8, 40


@dataclass(frozen=True)
class Trial:
    row: int  # of the first loss that was foretold
    lower: float
    upper: float
    later: float  # the mean loss that followed
    held: bool
    naive_held: bool | None  # whether the training error's interval for independent losses held it


@dataclass(frozen=True)
class Backtest:
    horizon: int
    trials: list[Trial]
    held: int
    p: float  # the chance of so many misses, if a range missed twice as often as it claims


def trial(row: int, training: Floats | None, held_out: Floats, later: Floats, level: float) -> Trial:
    found, mean, naive = future_loss_range(held_out, len(later), level), float(later.mean()), None
    if training is not None:
        half = ndtri((1 + level) / 2) * training.std(ddof=1) / math.sqrt(len(training))
        naive = bool(abs(mean - training.mean()) <= half)
    slack = 1e-12 * abs(mean)  # the mean of equal numbers can round
    return Trial(row, found.lower, found.upper, mean, found.lower - slack <= mean <= found.upper + slack, naive)


def summarise(trials: Sequence[Trial], horizon: int, level: float) -> Backtest:
    """Trials share their earlier losses, so they are not quite independent; the doubled rate leaves room for that."""
    misses = sum(not each.held for each in trials)
    p = share_p_value(misses, len(trials), min(1.0, 2 * (1 - level)))
    return Backtest(horizon, list(trials), len(trials) - misses, p)


def origins(first: int, count: int, horizon: int, most: int = MOST_TRIALS) -> tuple[list[int], int]:
    """Evenly spread starts of stretches that do not overlap, and their length, which is at most `horizon`."""
    length = max(1, min(horizon, (count - first) // FEWEST_TRIALS))
    trials = max(0, min(most, (count - first) // length))
    return np.linspace(first, count - length, trials).astype(int).tolist(), length


def backtest(training: Floats | None, losses: Floats, rows: Sequence[int], horizon: int, level: float) -> Backtest:
    """On one fixed model's held-out losses, which lie at `rows`."""
    starts, length = origins(max(FEWEST_BEFORE, len(losses) // 4), len(losses), horizon)
    trials = [trial(int(rows[at]), training, losses[:at], losses[at : at + length], level) for at in starts]
    return summarise(trials, length, level)
