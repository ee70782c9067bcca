"""The second paper's ReLU networks as model families."""

import math
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from markovgen.composition.complexity import measure
from markovgen.composition.coordinates import CUBE_SCALE, centred, cube_radius
from markovgen.composition.measures import BlockSpectra, ReluNorms
from markovgen.composition.norms import lipschitz_upper
from markovgen.composition.relu_blocks import ReluBlock, evaluate
from markovgen.composition.relu_shapes import AccordionShape, FullyConnectedShape
from markovgen.learning.family import Fitted, Limits, ModelFamily
from markovgen.learning.settings import LearnerSettings, per_block
from markovgen.learning.shape import Stack

if TYPE_CHECKING:
    from markovgen.composition.relu_nets import AccordionTrainer, FullyConnectedTrainer

RECIPE = {
    "n": (250, 1000, 4000),
    "replicas": 4,
    "depth": 4,
    "width": 32,
    "hidden": 128,
    "steps": 6000,
    "batch": 128,
    "learning_rate": 5e-3,
    "schedule": "cosine",
    "penalty_exponent": 0.5,
}


@dataclass(frozen=True)
class ReluFamily(ModelFamily):
    defaults: ClassVar[Mapping[str, Any]] = RECIPE
    regularised = True

    @abstractmethod
    def relu_blocks(self, weights: Stack) -> list[ReluBlock]: ...

    def limits(self, weights: Stack) -> Limits:
        return _limits(self.relu_blocks(weights))

    def measures(self, fitted: Fitted) -> tuple[ReluNorms, BlockSpectra]:
        blocks = self.relu_blocks(fitted.weights)
        z = centred(fitted.inputs.reshape(len(fitted.inputs), -1))
        largest_loss, loss_slope = fitted.loss.limits(_limits(blocks).size + fitted.label_size, self.outputs)
        radius = cube_radius(z.shape[1])
        net = measure(
            blocks, z, len(z), fitted.delta, loss_lipschitz=loss_slope, loss_bound=largest_loss, radius=radius
        )
        norms = ReluNorms(
            f1_product=net.f1_product,
            lipschitz_lower=net.lipschitz_lower,
            lipschitz_upper=net.lipschitz_upper,
            truncation_error=net.truncation_error,
            middle_dimension=net.middle_dimension,
            complexity=net.r,
            complexity_estimated=net.r_estimated,
            complexity_true_rank=net.r_true_rank,
            complexity_numerical_rank=net.r_numerical_rank,
            f1_bound=net.bound,
            f1_bound_numerical_rank=net.bound_numerical_rank,
            f1_bound_kind=net.bound_kind,
            f1_bound_vacuous=net.vacuous,
            f1_proved_bound=net.proved_bound if fitted.proved_iid else None,
        )
        spectra = BlockSpectra(
            f1=net.f1,
            block_lipschitz_lower=net.block_lipschitz_lower,
            block_lipschitz_upper=net.block_lipschitz_upper,
            true_ranks=net.true_ranks,
            numerical_ranks=net.numerical_ranks,
            singular_values=net.singular_values,
            activation_singular_values=net.activation_singular_values,
        )
        return norms, spectra


def _limits(blocks: list[ReluBlock]) -> Limits:
    slope = min(lipschitz_upper(blocks), math.prod(lipschitz_upper([block]) for block in blocks))
    inputs = blocks[0].V.shape[1]
    at_centre = float(np.linalg.norm(evaluate(blocks, np.zeros((1, inputs)))))
    return Limits(at_centre + slope * cube_radius(inputs), CUBE_SCALE * slope, whole_class=False)


@dataclass(frozen=True)
class Accordion(AccordionShape, ReluFamily):
    name = "accordion"
    scopes = frozenset({"adam", "depth", "width", "hidden", "regulariser"})
    with_skips: ClassVar[bool] = False

    @classmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self:
        hidden = per_block(settings.hidden, settings.depth)
        narrow = per_block(settings.width, settings.depth - 1)
        return cls(settings.window, outputs, settings.window * dim, hidden, narrow, cls.with_skips)

    def trainer(self) -> "AccordionTrainer":
        from markovgen.composition.relu_nets import AccordionTrainer

        return AccordionTrainer(self)


class Residual(Accordion):
    with_skips = True


class Shallow(Accordion):
    scopes = frozenset({"adam", "hidden", "regulariser"})
    defaults = RECIPE | {"hidden": 512}

    @classmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self:
        return cls(settings.window, outputs, settings.window * dim, settings.hidden[:1], (), False)


@dataclass(frozen=True)
class FullyConnected(FullyConnectedShape, ReluFamily):
    name = "fully-connected"
    scopes = frozenset({"adam", "depth", "hidden"})

    @classmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self:
        return cls(settings.window, outputs, settings.window * dim, per_block(settings.hidden, settings.depth))

    def trainer(self) -> "FullyConnectedTrainer":
        from markovgen.composition.relu_nets import FullyConnectedTrainer

        return FullyConnectedTrainer(self)
