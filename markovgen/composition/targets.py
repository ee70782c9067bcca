"""The drawn functions that `--target` names, and the rates that the second paper predicts for them."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from markovgen.composition.composed import ComposedFunction, composed_target, symmetric_target
from markovgen.composition.coordinates import CUBE_SCALE
from markovgen.composition.rates import Rates, predicted_rates
from markovgen.learning.targets import Target, in_rows
from simulators.arrays import Floats
from simulators.errors import check_choice

DRAWN: dict[str, Callable[..., ComposedFunction]] = {"matern": composed_target, "symmetric": symmetric_target}
_PARAMETERS = {name: list(inspect.signature(make).parameters)[1:] for name, make in DRAWN.items()}  # after `inputs`


@dataclass(frozen=True)
class DrawnTarget(Target):
    composed: ComposedFunction

    def limits(self, inputs: int, outputs: int) -> tuple[float, float]:
        return self.composed.sup, CUBE_SCALE * self.composed.lipschitz

    def act(self, points: Floats, rng: np.random.Generator) -> Floats | None:
        return self.composed.act(points, rng)


@dataclass(frozen=True)
class PredictedRates(Rates):
    dims: tuple[int, ...]
    nu: tuple[float, ...]


def draw_target(name: str, parameters: Mapping[str, Any], inputs: int, seed: int) -> DrawnTarget:
    """`seed` is the run's, which a parameter of that name overrides."""
    for key in parameters:
        check_choice("--target-param", key, _PARAMETERS[name])
    composed = DRAWN[name](inputs, **{"seed": seed, **parameters})
    return DrawnTarget(name, composed.formula, in_rows(lambda x: composed(x.reshape(len(x), -1))), composed)


def predicted(target: Target) -> PredictedRates | None:
    if not isinstance(target, DrawnTarget):
        return None
    composed = target.composed
    return PredictedRates(**asdict(predicted_rates(composed.dims, composed.nu)), dims=composed.dims, nu=composed.nu)
