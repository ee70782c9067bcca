"""For each shape of model, the code that computes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from markovgen.composition import kernel, relu_nets
from markovgen.learning import own
from markovgen.learning.schedules import Schedule
from markovgen.learning.task import Task
from markovgen.runs.models import Accordion, FullyConnected, Kernel, OwnModel
from markovgen.runs.records import Stack
from markovgen.transformer import network as transformer
from markovgen.transformer import weights
from markovgen.transformer.architecture import Architecture, Shape
from markovgen.transformer.layers import Weights
from simulators.arrays import Floats
from simulators.errors import InputError


@dataclass(frozen=True)
class Stacked:
    """A family whose replicas train as one stack. Each function takes the shape first."""

    start: Callable[[Any, Sequence[np.random.Generator]], NDArray[np.float32]]
    forward: Callable[[Any, Weights, Tensor], Tensor]
    forward_and_back: Callable[[Any, Weights, Tensor], tuple[Tensor, Callable[[Tensor, Weights], None]]]
    floats_per_window: Callable[[Any], int]

    def module(self, shape: Shape, weights: Mapping[str, Any]) -> nn.Module:
        return Replica(shape, weights, partial(self.forward, shape))


@dataclass(frozen=True)
class OneByOne:
    """A family whose replicas are fitted in turn."""

    fit: Callable[[Task, Schedule, Floats, Floats, np.random.Generator, str], Stack]
    module: Callable[[Any, Mapping[str, Any]], nn.Module]

    def floats_per_window(self, shape: Shape) -> int:
        return 1024  # a guess, which only sets the size of a batch to evaluate


_RELU = Stacked(relu_nets.initial_weights, relu_nets.forward, relu_nets.forward_and_back, relu_nets.floats_per_window)
FAMILIES: dict[type[Shape], Stacked | OneByOne] = {
    Architecture: Stacked(
        weights.initial_weights, transformer.forward, transformer.forward_and_back, transformer.floats_per_window
    ),
    Accordion: _RELU,
    FullyConnected: _RELU,
    Kernel: OneByOne(kernel.fit_one, kernel.Predictor),
    OwnModel: OneByOne(own.fit_one, own.Predictor),
}


def as_module(shape: Shape, weights: Mapping[str, Any]) -> nn.Module:
    """One replica as an ordinary module, in float64: (batch, window, dim) to (batch, outputs)."""
    return FAMILIES[type(shape)].module(shape, weights).eval()


class Replica(nn.Module):
    def __init__(
        self, architecture: Shape, weights: Mapping[str, Any], forward: Callable[[Weights, Tensor], Tensor]
    ) -> None:
        super().__init__()
        self.architecture, self._forward = architecture, forward
        for name in architecture.shapes():
            self.register_parameter(name, nn.Parameter(torch.tensor(weights[name], dtype=torch.float64)))

    def forward(self, x: Tensor) -> Tensor:
        weights = {name: weight.unsqueeze(0) for name, weight in self.named_parameters()}
        x = torch.as_tensor(x).to(next(self.parameters()).dtype)
        window, dim = self.architecture.window, self.architecture.dim
        if x.shape[1:] != (window, dim):
            raise InputError(f"the input must have shape (batch, {window}, {dim}); got {tuple(x.shape)}")
        return self._forward(weights, x.unsqueeze(0))[0]
