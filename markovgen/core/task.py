"""What is learnt, and how it is trained."""

from dataclasses import dataclass
from typing import Any

from markovgen.core.architecture import Architecture
from markovgen.core.losses import Loss
from markovgen.core.targets import Target


@dataclass(frozen=True)
class Task:
    architecture: Architecture
    target: Target
    loss: Loss
    forecast: bool = False  # whether the target is taken at the state after the window, not on the window

    @property
    def span(self) -> int:
        """The number of states that one loss depends on. Below, x is (..., span, dim)."""
        return self.architecture.window + self.forecast

    def inputs(self, x: Any) -> Any:
        return x[..., : self.architecture.window, :]

    def labels(self, x: Any, xp: Any) -> Any:
        return self.target.function(x[..., -1:, :] if self.forecast else x, xp)

    def losses(self, outputs: Any, x: Any, xp: Any) -> Any:
        """g = ℓ(T(x), f*(x)) from the outputs T(x), where xp is numpy or torch."""
        return self.loss.function(outputs - self.labels(x, xp), xp).sum(-1)


@dataclass(frozen=True)
class Schedule:
    """Adam on a one-cycle schedule that peaks at `learning_rate`."""

    steps: int
    batch: int
    learning_rate: float
