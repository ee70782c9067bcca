"""What the two kinds of enclosure share: enough of an array that a target or a loss can be run on them as it stands."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from markovgen.certificates.enclosure.affine import Affine
from simulators.arrays import Floats


class Enclosed(ABC):
    """An array of functions, each enclosed on each of some boxes. `data` is (*shape, numbers, boxes)."""

    __array_ufunc__ = None  # so that numpy refuses, and never treats one as an object to round freely

    def __init__(self, data: Floats) -> None:
        self.data = np.ascontiguousarray(data)

    @abstractmethod
    def like(self, data: Floats) -> Self: ...

    @abstractmethod
    def constant(self, value: float) -> Self: ...

    @abstractmethod
    def plus(self, other: Self) -> Self: ...

    @abstractmethod
    def dot(self, other: Self) -> Self:
        """The sum of products over the last axis. The others broadcast."""

    @abstractmethod
    def map(self, affine: Affine) -> Self:
        """An affine map of the last axis."""

    @abstractmethod
    def apply(self, function: str) -> Self:
        """One of `elementary.FUNCTIONS`, entry by entry."""

    @abstractmethod
    def softmax(self) -> Self:
        """Over the last axis."""

    @abstractmethod
    def normalise(self, weight: float) -> Self:
        """u / √(1 + weight·mean u²) over the last axis."""

    @property
    def shape(self) -> tuple[int, ...]:
        return self.data.shape[:-2]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __getitem__(self, index: Any) -> Self:
        if not isinstance(index, tuple):
            index = (index,)
        return self.like(self.data[*index, :, :])

    def reshape(self, *shape: int) -> Self:
        return self.like(self.data.reshape(*shape, *self.data.shape[-2:]))

    def transpose(self, *axes: int) -> Self:
        return self.like(self.data.transpose(*axes, -2, -1))

    def join(self, other: Self) -> Self:
        return self.like(np.concatenate([self.data, other.data], axis=-3))

    def sum(self, axis: int | Sequence[int]) -> Self:
        summed = [range(self.ndim)[i] for i in np.atleast_1d(axis)]
        kept = [i for i in range(self.ndim) if i not in summed]
        flat = self.transpose(*kept, *summed).reshape(*(self.shape[i] for i in kept), -1)
        terms = flat.shape[-1]
        if terms > 1:
            flat = flat.map(Affine.exact(np.ones((1, terms))))
        return flat[..., 0]

    def mean(self, axis: int | Sequence[int]) -> Self:
        return self.sum(axis) / math.prod(self.shape[i] for i in np.atleast_1d(axis))

    def activate(self, name: str) -> Self:
        if name == "tanh":
            return (self * 2).apply("sigmoid") * 2 - 1
        return self.apply(name)

    def __add__(self, other: Self | float) -> Self:
        if isinstance(other, Enclosed):
            return self.plus(other)
        return self.plus(self.constant(_number(other)))

    def __mul__(self, other: Self | float) -> Self:
        if not isinstance(other, Enclosed):
            return self[..., None].map(Affine.exact(np.full((1, 1), _number(other))))[..., 0]
        left = self[..., None]
        right = left if other is self else other[..., None]  # `dot` knows that a square is not negative
        return left.dot(right)

    def __truediv__(self, other: Self | float) -> Self:
        if isinstance(other, Enclosed):
            return self * other.apply("reciprocal")
        return self[..., None].map(Affine.rounded(np.ones((1, 1)) / _number(other)))[..., 0]

    def __pow__(self, power: int) -> Self:
        if not isinstance(power, int) or power < 1:
            raise TypeError("only whole positive powers are enclosed")
        return self if power == 1 else self * self ** (power - 1)

    def __neg__(self) -> Self:
        return self * -1

    def __sub__(self, other: Self | float) -> Self:
        return self + -other

    def __rsub__(self, other: float) -> Self:
        return -self + other

    def __rtruediv__(self, other: float) -> Self:
        return self.apply("reciprocal") * other

    def __eq__(self, other: object) -> bool:
        raise TypeError("an enclosure cannot be compared")

    def __bool__(self) -> bool:
        raise TypeError("an enclosure has no truth value")

    __radd__ = __add__
    __rmul__ = __mul__


def _number(value: object) -> float:
    if not isinstance(value, Real):
        raise TypeError(f"only a number combines with an enclosure; got {type(value).__name__}")
    return float(value)


def _function(name: str) -> Callable[[Enclosed], Enclosed]:
    return staticmethod(lambda x: x.activate(name))


class Namespace:
    """The `xp` of a target or a loss."""

    pi = math.pi
    sin = _function("sin")
    cos = _function("cos")
    exp = _function("exp")
    tanh = _function("tanh")
    sqrt = _function("sqrt")
    log1p = _function("log1p")
