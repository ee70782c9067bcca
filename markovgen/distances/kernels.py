"""The compiled loops of the grid bracket. Import this only where it is used: numba is slow to load.

A grid is a flat array in C order. Row 0 of a stack holds a function, and row a > 0 one of its partial derivatives:
the difference of row `parents[a]` at offset `strides[a]`, times `scales[a]`, which is 0 past the grid's edge.
"""

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.kernel import kernel

Ints = NDArray[np.int64]
SITE_BLOCK = 128  # sites whose coordinates stay in the first cache


@kernel
def _spline_shares(u: float, intervals: int, shares: Floats) -> int:
    """The B-splines on the clamped knots 0..intervals that are not zero at u (Cox–de Boor), and the first's index."""
    interval = min(int(u), intervals - 1)
    shares[0] = 1.0
    for degree in range(1, len(shares)):
        carried = 0.0
        for i in range(degree):
            left = max(interval + i + 1 - degree, 0)
            right = min(interval + i + 1, intervals)
            part = shares[i] / (right - left)
            shares[i] = carried + (right - u) * part
            carried = (u - left) * part
        shares[degree] = carried
    return interval


@kernel
def _lagrange_shares(u: float, intervals: int, shares: Floats) -> tuple[int, float, float]:
    """Interpolation at u from the p nearest of 0..intervals: the first node, |Π (u − node)| / p!, and Σ |share|."""
    p = len(shares)
    first = min(max(int(u + 1 - p / 2), 0), intervals + 1 - p)
    u -= first
    remainder = 1.0
    lebesgue = 0.0
    for i in range(p):
        above = 1.0
        below = 1.0
        for j in range(p):
            if j != i:
                above *= u - j
                below *= i - j
        shares[i] = above / below
        lebesgue += abs(shares[i])
        remainder *= abs(u - i) / (i + 1)
    return first, remainder, lebesgue


