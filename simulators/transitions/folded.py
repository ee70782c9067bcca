"""The chain X′ = fold(m(X) + σε), with m(x) = x + pull·sin 4πx, where fold reflects the line into [0, 1].

A folded normal law has the density 1 + 2 Σ a_k cos kπx, with a_k = exp(−(kπσ)²/2) cos kπm. So has any mixture of
them, and one step is a linear map of the a_k. With no pull that map is diagonal, and every law is in closed form.
"""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.polynomial import polyval
from scipy.special import ndtr

from simulators.angle_law import REACH
from simulators.arrays import Floats
from simulators.errors import ComputationError
from simulators.steps import (
    ALLOWANCE,
    DEGREES,
    ChebyshevStep,
    chebyshev_angles,
    means_on_interval,
    nodes_needed,
    to_series,
    trimmed_step,
)
from simulators.transitions.chain import Chain, ChainLine
from simulators.transitions.lines import beta_rule, invert, normal_reach

NARROW = 0.1  # below this scale a centre and its two mirror images are exact to rounding; above it 28 cosines are
FINE = 6  # nodes of the operator's integrals, for each σ of length
COARSE = 4
SLOPE_GRID = 2049
SLOPE_MARGIN = 1e-3  # on D, for the gaps in that grid
MAX_SLOPE_STEPS = 10**5
ROUNDING = 1e-15
NORM_MARGIN = 1e-3  # of the gap between the operator's norm and 1, for the error of the quadrature


def fold(y: Floats) -> Floats:
    return np.abs(y - 2 * np.rint(y / 2))


def _damping(scale: float) -> Floats:
    """exp(−(kπ·scale)²/2) for k = 0, 1, … while it is above rounding."""
    k = np.arange(1, int(REACH / math.pi / scale) + 1)
    return np.r_[1.0, np.exp(-((k * math.pi * scale) ** 2) / 2)]


def _waves(x: Floats | float, count: int) -> Floats:
    """kπx for k < count, along a new last axis."""
    return np.multiply.outer(x, math.pi * np.arange(count))


def _normal_rule(centres: Floats, scale: float, nodes: int) -> tuple[Floats, Floats]:
    """Gauss–Legendre rules, each on the part of [0, 1] that one folded normal law reaches."""
    unit, shares = beta_rule(1.0, 1.0, nodes)
    centres = centres[:, None]
    reach = normal_reach(nodes) * scale
    low = np.maximum(centres - reach, 0)
    high = np.minimum(centres + reach, 1)
    x = low + (high - low) * unit
    if scale < NARROW:
        density = sum(np.exp(-(((x - image) / scale) ** 2) / 2) for image in (centres, -centres, 2 - centres))
    else:
        terms = enumerate(_damping(scale))
        density = sum(a * np.cos(k * math.pi * centres) * np.cos(k * math.pi * x) for k, a in terms) - 0.5
    weights = shares * np.maximum(density, 0)
    return x, weights / weights.sum(axis=1, keepdims=True)


@dataclass(frozen=True)
class NarrowLine(ChainLine):
    """A folded normal law with a scale below NARROW, by the method of images."""

    centre: float
    scale: float

    def cdf(self, x: Floats) -> Floats:
        return np.sum([ndtr(z) - ndtr(z0) for _, z, z0 in self._images(x)], axis=0)

    def quantile(self, u: Floats) -> Floats:
        reach = REACH * self.scale
        return invert(self, np.linspace(max(self.centre - reach, 0), min(self.centre + reach, 1), 2049), u)

    def partial_mean(self, x: Floats) -> Floats:
        height = self.scale / math.sqrt(math.tau)
        parts = [
            image * (ndtr(z) - ndtr(z0)) - height * (np.exp(-z * z / 2) - math.exp(-z0 * z0 / 2))
            for image, z, z0 in self._images(x)
        ]
        return np.sum(parts, axis=0)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return fold(rng.normal(self.centre, self.scale, count))

    def rule(self, nodes: int) -> tuple[Floats, Floats]:
        x, weights = _normal_rule(np.array([self.centre]), self.scale, nodes)
        return x[0], weights[0]

    def _images(self, x: Floats) -> list[tuple[float, Floats, float]]:
        images = self.centre, -self.centre, 2 - self.centre
        return [(image, (np.clip(x, 0, 1) - image) / self.scale, -image / self.scale) for image in images]


