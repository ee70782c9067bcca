"""The event on simulated paths. Each path meets the polynomials that are worst for it, as a trained loss might be."""

import math

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebvander
from scipy import stats

import markovgen as mg
from markovgen.certificates.spectral.adapted import adapted_basis
from markovgen.certificates.spectral.event import path_event
from markovgen.common.windows import window_points

LEVEL = 1e-4
DEGREES = {1: 16, 2: 5, 3: 2}
CYCLE = [[0.2, 0.8, 0], [0, 0.2, 0.8], [0.8, 0, 0.2]]  # not reversible


def mode_means(points, weights, degree):
    """The weighted sum of every Π T_{k_i}(2x_i − 1) over points of shape (count, inputs)."""
    first, *others = (chebvander(2 * x - 1, degree) for x in points.T)
    for factor in others:
        first = (first[:, :, None] * factor[:, None]).reshape(len(points), -1)
    return (weights @ first).reshape((degree + 1,) * points.shape[1])


def law_means(law, degree):
    if rule := law.quadrature({0: 1, 1: 256, 2: 64, 3: 24}[law.random_dim]):
        return mode_means(rule.points, rule.weights, degree)
    return mode_means(law.sample(100_000, np.random.default_rng(0)), np.full(100_000, 1e-5), degree)


def worst_ratios(spectral_bound, process, n, paths, window=1, t=math.inf, future="marginal", **options):
    """For each path, the largest gap over certificate, among single modes and polynomials made from that path."""
    event = path_event(process, n, t, window=window, future=future, **options)
    degree = DEGREES[window * process.dim]
    means = law_means(process.law(t, window), degree)
    fixed = list(np.eye(means.size)[1:])
    whitening = np.eye(means.size)
    basis = adapted_basis(process)
    if basis and means.ndim == 1:
        whitening = basis.rows[: degree + 1, : degree + 1]
        fixed += list(whitening[1:])

    def bound(coefficients):
        return spectral_bound(process, event, coefficients.reshape(means.shape))

    bounds = [bound(each) for each in fixed]
    ratios = []
    for path in process.simulate(n, paths):
        if future == "conditional":
            means = law_means(process.conditional_law(path, t - n, window), degree)
        points = window_points(path, window)
        strays = (mode_means(points, np.full(len(points), 1 / len(points)), degree) - means).ravel()
        worst = (strays, np.sign(strays), whitening.T @ whitening @ strays)
        made = [each @ strays / bound(each) for each in worst]
        ratios.append(max(*made, *np.abs(np.dot(fixed, strays)) / bounds))
    return np.array(ratios)


def slow(*case):
    return pytest.param(*case, marks=pytest.mark.slow)


def rejected(ratios, delta=0.05):
    return stats.binom.sf(np.sum(ratios > 1) - 1, len(ratios), delta) < LEVEL


@pytest.mark.parametrize(
    ("name", "parameters", "window", "shrunk"),
    [
        ("sin-bm", {}, 1, 1.75),
        ("reflected-bm", {}, 1, 2),
        ("finite", {}, 1, 2.5),
        slow("sin-bm", {"sigma": 0.3, "start": 0}, 1, 1.75),
        slow("sin-bm", {"dim": 2}, 1, 2),
        slow("sin-bm", {"dim": 3}, 1, 2),
        slow("sin-bm", {}, 2, 2),
        slow("sin-bm", {"sigma": 0.5}, 3, 3),
        slow("reflected-bm", {}, 2, 3),
        slow("copula-ar", {"start": 0.001}, 1, 3.5),
        slow("copula-ar", {"a": -0.5, "dim": 2}, 1, 3.5),
        slow("gibbs-beta", {}, 1, 2.25),
        slow("gibbs-beta", {"dim": 2}, 1, 3),
        slow("gibbs-beta", {"a": 0.3, "b": 4, "n": 3, "start": 1}, 1, 2.75),
        slow("iid", {}, 1, 2),
        slow("iid", {"a": 2, "b": 5}, 3, 3.25),
        slow("tanh-ar", {}, 1, 2.75),
        slow("tanh-ar", {}, 2, 3),
        slow("tanh-ar", {"dim": 2}, 1, 9),
        slow("double-well", {}, 1, 3),
        slow("double-well", {}, 2, 4.5),
        slow("finite", {"dim": 3}, 1, 2.5),
        slow("finite", {"matrix": CYCLE}, 2, 4.5),
    ],
)
def test_the_event_holds_and_a_shrunken_one_fails(spectral_bound, name, parameters, window, shrunk):
    ratios = worst_ratios(spectral_bound, mg.process(name, **parameters), 2048, 100, window)
    assert np.mean(ratios > 1) <= 0.05
    assert rejected(shrunk * ratios)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "parameters", "window", "shrunk"),
    [
        ("reflected-bm", {}, 1, 3.5),
        ("reflected-bm", {}, 2, 7),
        ("copula-ar", {"start": 0.001}, 1, 4.5),
        ("gibbs-beta", {}, 1, 3.5),
        ("finite", {}, 1, 7),
    ],
)
def test_so_does_the_event_from_the_constants_alone(spectral_bound, name, parameters, window, shrunk):
    process = mg.process(name, **parameters)
    ratios = worst_ratios(spectral_bound, process, 2048, 100, window, assume_kappa=process.kappa)
    assert np.mean(ratios > 1) <= 0.05
    assert rejected(shrunk * ratios)


