"""X = (sin W + 1)/2 for a Brownian motion W, in each coordinate independently."""

import math

import numpy as np

from simulators.angle_law import REACH, AngleLaw, peak_density, to_angle
from simulators.arrays import Floats
from simulators.base import Assumptions, BrownianAngle, Constant, Constants
from simulators.catalogue.common import DRAW, Numbers, Parametric
from simulators.errors import check_float
from simulators.laws import Law
from simulators.mixing.base import Mixing
from simulators.mixing.closed_forms import BrownianMixing

BLOCKS = 8  # in one call of a kernel. With shorter calls, threads spend their time handing over the GIL


class SinBM(Parametric):
    """X = (sin W + 1)/2 for a Brownian motion W with steps of size `sigma`.

    `start` is X_0: one number, or one for each coordinate. docs/theory/process-constants.md derives the constants.
    """

    name = "sin-bm"

    def __init__(self, dim: int = 1, sigma: float = 1.0, start: Numbers = 0.5) -> None:
        self._set_start(dim, start)
        self.sigma = check_float("sigma", sigma, 1e-3, 100)
        self._angles = to_angle(self._start())

    @property
    def constants(self) -> Constants:
        variance = self.sigma**2
        return Constants(
            coupling=Constant(1.0, "proved"),
            kappa=Constant(math.exp(-variance / 2), "proved"),
            variance_proxy=Constant(self.dim * min(1.0, variance) / 4, "proved"),
            log_sobolev=Constant(variance / 2, "proved"),
            reversible=True,
        )

    @property
    def assumptions(self) -> Assumptions:
        return Assumptions(markov=True, log_sobolev=True, contracts=True, smooth_brownian=True)

    def start_distance(self) -> float:
        # E|X − sin²(θ/2)| under the arcsine law, summed over the coordinates.
        angles = self._angles
        return float(np.sum(np.sin(angles) + (math.pi / 2 - angles) * np.cos(angles)) / math.pi)

    def mixing_bound(self) -> Mixing:
        return BrownianMixing(self.sigma, self.dim)

    def chebyshev_eigenvalues(self, degrees: Floats) -> Floats:
        return np.exp(-((degrees * self.sigma) ** 2) / 2)

    @property
    def stationary_beta(self) -> tuple[float, float]:
        return 0.5, 0.5

    @property
    def shares_heat_modes(self) -> bool:
        return True

    @property
    def start_density(self) -> float:
        return math.prod(peak_density(angle, self.sigma) for angle in self._angles.tolist())

    @property
    def step_variance(self) -> float:
        return -self.dim * math.expm1(-2 * self.sigma**2) / 8

    @property
    def brownian_angle(self) -> BrownianAngle:
        return BrownianAngle(self.sigma, 1 / 8)

    def _fill_paths(self, paths: Floats, seed: int, stream: tuple[int, ...], first: int) -> None:
        from simulators.noise import fill_turns, path_words
        from simulators.sin_bm_kernel import turns_to_states

        rows = paths.reshape(len(paths), -1)
        words = path_words(seed, stream, first, len(paths))
        turns = np.tile(self._angles / math.tau, (len(paths), 1))
        size = DRAW * self.dim * BLOCKS
        together = max(1, size // rows.shape[1])
        for first_row in range(0, len(rows), together):
            group = slice(first_row, first_row + together)
            for done in range(0, rows.shape[1], size):  # whole paths, or part of one: contiguous either way
                values = rows[group, done : done + size]
                fill_turns(values, words[group], turns[group], self.sigma / math.tau)
                turns_to_states(values.reshape(-1))

    def _law(self, first: float, states: int) -> Law:
        scale = self.sigma * math.sqrt(first)
        if scale > REACH:  # stationary to rounding; equal laws share work
            return AngleLaw((0.0,) * self.dim, math.inf, self.sigma, states)
        return AngleLaw(tuple(self._angles.tolist()), scale, self.sigma, states)
