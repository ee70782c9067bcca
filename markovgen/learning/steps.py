"""A stack in training, and its plain steps. graphed.py and fused/ take the same steps in other ways."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.composition.penalties import Penalty
from markovgen.learning.adam import Adam
from markovgen.learning.device import send
from markovgen.learning.families import FAMILIES, Stacked
from markovgen.learning.schedules import Schedule
from markovgen.learning.task import Task
from markovgen.runs.models import Accordion
from markovgen.transformer.weights import unflatten
from simulators.arrays import Floats

STEPS_PER_DRAW = 50  # batches are drawn, and sent to the device, this many steps at a time
Steps = Callable[[NDArray[np.int64]], None]
"""Takes one step for each batch in a block of example numbers, which is (step, replica, batch)."""


class Learner:
    """The weights, gradients and examples of a stack, on its device. No tensor here is ever replaced."""

    def __init__(
        self,
        task: Task,
        schedule: Schedule,
        x: Floats,
        y: Floats,
        rows: Sequence[int],
        streams: Sequence[np.random.Generator],
        device: str,
    ) -> None:
        """Replica i starts from `streams[i]`, and learns from row `rows[i]` of x and y."""
        shape, family = task.architecture, FAMILIES[type(task.architecture)]
        assert isinstance(family, Stacked)
        self.task, self.schedule, self.family, self.device = task, schedule, family, device
        self.strength = schedule.strength(x.shape[1])
        decays = schedule.regulariser == "weight-decay"
        self.adam = adam = Adam(send(family.start(shape, streams), device), schedule, self.strength if decays else 0.0)
        self.weights, self.gradients = (unflatten(shape, flat, len(rows)) for flat in (adam.weights, adam.gradient))
        self.penalty = None
        if isinstance(shape, Accordion) and not decays:
            self.penalty = Penalty(schedule.regulariser, shape, self.weights)
        with np.errstate(over="ignore"):  # such a replica diverges, and is reported
            self.inputs, self.labels = (send(np.array(each, np.float32, order="C"), device) for each in (x, y))
        self.owners = send(np.array(rows)[:, None], device)

    def examples(self, numbers: Tensor) -> tuple[Tensor, Tensor]:
        """The inputs and labels with these numbers, which are (..., replica, batch)."""
        return self.inputs[self.owners, numbers], self.labels[self.owners, numbers]

    def mean_losses(self, x: Tensor, y: Tensor) -> Tensor:
        return self.task.loss.of(self.family.forward(self.task.architecture, self.weights, x), y, torch).mean(1)

    def set_gradient(self, x: Tensor, y: Tensor, strength: float | Tensor) -> None:
        """That of the batch's mean loss, and of the penalty at this strength unless it is weight decay."""
        outputs, back = self.family.forward_and_back(self.task.architecture, self.weights, x)
        back(self.task.loss.gradient(outputs, y, torch) / self.schedule.batch, self.gradients)
        if self.penalty:
            self.penalty.add_gradient(self.gradients, strength)

    def plain_steps(self, block: NDArray[np.int64]) -> None:
        for x, y in zip(*self.examples(send(block, self.device)), strict=True):
            self.set_gradient(x, y, self.strength * self.schedule.phase(self.adam.steps).penalty)
            self.adam.step()  # replicas share no entry, so a NaN stays where it arose
