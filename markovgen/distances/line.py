"""W1 on the line, exact to rounding."""

import numpy as np

from markovgen.distances.measures import Points
from simulators.arrays import Floats
from simulators.laws import LineLaw
from simulators.transitions.lines import AtomLine

BLOCK = 2**16  # corners at a time: on more, the temporaries leave the cache


class LineDistance:
    """W1 between samples of `n` points and one law, as ∫ |sample's quantile − law's quantile| du.

    The i-th smallest point meets the law's mass between the levels (i − 1)/n and i/n. Unless it lies inside that
    interval, it costs only a difference of means, so the law is evaluated for very few points of each sample.
    """

    def __init__(self, law: LineLaw, n: int) -> None:
        self.law = law
        self.levels = np.arange(n + 1) / n
        self.edges = law.quantile(self.levels)
        # ∫_0^u Q. The second term makes it right at atoms, and insensitive to the quantile's error.
        self.integrals = law.partial_mean(self.edges) - self.edges * (law.cdf(self.edges) - self.levels)
        self.interval_means = n * np.diff(self.integrals)

    def __call__(self, samples: Floats) -> Floats:
        """From (samples, n) to (samples,)."""
        x = np.sort(samples, axis=1).astype(np.float64, copy=False)
        rows, intervals = np.divmod(np.flatnonzero((self.edges[:-1] < x) & (x < self.edges[1:])), x.shape[1])
        inside = x[rows, intervals]
        costs = np.abs(np.subtract(x, self.interval_means, out=x), out=x)  # fresh memory would cost as much as the sort
        costs[rows, intervals] = x.shape[1] * (
            inside * (2 * self.law.cdf(inside) - self.levels[intervals] - self.levels[intervals + 1])
            + (self.integrals[intervals] + self.integrals[intervals + 1] - 2 * self.law.partial_mean(inside))
        )
        return costs.mean(axis=1)


def w1_between_laws(a: LineLaw, b: LineLaw) -> float:
    """∫ |F_a − F_b|, integrated exactly between the crossings that a grid of both laws' quantiles finds."""
    levels = np.linspace(0, 1, 1025)
    x = np.unique(np.r_[0, a.quantile(levels), b.quantile(levels), 1])
    gaps = a.cdf(x) - b.cdf(x)
    left = np.flatnonzero(gaps[:-1] * gaps[1:] < 0)
    x = np.sort(np.r_[x, x[left] + np.diff(x)[left] * gaps[left] / (gaps[left] - gaps[left + 1])])
    integral = x * (a.cdf(x) - b.cdf(x)) - (a.partial_mean(x) - b.partial_mean(x))
    return float(np.abs(np.diff(integral)).sum())


def sample_line(sample: Points) -> AtomLine:
    """Weighted points on the line, as a law."""
    if np.ptp(sample.weights) == 0:  # sorting is several times faster than finding the order
        return AtomLine(np.sort(sample.at[:, 0]), sample.weights)
    order = np.argsort(sample.at[:, 0])
    return AtomLine(sample.at[order, 0], sample.weights[order])


class WholeLine(LineLaw):
    """A law on [0, 1] that may be asked about any real number."""

    def __init__(self, law: LineLaw) -> None:
        self.law = law

    def cdf(self, x: Floats) -> Floats:
        return np.where(x < 0, 0.0, self.law.cdf(x.clip(0, 1)))

    def quantile(self, u: Floats) -> Floats:
        return self.law.quantile(u)

    def partial_mean(self, x: Floats) -> Floats:
        return np.where(x < 0, 0.0, self.law.partial_mean(x.clip(0, 1)))


def line_witness(sample: Points, law: LineLaw, low: float, high: float) -> tuple[float, Floats, Floats]:
    """W1 between weighted points and a law, and the corners and heights of a broken line that attains it.

    Its slope is the sign of F_law − F_sample, which can change only at a point or at the law's quantile of a level.
    """
    own = sample_line(sample)
    corners = np.unique(np.r_[low, own.points, law.quantile(np.r_[0, own.weights.cumsum()].clip(0, 1)), high])
    sizes = np.empty(len(corners) - 1)
    heights = np.zeros(len(corners))
    for first in range(0, len(sizes), BLOCK):
        x = corners[first : first + BLOCK + 1]
        last = first + BLOCK
        widths = np.diff(x)
        areas = np.diff(x * law.cdf(x) - law.partial_mean(x)) - widths * own.cdf(x[:-1])
        sizes[first:last] = np.abs(areas)
        heights[first + 1 : last + 1] = np.sign(areas) * widths
    return float(sizes.sum()), corners, heights.cumsum(out=heights)
