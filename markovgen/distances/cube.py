"""W1 between points and a law in more than one dimension, where an exact solve on all points would take minutes."""

import math

import numpy as np
from scipy.spatial import KDTree

from markovgen.distances.transport import transport_cost
from simulators.arrays import Floats
from simulators.laws import Law

MAX_POINTS = 1024  # on each side of a solve
LAW_SAMPLES = 2**15
WITNESS_SAMPLES = 2**12
MISS = 1e-4  # the chance that either end is wrong through sampling
MISS_ERRORS = 3.72  # the same, in standard errors


class CubeDistance:
    """The law is replaced by a large sample, moved onto a few of its own points, the sites. So is a long path.

    Each move changes W1 by no more than it costs, so the upper end adds those costs, and the sample's own error.
    """

    def __init__(self, law: Law, rng: np.random.Generator) -> None:
        self.sample = law.sample(LAW_SAMPLES, rng)
        self.sites = KDTree(np.unique(self.sample[:MAX_POINTS], axis=0))
        self.points, self.weights, moved = self._to_sites(self.sample)
        # W1 to the law is at most the mean of W1 to a sample (Jensen), which is concentrated (McDiarmid).
        self.error = moved + law.random_dim * math.sqrt(-math.log(MISS) / (2 * LAW_SAMPLES))

    def __call__(self, points: Floats) -> tuple[float, float, float]:
        """An estimate, a lower end and an upper end."""
        kept, weights, moved = self._to_sites(points) if len(points) > MAX_POINTS else (points, None, 0.0)
        cost = transport_cost(kept, self.points, weights, self.weights)
        # The distance to the nearest of `points` is 1-Lipschitz and zero on them, so its mean is a lower end.
        witness = KDTree(points).query(self.sample[-WITNESS_SAMPLES:], p=1)[0]
        lower = witness.mean() - MISS_ERRORS * witness.std(ddof=1) / math.sqrt(WITNESS_SAMPLES)
        return cost, max(lower, 0.0), cost + moved + self.error

    def _to_sites(self, points: Floats) -> tuple[Floats, Floats, float]:
        distances, nearest = self.sites.query(points, p=1)
        used, counts = np.unique(nearest, return_counts=True)
        return self.sites.data[used], counts / len(points), float(distances.mean())
