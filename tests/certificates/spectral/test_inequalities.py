"""Each inequality against tail probabilities that are known exactly."""

import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import markovgen as mg
from markovgen.bounds.martingales import ball_radius, bennett, bernstein, chain_bernstein
from markovgen.bounds.mean_squares import chebyshev_mean_square
from markovgen.certificates.spectral.adapted import adapted_basis
from markovgen.certificates.spectral.bands import largest_in_box_and_ball
from markovgen.certificates.spectral.shares import mode_log_odds

BETAS = [(1, 1), (2, 2), (0.5, 3), (0.25, 1.5), (30, 30), (0.5, 30)]


@given(st.integers(1, 10**6), st.floats(1e-6, 0.999), st.floats(0.1, 30))
def test_bernstein_holds_for_a_binomial_count(n, p, log_odds):
    assert stats.binom.sf(n * p + bernstein(n * p * (1 - p), 1 - p, log_odds), n, p) <= math.exp(-log_odds)


def test_bernstein_is_near_the_normal_quantile_and_needs_its_second_term():
    assert bernstein(10**6, 1, 20) == pytest.approx(1000 * stats.norm.isf(math.exp(-20)), rel=0.08)
    assert stats.poisson.sf(0.5 + bernstein(0.5, 0, 10), 0.5) > math.exp(-10)


@given(st.integers(1, 10**6), st.floats(1e-6, 0.999), st.floats(0.1, 30))
def test_bennett_holds_for_a_binomial_count(n, p, log_odds):
    assert stats.binom.sf(n * p + bennett(n * p * (1 - p), 1 - p, log_odds), n, p) <= math.exp(-log_odds)


@pytest.mark.parametrize("variance", [0, 1e-200, 1e-9, 0.01, 1, 1e4, 1e8, 1e20])
def test_bennetts_radius_is_just_above_the_root_of_its_exponent(variance):
    def exponent(radius):
        ratio = mpmath.mpf(float(radius)) * 3 / max(variance, 1e-300)
        return max(variance, 1e-300) / 9 * ((1 + ratio) * mpmath.log1p(ratio) - ratio)

    radius = bennett(variance, 3, 10)
    with mpmath.workdps(50):
        assert exponent(radius) >= 10 * (1 - 1e-9)
        assert variance < 1e-100 or exponent(0.99 * radius) < 10
    assert radius <= bernstein(variance, 3, 10)


def visits(n, p, norm):
    """The law of the time spent in a state of mass p, by a chain that stays put with the chance `norm`."""
    law = np.zeros((2, n + 1))
    law[:, 0] = 1 - p, p
    for _ in range(n):
        law = norm * law + (1 - norm) * np.outer([1 - p, p], law.sum(axis=0))
        law[1] = np.roll(law[1], 1)
    return law.sum(axis=0)


@given(st.integers(1, 500), st.floats(1e-4, 0.9), st.floats(0, 0.99), st.floats(0.1, 20))
def test_the_chain_inequality_holds_for_the_chain_that_is_worst(n, p, norm, log_odds):
    radius = chain_bernstein(p * (1 - p), 1 - p, norm, log_odds / n)
    assert visits(n, p, norm)[np.arange(n + 1) > n * (p + radius)].sum() <= math.exp(-log_odds)


@pytest.mark.parametrize(("p", "slack"), [(0.5, 1.25), (0.001, 1.7)])
def test_the_chain_inequality_is_near_the_true_quantile(p, slack):
    n, norm, log_odds = 4000, 0.6, 12
    quantile = np.searchsorted(visits(n, p, norm).cumsum(), 1 - math.exp(-log_odds)) / n - p
    assert quantile <= chain_bernstein(p * (1 - p), 1 - p, norm, log_odds / n) <= slack * quantile


@pytest.mark.parametrize(("dim", "slack"), [(1, 1.6), (30, 1.3), (3000, 1.1)])
def test_the_ball_is_just_wider_than_a_gaussian_vectors(dim, slack):
    n, log_odds = 10**9, 6
    quantile = math.sqrt(n) * stats.chi.isf(math.exp(-log_odds), dim)
    assert quantile <= ball_radius(n * dim, n, math.sqrt(dim), log_odds) <= slack * quantile


@given(st.integers(1, 10**5), st.floats(1e-6, 0.5), st.floats(0.1, 30))
def test_the_ball_holds_a_count_of_rare_jumps(n, p, log_odds):
    radius, count = ball_radius(n * p * (1 - p), n * p * (1 - p), 1 - p, log_odds), stats.binom(n, p)
    assert count.sf(n * p + radius) + count.cdf(n * p - radius) <= math.exp(-log_odds)


