"""The event for a chain that does not state its step, but contracts.

It bounds the average of every Chebyshev mode f_k = Π T_{k_i}(2x_i − 1) along a stationary path. The real path either
has a density with respect to that one, or soon joins it. docs/theory/certificate-from-constants.md has the proofs.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np

from markovgen.bounds.martingales import capped_series, chain_bernstein
from markovgen.certificates.spectral.adapted import AdaptedBasis
from markovgen.certificates.spectral.series import PRODUCT_ROUNDING, Degrees, degrees, outer, top_degree
from markovgen.certificates.spectral.shares import mode_log_odds
from simulators.arrays import Floats

ADAPTED_SHARE = 0.75  # of the modes' δ, where there is an adapted basis
START_SHARE = 0.05  # of the event's δ, for the chance that the path is slow to join a stationary one
START_SLACK = 1 / 8  # it joins at the rate κ^(1 − this), which pays for a union over all times


@dataclass(frozen=True)
class ConstantsEvent:
    """It fails with a chance of at most `delta`."""

    windows: int
    window: int
    delta: float
    coupling: float
    kappa: float
    variance_proxy: float
    operator_norm: float | None  # see Process.operator_norm
    mean_square: float  # bounds E T_k(2X − 1)² for k ≥ 1; below 1 only if a state's coordinates are independent
    basis: AdaptedBasis | None  # it needs an operator norm, and a window of one state
    start_density: float | None  # see Process.start_density
    start_distance: float
    transient: float  # bounds W1 from the law at t to the stationary one

    def gap(self, coefficients: Floats, slope: float, height: float) -> float:
        """Bounds the gap of a polynomial with this largest partial derivative and this range."""
        if not (slope and height):
            return 0.0
        radii = _radii(self, coefficients.shape)
        stationary = float((np.abs(coefficients) * radii).sum())
        if self.basis:
            adapted, rest = self.basis.expand(coefficients)
            costs = np.abs(adapted) * _adapted_costs(self, adapted.shape)
            stationary = min(stationary, float(costs.sum() + (np.abs(rest) * radii).sum()))
        return stationary + height * self._steps_apart(slope / height) / self.windows + slope * self.transient

    def radii(self, shape: Degrees) -> Floats:
        """ε_k, which bounds |average of f_k − its mean|."""
        log_odds = self._log_odds(shape, 1 - ADAPTED_SHARE if self.basis else 1)
        scales = self._scales(np.arange(float(max(shape))))[top_degree(shape).astype(int)]
        radii = np.minimum(scales * np.sqrt(2 * log_odds / self.windows), 2)
        if self.operator_norm is not None:
            apart = self._lags()[1:]
            norms = self.operator_norm**apart
            lags = apart + self.window - 1
            best = np.argmin(lags * (1 + norms) / (1 - norms))
            each = log_odds * lags[best] / self.windows
            radii = np.minimum(radii, chain_bernstein(self._mean_squares(shape), 2, norms[best], each))
        radii.flat[0] = 0
        return radii

    def adapted_costs(self, shape: Degrees) -> Floats:
        """The same for the products of the adapted basis, plus what rounding may hide in the change of basis."""
        assert self.basis is not None
        assert self.operator_norm is not None
        squares = outer([self.basis.mean_squares] * len(shape), shape)
        heights = outer([self.basis.heights] * len(shape), shape)
        each = self._log_odds(shape, ADAPTED_SHARE) / self.windows
        radii = chain_bernstein(squares, heights + np.sqrt(squares), self.operator_norm, each)
        radii.flat[0] = 0
        return radii + 2 * PRODUCT_ROUNDING * heights

    def _log_odds(self, shape: Degrees, share: float) -> Floats:
        if self.start_density is None:
            return mode_log_odds(shape, share * (1 - START_SHARE) * self.delta)
        return mode_log_odds(shape, share * self.delta) + math.log(self.start_density)

    def _steps_apart(self, steepness: float) -> float:
        """Bounds the sum over windows of min(1, steepness × the distance to the stationary path's window)."""
        if self.kappa == 0 or self.start_density is not None:
            return 0.0
        odds = 1 / math.expm1(-START_SLACK * math.log(self.kappa)) / START_SHARE / self.delta
        apart = steepness * self.window * self.coupling * self.start_distance * odds
        rate = self.kappa ** (1 - START_SLACK)
        if apart == math.inf:
            return self.windows
        return min(float(capped_series(apart, rate)), self.windows)

    def _lags(self) -> Floats:
        """0, and whole numbers up to far past the chain's memory."""
        return np.r_[0, np.unique(np.geomspace(1, self.window + 64 / (1 - self.kappa), 128).round())]

    def _scales(self, top: Floats) -> Floats:
        """√N times the sub-Gaussian scale of the average of a mode whose largest degree is `top`."""
        lags = self._lags()
        memory = (self.kappa ** np.maximum(lags[:, None] - np.arange(self.window), 0)).sum(axis=1)
        memory *= self.coupling * math.sqrt(self.variance_proxy) / (1 - self.kappa)
        return (np.sqrt(lags) + 2 * np.outer(top**2, memory)).min(axis=1)

    def _mean_squares(self, shape: Degrees) -> Floats:
        """The coordinates of one state are independent, and the other states' factors are at most 1."""
        used = [np.sign(k) for k in degrees(shape)]
        dim = len(shape) // self.window
        counts = [np.asarray(sum(used[first : first + dim])) for first in range(0, len(shape), dim)]
        return self.mean_square ** functools.reduce(np.maximum, counts)


_radii = functools.lru_cache(maxsize=32)(ConstantsEvent.radii)
_adapted_costs = functools.lru_cache(maxsize=32)(ConstantsEvent.adapted_costs)
