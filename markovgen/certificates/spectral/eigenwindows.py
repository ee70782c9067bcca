"""The event for windows of a chain on the line whose eigenfunctions are the T_k. See docs/certificate.md.

Averaging a polynomial over its newest state leaves a polynomial in the others, and a martingale difference.
"""

import functools
import math
from collections.abc import Callable

import numpy as np

from markovgen.bounds.martingales import bernstein
from markovgen.certificates.spectral.eigenmodes import EigenModes, step_variances
from markovgen.certificates.spectral.modes import PRODUCT_ROUNDING, Shape, degrees, mode_log_odds
from simulators.arrays import Floats


class EigenWindows:
    """It fails with a chance of at most `delta`. The window that it compares with ends `steps` after a known state."""

    def __init__(
        self, eigenvalues: Callable[[Floats], Floats], window: int, n: int, steps: float, delta: float, transient: float
    ) -> None:
        self._eigenvalues, self._windows, self._share = eigenvalues, n - window + 1, delta / window
        # If the window reaches back past the known state, only its distance from the stationary one helps.
        ahead, self._transient = (steps - window + 1, 0.0) if steps >= window - 1 else (math.inf, transient)
        self.oldest = EigenModes(eigenvalues, 1, self._windows, ahead, self._share)
        self.radii = functools.lru_cache(maxsize=32)(self._radii)

    def gap(self, coefficients: Floats, slope: float, height: float) -> float:
        """Bounds the gap of a polynomial with this largest partial derivative and this range."""
        total = min(slope * self._transient, height)
        while coefficients.ndim > 1:
            total += float((np.abs(coefficients) * (self.radii(coefficients.shape) + 2 * PRODUCT_ROUNDING)).sum())
            coefficients = self.average_newest(coefficients)
        return total + self.oldest.gap(coefficients, slope, height)

    def average_newest(self, coefficients: Floats) -> Floats:
        """The polynomial's mean given all states but the newest, from 2 T_j T_k = T_{j+k} + T_{|j−k|}."""
        *older, last, newest = coefficients.shape
        halves = coefficients * self._eigenvalues(np.arange(float(newest))) / 2
        out = np.zeros((*older, last + newest - 1))
        for k in range(newest):
            out[..., k : k + last] += halves[..., k]
            out[..., max(k - last + 1, 0) : k + 1] += halves[..., : k + 1, k][..., ::-1]
            out[..., 1 : max(last - k, 1)] += halves[..., k + 1 :, k]
        return out

    def _radii(self, shape: Shape) -> Floats:
        """Bounds the average of f_k less its mean given all states but the newest."""
        *older, newest = degrees(shape)
        # An older factor's mean square along the path is known on the oldest state's event, as 2 T_k² = 1 + T_2k.
        strays = np.r_[1, self.oldest.radii((2 * max(shape),))][::2] + 2 * (len(older) - 1) / self._windows
        squares = functools.reduce(np.minimum, (np.minimum(1 + strays[k.astype(int)], 2) / 2 for k in older))
        variances, reach = squares * step_variances(self._eigenvalues, newest), 1 + self._eigenvalues(newest)
        radii = bernstein(variances / self._windows, reach / self._windows, mode_log_odds(shape, self._share))
        return np.minimum(radii, reach) * (newest > 0)
