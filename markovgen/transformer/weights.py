"""A stack's weights as one flat vector, so that they all take one optimiser update."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from markovgen.transformer.architecture import Architecture, Shape

ALIGN = 64  # the vector fills whole registers, so no entry is rounded by a scalar loop in one stack and not another
GAMMA = 4.0  # the first norm starts as the map of the cube onto [−2, 2], where the activations bend


def initial_weights(architecture: Architecture, streams: Sequence[np.random.Generator]) -> NDArray[np.float32]:
    """One replica from each stream. Matrices are uniform with variance 1/(3·fan-in), as in torch.nn.Linear."""
    parts = []
    for name, shape in architecture.shapes().items():
        size = len(streams) * math.prod(shape)
        if "gamma" in name:
            parts.append(np.full(size, GAMMA if name == "block0_gamma1" else 1.0))
        elif "beta" in name or name == "readout_bias":
            parts.append(np.full(size, -GAMMA / 2 if name == "block0_beta1" else 0.0))
        else:
            limit = shape[-1] ** -0.5 if len(shape) > 1 else 1.0
            parts += [stream.uniform(-limit, limit, shape).ravel() for stream in streams]
    return padded(parts)


def padded(parts: Sequence[NDArray[np.float64]]) -> NDArray[np.float32]:
    return np.concatenate([*parts, np.zeros(-sum(map(len, parts)) % ALIGN)], dtype=np.float32)


def unflatten(architecture: Shape, flat: Tensor, replicas: int) -> dict[str, Tensor]:
    """Named, contiguous views of the flat vector, each with a leading replica axis."""
    views, first = {}, 0
    for name, shape in architecture.shapes().items():
        size = replicas * math.prod(shape)
        views[name] = flat[first : first + size].view(replicas, *shape)
        first += size
    return views
