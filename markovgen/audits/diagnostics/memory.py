"""How fast a series forgets: its lag-1 correlation, κ and effective sample size, each with a 95% interval."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import stdtrit

from markovgen.audits.diagnostics.autoregression import Orders, Rows, lagged, longest_order, standardised, with_constant
from markovgen.audits.diagnostics.spectrum import uniform_scores
from markovgen.audits.records import MemoryEstimate
from simulators.arrays import Floats

RESAMPLES = 200
MOST_BLOCKS = 40
DEGREE = 3  # of the polynomials in the ranks, which catch memory that is not linear
UNIT_ROOT_LEVEL = 0.001  # a random walk must hardly ever pass for a series that forgets


@dataclass(frozen=True)
class Memory:
    kappa: MemoryEstimate
    effective_size: MemoryEstimate
    unit_root_p: float  # small if the series returns to a level

    @property
    def forgets(self) -> bool:
        return self.unit_root_p < UNIT_ROOT_LEVEL


class BlockSums:
    """Sums of products of some columns, over the whole and over block-bootstrap resamples of the rows."""

    def __init__(self, rows: Rows, columns: Callable[[Rows], Floats], stream: np.random.Generator) -> None:
        self.count = int(np.clip(math.sqrt(len(rows)), 4, MOST_BLOCKS))
        parts = (columns(block) for block in np.array_split(rows, self.count))
        sums = np.stack([part.T @ part for part in parts])
        uses = stream.multinomial(self.count, np.full(self.count, 1 / self.count), RESAMPLES)
        self.whole = sums.sum(axis=0)
        self.resampled = np.tensordot(uses, sums, 1)

    def estimate(self, statistic: Callable[[Floats], Floats], least_error: float = 0.0) -> MemoryEstimate:
        """`statistic` maps a stack of matrices of sums to one number each."""
        value = float(statistic(self.whole[None])[0])
        error = float(np.std(statistic(self.resampled), ddof=1)) * math.sqrt(self.count / (self.count - 1))
        half = stdtrit(self.count - 1, 0.975) * max(error, least_error)
        return MemoryEstimate(value, value - half, value + half)


def lag_one_correlation(column: Floats, runs: Rows, stream: np.random.Generator) -> MemoryEstimate:
    """Over the pairs of neighbouring values that are both present. The interval is taken on Fisher's scale."""
    column = standardised(column)
    rows = np.flatnonzero(runs > 1)

    def fisher(sums: Floats) -> Floats:
        centred = sums[:, 1:, 1:] - sums[:, 1:, :1] * sums[:, :1, 1:] / sums[:, :1, :1]
        correlation = centred[:, 0, 1] / np.sqrt(np.maximum(centred[:, 0, 0] * centred[:, 1, 1], 1e-200))
        return np.arctanh(np.clip(correlation, -1 + 1e-15, 1 - 1e-15))

    blocks = BlockSums(rows, lambda block: with_constant(np.c_[column[block - 1], column[block]]), stream)
    z = blocks.estimate(fisher, len(rows) ** -0.5)
    return MemoryEstimate(math.tanh(z.value), math.tanh(z.lower), math.tanh(z.upper))


def memory(column: Floats, runs: Rows, orders: Orders, stream: np.random.Generator) -> Memory:
    """κ is the slowest decay found, by a linear autoregression or among polynomials of the ranks.

    A chain that contracts at rate κ lets no smooth function decay more slowly, so this estimates κ from below.
    """
    column = standardised(column)
    present = np.isfinite(column)
    size, p = _size_and_unit_root(column, runs, orders.akaike, stream)
    sizes = [size]
    if orders.schwarz != orders.akaike:  # an order that fits by luck must not be enough to reject a unit root
        sparer, sparer_p = _size_and_unit_root(column, runs, orders.schwarz, stream)
        sizes.append(sparer)
        p = max(p, sparer_p)
    if longest_order(runs, 1, orders.akaike + 1) > orders.akaike:
        longer, _ = _size_and_unit_root(column, runs, orders.akaike + 1, stream.spawn(1)[0])
        sizes.append(longer)
    # The bootstrap takes the order as known. An interval at the chosen order alone holds about 88% of the time.
    size = MemoryEstimate(size.value, min(each.lower for each in sizes), max(each.upper for each in sizes))
    features = np.full((len(column), DEGREE), np.nan)
    features[present] = legvander(2 * uniform_scores(column[present]) - 1, DEGREE)[:, 1:]
    kappa = slowest(decay(column[:, None], runs, orders.schwarz, stream), decay(features, runs, 1, stream))
    if p >= 0.025:  # the bootstrap is too sure of itself near a unit root
        kappa = MemoryEstimate(kappa.value, kappa.lower, 1.0)
        size = MemoryEstimate(size.value, 1.0, size.upper)
    return Memory(kappa, size, p)


