"""One step of a chain, as a matrix on Chebyshev series with a bound on its error.

The certificate solves the Poisson equation with it. docs/theory/process-constants.md derives the error bounds.
"""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from simulators.arrays import Floats

DEGREES = 513  # the T_k that a step must map among themselves
ROWS = 2 * DEGREES - 1  # so that the product of any two of those has a row
TRUNCATION = 1e-15  # the proved error of an interpolation or a quadrature, as a share of the function's height
ALLOWANCE = 1e-10  # covers those errors, and rounding, in a row that was computed by them
NEGLIGIBLE = 1e-11  # an entry below this is moved into the row's error
TAILS = 9.0  # standard deviations past which a normal law has less mass than rounding


@dataclass(frozen=True, eq=False)
class ChebyshevStep:
    """At every state, the mean of T_k(u′) is within errors[k] of Σ_j matrix[k, j] T_j(u), where u = 2X − 1.

    With `latent`, the u on the right is another function of the state, with values in [−1, 1], and `latent` is the step
    for that function. Both then need hold only on a set that a coordinate is outside with a chance of at most `escape`,
    at any one time. The errors also bound the mean absolute error under the stationary law, outside that set included.
    """

    matrix: Floats
    errors: Floats
    latent: "ChebyshevStep | None" = None
    escape: float = 0.0


def trimmed_step(matrix: Floats, errors: Floats | float) -> ChebyshevStep:
    """Without its negligible entries, so that series stay short. A constant's step is exact."""
    negligible = np.abs(matrix) < NEGLIGIBLE
    total_errors = errors + np.abs(matrix).sum(axis=1, where=negligible)
    kept = np.where(negligible, 0.0, matrix)
    kept[0] = 0.0
    kept[0, 0] = 1.0
    total_errors[0] = 0.0
    width = np.flatnonzero(kept.any(axis=0))[-1] + 1
    return ChebyshevStep(kept[:, :width].copy(), total_errors)


@functools.lru_cache(maxsize=8)
def diagonal_step(eigenvalues: bytes) -> ChebyshevStep:
    """Equal chains get the same object, so that what is built on it can be shared."""
    return trimmed_step(np.diag(np.frombuffer(eigenvalues)), errors=1e-15)


def chebyshev_angles(count: int) -> Floats:
    """The nodes are the cosines of these, so they fall from near 1 to near −1."""
    return math.pi * (np.arange(count) + 0.5) / count


def to_series(values: Floats) -> Floats:
    """Along the last axis, the Chebyshev series that takes these values at the nodes."""
    from scipy.fft import dct

    series = dct(values) / values.shape[-1]
    series[..., 0] /= 2
    return series


def to_values(series: Floats, count: int) -> Floats:
    """Along the last axis, the values at `count` nodes. The series must have no more terms than that."""
    from scipy.fft import dct

    return (dct(series, type=3, n=count) + series[..., :1]) / 2


def nodes_needed(sigma: float, lift: Callable[[Floats], Floats]) -> int:
    """How many nodes interpolate u ↦ E f(m(u) + σε) to within TRUNCATION, for every f with |f| ≤ 1.

    m must be entire, and `lift` bounds its imaginary part on the ellipse with foci ±1 and a given minor semi-axis.
    """
    semi_axes = np.geomspace(1e-3, 30, 200)
    log_rho = np.arcsinh(semi_axes)
    log_heights = (lift(semi_axes) / sigma) ** 2 / 2
    counts = (log_heights + np.log(4 / TRUNCATION / -np.expm1(-log_rho))) / log_rho
    return math.ceil(counts.min())


def means_on_interval(densities: Floats) -> Floats:
    """∫ T_k(u) p(u) du over [−1, 1], as (ROWS, densities), for polynomials p given by their values at the nodes."""
    series = to_series(densities)
    integrals = np.zeros(ROWS + series.shape[1])
    even = np.arange(0, len(integrals), 2)
    integrals[even] = 2 / (1 - even**2.0)
    k, j = np.ogrid[:ROWS, : series.shape[1]]
    return (integrals[k + j] + integrals[np.abs(k - j)]) / 2 @ series.T


def means_on_line(angle: Callable[[Floats], Floats], centres: Floats, sigma: float) -> Floats:
    """E T_k(u(centre + σε)), as (ROWS, centres), where u = cos(angle), by the trapezoid rule.

    u must be analytic within 1/4 of the real line, with |u(y + iη) − u(y)| ≤ 1.1 |η| √(1 − u(y)²) there.
    """
    strip = min(1 / 4, 8 * sigma)
    log_height = 1.1 * ROWS * strip + (strip / sigma) ** 2 / 2
    spacing = math.tau * strip / (log_height + math.log(4 / TRUNCATION))
    half = math.ceil((np.abs(centres).max() + TAILS * sigma) / spacing)
    y = spacing * np.arange(-half, half + 1)
    exponents = ((y[:, None] - centres) / sigma) ** 2 / 2
    weights = np.exp(-np.minimum(exponents, 200)) * spacing / (sigma * math.sqrt(math.tau))  # subnormals are slow
    angles = angle(y)
    degrees = np.array_split(np.arange(ROWS), 16)  # in parts, to save memory
    return np.concatenate([np.cos(np.outer(part, angles)) @ weights for part in degrees])
