"""Accordion and fully connected nets, for many replicas at once. As in layers.py, activations are (replica, feature,
batch), and gradients are written out.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, baddbmm, bmm

from markovgen.runs.models import CUBE_SCALE, Accordion, FullyConnected
from markovgen.transformer.layers import Weights
from markovgen.transformer.weights import padded

Net = Accordion | FullyConnected
Back = Callable[[Tensor, Weights], None]
_pull_relu = torch.ops.aten.threshold_backward.default


def initial_weights(net: Net, streams: Sequence[np.random.Generator]) -> NDArray[np.float32]:
    """Uniform weights that keep the signal's size through the layers. A residual block starts near the identity."""
    parts = []
    for name, shape in net.shapes().items():
        limit = 0.5 * (name != "bias") if len(shape) == 1 else (3 / shape[1]) ** 0.5
        if isinstance(net, Accordion) and name.endswith("_W") and net.skips(int(name[5:-2])):
            limit /= len(net.hidden)
        parts += [stream.uniform(-limit, limit, shape).ravel() for stream in streams]
    return padded(parts)


def floats_per_window(net: Net) -> int:
    return 2 * (net.inputs + sum(net.hidden) + net.outputs)


def forward(net: Net, weights: Weights, x: Tensor) -> Tensor:
    """From (replica, batch, window, dim) to (replica, batch, outputs)."""
    return forward_and_back(net, weights, x)[0]


def forward_and_back(net: Net, weights: Weights, x: Tensor) -> tuple[Tensor, Back]:
    z = (x.flatten(2).mT.contiguous() - 0.5) * CUBE_SCALE
    return _accordion(net, weights, z) if isinstance(net, Accordion) else _fully_connected(net, weights, z)


def _accordion(net: Accordion, weights: Weights, z: Tensor) -> tuple[Tensor, Back]:
    kept = []
    for i in range(len(net.hidden)):
        wide = baddbmm(weights[f"block{i}_b"].unsqueeze(2), weights[f"block{i}_V"], z).relu_()
        kept.append((z, wide))
        z = baddbmm(z, weights[f"block{i}_W"], wide) if net.skips(i) else bmm(weights[f"block{i}_W"], wide)

    def back(g: Tensor, gradients: Weights) -> None:
        g = g.mT.contiguous()
        torch.sum(g, 2, out=gradients["bias"])
        for i, (z, wide) in reversed(list(enumerate(kept))):
            bmm(g, wide.mT, out=gradients[f"block{i}_W"])
            g_wide = _pull_relu(bmm(weights[f"block{i}_W"].mT, g), wide, 0)
            bmm(g_wide, z.mT, out=gradients[f"block{i}_V"])
            torch.sum(g_wide, 2, out=gradients[f"block{i}_b"])
            if i:
                inner = weights[f"block{i}_V"].mT
                g = baddbmm(g, inner, g_wide) if net.skips(i) else bmm(inner, g_wide)

    return (z + weights["bias"].unsqueeze(2)).mT, back


def _fully_connected(net: FullyConnected, weights: Weights, z: Tensor) -> tuple[Tensor, Back]:
    kept: list[Tensor] = []
    for i in range(len(net.hidden) + 1):
        kept.append(z.relu_() if i else z)
        z = baddbmm(weights[f"layer{i}_b"].unsqueeze(2), weights[f"layer{i}_M"], z)

    def back(g: Tensor, gradients: Weights) -> None:
        g = g.mT.contiguous()
        for i, before in reversed(list(enumerate(kept))):
            bmm(g, before.mT, out=gradients[f"layer{i}_M"])
            torch.sum(g, 2, out=gradients[f"layer{i}_b"])
            if i:
                g = _pull_relu(bmm(weights[f"layer{i}_M"].mT, g), before, 0)

    return z.mT, back
