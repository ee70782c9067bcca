"""How large the path's average of a function of one coordinate can be, given bounds on the basis's martingales.

By the Poisson equation, T_k is a constant plus a combination of the ψ_j − Pψ_j. Along a path, the sum of ψ_j − Pψ_j is
a martingale plus two end terms. Its bound over N is called the mode's drift.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from markovgen.certificates.spectral.basis import Basis
from markovgen.certificates.spectral.operator import Operator
from markovgen.certificates.spectral.series import (
    PRODUCT_ROUNDING,
    TRANSFORM_ROUNDING,
    Degrees,
    Domain,
    leading_rows,
    outer,
)
from simulators.arrays import Floats


@dataclass(frozen=True, eq=False)
class Decomposition:
    """Function number i is within errors[i] of constants[i] + Σ_j weights[i, j] (ψ_j − Pψ_j)."""

    constants: Floats
    weights: Floats
    errors: Floats

    @staticmethod
    def of_chebyshev(operator: Operator, basis: Basis) -> "Decomposition":
        """Of the T_k. The error is the measured residual of the Poisson equation."""
        step = operator.step
        weights = operator.solutions @ basis.inverse
        weights[:, 0] = 0
        solutions = weights @ basis.rows
        residuals = np.eye(operator.count) - solutions
        residuals[:, : step.matrix.shape[1]] += solutions @ step.matrix
        step_errors = step.errors + PRODUCT_ROUNDING * np.abs(step.matrix).sum(axis=1)
        rounding = PRODUCT_ROUNDING * (1 + 3 * np.abs(weights) @ basis.sizes)
        errors = np.abs(residuals[:, 1:]).sum(axis=1) + np.abs(solutions) @ step_errors + rounding
        # Later combinations of these rows round their weights too, and |ψ_j − Pψ_j| is at most twice the size of ψ_j.
        return Decomposition(residuals[:, 0].copy(), weights, errors + rounding)

    def of_series(self, series: Floats, errors: Floats) -> "Decomposition":
        """Of functions that are within `errors` of these combinations. A term past the last one known is at most 1."""
        known = series[:, : len(self.constants)]
        width = known.shape[1]
        weights = leading_rows(self.weights, width)
        beyond = np.abs(series[:, width:]).sum(axis=1)
        return Decomposition(
            constants=known @ self.constants[:width],
            weights=known @ weights,
            errors=errors + beyond + np.abs(known) @ self.errors[:width],
        )


@dataclass(frozen=True, eq=False)
class AverageBounds:
    """For each of some quantities, the path's average is at most constants + weights · drifts, and at most its peak."""

    constants: Floats
    weights: Floats
    peaks: Floats

    @staticmethod
    def of(decomposition: Decomposition, peaks: Floats) -> "AverageBounds":
        constants = np.maximum(decomposition.constants + decomposition.errors, 0)
        return AverageBounds(constants, np.abs(decomposition.weights), peaks)

    def given(self, drifts: Floats) -> Floats:
        return np.minimum(self.constants + self.weights @ drifts[: self.weights.shape[1]], self.peaks)


@dataclass(frozen=True, eq=False)
class Norms:
    """For each of some functions that are never negative: bounds on its norms of order 1, m and ∞ along the path."""

    means: Floats
    power_means: Floats
    peaks: Floats


class NormBounds:
    """For functions that are never negative, and are within `errors` of these series. `order` is the m of `Norms`."""

    def __init__(self, series: Floats, errors: Floats, chebyshev: Decomposition, domain: Domain, order: int) -> None:
        self.order = order
        peaks = domain.peaks(series) + errors
        self.means = AverageBounds.of(chebyshev.of_series(series, errors), peaks)
        self.powers = self.means
        if order > 1:
            sizes = np.abs(series).sum(axis=1)
            power_errors = order * peaks ** (order - 1) * errors + TRANSFORM_ROUNDING * sizes**order
            self.powers = AverageBounds.of(chebyshev.of_series(domain.power(series, order), power_errors), peaks**order)

    def given(self, drifts: Floats) -> Norms:
        return Norms(self.means.given(drifts), self.powers.given(drifts) ** (1 / self.order), self.means.peaks)


def holder_choices(factors: Sequence[Norms]) -> list[list[Floats]]:
    """Ways to bound the average of a product of at most m factors by a product of their norms (Hölder's inequality)."""
    choices = [[factor.power_means for factor in factors]]
    for averaged in range(len(factors)):
        choice = [factor.peaks for factor in factors]
        choice[averaged] = factors[averaged].means
        choices.append(choice)
    return choices


def product_average(factors: Sequence[Norms], shape: Degrees) -> Floats:
    """For each mode k, at least the path's average of Π_i (function k_i of factor i), wherever each is evaluated."""
    bound = np.full(shape, math.inf)
    for choice in holder_choices(factors):
        np.minimum(bound, outer(choice, shape), out=bound)
    return bound
