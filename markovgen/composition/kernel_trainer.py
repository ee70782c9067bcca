"""Kernel ridge regression behind the trainer's interface."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from markovgen.composition.coordinates import centred
from markovgen.composition.kernel_ridge import KernelRidge, fit_kernel_ridge, predict
from markovgen.learning.losses import Loss
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Shape, Stack
from markovgen.learning.trainers import OneByOneTrainer
from simulators.arrays import Floats


class KernelTrainer(OneByOneTrainer[Shape]):
    def fit(self, loss: Loss, schedule: Schedule, x: Floats, y: Floats, rng: np.random.Generator, device: str) -> Stack:
        """Least squares, whatever the loss, and always on the CPU."""
        fitted = fit_kernel_ridge(centred(x.reshape(len(x), -1)), y, rng)
        return {name: np.asarray(value, dtype=float) for name, value in asdict(fitted).items()}

    def module(self, weights: Mapping[str, Any]) -> torch.nn.Module:
        fitted = KernelRidge(
            centres=weights["centres"],
            coefficients=weights["coefficients"],
            offset=weights["offset"],
            nu=float(weights["nu"]),
            length_scale=float(weights["length_scale"]),
            ridge=float(weights["ridge"]),
        )
        return KernelModule(fitted)


class KernelModule(torch.nn.Module):
    """It computes in SciPy, so autograd does not see through it."""

    def __init__(self, fitted: KernelRidge) -> None:
        super().__init__()
        self.fitted = fitted

    def forward(self, x: Tensor) -> Tensor:
        x = torch.as_tensor(x)
        points = x.detach().flatten(1).double().cpu().numpy()
        return torch.from_numpy(predict(self.fitted, centred(points))).to(x.device)
