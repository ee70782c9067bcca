import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

import markovgen as mg
from simulators.noise import fill_normal, generator_words, path_words
from simulators.streams import generator

LEVEL = 1e-4


def test_the_noise_is_numpys_own():
    rng, values = generator(3), np.empty(10**6)
    words = generator_words(rng)
    fill_normal(values[:1001], words)
    fill_normal(values[1001:], words)
    assert np.abs(values).max() > 4  # so the tail's branch ran
    np.testing.assert_allclose(values, rng.standard_normal(len(values)), rtol=0, atol=1e-13)


@given(st.integers(0, 2**63 - 1), st.lists(st.integers(0, 2**63 - 1), max_size=3), st.integers(0, 10**9))
def test_paths_are_seeded_as_numpy_would(seed, stream, first):
    expected = [generator_words(generator(seed, *stream, first + i)) for i in range(3)]
    assert np.array_equal(path_words(seed, tuple(stream), first, 3), expected)


@pytest.mark.parametrize(("dim", "sigma", "start"), [(1, 1.0, 0.5), (3, 0.01, 0.0), (2, 30.0, [1.0, 0.2])])
def test_a_path_is_the_sine_of_a_random_walk(dim, sigma, start):
    n = 40_000  # longer than one draw of noise
    path = mg.process("sin-bm", dim=dim, sigma=sigma, start=start).simulate(n, seed=5)
    walk = np.arcsin(2 * np.array(start) - 1) + sigma * generator(5, 0, 0).standard_normal((n, dim)).cumsum(axis=0)
    assert path.shape == (1, n, dim)
    assert path.dtype == np.float64
    assert 0 <= path.min() <= path.max() <= 1
    np.testing.assert_allclose(path[0], (np.sin(walk) + 1) / 2, rtol=0, atol=1e-9)


@given(st.integers(1, 3), st.integers(1, 35_000), st.integers(1, 3000), st.integers(1, 3), st.integers(0, 2**63 - 1))
def test_no_draw_depends_on_how_many_are_made(dim, n, more, jobs, seed):
    process = mg.process("sin-bm", dim=dim)
    small, large = process.simulate(n, 2, seed), process.simulate(n + more, 4, seed, jobs=jobs)
    assert np.array_equal(small, large[:2, :n])
    assert np.array_equal(process.simulate(n, 1, seed, first_path=3), large[3:, :n])
    assert not np.array_equal(large[0], large[1])


def step_ranks(path, sigma):
    """Each step's rank in its own transition law: independent uniforms if that law is right."""
    angles = 2 * np.arcsin(np.sqrt(path))
    before, after, shifts = angles[:-1, None], angles[1:, None], math.tau * np.arange(-5, 6)
    return (stats.norm.cdf(shifts + after, before, sigma) - stats.norm.cdf(shifts - after, before, sigma)).sum(axis=1)


def test_transitions_follow_their_law_and_a_wrong_chain_with_the_same_histogram_does_not():
    def p_value(true_sigma):
        path = mg.process("sin-bm", sigma=true_sigma).simulate(100_000)[0, :, 0]
        return stats.kstest(step_ranks(path, 1.0), "uniform").pvalue

    assert p_value(1.0) > LEVEL
    assert p_value(1.1) < LEVEL


@pytest.mark.parametrize(("sigma", "start", "t"), [(1.0, 0.1, 2), (0.05, 0.0, 3), (0.2, 0.97, 6), (3.0, 0.5, 40)])
def test_the_law_at_t_is_that_of_the_paths(sigma, start, t):
    process = mg.process("sin-bm", sigma=sigma, start=start)
    law = process.law(t)
    cdf = law.marginals()[0].cdf
    assert stats.kstest(process.simulate(t, 4000)[:, -1, 0], cdf).pvalue > LEVEL
    assert stats.kstest(law.sample(20_000, generator(0))[:, 0], cdf).pvalue > LEVEL
    wrong = mg.process("sin-bm", sigma=min(sigma / 2, 0.5), start=start).law(1 if t > 10 else t)
    assert stats.kstest(wrong.sample(20_000, generator(0))[:, 0], cdf).pvalue < LEVEL


@given(st.floats(0.01, 4), st.floats(0, 1), st.integers(1, 30))
def test_the_laws_parts_agree_with_each_other_and_with_the_closed_form_mean(sigma, start, t):
    process = mg.process("sin-bm", sigma=sigma, start=start)
    line, rule = process.law(t).marginals()[0], process.law(t).quadrature(64)
    mean = 0.5 + (start - 0.5) * process.kappa**t
    assert line.partial_mean(np.ones(1))[0] == pytest.approx(mean, abs=1e-13)
    assert rule.weights @ rule.points[:, 0] == pytest.approx(mean, abs=1e-13)
    levels = np.array([0.001, 0.3, 0.9])
    x = line.quantile(levels)
    np.testing.assert_allclose(line.cdf(x), levels, atol=1e-7)
    by_parts = (
        x[1] * levels[1] - integrate.quad(lambda r: 2 * r * line.cdf(r * r), 0, x[1] ** 0.5, points=x[:1] ** 0.5)[0]
    )
    assert line.partial_mean(x)[1] == pytest.approx(by_parts, abs=1e-6)


def test_the_stationary_law_is_the_arcsine_law():
    x = np.linspace(0, 1, 50)
    np.testing.assert_allclose(mg.process("sin-bm").law().marginals()[0].cdf(x), stats.arcsine.cdf(x), atol=1e-14)


@pytest.mark.parametrize("sigma", [0.05, 0.4, 1.0])
def test_a_windows_law_has_the_chains_covariances(sigma):
    process = mg.process("sin-bm", dim=2, sigma=sigma)
    lags = np.abs(np.subtract.outer(range(2), range(2)))
    expected = np.kron(process.kappa**lags, np.eye(2)) / 8
    rule = process.law(window=2).quadrature(24)
    np.testing.assert_allclose(np.cov(rule.points.T, aweights=rule.weights, ddof=0), expected, atol=1e-9)
    np.testing.assert_allclose(np.cov(process.law(window=2).sample(10**5, generator(0)).T), expected, atol=2e-3)


def test_a_conditional_law_keeps_what_was_seen_and_starts_from_the_last_state():
    process, past = mg.process("sin-bm"), np.array([[0.9], [0.3], [0.1]])
    rule = process.conditional_law(past, 2, window=3).quadrature(32)
    means = [0.1, 0.5 - 0.4 * process.kappa, 0.5 - 0.4 * process.kappa**2]
    np.testing.assert_allclose(rule.weights @ rule.points, means)
    assert process.conditional_law(past, 0, window=2).sample(1, generator(0)).tolist() == [[0.3, 0.1]]


@pytest.mark.parametrize("start", [0.0, 0.2, 0.5])
def test_the_start_distance_is_the_mean_distance_to_the_arcsine_law(start):
    expected = integrate.quad(lambda u: abs(stats.arcsine.ppf(u) - start), 0, 1, points=[stats.arcsine.cdf(start)])[0]
    assert mg.process("sin-bm", dim=2, start=start).start_distance() == pytest.approx(2 * expected)


@pytest.mark.parametrize(
    "call",
    [
        lambda p: p.simulate(0),
        lambda p: p.simulate(10.5),
        lambda p: p.simulate(10, seed=-1),
        lambda p: p.simulate(10**6, paths=10**6),
        lambda p: p.law(-1),
        lambda p: p.law(math.nan),
        lambda p: p.law(1, window=3),
        lambda p: p.conditional_law(np.zeros((4, 2)), 1),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(mg.InputError):
        call(mg.process("sin-bm"))
