"""d_s between many paths and one law, as a bracket. At s = 1 it is W1."""

import functools
from collections.abc import Sequence

import numpy as np

from markovgen.distances.brackets import Distances
from markovgen.distances.effort import QUICK
from markovgen.distances.line import LineDistance
from markovgen.distances.measures import Box, EndKind, Points, weaker_kind
from markovgen.distances.ruler import Ruler
from markovgen.distances.stand_ins import LawStandIns
from markovgen.distances.transport import nearly_solve_transport
from markovgen.distances.witnesses import Cones
from simulators.arrays import Floats
from simulators.laws import Law
from simulators.streams import MAX_SEED

# A law that must be sampled gets draws in proportion to the path, so that their error does not bend the fitted rate.
DRAWS_PER_POINT = 64
MIN_DRAWS = 2**14
MAX_DRAWS = 2**21
SOLVE_DRAWS_PER_POINT = 3
LONGEST_SOLVED = {2: QUICK.sites // 2, 3: QUICK.sites, 4: QUICK.sites}  # by dimension. In more there is no grid


class PathDistance:
    """Holds what all paths of `n` points share. With `solve`, W1 above one dimension takes a transport solve."""

    def __init__(self, law: Law, n: int, rng: np.random.Generator, *, solve: bool = True) -> None:
        self.law = law
        self.n = n
        self.solve = solve
        draws = min(max(DRAWS_PER_POINT * n, MIN_DRAWS), MAX_DRAWS)
        self.ruler = Ruler(LawStandIns(law, draws, int(rng.integers(MAX_SEED))), n, Box.cube(law.dim), QUICK)

    def __call__(self, points: Floats, orders: Sequence[int]) -> dict[int, Distances]:
        """`points` is (paths, n, dim)."""
        distances = {}
        for s in orders:
            if s == 1 and self.law.dim == 1:
                distances[s] = self._line_w1(points)
            else:
                distances[s] = self._brackets(points, s)
        return distances

    @functools.cached_property
    def _line(self) -> LineDistance:
        return LineDistance(self.ruler.marginals[0].law, self.n)

    @functools.cached_property
    def _solve_pays(self) -> bool:
        """Against a sample of the law, a solve on a long path is coarser than a grid, at both ends."""
        longest = LONGEST_SOLVED.get(self.law.dim)
        return longest is None or self.n <= longest or self.ruler.atoms is not None

    def _line_w1(self, points: Floats) -> Distances:
        marginal = self.ruler.marginals[0]
        value = self._line(points[..., 0]).clip(0)
        error = marginal.error + self.law.error
        return Distances(value, (value - error).clip(0), value + error, weaker_kind(marginal.kind, self.law.kind))

    def _brackets(self, points: Floats, s: int) -> Distances:
        brackets = [self.ruler(Points.equal(path), s, solve=self.solve and self._solve_pays) for path in points]
        lower = np.array([bracket.lower for bracket in brackets])
        upper = np.array([bracket.upper for bracket in brackets])
        estimates = upper.copy()
        kind: EndKind = "numerical"
        for index, bracket in enumerate(brackets):
            kind = weaker_kind(kind, bracket.lower_kind, bracket.upper_kind)
            if s == 1 and bracket.transport is not None:
                estimates[index] = bracket.transport
            elif s == 1 and self.solve:  # on a long path the lower end is the nearer one
                estimates[index] = bracket.lower
        # A solve on a sample, or on capped points, gives an estimated value even between ends that need no sample.
        if s == 1 and self.solve and not (self.ruler.atoms and np.allclose(lower, upper, rtol=1e-3, atol=1e-9)):
            kind = "estimated"
        return Distances(np.clip(estimates, lower, upper), lower, upper, kind)


def mean_w1_ends(points: Floats, law: Law, rng: np.random.Generator) -> tuple[float, float]:
    """Two random numbers whose means over the draws bracket W1 between `points` and the law. Neither is a bound.

    They are the cost of transport to fresh draws, and the value of that solve's witness on other draws.
    """
    draws, fresh = np.split(law.sample(2 * SOLVE_DRAWS_PER_POINT * len(points), rng), 2)
    cost, potential = nearly_solve_transport(Points.equal(points), Points.equal(draws))
    witness = Cones(points, potential)
    return float(witness(points).mean() - witness(fresh).mean()) - law.error, cost + law.error
