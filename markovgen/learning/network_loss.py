"""One trained network's loss as a function of its input, g(x) = ℓ(T(x), f*(x)), in float64."""

import functools
import threading
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from markovgen.learning.family import ModelFamily
from markovgen.learning.task import Task
from simulators.arrays import Floats

BLOCK_FLOATS = {"cpu": 2**20, "cuda": 2**26}  # activations of one evaluation
GRID_SIDES = {1: 2049, 2: 65, 3: 17}
SCATTERED_POINTS = 2048
NEIGHBOUR = 2.0**-14
_one_on_the_gpu = threading.Lock()  # threads that score networks side by side must not each fill its memory


@dataclass(frozen=True)
class GridNorms:
    """Maxima over a grid. They estimate the suprema from below, and bound nothing."""

    norms: tuple[float, ...]  # ‖g‖_s for s = 1, 2, …
    loss_range: float  # max g − min g


class TrainedModel:
    """One replica, as a function on NumPy arrays."""

    def __init__(self, architecture: ModelFamily, weights: Mapping[str, Any], device: str = "cpu") -> None:
        trainer = architecture.trainer()
        self.weights = weights
        self.device = device
        self.module = trainer.module(weights).eval().requires_grad_(False).to(device)
        self.block = max(16, BLOCK_FLOATS.get(device, 2**20) // trainer.floats_per_window())
        self._fast_forward = trainer.fast_forward(weights) if device == "cpu" else None

    @torch.no_grad()
    def __call__(self, x: Floats) -> Floats:
        """From (points, window, dim) to (points, outputs)."""
        if self._fast_forward is not None:
            return self._fast_forward(x)
        blocks = (self.tensor(x[i : i + self.block]) for i in range(0, len(x), self.block))
        with nullcontext() if self.device == "cpu" else _one_on_the_gpu:
            return torch.cat([self.module(block) for block in blocks]).cpu().numpy()

    def tensor(self, array: NDArray[np.floating]) -> Tensor:
        return torch.from_numpy(np.array(array, dtype=np.float64, order="C")).to(self.device)


class NetworkLoss:
    def __init__(self, task: Task[ModelFamily], weights: Mapping[str, Any], device: str = "cpu") -> None:
        self.task = task
        self.model = TrainedModel(task.architecture, weights, device)

    def __call__(self, points: Floats) -> Floats:
        """g at (points, span·dim), or at (points, span, dim)."""
        x = points.reshape(len(points), self.task.span, -1)
        with np.errstate(over="ignore", invalid="ignore"):  # whoever takes the mean sees that it is not finite
            return self.task.losses(self.model(self.task.inputs(x)), x, np)

    def sampled_slope(self) -> GridNorms:
        """For a g that autograd cannot follow: each point of the grid against a neighbour along one axis."""
        values, moved = (self.task.loss.of(self.model(x), y, np) for x, y in _neighbours(self.task))
        return GridNorms((float(np.abs(moved - values).max()) / NEIGHBOUR,), float(np.ptp(values)))

    def grid_norms(self, order: int) -> GridNorms:
        """By autograd, so the model, the target and the loss must all be smooth."""
        grid = cube_grid(self.task.span * self.task.architecture.dim)
        maxima = torch.zeros(order, dtype=torch.float64, device=self.model.device)
        values = []
        block = max(16, self.model.block // 2 ** (order - 1))
        for first in range(0, len(grid), block):
            x = self.model.tensor(grid[first : first + block]).requires_grad_()
            g = self._losses(x)
            values.append(g.detach())
            _raise_maxima(g, x, maxima, 0)
        low, high = torch.cat(values).aminmax()
        return GridNorms(tuple(maxima.cummax(0).values.tolist()), float(high - low))

    def _losses(self, points: Tensor) -> Tensor:
        x = points.reshape(len(points), self.task.span, -1)
        return self.task.losses(self.model.module(self.task.inputs(x)), x, torch)


def _raise_maxima(g: Tensor, x: Tensor, maxima: Tensor, first_axis: int) -> None:
    """Raise maxima[j] to the largest partial of g of order j + 1. Partials commute, so axes are taken in order."""
    deeper = len(maxima) > 1
    (gradient,) = torch.autograd.grad(g.sum(), x, create_graph=deeper, retain_graph=True)
    maxima[0] = torch.maximum(maxima[0], gradient.detach().abs().max())
    for axis in range(first_axis, x.shape[1] if deeper else 0):
        _raise_maxima(gradient[:, axis], x, maxima[1:], axis)


@functools.lru_cache(maxsize=1)  # a drawn target costs more than the networks that share it
def _neighbours(task: Task[ModelFamily]) -> list[tuple[Floats, Floats]]:
    """The inputs and labels on the grid, and at a neighbour of each point."""
    grid = cube_grid(task.span * task.architecture.dim)
    moved = grid.copy()
    rows = np.arange(len(grid))
    axes = rows % grid.shape[1]
    moved[rows, axes] += np.where(grid[rows, axes] > 0.5, -NEIGHBOUR, NEIGHBOUR)
    states = (points.reshape(len(grid), task.span, -1) for points in (grid, moved))
    return [(task.inputs(x), task.labels(x, np)) for x in states]


@functools.cache
def cube_grid(dim: int) -> Floats:
    """A grid in up to three dimensions. Above that, Sobol points and their nearest corners, where fits are worst."""
    if dim in GRID_SIDES:
        axes = np.meshgrid(*[np.linspace(0, 1, GRID_SIDES[dim])] * dim)
        return np.stack(axes, axis=-1).reshape(-1, dim)
    from scipy.stats import qmc  # it takes a second to load

    points = qmc.Sobol(dim, scramble=False).random(SCATTERED_POINTS)
    return np.vstack([points, np.unique(points.round(), axis=0)])
