"""The steps of torch.optim.Adam under a schedule, on one flat tensor.

torch.optim itself takes seconds to import, and its bookkeeping would be a tenth of each step.
"""

import functools
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.common.blame import is_out_of_memory
from markovgen.learning.schedules import Schedule

EPSILON = 1e-8


class Rates(NamedTuple):
    """All that one step takes from the schedule, as numbers or as tensors. fused/adam.hpp has the same order."""

    rest1: Any  # 1 − β1
    beta2: Any
    rest2: Any  # 1 − β2, which float32 could not get from β2
    step: Any  # the learning rate over 1 − β1^t
    unbias: Any  # (1 − β2^t)^(−1/2)
    strength: Any  # the penalty's


@functools.lru_cache(maxsize=64)  # replicas that are trained one by one all ask for the same rows
def rates(schedule: Schedule, steps: range, strength: float) -> NDArray[np.float32]:
    """A row of `Rates` for each step. The caller must not change them."""
    rate, beta1, beta2, penalty = np.array([schedule.phase(step) for step in steps]).T
    count = np.array(steps) + 1
    step = rate * schedule.learning_rate / (1 - beta1**count)
    unbias = (1 - beta2**count) ** -0.5
    with np.errstate(over="ignore"):  # then the replicas diverge, and are reported
        return np.column_stack(Rates(1 - beta1, beta2, 1 - beta2, step, unbias, strength * penalty)).astype(np.float32)


class Adam:
    def __init__(self, weights: Tensor, schedule: Schedule, decay: float = 0.0) -> None:
        """`decay` is coupled: at full strength, that multiple of the weights is added to the gradient."""
        self.weights = weights
        self.schedule = schedule
        self.decay = decay
        self.steps = 0
        self.gradient = torch.zeros_like(weights)
        self._mean = torch.zeros_like(weights)
        self._square = torch.zeros_like(weights)
        self._count = weights.new_zeros(())
        self._fused = True

    def step(self) -> None:
        if self._fused:
            try:
                self._fused_step()
            except (AttributeError, TypeError, RuntimeError) as error:
                if self.steps or is_out_of_memory(error):
                    raise
                self._fused = False  # it is private, so a release or a device may lack it, or call it otherwise
        if not self._fused:
            (row,) = rates(self.schedule, range(self.steps, self.steps + 1), self.decay)
            self.step_with(Rates(*self.weights.new_tensor(row).unbind()))
        self.steps += 1

    def _fused_step(self) -> None:
        phase = self.schedule.phase(self.steps)
        self._count.fill_(self.steps + 1)
        state: Any = [self.weights], [self.gradient], [self._mean], [self._square], [], [self._count]
        # The kernel behind torch.optim.Adam(fused=True).
        torch._fused_adam_(
            *state,
            lr=phase.rate * self.schedule.learning_rate,
            beta1=phase.beta1,
            beta2=phase.beta2,
            weight_decay=phase.penalty * self.decay,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )

    def step_with(self, now: Rates) -> None:
        """The same step with its rates in tensors. The fused kernel takes the betas and the decay only as numbers."""
        gradient = torch.addcmul(self.gradient, self.weights, now.strength) if self.decay else self.gradient
        self._mean.lerp_(gradient, now.rest1)
        self._square.mul_(now.beta2).addcmul_(gradient, gradient * now.rest2)
        spread = self._square.sqrt().mul_(now.unbias).add_(EPSILON)
        self.weights.addcdiv_(self._mean * now.step, spread, value=-1)
