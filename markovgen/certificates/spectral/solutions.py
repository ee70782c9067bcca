"""A polynomial p of one state, as a constant + h − Ph + a residual, for a combination h of the chain's modes."""

import functools
from dataclasses import dataclass

import numpy as np

from markovgen.certificates.spectral.modes import ChainModes
from markovgen.certificates.spectral.operator import apply_step
from markovgen.certificates.spectral.series import (
    PRODUCT_ROUNDING,
    Degrees,
    add,
    shorten,
    size,
    weighted_size,
    without_constant,
)
from simulators.arrays import Floats

DROPPED_SHARE = 1e-7  # of p's size, that h's last modes may have if they are left out to save time


@dataclass(frozen=True, eq=False)
class Solution:
    weights: Floats  # of h
    ends: float  # at least sup Ph − inf Ph
    residual: float  # at least its largest distance from its stationary mean

    @staticmethod
    def measured(chain: ChainModes, coefficients: Floats, weights: Floats) -> "Solution":
        """Any weights will do. Poor ones leave a large residual."""
        solution, rounding = chain.closed.basis.combine(weights)
        stepped, step_error = apply_step(chain.operator.step, solution)
        error = step_error + 2 * rounding + PRODUCT_ROUNDING * size(coefficients)
        residual = add(add(coefficients, -solution), stepped)
        ends = 2 * (size(without_constant(stepped)) + error)
        return Solution(weights, ends, largest_stray(chain, residual) + 2 * error)


def solve(chain: ChainModes, coefficients: Floats) -> Solution:
    return _solve(chain, coefficients.tobytes(), coefficients.shape)


@functools.lru_cache(maxsize=2)
def _solve(chain: ChainModes, numbers: bytes, shape: Degrees) -> Solution:
    """A search for a path length asks for the same one at every N."""
    coefficients = np.frombuffer(numbers).reshape(shape)
    weights = without_constant(chain.closed.basis.weights(chain.operator.solve(coefficients)))
    allowed = DROPPED_SHARE * size(without_constant(coefficients))
    for count in range(max(shape), max(weights.shape), 8):
        shorter, dropped = shorten(weights, count)
        if dropped <= allowed:
            return Solution.measured(chain, coefficients, shorter)
    return Solution.measured(chain, coefficients, weights)


def largest_stray(chain: ChainModes, coefficients: Floats) -> float:
    """Bounds how far a series can be, at any state, from its stationary mean."""
    chebyshev = chain.closed.chebyshev
    mean_sizes = np.minimum(np.abs(chebyshev.constants) + chebyshev.errors, 1)
    mean_sizes[0] = 1.0
    centred = without_constant(coefficients)
    return size(centred) + weighted_size(centred, mean_sizes)
