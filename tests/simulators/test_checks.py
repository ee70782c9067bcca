"""The checks pass on valid processes, and reject the controls and false claims."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import markovgen as mg
from markovgen.bounds.mean_distance import ModeVariance
from markovgen.distances.brackets import Distances
from markovgen.distances.line import LineDistance
from markovgen.runs.checks.paths import check_coverage, check_rate
from markovgen.runs.checks.transient import check_transient, transient_times
from markovgen.runs.records import Scenario, Transient
from markovgen.runs.stages.transients import measure_transients
from simulators import PROCESSES

CONTROLS = ["sigmoid-bm", "rotation", "fgn"]
VALID = [name for name, kind in PROCESSES.items() if kind.free_dim and name not in CONTROLS]


def transient(process, kappa=None):
    kappa = process.kappa if kappa is None else kappa
    return check_transient(measure_transients(process, kappa), kappa)


def w1(process, n, paths):
    found = LineDistance(process.law().marginals()[0], n)(process.simulate(n, paths, stream=(n,))[..., 0])
    return Distances(found, found, found, "numerical")


def coverage(process, n, found):
    scenario = Scenario(n, math.inf, 1, "marginal")
    return check_coverage({scenario: found}, {scenario: mg.distance_bound(process, n).value}, 1, 0.05).verdict


def test_coverage_passes_and_the_median_bound_is_within_five_times_the_quantile():
    ratios = []
    for process in map(mg.process, VALID):
        found = w1(process, 4096, 200)
        assert coverage(process, 4096, found) == "pass"
        ratios.append(mg.distance_bound(process, 4096).value / np.quantile(found.value, 0.95))
    assert min(ratios) > 1
    assert np.median(ratios) <= 5


@pytest.mark.parametrize(("name", "dim"), [*[(name, 1) for name in VALID], ("finite", 3), ("tanh-ar", 4), ("iid", 2)])
def test_transient_passes_on_the_true_kappa_and_fails_on_a_smaller_one(name, dim):
    process = mg.process(name, dim=dim)
    assert transient(process).verdict == "pass"
    if process.kappa:
        assert transient(process, 0.9 * process.kappa).verdict == "fail"


def test_coupled_paths_bracket_the_distance_that_the_grid_gives():
    process = mg.process("tanh-ar", dim=2, a=0.5)
    own, worst = measure_transients(process, process.kappa)
    assert (worst.exact, worst.kind) == (False, "estimated")
    assert check_transient([own, worst], process.kappa).verdict == "pass"
    # From a corner the copies stay in order, so the two ends meet.
    assert (np.abs(np.subtract(worst.upper, worst.w1)) <= worst.error).all()
    assert (np.array(own.w1) <= np.add(own.upper, own.error)).all()


@given(st.integers(0, 10**6), st.integers(2, 8), st.integers(1, 2), st.sampled_from([0.1, 1.0]), st.floats(0, 0.99))
def test_transient_passes_on_any_finite_chain(seed, size, dim, evenness, lazy):
    rows = 0.999 * np.random.default_rng(seed).dirichlet(np.full(size, evenness), size) + 0.001 / size
    assert transient(mg.process("finite", dim=dim, matrix=lazy * np.eye(size) + (1 - lazy) * rows)).verdict == "pass"


def test_transient_allows_for_a_laws_error_and_no_more():
    t = transient_times(0.5)
    bound = 0.5 * 0.5 ** np.array(t)
    noisy = Transient("a start", t, tuple(bound + 1e-3), tuple(bound), True, error=(2e-3,) * len(t))

    def verdict(**changes):
        return check_transient([replace(noisy, **changes)], 0.5).verdict

    assert verdict() == "pass"
    assert verdict(error=()) == "fail"
    assert verdict(w1=tuple(1.05 * bound)) == "fail"
    assert verdict(w1=tuple(0.2 * 0.6 ** np.array(t))) == "fail"  # within the error of the bound, but too slow
    assert verdict(error=(0.1,) * len(t)) == "inconclusive"
    assert verdict(exact=False) == "inconclusive"
    assert verdict(exact=False, upper=tuple(bound + 1e-3)) == "pass"
    assert verdict(exact=False, upper=tuple(2 * bound)) == "inconclusive"


@pytest.mark.parametrize("name", CONTROLS)
def test_a_control_is_labelled_and_rejected(name):
    process = mg.process(name)
    assert mg.distance_bound(process, 1024).kind == "assumed"
    assert process.breaks
    assert transient(process).verdict == "fail"


@pytest.mark.parametrize("name", ["sigmoid-bm", "fgn"])
def test_paths_that_settle_too_slowly_fail_rate_and_coverage(name):
    process = mg.process(name)
    found = {n: w1(process, n, 200) for n in (256, 4096)}
    assert check_rate({1: found}, process.kappa, 1).verdict == "fail"
    assert coverage(process, 4096, found[4096]) == "fail"


def test_fgn_fails_rate_where_its_markov_lookalike_passes():
    process = mg.process("copula-ar", a=mg.process("fgn").kappa)
    assert mg.distance_bound(process, 4096).value == mg.distance_bound(mg.process("fgn"), 4096).value
    assert check_rate({1: {n: w1(process, n, 400) for n in (256, 4096)}}, process.kappa, 1).verdict == "pass"


def test_mode_variances_hold_for_a_chain_that_is_not_reversible():
    """A shift register: its eigenvalues other than 1 are all 0, so they say nothing of its six steps of memory."""
    size = 64
    matrix = np.zeros((size, size))
    for state in range(size):
        matrix[state, [state // 2, state // 2 + size // 2]] = 0.5
    process = mg.process("finite", matrix=matrix)
    constants, x = process.constants, np.arange(size) / (size - 1)
    assert not constants.reversible
    spread = constants.coupling.value * math.sqrt(constants.variance_proxy.value / (1 - process.kappa**2))
    degrees = np.arange(1.0, 200)
    modes = math.sqrt(2) * np.cos(np.outer(np.arccos(2 * x - 1), degrees))
    modes -= modes.mean(axis=0)
    ahead = sum(np.linalg.matrix_power(matrix, n) for n in range(1, 8)) @ modes
    exact = (modes**2 + 2 * modes * ahead).mean(axis=0)
    variance = ModeVariance(process.kappa, 1, 1, 1.0, None, spread)
    assert (exact <= np.exp(variance.log(degrees[:, None], np.ones(199), degrees))).all()


@pytest.mark.parametrize("kappa", [0.0, 0.3, 0.99])
def test_the_covariance_series_is_summed_exactly(kappa):
    top = np.array([1.0, 7.0, 1e9])
    terms = np.minimum(1, np.outer(2 * top**2 * 0.2 * (1 + kappa), kappa ** np.arange(1, 20_000)))
    found = ModeVariance(kappa, 1, 2, 1.0, None, 0.2).log(top[:, None], np.full(3, 2), top)
    np.testing.assert_allclose(np.exp(found), 4 * (3 + 2 * terms.sum(axis=1)), rtol=1e-12)


@settings(max_examples=10)
@given(st.sampled_from(list(PROCESSES)), st.integers(1, 4), st.integers(1, 3), st.integers(1, 4), st.integers(3, 10**9))
def test_the_bound_exists_everywhere_and_moves_the_right_way(name, dim, window, s, n):
    process = mg.process(name, dim=dim) if PROCESSES[name].free_dim else mg.process(name, symbols=2, order=1)

    def bound(n=n, s=s, **options):
        return mg.distance_bound(process, n, s=s, window=window, **options).value

    assert 0 < bound(4 * n) < bound() < bound(delta=0.001) < math.inf
    assert bound(s=s + 1) <= bound() <= bound(t=n)
    if process.markov:
        assert bound(t=n) <= bound(t=n, future="conditional")
