"""What the rest of the package may ask of a probability law on the cube."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

import numpy as np

from simulators.arrays import Floats


@dataclass(frozen=True)
class Quadrature:
    points: Floats  # (nodes, dim)
    weights: Floats  # (nodes,)


class LineLaw(ABC):
    """A law on [0, 1], known well enough to give W1 to rounding."""

    @abstractmethod
    def cdf(self, x: Floats) -> Floats:
        """P(X ≤ x)."""

    @abstractmethod
    def quantile(self, u: Floats) -> Floats:
        """The inverse of `cdf`."""

    @abstractmethod
    def partial_mean(self, x: Floats) -> Floats:
        """E[X; X ≤ x]."""


class Law(ABC):
    """A law on [0, 1]^dim. Only `sample` is required; whatever else it knows makes results sharper.

    Laws are used as dictionary keys, so that equal ones share their quadrature rules and tables.
    """

    @property
    @abstractmethod
    def dim(self) -> int: ...

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        """Independent draws, as (count, dim)."""

    @property
    def random_dim(self) -> int:
        """The number of coordinates that are not constant."""
        return self.dim

    @property
    def independent(self) -> bool:
        """Whether the coordinates are known to be independent."""
        return self.dim == 1

    @property
    def bounded(self) -> bool:
        """Whether it lies in the cube. Only the laws of a user's unbounded process do not."""
        return True

    @property
    def error(self) -> float:
        """An estimate of W1 between this law, as `sample` and `marginals` give it, and the true one."""
        return 0.0

    @property
    def kind(self) -> Literal["numerical", "estimated"]:
        """It is "estimated" if `marginals` or `error` come from a sample."""
        return "numerical"

    def marginals(self) -> tuple[LineLaw, ...] | None:
        """The law of each coordinate, if known."""
        return None

    def quadrature(self, nodes: int) -> Quadrature | None:
        """A rule for smooth functions with `nodes` points along each random coordinate, if one is known."""
        return None

    def atoms(self) -> Quadrature | None:
        """The law itself, if it has finitely many points and they are few enough to list."""
        return None


@dataclass(frozen=True)
class PointMass(LineLaw):
    at: float

    def cdf(self, x: Floats) -> Floats:
        return np.where(x >= self.at, 1.0, 0.0)

    def quantile(self, u: Floats) -> Floats:
        return np.full(np.shape(u), self.at)

    def partial_mean(self, x: Floats) -> Floats:
        return self.at * self.cdf(x)


@dataclass(frozen=True)
class PinnedLaw(Law):
    """Coordinates that have been observed, followed by those of `rest`, if there are any."""

    observed: tuple[float, ...]
    rest: Law | None = None

    @property
    def dim(self) -> int:
        return len(self.observed) + (self.rest.dim if self.rest else 0)

    @property
    def random_dim(self) -> int:
        return self.rest.random_dim if self.rest else 0

    @property
    def independent(self) -> bool:
        return self.rest is None or self.rest.independent

    @property
    def bounded(self) -> bool:
        return all(0 <= x <= 1 for x in self.observed) and (self.rest is None or self.rest.bounded)

    @property
    def error(self) -> float:
        return self.rest.error if self.rest else 0.0

    @property
    def kind(self) -> Literal["numerical", "estimated"]:
        return self.rest.kind if self.rest else "numerical"

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self._after_observed(self.rest.sample(count, rng) if self.rest else np.empty((count, 0)))

    def marginals(self) -> tuple[LineLaw, ...] | None:
        rest = self.rest.marginals() if self.rest else ()
        return None if rest is None else (*map(PointMass, self.observed), *rest)

    def quadrature(self, nodes: int) -> Quadrature | None:
        rule = self.rest.quadrature(nodes) if self.rest else Quadrature(np.empty((1, 0)), np.ones(1))
        if rule is None:
            return None
        return Quadrature(self._after_observed(rule.points), rule.weights)

    def atoms(self) -> Quadrature | None:
        listed = self.rest.atoms() if self.rest else None
        if listed is None:
            return None
        return Quadrature(self._after_observed(listed.points), listed.weights)

    def _after_observed(self, points: Floats) -> Floats:
        return np.hstack([np.tile(self.observed, (len(points), 1)), points])
