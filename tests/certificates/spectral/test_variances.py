"""The steps of the proof that involve no chance, on real paths: given the martingales, each inequality must hold.

Means under one step come from the laws' own quadrature rules, and not from the stated step.
"""

import functools
import math

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebval, chebval2d, chebvander
from scipy.special import ndtri

import markovgen as mg
from markovgen.certificates.spectral.averages import product_average
from markovgen.certificates.spectral.modes import chain_modes
from markovgen.certificates.spectral.operator import Operator
from markovgen.certificates.spectral.poisson_event import average_newest
from markovgen.certificates.spectral.series import Domain, leading_rows
from markovgen.certificates.spectral.solutions import solve

N = 300
MODES = 13  # those of the first two bands
CHAINS = [
    ("sin-bm", 0.0),
    ("reflected-bm", 0.9),
    ("gibbs-beta", 0.0),
    ("tanh-ar", 1.0),
    ("double-well", 0.5),
    ("copula-ar", 0.5),
]


@functools.cache
def walk(name, start):
    """The states X_0..X_N as inputs of the closed series, and a quadrature rule for the step from each but the last."""
    process = mg.process(name, start=start)
    x = np.r_[start, process.simulate(N)[0, :, 0]]
    rules = [process.conditional_law(np.array([[state]]), 1).quadrature(192) for state in x[:-1]]
    u = ndtri(x) / 6.5 if name == "copula-ar" else 2 * x - 1
    following = np.array([2 * rule.points[:, 0] - 1 for rule in rules])
    return process, u, following, np.array([rule.weights for rule in rules])


def observed_drifts(chain, u):
    """The largest partial sum of each ψ_k − Pψ_k along X_0..X_{N−1}, over N."""
    modes = chain.closed
    at_states = chebvander(u[:-1], modes.count - 1)
    means = modes.basis.rows @ chain.operator.step.matrix
    differences = at_states @ modes.basis.rows.T - at_states[:, : means.shape[1]] @ means.T
    return np.abs(differences.cumsum(axis=0)).max(axis=0) / N


def step_moments(modes, following, weights):
    """For each state, the means of the ψ_k and of their products."""
    values = np.moveaxis(chebval(following, leading_rows(modes.basis.rows, MODES).T), 0, 1)
    return np.einsum("nkq,nq->nk", values, weights), (values * weights[:, None]) @ values.transpose(0, 2, 1)


@pytest.mark.parametrize(("name", "start"), CHAINS)
def test_the_variances_along_a_path_are_within_their_bounds_and_not_far_below(name, start):
    process, u, following, weights = walk(name, start)
    chain = chain_modes(process.chebyshev_step(1e-9), 1)
    modes = chain.entering or chain.closed
    drifts = observed_drifts(chain, u)
    means, products = step_moments(modes, following, weights)
    covariance = (products - means[:, :, None] * means[:, None]).mean(axis=0)

    bounds = modes.variances.given(drifts).means[1:MODES]
    assert (covariance.diagonal()[1:] <= bounds + 1e-6).all()
    assert np.median(covariance.diagonal()[1:] / bounds) > 0.5
    assert (np.abs(means).max(axis=0) <= modes.mean_heights[:MODES] + 1e-6).all()
    for norms, matrix in ((modes.covariance_norms, covariance), (modes.product_norms, products.mean(axis=0))):
        assert 0.25 < np.linalg.eigvalsh(matrix)[-1] / norms.given(drifts)[1] <= 1 + 1e-6
    assert np.linalg.eigvalsh(products).max() <= modes.product_norms.peaks[1] * (1 + 1e-6)


@pytest.mark.parametrize(("name", "start"), CHAINS[1:3])
def test_the_variances_of_a_windows_modes_are_within_their_bounds(name, start):
    process, u, following, weights = walk(name, start)
    chain = chain_modes(process.chebyshev_step(0), 2)
    modes = chain.closed
    drifts = observed_drifts(chain, u)
    means, products = step_moments(modes, following, weights)
    variances = products.diagonal(axis1=1, axis2=2) - means**2
    along_the_path = chebval(u[:-1], modes.basis.rows[:MODES].T) ** 2 @ variances / N
    bounds = product_average([modes.own_squares.given(drifts), modes.variances.given(drifts)], (MODES, MODES))
    ratios = along_the_path[:, 1:] / bounds[:, 1:]
    assert np.median(ratios) > 0.3
    assert ratios.max() <= 1


@pytest.mark.parametrize(("name", "start"), CHAINS[:5])
def test_the_poisson_equation_is_solved_to_within_its_stated_residual(name, start):
    process, u, following, weights = walk(name, start)
    chain = chain_modes(process.chebyshev_step(0), 1)
    loss = np.random.default_rng(0).normal(size=20)
    solution = solve(chain, loss)
    h, _ = chain.closed.basis.combine(solution.weights)
    stepped = (chebval(following, h) * weights).sum(axis=1)
    law = process.law().quadrature(256)
    stationary_mean = law.weights @ chebval(2 * law.points[:, 0] - 1, loss)
    residuals = chebval(u[:-1], loss) - stationary_mean - chebval(u[:-1], h) + stepped
    assert np.abs(residuals).max() <= solution.residual + 1e-9 < 1e-4
    assert np.ptp(stepped) <= solution.ends


@pytest.mark.parametrize("name", ["reflected-bm", "gibbs-beta", "double-well"])
@pytest.mark.parametrize("steps", [0, 1, 6, 10**9])
def test_the_mean_some_steps_ahead_is_that_of_the_law(name, steps):
    process = mg.process(name, dim=2, start=[0.1, 0.8])
    loss = np.random.default_rng(0).normal(size=(7, 5))
    later, error = Operator(process.chebyshev_step(0)).ahead(loss, steps)
    law = process.law(steps).quadrature(96)
    truth = law.weights @ chebval2d(*(2 * law.points.T - 1), loss)
    assert abs(chebval2d(-0.8, 0.6, later) - truth) <= error + 1e-11 < 1e-4


@pytest.mark.parametrize("name", ["sin-bm", "gibbs-beta"])
@pytest.mark.parametrize("shape", [(3, 4, 9), (2, 9, 4), (2, 1, 5), (3, 5, 1)])
def test_averaging_over_the_newest_state_matches_a_quadrature(name, shape):
    process = mg.process(name)
    rng = np.random.default_rng(0)
    older, last = rng.random(2)
    rule = process.conditional_law(np.array([[last]]), 1).quadrature(128)
    loss = rng.normal(size=shape)
    values = np.polynomial.chebyshev.chebgrid3d(2 * older - 1, 2 * last - 1, 2 * rule.points[:, 0] - 1, loss)
    averaged, error = average_newest(chain_modes(process.chebyshev_step(0), 2).closed, loss)
    assert abs(chebval2d(2 * older - 1, 2 * last - 1, averaged) - rule.weights @ values) <= error < 1e-7


@pytest.mark.parametrize("terms", [1, 2, 17, 64, 65])
def test_a_peak_between_the_nodes_is_not_missed(terms):
    series = np.random.default_rng(terms).normal(size=(50, terms))
    dense = np.abs(chebval(np.cos(np.linspace(0, math.pi, 5001)), series.T)).max(axis=1)
    peaks = Domain().peaks(series)
    assert (dense <= peaks * (1 + 1e-12)).all()
    assert (peaks <= 1.09 * dense).all()
