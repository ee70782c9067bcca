"""What a family tells the fused steps about its network."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markovgen.learning.shape import Shape
from markovgen.learning.stacks import split_weights


@dataclass(frozen=True)
class Blueprint:
    source: Path  # the C++ file
    shape: Shape
    description: tuple[float, ...]  # the numbers that the file reads from its Builder, in order
    axes: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # of weights that the file wants transposed

    def order(self) -> NDArray[np.intp]:
        """For each weight as the file reads them, its place in the row that `stacks.join_weights` makes."""
        places = split_weights(self.shape, np.arange(self.shape.parameters))
        for name, axes in self.axes.items():
            places[name] = places[name].transpose(axes)
        return np.concatenate([each.ravel() for each in places.values()])
