"""Suprema over many boxes, found on their polynomials without going through the network again."""

import functools
import itertools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates.enclosure import chebyshev
from markovgen.certificates.enclosure.affine import product
from markovgen.certificates.enclosure.rounding import UNIT, above, below, up
from markovgen.certificates.enclosure.taylor import TaylorBasis, exponents, leverage
from simulators.arrays import Floats

FIRST_CHUNK = 64  # polynomials searched together, before the floor has risen
CHUNK_FLOATS = 2**20
POOL_FLOATS = 2**23
HUGE = 1e200  # a polynomial below this cannot overflow when it is halved; one above it is not searched


@dataclass
class Supremum:
    """The search for one supremum, which stops within share·(floor + offset) of it."""

    share: float
    work: float  # what halving may still cost, in multiplications
    floor: float = -math.inf  # surely attained
    offset: float = 0.0
    ceiling: float = math.inf  # known beforehand not to be exceeded

    @property
    def tolerance(self) -> float:
        return self.share * max(self.floor + self.offset, 0.0)

    def open(self, uppers: Floats) -> NDArray[np.bool_]:
        return np.minimum(uppers, self.ceiling) > self.floor + self.tolerance

    def search(self, polynomials: Floats, errors: Floats, both: bool = False) -> Floats:
        """An upper end for each of (boxes, side, …, side), or for its size if `both`."""
        flat = np.ascontiguousarray(polynomials).reshape(len(polynomials), -1)
        cost = flat.shape[1] * (polynomials.shape[1] + 2**polynomials.ndim)
        allowed = int(min(self.work / cost, POOL_FLOATS / flat.shape[1], 4096))
        uppers = np.empty(len(flat))
        self.floor, left = chebyshev.peaks(
            flat, errors, *_tables(polynomials.ndim - 1, polynomials.shape[1]), both,
            self.floor, self.offset, self.share, self.ceiling, max(allowed, 0), uppers,
        )  # fmt: skip
        self.work -= (allowed - left) * cost
        return uppers


def restrictions(centres: Floats, halves: Floats, side: int, count: int) -> tuple[Floats, Floats]:
    matrices = np.empty((len(centres), side, count))
    errors = np.empty((len(centres), count))
    chebyshev.restrict(np.array(centres), np.array(halves), matrices, errors)
    return matrices, errors


@functools.cache
def _tables(variables: int, side: int) -> tuple[Floats, Floats, Floats, float]:
    """Each basis function at each corner, how much it bends along each axis, and the maps to the two halves."""
    degrees = np.indices((side,) * variables).reshape(variables, -1)
    corners = np.array(list(itertools.product((0, 1), repeat=variables)))
    halves, errors = restrictions(np.array([-0.5, 0.5]), np.array([0.5, 0.5]), side, side)
    slip = up(errors.max() + side * UNIT * np.abs(halves).sum(1).max())
    signs = 1.0 - 2 * (corners @ degrees % 2)
    bends = np.where(degrees.sum(0) > 1, degrees**2.0, 0.0)
    return signs, bends, halves, float(slip)


@functools.cache
def _derivative_matrix(side: int, order: int) -> Floats:
    """Column k holds the Chebyshev coefficients of that derivative of t^k."""
    matrix = np.zeros((side, side))
    for k in range(order, side):
        for i in range(k - order + 1):
            matrix[abs(k - order - 2 * i), k] += math.comb(k - order, i) / 2 ** (k - order)  # exact
        matrix[:, k] *= math.perm(k, order)
    return matrix


@functools.cache
def _factors(basis: TaylorBasis, order: int) -> tuple[list[tuple[int, ...]], Floats]:
    """Each partial of this order, and the factor that it brings down from each monomial."""
    partials = exponents(basis.variables, order)
    monomials = basis.exponents.tolist()
    factors = np.empty((len(partials), len(monomials)))
    for row, partial in enumerate(partials):
        factors[row] = [math.prod(map(math.perm, monomial, partial)) for monomial in monomials]
    return partials, factors


def to_chebyshev(basis: TaylorBasis, coefficients: Floats, partial: tuple[int, ...]) -> Floats:
    """A partial of (monomials, boxes), as (boxes, side, …, side)."""
    side = basis.degree + 1
    tensor = np.zeros((side,) * basis.variables + coefficients.shape[1:])
    tensor[tuple(basis.exponents.T)] = coefficients
    for axis, order in enumerate(partial):
        tensor = product(_derivative_matrix(side, order), tensor, axis)
    return np.moveaxis(tensor, -1, 0)


def partial_errors(basis: TaylorBasis, models: Floats, halves: Floats, order: int) -> tuple[Floats, Floats, Floats]:
    """For each partial of this order and each box: its scale, a plain bound on its polynomial, and its error.

    The error covers the rounding of `to_chebyshev`. `halves` are powers of two, so the scales are exact.
    """
    partials, factors = _factors(basis, order)
    scales = np.ldexp(1.0, np.array(partials) @ (1 - np.frexp(halves)[1]))
    sizes = up(product(factors, np.abs(models[:-1])))
    errors = up(leverage(order, basis.nu) * models[-1] + basis.variables * (basis.degree + 2) * UNIT * sizes)
    lost = ~((sizes + errors) * scales < HUGE)
    return scales, np.where(lost, np.inf, sizes * scales), np.where(lost, np.inf, errors * scales)


def box_suprema(
    basis: TaylorBasis, models: Floats, halves: Floats, order: int, supremum: Supremum, sign: float = 1.0
) -> tuple[Floats, Floats]:
    """On each box, an upper end of sign·g (order 0) or of every |∂^α g| of this order, and the error within it."""
    partials, factors = _factors(basis, order)
    own = slice(basis.starts[order], basis.starts[order + 1])  # the monomials of this degree
    scales, sizes, errors = partial_errors(basis, models, halves, order)
    uppers = above(sizes + errors)
    centres = models[own] * factors[:, own].diagonal()[:, None] * scales
    attained = np.abs(centres) if order > 0 else sign * centres
    supremum.floor = max(supremum.floor, below(attained - errors).max())
    # The likeliest boxes go first, so that the floor rises early and rules out the others.
    queue = np.argsort(-uppers, axis=None, kind="stable")
    queue = queue[np.isfinite(uppers.flat[queue]) & supremum.open(uppers.flat[queue])]
    count = FIRST_CHUNK
    while len(queue):
        chosen = np.sort(queue[:count])
        queue = queue[count:]
        which, boxes = np.divmod(chosen, uppers.shape[1])
        scaled = models[:-1, boxes] * (sign * scales.flat[chosen])
        parts = [to_chebyshev(basis, scaled[:, which == i], partials[i]) for i in np.unique(which)]
        searched = supremum.search(np.concatenate(parts), errors.flat[chosen], both=order > 0)
        uppers.flat[chosen] = np.minimum(searched, uppers.flat[chosen])
        queue = queue[supremum.open(uppers.flat[queue])]
        count = max(FIRST_CHUNK, CHUNK_FLOATS // (basis.degree + 1) ** basis.variables)
    return uppers.max(0), errors.max(0)
