"""A bound on the mean of W1 between a stationary path and its law, by smoothing with a heat kernel that keeps the law.

    E W1 ≤ min over τ of  d · (mean distance diffused in a time τ) + √( d m Σ_{k≠0} V_k exp(−2τγ_k) / (N γ_k) )

docs/theory/distance-bound.md derives it. The coordinates of a stationary state must be independent and Beta.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import erfc

from simulators.arrays import Floats

LISTED_MODES = 128  # of one coordinate; an integral bounds the rest
# The sum over modes is an integral over the time u = 2τ, on this grid, in units of the slowest mode's lifetime.
TIMES = np.geomspace(1e-30, 60, 8000)


@dataclass(frozen=True)
class Diffusion:
    """One coordinate's diffusion, whose mode k fades at the rate γ_k = k (k + shift).

    With `variance` None it is Brownian motion in an angle that is reflected in [0, π]. Otherwise it is Jacobi's
    diffusion, for a law of that variance.
    """

    shift: float
    energy: float  # m: it bounds Σ γ_k c_k² for a function of slope at most 1
    variance: float | None = None

    @staticmethod
    def keeping(a: float, b: float) -> "Diffusion":
        """One that keeps the law Beta(a, b)."""
        if (a, b) == (0.5, 0.5):
            return Diffusion(shift=0.0, energy=1 / 8)
        if (a, b) == (1, 1):
            return Diffusion(shift=0.0, energy=1 / math.pi**2)
        total = a + b
        energy = a * b / (total * (total + 1))  # the mean of X (1 − X)
        return Diffusion(shift=total - 1, energy=energy, variance=energy / total)

    @property
    def slowest_rate(self) -> float:
        return 1 + self.shift

    def distances(self, times: Floats) -> Floats:
        """At least the mean distance that a stationary copy covers in each time."""
        if self.variance is None:
            return 2 * np.sqrt(times / math.pi) / math.pi
        return np.sqrt(-2 * self.variance * np.expm1(-self.slowest_rate * times))


def smoothed_mean_bound(n: int, dim: int, beta: tuple[float, float], norm: float, *, shares_modes: bool) -> float:
    """`norm` is the chain's operator norm. With `shares_modes` the chain has the diffusion's eigenfunctions."""
    diffusion = Diffusion.keeping(*beta)
    log_sums = _log_sums(diffusion, dim, norm, shares_modes)
    log_roots = (math.log(dim * diffusion.energy / n) + log_sums) / 2
    roots = np.exp(np.minimum(log_roots, math.log(dim)))  # past the cube's diameter, a value is of no use
    return float((dim * diffusion.distances(TIMES / diffusion.slowest_rate / 2) + roots).min())


@functools.lru_cache(maxsize=32)
def _log_sums(diffusion: Diffusion, dim: int, norm: float, shares_modes: bool) -> Floats:
    """For each time u of the grid, the logarithm of a bound on Σ_{k≠0} V_k exp(−uγ_k)/γ_k."""
    # That is the integral from u on of a weight times Σ_{k≠0} exp(−u′γ_k), and the sum falls with u′.
    log_traces = dim * np.log1p(_one_coordinate_traces(diffusion.shift))
    log_traces += np.log(-np.expm1(-log_traces))  # less the constant mode
    largest_weight = (1 + norm) / (1 - norm)
    weights = np.full(len(TIMES) - 1, largest_weight)
    if shares_modes and norm > 0:
        weights = 1 + 2 * np.floor(TIMES[1:] / -math.log(norm))  # V_k = 1 + 2 Σ_j λ_k^j
    # Past the grid's end each mode fades at least as fast as the slowest.
    beyond = largest_weight + weights[-1] + 2
    log_pieces = log_traces + np.log(np.r_[weights * np.diff(TIMES), beyond] / diffusion.slowest_rate)
    return np.logaddexp.accumulate(log_pieces[::-1])[::-1]


@functools.lru_cache(maxsize=8)
def _one_coordinate_traces(shift: float) -> Floats:
    """At least Σ_{k≥1} exp(−uγ_k), for each time u of the grid."""
    times = TIMES / (1 + shift)
    k = np.arange(1, LISTED_MODES + 1)
    listed = np.exp(-np.minimum(np.outer(times, k * (k + shift)), 700)).sum(axis=1)
    # As the shift is above −1, γ_k ≥ (k − 1)².
    rest = np.sqrt(math.pi / times) / 2 * erfc((LISTED_MODES - 1) * np.sqrt(times))
    return listed + rest
