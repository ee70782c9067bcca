"""The functions ψ_k of one input whose martingales the event bounds.

They are nearly orthonormal for the stationary law, and the first are those that matter most. Any choice would be sound:
the stored floats define them, and whatever an expansion in them misses is measured.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_triangular

from markovgen.certificates.spectral.series import (
    PRODUCT_ROUNDING,
    Domain,
    add,
    along_each_axis,
    product_means,
    size,
    weighted_size,
)
from simulators.arrays import Floats
from simulators.steps import ChebyshevStep

SLOW = 0.5  # a mode that keeps more than this of itself over a step is given a function of its own
SLOW_DEGREES = 128  # such modes are sought among the series of this length
NEGLIGIBLE = 1e-9  # a coefficient of ψ_k below this is set to zero, so that series stay short


@dataclass(frozen=True, eq=False)
class Basis:
    """ψ_k = Σ_j rows[k, j] T_j, and ψ_0 = 1."""

    rows: Floats
    inverse: Floats  # nearly that of `rows`
    sizes: Floats  # Σ_j |rows[k, j]|
    heights: Floats  # each at least sup |ψ_k|

    @staticmethod
    def of(rows: Floats, domain: Domain) -> "Basis":
        rows = np.where(np.abs(rows) < NEGLIGIBLE, 0.0, rows)
        rows[0] = np.eye(1, len(rows))
        inverse = np.linalg.inv(rows).astype(np.float64)
        inverse[np.abs(inverse) < PRODUCT_ROUNDING] = 0
        heights = domain.peaks(rows)
        heights[0] = 1.0
        return Basis(rows, inverse, np.abs(rows).sum(axis=1), heights)

    def combine(self, weights: Floats) -> tuple[Floats, float]:
        """The Chebyshev series of this combination of products of the ψ_k, and its error."""
        return along_each_axis(weights, self.rows), PRODUCT_ROUNDING * weighted_size(weights, self.sizes)

    def weights(self, coefficients: Floats) -> Floats:
        """A combination that is nearly this Chebyshev series."""
        return along_each_axis(coefficients, self.inverse)

    def expand(self, coefficients: Floats) -> tuple[Floats, float]:
        """That combination, and how far it is from the series."""
        weights = self.weights(coefficients)
        combined, error = self.combine(weights)
        return weights, error + size(add(coefficients, -combined))


def orthonormal_rows(means: Floats, arcsine_share: float) -> Floats:
    """Polynomials of rising degree, for half as many degrees as there are `means` of the T_k under some law.

    A share of the arcsine law is mixed in, so that none is huge where that law is thin.
    """
    identity = np.eye((len(means) + 1) // 2)
    arcsine = np.eye(1, len(means))[0]
    try:
        factor = np.linalg.cholesky(product_means(identity, (1 - arcsine_share) * means + arcsine_share * arcsine))
    except np.linalg.LinAlgError:  # the chain is so slow that rounding spoilt its means
        factor = np.linalg.cholesky(product_means(identity, arcsine))
    return solve_triangular(factor, identity, lower=True)


def slow_first(rows: Floats, step: ChebyshevStep, domain: Domain) -> Floats:
    """Turn orthonormal polynomials so that the first are the step's slow modes. The others change little."""
    searched = domain.atoms or min(step.matrix.shape[1], SLOW_DEGREES)
    stepped = add(rows[1:searched] @ step.matrix, np.zeros((searched - 1, searched)))
    galerkin = _coordinates(rows, stepped)[:, 1:searched]
    values, vectors = np.linalg.eigh((galerkin + galerkin.T) / 2)
    slow = vectors[:, values > SLOW][:, ::-1]
    columns = np.eye(searched - 1)
    columns[:, : slow.shape[1]] = slow
    return _turned(rows, np.linalg.qr(columns)[0].T)


def principal_first(rows: Floats, examples: Floats) -> Floats:
    """Turn orthonormal polynomials into the principal components of these series."""
    _, _, components = np.linalg.svd(_coordinates(rows, examples)[:, 1:])
    return _turned(rows, components)


def _coordinates(rows: Floats, series: Floats) -> Floats:
    """In the polynomials of rising degree."""
    width = series.shape[1]
    return solve_triangular(rows[:width, :width], series.T, lower=True, trans="T").T


def _turned(rows: Floats, rotation: Floats) -> Floats:
    """The constant stays, and so do the polynomials past the rotation's size."""
    moved = slice(1, len(rotation) + 1)
    turned = rows.copy()
    turned[moved] = rotation @ rows[moved]
    return turned
