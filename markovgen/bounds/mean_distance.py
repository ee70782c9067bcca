"""A bound on the mean of d_s between a stationary path and its law, from the Chebyshev expansion of a test function.

    E d_s ≤ min over K of  sqrt(Σ_{0<|k|_∞≤K} V_k / (N w_k)) + 2 J_s(K)

This is the rate_s(N) of Proposition 2 in "Reality Only Happens Once" with explicit constants, by another route than
the paper's. docs/theory/distance-bound.md derives it and defines V, w and J.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp

from markovgen.bounds.martingales import capped_series
from simulators.arrays import Floats

LISTED_ENTRIES = 200_000  # low modes are summed one by one while their list is no larger than this
LISTED_DEGREE = 4096
LAST_DEGREE = 2.0**60  # J_1 there is far below the bound at any N that is allowed


@dataclass(frozen=True)
class ModeVariance:
    """What bounds V_k, which is N times the variance of a stationary path's average of φ_k."""

    kappa: float
    dim: int
    window: int
    mean_square: float  # bounds E T_k(2X − 1)² for k ≥ 1; below 1 only if a state's coordinates are independent
    eigenvalues: Callable[[Floats], Floats | None] | None  # those of T_k(2x − 1), if it is an eigenfunction
    spread: float | None = None  # D √(v / (1 − κ²)) for a chain that is not reversible, else None
    norm: float | None = None  # the operator's norm on centred functions, if such a chain has one below 1

    def log(self, degrees: Floats, nonzero: Floats, top: Floats) -> Floats:
        """log V for modes with at least these degrees (one row each), none above `top`, and at most `nonzero` not 0."""
        if self.spread is not None:
            # By Markov's inequality for polynomials, φ_k's slope is at most 2 top² times its height.
            ratio = 2 * top**2 * self.spread * sum(self.kappa**j for j in range(self.window))
            lagged = capped_series(ratio, self.kappa)
            if self.norm is not None:
                lagged = np.minimum(lagged, self.norm / (1 - self.norm))
            return nonzero * math.log(2) + np.log(2 * self.window - 1 + 2 * lagged)
        eigenvalues = None
        if self.eigenvalues and self.window == 1:
            eigenvalues = self.eigenvalues(degrees)
        if eigenvalues is not None:
            product = eigenvalues.prod(axis=1)
            return np.log1p(product) - np.log1p(-product)
        # One state's factors are bounded by their mean squares, and the others by their suprema.
        in_one_state = np.maximum(1, nonzero - self.dim * (self.window - 1))
        log_variance = nonzero * math.log(2) + in_one_state * math.log(self.mean_square)
        return log_variance + math.log(2 * self.window - 1 + 2 * self.kappa / (1 - self.kappa))


def mean_distance_bound(n: int, s: int, variance: ModeVariance) -> float:
    dim = variance.dim * variance.window
    modes, log_counts = _low_modes(dim)
    top = modes[:, -1]
    listed = int(top.max())
    log_listed = log_counts + variance.log(modes.astype(float), (modes > 0).sum(axis=1), top.astype(float))

    # Higher modes go in shells edges[i] < |k|_∞ ≤ edges[i + 1], each bounded by its slowest mode.
    edges = np.unique(np.floor(np.geomspace(listed, LAST_DEGREE, 1000).clip(listed)))
    lowest = edges[:-1] + 1
    log_shells = dim * np.log1p(edges[1:]) + np.log1p(-((lowest / (edges[1:] + 1)) ** dim))
    log_shells += variance.log(lowest[:, None], np.full(len(lowest), dim), edges[1:])

    cuts = np.r_[np.arange(1.0, listed + 1), edges[1:]]
    log_omega = _log_omega(np.r_[np.arange(listed + 1.0), lowest], s)
    log_truncation = math.log(2) + _log_truncation_error(cuts, dim, s)
    best = math.log(dim)  # the diameter of the cube
    for shares in _order_shares(s):
        log_u = logsumexp(log_omega[: len(shares)] + np.log(shares)[:, None], axis=0) - math.log(dim)
        terms = np.exp(log_listed - np.log(np.exp(log_u[: listed + 1])[modes].sum(axis=1)))
        with np.errstate(divide="ignore"):
            log_terms = np.r_[np.log(np.bincount(top, terms)[1:]), log_shells - log_u[listed + 1 :]]
        log_root = (np.logaddexp.accumulate(log_terms) - math.log(n)) / 2
        best = min(best, np.logaddexp(log_root, log_truncation).min())
    return math.exp(best) if best < math.log(dim) else float(dim)


@functools.cache
def _low_modes(dim: int) -> tuple[NDArray[np.int64], Floats]:
    """Every sorted k ≠ 0 up to some degree, and the log of the number of its orderings."""
    degree = 1
    while degree < LISTED_DEGREE and math.comb(degree + 1 + dim, dim) * dim <= LISTED_ENTRIES:
        degree += 1
    modes = np.array(list(itertools.combinations_with_replacement(range(degree + 1), dim))[1:])
    run = np.ones(len(modes))
    log_repeats = np.zeros(len(modes))
    for column in range(1, dim):
        run = np.where(modes[:, column] == modes[:, column - 1], run + 1, 1)
        log_repeats += np.log(run)
    return modes, gammaln(dim + 1) - log_repeats


def _log_omega(degrees: Floats, s: int) -> Floats:
    """log ω_j(k) for j = 1..s, as (s, degrees)."""
    orders = np.arange(s)[:, None]
    with np.errstate(divide="ignore"):
        factors = np.log(np.maximum(degrees**2 - orders**2, 0.0))
    return factors.cumsum(axis=0) + np.log([[16**j / math.comb(2 * j, j)] for j in range(1, s + 1)])


def _order_shares(s: int) -> Iterator[Floats]:
    """Weights on the orders 1..j ≤ s. Any are valid, and those tried for s include those for s − 1."""
    yield np.ones(1)
    for order in range(2, s + 1):
        for first in (0.9, 0.75, 0.5, 0.25):
            yield np.r_[first, np.full(order - 1, (1 - first) / (order - 1))]


def lebesgue_bound(degrees: Floats) -> Floats:
    """At least the Lebesgue constant of the Chebyshev projection (Watson, 1930)."""
    return 1 + 4 / math.pi**2 * np.log(2 * degrees + 1)


def _log_truncation_error(degrees: Floats, dim: int, s: int) -> Floats:
    """log of the least J_j(K) over j ≤ s."""
    best = np.log(dim * np.sin(math.pi / (2 * degrees + 4)))
    lebesgue = lebesgue_bound(degrees)
    jackson = np.log1p(lebesgue) + logsumexp(np.arange(dim)[:, None] * np.log(lebesgue), axis=0)
    for order in range(1, s + 1):
        jackson += np.log(math.pi / 4 / np.maximum(degrees - order + 2, 1))
        best = np.where(degrees >= order, np.minimum(best, jackson), best)
    return best
