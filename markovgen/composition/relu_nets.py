"""Accordion and fully connected nets, for many replicas at once.

Activations are (replica, feature, batch), and gradients are written out.
"""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, baddbmm, bmm

from markovgen.composition.coordinates import CUBE_SCALE
from markovgen.composition.penalties import Penalty
from markovgen.composition.relu_shapes import AccordionShape, FullyConnectedShape
from markovgen.learning.stacks import Weights, padded
from markovgen.learning.trainers import AddPenalty, Back, StackedTrainer

Net = TypeVar("Net", AccordionShape, FullyConnectedShape)
_pull_relu = torch.ops.aten.threshold_backward.default


class _ReluTrainer(StackedTrainer[Net]):
    uses_autograd = False

    def start(self, streams: Sequence[np.random.Generator]) -> NDArray[np.float32]:
        parts = []
        for name, shape in self.shape.shapes().items():
            limit = self._start_limit(name, shape)
            parts += [stream.uniform(-limit, limit, shape).ravel() for stream in streams]
        return padded(parts)

    def forward(self, weights: Weights, x: Tensor) -> Tensor:
        return self.forward_and_back(weights, x)[0]

    def floats_per_window(self) -> int:
        return 2 * (self.shape.inputs + sum(self.shape.hidden) + self.shape.outputs)

    def _start_limit(self, name: str, shape: tuple[int, ...]) -> float:
        """Uniform weights within this keep the signal's size through the layers."""
        if name == "bias":
            return 0.0
        return 0.5 if len(shape) == 1 else (3 / shape[1]) ** 0.5


def _centred_columns(x: Tensor) -> Tensor:
    return (x.flatten(2).mT.contiguous() - 0.5) * CUBE_SCALE


class AccordionTrainer(_ReluTrainer[AccordionShape]):
    def penalty(self, name: str, weights: Weights) -> AddPenalty:
        return Penalty(name, self.shape, weights).add_gradient

    def forward_and_back(self, weights: Weights, x: Tensor) -> tuple[Tensor, Back]:
        net = self.shape
        z = _centred_columns(x)
        kept = []
        for i in range(len(net.hidden)):
            wide = baddbmm(weights[f"block{i}_b"].unsqueeze(2), weights[f"block{i}_V"], z).relu_()
            kept.append((z, wide))
            outer = weights[f"block{i}_W"]
            z = baddbmm(z, outer, wide) if net.skips(i) else bmm(outer, wide)

        def back(g: Tensor, gradients: Weights) -> None:
            g = g.mT.contiguous()
            torch.sum(g, 2, out=gradients["bias"])
            for i, (z, wide) in reversed(list(enumerate(kept))):
                bmm(g, wide.mT, out=gradients[f"block{i}_W"])
                g_wide = _pull_relu(bmm(weights[f"block{i}_W"].mT, g), wide, 0)
                bmm(g_wide, z.mT, out=gradients[f"block{i}_V"])
                torch.sum(g_wide, 2, out=gradients[f"block{i}_b"])
                if i > 0:
                    inner = weights[f"block{i}_V"].mT
                    g = baddbmm(g, inner, g_wide) if net.skips(i) else bmm(inner, g_wide)

        return (z + weights["bias"].unsqueeze(2)).mT, back

    def _start_limit(self, name: str, shape: tuple[int, ...]) -> float:
        """A residual block starts near the identity."""
        blocks = len(self.shape.hidden)
        limit = super()._start_limit(name, shape)
        beside_a_skip = [f"block{i}_W" for i in range(blocks) if self.shape.skips(i)]
        return limit / blocks if name in beside_a_skip else limit


class FullyConnectedTrainer(_ReluTrainer[FullyConnectedShape]):
    def forward_and_back(self, weights: Weights, x: Tensor) -> tuple[Tensor, Back]:
        z = _centred_columns(x)
        kept: list[Tensor] = []
        for i in range(len(self.shape.hidden) + 1):
            if i > 0:
                z.relu_()
            kept.append(z)
            z = baddbmm(weights[f"layer{i}_b"].unsqueeze(2), weights[f"layer{i}_M"], z)

        def back(g: Tensor, gradients: Weights) -> None:
            g = g.mT.contiguous()
            for i, before in reversed(list(enumerate(kept))):
                bmm(g, before.mT, out=gradients[f"layer{i}_M"])
                torch.sum(g, 2, out=gradients[f"layer{i}_b"])
                if i > 0:
                    g = _pull_relu(bmm(weights[f"layer{i}_M"].mT, g), before, 0)

        return z.mT, back
