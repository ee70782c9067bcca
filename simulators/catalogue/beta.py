"""gibbs-beta and iid: chains whose stationary law is Beta(a, b), in each coordinate independently."""

import math

import numpy as np

from simulators.arrays import Floats
from simulators.base import Assumptions, Constants
from simulators.catalogue.common import Numbers, Parametric, constants
from simulators.errors import check_float, check_int
from simulators.laws import Law
from simulators.mixing.base import Independent, Mixing
from simulators.mixing.matrices import FiniteMixing
from simulators.steps import ChebyshevStep
from simulators.transitions.beta import BetaChain, beta_step
from simulators.transitions.chain import ChainLaw
from simulators.transitions.lines import mean_gap, settled


class _Beta(Parametric):
    def _set_chain(self, n: int, a: float, b: float) -> None:
        self.n = n
        self.a = check_float("a", a, 0.25, 30)
        self.b = check_float("b", b, 0.25, 30)
        self.chain = BetaChain(self.n, self.a, self.b)

    @property
    def constants(self) -> Constants:
        n = self.n
        total = self.n + self.a + self.b
        proxy = 0.25
        log_sobolev = None
        if min(self.a, self.b) >= 0.5 and total > 1:
            draw = 1 / math.pi**2 if (n, self.a, self.b) == (0, 1, 1) else 1 / (2 * (total - 1))
            proxy = min(proxy, draw + n / (4 * total**2))
            if n == 0:
                log_sobolev = 2 * draw
        return constants("proved", 1.0, n / total, self.dim * proxy, log_sobolev, reversible=True)

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=True, log_sobolev=True if self.constants.log_sobolev else None, contracts=True)

    def mixing_bound(self) -> Mixing:
        return FiniteMixing(self.chain.counts, self.dim, shift=-1) if self.n else Independent()

    @property
    def stationary_beta(self) -> tuple[float, float]:
        return self.a, self.b

    def chebyshev_step(self, escape: float) -> ChebyshevStep:
        return beta_step(self.chain)

    @property
    def shares_heat_modes(self) -> bool:
        # Its eigenfunctions are Jacobi polynomials, but the uniform law's diffusion has cosines.
        return (self.a, self.b) != (1, 1)

    @property
    def start_density(self) -> float:
        return math.prod(map(self.chain.peak_density, self.start))

    @property
    def step_variance(self) -> float:
        total = self.n + self.a + self.b
        mean = min(max(0.5, self.a / total), (self.a + self.n) / total)  # the reachable one that is nearest to 1/2
        return self.dim * (mean * (1 - mean) + self.n / (4 * total)) / (total + 1)

    def start_distance(self) -> float:
        limit = self.chain.line(0.0, math.inf)
        return sum(mean_gap(limit, x) for x in self.start)

    def worst_start(self) -> Floats:
        far_end = 1.0 if self.a < self.b else 0.0
        return np.full(self.dim, far_end)

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        from simulators.catalogue.kernels import gibbs_path

        gibbs_path(path, self._start(), self.n, self.a, self.b, rng)

    def _law(self, first: float, states: int) -> Law:
        if settled(self.kappa, first):
            return ChainLaw(self.chain, (0.0,) * self.dim, math.inf, states)
        return ChainLaw(self.chain, self.start, first, states)


class GibbsBeta(_Beta):
    """The Gibbs sampler k ~ Bin(n, X), X′ ~ Beta(a + k, b + n − k)."""

    name = "gibbs-beta"

    def __init__(self, dim: int = 1, n: int = 10, a: float = 2.0, b: float = 2.0, start: Numbers = 0.5) -> None:
        self._set_start(dim, start)
        self._set_chain(check_int("n", n, 1, 200), a, b)


class IID(_Beta):
    """Fresh draws from Beta(a, b), which is uniform by default."""

    name = "iid"

    def __init__(self, dim: int = 1, a: float = 1.0, b: float = 1.0, start: Numbers = 0.5) -> None:
        self._set_start(dim, start)
        self._set_chain(0, a, b)
