"""Kernel ridge regression as one of the models."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from markovgen.composition.composed import centred
from markovgen.learning.schedules import Schedule
from markovgen.learning.task import Task
from markovgen.runs.models import Kernel
from markovgen.runs.records import Stack
from simulators.arrays import Floats


def fit_one(task: Task, schedule: Schedule, x: Floats, y: Floats, rng: np.random.Generator, device: str) -> Stack:
    """Least squares, whatever the task's loss, and always on the CPU."""
    from markovgen.composition.kernel_ridge import fit_kernel_ridge

    fitted = fit_kernel_ridge(centred(x.reshape(len(x), -1)), y, rng)
    return {name: np.asarray(value, dtype=float) for name, value in asdict(fitted).items()}


class Predictor(torch.nn.Module):
    """It computes in SciPy, so autograd does not see through it."""

    def __init__(self, shape: Kernel, weights: Mapping[str, Any]) -> None:
        from markovgen.composition.kernel_ridge import KernelRidge

        super().__init__()
        fields: dict[str, Any] = {name: each if np.ndim(each) else float(each) for name, each in weights.items()}
        self.fitted = KernelRidge(**fields)

    def forward(self, x: Tensor) -> Tensor:
        from markovgen.composition.kernel_ridge import predict

        x = torch.as_tensor(x)
        return torch.from_numpy(predict(self.fitted, centred(x.detach().flatten(1).double().cpu().numpy()))).to(
            x.device
        )
