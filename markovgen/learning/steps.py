"""A stack in training, and its plain steps. A CUDA graph and fused code take the same steps in other ways."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.learning.adam import Adam
from markovgen.learning.device import send
from markovgen.learning.losses import Loss
from markovgen.learning.schedules import Schedule
from markovgen.learning.stacks import unflatten
from markovgen.learning.trainers import StackedTrainer
from simulators.arrays import Floats

STEPS_PER_DRAW = 50  # batches are drawn, and sent to the device, this many steps at a time


class Learner:
    """The weights, gradients and examples of a stack, on its device. No tensor here is ever replaced."""

    def __init__(
        self,
        trainer: StackedTrainer[Any],
        loss: Loss,
        schedule: Schedule,
        x: Floats,
        y: Floats,
        rows: Sequence[int],
        streams: Sequence[np.random.Generator],
        device: str,
    ) -> None:
        """Replica i starts from `streams[i]`, and learns from row `rows[i]` of x and y."""
        self.trainer = trainer
        self.loss = loss
        self.schedule = schedule
        self.device = device
        self.strength = schedule.strength(x.shape[1])
        decays = schedule.regulariser == "weight-decay"
        self.adam = Adam(send(trainer.start(streams), device), schedule, self.strength if decays else 0.0)
        self.weights = unflatten(trainer.shape, self.adam.weights, len(rows))
        self.gradients = unflatten(trainer.shape, self.adam.gradient, len(rows))
        self.add_penalty = None if decays else trainer.penalty(schedule.regulariser, self.weights)
        with np.errstate(over="ignore"):  # such a replica diverges, and is reported
            self.inputs = send(np.array(x, np.float32, order="C"), device)
            self.labels = send(np.array(y, np.float32, order="C"), device)
        self.owners = send(np.array(rows)[:, None], device)

    def examples(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and labels with these numbers, which are (..., replica, batch)."""
        return self.inputs[self.owners, numbers], self.labels[self.owners, numbers]

    def mean_losses(self, x: Tensor, y: Tensor) -> Tensor:
        return self.loss.of(self.trainer.forward(self.weights, x), y, torch).mean(1)

    def set_gradient(self, x: Tensor, y: Tensor, strength: float | Tensor) -> None:
        """That of the batch's mean loss, and of the penalty at this strength unless it is weight decay."""
        outputs, back = self.trainer.forward_and_back(self.weights, x)
        back(self.loss.gradient(outputs, y, torch) / self.schedule.batch, self.gradients)
        if self.add_penalty:
            self.add_penalty(self.gradients, strength)

    def plain_steps(self, block: NDArray[np.int64]) -> None:
        for x, y in zip(*self.examples(send(block, self.device)), strict=True):
            self.set_gradient(x, y, self.strength * self.schedule.phase(self.adam.steps).penalty)
            self.adam.step()  # replicas share no entry, so a NaN stays where it arose
