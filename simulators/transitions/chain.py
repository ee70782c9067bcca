"""The law of a window of a process whose coordinates are independent copies of one chain on [0, 1]."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from simulators.arrays import Floats
from simulators.laws import Law, LineLaw, Quadrature


class ChainLine(LineLaw):
    """The law of one coordinate at one time."""

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def rule(self, nodes: int) -> tuple[Floats, Floats]:
        """Points and weights."""


class Chain(ABC):
    """The transitions of one coordinate. Equal chains must hash alike."""

    @abstractmethod
    def line(self, start: float, t: float) -> ChainLine:
        """The law at a time t ≥ 1, which may be infinite."""

    @abstractmethod
    def step(self, x: Floats, rng: np.random.Generator) -> Floats: ...

    @abstractmethod
    def step_rule(self, x: Floats, nodes: int) -> tuple[Floats, Floats]:
        """Points and weights, each (len(x), nodes), for one step from each x."""

    def error(self, start: float, t: float) -> float:
        """An estimate of W1 between `line` and the true law."""
        return 0.0


@dataclass(frozen=True)
class ChainLaw(Law):
    """`states` states in a row, from time `first`, of copies of a chain that set out from `starts`."""

    chain: Chain
    starts: tuple[float, ...]
    first: float
    states: int

    @property
    def dim(self) -> int:
        return len(self.starts) * self.states

    @property
    def independent(self) -> bool:
        return self.states == 1

    @property
    def error(self) -> float:
        return sum(self.chain.error(x, self.first + j) for j in range(self.states) for x in self.starts)

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        states = [np.column_stack([self.chain.line(x, self.first).draw(count, rng) for x in self.starts])]
        while len(states) < self.states:
            states.append(self.chain.step(states[-1], rng))
        return np.hstack(states)

    def marginals(self) -> tuple[LineLaw, ...]:
        return tuple(self.chain.line(x, self.first + j) for j in range(self.states) for x in self.starts)

    def quadrature(self, nodes: int) -> Quadrature:
        width = len(self.starts)
        points = np.empty((1, 0))
        weights = np.ones(1)
        for column in range(self.dim):
            if column < width:
                rule = self.chain.line(self.starts[column], self.first).rule(nodes)
                new, shares = (np.tile(part, (len(points), 1)) for part in rule)
            else:
                new, shares = self.chain.step_rule(points[:, -width], nodes)
            points = np.column_stack([points.repeat(nodes, axis=0), new.ravel()])
            weights = (weights[:, None] * shares).ravel()
        return Quadrature(points, weights)
