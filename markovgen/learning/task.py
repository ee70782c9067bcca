"""What is learnt, and by what."""

from dataclasses import dataclass
from textwrap import shorten
from typing import Any

import numpy as np

from markovgen.common.windows import windows
from markovgen.learning.losses import Loss, SmoothLoss
from markovgen.learning.targets import SmoothTarget, Target
from markovgen.transformer.architecture import Architecture, Shape
from simulators.arrays import Floats
from simulators.errors import InputError

TIE = 1e-12  # outputs this close differ by rounding alone


@dataclass(frozen=True)
class Task:
    architecture: Shape
    target: Target
    loss: Loss
    forecast: bool = False  # whether the target is taken at the state after the window, not on the window

    @property
    def span(self) -> int:
        """The number of states that one loss depends on. Below, x is (..., span, dim)."""
        return self.architecture.window + self.forecast

    @property
    def smooth(self) -> bool:
        """Whether g has every derivative, with known bounds: the setting of the first paper."""
        parts = (self.architecture, Architecture), (self.target, SmoothTarget), (self.loss, SmoothLoss)
        return all(isinstance(*part) for part in parts)

    @property
    def transformer(self) -> Architecture:
        assert isinstance(self.architecture, Architecture)
        return self.architecture

    def inputs(self, x: Any) -> Any:
        return x[..., : self.architecture.window, :]

    def labels(self, x: Any, xp: Any) -> Any:
        """Under a loss for classes, the class is the target's largest output."""
        values = self.target.function(x[..., -1:, :] if self.forecast else x, xp)
        return np.eye(values.shape[-1])[values.argmax(-1)] if self.loss.classifies else values

    def refuse_ties(self, x: Floats) -> None:
        """Where the target's two largest outputs are equal, rounding would choose the class."""
        if not self.loss.classifies:
            return
        values = self.target.function(x[..., -1:, :] if self.forecast else x, np)
        second, first = np.moveaxis(np.sort(values)[..., -2:], -1, 0)
        if (tied := first - second <= TIE * np.maximum(np.abs(first), 1)).any():
            state = x[tied][0, -1].round(6).tolist()
            raise InputError(
                f"--loss {self.loss.name} takes the target's largest output as the class, and two outputs tie at the "
                f"state {shorten(str(state), 60)}; choose a target with one largest output there, or another loss"
            )

    def examples(self, paths: Floats) -> tuple[Floats, Floats]:
        """The inputs and labels of every window of (..., n, dim)."""
        x = windows(paths, self.span)
        return self.inputs(x), self.labels(x, np)

    def losses(self, outputs: Any, x: Any, xp: Any) -> Any:
        """g = ℓ(T(x), f*(x)) from the outputs T(x), where xp is numpy, or torch if the task is smooth."""
        return self.loss.of(outputs, self.labels(x, xp), xp)
