"""The transformer as fused.cpp reads it."""

from pathlib import Path

from markovgen.learning.fused.blueprint import Blueprint
from markovgen.transformer.architecture import Architecture

SOURCE = Path(__file__).with_name("fused.cpp")
ACTIVATIONS = ("gelu", "softplus", "tanh", "swish", "sigmoid")  # as that file numbers them


def blueprint(architecture: Architecture) -> Blueprint | None:
    if architecture.activation not in ACTIVATIONS:
        return None
    description: list[float] = [ACTIVATIONS.index(architecture.activation), len(architecture.blocks)]
    axes = {}
    for index, block in enumerate(architecture.blocks):
        description += [block.heads, block.d_key, block.d_value, block.d_hidden, block.d_out, block.w1, block.w2]
        axes[f"block{index}_mix"] = (1, 0, 2)  # the heads side by side
    return Blueprint(SOURCE, architecture, tuple(description), axes)
