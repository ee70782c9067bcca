"""From bets against the held-out losses to an upper end of their stationary mean.

The method is that of Waudby-Smith and Ramdas, "Estimating means of bounded random variables by betting", with a fixed
stake. Here the blocks are spaced out, each is charged what the chain may remember, and all offsets are averaged.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markovgen.certificates.held_out.lags import LagTable
from simulators.arrays import Floats

SEARCH_POINTS = 33  # each round narrows the bracket 32 times
SEARCH_ROUNDS = 9


@dataclass(frozen=True)
class Bet:
    lag: int  # k: a block's first state comes this many steps after the last state of the block before
    block: int  # B: the windows in a block
    stake: float  # c, in (0, 1)
    weight: float = 1.0  # its share of the first unit of wealth

    def period(self, span: int) -> int:
        return self.lag + self.block + span - 2


@dataclass(frozen=True)
class _Term:
    """The offsets of one bet that have equally many blocks. At a mean m it is exp(log_product)/(1 − cμ)^blocks."""

    log_product: float
    blocks: int
    stake: float
    variation: float  # β: a block's conditional mean is at least m − β
    separation: float  # s: and at least (1 − s) m


def upper_end(shares: Floats, bets: Sequence[Bet], table: LagTable, span: int, delta: float) -> float:
    """The least mean in [0, 1] at which the bets' wealth reaches 1/δ, from above; 1 if there is none.

    `shares` are the held-out losses over their bound, and the bets' weights sum to at most 1.
    """
    sums = np.r_[0.0, np.cumsum(shares)]
    terms = [term for bet in bets for term in _terms(sums, bet, table, span)]
    if not terms:
        return 1.0
    log_product, blocks, stake, variation, separation = np.array([list(vars(term).values()) for term in terms]).T

    def rejected(means: Floats) -> np.ndarray:
        least = np.maximum(means[:, None] - variation, means[:, None] * (1 - separation))
        log_wealth = np.logaddexp.reduce(log_product - blocks * np.log1p(-stake * least), axis=1)
        return log_wealth >= -math.log(delta)

    low = 0.0
    high = 1.0
    for _ in range(SEARCH_ROUNDS):
        means = np.linspace(low, high, SEARCH_POINTS)
        out = np.flatnonzero(rejected(means[1:])) + 1
        if not len(out):
            break
        low, high = means[out[0] - 1 : out[0] + 1].tolist()
    return high


def _terms(sums: Floats, bet: Bet, table: LagTable, span: int) -> list[_Term]:
    """A bet with no whole block is left out, which only lowers the wealth."""
    first = bet.lag - 1  # the first loss whose window starts `lag` steps after the training data
    starts = len(sums) - bet.block - first
    if starts <= 0:
        return []
    block_means = (sums[first + bet.block :] - sums[first : first + starts]) / bet.block
    log_factors = np.log1p(-bet.stake * np.clip(block_means, 0, 1))

    period = bet.period(span)
    rounds, longer = divmod(starts, period)  # the first `longer` offsets have one more block
    by_offset = log_factors[: rounds * period].reshape(rounds, period).sum(axis=0)
    by_offset[:longer] += log_factors[rounds * period :]

    lags = bet.lag + np.arange(bet.block)
    variation = float(table.total_variation(lags).mean())
    separation = float(table.separation(lags).mean())
    log_weight = math.log(bet.weight / period)
    groups = (by_offset[:longer], rounds + 1), (by_offset[longer:], rounds)
    return [
        _Term(log_weight + float(np.logaddexp.reduce(offsets)), blocks, bet.stake, variation, separation)
        for offsets, blocks in groups
        if len(offsets)
    ]