def test_the_ball_needs_only_the_sum_of_the_covariances():
    """Each step moves one coordinate, in turn. Its own covariance has norm 1, and the sum's is only n/dim."""
    dim, each, log_odds = 50, 4000, 4
    sums = 2.0 * np.random.default_rng(0).binomial(each, 0.5, (20_000, dim)) - each
    quantile = np.quantile(np.linalg.norm(sums, axis=1), 1 - math.exp(-log_odds))
    assert quantile <= ball_radius(dim * each, each, 1, log_odds) <= 1.2 * quantile


@given(st.integers(0, 10**6), st.integers(1, 12), st.floats(0.1, 5))
def test_the_split_between_box_and_ball_is_near_the_true_maximum(seed, size, radius):
    rng = np.random.default_rng(seed)
    weights, radii = rng.lognormal(size=size), rng.uniform(0.5, 1.5, size)
    level = 1e9
    if np.linalg.norm(radii) > radius:
        level = optimize.brentq(lambda level: np.linalg.norm(np.minimum(level * weights, radii)) - radius, 0, level)
    attained = weights @ np.minimum(level * weights, radii)
    assert attained * (1 - 1e-9) <= largest_in_box_and_ball(weights, radii, radius) <= attained * 1.2


@pytest.mark.parametrize(("shape", "least"), [((10**5,), 0.999), ((800, 800), 0.97), ((80, 80, 80), 0.7)])
def test_the_modes_shares_add_up_to_delta(shape, least):
    assert least * 0.05 < 2 * np.exp(-mode_log_odds(shape, 0.05)).ravel()[1:].sum() <= 0.05


def beta_grid(a, b):
    """The law as 20,000 cells of the angle, each with its exact mass."""
    edges = np.linspace(0, math.pi, 20_001)
    return math.pi - (edges[1:] + edges[:-1]) / 2, np.diff(stats.beta.cdf(np.sin(edges / 2) ** 2, a, b))


@pytest.mark.parametrize(("a", "b"), BETAS)
def test_the_adapted_basis_has_the_moments_and_heights_that_it_states(a, b):
    basis, (angles, masses) = adapted_basis(mg.process("iid", a=a, b=b)), beta_grid(a, b)
    values = basis.rows @ np.cos(np.outer(np.arange(len(basis.rows)), angles))
    np.testing.assert_allclose(values**2 @ masses, basis.mean_squares, atol=1e-3)
    assert (np.abs(values).max(axis=1) <= basis.heights * (1 + 1e-12)).all()


def test_the_adapted_mean_squares_multiply_although_the_cover_has_a_mass_above_one():
    process = mg.process("tanh-ar", dim=2)
    basis, angles = adapted_basis(process), np.arccos(2 * process.simulate(50_000)[0] - 1)
    first, second = ((basis.rows[:6, :6] @ np.cos(np.outer(np.arange(6), each))) ** 2 for each in angles.T)
    ratios = first @ second.T / len(angles) / np.outer(basis.mean_squares[:6], basis.mean_squares[:6])
    assert basis.mean_squares[0] < 0.5  # J_0 is bounded by its height, not by its integral against the cover
    assert 0.3 < ratios.flat[1:].max() < 1


@pytest.mark.parametrize("shape", [(200,), (5, 9), (3, 4, 5)])
def test_a_change_of_basis_keeps_the_polynomial(shape):
    basis, rng = adapted_basis(mg.process("iid", a=0.5, b=3)), np.random.default_rng(0)
    coefficients, angles = rng.normal(size=shape), rng.uniform(0, math.pi, len(shape))
    adapted, rest = basis.expand(coefficients)
    waves = [np.cos(np.arange(200) * angle) for angle in angles]

    def at(series, factors):
        for each in factors:
            series = np.tensordot(series, each[: len(series)], axes=(0, 0))
        return series

    assert at(adapted, [basis.rows @ wave[:129] for wave in waves]) + at(rest, waves) == pytest.approx(
        at(coefficients, waves)
    )
    assert np.abs(rest[:129]).max() < 1e-10


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), *BETAS])
def test_no_mode_has_a_mean_square_above_the_stated_one(a, b):
    angles, masses = beta_grid(a, b)
    largest = (np.cos(np.outer(np.arange(1, 300), angles)) ** 2 @ masses).max()
    assert largest - 1e-6 <= chebyshev_mean_square((a, b)) <= (largest + 0.01 if a >= 0.5 else 1)
