"""X = g(W) for a Brownian motion W. Appendix E of "Reality Only Happens Once" takes it to be Markov; it need not be."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtri

from simulators.arrays import Floats
from simulators.base import MAX_DIM
from simulators.custom.function import UserFunction, own_parameters, required_arguments
from simulators.custom.simulated import SimulatedProcess
from simulators.errors import InputError, check_float, check_int

NEAR, FAR = 16, 4096  # reaches of W, in units of max(1, σ): where starts are sought, and where g must have settled
GRID = 2**14
ALIKE = 0.02  # laws this close in W1, relative to their spread, count as equal


class BrownianProcess(SimulatedProcess):
    independent = True

    def __init__(self, function: UserFunction, dim: int, sigma: float, start: float, extras: dict[str, Any]) -> None:
        super().__init__(function, np.full(dim, start))
        self._sigma, self._extras, self._unit = sigma, extras, max(1.0, sigma)
        self._grid = start + NEAR * self._unit * np.linspace(-1, 1, GRID + 1)
        self._values = self._g(self._grid)
        if not self._looks_markov():
            self.markov = False
            self._note(f"{self.name}(W) does not look Markov: values of W that give one state lead to different laws")
        if not self._looks_stationary():
            self.markov = False  # W wanders past the grid on which X is turned back into W
            self._note(f"{self.name}(W) seems to have no stationary law: its values depend on where W has wandered")

    @property
    def parameters(self) -> dict[str, Any]:
        return {"sigma": self._sigma, "start": float(self._latent[0]), **self._extras}

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        walk = self._latent + self._sigma * rng.standard_normal(path.shape).cumsum(axis=0)
        path[:] = self._function(self._latent[None], walk[None])[0]

    def _advance(self, latent: Floats, steps: int, rng: np.random.Generator) -> Floats:
        return latent + self._sigma * math.sqrt(steps) * rng.standard_normal(latent.shape)

    def _observe(self, latent: Floats) -> Floats:
        return self._g(latent.ravel()).reshape(latent.shape)

    def _latent_of(self, state: Floats) -> Floats:
        return np.array([self._preimages(level)[0] for level in state])

    def _trial_starts(self) -> Floats:
        levels = np.linspace(self._values.min(), self._values.max(), 5)
        return np.array([np.full(self.dim, self._preimages(level)[0]) for level in levels])

    def _g(self, w: Floats) -> Floats:
        return self._function(w[:, None], w[:, None, None]).ravel()

    def _preimages(self, level: float) -> Floats:
        """Values of W at which g is `level`, nearest the start first; if there is none, where g comes closest."""
        grid, offsets = self._grid, self._values - level
        crossed = np.flatnonzero(offsets[:-1] * offsets[1:] < 0)
        low, high, sign = grid[crossed], grid[crossed + 1], np.sign(offsets[crossed])
        for _ in range(30):
            middle = (low + high) / 2
            before = sign * (self._g(middle) - level) > 0
            low, high = np.where(before, middle, low), np.where(before, high, middle)
        found = np.r_[low[np.abs(self._g(low) - level) < 1e-6], grid[offsets == 0]]  # a jump crosses, but is no root
        found = found if len(found) else grid[[np.abs(offsets).argmin()]]
        return found[np.argsort(np.abs(found - grid[GRID // 2]))]

    def _looks_markov(self) -> bool:
        steps = self._sigma * ndtri((np.arange(4096) + 0.5) / 4096)
        for level in np.quantile(self._values, (0.1, 0.3, 0.5, 0.7, 0.9), method="nearest"):
            found = self._preimages(level)
            some = found[np.unique(np.r_[0 : min(4, len(found)), np.linspace(0, len(found) - 1, 4).astype(int)])]
            if not _alike([self._g(w + steps) for w in some]):
                return False
        return True

    def _looks_stationary(self) -> bool:
        # Random points, since an even grid can fall in step with g's period.
        reach = FAR * self._unit * np.random.default_rng(0).random(2**16)
        stretches = [self._g(self._latent[0] + scale * reach) for scale in (-1, 1, -1 / 16, 1 / 16)]
        # A g that dies out on both sides looks alike everywhere far away, but not like itself near the start.
        return _alike(stretches, 4 * ALIKE) and min(map(np.std, stretches)) >= self._values.std() / 4


def _alike(samples: list[Floats], tolerance: float = ALIKE) -> bool:
    ordered = np.sort(samples, axis=1)
    return bool(np.abs(ordered - ordered[0]).mean(axis=1).max() <= tolerance * ordered.std() + 1e-6)


def brownian_process(
    g: Callable[..., Any], /, dim: int = 1, sigma: float = 1.0, start: float = 0.0, **parameters: Any
) -> BrownianProcess:
    """X = g(W) in each coordinate, where W starts at `start` and takes steps of size `sigma`.

    `parameters` replace the defaults of the function's further arguments.
    """
    if not callable(g) or required_arguments(g) != 1:
        raise InputError(f"g is a function of one number, with defaults for any other argument; got {g!r}")
    dim, sigma = check_int("dim", dim, 1, MAX_DIM), check_float("sigma", sigma, 1e-3, 100)
    start, extras = check_float("start", start, -1e6, 1e6), own_parameters(g, parameters, ("sigma", "start"))
    return BrownianProcess(UserFunction(g, tuple(extras.values()), None, np.array([start])), dim, sigma, start, extras)
