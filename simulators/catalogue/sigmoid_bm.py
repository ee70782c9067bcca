"""The control sigmoid-bm: bounded and Markov, but with no limit law inside the cube."""

import math

import numpy as np
from scipy.special import logit

from simulators.arrays import Floats
from simulators.base import Assumptions, Constants
from simulators.catalogue.common import Numbers, Parametric, constants, noise_blocks
from simulators.errors import InputError, check_float
from simulators.laws import Law
from simulators.transitions.gaussian import GaussianLaw, autoregressive_factor, logit_line
from simulators.transitions.lines import mean_gap

CLAIMED_SCALE = 2.0  # of W, at the end of a burn-in that looked long enough


class SigmoidBM(Parametric):
    """X = 1/(1 + exp(−W)) for a Brownian motion W with steps of size `sigma`.

    The claim is that it forgets as sin-bm does, and that the law it has after 4/σ² steps from 1/2 is stationary.
    """

    name = "sigmoid-bm"
    breaks = "It has no stationary law inside the cube: the path drifts to the faces, so it never contracts."
    markov = False  # in float64: X rounds to 1 once W passes 37, and then no longer gives W

    def __init__(self, dim: int = 1, sigma: float = 1.0, start: Numbers = 0.5) -> None:
        self._set_start(dim, start, open_low=True, open_high=True)
        self.sigma = check_float("sigma", sigma, 1e-3, 10)

    @property
    def constants(self) -> Constants:
        variance = self.sigma**2
        proxy = self.dim * min(variance / 16, 0.25)
        return constants("assumed", 1.0, math.exp(-variance / 2), proxy, variance / 8, reversible=True)

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=True, log_sobolev=False, contracts=False, smooth_brownian=True)

    def start_distance(self) -> float:
        return sum(mean_gap(logit_line(0.0, CLAIMED_SCALE), x) for x in self.start)

    def worst_start(self) -> Floats:
        return np.full(self.dim, 1e-6)  # 0 itself is W = −∞

    def conditional_law(self, past: Floats, ahead: float, window: int = 1) -> Law:
        raise InputError("sigmoid-bm's path rounds to 0 or 1, and then does not give its future; use the marginal law")

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        from simulators.catalogue.kernels import sigmoid_path

        state = logit(self._start())
        for block in noise_blocks(path, rng):
            sigmoid_path(block, state, self.sigma)

    def _law(self, first: float, states: int) -> Law:
        claimed = first == math.inf
        centres = np.zeros(self.dim) if claimed else logit(self._start())
        scale = CLAIMED_SCALE if claimed else self.sigma * math.sqrt(first)
        factor = autoregressive_factor(1.0, scale, self.sigma, states)
        return GaussianLaw.of("logit", np.tile(centres, (states, 1)), factor)
