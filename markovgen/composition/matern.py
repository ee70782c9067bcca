"""Matérn functions that can be evaluated anywhere, as sums of random waves.

A kernel learner's error on dense data comes from the far tail of the spectrum, which a plain sample of frequencies
never reaches. So the frequency's length is stratified, half of the strata lie in the tail, and each wave carries its
stratum's probability as its variance. docs/theory/composition.md has the details.
"""

import math
from dataclasses import dataclass
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from markovgen.common.text import count
from markovgen.pages.numbers import rounded_up
from markovgen.pages.views import View, Viewable, view
from simulators.arrays import Floats
from simulators.errors import InputError, check_float, check_int
from simulators.streams import MAX_SEED, generator

WAVES = 4096
MAX_DIM = 4096
MIN_NU = 0.01
MAX_NU = 1000.0
TAIL = 0.05  # the share of the variance that the tail's strata cover
TOP_FREQUENCY = 1e5  # in radians per length scale; faster waves are slowed to it, which keeps their phases accurate
LEAST_VARIANCE = 1e-24  # the tail is not divided beyond this: such a wave is 1e-12 high
STREAM = 100  # the first entry of every target's stream key, clear of those in seeds.Purpose


@dataclass(frozen=True, eq=False, repr=False)
class MaternFunction(Viewable):
    """f(x) = Σ_k amplitudes[k, 0]·cos(frequencies[k]·x) + amplitudes[k, 1]·sin(frequencies[k]·x)."""

    frequencies: Floats
    """(waves, d_in)"""
    amplitudes: Floats
    """(waves, 2, d_out)"""

    def __call__(self, points: ArrayLike) -> Floats:
        from markovgen.composition.matern_kernel import sum_waves

        x = check_points(points, self.frequencies.shape[1])
        values = np.empty((len(x), self.amplitudes.shape[2]))
        sum_waves(x, self.frequencies / math.tau, self.amplitudes, values)
        return values

    @property
    def sup(self) -> float:
        """A proved upper bound on ‖f(x)‖ for every x, by Cauchy–Schwarz over the waves. It ignores rounding."""
        return self._over_waves(np.ones((len(self.frequencies), 1)))

    @property
    def lipschitz(self) -> float:
        """A proved upper bound on the Euclidean Lipschitz constant, found in the same way."""
        return self._over_waves(self.frequencies)

    def _view(self) -> View:
        waves, inputs = self.frequencies.shape
        shape = f"{count(inputs, 'input')}, {count(self.amplitudes.shape[2], 'output')} and {count(waves, 'wave')}"
        bounds = [("‖f(x)‖ is at most", rounded_up(self.sup)), ("its slope is at most", rounded_up(self.lipschitz))]
        return view(f"Matérn function with {shape}", rows=bounds, note="Both bounds are proved, and ignore rounding.")

    def _over_waves(self, rows: Floats) -> float:
        """Bounds Σ_k ‖amplitudes[k] u‖·|rows[k]·v| over unit vectors u and v."""
        heights = np.linalg.norm(self.amplitudes, axis=(1, 2))
        lengths = np.linalg.norm(rows, axis=1)
        live = (heights > 0) & (lengths > 0)
        balance = np.sqrt(lengths[live] / heights[live])
        left = (self.amplitudes[live] * balance[:, None, None]).reshape(-1, self.amplitudes.shape[2])
        right = rows[live] / balance[:, None]
        return float(np.linalg.norm(left, 2) * np.linalg.norm(right, 2))


def matern_function(d_in: int, d_out: int, nu: float, length_scale: float, seed: int) -> MaternFunction:
    """A draw of a Matérn process: a callable from (points, d_in) to (points, d_out).

    The outputs are uncorrelated, with mean 0, variance 1, and the covariance of scikit-learn's
    `Matern(length_scale, nu=nu)`. A draw has just under `nu` derivatives; `nu=inf` is the Gaussian kernel.
    """
    return draw(
        check_int("d_in", d_in, 1, MAX_DIM),
        check_int("d_out", d_out, 1, MAX_DIM),
        check_nu(nu),
        check_length_scale(length_scale),
        generator(check_int("seed", seed, 0, MAX_SEED), STREAM),
    )


def draw(d_in: int, d_out: int, nu: float, length_scale: float, rng: np.random.Generator) -> MaternFunction:
    edges = _strata(d_in, nu)
    variances = edges[:-1] - edges[1:]
    radii = _radius(edges[:-1] - variances * rng.random(WAVES), d_in, nu)
    directions = rng.standard_normal((WAVES, d_in))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    amplitudes = rng.standard_normal((WAVES, 2, d_out)) * np.sqrt(variances)[:, None, None]
    return MaternFunction(directions * (radii / length_scale)[:, None], amplitudes)


def _strata(dim: int, nu: float) -> Floats:
    """The strata's edges as P(‖ω‖ > r), from 1 down to 0: evenly spaced, then geometrically in the tail."""
    from scipy.special import betainc

    beyond_top = 0.0 if nu == math.inf else betainc(nu, dim / 2, 2 * nu / (2 * nu + TOP_FREQUENCY**2))
    last = np.clip(beyond_top, LEAST_VARIANCE, TAIL / 100)
    body = np.linspace(1, TAIL, WAVES // 2, endpoint=False)
    return np.concatenate([body, np.geomspace(TAIL, last, WAVES // 2), [0.0]])


def _radius(beyond: Floats, dim: int, nu: float) -> Floats:
    """The r with P(‖ω‖ > r) = beyond. At length scale 1, 2ν/(2ν + ‖ω‖²) has the law Beta(ν, dim/2)."""
    from scipy.special import betaincinv, chdtri

    if nu == math.inf:
        return np.sqrt(chdtri(dim, beyond))
    share = np.maximum(betaincinv(nu, dim / 2, beyond), 2 * nu / (2 * nu + TOP_FREQUENCY**2))
    return np.sqrt(2 * nu * (1 - share) / share)


def check_nu(nu: object) -> float:
    if isinstance(nu, Real) and not isinstance(nu, bool) and (MIN_NU <= float(nu) <= MAX_NU or nu == math.inf):
        return float(nu)
    raise InputError(f"the smoothness nu must be positive: from {MIN_NU:g} to {MAX_NU:g}, or inf; got {nu!r}")


def check_length_scale(length_scale: object, high: float = 1e12) -> float:
    return check_float("length_scale", length_scale, 1e-12, high)


def check_points(points: ArrayLike, dim: int) -> Floats:
    """Finite points as a contiguous float64 array of shape (points, dim)."""
    try:
        x = np.asarray(points)
        if x.dtype.kind not in "biuf":
            raise ValueError
    except (TypeError, ValueError):
        raise InputError(f"points must be an array of real numbers, of shape (points, {dim})") from None
    if x.ndim != 2 or x.shape[1] != dim:
        raise InputError(f"points must have shape (points, {dim}); got {x.shape}")
    if not np.isfinite(x).all():
        raise InputError("points must be finite; remove the rows that hold NaN or infinity")
    return np.ascontiguousarray(x, dtype=np.float64)
