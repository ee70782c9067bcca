"""One trained network's loss as a function of its input, g(x) = ℓ(T(x), f*(x)), in float64."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import qmc
from torch import Tensor

from markovgen.core.task import Task
from markovgen.models.transformer import floats_per_window, forward
from simulators.arrays import Floats

BLOCK_FLOATS = {"cpu": 2**20, "cuda": 2**26}  # activations of one evaluation
GRID_SIDES = {1: 2049, 2: 65, 3: 17}
SCATTERED_POINTS = 2048


@dataclass(frozen=True)
class GridNorms:
    """Maxima over a grid. They estimate the suprema from below, and bound nothing."""

    norms: tuple[float, ...]  # ‖g‖_s for s = 1, 2, …
    loss_range: float  # max g − min g


class NetworkLoss:
    def __init__(self, task: Task, weights: Mapping[str, NDArray[np.float32]], device: str = "cpu") -> None:
        self.task, self.device = task, device
        self.weights = {name: self._tensor(weight)[None] for name, weight in weights.items()}
        self.block = max(16, BLOCK_FLOATS.get(device, 2**20) // floats_per_window(task.architecture))

    def __call__(self, points: Floats) -> Floats:
        """g at (points, span·dim), or at (points, span, dim)."""
        with torch.inference_mode():
            blocks = (self._tensor(points[i : i + self.block]) for i in range(0, len(points), self.block))
            return torch.cat([self._losses(block) for block in blocks]).cpu().numpy()

    def outputs(self, x: Floats) -> Floats:
        """T at (points, window, dim)."""
        return forward(self.task.architecture, self.weights, self._tensor(x)[None])[0].cpu().numpy()

    def grid_norms(self, order: int) -> GridNorms:
        grid = cube_grid(self.task.span * self.task.architecture.dim)
        maxima = torch.zeros(order, dtype=torch.float64, device=self.device)
        values = []
        block = max(16, self.block // 2 ** (order - 1))
        for first in range(0, len(grid), block):
            x = self._tensor(grid[first : first + block]).requires_grad_()
            g = self._losses(x)
            values.append(g.detach())
            _raise_maxima(g, x, maxima, 0)
        low, high = torch.cat(values).aminmax()
        return GridNorms(tuple(maxima.cummax(0).values.tolist()), float(high - low))

    def _losses(self, points: Tensor) -> Tensor:
        x = points.reshape(1, len(points), self.task.span, -1)
        return self.task.losses(forward(self.task.architecture, self.weights, self.task.inputs(x)), x, torch)[0]

    def _tensor(self, array: NDArray[np.floating]) -> Tensor:
        return torch.from_numpy(np.array(array, dtype=np.float64, order="C")).to(self.device)


def _raise_maxima(g: Tensor, x: Tensor, maxima: Tensor, first_axis: int) -> None:
    """Raise maxima[j] to the largest partial of g of order j + 1. Partials commute, so axes are taken in order."""
    deeper = len(maxima) > 1
    (gradient,) = torch.autograd.grad(g.sum(), x, create_graph=deeper, retain_graph=True)
    maxima[0] = torch.maximum(maxima[0], gradient.detach().abs().max())
    for axis in range(first_axis, x.shape[1] if deeper else 0):
        _raise_maxima(gradient[:, axis], x, maxima[1:], axis)


@functools.cache
def cube_grid(dim: int) -> Floats:
    """A grid in up to three dimensions. Above that, Sobol points and their nearest corners, where fits are worst."""
    if dim in GRID_SIDES:
        axes = np.meshgrid(*[np.linspace(0, 1, GRID_SIDES[dim])] * dim)
        return np.stack(axes, axis=-1).reshape(-1, dim)
    points = qmc.Sobol(dim, scramble=False).random(SCATTERED_POINTS)
    return np.vstack([points, np.unique(points.round(), axis=0)])