@dataclass(frozen=True, eq=False)
class CosineLine(ChainLine):
    """The density 1 + 2 Σ a_k cos kπx, with `modes` = (1, a_1, a_2, …)."""

    modes: Floats

    def cdf(self, x: Floats) -> Floats:
        x = np.clip(x, 0, 1)
        return x + self._series(x, 1).imag

    def quantile(self, u: Floats) -> Floats:
        if len(self.modes) == 1:  # the uniform law
            return np.asarray(u, float)
        return invert(self, np.linspace(0, 1, 2049), u)

    def partial_mean(self, x: Floats) -> Floats:
        x = np.clip(x, 0, 1)
        return x * x / 2 + x * self._series(x, 1).imag + (self._series(x, 2) - self._series(np.zeros(1), 2)[0]).real

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        return self.quantile(rng.random(count))

    def rule(self, nodes: int) -> tuple[Floats, Floats]:
        x, shares = beta_rule(1.0, 1.0, nodes)
        weights = shares * np.maximum(1 + self._series(x, 0).real, 0)
        return x, weights / weights.sum()

    def _series(self, x: Floats, power: int) -> np.ndarray:
        """2 Σ_{k≥1} a_k exp(ikπx) / (kπ)^power."""
        terms = 2 * self.modes[1:] / (math.pi * np.arange(1, len(self.modes))) ** power
        return polyval(np.exp(1j * math.pi * x), np.r_[0.0, terms])


@dataclass(frozen=True)
class FoldedChain(Chain):
    sigma: float
    pull: float = 0.0  # at most 1/4π, so that m rises

    def drift(self, x: Floats) -> Floats:
        return x + self.pull * np.sin(4 * math.pi * x)

    def line(self, start: float, t: float) -> ChainLine:
        if self.pull and t > 1:
            return CosineLine(_modes(self, FINE, start, t))
        centre = float(self.drift(np.array(start)))
        scale = self.sigma * math.sqrt(t)
        if scale < NARROW:
            return NarrowLine(centre, scale)
        damping = _damping(scale)
        return CosineLine(damping * np.cos(_waves(centre, len(damping))))

    def step(self, x: Floats, rng: np.random.Generator) -> Floats:
        return fold(rng.normal(self.drift(x), self.sigma))

    def step_rule(self, x: Floats, nodes: int) -> tuple[Floats, Floats]:
        return _normal_rule(self.drift(x), self.sigma, nodes)

    def error(self, start: float, t: float) -> float:
        """The change from a coarser operator, and what rounding may gather while the chain forgets."""
        if not self.pull or t == 1:
            return 0.0
        change = np.abs(_modes(self, FINE, start, t) - _modes(self, COARSE, start, t))[1:]
        _, kappa = contraction(self)
        return float(change @ (2 / math.pi / np.arange(1, len(change) + 1))) + ROUNDING / (1 - kappa)


def _nodes(chain: FoldedChain, fineness: int) -> Floats:
    """The integrands are smooth and periodic, so the midpoint rule converges geometrically."""
    count = fineness * max(math.ceil(1 / chain.sigma), 10)
    return (np.arange(count) + 0.5) / count


@functools.lru_cache(maxsize=8)
def _operator(chain: FoldedChain, fineness: int) -> tuple[Floats, Floats]:
    """The map of (a_1, a_2, …) less their stationary values over one step, and those values."""
    x = _nodes(chain, fineness)
    damping = _damping(chain.sigma)
    after, before = (np.cos(_waves(points, len(damping))) for points in (chain.drift(x), x))
    matrix = (damping * after).T @ before / len(x)
    linear = 2 * matrix[1:, 1:]
    return linear, np.linalg.solve(np.eye(len(linear)) - linear, matrix[1:, 0]).astype(np.float64)


