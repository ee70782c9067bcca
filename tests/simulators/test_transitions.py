"""Simulated steps against transition laws written out here with SciPy."""

import numpy as np
import pytest
from scipy import linalg, stats
from scipy.special import logit, ndtr, ndtri

import markovgen as mg
from simulators.catalogue import kernels
from simulators.catalogue.fgn import exponentials
from simulators.noise import fill_uniform, path_words

LEVEL = 1e-4 / 50  # shared among the tests of this file
TWIST = np.array([[0.6, -0.5], [0.3, 0.4]])


def folded(centre, sigma, y):
    return sum(ndtr((2 * k + y - centre) / sigma) - ndtr((2 * k - y - centre) / sigma) for k in range(-4, 5))


def gibbs(x, y, n, a, b):
    return sum(stats.binom.pmf(k, n, x) * stats.beta.cdf(y, a + k, b + n - k) for k in range(n + 1))


# name: parameters, slightly wrong ones, and P(X′ ≤ y | X = x) in each coordinate
STEPS = {
    "reflected-bm": ({"sigma": 0.3}, {"sigma": 0.33}, lambda x, y: folded(x, 0.3, y)),
    "double-well": (
        {"sigma": 0.1, "barrier": 2},
        {"barrier": 1.5},
        lambda x, y: folded(x + 0.02 * np.pi * np.sin(4 * np.pi * x), 0.1, y),
    ),
    "tanh-ar": (
        {"a": 0.9, "sigma": 0.5, "matrix": TWIST},
        {"matrix": TWIST.T},
        lambda x, y: ndtr((np.arctanh(2 * y - 1) - 0.9 * (2 * x - 1) @ TWIST.T) / 0.5),
    ),
    "copula-ar": ({"a": -0.6}, {"a": -0.5}, lambda x, y: ndtr((ndtri(y) + 0.6 * ndtri(x)) / 0.8)),
    "gibbs-beta": ({"n": 5, "a": 0.7, "b": 3}, {"n": 7}, lambda x, y: gibbs(x, y, 5, 0.7, 3)),
    "iid": ({"a": 2, "b": 5}, {"a": 2.2}, lambda x, y: stats.beta.cdf(y, 2, 5)),
    "sigmoid-bm": ({"sigma": 0.02}, {"sigma": 0.022}, lambda x, y: ndtr((logit(y) - logit(x)) / 0.02)),
}


def p_value(path, cdf):
    """Under the right law the levels are uniform, whatever the last state and the other coordinate's level."""
    before, levels = path[:-1], cdf(path[:-1], path[1:])
    found = [stats.kstest(levels.ravel(), "uniform").pvalue]
    for other in (before[:, 0], before[:, 1], levels[:, 1]):
        table = np.histogram2d(stats.rankdata(other) / len(other), levels[:, 0], 5, [[0, 1], [0, 1]])[0]
        found.append(stats.chi2_contingency(table).pvalue)
    return min(found)


@pytest.mark.parametrize("name", STEPS)
def test_steps_follow_the_closed_form_and_wrong_samplers_do_not(name):
    right, wrong, cdf = STEPS[name]
    path = mg.process(name, dim=2, **right).simulate(40_000)[0]
    assert p_value(path, cdf) > LEVEL
    assert p_value(mg.process(name, dim=2, **right | wrong).simulate(40_000)[0], cdf) < LEVEL
    if name != "iid":  # the right histogram in the wrong order
        assert p_value(np.random.default_rng(0).permutation(path[:2000]), lambda x, y: cdf(x, y).clip(0, 1)) < LEVEL


def test_the_default_iid_is_uniform():
    assert p_value(mg.process("iid", dim=2).simulate(40_000)[0], lambda x, y: y) > LEVEL


@pytest.mark.parametrize("name", [name for name in STEPS if name != "iid"])
def test_a_step_across_two_blocks_of_noise_is_like_any_other(name):
    right, _, cdf = STEPS[name]
    paths = mg.process(name, dim=2, **right).simulate(2**14 + 1, 60)
    assert stats.kstest(cdf(paths[:, -2], paths[:, -1]).ravel(), "uniform").pvalue > LEVEL


