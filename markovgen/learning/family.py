"""All that a run may ask of a kind of model. docs/reference/architecture.md says how to add one.

A family is imported before any refusal, so it loads torch only in `trainer`.
"""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from markovgen.learning.losses import Loss
from markovgen.learning.settings import LearnerSettings
from markovgen.learning.shape import Shape, Stack
from simulators.arrays import Floats
from simulators.errors import InputError

if TYPE_CHECKING:
    import torch

    from markovgen.learning.trainers import Trainer

REPLICAS_PER_STACK = 32


@dataclass(frozen=True)
class Cost:
    """A rough estimate. It orders work and scales the time left, and no result depends on it."""

    seconds: float  # on one core
    memory: float  # bytes at the peak


@dataclass(frozen=True)
class Limits:
    """Proved bounds on the cube, in the Euclidean norm over the outputs."""

    size: float  # of the output
    slope: float  # of each of its first partial derivatives
    whole_class: bool  # whether they hold for every network whose weights are no larger


@dataclass(frozen=True)
class Fitted:
    """One trained replica, and what it was trained on."""

    weights: Stack
    inputs: Floats  # (examples, window, dim)
    loss: Loss
    label_size: float  # the largest Euclidean norm of a label
    proved_iid: bool  # whether the examples are proved to be independent, and `label_size` to hold for all of them
    delta: float


@dataclass(frozen=True)
class ModelFamily(Shape):
    """A subclass is a kind of model. An instance has its sizes, which are stored with a run as its `architecture`."""

    name: ClassVar[str]  # under which it is stored and found again
    scopes: ClassVar[frozenset[str]]  # of the settings that it reads
    defaults: ClassVar[Mapping[str, Any]] = {}  # where they differ from the declared ones
    regularised: ClassVar[bool] = False  # whether it trains under a penalty unless told otherwise
    parallel: ClassVar[bool] = True  # whether several replicas may be worked on at once, in threads
    stored_whole: ClassVar[bool] = True  # whether its sizes and weights are enough to compute it again

    @classmethod
    @abstractmethod
    def from_settings(cls, settings: LearnerSettings, dim: int, outputs: int) -> Self: ...

    @abstractmethod
    def trainer(self) -> "Trainer":
        """The code that trains this model and computes it."""

    def check(self, settings: LearnerSettings, examples: Sequence[int]) -> None:
        """Refuse what it cannot be trained with. `examples` has their number at each N, in rising order."""
        if settings.regulariser != "weight-decay" and "regulariser" not in self.scopes:
            raise InputError(
                f"--regulariser {settings.regulariser} needs blocks; use --model accordion, residual or shallow"
            )

    @property
    def uses_a_gpu(self) -> bool:
        """Whether it would train on one, if there is one."""
        return True

    def check_machine(self, examples: int) -> None:
        """Refuse what this machine cannot do, just before the work starts."""

    def training_cost(self, settings: LearnerSettings, examples: int, replicas: int) -> Cost:
        return self._adam_cost(settings, replicas, block_seconds=2e-4, weight_seconds=1.5e-10)

    def evaluation_size(self, examples: int) -> int:
        """About how many products one output takes."""
        return self.parameters

    def limits(self, weights: Stack) -> Limits | None:
        return None

    def measures(self, fitted: Fitted) -> Sequence[object]:
        """Further records about one replica. Each must be of a kind that a run's document has a place for."""
        return ()

    def storable(self) -> Self:
        """Without what JSON cannot hold."""
        return self

    def stored_module(self, weights: Stack, like: Any, training_rng: np.random.Generator) -> "torch.nn.Module":
        """What `run.model` returns. One that is not stored whole needs the user's module, and its seed."""
        return self.trainer().module(weights).eval()

    def _adam_cost(self, settings: LearnerSettings, replicas: int, block_seconds: float, weight_seconds: float) -> Cost:
        """A step has an overhead for each block of each stack, and arithmetic for each weight and example."""
        overhead = math.ceil(replicas / REPLICAS_PER_STACK) * block_seconds * settings.depth
        arithmetic = replicas * weight_seconds * settings.batch * self.parameters
        activations = 40 * self.window * settings.depth * max(settings.hidden) * (2**11 + settings.batch)
        return Cost(settings.steps * (overhead + arithmetic), 20 * self.parameters * replicas + activations)
