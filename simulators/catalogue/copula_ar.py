"""copula-ar: a Gaussian autoregression seen through Φ, in each coordinate independently."""

import copy
import math
from typing import Self

import numpy as np
from scipy.special import erf, ndtr, ndtri

from simulators.arrays import Floats
from simulators.base import Assumptions, Constants, Provenance
from simulators.catalogue.common import Numbers, Parametric, constants, noise_blocks
from simulators.errors import check_float
from simulators.laws import Law
from simulators.mixing.base import Mixing
from simulators.mixing.closed_forms import GaussianMixing
from simulators.steps import ChebyshevStep
from simulators.transitions.gaussian import GaussianLaw, autoregressive_factor, copula_step
from simulators.transitions.lines import settled

FAR = 1e-6  # the latent state has no worst value, so this start stands in for one
# The standard deviations of Z that a stated step covers. The first gives tighter bounds, but a long path may pass it.
LATENT_REACHES = (6.5, 12.0)


def normal_gap(z: Floats) -> float:
    """E|z − Z|_1 for a standard normal vector Z."""
    return float(np.sum(z * erf(z / math.sqrt(2)) + math.sqrt(2 / math.pi) * np.exp(-z * z / 2)))


def copula_constants(provenance: Provenance, dim: int, a: float) -> Constants:
    variance = 1 - a**2
    return constants(provenance, 1 / math.sqrt(math.tau), abs(a), dim * variance, variance / math.pi, reversible=True)


class CopulaAR(Parametric):
    """X = Φ(Z) with Z′ = aZ + √(1 − a²) ε. The metric ρ is ℓ1 on Z."""

    name = "copula-ar"

    def __init__(self, dim: int = 1, a: float = 0.7, start: Numbers = 0.5) -> None:
        self._set_start(dim, start, open_low=True, open_high=True)
        for x in self.start:  # from further out Z can pass 8.2, where X rounds to 1 and no longer gives it
            check_float("start's distance from 0 and 1", min(x, 1 - x), 1e-12, 0.5)
        self.a = check_float("a", a, -0.999999, 0.999999)

    @property
    def constants(self) -> Constants:
        return copula_constants("proved", self.dim, self.a)

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=True, log_sobolev=True, contracts=True)

    def mixing_bound(self) -> Mixing:
        return GaussianMixing(self.a, self.start)

    @property
    def stationary_beta(self) -> tuple[float, float]:
        return 1.0, 1.0

    def chebyshev_step(self, escape: float) -> ChebyshevStep | None:
        farthest = float(np.abs(ndtri(self._start())).max())
        for reach in LATENT_REACHES:
            if 2 * ndtr(-reach) <= escape:
                return copula_step(self.a, farthest, reach)
        return None

    @property
    def start_density(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(np.sum(ndtri(self._start()) ** 2 - math.log1p(-(self.a**2))) / 2))

    def start_distance(self) -> float:
        return normal_gap(ndtri(self._start()))

    def worst_start(self) -> Floats:
        return np.full(self.dim, FAR)

    def started_at(self, state: Floats) -> Self:
        other = copy.copy(self)  # a path may go further out than a user's start
        other._set_start(self.dim, state.tolist(), open_low=True, open_high=True)
        return other

    def likely_distance(self, n: int, log_miss: float) -> float:
        mean = abs(self.a) ** n * float(np.abs(ndtri(self._start())).sum()) + 2 * self.dim / math.sqrt(math.pi)
        return mean + math.sqrt(-2 * self.dim * log_miss)

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        from simulators.catalogue.kernels import copula_path

        state = ndtri(self._start())
        for block in noise_blocks(path, rng):
            copula_path(block, state, self.a, math.sqrt(1 - self.a**2))

    def _law(self, first: float, states: int) -> Law:
        z = ndtri(self._start())
        left = 0.0 if settled(self.kappa, first, 1 + np.abs(z).max()) else self.a ** int(first)
        factor = autoregressive_factor(self.a, math.sqrt(1 - left**2), math.sqrt(1 - self.a**2), states)
        return GaussianLaw.of("probit", np.outer(left * self.a ** np.arange(states), z), factor)
