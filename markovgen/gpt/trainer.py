"""How a stack of decoders starts, and takes its steps."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from markovgen.gpt import network
from markovgen.gpt.shape import DecoderShape
from markovgen.learning.fused.blueprint import Blueprint
from markovgen.learning.stacks import Weights, padded
from markovgen.learning.trainers import StackedTrainer

# A state's embedding starts larger than its position's, so that the first norm passes on mostly the state.
START_LIMITS = {"embedding": 1.0, "positions": 0.5}


class DecoderTrainer(StackedTrainer[DecoderShape]):
    def start(self, streams: Sequence[np.random.Generator]) -> NDArray[np.float32]:
        parts = []
        for name, shape in self.shape.shapes().items():
            if len(shape) == 1:
                parts.append(np.full(len(streams) * shape[0], 1.0 if name.endswith("_scale") else 0.0))
                continue
            limit = self._start_limit(name, shape)
            parts += [stream.uniform(-limit, limit, shape).ravel() for stream in streams]
        return padded(parts)

    def _start_limit(self, name: str, shape: tuple[int, ...]) -> float:
        """Of uniform entries: as in torch.nn.Linear, and less for what adds to the residual stream, as in GPT-2."""
        if name in START_LIMITS:
            return START_LIMITS[name]
        limit = shape[1] ** -0.5
        if name.endswith(("_mix", "_output")):
            return limit / math.sqrt(2 * self.shape.depth)
        return limit

    def forward(self, weights: Weights, x: Tensor) -> Tensor:
        return network.forward(self.shape, weights, x)

    def floats_per_window(self) -> int:
        shape = self.shape
        per_token = sum(16 * shape.width + 3 * hidden for hidden in shape.hidden)
        return shape.window * (per_token + shape.window * sum(shape.heads))

    def most_on_a_cpu(self) -> int:
        return 4

    def blueprint(self) -> Blueprint:
        shape = self.shape
        description = [shape.width, shape.depth]
        for heads, hidden in zip(shape.heads, shape.hidden, strict=True):
            description += [heads, hidden]
        return Blueprint(Path(__file__).with_name("fused.cpp"), shape, tuple(description))
