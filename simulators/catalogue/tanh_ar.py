"""tanh-ar: a bounded autoregression whose coordinates feed each other."""

import functools
import math
from collections.abc import Sequence

import numpy as np

from simulators.angle_law import REACH
from simulators.arrays import Floats
from simulators.base import Assumptions, Constants
from simulators.catalogue.common import Numbers, Parametric, constants, noise_blocks
from simulators.errors import InputError, check_float
from simulators.labels import row_labels
from simulators.laws import Law, Quadrature
from simulators.matrices import read_square
from simulators.mixing.base import Mixing
from simulators.mixing.closed_forms import ContractingMixing
from simulators.steps import ChebyshevStep
from simulators.transitions.lines import panel_rule
from simulators.transitions.tanh import TanhChain, TanhLaw, tanh_step

MAX_KAPPA = 0.99  # a draw from the stationary law may cost 35/(1 − κ) steps


@functools.lru_cache(maxsize=8)
def _mean_slope(sigma: float, power: int = 1) -> float:
    """At least the mean of this power of sech²(σε), and equal to rounding.

    The integrand's Fourier transform is positive, so by Poisson's formula a trapezoid rule through 0 errs upwards.
    """
    z, spacing = np.linspace(-REACH, REACH, 2049, retstep=True)
    terms = np.exp(-z * z / 2) / np.cosh(sigma * z) ** (2 * power)
    return float(spacing * np.sum(terms)) / math.sqrt(math.tau) + 1e-15


class TanhAR(Parametric):
    """u′ = tanh(a·Mu + σε) with u = 2X − 1.

    M is `matrix`. By default each coordinate takes 2/3 of itself and 1/3 of the next, round a ring.
    """

    name = "tanh-ar"

    def __init__(
        self,
        dim: int = 1,
        a: float = 0.8,
        sigma: float = 0.5,
        matrix: Sequence[Sequence[float]] | None = None,
        start: Numbers = 0.5,
    ) -> None:
        self._set_start(dim, start, row_labels(matrix))
        self.a = check_float("a", a, -10, 10)
        self.sigma = check_float("sigma", sigma, 0.02, 5)
        self.matrix = None if matrix is None else read_square("matrix", matrix, "[[0.7,0.3],[-0.3,0.7]]")
        ring = (2 * np.eye(self.dim) + np.roll(np.eye(self.dim), 1, axis=1)) / 3
        mixing = ring if self.matrix is None else self.matrix
        if mixing.shape != ring.shape or np.abs(mixing).max() > 1e6:
            raise InputError(f"matrix must be {self.dim} × {self.dim}, to match dim, with entries up to 1e6 in size")
        self._feedback = self.a * mixing
        kappa = float(np.abs(self._feedback).sum(axis=0).max()) * _mean_slope(self.sigma)
        if kappa > MAX_KAPPA:
            raise InputError(f"κ is {kappa:.4g}, over the limit of {MAX_KAPPA}; make a smaller, or sigma larger")
        self.chain = TanhChain(tuple(map(tuple, self._feedback.tolist())), self.sigma, kappa)

    @property
    def constants(self) -> Constants:
        variance = self.sigma**2
        proxy = self.dim * min(1.0, variance) / 4
        return constants("proved", 1.0, self.chain.kappa, proxy, variance / 2, reversible=False)

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=True, log_sobolev=True, contracts=True)

    def mixing_bound(self) -> Mixing:
        longest_column = float(np.linalg.norm(self._feedback, axis=0).max())
        lipschitz = 2 * longest_column / (self.sigma * math.sqrt(math.tau))
        return ContractingMixing(lipschitz * self.dim / 2, self.chain.kappa)

    def chebyshev_step(self, escape: float) -> ChebyshevStep | None:
        if self.dim > 1:  # its coordinates feed each other
            return None
        return tanh_step(float(self._feedback[0, 0]), self.sigma)

    @property
    def step_variance(self) -> float:
        return self.dim * min(1.0, self.sigma**2 * _mean_slope(self.sigma, 2)) / 4

    @property
    def operator_norm(self) -> float | None:
        norm = float(np.linalg.norm(self._feedback, 2)) * (1 + 1e-12)
        return norm if norm < 1 else None

    def stationary_cover(self, degree: int) -> Quadrature:
        # Given the last state, each z = artanh u is normal, with a mean of at most `pull` in size.
        pull = float(np.abs(self._feedback).sum(axis=1).max())
        width = min(self.sigma, 16 / degree)
        inner, inner_weights = panel_rule(0, pull, width)
        outer, outer_weights = panel_rule(pull, pull + REACH * self.sigma, width)
        z = np.r_[inner, outer]
        weights = np.r_[inner_weights, outer_weights]
        gaps = [np.maximum(z - pull, 0)]
        if self.dim == 1:  # the means come in pairs ±m, and one of each pair lies on the far side of 0
            gaps.append(z)
        bells = np.exp(-((np.array(gaps) / self.sigma) ** 2) / 2)
        weights *= bells.mean(axis=0) / (self.sigma * math.sqrt(math.tau))
        return Quadrature((1 + np.tanh(np.r_[-z, z]))[:, None] / 2, np.r_[weights, weights])

    def start_distance(self) -> float:
        # The stationary law is symmetric about the centre, so this is exact at a corner and a bound elsewhere.
        return self.dim / 2

    def coupled_gaps(self, times: Sequence[int], pairs: int, rng: np.random.Generator) -> Floats:
        copies = np.stack([np.tile(self.start, (pairs, 1)), self.law().sample(pairs, rng)]) * 2 - 1
        gaps = []
        for steps in np.diff(np.minimum(times, self.chain.burn_in), prepend=0):  # by then the copies have met
            for _ in range(steps):
                copies = self.chain.step(copies, rng.standard_normal((pairs, self.dim)))
            gaps.append((copies[0] - copies[1]) / 2)
        return np.array(gaps)

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        from simulators.catalogue.kernels import tanh_path

        state = 2 * self._start() - 1
        for block in noise_blocks(path, rng):
            tanh_path(block, state, self._feedback, self.sigma)

    def _law(self, first: float, states: int) -> Law:
        if first >= self.chain.burn_in:
            return TanhLaw(self.chain, (0.0,) * self.dim, self.chain.burn_in, states)
        return TanhLaw(self.chain, tuple(2 * x - 1 for x in self.start), int(first), states)
