"""What a peer trains on: our own first weights, examples, batches and rates, all made before the clock starts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.setups import Setup
from markovgen.common.seeds import Purpose
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Stack
from markovgen.learning.stacks import unflatten
from simulators.streams import generator

N = 4096


@dataclass(frozen=True)
class Lesson:
    """Every array has a leading replica axis."""

    shape: Any  # a Transformer or a Gpt
    schedule: Schedule
    start: Stack
    inputs: NDArray[np.float32]
    labels: NDArray[np.float32]
    chosen: NDArray[np.int64]  # (replica, step, batch)

    @property
    def work(self) -> int:
        """In steps of one replica."""
        return self.chosen.shape[0] * self.chosen.shape[1]


@dataclass(frozen=True)
class Rival:
    train: Callable[[], Stack]  # it returns the trained weights on the host, and so waits for the device
    work: int  # in steps of one replica


def make_lesson(setup: Setup, replicas: int, steps: int) -> Lesson:
    shape = setup.task.architecture
    x, y = setup.task.examples(setup.process.simulate(N, replicas))
    flat = shape.trainer().start([generator(0, Purpose.WEIGHTS, replica) for replica in range(replicas)])
    start = {name: weight.numpy() for name, weight in unflatten(shape, torch.from_numpy(flat), replicas).items()}
    streams = [generator(0, Purpose.BATCHES, N, replica) for replica in range(replicas)]
    chosen = np.stack([stream.integers(x.shape[1], size=(steps, setup.schedule.batch)) for stream in streams])
    return Lesson(shape, replace(setup.schedule, steps=steps), start, np.float32(x), np.float32(y), chosen)
