"""A stack's weights as one flat vector, so that they all take one optimiser update."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from markovgen.learning.shape import Shape, Stack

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


def join_weights(architecture: Shape, weights: Mapping[str, Any]) -> NDArray[np.float64]:
    """One replica as one row. A number stands for a weight that has it in every entry."""
    parts = [np.broadcast_to(weights[name], shape).ravel() for name, shape in architecture.shapes().items()]
    return np.concatenate(parts, dtype=np.float64)


def split_weights(architecture: Shape, row: NDArray[Any]) -> Stack:
    """Named views of one replica's row, which may be padded."""
    weights = {}
    first = 0
    for name, shape in architecture.shapes().items():
        size = math.prod(shape)
        weights[name] = row[first : first + size].reshape(shape)
        first += size
    return weights
