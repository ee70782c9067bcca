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

DEPTH = 10  # the levels of the k-d tree
FINEST = 7  # the last level at which the ratio is smoothed
FEWEST_POINTS = 256  # kept of the law, and as many of the path
MOST_POINTS = 2**14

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
        coarser = int(math.log2(self.points.shape[1])) // 2
        return self.smoothed[max(0, level - coarser)]


@dataclass(frozen=True)
class _Split:
    """One level of the k-d tree: for each cell, its widest axis and the median along it."""

    axes: Indices
    medians: Floats


@dataclass(frozen=True)
class _Side:
    """The law or the path, thinned."""

    points: Floats
    leaves: Indices  # of those points
    moments: Floats  # of all points, before the thinning, as `_sums` gives them for each leaf


def contrast(path: Floats, law: Quadrature, rng: np.random.Generator) -> Contrast:
    """`path` is (n, inputs)."""
    n, inputs = path.shape
    visits = Quadrature(path, np.full(n, 1 / n))
    size = min(max(16 * math.isqrt(n) * inputs, FEWEST_POINTS), MOST_POINTS)
    if size >= n:  # a short path is kept whole, each point as often as the others
        size -= size % n
    samples = [side.points[_thin(side.weights, 2**DEPTH, rng)] for side in (law, visits)]
    tree = _grow_tree(np.vstack(samples))
    of_law = _compress(law, tree, size, rng)
    of_path = _compress(visits, tree, size, rng)
    points = np.concatenate([of_law.points, of_path.points])
    leaves = np.concatenate([of_law.leaves, of_path.leaves])
    order = _neighbours_together(points, leaves)
    points = points[order]
    leaves = leaves[order]
    difference = of_law.moments - of_path.moments
    smoothed = []
    for level in range(FINEST + 1):
        cells = leaves >> (DEPTH - level)
        moments = difference.reshape(2**level, -1, inputs + 1).sum(1)
        smoothed.append(_fit(points, cells, moments))
    return Contrast(points, np.where(order < size, 2.0, -2.0), smoothed)


def _compress(side: Quadrature, tree: list[_Split], size: int, rng: np.random.Generator) -> _Side:
    leaves = _leaves(side.points, tree)
    order = _neighbours_together(side.points, leaves)
    chosen = order[_thin(side.weights[order], size, rng)]
    return _Side(side.points[chosen], leaves[chosen], _sums(leaves, 2**DEPTH, side.weights, side.points))


def _neighbours_together(points: Floats, leaves: Indices) -> Indices:
    """An order of the points. On the line it is by value, which makes the thinned points the quantiles."""
    keys = points[:, 0] if points.shape[1] == 1 else leaves
    return np.argsort(keys, kind="stable")


def _thin(weights: Floats, count: int, rng: np.random.Generator) -> Indices:
    """Systematic resampling."""
    total = np.cumsum(weights)
    marks = (np.arange(count) + rng.uniform(0.01, 0.99)) * (total[-1] / count)
    return np.searchsorted(total[:-1], marks, "right")


def _grow_tree(sample: Floats) -> list[_Split]:
    cells = sample[None]
    tree = []
    for _ in range(DEPTH):
        count, size, inputs = cells.shape
        rows = np.arange(count)
        axes = cells.var(1).argmax(1)
        cells = cells[rows[:, None], cells[rows, :, axes].argsort(1)]
        below = cells[rows, size // 2 - 1, axes]
        above = cells[rows, size // 2, axes]
        tree.append(_Split(axes, (below + above) / 2))
        cells = cells.reshape(2 * count, size // 2, inputs)
    return tree


def _leaves(points: Floats, tree: list[_Split]) -> Indices:
    rows = np.arange(len(points))
    cells = np.zeros(len(points), np.intp)
    for split in tree:
        is_above = points[rows, split.axes[cells]] > split.medians[cells]
        cells = 2 * cells + is_above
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
    heights = moments[:, 0] / mass[:, 0]
    return (heights[cells] + (slopes[cells] * offsets).sum(1)).clip(-2, 2)
