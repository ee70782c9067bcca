"""From `--target` to a function: a smooth formula, a drawn function, or a user's own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from markovgen.common.blame import blame
from markovgen.common.windows import windows
from markovgen.composition.targets import DRAWN, draw_target
from markovgen.learning.targets import TARGETS, Target, in_rows
from markovgen.runs.settings import RunSettings, own_name
from simulators.arrays import Floats
from simulators.errors import InputError, check_choice
from simulators.user_calls import helpers_of
from simulators.user_files import load_named, names_a_file


@dataclass(frozen=True)
class ChosenTarget:
    target: Target
    outputs: int
    parameters: dict[str, Any]  # with the defaults filled in


def is_drawn(target: Any) -> bool:
    return isinstance(target, str) and target in DRAWN


def is_own_target(target: Any) -> bool:
    return callable(target) or names_a_file(target)


def load_target(reference: str) -> Callable[[Floats], Any]:
    return load_named(reference, "target", callable)


def choose_target(settings: RunSettings, dim: int, trial_path: Floats | None = None) -> ChosenTarget:
    """A user's function is tried on the start of `trial_path`, or else at the centre of the cube."""
    states = 1 if settings.forecast else settings.window
    if not is_own_target(settings.target):
        check_choice("--target", settings.target, (*TARGETS, *DRAWN))
    if is_drawn(settings.target):
        return _drawn(settings, states * dim)
    if settings.target_param:
        raise InputError(f"only the targets {' and '.join(DRAWN)} take a --target-param; leave it out")
    if is_own_target(settings.target):
        function = load_target(settings.target) if names_a_file(settings.target) else settings.target
        trial = np.full((states + 2, dim), 0.5) if trial_path is None else trial_path[: states + 2]
        return _own(function, windows(trial, states))
    target = TARGETS[settings.target]
    return ChosenTarget(target, target.outputs(dim), {})


def _drawn(settings: RunSettings, inputs: int) -> ChosenTarget:
    target = draw_target(settings.target, settings.target_param, inputs, settings.seed)
    parameters = target.composed.parameters
    if "seed" in settings.target_param:
        parameters["seed"] = target.composed.seed
    return ChosenTarget(target, target.composed.outputs, parameters)


def _own(function: Callable[[Floats], Any], trial_windows: Floats) -> ChosenTarget:
    name = own_name(function)
    target = Target(name, name, in_rows(lambda x: _call_own(function, x)))
    outputs = target.function(trial_windows, np).shape[-1]
    return ChosenTarget(target, outputs, {})


def _call_own(function: Callable[[Floats], Any], x: Floats) -> Floats:
    rule = "it must take an array (points, window, dim) to finite numbers, (points,) or (points, outputs)"
    with blame("the target failed", rule), helpers_of(function):
        y = np.array(function(x.copy()), dtype=float)
    if y.shape[:1] != x.shape[:1] or not y.size:
        raise InputError(f"the target returned shape {y.shape} for {x.shape}; {rule}")
    if not np.isfinite(y).all():
        raise InputError(f"the target returned NaN or infinity; {rule}")
    return y
