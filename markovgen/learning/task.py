"""What is learnt, and by what."""

from dataclasses import dataclass
from textwrap import shorten
from typing import Any, Generic, TypeVar

import numpy as np

from markovgen.common.windows import windows
from markovgen.learning.family import ModelFamily
from markovgen.learning.losses import Loss
from markovgen.learning.targets import LabelRange, Target
from simulators.arrays import Floats
from simulators.errors import InputError

TIE = 1e-12  # outputs this close differ by rounding alone
Family = TypeVar("Family", bound=ModelFamily, covariant=True)
Examples = tuple[Floats, Floats]  # inputs (..., examples, window, dim), and labels (..., examples, outputs)


@dataclass(frozen=True, kw_only=True)
class Objective(Generic[Family]):
    """A model and its loss: all that training needs, wherever the labels come from."""

    architecture: Family
    loss: Loss
    forecast: bool = False  # whether a label belongs to the state after the window, not to the window

    @property
    def span(self) -> int:
        """The number of states that one loss depends on."""
        return self.architecture.window + self.forecast


@dataclass(frozen=True, kw_only=True)
class Task(Objective[Family]):
    """An objective whose labels are a function of the states. Below, x is (..., span, dim)."""

    target: Target

    def inputs(self, x: Any) -> Any:
        return x[..., : self.architecture.window, :]

    def labels(self, x: Any, xp: Any) -> Any:
        """Under a loss for classes, the class is the target's largest output."""
        values = self._target_values(x, xp)
        return np.eye(values.shape[-1])[values.argmax(-1)] if self.loss.classifies else values

    def examples(self, paths: Floats) -> Examples:
        """Of every window of (..., n, dim)."""
        x = windows(paths, self.span)
        return self.inputs(x), self.labels(x, np)

    def losses(self, outputs: Any, x: Any, xp: Any) -> Any:
        """g = ℓ(T(x), f*(x)) from the outputs T(x), where xp is numpy, or torch if the task is smooth."""
        return self.loss.of(outputs, self.labels(x, xp), xp)

    def target_limits(self) -> tuple[float, float] | None:
        """Proved bounds on the Euclidean norm of the target, and of each of its first partial derivatives."""
        return self.target.limits(self._target_inputs, self.architecture.outputs)

    def label_range(self) -> LabelRange | None:
        return self.target.label_range(self._target_inputs, self.architecture.outputs)

    def refuse_ties(self, x: Floats) -> None:
        """Where the target's two largest outputs are equal, rounding would choose the class."""
        ordered = np.sort(self._target_values(x, np))
        largest = ordered[..., -1]
        tied = largest - ordered[..., -2] <= TIE * np.maximum(np.abs(largest), 1)
        if tied.any():
            state = x[tied][0, -1].round(6).tolist()
            raise InputError(
                f"--loss {self.loss.name} takes the target's largest output as the class, and two outputs tie at the "
                f"state {shorten(str(state), 60)}; choose a target with one largest output there, or another loss"
            )

    @property
    def _target_inputs(self) -> int:
        states = 1 if self.forecast else self.architecture.window
        return states * self.architecture.dim

    def _target_values(self, x: Any, xp: Any) -> Any:
        return self.target.function(x[..., -1:, :] if self.forecast else x, xp)
