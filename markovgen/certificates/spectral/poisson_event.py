"""The event for a chain that states its step. docs/theory/certificate.md has the proof.

A polynomial's average along the path is its stationary mean, plus martingales of the chain's modes, plus small terms
that are measured. The event bounds those martingales, so it needs neither κ nor a stationary start.
"""

import math

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates.spectral.bands import largest_combination
from markovgen.certificates.spectral.modes import ChainModes, Modes
from markovgen.certificates.spectral.operator import apply_step
from markovgen.certificates.spectral.radii import StateRadii, WindowRadii, coordinate_drifts
from markovgen.certificates.spectral.series import (
    TRANSFORM_ROUNDING,
    leading_rows,
    outer,
    shorten,
    size,
    without_constant,
)
from markovgen.certificates.spectral.solutions import Solution, largest_stray, solve
from simulators.arrays import Floats
from simulators.steps import to_series, to_values


class PoissonEvent:
    """For the windows of X_1..X_n. It fails with a chance of at most `delta`.

    The window that it compares with ends `steps` after a known state, and is within `transient` of stationary in W1. A
    window of several states needs dim = 1, and no latent state.
    """

    def __init__(
        self, chain: ChainModes, dim: int, window: int, n: int, delta: float, steps: float, transient: float
    ) -> None:
        self._chain = chain
        self._dim = dim
        self._n = n
        self._windows = n - window + 1
        self._oldest_steps = steps - window + 1
        self._transient = transient
        share = delta / (2 if chain.entering else window)
        drifts = coordinate_drifts(chain.closed, dim, n, share)
        self.closed = StateRadii(chain.closed, dim, n, share, drifts)
        self.entering = StateRadii(chain.entering, dim, n, share, drifts) if chain.entering else None
        self.newest = WindowRadii(chain.closed, n, share, drifts) if window > 1 else None

    def gap(self, coefficients: Floats, slope: float, height: float) -> float:
        """Bounds the gap of a polynomial with this largest partial derivative and this range."""
        closed, total = self._reduce(coefficients)
        by_slope = min(slope * self._transient, height) if self._transient > 0 else 0.0
        return total + self._from_stationary(closed) + min(by_slope, self._still_to_settle(closed))

    def _reduce(self, coefficients: Floats) -> tuple[Floats, float]:
        """A closed function of one state, and how much the polynomial's gap can exceed that function's."""
        chain = self._chain
        count = chain.closed.count
        coefficients, dropped = shorten(coefficients, count)
        total = 2 * dropped
        if chain.entering and self.entering:
            total += self._martingales(chain.entering, self.entering, coefficients)
            coefficients, error = apply_step(chain.entering.step, coefficients)
            # That mean is taken at X_0..X_{n−1}, which differ from the path's states by one at each end.
            total += 2 * error + 2 * size(without_constant(coefficients)) / self._n
        while self.newest and coefficients.ndim > 1:
            total += self._martingales(chain.closed, self.newest, coefficients)
            coefficients, error = average_newest(chain.closed, coefficients)
            coefficients, dropped = shorten(coefficients, count)
            total += 2 * (error + dropped)
        return coefficients, total

    def _martingales(self, modes: Modes, radii: StateRadii | WindowRadii, coefficients: Floats) -> float:
        """Bounds the average over the windows of a function less its mean given the past."""
        weights, error = modes.basis.expand(coefficients)
        return radii.largest(weights) * self._n / self._windows + 2 * error

    def _from_stationary(self, coefficients: Floats) -> float:
        """Bounds a closed function's average over the windows' oldest states, less its stationary mean."""
        solution = solve(self._chain, coefficients)
        radii = self.closed.singles(solution.weights.shape)
        candidates = [solution]
        hopeless = self._hopeless(radii) & (solution.weights != 0)
        if hopeless.any():
            candidates.append(Solution.measured(self._chain, coefficients, np.where(hopeless, 0.0, solution.weights)))
        bounds = [largest_stray(self._chain, coefficients)]
        for each in candidates:
            martingales = self._n * largest_combination(each.weights, radii, self.closed.bands)
            bounds.append((martingales + each.ends) / self._windows + each.residual)
        return min(bounds)

    def _hopeless(self, radii: Floats) -> NDArray[np.bool_]:
        """The modes that mix so slowly that their height bounds them better than their martingale does."""
        shape = radii.shape
        modes = self._chain.closed
        heights = outer([modes.basis.heights] * self._dim, shape)
        mean_heights = outer([modes.mean_heights] * self._dim, shape)
        kept = outer([modes.kept_shares] * self._dim, shape)
        return radii + 2 * mean_heights / self._n > (1 - kept) * heights

    def _still_to_settle(self, coefficients: Floats) -> float:
        """Bounds a closed function's mean at the oldest state of the future window, less its stationary mean."""
        if self._oldest_steps == math.inf:
            return 0.0
        if self._oldest_steps < 0 or self._chain.entering:
            return math.inf
        later, error = self._chain.operator.ahead(coefficients, int(self._oldest_steps))
        return largest_stray(self._chain, later) + 2 * error


def average_newest(modes: Modes, coefficients: Floats) -> tuple[Floats, float]:
    """The mean of a function of a window given all states but the newest, and its error."""
    *_, last, newest = coefficients.shape
    matrix = leading_rows(modes.step.matrix, newest)
    nodes = modes.domain.nodes(last + matrix.shape[1] - 2)
    # Each factor is now a function of the last state but one, so they multiply at that state's nodes.
    factors = to_values(np.moveaxis(coefficients, -1, 0), nodes)
    values = np.einsum("k...n,kn->...n", factors, to_values(matrix, nodes))
    errors = modes.step.errors[:newest] + TRANSFORM_ROUNDING * np.abs(matrix).sum(axis=1)
    return to_series(values), float((np.abs(coefficients) @ errors).sum())
