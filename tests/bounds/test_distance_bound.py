import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import markovgen as mg
from markovgen.bounds.mean_distance import lebesgue_bound
from markovgen.distances.line import LineDistance
from simulators import PROCESSES


def test_the_terms_match_their_closed_forms():
    n, kappa = 1024, math.exp(-0.5)
    bound = mg.distance_bound(mg.process("sin-bm", start=0), n, t=3, variance_aware=False)
    k = np.arange(1.0, 10**6)
    assert bound.transient == pytest.approx(kappa**3 / 2)
    assert bound.start == pytest.approx(kappa / 2 / (n * (1 - kappa)))
    series = math.sqrt((1 / np.tanh(k * k / 4) / (8 * k * k)).sum() / n)
    assert series <= bound.mean <= 1.0001 * series
    assert bound.concentration == pytest.approx(math.sqrt(math.log(20) / 2 / n) / (1 - kappa))
    assert bound.value == pytest.approx(bound.transient + bound.start + bound.mean + bound.concentration)
    c = 1 - kappa
    assert bound.paper == pytest.approx(
        kappa**3 + math.sqrt(2 * math.log(20) / n) + math.log(c * n) ** (1 / 3) / (c * 32)
    )
    assert (bound.kind, bound.vacuous) == ("proved", False)


def test_the_variance_aware_terms_match_their_closed_forms():
    n, kappa, k = 1024, math.exp(-0.5), np.arange(1.0, 10**6)

    def root(variance, reach, odds):
        """Where Bernstein's exponent reaches the odds."""
        return optimize.brentq(lambda r: n * r * r / (2 * (variance + reach * r / 3)) - odds, 0, 10)

    eigenvalues = kappa ** (k * k)
    weights = 1 / (8 * k * k * (1 - eigenvalues) ** 2)
    reach, ends = (math.sqrt(2 * weights @ size**2) for size in (1 + eigenvalues, 2 * eigenvalues))
    whole = root(weights @ (1 - eigenvalues**4), reach, math.log(40)) + ends / n
    bound = mg.distance_bound(mg.process("sin-bm"), n, t=3)
    assert whole <= bound.value - bound.transient <= whole * (1 + 1e-6)
    assert bound.value == pytest.approx(bound.transient + bound.start + bound.mean + bound.concentration)
    plane = mg.distance_bound(mg.process("sin-bm", dim=2), n + 1, window=2)
    assert plane.concentration == pytest.approx(2 / (1 - kappa) * root((1 - kappa**4) / 4, 2, math.log(20)))


def line_distances(process, n, paths):
    return LineDistance(process.law().marginals()[0], n)(process.simulate(n, paths, stream=(n,))[..., 0])


@pytest.mark.parametrize("n", [1024, 4096, 16384])
def test_the_bound_for_sin_bm_is_within_twice_the_true_quantile(n):
    process = mg.process("sin-bm")
    ranked = np.sort(line_distances(process, n, 2000))
    low, high = ranked[stats.binom.ppf([1e-2, 1 - 1e-4], 2000, 0.95).astype(int)]
    assert high < mg.distance_bound(process, n).value < 2 * low
    assert mg.distance_bound(process, n, variance_aware=False).value > 2 * high


@pytest.mark.parametrize("name", ["sin-bm", "reflected-bm", "tanh-ar", "copula-ar", "gibbs-beta", "iid"])
@pytest.mark.parametrize("n", [16, 512])
def test_every_quantile_is_covered_from_a_corner(name, n):
    process = mg.process(name, start=0.001)
    distances = line_distances(process, n, 2000)
    assert distances.mean() < (bound := mg.distance_bound(process, n)).start + bound.mean
    for delta in (0.9, 0.3, 0.05, 0.005):
        assert np.mean(distances > mg.distance_bound(process, n, delta=delta).value) <= delta


def test_a_false_kappa_is_not_propped_up_by_the_true_variances():
    process = mg.process("sin-bm", sigma=0.1)
    assert np.mean(line_distances(process, 4096, 100) > mg.distance_bound(process, 4096, assume_kappa=0.5).value) > 0.5


@given(
    st.sampled_from(list(PROCESSES)), st.integers(1, 2), st.integers(1, 2), st.integers(2, 10**9), st.floats(1e-9, 1)
)
def test_the_variance_aware_bound_is_never_the_larger(name, dim, window, n, delta):
    process = mg.process(name, dim=dim if PROCESSES[name].free_dim else 2)
    new, old = (
        mg.distance_bound(process, n, delta=delta, window=window, variance_aware=aware) for aware in (True, False)
    )
    assert new.value <= old.value
    assert new.concentration >= 0
    assert new.value == pytest.approx(new.start + new.mean + new.concentration)


