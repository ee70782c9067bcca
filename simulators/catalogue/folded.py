"""reflected-bm and double-well: a Gaussian step folded back into [0, 1], in each coordinate independently."""

import math
from dataclasses import replace

import numpy as np

from simulators.angle_law import REACH, peak_density
from simulators.arrays import Floats
from simulators.base import Assumptions, BrownianAngle, Constant, Constants
from simulators.catalogue.common import Numbers, Parametric, constants, noise_blocks
from simulators.errors import InputError, check_float
from simulators.laws import Law, Quadrature
from simulators.mixing.base import Mixing
from simulators.mixing.closed_forms import BrownianMixing
from simulators.mixing.matrices import FoldedMixing
from simulators.steps import ChebyshevStep
from simulators.transitions.chain import ChainLaw
from simulators.transitions.folded import (
    SLOPE_GRID,
    FoldedChain,
    contraction,
    folded_step,
    operator_norm,
    stationary_density,
    step_density,
)
from simulators.transitions.lines import beta_rule, mean_gap, settled


class _Folded(Parametric):
    chain: FoldedChain

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=True, log_sobolev=True, contracts=True)

    def start_distance(self) -> float:
        limit = self.chain.line(0.0, math.inf)
        return sum(mean_gap(limit, x) for x in self.start)

    @property
    def step_variance(self) -> float:
        sigma = self.chain.sigma
        return self.dim * min(sigma**2, 1 / 12 + math.exp(-2 * (math.pi * sigma) ** 2) / 6)

    def chebyshev_step(self, escape: float) -> ChebyshevStep | None:
        return folded_step(self.chain)

    def _proved(self, coupling: float, kappa: float, reversible: bool) -> Constants:
        variance = self.chain.sigma**2
        return constants("proved", coupling, kappa, self.dim * min(variance, 0.25), 2 * variance, reversible=reversible)

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        from simulators.catalogue.kernels import folded_path

        state = self._start()
        for block in noise_blocks(path, rng):
            folded_path(block, state, self.chain.sigma, self.chain.pull)

    def _law(self, first: float, states: int) -> Law:
        if settled(self.kappa, first, self.constants.coupling.value):
            return ChainLaw(self.chain, (0.0,) * self.dim, math.inf, states)
        return ChainLaw(self.chain, self.start, first, states)


class ReflectedBM(_Folded):
    """Brownian motion with steps of size `sigma`, reflected at 0 and 1."""

    name = "reflected-bm"

    def __init__(self, dim: int = 1, sigma: float = 0.3, start: Numbers = 0.5) -> None:
        self._set_start(dim, start)
        self.sigma = check_float("sigma", sigma, 1e-3, 10)
        self.chain = FoldedChain(self.sigma)

    @property
    def constants(self) -> Constants:
        return self._proved(4 / math.pi, math.exp(-((math.pi * self.sigma) ** 2) / 2), reversible=True)

    def mixing_bound(self) -> Mixing:
        return BrownianMixing(math.pi * self.sigma, self.dim)

    @property
    def stationary_beta(self) -> tuple[float, float]:
        return 1.0, 1.0

    @property
    def shares_heat_modes(self) -> bool:
        return True

    @property
    def start_density(self) -> float:
        return math.prod(peak_density(math.pi * x, math.pi * self.sigma) for x in self.start)

    @property
    def brownian_angle(self) -> BrownianAngle:
        return BrownianAngle(math.pi * self.sigma, 1 / math.pi**2)


class DoubleWell(_Folded):
    """A reflected Langevin step of size `sigma`, with wells at 1/4 and 3/4 and a `barrier` between them.

    The potential is U = (barrier/2) cos 4πx, and the step is X′ = fold(X − σ² U′(X)/2 + σε).
    """

    name = "double-well"

    def __init__(self, dim: int = 1, sigma: float = 0.1, barrier: float = 2.0, start: Numbers = 0.25) -> None:
        self._set_start(dim, start)
        self.sigma = check_float("sigma", sigma, 0.02, 0.5)
        self.barrier = check_float("barrier", barrier, 0, 10, open_low=True)
        highest = (math.tau * self.sigma) ** -2
        if self.barrier > highest:
            raise InputError(
                f"a step of sigma = {self.sigma:g} overshoots the wells when barrier is above {highest:.4g}; "
                "lower sigma or barrier"
            )
        self.chain = FoldedChain(self.sigma, math.pi * self.barrier * self.sigma**2)

    @property
    def constants(self) -> Constants:
        coupling, kappa = contraction(self.chain)
        known = self._proved(coupling, kappa, reversible=False)  # a Langevin step with no Metropolis test is not
        return replace(known, coupling=Constant(coupling, "numerical"), kappa=Constant(kappa, "numerical"))

    def mixing_bound(self) -> Mixing:
        return FoldedMixing(self.sigma, self.chain.pull, self.dim)

    @property
    def operator_norm(self) -> float:
        return operator_norm(self.chain)

    def stationary_cover(self, degree: int) -> Quadrature:
        x, shares = beta_rule(1.0, 1.0, degree // 2 + math.ceil(REACH / self.sigma))
        return Quadrature(x[:, None], shares * stationary_density(self.chain, x))

    @property
    def start_density(self) -> float:
        x = np.linspace(0, 1, SLOPE_GRID)
        ratios = step_density(self.chain, self._start(), x) / stationary_density(self.chain, x)
        return float(np.prod(1.01 * ratios.max(axis=1)))  # with a margin for the gaps in the grid
