"""What `--target` names, beyond the smooth formulas: drawn functions, and a user's own."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from markovgen.common.blame import blame
from markovgen.composition.composed import ComposedFunction, composed_target, symmetric_target
from markovgen.learning.targets import TARGETS, Target
from markovgen.runs.models import CUBE_SCALE
from simulators.arrays import Floats
from simulators.errors import InputError, check_choice

DRAWN: dict[str, Callable[..., ComposedFunction]] = {"matern": composed_target, "symmetric": symmetric_target}
_PARAMETERS = {name: list(inspect.signature(make).parameters)[1:] for name, make in DRAWN.items()}  # after `inputs`


@dataclass(frozen=True)
class DrawnTarget(Target):
    composed: ComposedFunction

    def limits(self, inputs: int, outputs: int) -> tuple[float, float]:
        return self.composed.sup, CUBE_SCALE * self.composed.lipschitz


def make_target(
    target: Any, parameters: Mapping[str, Any], states: int, dim: int, seed: int
) -> tuple[Target, int, dict[str, Any]]:
    """The target on `states` states in a row, its number of outputs, and its parameters with defaults filled in."""
    if not callable(target) and check_choice("--target", target, (*TARGETS, *DRAWN)) in DRAWN:
        given = {check_choice("--target-param", name, _PARAMETERS[target]): value for name, value in parameters.items()}
        composed = DRAWN[target](states * dim, **{"seed": seed, **given})
        function = _in_rows(lambda x: composed(x.reshape(len(x), -1)))
        own_seed = {"seed": composed.seed} if "seed" in given else {}
        return (
            DrawnTarget(target, composed.formula, function, composed),
            composed.outputs,
            composed.parameters | own_seed,
        )
    if parameters:
        raise InputError(f"only the targets {' and '.join(DRAWN)} take a --target-param; leave it out")
    if not callable(target):
        return TARGETS[target], TARGETS[target].outputs(dim), {}
    function, name = _in_rows(lambda x: _call_own(target, x)), own_name(target)
    return Target(name, name, function), function(np.full((3, states, dim), 0.5), np).shape[-1], {}


def own_name(thing: Any) -> str:
    return f"your {getattr(thing, '__name__', type(thing).__name__)}"


def _in_rows(function: Callable[[Floats], Floats]) -> Callable[[Any, Any], Any]:
    return lambda x, xp: function(x.reshape(-1, *x.shape[-2:])).reshape(*x.shape[:-2], -1)


def _call_own(function: Callable[[Floats], Any], x: Floats) -> Floats:
    rule = "it must take an array (points, window, dim) to finite numbers, (points,) or (points, outputs)"
    with blame("the target failed", rule):
        y = np.array(function(x.copy()), dtype=float)
    if y.shape[:1] != x.shape[:1] or not y.size:
        raise InputError(f"the target returned shape {y.shape} for {x.shape}; {rule}")
    if not np.isfinite(y).all():
        raise InputError(f"the target returned NaN or infinity; {rule}")
    return y
