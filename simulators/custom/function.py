"""A user's function, applied along paths: compiled if numba can, and always held to the cube."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.errors import InputError, check_choice

Loop = Callable[..., bool]


def required_arguments(function: Callable[..., Any]) -> int:
    if isinstance(function, np.ufunc):
        return function.nin
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return 1
    return sum(p.default is p.empty and p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD) for p in parameters)


def own_parameters(function: Callable[..., Any], given: Mapping[str, Any], others: tuple[str, ...]) -> dict[str, Any]:
    """The function's arguments that have defaults, with `given` in their place."""
    found = inspect.signature(function).parameters if inspect.isfunction(getattr(function, "py_func", function)) else {}
    defaults = {name: p.default for name, p in found.items() if p.default is not p.empty and p.kind != p.KEYWORD_ONLY}
    for key in given:
        check_choice("parameter", key, (*others, *defaults))
    return {name: given.get(name, default) for name, default in defaults.items()}


class UserFunction:
    """`function(state, noise)` if it is a step, else `function(noise)`, followed by `extras`.

    It is called on numbers if it accepts them and has one number to work on, else on arrays, else on each coordinate.
    """

    def __init__(
        self, function: Callable[..., Any], extras: tuple[Any, ...], state: Floats | None, noise: Floats
    ) -> None:
        self.name = getattr(function, "__name__", type(function).__name__)
        self.is_step, self.extras = state is not None, extras
        self._plain = getattr(function, "py_func", function)
        forms = ["numbers", "arrays"] if noise.size == 1 else ["arrays", "numbers"]
        if state is None or state.size != noise.size:
            forms = ["numbers" if state is None else "arrays"]
        start = (noise if state is None else state)[None]
        failures = []
        for form in forms:
            self._loop = _make_loop(self._plain, form, self.is_step, lambda loop: loop)
            try:
                first = self(start, noise[None, None].copy())
                break
            except InputError as error:
                failures.append(error)
        else:
            # A value out of range says more than an error from the form that the function was not written for.
            raise min(failures, key=lambda error: " raised " in str(error))
        if not np.array_equal(first, self(start, noise[None, None].copy())):
            raise InputError(f"{self.name} gave two results for one input; take all randomness from its noise argument")
        self.slow_because = self._compile(form, (start, noise[None, None].copy()))
        # Roughly how many steps a second or two buys.
        self.budget = 2**21 if self.slow_because else 2**23 if form == "arrays" else 2**26

    def __call__(self, states: Floats, noise: Floats, first_step: int = 1) -> Floats:
        """From (paths, dim) and (paths, steps, noise) to (paths, steps, dim)."""
        out, where = np.empty((*noise.shape[:2], states.shape[1])), np.zeros(2, np.int64)
        states, noise = np.ascontiguousarray(states), np.ascontiguousarray(noise)
        try:
            with np.errstate(all="ignore"):  # a NaN gets a better message below
                if self._loop(states, noise, out, where, self.extras):
                    return out
            problem, remedy = f"gave {_short(out[tuple(where)])}", "keep every state in [0, 1]"
        except Exception as error:
            problem, remedy = (
                f"raised {type(error).__name__} ({error})",
                "it must return one number for each coordinate",
            )
        path, step = where
        inputs = f"W = {_short(noise[path, step])}"
        if self.is_step:
            inputs = (
                f"state {_short(out[path, step - 1] if step else states[path])} and noise {_short(noise[path, step])}"
            )
        raise InputError(f"{self.name} {problem} at step {first_step + step}, from {inputs}; {remedy}")

    def _compile(self, form: str, trial: tuple[Floats, Floats]) -> str | None:
        """Switch to compiled code, or say why not. It is never cached: numba would miss changes to what it calls."""
        import numba

        jit = numba.njit(nogil=True, boundscheck=True, error_model="numpy")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                compiled = jit(self._plain) if inspect.isfunction(self._plain) else self._plain
                loop = _make_loop(compiled, form, self.is_step, jit)
                loop(*trial, np.empty((1, *trial[0].shape)), np.zeros(2, np.int64), self.extras)
        except Exception as error:  # numba's refusals have no common base class
            reasons = [line for line in str(error).splitlines() if line.strip() and "mode pipeline" not in line]
            return reasons[0].split(" of type")[0].strip() if reasons else type(error).__name__
        self._loop = loop
        return None


def _make_loop(function: Callable[..., Any], form: str, is_step: bool, jit: Callable[[Any], Any]) -> Loop:
    """The same source runs as Python and under numba."""

    def step_arrays(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):  # the function may write into its argument. Slices take seconds to compile
            out[i] = state[i]
        new = np.asarray(function(out, noise, *extras)).ravel()
        if new.size != out.size:
            raise ValueError("a result of the wrong length")
        for i in range(out.size):
            out[i] = new[i]

    def step_numbers(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):
            out[i] = function(state[i], noise[i], *extras)

    def map_numbers(state: Floats, noise: Floats, out: Floats, extras: tuple[Any, ...]) -> None:
        for i in range(out.size):
            out[i] = function(noise[i], *extras)

    apply = jit(map_numbers if not is_step else step_arrays if form == "arrays" else step_numbers)

    def loop(states: Floats, noise: Floats, out: Floats, where: Any, extras: tuple[Any, ...]) -> bool:
        for path in range(out.shape[0]):
            state, where[0] = states[path], path
            for step in range(out.shape[1]):
                new, where[1] = out[path, step], step
                apply(state, noise[path, step], new, extras)
                for i in range(new.size):
                    if not 0.0 <= new[i] <= 1.0:
                        return False
                state = new
        return True

    return jit(loop)


def _short(values: Floats) -> str:
    shown = ", ".join(f"{value:.6g}" for value in values[:4]) + ", …" * (len(values) > 4)
    return shown if len(values) == 1 else f"({shown})"
