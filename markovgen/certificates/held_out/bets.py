"""Choose the bets. Nothing here sees a held-out loss, so a poor choice makes a bound wide and never wrong."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

import numpy as np

from markovgen.certificates.held_out.lags import LagTable
from markovgen.certificates.held_out.wealth import Bet
from simulators.arrays import Floats

BLOCKS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64, 128, 256, 1024])
STAKES = np.array([0.002, 0.005, 0.012, 0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 0.92, 0.99])
MOST_LAGS = 32  # that are tried
MOST_TRAINING = 2**16  # losses that are looked at
FEWEST_BLOCKS = 8  # in the training losses, for their variance to count
TRAINED_WEIGHT = 0.85  # the rest goes to the standard bets, since an overfitted model's training losses mislead
# The standard bets are the best for independent losses in [0, 1] with these means and variances.
STANDARD_LOSSES = ((0.0, 0.0), (0.1, 0.02), (0.4, 0.04), (0.5, 0.25))


class Planner:
    """For a stretch of `count` losses, each on `span` states."""

    def __init__(self, table: LagTable, count: int, span: int, delta: float) -> None:
        self._table = table
        self._count = count
        self._span = span
        self._log_odds = -math.log(delta)

    def bets(self, training: Floats | None) -> list[Bet]:
        """`training` are the training losses over their bound."""
        if training is None:
            return _weighted(self._standard, 1.0)
        mean, variances = _moments(training)
        trained = self._best(self._lags, mean, variances, self._charges)
        return _merged([replace(trained, weight=TRAINED_WEIGHT), *_weighted(self._standard, 1 - TRAINED_WEIGHT)])

    def bets_at_every_lag(self, training: Floats | None) -> list[Bet]:
        """These owe nothing to the mixing bound, for one that was estimated from the held-out stretch too."""
        guesses = [_independent(*each) for each in STANDARD_LOSSES[::2]] if training is None else [_moments(training)]
        bets: list[Bet] = []
        lag = max(2, self._span // 2)  # a shorter one would hardly shorten the period
        for rank in range(1, self._count.bit_length()):
            if 4 * lag > self._count and bets:
                break
            best = [self._best(np.array([lag]), *guess, charges=(0.0, 0.0)) for guess in guesses]
            bets += _weighted(best, 3 / ((rank + 2) * (rank + 3)))  # these sum to less than 1
            lag *= 2
        return bets

    @cached_property
    def _standard(self) -> list[Bet]:
        return [self._best(self._lags, *_independent(*each), self._charges) for each in STANDARD_LOSSES]

    @cached_property
    def _lags(self) -> Floats:
        """From the first at which the bound says something, to the first at which a longer one would gain nothing."""
        lags = self._table.lags
        variation = self._table.total_variation(lags)
        first = min(int((variation >= 1).sum()), len(lags) - 1)
        last = min(int((variation > 0.01 / self._count).sum()), len(lags) - 1)
        return lags[np.unique(np.linspace(first, last, MOST_LAGS).round().astype(int))]

    @cached_property
    def _charges(self) -> tuple[Floats, Floats]:
        """About the mean total variation and separation over a block, as (lag, block, 1)."""
        within = np.floor(BLOCKS[:, None] * np.arange(8) / 8)
        lags = self._lags[:, None, None] + within
        return (
            self._table.total_variation(lags).mean(axis=2, keepdims=True),
            self._table.separation(lags).mean(axis=2, keepdims=True),
        )

    def _best(
        self, lags: Floats, mean: float, variances: Floats, charges: tuple[Floats | float, Floats | float]
    ) -> Bet:
        """The bet with the least bound, to second order, if blocks have this mean and these variances."""
        lag = lags[:, None, None]
        block = BLOCKS[:, None]
        blocks = np.maximum(self._count - lag - block + 2, 1e-3) / (lag + block + self._span - 2)
        left = 1 - STAKES * mean
        log_factor = np.log(left) - variances[:, None] * (STAKES / left) ** 2 / 2
        least = -np.expm1(log_factor - self._log_odds / blocks) / STAKES
        variation, separation = charges
        bounds = np.minimum(least + variation, least / np.maximum(1 - separation, 1e-9))
        at_lag, at_block, at_stake = np.unravel_index(bounds.argmin(), bounds.shape)
        return Bet(int(lags[at_lag]), int(BLOCKS[at_block]), float(STAKES[at_stake]))


def _independent(mean: float, variance: float) -> tuple[float, Floats]:
    return mean, variance / BLOCKS


def _moments(training: Floats) -> tuple[float, Floats]:
    """The mean, and the variance of a block's mean for each of BLOCKS. Too long a block gets a shorter one's."""
    shares = training[-MOST_TRAINING:]
    sums = np.r_[0.0, np.cumsum(shares)]
    variances = [float(shares.var())]
    for block in BLOCKS[1:].tolist():
        enough = FEWEST_BLOCKS * block <= len(shares)
        variances.append(float(np.diff(sums[::block]).var()) / block**2 if enough else variances[-1])
    return float(shares.mean()), np.array(variances)


def _weighted(bets: list[Bet], total: float) -> list[Bet]:
    return _merged(replace(bet, weight=total / len(bets)) for bet in bets)


def _merged(bets: Iterable[Bet]) -> list[Bet]:
    weights: dict[Bet, float] = defaultdict(float)
    for bet in bets:
        weights[replace(bet, weight=1.0)] += bet.weight
    return [replace(bet, weight=weight) for bet, weight in weights.items()]
