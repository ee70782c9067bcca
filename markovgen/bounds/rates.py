"""The bound of Theorem 1 as the paper prints it, with its hidden constant set to 1.

Source: "Reality Only Happens Once: Single-Path Generalization Bounds for Transformers", the display
(rate) of the main text. The appendix prints other exponents; see docs/theory/errata.md. These values
show the shape of the bound. They are not guarantees, because the hidden constant is unknown.
"""

import math

from simulators.errors import check_float, check_int, check_time

MAX_DIM = 10**6
MAX_S = 10**4


def rate_exponents(dim: int, s: int) -> tuple[float, float, float]:
    """(p, q, r) such that rate_s(N) = ln(cN)^p / (N^q c^r), with c = 1 − κ."""
    if dim > 2 * s:
        return dim - 2 * s + s / dim, s / dim, s / dim
    if dim == 2 * s:
        return 1.0, 0.5, 1.0
    return dim / (2 * s + 1), 0.5, 1.0


def paper_rate(n: float, kappa: float, dim: int, s: int) -> float | None:
    """rate_s(N), or None where (1 − κ)N ≤ 1 and its logarithm is not positive.

    A rate past the range of float64, which takes a dimension in the hundreds, is returned as infinity.
    """
    n = check_float("n", n, 1, math.inf, open_high=True)
    c = 1 - check_float("kappa", kappa, 0, 1, open_high=True)
    p, q, r = rate_exponents(check_int("dim", dim, 1, MAX_DIM), check_int("s", s, 1, MAX_S))
    if c * n <= 1:
        return None
    try:
        return math.exp(p * math.log(math.log(c * n)) - q * math.log(n) - r * math.log(c))
    except OverflowError:
        return math.inf


def paper_form(n: float, t: float, kappa: float, dim: int, s: int, delta: float) -> float | None:
    """κ^t + sqrt(2 ln(1/δ)/N) + rate_s(N), or None where the rate is not defined."""
    t = check_time("t", t)
    delta = check_float("delta", delta, 0, 1, open_low=True)
    rate = paper_rate(n, kappa, dim, s)
    if rate is None:
        return None
    return kappa**t + math.sqrt(-2 * math.log(delta) / n) + rate