def test_the_mean_term_in_two_dimensions_matches_a_plain_sum():
    n, k = 64, np.arange(1500.0)
    squares = np.add.outer(k * k, k * k)
    squares[0, 0] = np.inf
    sums = (1 / np.tanh(squares / 4) / (4 * squares)).cumsum(0).cumsum(1).diagonal()
    plain = (np.sqrt(sums / n) + 4 * np.sin(np.pi / (2 * k + 4)))[1:].min()
    bound = mg.distance_bound(mg.process("sin-bm", dim=2), n, variance_aware=False)
    assert plain * (1 - 1e-3) <= bound.mean <= plain * 1.05


@pytest.mark.parametrize("sigma", [0.3, 1.0, 5.0])
def test_the_bound_covers_w1_measured_by_scipy(sigma):
    process, n = mg.process("sin-bm", sigma=sigma), 512
    law = stats.arcsine.ppf((np.arange(4096) + 0.5) / 4096)
    w1 = np.array([stats.wasserstein_distance(path[:, 0], law) for path in process.simulate(n, 300)])
    bound = mg.distance_bound(process, n)
    assert w1.mean() < bound.mean < 1.5 * w1.mean()
    assert np.quantile(w1, 0.95) < bound.value < 4 * np.quantile(w1, 0.95)


def test_a_windows_modes_vary_more_than_products_of_eigenvalues_say_and_less_than_the_bound_says():
    process, n = mg.process("sin-bm"), 2000
    modes = math.sqrt(2) * (2 * process.simulate(n + 1, 1500)[..., 0] - 1)
    measured = n * (modes[:, 1:] * modes[:, :-1]).mean(axis=1).var()
    kappa = process.kappa
    assert measured < 2 * (3 + 2 * kappa / (1 - kappa))
    one, two = (mg.distance_bound(mg.process("sin-bm", dim=d), n, window=3 - d, variance_aware=False) for d in (2, 1))
    assert two.mean > one.mean
    assert two.concentration == pytest.approx(math.sqrt(2 * n / (n - 1)) * one.concentration)


@given(st.floats(0.05, 5), st.integers(1, 5), st.integers(1, 3), st.integers(3, 10**9), st.integers(1, 4))
def test_the_bound_falls_with_n_s_and_delta(sigma, dim, window, n, s):
    def value(n=n, s=s, delta=0.05):
        return mg.distance_bound(mg.process("sin-bm", dim=dim, sigma=sigma), n, s=s, delta=delta, window=window).value

    assert 0 < max(value(n=2 * n), value(s=s + 1), value(delta=0.1)) <= value() * (1 + 1e-12) < math.inf


def test_the_conditional_transient_runs_from_the_end_of_the_path():
    process = mg.process("sin-bm")
    bound = mg.distance_bound(process, 100, t=101, window=3, future="conditional")
    assert bound.transient == pytest.approx((process.kappa + 2) / 2)


def test_an_assumed_kappa_is_labelled_and_a_slow_chain_is_vacuous():
    slow = mg.process("sin-bm", sigma=0.1)
    assumed, true = mg.distance_bound(slow, 100, assume_kappa=0.5), mg.distance_bound(slow, 100)
    assert (assumed.kind, assumed.vacuous) == ("assumed", False)
    assert assumed.mean == pytest.approx(math.sqrt(3 * math.pi**2 / 48 / 100), rel=1e-4)
    assert (true.vacuous, true.paper) == (True, None)


def test_the_lebesgue_bound_is_just_above_fejers_formula():
    for k in itertools.chain(range(1, 40), [1000]):
        j = np.arange(1, k + 1)
        exact = 1 / (2 * k + 1) + 2 / np.pi * (np.tan(j * np.pi / (2 * k + 1)) / j).sum()
        assert exact <= lebesgue_bound(np.array(k)) <= exact + 0.011


@pytest.mark.parametrize(
    "arguments",
    [
        {"n": 0},
        {"s": 0},
        {"delta": 0},
        {"delta": math.nan},
        {"t": -1},
        {"assume_kappa": 1},
        {"variance_aware": "no"},
        {"future": "conditional", "t": 5},
    ],
)
def test_bad_arguments_are_refused(arguments):
    with pytest.raises(mg.InputError):
        mg.distance_bound(mg.process("sin-bm"), **{"n": 100, **arguments})
