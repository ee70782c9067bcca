"""Split the cube until the Taylor models of g are good enough wherever it matters."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates.enclosure.budget import PLANS, afford, batch_size
from markovgen.certificates.enclosure.extremes import Supremum, box_suprema
from markovgen.certificates.enclosure.rounding import TINY
from markovgen.certificates.enclosure.taylor import Taylor
from markovgen.certificates.enclosure.unrolled import UnrolledNetwork
from simulators.arrays import Floats

Ints = NDArray[np.intp]

SHARE = 0.01  # how closely each supremum is sought
MEAN_SHARE = 0.003  # the error that any box may keep, as a share of the mean of g, for the polynomial's sake
NARROWEST = 2.0**-48  # the ends of a box this narrow are still exact
TRIALS = 8
MOST_EXTRA_BISECTIONS = 4  # that the trials may add to the first grid


@dataclass(frozen=True)
class Boxes:
    """They tile the cube. The last axis of each array runs over them."""

    centres: Floats
    halves: Floats
    models: Floats
    uppers: Floats  # a row for each supremum
    errors: Floats  # the part of each upper end that a smaller box would remove
    stalls: Floats  # one row: the bisections since the error last fell, which it stops doing once it is all rounding

    def replace(self, gone: Ints, new: "Boxes") -> "Boxes":
        arrays = {}
        for name, old in vars(self).items():
            arrays[name] = np.concatenate([np.delete(old, gone, axis=1), getattr(new, name)], axis=1)
        return Boxes(**arrays)

    @property
    def mean(self) -> float:
        """Roughly the mean of g over the boxes where it is known."""
        known = self.errors[0] < np.inf
        if not known.any():
            return 0.0
        volumes = self.halves[:, known].prod(0)
        return float((np.abs(self.models[0, known]) * volumes).sum() / volumes.sum())


class BoxSearch:
    """The suprema are those of g, of −g, and of the partials of each order."""

    def __init__(
        self, network: UnrolledNetwork, order: int, least: float, effort: float, late: Callable[[], bool]
    ) -> None:
        self.network = network
        self.late = late
        self.plan = PLANS[network.inputs]
        self.basis, self.left = afford(network, order, effort)
        self.work = max(effort, 1.0) * self.plan.work / 16  # for each search on the polynomials
        self.suprema = [Supremum(SHARE / 2, self.work), Supremum(SHARE / 2, self.work, ceiling=-least)]
        self.suprema += [Supremum(SHARE, self.work, floor=0.0) for _ in range(order)]

    @property
    def worthwhile(self) -> bool:
        """In four inputs, fewer boxes than the first grid has would cost time and seldom give a bound."""
        return self.network.inputs < 4 or self.left >= 2**self.plan.bisections

    def run(self) -> Boxes:
        cube = np.full((self.network.inputs, 1), 0.5)
        unknown = np.full((len(self.suprema), 1), np.inf)
        boxes = Boxes(cube, cube, np.full((self.basis.size + 1, 1), np.inf), unknown, unknown, np.zeros((1, 1)))
        chosen = np.array([0])
        bisections = np.array([self._first_grid()])
        while len(chosen) and not self.late():
            boxes = self._split(boxes, chosen, bisections)
            chosen, bisections = self._choose(boxes)
        return boxes

    def _split(self, boxes: Boxes, chosen: Ints, bisections: Ints) -> Boxes:
        """Replace each chosen box by its pieces. If time runs out, one whose pieces are not all done stays whole."""
        centres, halves, parents = _bisect(boxes.centres[:, chosen], boxes.halves[:, chosen], bisections)
        models = self._evaluate(centres, halves)
        self.left -= len(parents)
        evaluated = models.shape[1]
        finished_parents = parents[evaluated] if evaluated < len(parents) else len(chosen)
        count = np.count_nonzero(parents < finished_parents)
        if count == 0:
            return boxes
        centres, halves, models = (array[:, :count] for array in (centres, halves, models))
        parents = parents[:count]
        uppers, errors = self._measure(halves, models)
        old = chosen[parents]
        stalled = np.isfinite(errors[0]) & (errors[0] > boxes.errors[0, old] / 1.5)
        stalls = np.where(stalled, boxes.stalls[:, old] + bisections[parents], 0)
        pieces = Boxes(centres, halves, models, np.minimum(uppers, boxes.uppers[:, old]), errors, stalls)
        return boxes.replace(chosen[:finished_parents], pieces)

    def _first_grid(self) -> int:
        """How often to bisect the cube. A few trial boxes tell whether the plan's grid would all be thrown away."""
        bisections = self.plan.bisections
        cube = np.full((self.network.inputs, 1), 0.5)
        if self.network.inputs > 1 and self.left >= 2 ** (bisections + 1) + TRIALS:
            centres, halves, _ = _bisect(cube, cube, np.array([bisections]))
            trials = np.random.default_rng(0).permutation(2**bisections)[:TRIALS]
            models = np.nan_to_num(self._evaluate(centres[:, trials], halves[:, trials]), nan=np.inf)
            excess = np.median(models[-1]) / (MEAN_SHARE * np.median(np.abs(models[0])) + TINY)
            if np.isfinite(excess):
                bisections += int(self._halvings(excess).clip(0, MOST_EXTRA_BISECTIONS))
            else:
                bisections += MOST_EXTRA_BISECTIONS
            self.left -= TRIALS
        return min(bisections, max(self.left, 1).bit_length() - 1)

    def _halvings(self, excess: Floats) -> Floats:
        """The bisections that divide an error by `excess`: halving every side divides it by about 2^(degree + 1)."""
        return np.log2(excess) * self.network.inputs / (self.basis.degree + 1)

    def _evaluate(self, centres: Floats, halves: Floats) -> Floats:
        """The models of g, as far as time allows."""
        count = centres.shape[1]
        models = []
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
        rows = [box_suprema(self.basis, models, halves, 0, high)]
        low.offset = high.floor
        rows.append(box_suprema(self.basis, models, halves, 0, low, sign=-1.0))
        for order, norm in enumerate(norms, 1):
            norm.floor = max(earlier.floor for earlier in norms[:order])  # ‖g‖_s takes in the lower orders
            rows.append(box_suprema(self.basis, models, halves, order, norm))
        uppers, errors = zip(*rows, strict=True)
        return np.array(uppers), np.array(errors)

    def _choose(self, boxes: Boxes) -> tuple[Ints, Ints]:
        """The boxes to split next, worst first, and how many times to bisect each."""
        excess = boxes.errors[0] / (MEAN_SHARE * boxes.mean + TINY)
        for supremum, uppers, errors in zip(self.suprema, boxes.uppers, boxes.errors, strict=True):
            excess = np.maximum(excess, np.where(supremum.open(uppers), errors / (supremum.tolerance / 4 + TINY), 0))
        chosen = np.lexsort((-boxes.halves.prod(0), -excess))
        useful = (excess > 1) & (boxes.halves.max(0) > 8 * NARROWEST) & (boxes.stalls[0] <= self.network.inputs)
        chosen = chosen[useful[chosen]]
        wanted = np.ceil(self._halvings(2 * excess[chosen]))
        affordable = (max(self.left, 0) // max(len(chosen), 1)).bit_length() - 1
        bisections = np.clip(wanted, 1, min(max(affordable, 1), 3)).astype(int)
        # Part of what is left is held back, since the worst box may well be among the new ones.
        taken = np.cumsum(2**bisections) <= min(self.left, max(self.left // 2, self.plan.lanes))
        return chosen[taken], bisections[taken]


def _bisect(centres: Floats, halves: Floats, bisections: Ints) -> tuple[Floats, Floats, Ints]:
    """Halve each box's widest side, again and again. Returns the new boxes, in the order of their parents."""
    parents = np.arange(len(bisections))
    for step in range(bisections.max()):
        copies = np.where(bisections[parents] > step, 2, 1)
        second = np.cumsum(copies)[copies == 2] - 1
        centres = centres.repeat(copies, 1)
        halves = halves.repeat(copies, 1)
        parents = parents.repeat(copies)
        axes = halves[:, second].argmax(0)
        for index, sign in ((second - 1, -1), (second, 1)):
            halves[axes, index] /= 2
            centres[axes, index] += sign * halves[axes, index]
    return centres, halves, parents
