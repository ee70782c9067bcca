"""The chain k ~ Bin(n, X), X′ ~ Beta(a + k, b + n − k). Every law is a mixture of those n + 1 Beta laws."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv, betaln, gammaln, xlog1py, xlogy

from simulators.arrays import Floats
from simulators.steps import ALLOWANCE, ROWS, ChebyshevStep, chebyshev_angles, to_series, trimmed_step
from simulators.transitions.chain import Chain, ChainLine
from simulators.transitions.lines import beta_rule, invert


def _log_choose(n: int) -> Floats:
    k = np.arange(n + 1)
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)


def _binomial(n: int, x: Floats) -> Floats:
    """P(Bin(n, x) = k), with k along a new last axis."""
    k = np.arange(n + 1)
    x = x[..., None]
    return np.exp(_log_choose(n) + xlogy(k, x) + xlog1py(n - k, -x))


def _mixture_cdf(a: float, b: float, weights: Floats, x: Floats) -> Floats:
    """Σ_k weights_k I_x(a + k, b + n − k). Neighbouring terms differ by a monomial (DLMF 8.17.18)."""
    n = len(weights) - 1
    x = np.clip(x, 0, 1)
    total = weights.sum() * betainc(a + n, b, x)
    with np.errstate(divide="ignore"):
        log_x = np.log(x)
        log_rest = np.log1p(-x)
    for k, below in enumerate(np.cumsum(weights)[:-1]):
        log_scale = math.log(a + k) + betaln(a + k, b + n - k)
        total += below * np.exp((a + k) * log_x + (b + n - k - 1) * log_rest - log_scale)
    return total


def _densities(a: float, b: float, n: int, nodes: int) -> tuple[Floats, Floats]:
    """Gauss's points for Beta(a, b), and at them the weights for each Beta(a + k, b + n − k), as (n + 1, nodes)."""
    x, shares = beta_rule(a, b, nodes)
    k = np.arange(n + 1)[:, None]
    return x, shares * np.exp(k * np.log(x) + (n - k) * np.log1p(-x) + betaln(a, b) - betaln(a + k, b + n - k))


@dataclass(frozen=True, eq=False)
class BetaMixture(ChainLine):
    """Beta(a + k, b + n − k) with the chance `weights[k]`. One weight makes it Beta(a, b)."""

    a: float
    b: float
    weights: Floats

    def cdf(self, x: Floats) -> Floats:
        return _mixture_cdf(self.a, self.b, self.weights, x)

    def quantile(self, u: Floats) -> Floats:
        if len(self.weights) == 1:
            return betaincinv(self.a, self.b, u)
        return invert(self, _grid(self.a, self.b), u)

    def partial_mean(self, x: Floats) -> Floats:
        k = np.arange(len(self.weights))
        return _mixture_cdf(self.a + 1, self.b, self.weights * (self.a + k) / (self.a + self.b + k[-1]), x)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        k = rng.choice(len(self.weights), count, p=self.weights)
        return rng.beta(self.a + k, self.b + len(self.weights) - 1 - k)

    def rule(self, nodes: int) -> tuple[Floats, Floats]:
        x, rows = _densities(self.a, self.b, len(self.weights) - 1, nodes)
        weights = self.weights @ rows
        return x, weights / weights.sum()


@functools.lru_cache(maxsize=8)
def _grid(a: float, b: float) -> Floats:
    """Even, and also crowded wherever the density may be infinite."""
    levels = np.linspace(0, 1, 1025)
    return np.union1d(levels, betaincinv(min(a, 0.5), min(b, 0.5), levels))


@dataclass(frozen=True)
class BetaChain(Chain):
    n: int
    a: float
    b: float

    def line(self, start: float, t: float) -> BetaMixture:
        if t == math.inf:
            return BetaMixture(self.a, self.b, np.ones(1))
        weights = _binomial(self.n, np.array(start)) @ np.linalg.matrix_power(self.counts, int(t) - 1)
        return BetaMixture(self.a, self.b, weights / weights.sum())

    def peak_density(self, start: float) -> float:
        """At least the largest density of one step, relative to Beta(a, b). It averages that of the count k."""
        k = np.arange(self.n + 1)
        stationary = np.exp(_log_choose(self.n) + betaln(self.a + k, self.b + self.n - k) - betaln(self.a, self.b))
        return float((_binomial(self.n, np.array(start)) / stationary).max())

    def step(self, x: Floats, rng: np.random.Generator) -> Floats:
        k = rng.binomial(self.n, x)
        return rng.beta(self.a + k, self.b + self.n - k)

    def step_rule(self, x: Floats, nodes: int) -> tuple[Floats, Floats]:
        points, rows = _densities(self.a, self.b, self.n, nodes)
        weights = _binomial(self.n, x) @ rows
        return np.tile(points, (len(x), 1)), weights / weights.sum(axis=1, keepdims=True)

    @functools.cached_property
    def counts(self) -> Floats:
        """The transition matrix of k, whose rows are beta-binomial."""
        k = np.arange(self.n + 1)
        a = self.a + k[:, None]
        b = self.b + self.n - k[:, None]
        matrix = np.exp(_log_choose(self.n) + betaln(a + k, b + self.n - k) - betaln(a, b))
        return matrix / matrix.sum(axis=1, keepdims=True)


@functools.lru_cache(maxsize=8)
def beta_step(chain: BetaChain) -> ChebyshevStep:
    """A mean one step ahead is a polynomial of degree n in X, so n + 1 nodes give it exactly."""
    count = np.arange(chain.n + 1, dtype=np.float64)
    x = np.cos(chebyshev_angles(chain.n + 1) / 2) ** 2
    means = _chebyshev_means(chain.a + count, chain.b + chain.n - count) @ _binomial(chain.n, x).T
    return trimmed_step(to_series(means), ALLOWANCE)


def _chebyshev_means(a: Floats, b: Floats) -> Floats:
    """E T_k(2X − 1) for X ~ Beta(a, b), as (ROWS, laws). Integration by parts gives the recurrence."""
    means = np.ones((ROWS, len(a)))
    means[1] = (a - b) / (a + b)
    for k in range(1, ROWS - 1):
        means[k + 1] = (2 * (a - b) * means[k] + (k - a - b) * means[k - 1]) / (k + a + b)
    return means
