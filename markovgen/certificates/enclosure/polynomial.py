"""One polynomial close to g on the whole cube. It is found by any means; only its remainder has to be rigorous."""

import math
from collections.abc import Callable

import numpy as np
from scipy import fft

from markovgen.certificates.enclosure.affine import product
from markovgen.certificates.enclosure.cells import Cells, Ints
from markovgen.certificates.enclosure.extremes import (
    CHUNK_FLOATS,
    Supremum,
    partial_errors,
    restrictions,
    to_chebyshev,
)
from markovgen.certificates.enclosure.results import Bracket, Polynomial
from markovgen.certificates.enclosure.rounding import UNIT, up
from markovgen.certificates.enclosure.taylor import Basis
from simulators.arrays import Floats

# By the number of inputs, along one axis: the nodes, the most coefficients kept, and the sizes of local forms.
NODES = {1: 1024, 2: 160, 3: 54}
MOST = {1: 513, 2: 129, 3: 41}
SIDES = {1: (20, 32, 64, 128, 256, 513), 2: (13, 16, 24, 32, 48, 64), 3: (9, 12, 16, 20, 24)}
WIDTH = 0.01  # the remainder that is aimed at, as a share of the mean of g


def approximate(basis: Basis, cells: Cells, work: float, late: Callable[[], bool]) -> Polynomial | None:
    """None above three inputs, if g is unknown on some cell, or if time runs out."""
    errors = partial_errors(basis, cells.models, cells.halves, 0)[2][0]
    if basis.variables not in NODES or not np.isfinite(errors).all() or late():
        return None
    width = max(WIDTH * cells.mean, errors.max() / 2)
    coefficients = _truncate(_sample(basis, cells), width)
    sides = [Supremum(0.05, work, offset=width / 2) for _ in range(2)]
    ends = [-math.inf, -math.inf]
    pending = np.lexsort(np.concatenate([cells.halves[::-1], cells.centres[::-1]]))
    for side in (side for side in SIDES[basis.variables] if side > basis.degree):
        last = side == SIDES[basis.variables][-1] or side >= len(coefficients)
        count = max(1, CHUNK_FLOATS // max(side**basis.variables, side * len(coefficients)))
        waiting = np.ones(len(errors), dtype=bool)
        for part in (pending[first : first + count] for first in range(0, len(pending), count)):
            if late():
                return None
            local = _Local(coefficients, cells.centres[:, part], cells.halves[:, part], side)
            if not len(ready := np.flatnonzero((local.errors <= width / 16) | last)):
                continue
            difference, done = local.forms(ready), part[ready]
            g = to_chebyshev(basis, cells.models[:-1, done], (0,) * basis.variables)
            difference[tuple(map(slice, g.shape))] -= g
            slack = up(errors[done] + local.errors[ready] + UNIT * np.abs(difference).reshape(len(done), -1).sum(1))
            ends[0] = max(ends[0], sides[0].search(difference, slack).max())
            ends[1] = max(ends[1], sides[1].search(-difference, slack).max())
            waiting[done] = False
        pending = pending[waiting[pending]]
    return Polynomial(coefficients, Bracket(-float(ends[0]), float(ends[1])))


def _sample(basis: Basis, cells: Cells) -> Floats:
    """The cells' polynomials on the grid of Chebyshev nodes, in rising order."""
    count, side = NODES[basis.variables], basis.degree + 1
    nodes = (1 - np.cos(np.pi * (np.arange(count) + 0.5) / count)) / 2
    first, end = (np.searchsorted(nodes, cells.centres + sign * cells.halves) for sign in (-1, 1))
    values, tensor = np.empty((count,) * basis.variables), np.zeros((side,) * basis.variables)
    places = tuple(basis.exponents.T)
    powers: dict[float, Floats] = {}  # a dyadic interval is named by its centre
    for cell in np.flatnonzero((end > first).all(0)):
        box = tuple(map(slice, first[:, cell], end[:, cell]))
        tensor[places] = cells.models[:-1, cell]
        local = tensor
        for axis, part in enumerate(box):
            if (centre := cells.centres[axis, cell]) not in powers:
                powers[centre] = np.vander((nodes[part] - centre) / cells.halves[axis, cell], side, increasing=True)
            local = np.einsum("k...,ik->...i", local, powers[centre])
        values[box] = local
    return values


def _truncate(values: Floats, width: float) -> Floats:
    """The shortest truncation that is within `width` on the grid, or the longest allowed."""
    falling = np.flip(values)
    spectrum = fft.dctn(falling, norm="forward")
    short, long = 0, MOST[values.ndim]
    while long - short > 1:
        count = (short + long) // 2
        fitted = fft.idctn(spectrum[(slice(count),) * values.ndim], s=values.shape, norm="forward")
        short, long = (short, count) if np.ptp(falling - fitted) <= width else (count, long)
    coefficients = spectrum[(slice(long),) * values.ndim].copy()
    for axis in range(values.ndim):
        np.moveaxis(coefficients, axis, 0)[1:] *= 2
    return coefficients


class _Local:
    """p in the Chebyshev basis of each of some cells, cut to `side` terms an axis, and the error of that."""

    def __init__(self, coefficients: Floats, centres: Floats, halves: Floats, side: int) -> None:
        self.coefficients, self.side = coefficients, side
        # A dyadic interval is named by its centre.
        unique, first, inverse = np.unique(centres, return_index=True, return_inverse=True)
        self.intervals = inverse.reshape(centres.shape)
        self.matrices, slips = restrictions(2 * unique - 1, 2 * halves.flat[first], side, len(coefficients))
        sizes, variables = np.abs(coefficients), coefficients.ndim
        margins = np.array([np.moveaxis(sizes, axis, 0).reshape(len(sizes), -1).sum(1) for axis in range(variables)])
        cut = np.take_along_axis(product(margins, slips.T), self.intervals, axis=1).sum(0)
        growth, norms = (
            bound[self.intervals].prod(0) for bound in (1 + slips.max(1), np.abs(self.matrices).sum(1).max(1))
        )
        self.errors = up(growth * up(cut) + variables * len(sizes) * UNIT * norms * up(sizes.sum()))

    def forms(self, cells: Ints) -> Floats:
        """Cells that agree on their first axes share the work on those."""
        out = np.empty((len(cells), *(self.side,) * self.coefficients.ndim))
        stages, previous = [self.coefficients], [-1] * self.coefficients.ndim
        for row, intervals in enumerate(self.intervals[:, cells].T.tolist()):
            shared = next(axis for axis, interval in enumerate(intervals) if interval != previous[axis])
            del stages[shared + 1 :]
            for axis in range(shared, len(intervals)):
                leading = np.ascontiguousarray(stages[-1].swapaxes(0, axis))
                stages.append(product(self.matrices[intervals[axis]], leading).swapaxes(0, axis))
            out[row], previous = stages[-1], intervals
        return out
