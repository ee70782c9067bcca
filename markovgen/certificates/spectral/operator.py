"""A chain's step P applied to series, to all inputs at once: its powers, its means, and the Poisson equation.

Each result comes with a bound on its largest error. Only `solve` does not: its caller measures the residual.
"""

import functools

import numpy as np

from markovgen.certificates.spectral.series import (
    PRODUCT_ROUNDING,
    add,
    along_each_axis,
    leading_rows,
    size,
    weighted_size,
    without_constant,
)
from simulators.arrays import Floats
from simulators.steps import ChebyshevStep, trimmed_step

MOST_DOUBLINGS = 50  # 2^50 steps are more than the longest path


def apply_step(step: ChebyshevStep, coefficients: Floats) -> tuple[Floats, float]:
    """The mean one step ahead, where the inputs step independently, and its error."""
    count = max(coefficients.shape)
    # A true factor is at most 1, so a product of factors that are off by e_i is off by at most Π (1 + e_i) − 1.
    error = weighted_size(coefficients, 1 + step.errors[:count]) - size(coefficients)
    row_sizes = np.maximum(np.abs(step.matrix[:count]).sum(axis=1), 1)
    rounding = PRODUCT_ROUNDING * weighted_size(coefficients, row_sizes)
    return along_each_axis(coefficients, step.matrix), error + rounding


class Operator:
    """For a step that maps the first `count` of the T_k among themselves."""

    def __init__(self, step: ChebyshevStep) -> None:
        self.count = (len(step.matrix) + 1) // 2
        self.step = ChebyshevStep(leading_rows(step.matrix, self.count), step.errors[: self.count])

    @functools.cached_property
    def powers(self) -> list[ChebyshevStep]:
        """P, P², P⁴, …, until only constants are left."""
        powers = [self.step]
        while powers[-1].matrix.shape[1] > 1 and len(powers) < MOST_DOUBLINGS:
            last = powers[-1]
            width = last.matrix.shape[1]
            carried = last.errors[:width] + PRODUCT_ROUNDING * np.abs(last.matrix[:width]).sum(axis=1)
            errors = last.errors + np.abs(last.matrix) @ carried
            if errors.max() > 1:  # nothing more can be known
                break
            powers.append(trimmed_step(last.matrix @ last.matrix[:width], errors))
        return powers

    def ahead(self, coefficients: Floats, steps: int) -> tuple[Floats, float]:
        """The mean this many steps ahead, and its error. Past the last power, it is the mean after fewer steps."""
        steps = min(steps, 2 ** len(self.powers) - 1)
        total_error = 0.0
        for bit, power in enumerate(self.powers):
            if (steps >> bit) & 1:
                coefficients, error = apply_step(power, coefficients)
                total_error += error
        return coefficients, total_error

    def solve(self, coefficients: Floats) -> Floats:
        """An h for which h − Ph is nearly this function, less a constant: the sum of its means at all later times."""
        solution = without_constant(coefficients)
        for power in self.powers:
            solution = add(solution, without_constant(along_each_axis(solution, power.matrix)))
        return solution

    @functools.cached_property
    def solutions(self) -> Floats:
        """Row k is what `solve` gives for T_k."""
        solutions = np.eye(self.count)
        for power in self.powers:
            width = power.matrix.shape[1]
            solutions[:, 1:width] += solutions[:, 1:] @ power.matrix[1:, 1:]
        solutions[0] = 0
        return solutions

    def rough_means(self, step: ChebyshevStep) -> Floats:
        """Nearly the stationary mean of each T_k that this step, or one that leads into this one, has a row for."""
        means = self.solutions @ self.step.matrix[:, 0]  # the constant term of T_k − h + Ph
        means[0] = 1.0
        width = min(step.matrix.shape[1], self.count)
        return step.matrix[:, :width] @ means[:width]
