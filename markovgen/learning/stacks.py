"""A stack's weights as one flat vector, so that they all take one optimiser update."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from markovgen.learning.shape import Shape

Weights = Mapping[str, Tensor]
ALIGN = 64  # the vector fills whole registers, so no entry is rounded by a scalar loop in one stack and not another


def padded(parts: Sequence[NDArray[np.float64]]) -> NDArray[np.float32]:
    length = sum(len(part) for part in parts)
    return np.concatenate([*parts, np.zeros(-length % ALIGN)], dtype=np.float32)


def unflatten(architecture: Shape, flat: Tensor, replicas: int) -> dict[str, Tensor]:
    """Named, contiguous views of the flat vector, each with a leading replica axis."""
    views = {}
    first = 0
    for name, shape in architecture.shapes().items():
        size = replicas * math.prod(shape)
        views[name] = flat[first : first + size].view(replicas, *shape)
        first += size
    return views
