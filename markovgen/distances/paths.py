"""d_s between many paths and one law, as a bracket. At s = 1 it is W1."""

import functools
from collections.abc import Sequence

import numpy as np

from markovgen.distances.brackets import Distances
from markovgen.distances.effort import QUICK
from markovgen.distances.line import LineDistance
from markovgen.distances.measures import Box, Points
from markovgen.distances.ruler import Bracket, Ruler
from markovgen.distances.stand_ins import LawStandIns
from markovgen.distances.transport import solve_transport
from markovgen.distances.witnesses import Cones
from simulators.arrays import Floats
from simulators.laws import Law
from simulators.streams import MAX_SEED

# A law that must be sampled gets draws in proportion to the path, so that their error does not bend the fitted rate.
DRAWS_PER_POINT, MIN_DRAWS, MAX_DRAWS = 64, 2**14, 2**21
SOLVE_DRAWS_PER_POINT = 3


class PathDistance:
    """Holds what all paths of `n` points share. With `solve`, W1 above one dimension takes a transport solve."""

    def __init__(self, law: Law, n: int, rng: np.random.Generator, *, solve: bool = True) -> None:
        self.law, self.n, self.solve = law, n, solve
        draws = min(max(DRAWS_PER_POINT * n, MIN_DRAWS), MAX_DRAWS)
        self.ruler = Ruler(LawStandIns(law, draws, int(rng.integers(MAX_SEED))), n, Box.cube(law.dim), QUICK)

    def __call__(self, points: Floats, orders: Sequence[int]) -> dict[int, Distances]:
        """`points` is (paths, n, dim)."""
        return {s: self._line_w1(points) if s == self.law.dim == 1 else self._brackets(points, s) for s in orders}

    @functools.cached_property
    def _line(self) -> LineDistance:
        return LineDistance(self.ruler.lines[0][0], self.n)

    def _line_w1(self, points: Floats) -> Distances:
        _, error, kind = self.ruler.lines[0]
        value, error = self._line(points[..., 0]).clip(0), error + self.law.error
        return Distances(value, (value - error).clip(0), value + error, kind if kind == "estimated" else self.law.kind)

    def _brackets(self, points: Floats, s: int) -> Distances:
        found: list[Bracket] = [self.ruler(Points.equal(path), s, solve=self.solve) for path in points]
        lower, upper = np.array([(bracket.lower, bracket.upper) for bracket in found]).T
        estimates = [bracket.upper if s > 1 or bracket.transport is None else bracket.transport for bracket in found]
        # A solve on a sample, or on capped points, gives an estimated value even between ends that need no sample.
        rough = s == 1 and self.solve and not (self.ruler.atoms and np.allclose(lower, upper, rtol=1e-3, atol=1e-9))
        estimated = rough or any("estimated" in (bracket.lower_kind, bracket.upper_kind) for bracket in found)
        return Distances(np.clip(estimates, lower, upper), lower, upper, "estimated" if estimated else "numerical")


def mean_w1_ends(points: Floats, law: Law, rng: np.random.Generator) -> tuple[float, float]:
    """Two random numbers whose means over the draws bracket W1 between `points` and the law. Neither is a bound.

    They are the cost of transport to fresh draws, and the value of that solve's witness on other draws.
    """
    draws, fresh = np.split(law.sample(2 * SOLVE_DRAWS_PER_POINT * len(points), rng), 2)
    cost, potential = solve_transport(points, draws)
    witness = Cones(points, potential)
    return float(witness(points).mean() - witness(fresh).mean()) - law.error, cost + law.error
