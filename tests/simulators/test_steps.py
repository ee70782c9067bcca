"""Each stated step against integrals that share no code with it."""

import math
from fractions import Fraction

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebval
from scipy import special, stats

import markovgen as mg
from simulators.catalogue.beta import IID
from simulators.sin_bm import SinBM
from simulators.steps import ROWS

DEGREES = np.array([1, 2, 3, 10, 37, 128, 511, ROWS - 1])
STARTS = np.array([0.0, 1e-5, 0.013, 0.31, 0.5, 0.77, 1.0])


def panels(low, high, count=3000):
    nodes, weights = np.polynomial.legendre.leggauss(16)
    half = (high - low) / count / 2
    centres = np.linspace(low + half, high - half, count)
    return (centres[:, None] + half * nodes).ravel(), np.tile(half * weights, count)


def assert_matches(step, u, means):
    """`means` is (degrees, starts). The stated errors must cover the true ones, and be small."""
    stated = chebval(u, step.matrix[DEGREES].T)
    assert (np.abs(stated - means) <= step.errors[DEGREES, None] + 1e-13).all()
    assert step.errors.max() < 1e-8


@pytest.mark.parametrize("sigma", [0.002, 0.3, 5])
def test_sin_bm(sigma):
    noise, weights = panels(-9, 9, 6000)
    angles = np.arccos(2 * STARTS - 1)[:, None] + sigma * noise
    means = np.array([np.cos(k * angles) @ (weights * stats.norm.pdf(noise)) for k in DEGREES])
    assert_matches(mg.process("sin-bm", sigma=sigma).chebyshev_step(0), 2 * STARTS - 1, means)


@pytest.mark.parametrize(
    ("name", "sigma", "barrier"),
    [("reflected-bm", 0.3, 0), ("reflected-bm", 0.012, 0), ("reflected-bm", 4, 0), ("double-well", 0.1, 2.5)],
)
def test_a_folded_step(name, sigma, barrier):
    process = mg.process(name, sigma=sigma, **({"barrier": barrier} if barrier else {}))
    centres = STARTS + math.pi * barrier * sigma**2 * np.sin(4 * math.pi * STARTS)
    angles, weights = panels(0, math.pi, 600)
    x = np.cos(angles / 2) ** 2
    density = np.zeros((len(STARTS), len(x)))
    for shift in range(-2 * math.ceil(5 * sigma), 2 * math.ceil(5 * sigma) + 3, 2):
        density += stats.norm.pdf(shift + x, centres[:, None], sigma) + stats.norm.pdf(
            shift - x, centres[:, None], sigma
        )
    means = np.cos(np.outer(DEGREES, angles)) @ (density * weights * np.sin(angles) / 2).T
    assert_matches(process.chebyshev_step(0), 2 * STARTS - 1, means)


@pytest.mark.parametrize(("a", "sigma"), [(0.8, 0.5), (-0.9, 0.03), (2, 1.5)])
def test_tanh_ar(a, sigma):
    edge = abs(a) + 9 * sigma
    y, weights = panels(-edge, edge)
    u = 2 * STARTS - 1
    waves = np.cos(np.outer(DEGREES, math.pi / 2 - np.arctan(np.sinh(y))))
    means = waves @ (weights * stats.norm.pdf(y, a * u[:, None], sigma)).T
    assert_matches(mg.process("tanh-ar", a=a, sigma=sigma).chebyshev_step(0), u, means)


