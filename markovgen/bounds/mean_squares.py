"""The largest mean square of a Chebyshev polynomial under a Beta law. docs/theory/process-constants.md derives it."""

import functools
import math

import numpy as np
from scipy.special import betaln, xlogy

from simulators.arrays import Floats
from simulators.transitions.lines import beta_rule

DEGREES = 129  # that are integrated one by one
MOMENT_ROUNDING = 1e-11  # allowed on the quadrature of a polynomial whose |c_k| sum to 1


def chebyshev_values(x: Floats, count: int) -> Floats:
    """T_k(2x − 1) for k below `count`, as (count, points)."""
    return np.cos(np.outer(np.arange(count), np.arccos(2 * x - 1)))


@functools.lru_cache(maxsize=8)
def chebyshev_mean_square(beta: tuple[float, float] | None) -> float:
    """At least 1/2, and at least E T_k(2X − 1)² for every k ≥ 1, under this Beta law or else under any."""
    if beta in ((0.5, 0.5), (1, 1)):
        return 0.5
    if beta is None or min(beta) < 0.5:
        return 1.0
    x, shares = beta_rule(*beta, DEGREES)
    listed = float((chebyshev_values(x, DEGREES)[1:] ** 2 @ shares).max())
    # The angle's density has one peak, so its cosine moments fall like the peak's height over k.
    rise = beta[0] - 0.5
    fall = beta[1] - 0.5
    peak = math.exp(xlogy(rise, rise) + xlogy(fall, fall) - xlogy(rise + fall, rise + fall) - betaln(*beta))
    return min(max(listed + MOMENT_ROUNDING, 0.5 + peak / (2 * DEGREES)), 1.0)
