"""The steps of torch.optim.Adam under OneCycleLR, both with their defaults, on one flat tensor.

torch.optim itself takes seconds to import, and its bookkeeping would be a tenth of each step.
"""

import math
from typing import Any

import torch
from torch import Tensor

from markovgen.core.task import Schedule


def one_cycle(schedule: Schedule, step: int) -> tuple[float, float]:
    """The learning rate and the momentum at a step, counted from 0."""
    peak, top = 0.3 * schedule.steps - 1, schedule.learning_rate
    if step <= peak:
        floor, height = top / 25, (1 - math.cos(math.pi * step / peak)) / 2
    else:
        floor, height = top / 25e4, (1 + math.cos(math.pi * (step - peak) / (schedule.steps - 1 - peak))) / 2
    return floor + (top - floor) * height, 0.95 - 0.1 * height


class Adam:
    def __init__(self, weights: Tensor, schedule: Schedule) -> None:
        self.weights, self.schedule, self.steps = weights, schedule, 0
        self.gradient, self._mean, self._square = (torch.zeros_like(weights) for _ in range(3))
        self._count = weights.new_zeros(())

    def step(self) -> None:
        rate, beta1 = one_cycle(self.schedule, self.steps)
        self.steps += 1
        self._count.fill_(self.steps)
        state: Any = [self.weights], [self.gradient], [self._mean], [self._square], [], [self._count]
        # The kernel behind torch.optim.Adam(fused=True).
        torch._fused_adam_(
            *state, lr=rate, beta1=beta1, beta2=0.999, weight_decay=0.0, eps=1e-8, amsgrad=False, maximize=False
        )
