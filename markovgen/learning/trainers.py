"""The two ways in which a family's replicas are trained and computed: as one stack, or one by one."""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from markovgen.learning.fused.blueprint import Blueprint
from markovgen.learning.fused.build import MOST_FUSED_WEIGHTS, Unavailable
from markovgen.learning.fused.library import FusedNetwork
from markovgen.learning.losses import Loss
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Shape, Stack
from markovgen.learning.stacks import Weights, join_weights, padded
from simulators.arrays import Floats
from simulators.errors import InputError

NOT_FUSED = "it covers only the transformer and gpt"

S = TypeVar("S", bound=Shape)
Back = Callable[[Tensor, Weights], None]
"""Takes the outputs' gradient, and writes the weights' gradients into the given tensors."""
AddPenalty = Callable[[Weights, float | Tensor], None]
"""Adds a penalty's gradient, at a strength, to the given tensors."""
Evaluate = Callable[[Floats], Floats]
"""One replica in float64, from (points, window, dim) to (points, outputs)."""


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

    def fast_forward(self, weights: Mapping[str, Any]) -> Evaluate | None:
        return None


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

    def blueprint(self) -> Blueprint | None:
        """For a family that also has its network in C++, and so takes fused steps on a CPU."""
        return None

    def fused(self, training: bool) -> FusedNetwork:
        """In float32 for training, and otherwise in float64. It raises `Unavailable` with the reason."""
        blueprint = self.blueprint()
        if blueprint is None:
            raise Unavailable(NOT_FUSED)
        if self.shape.parameters > MOST_FUSED_WEIGHTS:
            raise Unavailable(f"they are the faster ones for a network of over {MOST_FUSED_WEIGHTS:,} weights")
        return FusedNetwork(blueprint, training)

    def fast_forward(self, weights: Mapping[str, Any]) -> Evaluate | None:
        """What `module` computes, to rounding and many times faster on a CPU, if there is such code."""
        try:
            network = self.fused(training=False)
        except Unavailable:
            return None
        return functools.partial(network.evaluate, network.packed(join_weights(self.shape, weights)))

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