@kernel
def deposit(
    points: Floats,
    weights: Floats,
    low: Floats,
    steps: Floats,
    intervals: int,
    stencil: int,
    spline: bool,
    masses: Floats,
) -> tuple[float, float]:
    """Add each point's weight to `stencil` entries per axis. Return the means of the remainder and of Σ |share|."""
    dim = points.shape[1]
    side = intervals + stencil - 1 if spline else intervals + 1
    size = stencil ** (dim - 1)
    shares = np.empty(stencil)
    products = np.empty(size)
    offsets = np.zeros(size, np.int64)
    for j in range(size):
        for axis in range(dim - 1):
            offsets[j] += (j // stencil**axis % stencil) * side ** (dim - 1 - axis)
    powers = steps**stencil
    cost = spread = 0.0
    for i in range(len(points)):
        products[0] = growth = weights[i]
        corner = 0
        filled = 1
        for axis in range(dim):
            u = min(max((points[i, axis] - low[axis]) / steps[axis], 0.0), intervals)
            if spline:
                first = _spline_shares(u, intervals, shares)
            else:
                first, remainder, lebesgue = _lagrange_shares(u, intervals, shares)
                cost += abs(growth) * remainder * powers[axis]
                growth *= lebesgue
            corner = corner * side + first
            if axis < dim - 1:
                for k in range(stencil - 1, -1, -1):
                    for j in range(filled):
                        products[k * filled + j] = products[j] * shares[k]
                filled *= stencil
        for j in range(size):
            for k in range(stencil):
                masses[corner + offsets[j] + k] += products[j] * shares[k]
        spread += abs(growth)
    return cost, spread


@kernel
def differentiate(stack: Floats, parents: Ints, strides: Ints, scales: Floats) -> None:
    """Fill the rows after the first."""
    for a in range(1, len(stack)):
        row = stack[a]
        here = stack[parents[a]]
        ahead = stack[parents[a], strides[a] :]
        scale = scales[a]
        for i in range(len(ahead)):
            row[i] = scale[i] * (ahead[i] - here[i])
        row[len(ahead) :] = 0.0


@kernel
def gather(stack: Floats, parents: Ints, strides: Ints, scales: Floats) -> None:
    """The transpose of `differentiate`, added to row 0. The other rows are spoilt."""
    for a in range(len(stack) - 1, 0, -1):
        row = stack[a]
        here = stack[parents[a]]
        ahead = stack[parents[a], strides[a] :]
        scale = scales[a]
        for i in range(len(ahead)):
            here[i] -= scale[i] * row[i]
        for i in range(len(ahead)):
            ahead[i] += scale[i] * row[i]


@kernel
def precondition(values: Floats, bases: Floats, inverse: Floats) -> Floats:
    """Multiply by `inverse` in the tensor basis. Each product moves the first axis to the end."""
    side = bases.shape[1]
    product = values.astype(bases.dtype)
    for axis in range(len(bases)):
        product = np.dot(product.reshape(side, -1).T, bases[axis]).ravel()
    for i in range(len(product)):
        product[i] *= inverse[i]
    for axis in range(len(bases)):
        product = np.dot(product.reshape(side, -1).T, bases[axis].T).ravel()
    return product.astype(np.float64)


@kernel
def primal_dual(
    masses: Floats,
    parents: Ints,
    strides: Ints,
    scales: Floats,
    penalties: Floats,
    bases: Floats,
    inverse: Floats,
    iterations: int,
    relaxation: float,
    settling: int,
) -> tuple[Floats, Floats]:
    """Chambolle–Pock steps for max masses·c over |derivatives of c| ≤ 1: a function c and flows, both approximate.

    c is the mean of the last quarter of the steps, which overshoots the limits less than any one of them.
    The last `settling` steps only move the flows towards balancing the masses.
    """
    size = len(masses)
    stack = np.zeros(scales.shape)
    flows = np.zeros(scales.shape)
    function = np.zeros(size)
    mean = np.zeros(size)
    balance = np.zeros(size)
    for step in range(iterations + settling):
        change = precondition(masses - balance, bases, inverse)
        free = step >= iterations
        keep = 0.0 if free else 1.0
        reach = 1.0 if free else 2.0
        pace = 1.0 if free else relaxation
        top = stack[0]
        for i in range(size):
            top[i] = keep * function[i] + reach * change[i]
            function[i] += pace * change[i]
        if not free and 4 * (step + 1) > 3 * iterations:
            mean += function
        differentiate(stack, parents, strides, scales)
        for a in range(1, len(stack)):
            row = stack[a]
            flow = flows[a]
            penalty = penalties[a]
            for i in range(size):
                moved = flow[i] + penalty * row[i]
                moved -= keep * min(max(moved, -penalty), penalty)
                row[i] = flow[i] = flow[i] + pace * (moved - flow[i])
        top[:] = 0.0
        gather(stack, parents, strides, scales)
        for i in range(size):
            balance[i] = top[i]
    return mean, flows


@kernel
def nearest_sites(points: Floats, columns: Floats, depths: Floats, count: int) -> tuple[Floats, Ints]:
    """For each point, the `count` least values of its ℓ1 distance to a site plus the site's depth, and those sites.

    `columns` is (dim, sites). The results are (points, count), in rising order.
    """
    dim, sites = columns.shape
    values = np.full((len(points), count), np.inf)
    places = np.zeros((len(points), count), np.int64)
    sums = np.empty(SITE_BLOCK)
    for first in range(0, sites, SITE_BLOCK):
        size = min(SITE_BLOCK, sites - first)
        block = columns[:, first : first + size].copy()
        block_depths = depths[first : first + size].copy()
        for i in range(len(points)):
            for j in range(size):
                sums[j] = block_depths[j]
            for axis in range(0, dim - 3, 4):  # four at a time, so that the sums are loaded less often
                a, b, c, d = points[i, axis], points[i, axis + 1], points[i, axis + 2], points[i, axis + 3]
                for j in range(size):
                    sums[j] += (abs(a - block[axis, j]) + abs(b - block[axis + 1, j])) + (
                        abs(c - block[axis + 2, j]) + abs(d - block[axis + 3, j])
                    )
            for axis in range(dim - dim % 4, dim):
                a = points[i, axis]
                for j in range(size):
                    sums[j] += abs(a - block[axis, j])
            worst = values[i, count - 1]
            nearer = 0
            for j in range(size):
                nearer += sums[j] < worst
            if nearer:
                _keep_least(sums[:size], first, values[i], places[i])
    return values, places


@kernel
def _keep_least(sums: Floats, first: int, values: Floats, places: Ints) -> None:
    for j in range(len(sums)):
        rank = len(values) - 1
        if sums[j] < values[rank]:
            while rank and sums[j] < values[rank - 1]:
                values[rank] = values[rank - 1]
                places[rank] = places[rank - 1]
                rank -= 1
            values[rank] = sums[j]
            places[rank] = first + j
