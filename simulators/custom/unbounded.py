"""A process given by its step, whose states may lie anywhere in R^dim."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.base import Constants
from simulators.custom.contraction import Contraction
from simulators.custom.sampled_law import SampledLaw
from simulators.custom.stationary import MAX_BURN_IN, STATIONARY
from simulators.custom.step import StepProcess
from simulators.errors import InputError, check_float
from simulators.laws import Law


class UnboundedProcess(StepProcess):
    bounded = False

    @property
    def constants(self) -> Constants:
        raise self._only_on_the_cube()

    @property
    def contraction(self) -> Contraction:
        raise self._only_on_the_cube()

    def check_path(self, path: Floats) -> None:
        """Any finite numbers will do."""

    def worst_start(self) -> Floats:
        """There is none, so this is the furthest of the sampled stationary states from their middle."""
        states = self._origin._stationary_states
        return states[np.abs(states - np.median(states, axis=0)).sum(axis=1).argmax()]

    @classmethod
    def _checked_start(cls, start: Any, dim: int) -> Floats:
        values = list(start) if isinstance(start, list | tuple) or np.ndim(start) else [start]
        if len(values) not in (1, dim):
            raise InputError(f"start must be one number, or one for each of {dim} dimensions; got {len(values)}")
        numbers = [check_float("start", each, -math.inf, math.inf, open_low=True, open_high=True) for each in values]
        return np.broadcast_to(numbers, dim).copy()

    def _law(self, first: float, states: int) -> Law:
        if self.burn_in <= first < self._lag_to_forget():
            return SampledLaw(self, int(first), states)
        return super()._law(first, states)

    def _lag_to_forget(self) -> int:
        """The burn-in was found for one start, and a state further out is remembered for longer."""
        if np.array_equal(self._latent, self._origin._latent):
            return self.burn_in
        if self.statements.mixing is None:
            return MAX_BURN_IN
        stated = self.statements.lag_to_forget(self._latent, STATIONARY, MAX_BURN_IN)
        return max(stated or MAX_BURN_IN, 2 * self.burn_in)

    def _only_on_the_cube(self) -> InputError:
        return InputError(
            f"{self.name} has no constants, and no bound that rests on them, since its states are unbounded; "
            "state its mixing and cap the loss, for a held-out bound"
        )


def unbounded_process(
    step: Callable[..., Any],
    /,
    dim: int = 1,
    start: float | Sequence[float] = 0.0,
    noise_dim: int | None = None,
    **parameters: Any,
) -> UnboundedProcess:
    """The chain X′ = step(X, ε) on R^dim, where ε is `noise_dim` standard normals (by default, `dim`).

    `parameters` replace the defaults of the function's further arguments.
    """
    return UnboundedProcess.from_step(step, dim, start, noise_dim, parameters)
