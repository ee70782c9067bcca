"""Each stated constant against a measurement that could contradict it."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import logsumexp, ndtri

import markovgen as mg
from simulators.catalogue import kernels

PAIRS = 20_000
ERRORS = 5
MONOTONE = [
    ("sin-bm", {}),
    ("reflected-bm", {}),
    ("reflected-bm", {"sigma": 0.1}),
    ("gibbs-beta", {"a": 1, "b": 3}),
    ("double-well", {}),
    ("double-well", {"sigma": 0.2, "barrier": 0.6}),
    ("iid", {}),
]
CONTINUOUS = [*MONOTONE, ("tanh-ar", {}), ("gibbs-beta", {"n": 1, "a": 0.5, "b": 0.5}), ("iid", {"a": 2, "b": 5})]


def mean_at(process, start, t):
    return process.started_at(np.array([start])).law(t).marginals()[0].partial_mean(np.ones(1))[0]


@pytest.mark.parametrize(("name", "parameters"), MONOTONE)
def test_copies_coupled_by_quantiles_come_together_as_stated(name, parameters):
    process, rng = mg.process(name, **parameters), np.random.default_rng(0)
    grid, levels = np.linspace(0, 1, 101), (np.arange(1000) + 0.5) / 1000
    table = np.array([process.started_at(np.array([x])).law(1).marginals()[0].quantile(levels) for x in grid])
    assert np.diff(table, axis=0).min() > -1e-6  # the order of two copies is kept, as the proofs need
    coupling, kappa = process.constants.coupling.value, process.kappa
    for starts in ([0, 1], [0.45, 0.55], [0.1, 0.2]):
        copies = np.tile(starts, (PAIRS, 1))
        for n in range(1, 9):
            cell, level = np.minimum(100 * copies, 99.9).astype(int), rng.integers(1000, size=(PAIRS, 1))
            copies = table[cell, level] + (100 * copies - cell) * (table[cell + 1, level] - table[cell, level])
            gaps = np.abs(copies[:, 1] - copies[:, 0])
            allowed = coupling * kappa**n * np.ptp(starts)
            assert gaps.mean() - ERRORS * gaps.std() / math.sqrt(PAIRS) <= allowed


@pytest.mark.parametrize(("name", "parameters"), [case for case in MONOTONE if case[0] != "iid"])
def test_for_an_ordered_chain_no_smaller_constants_would_do(name, parameters):
    process = mg.process(name, **parameters)
    starts, coupling = np.linspace(0, 0.9, 10), process.constants.coupling.value
    times = sorted({1, 2, 5, math.ceil(math.log(1e-5) / math.log(process.kappa))})
    slopes = [max(mean_at(process, x + 0.005, t) - mean_at(process, x, t) for x in starts) / 0.005 for t in times]
    ratios = slopes / process.kappa ** np.array(times)
    assert max(ratios) <= coupling * (1 + 1e-6)
    assert ratios[-1] > 0.995 * coupling


@pytest.mark.parametrize("matrix", [[[1.0]], [[0.6, -0.5], [0.3, 0.4]], np.full((4, 4), 0.25)])
def test_tanh_copies_on_the_same_noise_come_together_as_stated(matrix):
    matrix, rng = np.array(matrix), np.random.default_rng(0)
    process = mg.process("tanh-ar", dim=len(matrix), matrix=matrix)
    slope = integrate.quad(lambda z: stats.norm.pdf(z) / np.cosh(0.5 * z) ** 2, -12, 12, epsabs=1e-14)[0]
    assert process.kappa == pytest.approx(0.8 * np.abs(matrix).sum(axis=0).max() * slope, rel=1e-12)
    for size in (1.0, 0.01):
        gaps = np.empty((2000, 6))
        for row in gaps:
            one = rng.standard_normal((6, len(matrix)))
            other, start = one.copy(), size * np.eye(len(matrix))[0]
            kernels.tanh_path(one, -start, 0.8 * matrix, 0.5)
            kernels.tanh_path(other, start, 0.8 * matrix, 0.5)
            row[:] = np.abs(one - other).sum(axis=1) / size / process.kappa ** np.arange(1, 7)
        assert (gaps.mean(axis=0) - ERRORS * gaps.std(axis=0) / math.sqrt(2000) <= 1).all()
    assert gaps[:, 0].mean() > 0.97  # near the centre κ is attained


def test_copula_copies_on_the_same_noise_come_together_as_stated():
    process = mg.process("copula-ar", a=-0.99)
    one, other = (process.started_at(np.array([x])).simulate(20, 200)[..., 0] for x in (0.49, 0.51))
    allowed = process.constants.coupling.value * 0.99 ** np.arange(1, 21) * 2 * ndtri(0.51)
    ratios = np.abs(one - other).mean(axis=0) / allowed
    assert 0.97 < ratios.max() <= 1


@given(st.integers(0, 10**6), st.integers(2, 6), st.integers(1, 2), st.sampled_from([0.1, 1.0, 10.0]))
def test_a_finite_chains_constants_bound_every_power(seed, size, dim, evenness):
    rng = np.random.default_rng(seed)
    matrix = 0.999 * rng.dirichlet(np.full(size, evenness), size) + 0.001 / size
    points = rng.random((size, dim))
    process = mg.process("finite", dim=dim, matrix=matrix, points=points)
    apart, found = np.abs(points[:, None] - points).sum(axis=2), process.chain.contraction
    for n in (0, 1, 2, 3, 5, 6, 7, 11, 15, 31, 100, 1000):
        rows, allowed = np.linalg.matrix_power(matrix, n), found.coupling * found.kappa**n + 1e-12
        for i, j in zip(*np.triu_indices(size, 1), strict=True):
            if found.discrete:
                assert apart.max() * np.abs(rows[i] - rows[j]).sum() / 2 <= allowed
            else:
                assert (
                    stats.wasserstein_distance(*[points[:, 0]] * 2, rows[i], rows[j]) <= allowed * apart[i, j] + 1e-12
                )


def test_finite_chains_solved_by_hand():
    flip = mg.process("finite", matrix=[[0.9, 0.1], [0.2, 0.8]])
    assert (flip.constants.coupling.value, flip.kappa) == pytest.approx((1, 0.7), abs=1e-9)
    assert flip.constants.reversible
    assert flip.started_at(flip.worst_start()).start_distance() == pytest.approx(2 / 3)
    cycle = mg.process("finite", matrix=[[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]])
    assert cycle.kappa == pytest.approx(0.5)
    assert not cycle.constants.reversible
    # No single step contracts here, though two steps forget everything.
    shift = mg.process("finite", matrix=[[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]] * 2)
    assert mg.distance_bound(shift, 4096).value < 0.2


@pytest.mark.parametrize(("name", "parameters"), [*CONTINUOUS, ("copula-ar", {}), ("finite", {})])
def test_one_step_is_sub_gaussian_and_log_sobolev_as_stated(name, parameters):
    process, tilts = mg.process(name, **parameters), np.array([-30, -10, -3, -0.1, 0.1, 3, 10, 30])[:, None]
    proxy, log_sobolev, largest = process.constants.variance_proxy.value, process.constants.log_sobolev, 0.0
    for start in (0.25, 0.5) if name == "copula-ar" else (0, 0.25, 0.5, 1):
        rule = process.started_at(np.array([start], dtype=float)).law(1).quadrature(64)
        x, weights = rule.points[:, 0], rule.weights
        state = ndtri(x) if name == "copula-ar" else x
        for f in (state, np.abs(state - start), np.sin(np.pi * (state - 0.5)) / np.pi):
            log_moments = logsumexp(tilts * (f - weights @ f), b=weights, axis=1)
            largest = max(largest, (2 * log_moments / tilts[:, 0] ** 2).max())
        if log_sobolev:  # for f² = exp(λ sin πy), with y = x − 1/2
            square = np.exp(tilts * np.sin(np.pi * (x - 0.5)))
            entropy = square * np.log(square / (square @ weights)[:, None]) @ weights
            energy = square * (tilts * np.pi * np.cos(np.pi * (x - 0.5)) / 2) ** 2 @ weights
            assert (entropy <= log_sobolev.value * energy).all()
    assert proxy / 5 < largest <= proxy * (1 + 1e-6)


@pytest.mark.parametrize(("name", "parameters"), [*CONTINUOUS, ("finite", {})])
def test_reversibility_is_stated_truly(name, parameters):
    process = mg.process(name, **parameters)
    rule = process.law(math.inf, 2).quadrature(128)
    x, y = (rule.points - 0.5).T
    assert (abs(rule.weights @ (x * y**3 - y * x**3)) < 1e-10) == process.constants.reversible


@pytest.mark.parametrize(("name", "parameters"), [*CONTINUOUS, ("rotation", {})])
def test_start_distance_and_the_worst_start(name, parameters):
    process = mg.process(name, dim=2, **parameters)
    draws = process.law().sample(50_000, np.random.default_rng(0))
    worst = process.started_at(process.worst_start()).start_distance()
    for start in ([0, 0], [1, 1], [0.3, 0.6]):
        stated, measured = process.started_at(np.array(start)).start_distance(), np.abs(draws - start).sum(1).mean()
        assert measured - 0.012 < stated <= worst + 1e-12
        assert stated < measured + 0.012 or (name, start) == ("tanh-ar", [0.3, 0.6])


def test_a_latent_state_strays_no_more_often_than_stated():
    process, draws = mg.process("copula-ar", a=0.9, start=1e-4), np.random.default_rng(0).standard_normal(10**5)
    assert process.start_distance() == pytest.approx(np.abs(draws - ndtri(1e-4)).mean(), abs=0.02)
    ends = [process.started_at(path[-1]).start_distance() for path in process.simulate(3, 500)]
    assert np.quantile(ends, 0.9) < process.likely_distance(3, math.log(0.1)) < 2 * np.quantile(ends, 0.9)
    # The bound given the path must cover the far ends too.
    assert mg.distance_bound(process, 3, 3, future="conditional").transient > max(ends) * stats.norm.pdf(0)
