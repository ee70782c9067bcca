"""Radii that a sum exceeds with a chance of at most exp(−log_odds). docs/theory/inequalities.md proves each."""

import math

import numpy as np
from numpy.typing import ArrayLike

from simulators.arrays import Floats

NEWTON_STEPS = 3
SMALLEST_SCALE = 1e-30


def bernstein(variance: ArrayLike, reach: ArrayLike, log_odds: ArrayLike) -> Floats:
    """For a martingale whose conditional variances sum to at most `variance`, with no increment above `reach`.

    With ln 2 added to `log_odds` it also bounds the norm of a martingale in a Hilbert space (Pinelis, 1994).
    """
    linear = np.multiply(reach, log_odds) / 3
    return linear + np.sqrt(linear**2 + 2 * np.multiply(variance, log_odds))


def bennett(variance: ArrayLike, reach: ArrayLike, log_odds: ArrayLike) -> Floats:
    """The same for one martingale, at all times at once. It is never larger, and much smaller for rare large steps.

    Bennett's exponent is convex in the radius, so Newton's steps from Bernstein's radius stay above its root.
    """
    radius = bernstein(variance, reach, log_odds)
    scale = np.maximum(np.divide(variance, reach), SMALLEST_SCALE * radius)  # a larger variance is also a bound
    for _ in range(NEWTON_STEPS):
        ratio = radius / scale
        slope = np.log1p(ratio)
        surplus = scale * ((1 + ratio) * slope - ratio) - np.multiply(reach, log_odds)
        # Below that ratio the exponent loses its digits, and Bernstein's radius is as good.
        radius = np.where(ratio > 1e-3, radius - surplus / slope, radius)
    return radius


def ball_radius(trace: float, largest: float, reach: float, log_odds: float) -> float:
    """For the norm of a vector martingale with increments no longer than `reach`. It is near √trace + √(2 largest L).

    `trace` and `largest` bound the trace and the largest eigenvalue of the sum of the conditional covariance matrices.
    """
    # Every blur gives a bound, and the best is known before the path is.
    blur = 2.0 ** np.linspace(-4, 1, 21) / math.sqrt(trace)
    variance = (math.sqrt(largest) + blur * reach * math.sqrt(trace) / 2) ** 2
    excess = bennett(variance, reach + blur * reach**2 / 2, log_odds)
    return float((blur * trace / 2 + 1 / (2 * blur) + excess).min())


def chain_bernstein(variance: ArrayLike, reach: ArrayLike, norm: float, log_odds_each: ArrayLike) -> Floats:
    """For the average of f − E f along a stationary chain whose operator has this `norm` on centred functions.

    `variance` and `reach` bound Var f and f − E f, and `log_odds_each` is log_odds over the number of steps.
    """
    scaled = np.multiply(log_odds_each, (1 + norm) / (1 - norm))
    return np.sqrt(np.multiply(variance, scaled * (2 + scaled))) + np.multiply(reach, log_odds_each) / (1 - norm)


def capped_series(ratio: ArrayLike, kappa: float) -> Floats:
    """Σ_{n≥1} min(1, ratio·κ^n)."""
    if kappa == 0:
        return np.zeros(np.shape(ratio))
    capped = np.floor(np.log(np.maximum(ratio, 1)) / -math.log(kappa))
    return capped + np.multiply(ratio, kappa ** (capped + 1)) / (1 - kappa)
