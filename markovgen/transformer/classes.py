"""The smallest of the paper's classes that holds one trained network, and the bound on that class."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from markovgen.bounds.derivatives import DerivativeBounds, derivative_bounds
from markovgen.transformer.architecture import Architecture
from simulators.errors import InputError

# The names that `derivative_bounds` gives to a block's caps and sizes, and ours.
_BLOCK_CAPS = {
    "c_q": "query",
    "c_k": "key",
    "c_v": "value",
    "c_w": "mix",
    "gamma1": "gamma1",
    "c_beta1": "beta1",
    "c_a": "hidden",
    "c_bias": "hidden_bias",
    "c_b1": "skip",
    "c_b2": "output",
    "gamma2": "gamma2",
    "c_beta2": "beta2",
}
_BLOCK_SHAPE = {
    "heads": "heads",
    "d_k": "d_key",
    "d_v": "d_value",
    "d_ff": "d_hidden",
    "d_out": "d_out",
    "w1": "w1",
    "w2": "w2",
}


def class_caps(weights: Mapping[str, Any], architecture: Architecture) -> dict[str, Any]:
    """The largest entry of each of one replica's weights, as JSON-ready keywords for `derivative_bounds`."""
    largest = {}
    for name, shape in architecture.shapes().items():
        if name not in weights or np.shape(weights[name]) != shape:
            raise InputError(f"the weights need an array {name} of shape {shape}; pass those of one replica")
        largest[name] = float(np.abs(weights[name]).max())
        if not np.isfinite(largest[name]):
            raise InputError(f"the weight {name} is not finite; a replica that diverged belongs to no class")
    blocks = architecture.blocks
    caps: dict[str, Any] = {
        "activation": architecture.activation,
        "d_in": architecture.dim,
        "tokens": architecture.window,
        "depth": len(blocks),
    }
    for keyword, field in _BLOCK_SHAPE.items():
        caps[keyword] = [getattr(block, field) for block in blocks]
    for keyword, name in _BLOCK_CAPS.items():
        caps[keyword] = [largest[f"block{index}_{name}"] for index in range(len(blocks))]
    caps["c_readout"] = largest["readout"]
    caps["c_readout_bias"] = largest["readout_bias"]
    return caps


def class_bounds(
    weights: Mapping[str, Any], architecture: Architecture, target: str, loss: str, order: int, forecast: bool = False
) -> DerivativeBounds:
    """Bounds on g = loss(T(x), f*(x)) and its derivatives on the unit cube, over every T within `class_caps`.

    `target` and `loss` are names in their registries. In a forecast, f* reads the one state after the window.
    """
    caps = class_caps(weights, architecture)
    if forecast:
        caps["target_inputs"] = architecture.dim
    return derivative_bounds("loss", order, target=target, loss=loss, outputs=architecture.outputs, **caps)
