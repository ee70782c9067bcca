"""The two ways in which a family's replicas are trained and computed: as one stack, or one by one."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from markovgen.learning.losses import Loss
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Shape, Stack
from markovgen.learning.stacks import Weights, padded
from simulators.arrays import Floats
from simulators.errors import InputError

S = TypeVar("S", bound=Shape)
Back = Callable[[Tensor, Weights], None]
"""Takes the outputs' gradient, and writes the weights' gradients into the given tensors."""
AddPenalty = Callable[[Weights, float | Tensor], None]
"""Adds a penalty's gradient, at a strength, to the given tensors."""
Steps = Callable[[NDArray[np.int64]], None]
"""Takes one step for each batch in a block of example numbers, which is (step, replica, batch)."""


@dataclass(frozen=True)
class StackProblem:
    """A stack's weights, and what it learns from. Replica i learns from row `owners[i, 0]` of the examples."""

    weights: Weights
    inputs: Tensor  # (row, example, window, dim)
    labels: Tensor  # (row, example, outputs)
    owners: Tensor
    loss: Loss
    schedule: Schedule
    strength: float  # the penalty's, in full


def warn_uncompiled(reason: str = "it covers only the transformer") -> None:
    warnings.warn(f"training takes plain steps in spite of --compile: {reason}", stacklevel=1)


class OneByOneTrainer(ABC, Generic[S]):
    def __init__(self, shape: S) -> None:
        self.shape = shape

    @abstractmethod
    def fit(self, loss: Loss, schedule: Schedule, x: Floats, y: Floats, rng: np.random.Generator, device: str) -> Stack:
        """One replica, on x, (examples, window, dim), against y, (examples, outputs)."""

    @abstractmethod
    def module(self, weights: Mapping[str, Any]) -> nn.Module:
        """One replica in float64, from (batch, window, dim) to (batch, outputs)."""

    def floats_per_window(self) -> int:
        return 1024  # a guess, which only sets the size of a batch to evaluate


class StackedTrainer(ABC, Generic[S]):
    """Only `forward` is required. Every weight has a leading replica axis."""

    uses_autograd = True  # a subclass that writes out `forward_and_back` says so here, and trains with less overhead

    def __init__(self, shape: S) -> None:
        self.shape = shape

    @abstractmethod
    def forward(self, weights: Weights, x: Tensor) -> Tensor:
        """From (replica, batch, window, dim) to (replica, batch, outputs)."""

    def forward_and_back(self, weights: Weights, x: Tensor) -> tuple[Tensor, Back]:
        tracked = {name: weight.detach().requires_grad_() for name, weight in weights.items()}
        with torch.enable_grad():
            outputs = self.forward(tracked, x)

        def back(output_gradient: Tensor, gradients: Weights) -> None:
            pulled = torch.autograd.grad(outputs, list(tracked.values()), output_gradient, materialize_grads=True)
            for name, gradient in zip(tracked, pulled, strict=True):
                gradients[name].copy_(gradient)

        return outputs.detach(), back

    def start(self, streams: Sequence[np.random.Generator]) -> NDArray[np.float32]:
        """A flat vector with one replica from each stream. Matrices start as in torch.nn.Linear, and vectors at 0."""
        parts = []
        for shape in self.shape.shapes().values():
            limit = shape[-1] ** -0.5 if len(shape) > 1 else 0.0
            parts += [stream.uniform(-limit, limit, shape).ravel() for stream in streams]
        return padded(parts)

    def floats_per_window(self) -> int:
        """A generous count of the activations that one window leaves for the backward pass."""
        return 1024

    def most_on_a_cpu(self) -> int:
        """In a larger stack the activations leave the cache, and a replica costs more."""
        return 32

    def penalty(self, name: str, weights: Weights) -> AddPenalty:
        """For a regulariser other than weight decay, if the family has the scope "regulariser"."""
        raise NotImplementedError

    def compiled_steps(self, problem: StackProblem) -> Steps | None:
        """The same steps as the plain ones, faster, on a CPU."""
        warn_uncompiled()
        return None

    def module(self, weights: Mapping[str, Any]) -> nn.Module:
        """One replica in float64, from (batch, window, dim) to (batch, outputs)."""
        return Replica(self.shape, weights, self.forward)


Trainer = OneByOneTrainer[Any] | StackedTrainer[Any]


class Replica(nn.Module):
    def __init__(
        self, architecture: Shape, weights: Mapping[str, Any], forward: Callable[[Weights, Tensor], Tensor]
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self._forward = forward
        for name in architecture.shapes():
            self.register_parameter(name, nn.Parameter(torch.tensor(weights[name], dtype=torch.float64)))

    def forward(self, x: Tensor) -> Tensor:
        weights = {name: weight.unsqueeze(0) for name, weight in self.named_parameters()}
        x = torch.as_tensor(x).to(next(self.parameters()).dtype)
        expected = self.architecture.window, self.architecture.dim
        if x.shape[1:] != expected:
            raise InputError(f"the input must have shape (batch, {expected[0]}, {expected[1]}); got {tuple(x.shape)}")
        return self._forward(weights, x.unsqueeze(0))[0]