def decay(values: Floats, runs: Rows, order: int, stream: np.random.Generator) -> MemoryEstimate:
    """The largest modulus among the roots of an autoregression of these columns."""
    rows = np.flatnonzero(runs > order)
    values = standardised(values)
    width = order * values.shape[1]

    def radius(sums: Floats) -> Floats:
        companion = np.repeat(np.eye(width, k=-values.shape[1])[None], len(sums), axis=0)
        companion[:, : values.shape[1]] = _weights(sums, 1 + width)[:, 1:].transpose(0, 2, 1)
        return np.abs(np.linalg.eigvals(companion)).max(axis=1)

    blocks = BlockSums(rows, lambda block: np.c_[with_constant(lagged(values, block, order)), values[block]], stream)
    value = min(float(radius(blocks.whole[None])[0]), 1.0)
    interval = blocks.estimate(radius, math.sqrt((1 - value**2) / len(rows)))
    bias = (1 + 3 * value) / len(rows)  # least squares is low by this much at order 1
    noise = (2.5 + math.sqrt(width)) / math.sqrt(len(rows))  # independent values give a largest root up to this
    lower = float(np.clip(interval.lower, 0, value)) if value > noise else 0.0
    return MemoryEstimate(value, lower, min(1.0, interval.upper + bias))


def slowest(*rates: MemoryEstimate) -> MemoryEstimate:
    """The largest rate. Its interval reaches as high as any of theirs."""
    top = max(rates, key=lambda rate: rate.value)
    return MemoryEstimate(top.value, top.lower, max(rate.upper for rate in rates))


def _size_and_unit_root(
    column: Floats, runs: Rows, order: int, stream: np.random.Generator
) -> tuple[MemoryEstimate, float]:
    """n times the variance over the long-run variance, and the augmented Dickey–Fuller test, from one regression."""
    from statsmodels.tsa.adfvalues import mackinnonp

    rows = np.flatnonzero(runs > order)
    n = int(np.count_nonzero(runs))

    def parts(sums: Floats) -> tuple[Floats, Floats, Floats]:
        """The pull towards the mean in one step, the variance of the noise, and that of the values."""
        weights = _weights(sums, order + 1)[..., 0]
        count = sums[:, 0, 0]
        noise = (sums[:, -1, -1] - np.sum(weights * sums[:, :-1, -1], axis=1)) / (count - order - 1)
        variance = sums[:, -1, -1] / count - (sums[:, 0, -1] / count) ** 2
        return 1 - weights[:, 1:].sum(axis=1), np.maximum(noise, 1e-12), variance

    def log_size(sums: Floats) -> Floats:
        pull, noise, variance = parts(sums)
        return np.log(np.maximum(n * variance * np.maximum(pull, 0) ** 2 / noise, 1))

    blocks = BlockSums(rows, lambda block: np.c_[with_constant(lagged(column, block, order)), column[block]], stream)
    logs = blocks.estimate(log_size, 2 / math.sqrt(len(rows)))
    size = MemoryEstimate(*(math.exp(np.clip(log, 0, 50)) for log in (logs.value, logs.lower, logs.upper)))
    (pull,), (noise,), _ = parts(blocks.whole[None])
    error = math.sqrt(noise * max(np.linalg.pinv(blocks.whole[:-1, :-1], rcond=1e-12)[1:, 1:].sum(), 1e-200))
    # Without noise the pull is rounding over rounding, and a straight line would pass.
    return size, 1.0 if pull < 1e-7 else float(mackinnonp(-pull / error, "c"))


def _weights(sums: Floats, inputs: int) -> Floats:
    """Of the later columns on the first `inputs`."""
    return np.linalg.pinv(sums[:, :inputs, :inputs], rcond=1e-12, hermitian=True) @ sums[:, :inputs, inputs:]
