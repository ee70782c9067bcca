"""d_s between paths and a law, as a bracket. At s = 1 it is W1."""

from collections.abc import Sequence

import numpy as np

from markovgen.core.records import Distances
from markovgen.distances.cube import CubeDistance
from markovgen.distances.line import LineDistance
from simulators.arrays import Floats
from simulators.laws import Law


class PathDistance:
    """Holds what all paths of `n` points share."""

    def __init__(self, law: Law, n: int, rng: np.random.Generator) -> None:
        self.law = law
        self.lines = [LineDistance(marginal, n) for marginal in law.marginals() or ()]
        self.cube = None if law.dim == 1 and self.lines else CubeDistance(law, rng)

    def __call__(self, points: Floats, orders: Sequence[int]) -> dict[int, Distances]:
        """`points` is (paths, n, dim)."""
        w1 = self._w1(points)
        if tuple(orders) == (1,):
            return {1: w1}
        # d_s falls with s, so W1 is its upper end.
        smooth = Distances(w1.value, np.minimum(mean_difference(points, self.law), w1.value), w1.upper, w1.kind)
        return {s: w1 if s == 1 else smooth for s in orders}

    def _w1(self, points: Floats) -> Distances:
        # In ℓ1, a coupling costs the sum of what it costs in each coordinate.
        by_coordinate = sum((line(points[..., i]) for i, line in enumerate(self.lines)), np.zeros(len(points)))
        if self.cube is None:
            return Distances(by_coordinate, by_coordinate, by_coordinate, "numerical")
        value, lower, upper = np.array([self.cube(path) for path in points]).T
        lower = np.maximum(lower, by_coordinate)
        upper = np.clip(upper, lower, self.law.dim)
        return Distances(np.clip(value, lower, upper), lower, upper, "estimated")


def mean_difference(points: Floats, law: Law) -> Floats:
    """A lower end of d_s for every s, since a sum of ± coordinates has norm 1. It is 0 if the means are not known."""
    means = [float(marginal.partial_mean(np.ones(1))[0]) for marginal in law.marginals() or ()]
    return np.abs(points.mean(axis=1) - means).sum(axis=1) if means else np.zeros(len(points))
