"""Routes from the mean of d_s to its quantile. docs/theory/distance-bound.md proves each.

Each depends on the process, N and δ but not on the path, so taking the least costs no δ. Each returns √N times its
term, which falls with N to its value at N = ∞.
"""

import math

import numpy as np

from markovgen.bounds.martingales import bernstein
from simulators.base import Process

LISTED_MODES = 4096


def lipschitz_spread(process: Process, windows: float, memory: float, log_odds: float, variance_aware: bool) -> float:
    """d_s less its mean, where one step moves the expected sum over windows by `memory` times its length."""
    spread = math.sqrt(2 * process.constants.variance_proxy.value * log_odds)
    variance = process.step_variance
    if variance_aware and variance is not None:
        spread = min(spread, float(bernstein(variance, process.dim / math.sqrt(windows), log_odds)))
    return memory * spread


def cosine_radius(process: Process, n: float, log_odds: float) -> float:
    """The whole of W1 from the path to the stationary law, if the state is a function of one Brownian angle."""
    angle = process.brownian_angle
    if process.dim > 1 or angle is None:
        return math.inf
    k = np.arange(1.0, LISTED_MODES + 1)
    decay = (k * angle.sigma) ** 2 / 2
    eigenvalues = np.exp(-decay)
    weights = angle.mean_square_slope / (k * np.expm1(-decay)) ** 2
    weights[-1] *= LISTED_MODES + 1  # it stands for all later modes too, as Σ_{k>K} 1/k² ≤ 1/K
    variances = np.r_[-np.expm1(-4 * decay[:-1]), 1.0]
    reach = math.sqrt(2 * weights @ (1 + eigenvalues) ** 2 / n)
    ends = math.sqrt(2 * weights @ (2 * eigenvalues) ** 2 / n)
    return float(bernstein(weights @ variances, reach, log_odds + math.log(2))) + ends