def test_finite_steps_follow_the_matrix():
    rng = np.random.default_rng(0)
    matrix = rng.dirichlet(np.full(7, 3.0), 7) * (1 - np.eye(7))
    matrix /= matrix.sum(axis=1, keepdims=True)

    def fit(sampled):
        states = np.rint(6 * mg.process("finite", matrix=sampled).simulate(100_000)[0, :, 0]).astype(int)
        counts = np.bincount(7 * states[:-1] + states[1:], minlength=49).reshape(7, 7)
        assert not counts.diagonal().any()
        expected = counts.sum(axis=1, keepdims=True) * matrix
        return stats.chisquare(counts[matrix > 0], expected[matrix > 0], ddof=6).pvalue

    assert fit(matrix) > LEVEL
    assert fit(0.85 * matrix + 0.15 * (1 - np.eye(7)) / 6) < LEVEL


def test_numbered_generators_are_numpys_and_independent_of_their_neighbours():
    words = path_words(0, (0,), 0, 2**16)
    numpys = np.random.SFC64()
    numpys.state = numpys.state | {"state": {"state": words[5].copy()}}
    fill_uniform(values := np.empty((len(words), 3)), words)
    np.testing.assert_array_equal(values[5], np.random.Generator(numpys).random(3))
    for bit in (0, 1, 15):
        low = np.flatnonzero(np.arange(len(words)) >> bit & 1 == 0)
        table = np.histogram2d(values[low, 0], values[low + 2**bit, 0], 16, [[0, 1], [0, 1]])[0]
        assert stats.chisquare(table.ravel()).pvalue > LEVEL


def test_alias_tables_hold_the_matrix_exactly():
    matrix = np.random.default_rng(1).dirichlet(np.full(40, 0.05), 40)
    matrix[matrix < 1e-3] = 0
    matrix /= matrix.sum(axis=1, keepdims=True)
    keep, alias = kernels.alias_tables(matrix)
    keep = keep.clip(0, 1)
    held = np.array([(k + np.bincount(a, 1 - k, 40)) / 40 for k, a in zip(keep, alias, strict=True)])
    np.testing.assert_allclose(held, matrix, atol=1e-14)
    assert not held[matrix == 0].any()


def test_rotation_turns_by_alpha():
    process = mg.process("rotation", dim=2, alpha=[0.25, 0.625], start=0.5)
    assert process.simulate(3)[0].tolist() == [[0.75, 0.125], [0.0, 0.75], [0.25, 0.375]]
    assert process.law(10**15 - 5, 2).sample(1, np.random.default_rng(0)).tolist() == [[0.0, 0.75, 0.25, 0.375]]


def correlation(hurst, lags):
    return (np.abs(lags + 1.0) ** (2 * hurst) - 2 * lags ** (2 * hurst) + np.abs(lags - 1.0) ** (2 * hurst)) / 2


@pytest.mark.parametrize("hurst", [0.501, 0.6, 0.9, 0.99])
def test_fgn_is_the_cholesky_factor_of_the_exact_covariance(hurst):
    noise = np.random.default_rng(0).standard_normal((600, 2))
    factor = linalg.cholesky(linalg.toeplitz(correlation(hurst, np.arange(601))), lower=True)
    expected = ndtr(factor @ np.r_[[[0.3, -1.0]], noise])[1:]
    kernels.fractional_path(noise, np.array([0.3, -1.0]), *exponentials(hurst))
    np.testing.assert_allclose(noise, expected, atol=2e-5)

    ratios, weights = exponentials(hurst)
    near, far = np.arange(1, 1000), np.geomspace(1000, 1e9, 50)
    np.testing.assert_allclose(ratios ** (near[:, None] - 1) @ weights, correlation(hurst, near), atol=1e-6)
    power_law = hurst * (2 * hurst - 1) * far ** (2 * hurst - 2)
    np.testing.assert_allclose(ratios ** (far[:, None] - 1) @ weights, power_law, atol=1e-6)
