"""X = (sin W + 1)/2 for a Brownian motion W, in each coordinate independently."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from simulators.angle_law import AngleLaw, to_angle
from simulators.arrays import Floats
from simulators.errors import InputError, check_float, check_int
from simulators.kernel import kernel
from simulators.laws import Law
from simulators.base import MAX_DIM, Constant, Constants, Process

BLOCK = 2048  # steps between two wraps of the angle; a block stays in the first-level cache
DRAW = 16 * BLOCK  # steps of noise drawn at once
# Taylor coefficients of sin(πr)/r in r², highest first. On |r| ≤ 1/2 the remainder is below 2e-18.
SINE = tuple((-1) ** k * math.pi ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1))


@kernel
def noise_to_path(values: Floats, turns: Floats, step: float) -> None:
    """Overwrite flat (n·dim) noise with the path X = sin²(π·turns), and move `turns` to the path's end."""
    dim = turns.size
    for first in range(0, values.size, BLOCK * dim):
        block = values[first : first + BLOCK * dim]
        for coordinate in range(dim):
            angle = turns[coordinate]
            for i in range(block.size // dim):
                angle += step * block[i * dim + coordinate]
                block[i * dim + coordinate] = angle
            turns[coordinate] = angle - np.rint(angle)
        for i in range(block.size):  # unlike the library's sine, this loop vectorises
            r = block[i] - np.rint(block[i])
            square = r * r
            sine = SINE[0]
            for k in range(1, len(SINE)):
                sine = sine * square + SINE[k]
            block[i] = min(sine * sine * square, 1.0)


class SinBM(Process):
    """W takes steps of size `sigma`. `start` is X_0: one number, or one for each coordinate.

    docs/processes.md derives the constants.
    """

    name = "sin-bm"

    def __init__(self, dim: int = 1, sigma: float = 1.0, start: float | Sequence[float] = 0.5) -> None:
        self.dim = check_int("dim", dim, 1, MAX_DIM)
        self.sigma = check_float("sigma", sigma, 1e-3, 100)
        starts = np.array(start, dtype=object).ravel()
        if len(starts) not in (1, self.dim):
            raise InputError(f"start must be one number, or one for each of {self.dim} dimensions; got {len(starts)}")
        self.start = tuple(check_float("start", x, 0, 1) for x in starts) * (self.dim // len(starts))
        self._angles = to_angle(self._start())

    def __repr__(self) -> str:
        return f"SinBM(dim={self.dim}, sigma={self.sigma}, start={self.parameters['start']})"

    @property
    def parameters(self) -> dict[str, Any]:
        return {"sigma": self.sigma, "start": self.start[0] if len(set(self.start)) == 1 else list(self.start)}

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

    def start_distance(self) -> float:
        # E|X − sin²(θ/2)| under the arcsine law, summed over the coordinates.
        angles = self._angles
        return float(np.sum(np.sin(angles) + (math.pi / 2 - angles) * np.cos(angles)) / math.pi)

    def started_at(self, state: Floats) -> Self:
        return type(self)(self.dim, self.sigma, state.tolist())

    def worst_start(self) -> Floats:
        return np.zeros(self.dim)

    def chebyshev_eigenvalues(self, degrees: Floats) -> Floats:
        return np.exp(-((degrees * self.sigma) ** 2) / 2)

    def _start(self) -> Floats:
        return np.array(self.start)

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        turns = self._angles / math.tau
        for first in range(0, len(path), DRAW):
            values = path[first : first + DRAW].reshape(-1)
            rng.standard_normal(out=values)
            noise_to_path(values, turns, self.sigma / math.tau)

    def _law(self, first: float, states: int) -> Law:
        return AngleLaw(tuple(self._angles.tolist()), self.sigma * math.sqrt(first), self.sigma, states)