@pytest.mark.parametrize(("a", "start", "escape", "reach"), [(0.7, 0.5, 1e-9, 6.5), (-0.95, 0.001, 1e-20, 12)])
def test_copula_ar(a, start, escape, reach):
    step = mg.process("copula-ar", a=a, start=start).chebyshev_step(escape)
    first = special.ndtri(start)
    edge = math.hypot(first, reach)
    sigma = math.sqrt(1 - a**2)
    u = 2 * STARTS - 1
    centres = a * edge * u

    z, weights = panels(-edge - 9, edge + 9)
    angles = 2 * np.arcsin(np.sqrt(special.ndtr(-np.abs(z))))  # from the nearer face
    waves = np.cos(np.outer(DEGREES, angles)) * np.where(z > 0, 1, (-1.0) ** DEGREES[:, None])
    assert_matches(step, u, waves @ (weights * stats.norm.pdf(z, centres[:, None], sigma)).T)

    angles, weights = panels(0, math.pi, 600)
    density = stats.norm.pdf(edge * np.cos(angles), centres[:, None], sigma) * edge * np.sin(angles)
    clipped = stats.norm.sf(edge, centres, sigma) + np.outer((-1.0) ** DEGREES, stats.norm.cdf(-edge, centres, sigma))
    assert_matches(step.latent, u, np.cos(np.outer(DEGREES, angles)) @ (weights * density).T + clipped)

    left = a ** np.arange(1, 200)
    outside = stats.norm.sf(edge, left * first, np.sqrt(1 - left**2))
    outside += stats.norm.cdf(-edge, left * first, np.sqrt(1 - left**2))
    assert outside.max() <= step.escape * (1 + 1e-9) <= escape


def exact_beta_mean(k, a, b):
    """T_k(2x − 1) = (−1)^k ₂F₁(−k, k; 1/2; x), summed against the law's moments in exact fractions."""
    term = total = Fraction(1)
    for j in range(k):
        term *= Fraction((j - k) * (j + k) * 2, (2 * j + 1) * (j + 1)) * (a + j) / (a + b + j)
        total += term
    return (-1) ** k * float(total)


@pytest.mark.parametrize(("n", "a", "b"), [(0, 1, 1), (0, 0.25, 30), (0, 0.25, 0.25), (0, 30, 0.5), (3, 0.5, 2)])
def test_a_beta_step(n, a, b):
    process = mg.process("gibbs-beta", n=n, a=a, b=b) if n else mg.process("iid", a=a, b=b)
    by_count = [[exact_beta_mean(int(k), Fraction(a) + j, Fraction(b) + n - j) for j in range(n + 1)] for k in DEGREES]
    means = by_count @ stats.binom.pmf(np.arange(n + 1)[:, None], n, STARTS)
    assert_matches(process.chebyshev_step(0), 2 * STARTS - 1, means)


def test_the_longest_gibbs_step_has_the_jacobi_eigenvalues():
    n, total = 200, 4
    step = mg.process("gibbs-beta", n=n).chebyshev_step(0)
    i = np.arange(40)
    np.testing.assert_allclose(step.matrix.diagonal()[1:41], np.cumprod((n - i) / (n + total + i)), atol=1e-11)


@pytest.mark.parametrize(
    ("name", "parameters"),
    [("reflected-bm", {"sigma": 0.001}), ("copula-ar", {"a": 0.9999}), ("tanh-ar", {"dim": 2}), ("fgn", {})],
)
def test_no_step_is_stated_where_none_can_be_bounded(name, parameters):
    assert mg.process(name, **parameters).chebyshev_step(1e-9) is None


def test_a_subclass_that_steps_otherwise_inherits_no_step():
    class Lazy(IID):
        def _fill(self, path, rng):
            path[:] = rng.random((len(path), self.dim)).repeat(2, axis=0)[: len(path)]

    class Renamed(IID):
        name = "renamed"

    class Sticky:
        def _fill_paths(self, paths, *rest):
            paths[:] = 0.5

    class StickySin(Sticky, SinBM):
        step_variance = 0.0

    sticky = StickySin()
    assert sticky.chebyshev_step(0) is sticky.brownian_angle is sticky.mixing_bound() is sticky.start_density is None
    assert sticky.chebyshev_eigenvalues(np.ones(1)) is None
    assert sticky.step_variance == 0
    assert Lazy(a=2).chebyshev_step(0) is None
    assert not Lazy(a=2).shares_heat_modes
    assert Renamed(a=2).chebyshev_step(0) is not None
