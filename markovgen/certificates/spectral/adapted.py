"""Polynomials that are nearly orthonormal for a stationary law, for a chain that is known only by its constants.

A trained loss often peaks at the cube's edge, where the path seldom goes. That costs its whole height in Chebyshev
coefficients, and far less in this basis.
"""

import functools
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from markovgen.bounds.mean_squares import DEGREES, MOMENT_ROUNDING, chebyshev_values
from markovgen.certificates.spectral.basis import orthonormal_rows
from markovgen.certificates.spectral.series import add, along_each_axis, shorten
from simulators.arrays import Floats
from simulators.base import Process
from simulators.transitions.lines import beta_rule

ARCSINE_SHARE = 1 / 256


@dataclass(frozen=True, eq=False)
class AdaptedBasis:
    """J_k = Σ_j rows[k, j] T_j(2x − 1). These floats define it, so its orthogonality need not be exact."""

    rows: Floats
    inverse: Floats
    heights: Floats  # each at least sup |J_k|
    mean_squares: Floats  # their product over coordinates is at least E Π J_k²

    def expand(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The coefficients in products of the J_k, and the Chebyshev coefficients of what those leave out."""
        low, _ = shorten(coefficients, DEGREES)
        adapted = along_each_axis(low, self.inverse)
        return adapted, add(coefficients, -along_each_axis(adapted, self.rows))


def adapted_basis(process: Process) -> AdaptedBasis | None:
    """None if too little is known of the stationary law, or if it is the one that the T_k are orthogonal for."""
    beta = process.stationary_beta
    if beta == (0.5, 0.5):
        return None
    if beta:
        points, weights = beta_rule(*beta, DEGREES)
        return _basis(points.tobytes(), weights.tobytes())
    cover = process.stationary_cover(2 * DEGREES)
    return None if cover is None else _basis(cover.points.tobytes(), cover.weights.tobytes())


@functools.lru_cache(maxsize=8)
def _basis(points: bytes, weights: bytes) -> AdaptedBasis:
    values = chebyshev_values(np.frombuffer(points), 2 * DEGREES - 1)
    masses = np.frombuffer(weights)
    rows = orthonormal_rows(values @ masses, ARCSINE_SHARE)
    inverse = solve_triangular(rows, np.eye(DEGREES), lower=True)
    heights = np.abs(rows).sum(axis=1)
    mean_squares = ((rows @ values[:DEGREES]) ** 2 + MOMENT_ROUNDING * heights[:, None] ** 2) @ masses
    return AdaptedBasis(rows, inverse, heights, np.minimum(mean_squares, heights**2))
