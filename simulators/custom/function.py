"""A user's function, applied along paths: compiled if numba can, and with every state checked."""

import inspect
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.custom.arguments import without_numba
from simulators.custom.loops import Form, Loop, make_loop
from simulators.errors import InputError
from simulators.user_calls import helpers_of

SHOWN_VALUES = 4
GO_UNBOUNDED = "make the process with markovgen.unbounded_process"


class BadState(InputError):
    """The function ran, and gave a state that is not allowed."""


class UserFunction:
    """`function(state, noise)` if it is a step, else `function(noise)`, followed by `extras`.

    It is called on numbers if it accepts them and has one number to work on, else on arrays, else on each coordinate.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        extras: tuple[Any, ...],
        state: Floats | None,
        noise: Floats,
        bounded: bool = True,
    ) -> None:
        """It is tried on this state and noise. A function that is no step has no state."""
        self.name = getattr(function, "__name__", type(function).__name__)
        self._is_step = state is not None
        self._extras = extras
        self._bounded = bounded
        self._plain = without_numba(function)
        start = noise if state is None else state
        self._form = self._working_form(_possible_forms(state, noise), start, noise)
        if not np.array_equal(self._one_step(start, noise), self._one_step(start, noise)):
            raise InputError(
                f"{self.name} gave two results for one input; take all randomness from its noise argument, "
                "and keep all that it remembers in its state"
            )
        self.slow_because = self._compile(start, noise)

    @property
    def affordable_steps(self) -> int:
        """Roughly how many a second or two buys."""
        if self.slow_because:
            return 2**21
        return 2**23 if self._form in ("step on arrays", "array and number") else 2**26

    def __call__(self, states: Floats, noise: Floats, first_step: int = 1) -> Floats:
        """From (paths, dim) and (paths, steps, noise) to (paths, steps, dim)."""
        states = np.ascontiguousarray(states)
        noise = np.ascontiguousarray(noise)
        out = np.empty((*noise.shape[:2], states.shape[1]))
        place = np.zeros(2, np.int64)

        def where() -> str:
            path, step = place
            if not self._is_step:
                return f"at step {first_step + step}, from W = {_short(noise[path, step])}"
            state = out[path, step - 1] if step else states[path]
            return f"at step {first_step + step}, from state {_short(state)} and noise {_short(noise[path, step])}"

        try:
            with np.errstate(all="ignore"), self._helpers():  # a NaN gets a better message below
                allowed = self._loop(states, noise, out, place, self._extras)
        except Exception as error:
            remedy = "it must return one number for each coordinate"
            if self._is_step and noise.shape[2] > 1:
                remedy += ", and gets its noise as an array unless noise_dim is 1"
            raise InputError(f"{self.name} raised {type(error).__name__} ({error}) {where()}; {remedy}") from None
        if not allowed:
            state = out[tuple(place)]
            raise BadState(f"{self.name} gave {_short(state)} {where()}; {self._remedy(state)}")
        return out

    def _helpers(self) -> AbstractContextManager[None]:
        """Compiled code looks nothing up."""
        return helpers_of(self._plain) if inspect.isfunction(self._loop) else nullcontext()

    def _one_step(self, start: Floats, noise: Floats) -> Floats:
        return self(start[None], noise[None, None].copy())

    def _working_form(self, forms: list[Form], start: Floats, noise: Floats) -> Form:
        """The first in which the function takes a step. The loop is left in that form."""
        failures = []
        for form in forms:
            self._loop = make_loop(self._plain, form, self._bounded)
            try:
                self._one_step(start, noise)
            except InputError as error:
                failures.append(error)
            else:
                return form
        # A value out of range says more than an error from a form that the function was not written for.
        raise next((each for each in failures if isinstance(each, BadState)), failures[0])

    def _compile(self, start: Floats, noise: Floats) -> str | None:
        """Switch to compiled code, or say why not. It is never cached: numba would miss changes to what it calls."""
        try:
            self._loop = self._compiled(self._form, start, noise)
        except Exception as refusal:  # numba's refusals have no common base class
            if not self._compiles_in_a_mixed_form(start, noise):
                return _first_reason(refusal)
        return None

    def _compiles_in_a_mixed_form(self, start: Floats, noise: Floats) -> bool:
        """Python lets an array of one entry pass for a number, and numba does not."""
        mixed = _mixed_form(start, noise)
        if mixed is None or mixed == self._form:
            return False
        out = np.empty((1, 1, len(start)))
        try:
            loop = self._compiled(mixed, start, noise)
            loop(start[None], noise[None, None].copy(), out, np.zeros(2, np.int64), self._extras)
        except Exception:
            return False
        if not np.allclose(out, self._one_step(start, noise), rtol=1e-12, atol=0):
            return False
        self._form = mixed
        self._loop = loop
        return True

    def _compiled(self, form: Form, start: Floats, noise: Floats) -> Loop:
        import numba

        jit = numba.njit(nogil=True, boundscheck=True, error_model="numpy")
        out = np.empty((1, 1, len(start)))
        with warnings.catch_warnings(action="ignore"):
            compiled = jit(self._plain) if inspect.isfunction(self._plain) else self._plain
            loop = make_loop(compiled, form, self._bounded, jit)
            loop(start[None], noise[None, None].copy(), out, np.zeros(2, np.int64), self._extras)
        return loop

    def _remedy(self, state: Floats) -> str:
        if not self._bounded:
            return "keep every state finite"
        if self._is_step and np.isfinite(state).all():
            return f"keep every state in [0, 1], or {GO_UNBOUNDED}"
        return "keep every state in [0, 1]"


def _possible_forms(state: Floats | None, noise: Floats) -> list[Form]:
    if state is None:
        return ["map of numbers"]
    if mixed := _mixed_form(state, noise):
        return ["step on arrays", mixed]
    if state.size != noise.size:
        return ["step on arrays"]
    if state.size == 1:
        return ["step on numbers", "step on arrays"]
    return ["step on arrays", "step on numbers"]


def _mixed_form(state: Floats, noise: Floats) -> Form | None:
    if state.size > 1 and noise.size == 1:
        return "array and number"
    if state.size == 1 and noise.size > 1:
        return "number and array"
    return None


def _first_reason(refusal: Exception) -> str:
    for line in str(refusal).splitlines():
        if line.strip() and "mode pipeline" not in line:
            return line.split(" of type")[0].strip()
    return type(refusal).__name__


def _short(values: Floats) -> str:
    shown = [f"{value:.6g}" for value in values[:SHOWN_VALUES]]
    if len(values) == 1:
        return shown[0]
    if len(values) > SHOWN_VALUES:
        shown.append("…")
    return f"({', '.join(shown)})"
