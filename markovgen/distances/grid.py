"""Both ends of d_s from a grid, in time linear in the number of points. docs/theory/distances.md derives them."""

import functools

import numpy as np

from markovgen.distances import kernels
from markovgen.distances.effort import Effort
from markovgen.distances.measures import EPSILON, Box, Points, StandIn
from markovgen.distances.programme import Programme
from markovgen.distances.witnesses import Lower, Spline, clamped_knots
from simulators.arrays import Floats


class GridUpper:
    """Interpolate a test function from nodes. Its differences there are bounded like its derivatives."""

    def __init__(self, stand_in: StandIn, box: Box, order: int, intervals: int, effort: Effort) -> None:
        self.box = box
        self.order = order
        self.intervals = intervals
        self.programme = _node_programme(tuple(box.widths), order, intervals)
        self.steps = effort.steps("flows", self.programme.entries, order)
        self.masses, self.error = self._deposit(stand_in.factors)
        self.error += stand_in.excess()
        if stand_in.coarse:
            self.error += self.programme.upper(self.masses - self._deposit((stand_in.coarse,))[0], self.steps)

    def __call__(self, points: Points) -> float:
        masses, error = self._deposit((points,))
        return self.programme.upper(masses - self.masses, self.steps) + error + self.error

    def _deposit(self, factors: tuple[Points, ...]) -> tuple[Floats, float]:
        masses, remainder, spread = deposit(factors, self.box, self.intervals, self.order, spline=False)
        return masses, remainder + EPSILON * sum(map(len, factors)) * spread * self.programme.diameter


class GridLower:
    """A spline's derivative is a weighted mean of differences of its coefficients, so those bound its norm."""

    def __init__(self, stand_in: StandIn, box: Box, s: int, degree: int, intervals: int, effort: Effort) -> None:
        self.stand_in = stand_in
        self.box = box
        self.degree = degree
        self.intervals = intervals
        self.programme = _spline_programme(tuple(box.widths), s, degree, intervals)
        self.steps = effort.steps("function", self.programme.entries, s)
        self.masses = self._deposit(stand_in.factors)
        self.error = stand_in.error
        self.fresh = self._deposit((stand_in.fresh,)) if stand_in.fresh else None
        if stand_in.coarse:
            self.error += self.programme.upper(self.masses - self._deposit((stand_in.coarse,)), self.steps)
        # On the line a straight witness is often the best, and the iteration only approaches it.
        self.straight = [np.r_[0, self.programme.gaps[0].cumsum()]] if len(box.low) == 1 else []

    def __call__(self, points: Points) -> Lower:
        own = self._deposit((points,))
        masses = own - self.masses
        best = 0.0
        function = np.zeros(len(masses))
        for proposal in (self.programme.propose(masses, self.steps)[0], *self.straight):
            norm = self.programme.norm(proposal)
            if not norm > 0:
                continue
            gain = float(masses @ proposal) / norm
            if abs(gain) > abs(best):
                best = gain
                function = proposal * (np.sign(gain) / norm)
        value = abs(best)
        if self.fresh is not None:  # the witness was fitted to the first sample, which flatters it
            mean = self.fresh @ function
            # B-splines are weights that sum to 1, so the spline varies no more than its coefficients.
            variance = float(self.fresh @ (function - mean) ** 2)
            value = float(own @ function - mean) - self.stand_in.mean_error(variance, float(np.ptp(function)))
        witness = Spline(self.box, self.degree, function.reshape(self.programme.shape))
        return Lower(value - self.error, self.stand_in.kind, witness)

    def _deposit(self, factors: tuple[Points, ...]) -> Floats:
        return deposit(factors, self.box, self.intervals, self.degree + 1, spline=True)[0]


def deposit(
    factors: tuple[Points, ...], box: Box, intervals: int, stencil: int, *, spline: bool
) -> tuple[Floats, float, float]:
    """A product measure's integral of each basis function, of the remainder, and of the sum of the absolute values."""
    masses = np.ones(1)
    remainder = 0.0
    spread = 1.0
    axis = 0
    for factor in factors:
        dim = factor.at.shape[1]
        side = intervals + stencil - 1 if spline else intervals + 1
        part = np.zeros(side**dim)
        low = box.low[axis : axis + dim]
        steps = box.widths[axis : axis + dim] / intervals
        at, weights = (np.require(array, float, ["C", "W"]) for array in (factor.at, factor.weights))
        cost, growth = kernels.deposit(at, weights, low, steps, intervals, stencil, spline, part)
        masses = np.multiply.outer(masses, part).ravel()
        remainder = remainder + spread * cost
        spread = spread * growth
        axis = axis + dim
    return masses, remainder, spread


@functools.lru_cache(maxsize=8)
def _node_programme(widths: tuple[float, ...], order: int, intervals: int) -> Programme:
    factors = []
    for width in widths:
        factors.append([np.full(intervals - j, intervals / width) for j in range(order)])
    return Programme(factors, order, "flows")


@functools.lru_cache(maxsize=8)
def _spline_programme(widths: tuple[float, ...], s: int, degree: int, intervals: int) -> Programme:
    knots = clamped_knots(intervals, degree)
    count = intervals + degree
    on_unit_side = []
    for j in range(degree):
        spans = knots[degree + 1 : count + degree - j] - knots[j + 1 : count]
        on_unit_side.append((degree - j) / spans)
    factors = []
    for width in widths:
        factors.append([factor / width for factor in on_unit_side])
    return Programme(factors, s, "function")
