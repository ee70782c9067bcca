"""A law minus a path, compressed to a few thousand points for an adversary to train on.

Nothing here is reported, so an error of compression can weaken an adversary but not falsify its gap.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from simulators.arrays import Floats
from simulators.laws import Quadrature

DEPTH, FINEST = 10, 7  # the levels of the k-d tree, and the last at which the ratio is smoothed
FEWEST_POINTS, MOST_POINTS = 256, 2**14  # on each side

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Contrast:
    """The gap R − R^(N) of a loss g is about the mean of `ratio`·g over `points`.

    The ratio is the density of law − path against their even mixture: 2 at the law's points and −2 at the path's.
    A batch of those would drown a gap of order 1/√N in noise. `smoothed[level]` is the ratio fitted by a linear
    function in each of 2^level cells, from the whole path. It falls like the gap, so its noise does too.
    """

    points: Floats  # (count, inputs), neighbours together, so that an even stride is a stratified sample
    ratio: Floats
    smoothed: list[Floats]

    def at(self, level: int) -> Floats:
        """The smoothed ratio, on fewer cells in more dimensions, where each cell fits more slopes."""
        return self.smoothed[max(0, level - int(math.log2(self.points.shape[1])) // 2)]


def contrast(path: Floats, law: Quadrature, rng: np.random.Generator) -> Contrast:
    """`path` is (n, inputs)."""
    n, inputs = path.shape
    sides = law, Quadrature(path, np.full(n, 1 / n))
    size = min(max(16 * math.isqrt(n) * inputs, FEWEST_POINTS), MOST_POINTS)
    size = size // n * n or size  # a short path is kept whole, each point as often as the others
    splits = _splits(np.vstack([side.points[_thin(side.weights, 2**DEPTH, rng)] for side in sides]))
    kept, moments = [], []
    for side in sides:
        leaves = _leaves(side.points, splits)
        # On the line, sorting by value makes the thinned points the quantiles.
        order = np.argsort(side.points[:, 0] if inputs == 1 else leaves, kind="stable")
        chosen = order[_thin(side.weights[order], size, rng)]
        kept.append((side.points[chosen], leaves[chosen]))
        moments.append(_sums(leaves, 2**DEPTH, side.weights, side.points))
    points, leaves = map(np.concatenate, zip(*kept, strict=True))
    order = np.argsort(points[:, 0] if inputs == 1 else leaves, kind="stable")
    points, leaves, difference = points[order], leaves[order], moments[0] - moments[1]
    smoothed = [
        _fit(points, leaves >> (DEPTH - level), difference.reshape(2**level, -1, inputs + 1).sum(1))
        for level in range(FINEST + 1)
    ]
    return Contrast(points, np.where(order < size, 2.0, -2.0), smoothed)


def _thin(weights: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Systematic resampling."""
    total = np.cumsum(weights)
    return np.searchsorted(total[:-1], (np.arange(count) + rng.uniform(0.01, 0.99)) * (total[-1] / count), "right")


def _splits(sample: Floats) -> list[tuple[Indices, Floats]]:
    """For each level of the tree, each cell's widest axis and the median along it."""
    cells, splits = sample[None], []
    for _ in range(DEPTH):
        count, size, inputs = cells.shape
        rows, axes = np.arange(count), cells.var(1).argmax(1)
        cells = cells[rows[:, None], cells[rows, :, axes].argsort(1)]
        splits.append((axes, (cells[rows, size // 2 - 1, axes] + cells[rows, size // 2, axes]) / 2))
        cells = cells.reshape(2 * count, size // 2, inputs)
    return splits


def _leaves(points: Floats, splits: list[tuple[Indices, Floats]]) -> Indices:
    rows, cells = np.arange(len(points)), np.zeros(len(points), np.intp)
    for axes, medians in splits:
        cells = 2 * cells + (points[rows, axes[cells]] > medians[cells])
    return cells


def _sums(cells: Indices, count: int, weights: Floats, values: Floats) -> Floats:
    """For each cell, its weight and then its weighted sum of `values`."""
    members = sparse.csc_array((weights, cells, np.arange(len(cells) + 1)), shape=(count, len(cells)))
    return np.column_stack([np.bincount(cells, weights, count), members @ values])


def _fit(points: Floats, cells: Indices, moments: Floats) -> Floats:
    """The density with each cell's signed mass and first `moments`, taking its coordinates as uncorrelated."""
    shares = np.full(len(points), 1 / len(points))
    sums = _sums(cells, len(moments), shares, points)
    mass = np.maximum(sums[:, :1], shares[0])
    centres = sums[:, 1:] / mass
    offsets = points - centres[cells]
    spread = _sums(cells, len(moments), shares, offsets**2)[:, 1:]
    slopes = (moments[:, 1:] - moments[:, :1] * centres) / (spread + 1e-12)
    return ((moments[:, 0] / mass[:, 0])[cells] + (slopes[cells] * offsets).sum(1)).clip(-2, 2)
