"""The sizes of a model, without its weights or its code."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

Stack = dict[str, NDArray[Any]]  # weights by name: of one replica, or each with a leading replica axis


@dataclass(frozen=True)
class Shape(ABC):
    """It maps (window, dim) to `outputs` numbers."""

    window: int
    outputs: int

    @property
    @abstractmethod
    def dim(self) -> int: ...

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The name and shape of each weight of one replica, as far as they are known before training."""
        return {}

    @property
    def parameters(self) -> int:
        return sum(math.prod(shape) for shape in self.shapes().values())


@dataclass(frozen=True)
class FlatShape(Shape):
    """Of a model that reads its window as one vector."""

    inputs: int

    @property
    def dim(self) -> int:
        return self.inputs // self.window