@functools.lru_cache(maxsize=256)
def _modes(chain: FoldedChain, fineness: int, start: float, t: float) -> Floats:
    linear, limit = _operator(chain, fineness)
    damping = _damping(chain.sigma)
    if t == math.inf:
        return np.r_[1.0, limit]
    first = (damping * np.cos(_waves(chain.drift(np.array(start)), len(damping))))[1:]
    return np.r_[1.0, limit + np.linalg.matrix_power(linear, int(t) - 1) @ (first - limit)]


@functools.lru_cache(maxsize=8)
def contraction(chain: FoldedChain) -> tuple[float, float]:
    """D and κ, from the slope g_n of x ↦ E_x X_n. docs/theory/process-constants.md derives them.

    g_{n+1} = Q g_n for a positive operator Q, and g_n = m′ Σ_k b_k sin kπm. κ is Q's top eigenvalue.
    """
    damping = _damping(chain.sigma)[1:]
    k = np.arange(1, len(damping) + 1)

    def slopes(x: Floats) -> Floats:
        rise = 1 + 4 * math.pi * chain.pull * np.cos(4 * math.pi * x)
        return rise[:, None] * np.sin(math.pi * np.outer(chain.drift(x), k))

    x = _nodes(chain, FINE)
    matrix = 2 * (damping * np.sin(math.pi * np.outer(x, k))).T @ slopes(x) / len(x)
    values, vectors = np.linalg.eig(matrix)
    top = values.real.argmax()
    kappa = float(values[top].real)
    limit = vectors[:, top].real
    b = 4 * damping * (k % 2) / (math.pi * k) / kappa  # g_1/κ, from the sine series of 1
    limit = limit * np.linalg.solve(vectors, b)[top].real
    on_grid = slopes(np.linspace(0, 1, SLOPE_GRID))
    largest = 1.0
    for _ in range(MAX_SLOPE_STEPS):  # until g_n/κ^n has converged
        largest = max(largest, float((on_grid @ b).max()))
        if np.abs(b - limit).sum() < SLOPE_MARGIN / 100:
            return largest * (1 + SLOPE_MARGIN), kappa + 100 * ROUNDING
        b = matrix @ b / kappa
    raise ComputationError("the double well's contraction did not converge; raise sigma, or lower the barrier")


def _density(modes: Floats, x: Floats) -> Floats:
    """1 + 2 Σ a_k cos kπx, for `modes` = (1, a_1, a_2, …) along the last axis."""
    return 2 * modes @ np.cos(_waves(x, modes.shape[-1])).T - 1


def stationary_density(chain: FoldedChain, x: Floats) -> Floats:
    return _density(_modes(chain, FINE, 0.0, math.inf), x)


def step_density(chain: FoldedChain, starts: Floats, x: Floats) -> Floats:
    damping = _damping(chain.sigma)
    return _density(damping * np.cos(_waves(chain.drift(starts), len(damping))), x)


@functools.lru_cache(maxsize=8)
def operator_norm(chain: FoldedChain) -> float:
    """The second singular value of one step in L² of the stationary law. The first is 1, for the constants."""
    x = _nodes(chain, FINE)
    root = np.sqrt(stationary_density(chain, x))
    operator = root[:, None] * step_density(chain, x, x) / root / len(x)
    second = float(np.linalg.svd(operator, compute_uv=False)[1])
    return second + NORM_MARGIN * (1 - second)


@functools.lru_cache(maxsize=8)
def folded_step(chain: FoldedChain) -> ChebyshevStep | None:
    """None if the step is too short for a series of the usual length to follow."""
    before = nodes_needed(chain.sigma, lambda axis: axis / 2 + chain.pull * np.sinh(math.tau * axis))
    after = nodes_needed(chain.sigma, lambda axis: axis / 2)
    if before > DEGREES:
        return None
    starts = np.cos(chebyshev_angles(before) / 2) ** 2
    ends = np.cos(chebyshev_angles(after) / 2) ** 2
    densities = step_density(chain, starts, ends) / 2  # of u = 2X − 1
    return trimmed_step(to_series(means_on_interval(densities)), ALLOWANCE)
