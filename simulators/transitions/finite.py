"""A transition matrix on points of the cube: its powers, its laws, and how fast it forgets."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.laws import Law, LineLaw, Quadrature
from simulators.transitions.lines import AtomLine

MAX_DOUBLINGS = 36  # a chain must mix within 2^36 steps
MIXED = 1e-13  # rows of a power this close are equal, to rounding
MAX_ATOMS = 2**18
ALLOWANCE = 1e-12  # added to each measured contraction, for rounding


@dataclass(frozen=True)
class FiniteConstants:
    coupling: float
    kappa: float
    variance_proxy: float
    discrete: bool  # whether ρ is 1 between any two states; otherwise it is ℓ1

    @property
    def cost(self) -> float:
        """What the bound's concentration term is proportional to."""
        return self.coupling * math.sqrt(self.variance_proxy) / (1 - self.kappa)


class FiniteChain:
    """`matrix` is stochastic, and `points`, as (states, dim), are distinct."""

    def __init__(self, matrix: Floats, points: Floats) -> None:
        self.matrix = matrix
        self.points = points
        self.powers = [matrix]  # P, P², P⁴, …: products of non-negative numbers, so nothing cancels
        while np.ptp(self.powers[-1], axis=0).sum() > MIXED:
            if len(self.powers) > MAX_DOUBLINGS:
                raise InputError(
                    f"matrix does not mix within 2^{MAX_DOUBLINGS} steps: it is periodic, or has parts that (almost) "
                    "never reach each other; add a chance of staying put, or of crossing between the parts"
                )
            square = self.powers[-1] @ self.powers[-1]
            self.powers.append(square / square.sum(axis=1, keepdims=True))
        self.stationary: Floats = self.powers[-1].mean(axis=0)

    @property
    def mixing_time(self) -> int:
        """From this time on, every law is stationary to rounding."""
        return 2 ** len(self.powers)

    def weights(self, start: int, t: float) -> Floats:
        if t >= self.mixing_time:
            return self.stationary
        weights = np.eye(1, len(self.matrix), start)[0]
        for bit, power in enumerate(self.powers):
            if (int(t) >> bit) & 1:
                weights = weights @ power
        return weights

    @functools.cached_property
    def reversible(self) -> bool:
        flow = self.stationary[:, None] * self.matrix
        return bool(np.allclose(flow, flow.T, rtol=1e-11, atol=0))

    @functools.cached_property
    def distances(self) -> Floats:
        return sum((np.abs(x[:, None] - x) for x in self.points.T), np.zeros_like(self.matrix))

    @functools.cached_property
    def contraction(self) -> FiniteConstants:
        """The least of several valid routes, which docs/theory/process-constants.md derives."""
        candidates = [*self._by_total_variation(), *self._by_transport()]
        return min((each for each in candidates if each.kappa < 1), key=lambda each: each.cost)

    @functools.cached_property
    def aliases(self) -> tuple[Floats, NDArray[np.int32]]:
        from simulators.catalogue.kernels import alias_tables

        return alias_tables(self.matrix)

    def _by_total_variation(self) -> list[FiniteConstants]:
        from scipy.spatial.distance import pdist

        gaps = np.array([pdist(power, "cityblock").max() / 2 for power in self.powers])
        lengths = 2.0 ** np.arange(len(gaps))
        diameter = float(self.distances.max())
        candidates = []
        for j, gap in enumerate(gaps + ALLOWANCE):
            least = gap ** (1 / lengths[j])
            if least >= 1:
                continue
            for kappa in least + (1 - least) * np.arange(16) / 16:
                excess = np.log(gaps[:j] + ALLOWANCE) - lengths[:j] * math.log(kappa)
                coupling = diameter * math.exp(min(np.maximum(excess, 0).sum(), 700))
                candidates.append(FiniteConstants(coupling, float(kappa), 0.25, discrete=True))
        return candidates

    def _by_transport(self) -> list[FiniteConstants]:
        """On the line, W1 between rows is exact, and neighbouring states give the largest ratio."""
        if self.points.shape[1] > 1:
            return []
        order = np.argsort(self.points[:, 0])
        x = self.points[order, 0]
        rows = self.matrix[np.ix_(order, order)]
        moves = np.abs(np.diff(rows, axis=0).cumsum(axis=1))[:, :-1] @ np.diff(x)
        widest = max(float(np.ptp(x[row > 0])) for row in rows)
        kappa = float((moves / np.diff(x)).max()) + ALLOWANCE
        return [FiniteConstants(1.0, kappa, widest**2 / 4, discrete=False)]


@dataclass(frozen=True)
class FiniteLaw(Law):
    """`states` states in a row, from time `first`, after the state numbered `start`."""

    chain: FiniteChain
    start: int
    first: float
    states: int

    @property
    def dim(self) -> int:
        return self.chain.points.shape[1] * self.states

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        keep, alias = self.chain.aliases
        size = len(self.chain.matrix)
        visited = [rng.choice(size, count, p=self.chain.weights(self.start, self.first))]
        while len(visited) < self.states:
            here = visited[-1]
            slot = rng.integers(size, size=count)
            visited.append(np.where(rng.random(count) < keep[here, slot], slot, alias[here, slot]))
        return np.hstack([self.chain.points[each] for each in visited])

    def marginals(self) -> tuple[LineLaw, ...]:
        columns = [(x, np.argsort(x)) for x in self.chain.points.T]
        by_time = [self.chain.weights(self.start, self.first + j) for j in range(self.states)]
        return tuple(AtomLine(x[order], weights[order]) for weights in by_time for x, order in columns)

    def quadrature(self, nodes: int) -> Quadrature | None:
        """Exact, whatever the number of nodes."""
        return self.atoms()

    def atoms(self) -> Quadrature | None:
        weights = self.chain.weights(self.start, self.first)
        routes = np.flatnonzero(weights)[:, None]
        weights = weights[weights > 0]
        for _ in range(self.states - 1):
            if np.count_nonzero(self.chain.matrix, axis=1)[routes[:, -1]].sum() > MAX_ATOMS:
                return None
            onward = self.chain.matrix[routes[:, -1]]
            route, state = np.nonzero(onward)
            routes = np.column_stack([routes[route], state])
            weights = weights[route] * onward[route, state]
        return Quadrature(self.chain.points[routes].reshape(len(routes), self.dim), weights)
