"""What is known of a chain's modes before N and δ are: their sizes, and how their variances depend on the path."""

import functools
from dataclasses import dataclass

import numpy as np

from markovgen.certificates.spectral.averages import AverageBounds, Decomposition, NormBounds
from markovgen.certificates.spectral.bands import band_edges
from markovgen.certificates.spectral.basis import Basis, orthonormal_rows, principal_first, slow_first
from markovgen.certificates.spectral.matrices import ProductMatrix, average_norms
from markovgen.certificates.spectral.operator import Operator
from markovgen.certificates.spectral.series import (
    PRODUCT_ROUNDING,
    TRANSFORM_ROUNDING,
    Domain,
    add,
    leading_rows,
)
from simulators.arrays import Floats
from simulators.steps import ChebyshevStep

# The share of the arcsine law in a basis's measure, by the number of inputs. It keeps a product of the ψ_k from being
# so tall that a few visits to its peak would outweigh its variance. The figures bear on tightness only.
ARCSINE_SHARES = {1: 1 / 256, 2: 1 / 16, 3: 1 / 6}
FADING_DEGREE = 20  # over this many degrees, the weights of a typical loss fall by a factor e
MOST_MATRICES = 260  # in the series of a band's covariance matrix


class Modes:
    """The functions ψ_k of the next state, and their moments under one step as series in the present one.

    `chebyshev` decomposes the T_k of the present state. `inputs` is how many factors a product of the ψ_k can have.
    """

    def __init__(
        self, basis: Basis, step: ChebyshevStep, chebyshev: Decomposition, domain: Domain, inputs: int
    ) -> None:
        self.basis = basis
        self.step = step
        self.chebyshev = chebyshev
        self.domain = domain
        self.inputs = inputs
        self.count = len(basis.rows)
        self.edges = band_edges(self.count - 1)
        self._means, self._mean_errors = self._stepped(basis.rows)
        self.mean_heights = np.minimum(domain.peaks(self._means) + self._mean_errors, basis.heights)  # of the Pψ_k

    @functools.cached_property
    def kept_shares(self) -> Floats:
        """Roughly how much of itself each ψ_k keeps over a step, where the step maps them among themselves."""
        width = self._means.shape[1]
        return np.einsum("kj,jk->k", self._means, self.basis.inverse[:width])

    @functools.cached_property
    def own_squares(self) -> NormBounds:
        """ψ_k², where the present state has the same series as the next."""
        return self._norm_bounds(*self._squares)

    @functools.cached_property
    def mean_squares(self) -> NormBounds:
        """The mean of ψ_k² under one step."""
        return self._norm_bounds(*self._stepped_squares)

    @functools.cached_property
    def variances(self) -> NormBounds:
        """The variance of ψ_k under one step."""
        mean_squares, errors = self._stepped_squares
        squared_means = self.domain.power(self._means, 2)
        errors = errors + self._mean_errors * (2 * self.mean_heights + self._mean_errors)
        errors += TRANSFORM_ROUNDING * np.abs(self._means).sum(axis=1) ** 2
        return self._norm_bounds(add(mean_squares, -squared_means), errors)

    @property
    def has_bands(self) -> bool:
        """Whether the two bounds below are quick enough to compute."""
        return self._products.images.shape[1] <= MOST_MATRICES

    @functools.cached_property
    def product_norms(self) -> AverageBounds:
        """For each edge, the norm of the path's average of the matrix of the P(ψ_k ψ_l), for k, l ≤ that edge."""
        return average_norms([self._products], self.chebyshev, self.edges, self._product_peaks)

    @functools.cached_property
    def covariance_norms(self) -> AverageBounds:
        """The same for P(ψ_k ψ_l) − Pψ_k Pψ_l, which is never the larger."""
        used = self.edges[-1] + 1
        means = leading_rows(self._means, used)
        unchanged = self.domain.chebyshev(2 * means.shape[1] - 1)
        rounding = np.full(len(unchanged), TRANSFORM_ROUNDING)
        squared_means = ProductMatrix(-1.0, means, self._mean_errors[:used], unchanged, rounding)
        return average_norms([self._products, squared_means], self.chebyshev, self.edges, self._product_peaks)

    @functools.cached_property
    def _products(self) -> ProductMatrix:
        rows = leading_rows(self.basis.rows, self.edges[-1] + 1)
        matrix = leading_rows(self.step.matrix, 2 * rows.shape[1] - 1)
        return ProductMatrix(1.0, rows, np.zeros(len(rows)), matrix, self.step.errors[: len(matrix)])

    @functools.cached_property
    def _product_peaks(self) -> Floats:
        return self._products.peaks(self.edges)

    @functools.cached_property
    def _squares(self) -> tuple[Floats, Floats]:
        return self.domain.power(self.basis.rows, 2), TRANSFORM_ROUNDING * self.basis.sizes**2

    @functools.cached_property
    def _stepped_squares(self) -> tuple[Floats, Floats]:
        squares, errors = self._squares
        stepped, step_errors = self._stepped(squares)
        return stepped, errors + step_errors

    def _stepped(self, series: Floats) -> tuple[Floats, Floats]:
        matrix = leading_rows(self.step.matrix, series.shape[1])
        errors = self.step.errors[: len(matrix)] + PRODUCT_ROUNDING * np.abs(matrix).sum(axis=1)
        return series @ matrix, np.abs(series) @ errors

    def _norm_bounds(self, series: Floats, errors: Floats) -> NormBounds:
        return NormBounds(series, errors, self.chebyshev, self.domain, self.inputs)


@dataclass(frozen=True, eq=False)
class ChainModes:
    """`closed` are functions that a step maps among themselves.

    If a loss is not one of them, as for a chain with a latent state, it is made of the `entering` ones, and one step
    takes it there.
    """

    operator: Operator
    closed: Modes
    entering: Modes | None


@functools.lru_cache(maxsize=8)
def chain_modes(step: ChebyshevStep, inputs: int, atoms: int | None = None) -> ChainModes:
    domain = Domain(atoms)
    share = ARCSINE_SHARES[min(inputs, max(ARCSINE_SHARES))]
    operator = Operator(step.latent or step)
    rows = orthonormal_rows(operator.rough_means(step), share)
    if step.latent is None:
        basis = Basis.of(slow_first(rows, operator.step, domain), domain)
        chebyshev = Decomposition.of_chebyshev(operator, basis)
        return ChainModes(operator, Modes(basis, step, chebyshev, domain, inputs), None)
    latent_rows = orthonormal_rows(operator.rough_means(step.latent), share)
    basis = Basis.of(principal_first(latent_rows, _typical_solutions(rows, step, operator)), domain)
    chebyshev = Decomposition.of_chebyshev(operator, basis)
    closed = Modes(basis, step.latent, chebyshev, domain, inputs)
    return ChainModes(operator, closed, Modes(Basis.of(rows, domain), step, chebyshev, domain, inputs))


def _typical_solutions(rows: Floats, step: ChebyshevStep, operator: Operator) -> Floats:
    """Of the Poisson equation, for the means one step ahead of the functions that a loss is made of."""
    fading = np.exp(-np.arange(len(rows)) / FADING_DEGREE)
    means = (fading[:, None] * rows) @ step.matrix[: len(rows)]
    return means @ leading_rows(operator.solutions, means.shape[1])