@pytest.mark.parametrize("name", ["sin-bm", slow("gibbs-beta"), slow("tanh-ar")])
def test_the_event_holds_on_a_short_path_from_a_corner_at_even_odds(spectral_bound, name):
    assert np.mean(worst_ratios(spectral_bound, mg.process(name, start=0), 32, 100, delta=0.5) > 1) <= 0.5


@pytest.mark.parametrize(
    ("name", "window", "t", "future", "attained"),
    [
        ("sin-bm", 1, 1, "marginal", 0.9),
        ("sin-bm", 2, 2, "marginal", 0.9),
        ("sin-bm", 1, 4097, "conditional", 0.8),
        ("sin-bm", 2, 4097, "conditional", 0.9),
        slow("sin-bm", 3, 4097, "conditional", 0.4),
        ("gibbs-beta", 1, 2, "marginal", 0.7),
        slow("copula-ar", 1, 4098, "conditional", 0.2),
        slow("finite", 2, 4098, "conditional", 0.4),
    ],
)
def test_a_near_future_is_covered_and_nearly_attained(spectral_bound, name, window, t, future, attained):
    process = mg.process(name, start=0 if name == "finite" else 0.001)
    ratios = worst_ratios(spectral_bound, process, 4096, 20, window, t, future)
    assert attained < ratios.max() <= 1


def test_the_start_of_a_slow_chain_is_paid_for(spectral_bound):
    """It takes about 1000 steps to leave its first state, which is rare in the long run."""
    process = mg.process("finite", matrix=[[0.999, 0.001], [1e-7, 1 - 1e-7]])
    assert 0.05 < worst_ratios(spectral_bound, process, 20_000, 40).max() <= 1


@pytest.mark.parametrize(
    ("name", "parameters", "claim"), [("sin-bm", {"sigma": 0.1}, 0.5), ("fgn", {}, None), ("sigmoid-bm", {}, None)]
)
def test_a_false_claim_is_rejected(spectral_bound, name, parameters, claim):
    assert rejected(worst_ratios(spectral_bound, mg.process(name, **parameters), 4096, 40, assume_kappa=claim))


@pytest.mark.parametrize(("dim", "band"), [(1, (0, 24)), (1, (24, 30)), (2, (0, 12))])
def test_a_band_of_martingales_stays_in_its_ball_and_fills_over_half_of_it(dim, band):
    process, n = mg.process("sin-bm", dim=dim), 1024
    k = np.indices((band[1] + 1,) * dim)
    inside, eigenvalues = (band[0] < k.sum(axis=0)) & (k.sum(axis=0) <= band[1]), np.exp(-(k**2).sum(axis=0) / 2)
    norms, weights = [], np.full(n, 1 / n)
    for path in process.simulate(n + 1, 100):
        steps = mode_means(path[1:], weights, band[1]) - eigenvalues * mode_means(path[:-1], weights, band[1])
        norms.append(np.linalg.norm((steps * 2 ** ((k > 0).sum(axis=0) / 2))[inside]))
    assert 0.5 < max(norms) / path_event(process, n).polynomials[0].closed.bands[band] < 1
