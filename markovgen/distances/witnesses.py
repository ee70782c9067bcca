"""Functions whose norm is at most 1 by the way they are built. Each maps (count, dim) to (count,)."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from markovgen.distances.measures import Box, EndKind
from markovgen.distances.nearest import Nearest
from simulators.arrays import Floats

Witness = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Lower:
    """The witness's mean under the first measure, less that under the second, is at least `value`."""

    value: float
    kind: EndKind
    witness: Witness


def zero(points: Floats) -> Floats:
    return np.zeros(len(points))


@dataclass(frozen=True, eq=False)
class BrokenLine:
    corners: Floats
    heights: Floats

    def __call__(self, points: Floats) -> Floats:
        return np.interp(points[:, 0], self.corners, self.heights)


@dataclass(frozen=True, eq=False)
class Additive:
    """A sum of functions of one coordinate each. Its mixed partials vanish, so its norm is the largest of theirs."""

    terms: Sequence[Witness]

    def __call__(self, points: Floats) -> Floats:
        return np.sum([term(points[:, axis, None]) for axis, term in enumerate(self.terms)], axis=0)


def clamped_knots(intervals: int, degree: int) -> Floats:
    return np.r_[np.zeros(degree), np.linspace(0, 1, intervals + 1), np.ones(degree)]


@dataclass(frozen=True, eq=False)
class Spline:
    """Tensor B-splines on equal intervals of the box."""

    box: Box
    degree: int
    coefficients: Floats

    def __call__(self, points: Floats) -> Floats:
        from scipy.interpolate import NdBSpline

        knots = tuple(clamped_knots(side - self.degree, self.degree) for side in self.coefficients.shape)
        return NdBSpline(knots, self.coefficients, self.degree)((points - self.box.low) / self.box.widths)


@dataclass(frozen=True, eq=False)
class Cones:
    """max_i (heights_i − |z − tips_i|_1), held above `floor`. It is 1-Lipschitz."""

    tips: Floats
    heights: Floats
    floor: float = -np.inf

    def __call__(self, points: Floats) -> Floats:
        return np.maximum(self.heights.max() - self._nearest(points)[0], self.floor)

    @functools.cached_property
    def _nearest(self) -> Nearest:
        return Nearest(self.tips, self.heights.max() - self.heights)
