"""Laws of X = link(Z) for a Gaussian process Z, in each coordinate independently."""

import functools
import math
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from scipy.special import expit, ndtr, ndtri, owens_t

from simulators.angle_law import REACH
from simulators.arrays import Floats
from simulators.laws import Law, LineLaw, Quadrature
from simulators.steps import (
    ALLOWANCE,
    DEGREES,
    ChebyshevStep,
    chebyshev_angles,
    means_on_interval,
    means_on_line,
    nodes_needed,
    to_series,
    trimmed_step,
)
from simulators.transitions.lines import TableLine, normal_rule, table_line

LOGISTIC_REACH = 37.0  # the logistic function is 0 or 1 to rounding beyond this
INTERIOR = 1e-300, 1 - 2**-53  # a point that rounded to 0 or 1 could not be used as a start
WIDEST_RULE = 4.0  # with a larger scale a rule's nodes would step over the whole rise of the link


@dataclass(frozen=True)
class ProbitLine(LineLaw):
    """The law of Φ(Z) for Z ~ N(mean, scale²)."""

    mean: float
    scale: float

    def cdf(self, x: Floats) -> Floats:
        return ndtr(self._score(x))

    def quantile(self, u: Floats) -> Floats:
        return ndtr(self.mean + self.scale * ndtri(u))

    def partial_mean(self, x: Floats) -> Floats:
        # It is P(Z′ ≤ Z, Z ≤ Φ⁻¹x) for a standard normal Z′: a bivariate normal probability (Owen, 1956).
        length = math.hypot(1, self.scale)
        h = np.clip(self._score(x), -40, 40)
        k = self.mean / length
        h = np.where(np.abs(h) < 1e-100, 1e-100, h)  # the formula divides by both
        k = k if abs(k) > 1e-100 else 1e-100
        wedges = owens_t(h, k * length / h + self.scale) + owens_t(k, h * length / k + self.scale)
        opposite_signs = np.where(h * k < 0, 1.0, 0.0)
        return (ndtr(h) + ndtr(k) - opposite_signs) / 2 - wedges

    def _score(self, x: Floats) -> Floats:
        return (ndtri(np.clip(x, 0, 1)) - self.mean) / self.scale


@functools.lru_cache(maxsize=128)
def logit_line(mean: float, scale: float, points: int = 8193) -> TableLine:
    """The law of the logistic function of N(mean, scale²), whose partial mean has no closed form."""
    low, high = np.clip([mean - REACH * scale, mean + REACH * scale], -LOGISTIC_REACH, LOGISTIC_REACH)
    z = np.linspace(low, high, points)
    return table_line(expit(z), ndtr((z - mean) / scale))


@dataclass(frozen=True)
class GaussianLaw(Law):
    """A window of states. Each coordinate of Z has its own means, and all have one covariance over time."""

    link: Literal["probit", "logit"]
    means: tuple[tuple[float, ...], ...]  # by state, then coordinate
    factor: tuple[tuple[float, ...], ...]  # F, with F Fᵀ that covariance

    @staticmethod
    def of(link: Literal["probit", "logit"], means: Floats, factor: Floats) -> "GaussianLaw":
        return GaussianLaw(link, tuple(map(tuple, means.tolist())), tuple(map(tuple, factor.tolist())))

    @property
    def dim(self) -> int:
        return len(self.means) * len(self.means[0])

    @property
    def independent(self) -> bool:
        return len(self.means) == 1

    @property
    def error(self) -> float:
        if self.link == "probit":
            return 0.0
        return sum(logit_line(*normal).gap(logit_line(*normal, 4097)) for normal in self._normals())

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self._observe(rng.standard_normal((count, self.dim)))

    def marginals(self) -> tuple[LineLaw, ...]:
        line = ProbitLine if self.link == "probit" else logit_line
        return tuple(line(mean, scale) for mean, scale in self._normals())

    def quadrature(self, nodes: int) -> Quadrature | None:
        if np.abs(self.factor).max() > WIDEST_RULE:
            return None
        z, weights = normal_rule(nodes)
        index = np.indices((nodes,) * self.dim).reshape(self.dim, -1).T
        return Quadrature(self._observe(z[index]), weights[index].prod(axis=1))

    def _normals(self) -> list[tuple[float, float]]:
        """The mean and the scale of each coordinate of Z."""
        normals = []
        for means, row in zip(self.means, self.factor, strict=True):
            normals += [(mean, math.hypot(*row)) for mean in means]
        return normals

    def _observe(self, noise: Floats) -> Floats:
        z = np.einsum("ij,njd->nid", self.factor, noise.reshape(len(noise), len(self.means), -1)) + self.means
        link = ndtr if self.link == "probit" else expit
        return link(z).reshape(len(noise), self.dim).clip(*INTERIOR)


def autoregressive_factor(a: float, first_scale: float, step_scale: float, states: int) -> Floats:
    """F for Z′ = aZ + step_scale·ε, when the first state has the standard deviation `first_scale`."""
    lags = np.subtract.outer(np.arange(states), np.arange(states))
    return np.tril(a ** np.abs(lags)) * np.r_[first_scale, np.full(states - 1, step_scale)]


@functools.lru_cache(maxsize=8)
def copula_step(a: float, farthest_start: float, reach: float) -> ChebyshevStep | None:
    """For X = Φ(Z) and Z′ = aZ + √(1 − a²) ε. None if a step is too short for a series of the usual length to follow.

    A mean one step ahead is smooth in Z, but not in X at the cube's faces. So it is a series in the latent Z/edge,
    clipped to [−1, 1], and holds while |Z| ≤ edge. At any time the edge is `reach` standard deviations away, or more.
    """
    edge = math.hypot(farthest_start, reach)
    sigma = math.sqrt(1 - a**2)
    before = nodes_needed(sigma, lambda axis: abs(a) * edge * axis)
    after = nodes_needed(sigma, lambda axis: edge * axis)
    if after > DEGREES:
        return None
    centres = a * edge * np.cos(chebyshev_angles(before))
    of_states = means_on_line(_probit_angle, centres, sigma)

    scores = (edge * np.cos(chebyshev_angles(after)) - centres[:, None]) / sigma
    inside = means_on_interval(np.exp(-(scores**2) / 2) * edge / (sigma * math.sqrt(math.tau)))
    above = ndtr((centres - edge) / sigma)
    below = ndtr((-edge - centres) / sigma)
    at_minus_one = (-1.0) ** np.arange(len(inside))
    of_latent = inside + above + np.outer(at_minus_one, below)
    escape = 2 * float(ndtr(-reach))
    return replace(_step_in_range(of_states, escape), latent=_step_in_range(of_latent, escape), escape=escape)


def _step_in_range(means: Floats, escape: float) -> ChebyshevStep:
    """Outside the range a row may be off by 1 plus its size. The errors cover that on average, if Z is stationary."""
    series = to_series(means)
    return trimmed_step(series, ALLOWANCE + escape * (1 + np.abs(series).sum(axis=1)))


def _probit_angle(z: Floats) -> Floats:
    """Its cosine is 2Φ(z) − 1."""
    return 2 * np.arctan2(np.sqrt(ndtr(-z)), np.sqrt(ndtr(z)))
