"""W1 in more than one dimension by an exact solve, on as many points as one solve can take."""

from dataclasses import replace

import numpy as np

from markovgen.distances.measures import Points, StandIn
from markovgen.distances.nearest import Nearest
from markovgen.distances.transport import nearly_solve_transport, solve_transport
from markovgen.distances.witnesses import Cones, Lower, zero

MAX_WITNESSED = 2**17  # on more points than this, a witness from the sites is slow and misses most of W1
MAX_WITNESSED_DIM = 8
PROBES = 1021  # points that are enough to judge by


class CubeDistance:
    """If there are too many pairs, the stand-in is moved onto a few of its own points, the sites. So is a long path.

    Each move changes W1 by no more than it costs, so the upper end adds those costs, and the stand-in's own error.
    """

    def __init__(self, stand_in: StandIn, n: int, sites: int, pairs: int) -> None:
        self.stand_in = stand_in
        self.sites = sites
        self.pairs = pairs
        self.kept = stand_in.factors[0]
        self.error = stand_in.excess()
        if len(self.kept) > sites and (stand_in.fresh or n * len(self.kept) > pairs):
            chosen = _some(self.kept, sites)
            self.kept, moved = _move(self.kept, chosen)
            self.error += moved
            self.pairs = min(pairs, 2 * sites**2)  # the solve is no longer exact, so the largest one is not worth it
            # In many dimensions, moving costs more than noise.
            if stand_in.fresh and stand_in.excess(sites) < self.error:
                self.kept = chosen
                self.error = stand_in.excess(sites)

    def __call__(self, points: Points) -> tuple[float, Lower, float]:
        """An estimate, a lower end and an upper end."""
        kept = points
        moved = 0.0
        if len(points) * len(self.kept) > self.pairs:
            kept, moved = _move(points, self._sites_for(points))
        if self.stand_in.fresh:  # a sample's own error is far above what an exact solve would gain
            cost, potential = nearly_solve_transport(kept, self.kept)
        else:
            cost, potential = solve_transport(kept.at, self.kept.at, kept.weights, self.kept.weights)
        witness = Cones(kept.at, potential)
        lower = Lower(0.0, self.stand_in.kind, zero)
        if kept is points or self._sites_give_a_witness(points):
            lower = cone_lower(witness, float(points.weights @ witness(points.at)), self.stand_in)
        return cost, lower, cost + moved + self.error

    def _sites_give_a_witness(self, points: Points) -> bool:
        """In many dimensions the sites are too far apart for one that `nearest_lower` does not beat."""
        few = len(points) + len(self.stand_in.factors[0]) <= MAX_WITNESSED
        return few and (self.stand_in.fresh is None or points.at.shape[1] <= MAX_WITNESSED_DIM)

    def _sites_for(self, points: Points) -> Points:
        """Sharing the stand-in's sites leaves the least noise, unless the two measures lie apart."""
        if len(points) <= 2 * self.sites:
            return self.kept
        own = _some(points, self.sites)
        probes = Points.equal(points.at[1 :: max(len(points) // PROBES, 1)])
        _, to_shared = _move(probes, self.kept)
        _, to_own = _move(probes, own)
        return own if to_shared > 1.5 * to_own else self.kept


def nearest_lower(points: Points, stand_in: StandIn) -> Lower:
    """Minus the distance to the nearest of `points` is a witness that needs no solve. It sees the smallest scales."""
    return cone_lower(Cones(points.at, np.zeros(len(points))), 0.0, stand_in)


def cone_lower(witness: Cones, own_mean: float, stand_in: StandIn) -> Lower:
    first = stand_in.factors[0]
    if stand_in.fresh is None:
        return Lower(own_mean - float(first.weights @ witness(first.at)) - stand_in.error, stand_in.kind, witness)
    # A floor narrows the range that the sampling error depends on, and can only raise the first mean.
    witness = replace(witness, floor=float(witness(first.at[:PROBES]).min()))
    values = witness(stand_in.fresh.at)
    error = stand_in.mean_error(float(values.var()), float(witness.heights.max()) - witness.floor)
    return Lower(own_mean - float(values.mean()) - error, stand_in.kind, witness)


def _some(points: Points, count: int) -> Points:
    return Points.equal(points.at[np.linspace(0, len(points) - 1, count).astype(int)]).merged()


def _move(points: Points, sites: Points) -> tuple[Points, float]:
    distances, nearest = Nearest(sites.at)(points.at)
    weights = np.bincount(nearest, points.weights, len(sites)).astype(float)
    return Points(sites.at[weights > 0], weights[weights > 0]), float(points.weights @ distances)
