"""A mixing bound from a user's function: of the lag, or of the lag and of how far out the state is."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.custom.arguments import required_arguments
from simulators.errors import InputError
from simulators.mixing.base import Mixing, StatedMixing


@dataclass(frozen=True)
class RadialMixing(Mixing):
    """`function(lag, radius)` bounds the total variation from every state whose Euclidean norm is at most `radius`.

    A chain on all of R^d seldom has a worst state, and then no function of the lag alone is a bound.
    """

    function: Callable[[int, float], Any]
    radius: float = math.inf
    kind = "assumed"

    def total_variation(self, lags: Floats) -> Floats:
        if self.radius == math.inf:
            return np.ones(len(lags))
        return self.up_to(self.radius).total_variation(lags)

    def up_to(self, radius: float) -> Mixing:
        """For a chain that never goes further out."""
        return StatedMixing(partial(_at_radius, self.function, radius))

    def given(self, states: Floats) -> Mixing:
        return replace(self, radius=float(np.linalg.norm(states, axis=1).max()))

    def likely(self, steps: int, delta: float) -> Mixing:
        raise InputError(
            "this mixing bound depends on the state, which cannot be seen here; give markovgen.evaluate the process "
            "and its path, or state a function of the lag alone"
        )


def _at_radius(function: Callable[[int, float], Any], radius: float, lag: int) -> Any:
    return function(lag, radius)


def stated_mixing(function: Callable[..., Any]) -> Mixing:
    return RadialMixing(function) if required_arguments(function) == 2 else StatedMixing(function)
