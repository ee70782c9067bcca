"""X = g(W) for a Brownian motion W. Appendix E of "Reality Only Happens Once" takes it to be Markov; it need not be."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.special import ndtri

from simulators.arrays import Floats
from simulators.base import MAX_DIM
from simulators.custom.arguments import own_parameters, required_arguments
from simulators.custom.function import UserFunction
from simulators.custom.simulated import SimulatedProcess
from simulators.errors import InputError, check_float, check_int

# Two reaches of W, in units of max(1, σ).
NEAR = 16  # within which starts are sought
FAR = 4096  # within which g must have settled
GRID = 2**14
ALIKE = 0.02  # laws this close in W1, relative to their spread, count as equal


class BrownianProcess(SimulatedProcess):
    independent = True

    def __init__(self, function: UserFunction, dim: int, sigma: float, start: float, extras: dict[str, Any]) -> None:
        super().__init__(function, np.full(dim, start))
        self._sigma = sigma
        self._extras = extras
        self._unit = max(1.0, sigma)
        self._grid = start + NEAR * self._unit * np.linspace(-1, 1, GRID + 1)
        self._values = self._g(self._grid)
        if not self._looks_markov():
            self.markov = False
            self._note_of_function(
                f"{self.name}(W) does not look Markov: values of W that give one state lead to different laws"
            )
        if not self._looks_stationary():
            self.markov = False  # W wanders past the grid on which X is turned back into W
            self._note_of_function(
                f"{self.name}(W) seems to have no stationary law: its values depend on where W has wandered"
            )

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
        offsets = self._values - level
        crossings = self._crossings(level)
        is_root = np.abs(self._g(crossings) - level) < 1e-6  # a jump crosses, but is no root
        roots = np.concatenate([crossings[is_root], self._grid[offsets == 0]])
        if not len(roots):
            return self._grid[[np.abs(offsets).argmin()]]
        start = self._grid[GRID // 2]
        return roots[np.argsort(np.abs(roots - start))]

    def _crossings(self, level: float) -> Floats:
        """By bisection, wherever g is on opposite sides of `level` at two neighbours of the grid."""
        offsets = self._values - level
        crossed = np.flatnonzero(offsets[:-1] * offsets[1:] < 0)
        low = self._grid[crossed]
        high = self._grid[crossed + 1]
        side_of_low = np.sign(offsets[crossed])
        for _ in range(30):
            middle = (low + high) / 2
            not_yet_crossed = side_of_low * (self._g(middle) - level) > 0
            low = np.where(not_yet_crossed, middle, low)
            high = np.where(not_yet_crossed, high, middle)
        return low

    def _looks_markov(self) -> bool:
        steps = self._sigma * ndtri((np.arange(4096) + 0.5) / 4096)
        for level in np.quantile(self._values, (0.1, 0.3, 0.5, 0.7, 0.9), method="nearest"):
            preimages = self._preimages(level)
            nearest = np.arange(min(4, len(preimages)))
            spread_out = np.linspace(0, len(preimages) - 1, 4).astype(int)
            next_laws = [self._g(w + steps) for w in preimages[np.union1d(nearest, spread_out)]]
            if not _alike(next_laws):
                return False
        return True

    def _looks_stationary(self) -> bool:
        # Random points, since an even grid can fall in step with g's period.
        reach = FAR * self._unit * np.random.default_rng(0).random(2**16)
        stretches = [self._g(self._latent[0] + scale * reach) for scale in (-1, 1, -1 / 16, 1 / 16)]
        # A g that dies out on both sides looks alike everywhere far away, but not like itself near the start.
        dies_out = min(map(np.std, stretches)) < self._values.std() / 4
        return _alike(stretches, 4 * ALIKE) and not dies_out


def _alike(samples: list[Floats], tolerance: float = ALIKE) -> bool:
    ordered = np.sort(samples, axis=1)
    w1_from_the_first = np.abs(ordered - ordered[0]).mean(axis=1)
    return bool(w1_from_the_first.max() <= tolerance * ordered.std() + 1e-6)


def brownian_process(
    g: Callable[..., Any], /, dim: int = 1, sigma: float = 1.0, start: float = 0.0, **parameters: Any
) -> BrownianProcess:
    """X = g(W) in each coordinate, where W starts at `start` and takes steps of size `sigma`.

    `parameters` replace the defaults of the function's further arguments.
    """
    if not callable(g) or required_arguments(g) != 1:
        raise InputError(f"g is a function of one number, with defaults for any other argument; got {g!r}")
    dim = check_int("dim", dim, 1, MAX_DIM)
    sigma = check_float("sigma", sigma, 1e-3, 100)
    start = check_float("start", start, -1e6, 1e6)
    extras = own_parameters(g, parameters, ("sigma", "start"))
    function = UserFunction(g, tuple(extras.values()), None, np.array([start]))
    return BrownianProcess(function, dim, sigma, start, extras)
