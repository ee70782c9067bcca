"""A process given by its step."""

from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from simulators.arrays import Floats
from simulators.base import MAX_DIM
from simulators.catalogue.common import per_coordinate
from simulators.custom.arguments import own_parameters, required_arguments
from simulators.custom.function import GO_UNBOUNDED, UserFunction
from simulators.custom.simulated import SEED, TRIAL_STREAM, SimulatedProcess
from simulators.errors import InputError, check_int
from simulators.streams import MAX_SEED, generator

BLOCK_VALUES = 2**20
EDGE = 0.01  # trial starts keep off the cube's faces, where a step such as a logit is not defined


class StepProcess(SimulatedProcess):
    def __init__(self, function: UserFunction, start: Floats, noise_dim: int, extras: dict[str, Any]) -> None:
        super().__init__(function, start)
        self._noise_dim = noise_dim
        self._extras = extras

    @classmethod
    def from_step(
        cls, step: Callable[..., Any], dim: int, start: Any, noise_dim: int | None, parameters: dict[str, Any]
    ) -> Self:
        if not callable(step) or required_arguments(step) != 2:
            raise InputError(
                f"a step is a function of (state, noise), with defaults for any other argument; got {step!r}"
            )
        dim = check_int("dim", dim, 1, MAX_DIM)
        noise_dim = dim if noise_dim is None else check_int("noise_dim", noise_dim, 1, 4 * MAX_DIM)
        state = cls._checked_start(start, dim)
        extras = own_parameters(step, parameters, ("start", "noise_dim"))
        trial_noise = generator(SEED, TRIAL_STREAM).standard_normal(noise_dim)
        function = UserFunction(step, tuple(extras.values()), state, trial_noise, cls.bounded)
        return cls(function, state, noise_dim, extras)

    @classmethod
    def _checked_start(cls, start: Any, dim: int) -> Floats:
        try:
            return np.array(per_coordinate("start", start, dim))
        except InputError as error:
            if "[0, 1]" not in str(error):
                raise
            raise InputError(f"{error}. For states outside the cube, {GO_UNBOUNDED}") from None

    @property
    def parameters(self) -> dict[str, Any]:
        coordinates = self._latent.tolist()
        start = coordinates[0] if len(set(coordinates)) == 1 else coordinates
        return {"start": start, "noise_dim": self._noise_dim, **self._extras}

    def coupled_gaps(self, times: Sequence[int], pairs: int, rng: np.random.Generator) -> Floats:
        started = np.tile(self._latent, (pairs, 1))
        stationary = self.law().sample(pairs, rng)
        gaps = []
        for steps in np.diff(np.minimum(times, self.burn_in), prepend=0):
            shared_seed = int(rng.integers(MAX_SEED))
            started = self._advance(started, steps, generator(shared_seed))
            stationary = self._advance(stationary, steps, generator(shared_seed))
            gaps.append(started - stationary)
        return np.array(gaps)

    def _fill(self, path: Floats, rng: np.random.Generator) -> None:
        state = self._latent[None]
        block = BLOCK_VALUES // self._noise_dim
        for first in range(0, len(path), block):
            part = path[first : first + block]
            noise = rng.standard_normal((1, len(part), self._noise_dim))
            part[:] = self._function(state, noise, first + 1)[0]
            state = part[-1:]

    def _advance(self, latent: Floats, steps: int, rng: np.random.Generator) -> Floats:
        block = max(1, BLOCK_VALUES // (len(latent) * max(self._noise_dim, self.dim)))
        for first in range(0, steps, block):
            noise = rng.standard_normal((len(latent), min(block, steps - first), self._noise_dim))
            latent = self._function(latent, noise, first + 1)[:, -1]
        return latent.copy()

    def _observe(self, latent: Floats) -> Floats:
        return latent

    def _latent_of(self, state: Floats) -> Floats:
        return state

    def _trial_starts(self) -> Floats:
        if self.dim == 1:
            return np.linspace(EDGE, 1 - EDGE, 5)[:, None]
        # Both ends of three diagonals, so that a slow direction across the main one shows too.
        alternating = np.arange(self.dim) % 2
        random = generator(SEED, TRIAL_STREAM).integers(2, size=self.dim)
        ends = np.array([np.zeros(self.dim), alternating, random])
        corners = np.unique(np.vstack([ends, 1 - ends]), axis=0)
        centre = np.full(self.dim, 0.5)
        return np.vstack([EDGE + (1 - 2 * EDGE) * corners, centre])


def step_process(
    step: Callable[..., Any],
    /,
    dim: int = 1,
    start: float | Sequence[float] = 0.5,
    noise_dim: int | None = None,
    **parameters: Any,
) -> StepProcess:
    """The chain X′ = step(X, ε) on [0, 1]^dim, where ε is `noise_dim` standard normals (by default, `dim`).

    `parameters` replace the defaults of the function's further arguments.
    """
    return StepProcess.from_step(step, dim, start, noise_dim, parameters)
