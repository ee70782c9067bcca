"""The usual upper ends of a mean along a stationary Markov chain, to compare the held-out certificate with.

`norm` is the norm λ < 1 of one step on centred functions. Windows that start ℓ ≥ span steps apart form a chain with the
norm λ^(ℓ − span + 1). Hölder's inequality over those ℓ chains divides the count by ℓ, and each bound takes its best ℓ.
Neither is charged for a start that is not stationary.
"""

import math

import numpy as np

from simulators.arrays import Floats


def hoeffding(mean: float, loss_max: float, count: int, span: int, norm: float, delta: float) -> float:
    """Hoeffding's inequality, with the variance raised by (1 + λ)/(1 − λ)."""
    odds, norms = _thinned(count, span, norm, delta)
    deviation = loss_max * np.sqrt(odds * (1 + norms) / (1 - norms) / 2).min()
    return min(mean + float(deviation), loss_max)


def bernstein(mean: float, loss_max: float, count: int, span: int, norm: float, delta: float) -> float:
    """Inequality 4 of docs/theory/inequalities.md, for R − g ≤ R and a variance of at most R(b − R).

    The true mean R then satisfies R ≤ mean + √(R(b − R)·xV(2 + xV)) + xR/(1 − λ), which is a quadratic in R.
    """
    odds, norms = _thinned(count, span, norm, delta)
    inflated = odds * (1 + norms) / (1 - norms)
    spread = inflated * (2 + inflated)
    kept = 1 - odds / (1 - norms)
    half_linear = kept * mean + spread * loss_max / 2
    square = kept**2 + spread
    discriminant = half_linear**2 - square * mean**2
    solvable = (kept > 0) & (discriminant >= 0)
    roots = (half_linear[solvable] + np.sqrt(discriminant[solvable])) / square[solvable]
    return float(roots.min(initial=loss_max))


def _thinned(count: int, span: int, norm: float, delta: float) -> tuple[Floats, Floats]:
    """For each ℓ that is tried: ℓ·ln(1/δ)/count, and the norm of the chain of windows."""
    gaps = np.unique(np.geomspace(1, max(count, 2), 200).round())
    return (gaps + span - 1) * -math.log(delta) / count, norm**gaps
