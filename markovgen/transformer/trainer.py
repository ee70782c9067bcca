"""How a stack of transformers starts, and takes its steps."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from markovgen.learning.fused.blueprint import Blueprint
from markovgen.learning.stacks import Weights, padded
from markovgen.learning.trainers import Back, StackedTrainer
from markovgen.transformer import fused, network
from markovgen.transformer.architecture import Architecture

GAMMA = 4.0  # the first norm starts as the map of the cube onto [−2, 2], where the activations bend


def initial_weights(architecture: Architecture, streams: Sequence[np.random.Generator]) -> NDArray[np.float32]:
    """One replica from each stream. Matrices are uniform with variance 1/(3·fan-in), as in torch.nn.Linear."""
    parts = []
    for name, shape in architecture.shapes().items():
        constant = _starting_constant(name)
        if constant is not None:
            parts.append(np.full(len(streams) * math.prod(shape), constant))
            continue
        limit = shape[-1] ** -0.5 if len(shape) > 1 else 1.0
        parts += [stream.uniform(-limit, limit, shape).ravel() for stream in streams]
    return padded(parts)


def _starting_constant(name: str) -> float | None:
    """None for a weight that starts at random."""
    if name == "block0_gamma1":
        return GAMMA
    if name == "block0_beta1":
        return -GAMMA / 2
    if "gamma" in name:
        return 1.0
    if "beta" in name or name == "readout_bias":
        return 0.0
    return None


class TransformerTrainer(StackedTrainer[Architecture]):
    uses_autograd = False

    def start(self, streams: Sequence[np.random.Generator]) -> NDArray[np.float32]:
        return initial_weights(self.shape, streams)

    def forward(self, weights: Weights, x: Tensor) -> Tensor:
        return network.forward(self.shape, weights, x)

    def forward_and_back(self, weights: Weights, x: Tensor) -> tuple[Tensor, Back]:
        return network.forward_and_back(self.shape, weights, x)

    def floats_per_window(self) -> int:
        tokens = self.shape.window
        per_token = 0
        for block in self.shape.blocks:
            per_token += 3 * (block.d_in + block.d_hidden + block.d_out)
            if tokens > 1:
                per_token += 3 * block.heads * (block.d_key + block.d_value + tokens)
        return tokens * per_token

    def most_on_a_cpu(self) -> int:
        return 16 if self.shape.window > 2 else 32

    def blueprint(self) -> Blueprint | None:
        return fused.blueprint(self.shape)
