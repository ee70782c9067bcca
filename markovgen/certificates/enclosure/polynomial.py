"""One polynomial close to g on the whole cube. It is found by any means; only its remainder has to be rigorous."""

import math
from collections.abc import Callable

import numpy as np
from scipy import fft

from markovgen.certificates.enclosure.affine import product
from markovgen.certificates.enclosure.boxes import Boxes, Ints
from markovgen.certificates.enclosure.extremes import (
    CHUNK_FLOATS,
    Supremum,
    partial_errors,
    restrictions,
    to_chebyshev,
)
from markovgen.certificates.enclosure.results import Bracket, Polynomial
from markovgen.certificates.enclosure.rounding import UNIT, up
from markovgen.certificates.enclosure.taylor import TaylorBasis
from simulators.arrays import Floats

# By the number of inputs, along one axis: the nodes, the most coefficients kept, and the sizes of local forms.
NODES = {1: 1024, 2: 160, 3: 54}
MOST = {1: 513, 2: 129, 3: 41}
SIDES = {1: (20, 32, 64, 128, 256, 513), 2: (13, 16, 24, 32, 48, 64), 3: (9, 12, 16, 20, 24)}
WIDTH = 0.01  # the remainder that is aimed at, as a share of the mean of g
REMAINDER_SHARE = 0.05  # how closely each end of the remainder is sought


def approximate(basis: TaylorBasis, boxes: Boxes, work: float, late: Callable[[], bool]) -> Polynomial | None:
    """None above three inputs, if g is unknown on some box, or if time runs out."""
    _, _, (errors,) = partial_errors(basis, boxes.models, boxes.halves, 0)
    if basis.variables not in NODES or not np.isfinite(errors).all() or late():
        return None
    width = max(WIDTH * boxes.mean, errors.max() / 2)
    coefficients = _truncate(_sample(basis, boxes), width)
    overshoot = Supremum(REMAINDER_SHARE, work, offset=width / 2)  # of p − g
    undershoot = Supremum(REMAINDER_SHARE, work, offset=width / 2)  # of g − p
    most_over = most_under = -math.inf
    pending = np.lexsort(np.concatenate([boxes.halves[::-1], boxes.centres[::-1]]))
    sides = [side for side in SIDES[basis.variables] if side > basis.degree]
    for side in sides:  # a box waits for a longer local form while cutting p costs too much
        last = side == sides[-1] or side >= len(coefficients)
        count = max(1, CHUNK_FLOATS // max(side**basis.variables, side * len(coefficients)))
        waiting = np.ones(len(errors), dtype=bool)
        for first in range(0, len(pending), count):
            if late():
                return None
            part = pending[first : first + count]
            local = _Local(coefficients, boxes.centres[:, part], boxes.halves[:, part], side)
            ready = np.flatnonzero((local.errors <= width / 16) | last)
            if len(ready) == 0:
                continue
            done = part[ready]
            difference = local.forms(ready)
            g = to_chebyshev(basis, boxes.models[:-1, done], (0,) * basis.variables)
            difference[tuple(map(slice, g.shape))] -= g
            slack = up(errors[done] + local.errors[ready] + UNIT * np.abs(difference).reshape(len(done), -1).sum(1))
            most_over = max(most_over, overshoot.search(difference, slack).max())
            most_under = max(most_under, undershoot.search(-difference, slack).max())
            waiting[done] = False
        pending = pending[waiting[pending]]
    return Polynomial(coefficients, Bracket(-float(most_over), float(most_under)))


def _sample(basis: TaylorBasis, boxes: Boxes) -> Floats:
    """The boxes' polynomials on the grid of Chebyshev nodes, in rising order."""
    count = NODES[basis.variables]
    side = basis.degree + 1
    nodes = (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2
    first = np.searchsorted(nodes, boxes.centres - boxes.halves)
    end = np.searchsorted(nodes, boxes.centres + boxes.halves)
    values = np.empty((count,) * basis.variables)
    tensor = np.zeros((side,) * basis.variables)
    places = tuple(basis.exponents.T)
    powers: dict[float, Floats] = {}  # a dyadic interval is named by its centre
    for box in np.flatnonzero((end > first).all(0)):
        inside = tuple(map(slice, first[:, box], end[:, box]))
        tensor[places] = boxes.models[:-1, box]
        local = tensor
        for axis, part in enumerate(inside):
            centre = boxes.centres[axis, box]
            if centre not in powers:
                powers[centre] = np.vander((nodes[part] - centre) / boxes.halves[axis, box], side, increasing=True)
            local = np.einsum("k...,ik->...i", local, powers[centre])
        values[inside] = local
    return values


def _truncate(values: Floats, width: float) -> Floats:
    """The shortest truncation that is within `width` on the grid, or the longest allowed."""
    falling = np.flip(values)
    spectrum = fft.dctn(falling, norm="forward")
    short = 0
    long = MOST[values.ndim]
    while long - short > 1:
        count = (short + long) // 2
        fitted = fft.idctn(spectrum[(slice(count),) * values.ndim], s=values.shape, norm="forward")
        if np.ptp(falling - fitted) <= width:
            long = count
        else:
            short = count
    coefficients = spectrum[(slice(long),) * values.ndim].copy()
    for axis in range(values.ndim):
        np.moveaxis(coefficients, axis, 0)[1:] *= 2
    return coefficients


class _Local:
    """p in the Chebyshev basis of each of some boxes, cut to `side` terms an axis, and the error of that."""

    def __init__(self, coefficients: Floats, centres: Floats, halves: Floats, side: int) -> None:
        self.coefficients = coefficients
        self.side = side
        # A dyadic interval is named by its centre.
        unique, first, inverse = np.unique(centres, return_index=True, return_inverse=True)
        self.intervals = inverse.reshape(centres.shape)
        self.matrices, slips = restrictions(2 * unique - 1, 2 * halves.flat[first], side, len(coefficients))
        sizes = np.abs(coefficients)
        variables = coefficients.ndim
        margins = np.array([np.moveaxis(sizes, axis, 0).reshape(len(sizes), -1).sum(1) for axis in range(variables)])
        cut = np.take_along_axis(product(margins, slips.T), self.intervals, axis=1).sum(0)
        growth = (1 + slips.max(1))[self.intervals].prod(0)
        norms = np.abs(self.matrices).sum(1).max(1)[self.intervals].prod(0)
        self.errors = up(growth * up(cut) + variables * len(sizes) * UNIT * norms * up(sizes.sum()))

    def forms(self, boxes: Ints) -> Floats:
        """Boxes that agree on their first axes share the work on those."""
        out = np.empty((len(boxes), *(self.side,) * self.coefficients.ndim))
        stages = [self.coefficients]
        previous = [-1] * self.coefficients.ndim
        for row, intervals in enumerate(self.intervals[:, boxes].T.tolist()):
            shared = next(axis for axis, interval in enumerate(intervals) if interval != previous[axis])
            del stages[shared + 1 :]
            for axis in range(shared, len(intervals)):
                leading = np.ascontiguousarray(stages[-1].swapaxes(0, axis))
                stages.append(product(self.matrices[intervals[axis]], leading).swapaxes(0, axis))
            out[row] = stages[-1]
            previous = intervals
        return out
