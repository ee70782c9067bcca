"""Laws on [0, 1], and the small tools that several families of laws share."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulators.angle_law import REACH
from simulators.arrays import Floats
from simulators.laws import LineLaw

SETTLED = 1e-15  # a law this close to the stationary one is replaced by it, so that equal laws share work


@dataclass(frozen=True, eq=False)
class TableLine(LineLaw):
    """The law whose distribution function joins the points (x, level) by straight lines, from level 0 to 1."""

    x: Floats
    levels: Floats

    def cdf(self, x: Floats) -> Floats:
        return np.interp(x, self.x, self.levels)

    def quantile(self, u: Floats) -> Floats:
        return np.interp(u, self.levels, self.x)

    def partial_mean(self, x: Floats) -> Floats:
        x = np.clip(x, self.x[0], self.x[-1])
        piece = np.searchsorted(self.x, x, side="right") - 1
        return self._means[piece] + (self.cdf(x) - self.levels[piece]) * (x + self.x[piece]) / 2

    def gap(self, other: "TableLine") -> float:
        """At least W1 to another table, and close to it."""
        x = np.union1d(self.x, other.x)
        heights = np.abs(self.cdf(x) - other.cdf(x))
        return float(np.diff(x) @ (heights[1:] + heights[:-1]) / 2)

    @functools.cached_property
    def _means(self) -> Floats:
        return np.r_[0.0, np.cumsum(np.diff(self.levels) * (self.x[1:] + self.x[:-1]) / 2)]


def table_line(x: Floats, levels: Floats) -> TableLine:
    """From a rising table that rounding may have left with ties, or with levels not quite in order."""
    last_of_tie = np.r_[np.diff(x) > 0, True]
    x = x[last_of_tie]
    levels = np.maximum.accumulate(np.clip(levels, 0, 1))[last_of_tie]
    just_before = np.nextafter(x[0], -1) if x[0] > 1e-200 else -1e-200
    return TableLine(np.r_[just_before, x], np.r_[0.0, levels[:-1], 1.0])


@dataclass(frozen=True, eq=False)
class AtomLine(LineLaw):
    """Weights on points that are in rising order."""

    points: Floats
    weights: Floats

    def cdf(self, x: Floats) -> Floats:
        return self._masses_below[self._counts(x)]

    def quantile(self, u: Floats) -> Floats:
        return self.points[np.searchsorted(self._masses_below[1:-1], u)]

    def partial_mean(self, x: Floats) -> Floats:
        return self._moments_below[self._counts(x)]

    def _counts(self, x: Floats) -> NDArray[np.intp]:
        """The number of points up to each x. Only the stretch that x spans is searched, which may fit in the cache."""
        low = np.fmin.reduce(x, axis=None, initial=np.inf)
        high = np.max(x, initial=-np.inf)
        first, last = np.searchsorted(self.points, (low, high), side="right")
        return first + np.searchsorted(self.points[first:last], x, side="right")

    @functools.cached_property
    def _masses_below(self) -> Floats:
        """Below each point, and in all."""
        return np.r_[0.0, self.weights.cumsum()]

    @functools.cached_property
    def _moments_below(self) -> Floats:
        return np.r_[0.0, (self.weights * self.points).cumsum()]


def invert(line: LineLaw, grid: Floats, u: Floats) -> Floats:
    """The quantiles of a smooth law that lives on `grid`: read off a table, then one step of false position."""
    levels = np.maximum.accumulate(line.cdf(grid))
    piece = np.clip(np.searchsorted(levels, u) - 1, 0, len(grid) - 2)
    low = grid[piece]
    high = grid[piece + 1]
    slope = np.maximum(levels[piece + 1] - levels[piece], 1e-100) / (high - low)
    x = np.clip(low + (u - levels[piece]) / slope, low, high)
    return np.clip(x + (u - line.cdf(x)) / slope, low, high)


def mean_gap(line: LineLaw, x: float) -> float:
    """E|X − x|."""
    at = np.array([x, 1.0])
    below, mean = line.partial_mean(at)
    return float(x * (2 * line.cdf(at)[0] - 1) + mean - 2 * below)


def normal_reach(nodes: int) -> float:
    """How far out a rule for a normal law goes. With few nodes, finer spacing is worth more than the tails."""
    return min(REACH, 1.1 * math.sqrt(nodes))


def normal_rule(nodes: int) -> tuple[Floats, Floats]:
    """The trapezoid rule for a standard normal law, which converges geometrically."""
    z = normal_reach(nodes) * ((2 * np.arange(nodes) + 1) / nodes - 1)
    weights = np.exp(-z * z / 2)
    return z, weights / weights.sum()


@functools.lru_cache(maxsize=32)
def beta_rule(a: float, b: float, nodes: int) -> tuple[Floats, Floats]:
    """Gauss's rule for the law Beta(a, b)."""
    from scipy.special import roots_jacobi

    with np.errstate(invalid="ignore", divide="ignore"):  # SciPy evaluates, then discards, a 0/0 when a + b = 1
        roots, weights = roots_jacobi(nodes, b - 1, a - 1)
    return (roots + 1) / 2, weights / weights.sum()


def panel_rule(low: float, high: float, width: float) -> tuple[Floats, Floats]:
    """Gauss's rule for length on panels of at most this width. It is exact to rounding for waves of period width/4."""
    edges = np.linspace(low, high, math.ceil((high - low) / width) + 1)
    unit, shares = beta_rule(1.0, 1.0, 24)
    return (edges[:-1, None] + np.outer(np.diff(edges), unit)).ravel(), np.outer(np.diff(edges), shares).ravel()


def settled(kappa: float, t: float, size: float = 1.0) -> bool:
    """Whether size·κ^t is below rounding."""
    return size * kappa**t < SETTLED
