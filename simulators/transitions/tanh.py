"""The laws of u′ = tanh(Au + σε), with X = (u + 1)/2.

In one or two dimensions the law of y = Au + σε is carried on an even grid. Its density is a mixture of normal ones,
so the trapezoid rule and band-limited interpolation both converge geometrically. Otherwise the law is sampled.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr, sici

from simulators.angle_law import REACH
from simulators.arrays import Floats
from simulators.laws import Law, LineLaw, Quadrature
from simulators.steps import (
    ALLOWANCE,
    DEGREES,
    ChebyshevStep,
    chebyshev_angles,
    means_on_line,
    nodes_needed,
    to_series,
    trimmed_step,
)
from simulators.transitions.lines import SETTLED, TableLine, normal_reach, normal_rule, table_line

MAX_NODES = 2**14
FINE = 2.6  # nodes for each σ of length
COARSE = 2.0
SMOOTH = 0.5  # tanh itself varies on this scale
TABLE = {FINE: 8193, COARSE: 4097}


@dataclass(frozen=True)
class TanhChain:
    matrix: tuple[tuple[float, ...], ...]
    sigma: float
    kappa: float

    @property
    def dim(self) -> int:
        return len(self.matrix)

    @property
    def burn_in(self) -> int:
        """After this many steps from any start, the law is stationary to rounding."""
        if self.kappa == 0:
            return 1
        return max(1, math.ceil(math.log(SETTLED / self.dim) / math.log(self.kappa)))

    @property
    def gridded(self) -> bool:
        return self.dim <= 2 and len(self.axis(FINE)) ** self.dim <= MAX_NODES

    @property
    def largest_mean(self) -> float:
        return float(np.abs(self.matrix).sum(axis=1).max())

    def means(self, u: Floats) -> Floats:
        return u @ np.array(self.matrix).T

    def step(self, u: Floats, noise: Floats) -> Floats:
        return np.tanh(self.means(u) + self.sigma * noise)

    def axis(self, fineness: float) -> Floats:
        spacing = min(self.sigma / max(self.largest_mean, 1), SMOOTH) / fineness
        half = math.ceil((self.largest_mean + REACH * self.sigma) / spacing)
        return spacing * np.arange(-half, half + 1, dtype=np.float64)

    def bells(self, means: Floats, axis: Floats) -> list[Floats]:
        """For each coordinate, the normal density about each mean, up to a factor, as (means, axis)."""
        exponents = [((axis - column[:, None]) / self.sigma) ** 2 / 2 for column in means.T]
        return [np.exp(-np.minimum(exponent, 200)) for exponent in exponents]  # subnormal numbers are slow


def _tensor(axis: Floats, dim: int) -> Floats:
    return axis[np.indices((len(axis),) * dim).reshape(dim, -1).T]


def _spread(weights: Floats, bells: list[Floats]) -> Floats:
    """A mixture's weights on the grid, flattened."""
    spread = weights @ bells[0] if len(bells) == 1 else (bells[0].T * weights) @ bells[1]
    return spread.ravel() / spread.sum()


@functools.lru_cache(maxsize=4)
def _operator(chain: TanhChain, fineness: float) -> tuple[Floats, list[Floats]]:
    axis = chain.axis(fineness)
    means = chain.means(np.tanh(_tensor(axis, chain.dim)))
    return means, chain.bells(means, axis)


@functools.lru_cache(maxsize=256)
def _weights(chain: TanhChain, fineness: float, start: tuple[float, ...], t: int) -> Floats:
    """The law of y on the grid at a time t ≥ 1."""
    if t == 1:
        return _spread(np.ones(1), chain.bells(chain.means(np.array([start])), chain.axis(fineness)))
    earlier = t & (t - 1)  # t without its lowest binary digit, so that nearby times share their work
    if earlier == 0:
        earlier = t // 2
    weights = _weights(chain, fineness, start, earlier)
    _, bells = _operator(chain, fineness)
    for _ in range(t - earlier):
        before = weights
        weights = _spread(before, bells)
        if np.abs(weights - before).sum() < SETTLED:
            break
    return weights


