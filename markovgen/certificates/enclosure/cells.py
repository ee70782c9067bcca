"""Split the cube until the Taylor models of g are good enough wherever it matters."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates.enclosure.budget import PLANS, afford, batch_size
from markovgen.certificates.enclosure.extremes import Supremum, cell_suprema
from markovgen.certificates.enclosure.network import Network
from markovgen.certificates.enclosure.rounding import TINY
from markovgen.certificates.enclosure.taylor import Taylor
from simulators.arrays import Floats

Ints = NDArray[np.intp]

SHARE = 0.01  # how closely each supremum is sought
MEAN_SHARE = 0.003  # the error that any cell may keep, as a share of the mean of g, for the polynomial's sake
NARROWEST = 2.0**-48  # the ends of a cell this narrow are still exact
TRIALS = 8


@dataclass(frozen=True)
class Cells:
    """Boxes that tile the cube. The last axis of each array runs over them."""

    centres: Floats
    halves: Floats
    models: Floats
    uppers: Floats  # a row for each supremum
    errors: Floats  # the part of each upper end that a smaller cell would remove
    stalls: Floats  # one row: the bisections since the error last fell, which it stops doing once it is all rounding

    def replace(self, gone: Ints, new: "Cells") -> "Cells":
        pairs = zip(vars(self).values(), vars(new).values(), strict=True)
        return Cells(*(np.concatenate([np.delete(old, gone, axis=1), added], axis=1) for old, added in pairs))

    @property
    def mean(self) -> float:
        """Roughly the mean of g over the cells where it is known."""
        known = self.errors[0] < np.inf
        volumes = self.halves[:, known].prod(0)
        return float((np.abs(self.models[0, known]) * volumes).sum() / volumes.sum()) if known.any() else 0.0


class Search:
    """The suprema are those of g, of −g, and of the partials of each order."""

    def __init__(self, network: Network, order: int, least: float, effort: float, late: Callable[[], bool]) -> None:
        self.network, self.late, self.plan = network, late, PLANS[network.inputs]
        self.basis, self.left = afford(network, order, effort)
        self.work = work = max(effort, 1.0) * self.plan.work / 16  # for each search on the polynomials
        self.suprema = [Supremum(SHARE / 2, work), Supremum(SHARE / 2, work, ceiling=-least)]
        self.suprema += [Supremum(SHARE, work, floor=0.0) for _ in range(order)]

    @property
    def worthwhile(self) -> bool:
        """In four inputs, fewer cells than the first grid has would cost time and seldom give a bound."""
        return self.network.inputs < 4 or self.left >= 2**self.plan.bisections

    def run(self) -> Cells:
        cube, unknown = np.full((self.network.inputs, 1), 0.5), np.full((len(self.suprema), 1), np.inf)
        cells = Cells(cube, cube, np.full((self.basis.size + 1, 1), np.inf), unknown, unknown, np.zeros((1, 1)))
        chosen, bisections = np.array([0]), np.array([self._first_grid()])
        while len(chosen) and not self.late():
            centres, halves, parents = _bisect(cells.centres[:, chosen], cells.halves[:, chosen], bisections)
            models = self._evaluate(centres, halves)
            self.left -= len(parents)
            done = parents[models.shape[1]] if models.shape[1] < len(parents) else len(chosen)
            if count := np.count_nonzero(parents < done):
                centres, halves, models = (array[:, :count] for array in (centres, halves, models))
                parents = parents[:count]
                uppers, errors = self._measure(halves, models)
                old = chosen[parents]
                stalled = np.isfinite(errors[0]) & (errors[0] > cells.errors[0, old] / 1.5)
                stalls = stalled * (cells.stalls[:, old] + bisections[parents])
                new = Cells(centres, halves, models, np.minimum(uppers, cells.uppers[:, old]), errors, stalls)
                cells = cells.replace(chosen[:done], new)
            chosen, bisections = self._choose(cells)
        return cells

    def _first_grid(self) -> int:
        """How often to bisect the cube. A few trial cells tell whether the plan's grid would all be thrown away."""
        bisections, cube = self.plan.bisections, np.full((self.network.inputs, 1), 0.5)
        if self.network.inputs > 1 and self.left >= 2 ** (bisections + 1) + TRIALS:
            centres, halves, _ = _bisect(cube, cube, np.array([bisections]))
            trials = np.random.default_rng(0).permutation(2**bisections)[:TRIALS]
            models = np.nan_to_num(self._evaluate(centres[:, trials], halves[:, trials]), nan=np.inf)
            excess = np.median(models[-1]) / (MEAN_SHARE * np.median(np.abs(models[0])) + TINY)
            bisections += int(self._halvings(excess).clip(0, 4)) if np.isfinite(excess) else 4
            self.left -= TRIALS
        return min(bisections, max(self.left, 1).bit_length() - 1)

    def _halvings(self, excess: Floats) -> Floats:
        """The bisections that divide an error by `excess`: halving every side divides it by about 2^(degree + 1)."""
        return np.log2(excess) * self.network.inputs / (self.basis.degree + 1)

    def _evaluate(self, centres: Floats, halves: Floats) -> Floats:
        """The models of g, as far as time allows."""
        count, models = centres.shape[1], []
        batches = math.ceil(count / batch_size(self.network, self.basis, self.plan.lanes))
        for part in np.array_split(np.arange(count), batches):
            slopes = np.eye(len(centres))[:, :, None] * halves[:, part]
            models.append(self.network.loss(Taylor.inputs(self.basis, centres[:, part], slopes)).data)
            if self.late():
                break
        return np.concatenate(models, axis=1)

    def _measure(self, halves: Floats, models: Floats) -> tuple[Floats, Floats]:
        high, low, *norms = self.suprema
        known = np.isfinite(models).all(0)
        high.offset = max(low.floor, np.max(-models[0] - models[-1], where=known, initial=-np.inf))
        found = [cell_suprema(self.basis, models, halves, 0, high)]
        low.offset = high.floor
        found.append(cell_suprema(self.basis, models, halves, 0, low, sign=-1.0))
        for order, norm in enumerate(norms, 1):
            norm.floor = max(earlier.floor for earlier in norms[:order])  # ‖g‖_s takes in the lower orders
            found.append(cell_suprema(self.basis, models, halves, order, norm))
        return np.array([uppers for uppers, _ in found]), np.array([errors for _, errors in found])

    def _choose(self, cells: Cells) -> tuple[Ints, Ints]:
        """The cells to split next, worst first, and how many times to bisect each."""
        excess = cells.errors[0] / (MEAN_SHARE * cells.mean + TINY)
        for supremum, uppers, errors in zip(self.suprema, cells.uppers, cells.errors, strict=True):
            excess = np.maximum(excess, np.where(supremum.open(uppers), errors / (supremum.tolerance / 4 + TINY), 0))
        chosen = np.lexsort((-cells.halves.prod(0), -excess))
        useful = (excess > 1) & (cells.halves.max(0) > 8 * NARROWEST) & (cells.stalls[0] <= self.network.inputs)
        chosen = chosen[useful[chosen]]
        wanted = np.ceil(self._halvings(2 * excess[chosen]))
        affordable = (max(self.left, 0) // max(len(chosen), 1)).bit_length() - 1
        bisections = np.clip(wanted, 1, min(max(affordable, 1), 3)).astype(int)
        # Part of what is left is held back, since the worst cell may well be among the new ones.
        taken = np.cumsum(2**bisections) <= min(self.left, max(self.left // 2, self.plan.lanes))
        return chosen[taken], bisections[taken]


def _bisect(centres: Floats, halves: Floats, bisections: Ints) -> tuple[Floats, Floats, Ints]:
    """Halve each cell's widest side, again and again. Returns the new cells, in the order of their parents."""
    parents = np.arange(len(bisections))
    for step in range(bisections.max()):
        copies = 1 + (bisections[parents] > step)
        second = np.cumsum(copies)[copies == 2] - 1
        centres, halves, parents = centres.repeat(copies, 1), halves.repeat(copies, 1), parents.repeat(copies)
        axes = halves[:, second].argmax(0)
        for index, sign in ((second - 1, -1), (second, 1)):
            halves[axes, index] /= 2
            centres[axes, index] += sign * halves[axes, index]
    return centres, halves, parents
