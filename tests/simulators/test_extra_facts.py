"""The facts that sharpen the bounds, each against a measurement that could contradict it."""

import math

import numpy as np
import pytest
from scipy import stats

import markovgen as mg

CASES = [
    ("sin-bm", {}),
    ("sin-bm", {"sigma": 0.2}),
    ("reflected-bm", {}),
    ("reflected-bm", {"sigma": 0.6}),
    ("gibbs-beta", {}),
    ("gibbs-beta", {"n": 2, "a": 0.5, "b": 8}),
    ("iid", {"a": 2, "b": 5}),
]
BETA_CASES = [*CASES, ("copula-ar", {}), ("copula-ar", {"a": -0.3})]
EDGES = np.sin(np.linspace(0, math.pi / 2, 401)) ** 2


def next_state(process, x):
    return process.started_at(np.array([x])).law(1).marginals()[0]


@pytest.mark.parametrize(("name", "parameters"), [*CASES, ("tanh-ar", {}), ("double-well", {})])
def test_the_step_variance_is_reached_to_within_a_half(name, parameters):
    """On the line, no 1-Lipschitz function varies more than the state itself."""
    process, levels = mg.process(name, **parameters), (np.arange(4000) + 0.5) / 4000
    largest = max(next_state(process, x).quantile(levels).var() for x in np.linspace(0, 1, 11))
    assert largest <= process.step_variance < 2 * largest


@pytest.mark.parametrize(("dim", "stay"), [(1, 0.2), (1, 0.9), (2, 0.2), (2, 0.9)])
def test_the_step_variance_of_a_finite_chain_is_that_of_its_worst_function(dim, stay):
    process = mg.process("finite", dim=dim, matrix=stay * np.eye(4) + (1 - stay) / 4)
    chain = process.chain
    assert chain.contraction.discrete or dim == 1
    functions = np.indices((2,) * 4).reshape(4, -1) if chain.contraction.discrete else chain.points
    largest = (chain.matrix @ functions**2 - (chain.matrix @ functions) ** 2).max()
    assert largest * (1 - 1e-12) <= process.step_variance <= largest * 1.05


@pytest.mark.parametrize(("name", "parameters"), BETA_CASES)
def test_the_stationary_law_is_the_stated_beta(name, parameters):
    process = mg.process(name, **parameters)
    ends = process.simulate(400, 1000)[:, -1, 0]
    a, b = process.stationary_beta
    assert (
        stats.kstest(ends, stats.beta(a, b).cdf).pvalue > 1e-4 > stats.kstest(ends, stats.beta(1.5 * a, b).cdf).pvalue
    )


@pytest.mark.parametrize(("name", "parameters"), BETA_CASES)
@pytest.mark.parametrize("start", [0.01, 0.5])
def test_the_start_density_bounds_that_of_the_first_state(name, parameters, start):
    process = mg.process(name, start=start, **parameters)
    stationary = np.diff(stats.beta(*process.stationary_beta).cdf(EDGES))
    ratios = np.diff(next_state(process, start).cdf(EDGES))[stationary > 1e-9] / stationary[stationary > 1e-9]
    assert ratios.max() * (1 - 1e-6) <= process.start_density < 3 * ratios.max()
    assert mg.process(name, dim=2, start=start, **parameters).start_density == pytest.approx(process.start_density**2)


@pytest.mark.parametrize(("name", "parameters"), CASES[:4])
def test_the_angle_has_the_stated_step_and_slope(name, parameters):
    process = mg.process(name, **parameters)
    angle, law = process.brownian_angle, process.law().marginals()[0]
    slopes = np.diff(law.quantile(np.linspace(0, 1, 2001))) / (math.pi / 2000)
    assert np.mean(slopes**2) == pytest.approx(angle.mean_square_slope, rel=1e-5)
    rule = process.started_at(np.array([0.2])).law(1).quadrature(128)
    for k in (1, 2):
        after, before = (np.cos(k * math.pi * law.cdf(x)) for x in (rule.points[:, 0], np.array(0.2)))
        assert rule.weights @ after == pytest.approx(math.exp(-((k * angle.sigma) ** 2) / 2) * before, abs=1e-9)


NOT_REVERSIBLE = [
    ("tanh-ar", {}),
    ("tanh-ar", {"a": -0.5, "sigma": 0.1}),
    ("double-well", {}),
    ("double-well", {"sigma": 0.2, "barrier": 0.6}),
    ("double-well", {"sigma": 0.05, "barrier": 6}),
]


@pytest.mark.parametrize(("name", "parameters"), NOT_REVERSIBLE)
def test_the_operator_norm_bounds_that_of_the_chain_seen_through_bins(name, parameters):
    process = mg.process(name, **parameters)
    law, count = process.law(window=2), 400_000
    edges = np.r_[0, law.marginals()[0].quantile(np.arange(1, 20) / 20), 1]
    pairs = np.histogram2d(*law.sample(count, np.random.default_rng(0)).T, bins=[edges, edges])[0]
    binned = np.linalg.svd(pairs / np.sqrt(np.outer(pairs.sum(axis=1), pairs.sum(axis=0))), compute_uv=False)[1]
    assert (1 - binned) / 3 < 1 - process.operator_norm < 1.2 * (1 - binned)


def test_a_feedback_that_stretches_has_no_operator_norm():
    assert mg.process("tanh-ar", a=1.1, sigma=1).operator_norm is None


@pytest.mark.parametrize(("name", "parameters"), NOT_REVERSIBLE)
def test_the_cover_is_integrated_exactly_and_lies_above_the_stationary_law(name, parameters):
    process = mg.process(name, **parameters)
    rules = [process.stationary_cover(degree) for degree in (258, 1000)]
    moments = [rule.weights @ np.cos(np.outer(np.arccos(2 * rule.points - 1), np.arange(259))) for rule in rules]
    np.testing.assert_allclose(*moments, atol=2e-12, rtol=0)
    middles, masses = (EDGES[1:] + EDGES[:-1]) / 2, np.diff(process.law().marginals()[0].cdf(EDGES))
    for centre in np.linspace(0, 1, 11):
        covered, true = (np.exp(-(((x - centre) / 0.05) ** 2)) for x in (rules[0].points[:, 0], middles))
        assert rules[0].weights @ covered >= 0.98 * masses @ true - 1e-8
    assert moments[0][0] < (3 if name == "tanh-ar" else 1 + 1e-9)


def test_the_cover_of_coupled_coordinates_lies_above_their_joint_law_and_each_marginal():
    process = mg.process("tanh-ar", dim=2)
    rule, edges = process.stationary_cover(1000), np.linspace(0, 1, 11)
    covered = np.histogram(rule.points[:, 0], edges, weights=rule.weights)[0]
    found = np.histogram2d(*process.simulate(200_000)[0].T, bins=[edges, edges])[0] / 200_000
    assert 0.1 < (found / np.outer(covered, covered)).max() < 1
    assert 0.3 < (np.array([found.sum(0), found.sum(1)]) / covered).max() < 1


@pytest.mark.parametrize("start", [0.25, 0.5])
def test_the_double_wells_start_density_is_that_of_its_first_state(start):
    process = mg.process("double-well", start=start)
    first, stationary = (np.diff(process.law(t).marginals()[0].cdf(EDGES)) for t in (1, math.inf))
    assert 1 < process.start_density / (first / stationary).max() < 1.02