@functools.lru_cache(maxsize=4)
def _integrator(chain: TanhChain, fineness: float) -> tuple[Floats, Floats]:
    """A table's values of y, and the matrix that takes weights on the axis to the distribution function there."""
    axis = chain.axis(fineness)
    y = np.linspace(axis[0], axis[-1], TABLE[fineness])
    return y, 0.5 + sici(math.pi * (y[:, None] - axis) / (axis[1] - axis[0]))[0] / math.pi


@functools.lru_cache(maxsize=128)
def _lines(chain: TanhChain, fineness: float, start: tuple[float, ...], t: int) -> tuple[TableLine, ...]:
    y, integrator = _integrator(chain, fineness)
    if t == 1:
        levels = [ndtr((y - mean) / chain.sigma) for mean in chain.means(np.array(start))]
    else:
        weights = _weights(chain, fineness, start, t).reshape(integrator.shape[1], -1)
        levels = [integrator @ weights.sum(axis=1 - axis) for axis in range(chain.dim)]
    return tuple(table_line(expit(2 * y), each) for each in levels)


@dataclass(frozen=True)
class TanhLaw(Law):
    """`states` states in a row, from the finite time `first`, after u_0 = `start`."""

    chain: TanhChain
    start: tuple[float, ...]
    first: int
    states: int

    @property
    def dim(self) -> int:
        return self.chain.dim * self.states

    @property
    def error(self) -> float:
        """The change in the marginals from a coarser grid and table. A sampled law is exact to rounding."""
        if not self.chain.gridded:
            return 0.0
        return sum(map(TableLine.gap, self._marginals(FINE), self._marginals(COARSE)))

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        chain = self.chain
        shape = (count, self.chain.dim)
        if chain.gridded:
            means, weights = self._mixture()
            u = np.tanh(means[rng.choice(len(weights), count, p=weights)] + chain.sigma * rng.standard_normal(shape))
        else:
            u = np.tile(self.start, (count, 1))
            for _ in range(self.first):
                u = chain.step(u, rng.standard_normal(shape))
        states = [u]
        while len(states) < self.states:
            states.append(chain.step(states[-1], rng.standard_normal(shape)))
        return (np.hstack(states) + 1) / 2

    def marginals(self) -> tuple[LineLaw, ...] | None:
        return self._marginals(FINE) if self.chain.gridded else None

    def quadrature(self, nodes: int) -> Quadrature | None:
        chain = self.chain
        if self.first == 1:
            u = np.array([self.start])
            weights = np.ones(1)
            steps = self.states
        elif chain.gridded:
            means, weights = self._mixture()
            axis = np.linspace(-1, 1, nodes) * (chain.largest_mean + normal_reach(nodes) * chain.sigma)
            u = np.tanh(_tensor(axis, chain.dim))
            weights = _spread(weights, chain.bells(means, axis))
            steps = self.states - 1
        else:
            return None
        noise, shares = (_tensor(part, chain.dim) for part in normal_rule(nodes))
        for _ in range(steps):
            new = chain.step(u[:, None, -chain.dim :], noise).reshape(-1, chain.dim)
            u = np.hstack([u.repeat(len(noise), axis=0), new])
            weights = np.outer(weights, shares.prod(axis=1)).ravel()
        return Quadrature((u[:, -self.dim :] + 1) / 2, weights)

    def _mixture(self) -> tuple[Floats, Floats]:
        """The first state's y is a mixture of normal laws: their means and weights."""
        if self.first == 1:
            return self.chain.means(np.array([self.start])), np.ones(1)
        return _operator(self.chain, FINE)[0], _weights(self.chain, FINE, self.start, self.first - 1)

    def _marginals(self, fineness: float) -> tuple[TableLine, ...]:
        times = range(self.first, self.first + self.states)
        return tuple(line for t in times for line in _lines(self.chain, fineness, self.start, t))


@functools.lru_cache(maxsize=8)
def tanh_step(feedback: float, sigma: float) -> ChebyshevStep | None:
    """For one coordinate. None if the noise is too small for a series of the usual length to follow."""
    count = nodes_needed(sigma, lambda axis: abs(feedback) * axis)
    if count > DEGREES:
        return None
    centres = feedback * np.cos(chebyshev_angles(count))
    means = means_on_line(lambda y: 2 * np.arctan(np.exp(-y)), centres, sigma)  # that angle's cosine is tanh y
    return trimmed_step(to_series(means), ALLOWANCE)
