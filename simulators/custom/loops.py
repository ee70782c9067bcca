"""The loop that applies a user's function along paths. The same source runs as Python and under numba."""

import sys
from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from simulators.arrays import Floats

Form = Literal["step on arrays", "step on numbers", "array and number", "number and array", "map of numbers"]
"""How the function is called. The two mixed forms name the state first, and then the noise."""
Loop = Callable[[Floats, Floats, Floats, Any, tuple[Any, ...]], bool]
"""(states, noise, out, place, extras) -> whether every state was allowed. `place` gets the last path and step."""


def make_loop(
    function: Callable[..., Any], form: Form, bounded: bool, jit: Callable[[Any], Any] = lambda plain: plain
) -> Loop:
    low, high = (0.0, 1.0) if bounded else (-sys.float_info.max, sys.float_info.max)
    shaped = jit(_first if form == "array and number" else _whole)

    def step_on_arrays(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):  # the function may write into its argument. Slices take seconds to compile
            out[i] = state[i]
        new = np.asarray(function(out, shaped(noise), *extras)).ravel()
        if new.size != out.size:
            raise ValueError("a result of the wrong length")
        for i in range(out.size):
            out[i] = new[i]

    def step_on_numbers(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):
            out[i] = function(state[i], noise[i], *extras)

    def number_and_array(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        out[0] = function(state[0], noise, *extras)

    def map_of_numbers(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):
            out[i] = function(noise[i], *extras)

    forms = {
        "step on arrays": step_on_arrays,
        "step on numbers": step_on_numbers,
        "array and number": step_on_arrays,
        "number and array": number_and_array,
        "map of numbers": map_of_numbers,
    }
    apply = jit(forms[form])

    def loop(states: Floats, noise: Floats, out: Floats, place: Any, extras: tuple[Any, ...]) -> bool:
        for path in range(out.shape[0]):
            place[0] = path
            state = states[path]
            for step in range(out.shape[1]):
                place[1] = step
                new = out[path, step]
                apply(state, noise[path, step], new, extras)
                for i in range(new.size):
                    if not low <= new[i] <= high:
                        return False
                state = new
        return True

    return jit(loop)


def _first(noise: Floats) -> float:
    return noise[0]


def _whole(noise: Floats) -> Floats:
    return noise
