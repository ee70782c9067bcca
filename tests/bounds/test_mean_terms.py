"""The two mean terms that use the stationary law itself: smoothing by a heat kernel, and a finite chain's atoms."""

import math

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import eval_jacobi

import markovgen as mg
from markovgen.bounds.atom_distance import atom_mean_bound
from markovgen.bounds.smoothing import Diffusion, smoothed_mean_bound
from markovgen.common.windows import window_points
from markovgen.distances.transport import transport_cost
from simulators.transitions.lines import beta_rule

CYCLE = [[0.2, 0.8, 0], [0, 0.2, 0.8], [0.8, 0, 0.2]]
WITH_A_TRANSIENT_STATE = [[0.5, 0.25, 0.25], [0, 0.7, 0.3], [0, 0.4, 0.6]]


@pytest.mark.parametrize("name", ["sin-bm", "reflected-bm", "copula-ar", "iid"])
def test_in_four_dimensions_the_bound_is_under_half_of_that_without_smoothing(name, monkeypatch):
    process = mg.process(name, dim=4)
    smoothed = mg.distance_bound(process, 4096)
    monkeypatch.setattr("markovgen.bounds.distance.smoothed_mean_bound", lambda *_, **__: math.inf)
    assert smoothed.value < mg.distance_bound(process, 4096).value / 2
    assert smoothed.kind == "proved"


@pytest.mark.parametrize(
    ("beta", "shares_modes"), [((0.5, 0.5), True), ((1, 1), False), ((2, 3), True), ((0.3, 0.4), False)]
)
def test_the_smoothed_term_is_just_above_a_plain_sum(beta, shares_modes):
    n, kappa = 500, 0.6
    diffusion = Diffusion.keeping(*beta)
    k = np.arange(400.0)
    rates = np.add.outer(k * (k + diffusion.shift), k * (k + diffusion.shift)).ravel()[1:]
    eigenvalues = kappa ** (rates / diffusion.slowest_rate) if shares_modes else kappa
    terms = (1 + eigenvalues) / (1 - eigenvalues) / rates

    def bound(log_time):
        time = np.exp(log_time)
        return 2 * diffusion.distances(time) + math.sqrt(2 * diffusion.energy * (terms @ np.exp(-2 * time * rates)) / n)

    plain = optimize.minimize_scalar(bound, bounds=(math.log(2e-5), 0), method="bounded").fun
    assert plain * (1 - 1e-3) <= smoothed_mean_bound(n, 2, beta, kappa, shares_modes=shares_modes) <= plain * 1.01


@pytest.mark.parametrize(
    ("beta", "state"), [((0.5, 0.5), lambda t: np.sin(t / 2) ** 2), ((1, 1), lambda t: t / math.pi)]
)
@pytest.mark.parametrize("time", [1e-4, 0.1])
def test_a_brownian_angle_moves_no_further_than_stated(beta, state, time):
    angles = math.pi * (np.arange(500) + 0.5) / 500
    noise = stats.norm.ppf((np.arange(500) + 0.5) / 500)
    later = np.arccos(np.cos(angles[:, None] + math.sqrt(2 * time) * noise))
    moved = np.abs(state(later) - state(angles)[:, None]).mean()
    assert 0.85 < moved / Diffusion.keeping(*beta).distances(np.array(time)) <= 1


@pytest.mark.parametrize(("a", "b"), [(2, 2), (0.3, 4)])
def test_the_gibbs_sampler_has_the_diffusions_modes_and_the_stated_eigenvalues(a, b):
    process = mg.process("gibbs-beta", a=a, b=b, start=0.9)
    diffusion = Diffusion.keeping(a, b)
    step = process.law(1).quadrature(32)
    for k in range(1, 13):
        eigenvalue = step.weights @ eval_jacobi(k, b - 1, a - 1, 2 * step.points[:, 0] - 1)
        eigenvalue /= eval_jacobi(k, b - 1, a - 1, 0.8)
        assert -1e-12 <= eigenvalue <= process.kappa ** (k * (k + diffusion.shift) / diffusion.slowest_rate) + 1e-12
    x, weights = beta_rule(a, b, 4)
    assert (diffusion.energy, diffusion.variance) == pytest.approx((weights @ (x - x * x), stats.beta.var(a, b)))


@pytest.mark.parametrize("name", ["sin-bm", "reflected-bm", "copula-ar", "gibbs-beta"])
def test_the_mean_term_in_three_dimensions_covers_transport_to_a_sample(name):
    """By convexity, the distance to a sample of the law is on average no less than that to the law."""
    process = mg.process(name, dim=3)
    rng = np.random.default_rng(0)
    costs = [transport_cost(path, process.law().sample(1024, rng)) for path in process.simulate(256, 4)]
    bound = mg.distance_bound(process, 256)
    assert np.mean(costs) < bound.start + bound.mean < 2.5 * np.mean(costs)


@pytest.mark.parametrize(
    ("parameters", "window", "slack"),
    [
        ({}, 1, 1.5),
        ({"dim": 4}, 1, 1.7),
        ({}, 3, 2.5),
        ({"matrix": CYCLE, "dim": 2}, 2, 2),
        ({"matrix": WITH_A_TRANSIENT_STATE, "start": 1}, 1, 1.4),
    ],
)
def test_the_atoms_term_is_just_above_the_mean_of_exact_transport(parameters, window, slack):
    process = mg.process("finite", **parameters)
    atoms = process.law(math.inf, window).atoms()
    costs = []
    for path in window_points(process.simulate(1100, 200)[:, 100:], window):
        points, counts = np.unique(path, axis=0, return_counts=True)
        costs.append(transport_cost(points, atoms.points, counts / counts.sum(), atoms.weights))
    bound = mg.distance_bound(process, 1000, window=window)
    assert np.mean(costs) < bound.mean < slack * np.mean(costs)
    assert bound.kind == "numerical"


def test_two_states_match_the_closed_form():
    leave, back, n = 0.1, 0.3, 10**10
    process = mg.process("finite", matrix=[[1 - leave, leave], [back, 1 - back]], points=[0.2, 0.7])
    variance = leave * back * (2 - leave - back) / (leave + back) ** 3
    assert atom_mean_bound(process.finite_chain, 1, n) == pytest.approx(0.5 * math.sqrt(variance / n), rel=1e-4)
    assert atom_mean_bound(process.finite_chain, 11, n) == math.inf


@pytest.mark.parametrize("name", ["finite", "sin-bm"])
def test_a_claimed_kappa_gets_nothing_from_the_true_step(name):
    process = mg.process(name, dim=4)
    assert (
        mg.distance_bound(process, 4096, assume_kappa=process.kappa).mean > 1.3 * mg.distance_bound(process, 4096).mean
    )
