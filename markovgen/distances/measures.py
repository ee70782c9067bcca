"""What is measured: weighted points, and the points that stand in for a law, with the error of doing so."""

import math
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from simulators.arrays import Floats

EPSILON = float(np.finfo(float).eps)
MISS = 1e-4  # the chance that sampling a law makes either end of a bracket wrong
JOINT_CLAIMS = 6  # statements that share MISS, besides one for each coordinate

EndKind = Literal["numerical", "estimated"]


def weaker_kind(*kinds: EndKind) -> EndKind:
    return "estimated" if "estimated" in kinds else "numerical"


@dataclass(frozen=True, eq=False)
class Box:
    low: Floats
    high: Floats

    @classmethod
    def cube(cls, dim: int) -> Self:
        return cls(np.zeros(dim), np.ones(dim))

    @property
    def widths(self) -> Floats:
        return self.high - self.low

    def side(self, axis: int) -> "Box":
        return Box(self.low[axis : axis + 1], self.high[axis : axis + 1])


@dataclass(frozen=True, eq=False)
class Points:
    at: Floats  # (count, dim)
    weights: Floats  # (count,), summing to 1

    @classmethod
    def equal(cls, at: Floats) -> Self:
        return cls(at, np.full(len(at), 1 / len(at)))

    def __len__(self) -> int:
        return len(self.at)

    def column(self, axis: int) -> "Points":
        return Points(self.at[:, axis : axis + 1], self.weights)

    def merged(self) -> "Points":
        """The same measure, without repeats."""
        order = np.lexsort(self.at.T)
        at = self.at[order]
        firsts = np.flatnonzero(np.r_[True, (at[1:] != at[:-1]).any(axis=1)])
        if len(firsts) == len(at):
            return self
        return Points(at[firsts], np.add.reduceat(self.weights[order], firsts))


@dataclass(frozen=True, eq=False)
class StandIn:
    """The second measure of a distance: the product of `factors`, which is mostly a single set of points."""

    factors: tuple[Points, ...]
    error: float = 0.0  # at least its distance from the law, if each coordinate was rounded to atoms
    coarse: Points | None = None  # if it is a quadrature rule: one with half the nodes
    fresh: Points | None = None  # if it is a sample: an independent one
    spread: float = 0.0  # if it is a sample: M draws move a distance like a sum with variance proxy spread²/(4M)
    surprise: float = 0.0  # if it is a sample: −ln of the chance allowed to each statement about it

    @property
    def kind(self) -> EndKind:
        return "numerical" if self.fresh is None else "estimated"

    def column(self, axis: int) -> "StandIn":
        """One coordinate of a single set of points."""
        coarse = self.coarse.column(axis) if self.coarse else None
        fresh = self.fresh.column(axis) if self.fresh else None
        return StandIn((self.factors[0].column(axis),), self.error, coarse, fresh, min(self.spread, 1), self.surprise)

    def excess(self, draws: int | None = None) -> float:
        """How far the distance to the law can exceed that to this stand-in, or to `draws` of its points.

        It is at most the mean over samples (Jensen), and one sample is close to that mean (McDiarmid).
        """
        if draws is None:
            draws = len(self.factors[0])
        return self.error + self.spread * math.sqrt(self.surprise / (2 * draws))

    def mean_error(self, variance: float, extent: float) -> float:
        """How far a function's mean on `fresh` can be below the law's (empirical Bernstein)."""
        assert self.fresh is not None
        share = (self.surprise + math.log(2)) / (len(self.fresh) - 1)
        return math.sqrt(2 * max(variance, 0.0) * share) + 7 * extent * share / 3
