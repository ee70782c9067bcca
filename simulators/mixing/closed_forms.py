"""The mixing bounds of the Brownian and Gaussian chains."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import chdtri, ndtri

from simulators.arrays import Floats
from simulators.mixing.base import Mixing, over_coordinates


@dataclass(frozen=True)
class BrownianMixing(Mixing):
    """Each coordinate is a one-to-one function of its own Brownian motion, reflected in [0, π]."""

    sigma: float  # the size of that motion's step
    dim: int

    def total_variation(self, lags: Floats) -> Floats:
        with np.errstate(over="ignore"):
            chi_squared = np.expm1(self.dim * np.log1p(2 * _theta_tail(lags * self.sigma**2)))
        return np.minimum(np.sqrt(chi_squared) / 2, self.separation(lags))

    def separation(self, lags: Floats) -> Floats:
        return over_coordinates(2 * _theta_tail(lags * self.sigma**2 / 2), self.dim)


def _theta_tail(rate: Floats) -> Floats:
    """At least Σ_{j≥1} exp(−rate·j²), since j² ≥ 4 + 5(j − 2) for j ≥ 2."""
    return np.exp(-rate) - np.exp(-4 * rate) / np.expm1(-5 * rate)


@dataclass(frozen=True)
class ContractingMixing(Mixing):
    """A chain that contracts in W1, and whose step turns a distance in ℓ1 into total variation."""

    first: float  # the bound at lag 1: that step's Lipschitz constant, times W1 from the worst state
    kappa: float

    def total_variation(self, lags: Floats) -> Floats:
        return np.minimum(self.first * self.kappa ** (lags - 1), 1.0)


@dataclass(frozen=True)
class GaussianMixing(Mixing):
    """X = Φ(Z) with Z′ = aZ + √(1 − a²) ε. There is no worst state, so it holds for ‖Z_n‖ up to `radius`."""

    a: float
    start: tuple[float, ...]  # X_0
    radius: float = math.inf
    delta: float = 0.0

    def total_variation(self, lags: Floats) -> Floats:
        """By Pinsker's inequality."""
        if self.radius == math.inf:
            return np.full(len(lags), float(self.a != 0))
        kept = abs(self.a) ** (2 * lags)
        variance_part = np.maximum(-kept - np.log1p(-kept), 0)
        divergence = (kept * self.radius**2 + len(self.start) * variance_part) / 2
        return np.minimum(np.sqrt(divergence / 2), 1.0)

    def given(self, states: Floats) -> Mixing:
        return replace(self, radius=float(np.linalg.norm(ndtri(states), axis=1).max()))

    def likely(self, steps: int, delta: float) -> Mixing:
        """Z_n is a shrunken start plus a normal vector whose variance is at most 1."""
        noise = math.sqrt(chdtri(len(self.start), delta / steps))
        return replace(self, radius=float(np.linalg.norm(ndtri(self.start))) + noise, delta=delta)
