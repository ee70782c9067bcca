"""The loop that applies a user's function along paths. The same source runs as Python and under numba."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np

from simulators.arrays import Floats

Form = Literal["step on arrays", "step on numbers", "map of numbers"]
Loop = Callable[[Floats, Floats, Floats, Any, tuple[Any, ...]], bool]
"""(states, noise, out, place, extras) -> whether every state was allowed. `place` gets the last path and step."""


def make_loop(function: Callable[..., Any], form: Form, jit: Callable[[Any], Any] = lambda plain: plain) -> Loop:
    def step_on_arrays(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):  # the function may write into its argument. Slices take seconds to compile
            out[i] = state[i]
        new = np.asarray(function(out, noise, *extras)).ravel()
        if new.size != out.size:
            raise ValueError("a result of the wrong length")
        for i in range(out.size):
            out[i] = new[i]

    def step_on_numbers(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):
            out[i] = function(state[i], noise[i], *extras)

    def map_of_numbers(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):
            out[i] = function(noise[i], *extras)

    forms = {"step on arrays": step_on_arrays, "step on numbers": step_on_numbers, "map of numbers": map_of_numbers}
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
                    if not 0.0 <= new[i] <= 1.0:
                        return False
                state = new
        return True

    return jit(loop)
