"""Affine maps whose entries are balls, so that neighbouring layers can be multiplied out with no loss of rigour."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from markovgen.certificates.enclosure.products import multiply
from markovgen.certificates.enclosure.rounding import UNIT, up
from simulators.arrays import Floats


def product(matrix: Floats, x: Floats, axis: int = 0) -> Floats:
    """The matrix applied along one axis of x."""
    before = x.shape[:axis]
    after = x.shape[axis:][1:]
    out = np.zeros((math.prod(before), len(matrix), math.prod(after)))
    multiply(_plain(matrix), _plain(x).reshape(len(out), x.shape[axis], out.shape[2]), out)
    return out.reshape(*before, len(matrix), *after)


def _plain(x: Floats) -> Floats:
    """Any other layout, or a read-only array, would have numba compile the kernel again."""
    return x if x.flags.carray else np.array(x, order="C")


@dataclass(frozen=True)
class Affine:
    """x ↦ M·(1, x), for some M within `radius` of `middle`. The first column is the bias."""

    middle: Floats
    radius: Floats

    @staticmethod
    def exact(matrix: Floats, bias: Floats | float = 0.0) -> "Affine":
        middle = np.empty((len(matrix), matrix.shape[1] + 1))
        middle[:, 0] = bias
        middle[:, 1:] = matrix
        return Affine(middle, np.zeros_like(middle))

    @staticmethod
    def rounded(matrix: Floats) -> "Affine":
        """For entries that each took at most two roundings."""
        middle = Affine.exact(matrix).middle
        return Affine(middle, up(2 * UNIT * np.abs(middle)))

    @cached_property
    def size(self) -> Floats:
        """Above |M|."""
        return up(np.abs(self.middle) + self.radius)

    @cached_property
    def slip(self) -> Floats:
        """slip·(1, |x|) bounds the distance from M·(1, x) to its value as computed from `middle`."""
        return up(self.radius + self.middle.shape[1] * UNIT * np.abs(self.middle))

    def __getitem__(self, rows: slice) -> "Affine":
        return Affine(self.middle[rows], self.radius[rows])

    def __matmul__(self, inner: "Affine") -> "Affine":
        one = np.eye(1, inner.middle.shape[1])
        middle = np.concatenate([one, inner.middle])
        radius = product(self.slip, np.abs(middle)) + product(self.size[:, 1:], inner.radius)
        return Affine(product(self.middle, middle), up(radius))

    def __add__(self, other: "Affine") -> "Affine":
        middle = self.middle + other.middle
        return Affine(middle, up(self.radius + other.radius + UNIT * np.abs(middle)))

    def beside(self, other: "Affine") -> "Affine":
        """(x, y) ↦ self(x) + other(y)."""
        bias = Affine(self.middle[:, :1], self.radius[:, :1]) + Affine(other.middle[:, :1], other.radius[:, :1])
        middle = np.concatenate([bias.middle, self.middle[:, 1:], other.middle[:, 1:]], axis=1)
        return Affine(middle, np.concatenate([bias.radius, self.radius[:, 1:], other.radius[:, 1:]], axis=1))

    def over(self, other: "Affine") -> "Affine":
        """x ↦ (self(x), other(x))."""
        return Affine(np.concatenate([self.middle, other.middle]), np.concatenate([self.radius, other.radius]))
