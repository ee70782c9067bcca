"""Chebyshev series in one or more inputs, as arrays of coefficients. Every mode is at most 1 in size."""

import functools
import math
from dataclasses import dataclass

import numpy as np

from simulators.arrays import Floats
from simulators.steps import chebyshev_angles, to_series, to_values

PRODUCT_ROUNDING = 1e-12  # bounds the relative error of a few matrix products in a row, of up to 2048 terms each
TRANSFORM_ROUNDING = 1e-11  # the same for a trip through the values at the nodes
OVERSAMPLING = 4  # nodes for each term, where a peak is read off them

Degrees = tuple[int, ...]  # an array's shape: how many degrees each input has


def degrees(shape: Degrees) -> list[Floats]:
    """k_i for each input, shaped to broadcast against an array of coefficients."""
    return list(np.ix_(*(np.arange(float(count)) for count in shape)))


def top_degree(shape: Degrees) -> Floats:
    return functools.reduce(np.maximum, degrees(shape))


def outer(factors: list[Floats], shape: Degrees) -> Floats:
    """Π_i factors[i][k_i] for each mode k."""
    return functools.reduce(np.multiply.outer, [factor[:count] for factor, count in zip(factors, shape, strict=True)])


def weighted_size(coefficients: Floats, factor: Floats) -> float:
    """Σ_k |c_k| Π_i factor[k_i]."""
    sizes = np.abs(coefficients)
    for count in coefficients.shape:
        sizes = np.tensordot(factor[:count], sizes, axes=1)
    return float(sizes)


def size(coefficients: Floats) -> float:
    """At least the function's largest absolute value."""
    return float(np.abs(coefficients).sum())


def without_constant(coefficients: Floats) -> Floats:
    centred = coefficients.copy()
    centred.flat[0] = 0
    return centred


def add(first: Floats, second: Floats) -> Floats:
    total = np.zeros(np.maximum(first.shape, second.shape))
    for term in (first, second):
        total[tuple(map(slice, term.shape))] += term
    return total


def shorten(coefficients: Floats, count: int) -> tuple[Floats, float]:
    """The first `count` degrees of each input, and the size of the rest."""
    kept = (slice(count),) * coefficients.ndim
    if max(coefficients.shape) <= count:
        return coefficients, 0.0
    rest = coefficients.copy()
    rest[kept] = 0
    return coefficients[kept], size(rest)


def leading_rows(matrix: Floats, count: int) -> Floats:
    """Without the columns past the last that they use."""
    rows = matrix[:count]
    used = np.flatnonzero(rows.any(axis=0))
    return rows[:, : used.max(initial=0) + 1]


def along_each_axis(coefficients: Floats, matrix: Floats) -> Floats:
    """Replace each function number k, of each input, by the combination in row k."""
    for count in coefficients.shape:
        coefficients = np.tensordot(coefficients, leading_rows(matrix, count), axes=(0, 0))
    return coefficients


def product_means(rows: Floats, means: Floats) -> Floats:
    """The mean of each product of two of these series, from those of the T_k, as 2 T_i T_j = T_{i+j} + T_{|i−j|}."""
    i, j = np.ogrid[: rows.shape[1], : rows.shape[1]]
    return rows @ ((means[i + j] + means[np.abs(i - j)]) / 2) @ rows.T


@dataclass(frozen=True)
class Domain:
    """Where an input lies: anywhere in [−1, 1], or only at the Chebyshev nodes of the count `atoms`.

    Its methods act on the last axis. On atoms no series needs more terms than there are atoms.
    """

    atoms: int | None = None

    def nodes(self, degree: int) -> int:
        """How many determine a series of this degree."""
        return self.atoms or degree + 1

    def chebyshev(self, count: int) -> Floats:
        """The series of T_k itself, for each k below `count`."""
        if self.atoms:
            return to_series(np.cos(np.outer(np.arange(count), chebyshev_angles(self.atoms))))
        return np.eye(count)

    def power(self, series: Floats, exponent: int) -> Floats:
        return to_series(to_values(series, self.nodes(exponent * (series.shape[-1] - 1))) ** exponent)

    def peaks(self, series: Floats) -> Floats:
        """At least the largest absolute value of each."""
        sizes = np.abs(series).sum(axis=-1)
        if self.atoms:
            return np.abs(to_values(series, self.atoms)).max(axis=-1) + TRANSFORM_ROUNDING * sizes
        # Within an angle τ of its peak, a cosine series of degree n keeps a share cos nτ of it (M. Riesz).
        count = OVERSAMPLING * 2 ** (series.shape[-1] - 1).bit_length()
        at_nodes = np.abs(to_values(series, count)).max(axis=-1) + TRANSFORM_ROUNDING * sizes
        return np.minimum(sizes, at_nodes / math.cos((series.shape[-1] - 1) * math.pi / (2 * count)))
