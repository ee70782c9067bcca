"""From an event and an enclosure to a certificate and a path length."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import chebyshev

import markovgen as mg
from markovgen.certificates.spectral.constants_event import ConstantsEvent
from markovgen.certificates.spectral.event import path_event, path_length
from markovgen.certificates.spectral.poisson_event import PoissonEvent
from simulators import PROCESSES

WIGGLE = np.r_[1.0, np.zeros(19), 1.0]  # 1 + T_20, whose slope is 800


def test_one_mode_of_sin_bm_matches_its_closed_form(enclosure_of):
    """On a long path its variance is the stationary one, (1 − λ²)/2, and its martingale is all but normal."""
    n = 10**10
    eigenvalue = math.exp(-0.5)
    odds = math.log(2 / (0.05 * 0.75 * 0.4 * 0.1))  # the spectral route's share, the single modes', and this mode's
    stationary = 3 * math.sqrt((1 - eigenvalue**2) * odds / n) / (1 - eigenvalue)
    event = path_event(mg.process("sin-bm", start=0), n, t=20)
    bound = event.certify(enclosure_of([5, -3], remainder=1e-4)).spectral
    assert stationary <= bound - 3 * eigenvalue**20 - 1e-4 <= stationary * (1 + 1e-3)


def test_a_fast_mode_does_not_pay_for_the_slowest(enclosure_of):
    """At σ = 0.1 the slowest mode's average has 40 times the variance that it has under independent draws."""
    slow, independent = (
        path_event(process, 10**6).certify(enclosure_of(WIGGLE)).spectral
        for process in (mg.process("reflected-bm", sigma=0.1), mg.process("iid"))
    )
    assert independent < slow < 2 * independent
    assumed = path_event(mg.process("reflected-bm", sigma=0.1), 10**6, assume_kappa=math.exp(-(math.pi**2) / 200))
    assert assumed.certify(enclosure_of(WIGGLE)).spectral > 3 * slow


def test_a_mode_too_slow_for_the_path_is_bounded_by_its_height(enclosure_of):
    event = path_event(mg.process("sin-bm", sigma=0.01), 100)
    assert event.certify(enclosure_of([0, 1])).spectral == pytest.approx(1, rel=1e-4)


def test_the_least_route_is_taken_and_named(enclosure_of):
    event = path_event(mg.process("sin-bm"), 4096)
    wiggly = event.certify(enclosure_of(WIGGLE, norm=800, height=2))
    assert (wiggly.route, wiggly.value) == ("spectral", wiggly.spectral)
    assert wiggly.spectral < 0.06 < 30 < wiggly.by_norm
    flat = event.certify(enclosure_of([0, 1], remainder=1, norm=2, height=2))
    assert (flat.route, flat.value) == ("norm", flat.by_norm)
    steep = event.certify(enclosure_of(None, norm=800, height=2))
    assert (steep.route, steep.value, steep.spectral) == ("range", pytest.approx(2), None)
    assert event.certify_norm(2).value == flat.by_norm
    assert (event.certify_norm(math.inf).value, event.certify_norm(0).value) == (math.inf, 0)


@pytest.mark.parametrize(("dim", "spectral", "share"), [(3, True, 0.25), (3, False, 1), (4, True, 1)])
def test_the_norm_route_has_all_of_delta_only_when_it_is_alone(dim, spectral, share):
    process = mg.process("sin-bm", dim=dim)
    event = path_event(process, 1000, s=2, delta=0.1, spectral=spectral)
    assert event.certify_norm(3).value == pytest.approx(
        3 * mg.distance_bound(process, 1000, s=2, delta=0.1 * share).value, rel=2e-6
    )
    assert bool(event.polynomials) == (share < 1)


@pytest.mark.parametrize(
    ("name", "claim", "kind"),
    [("sin-bm", None, "proved"), ("sin-bm", 0.9, "assumed"), ("finite", None, "numerical"), ("fgn", None, "assumed")],
)
def test_a_certificate_has_the_label_of_the_constants(enclosure_of, name, claim, kind):
    assert path_event(mg.process(name), 100, assume_kappa=claim).certify(enclosure_of(WIGGLE)).kind == kind


def test_a_loss_that_peaks_where_the_path_seldom_goes_costs_less_than_its_height_suggests(enclosure_of):
    peak = chebyshev.chebinterpolate(lambda u: np.exp(-40 * (1 - u)), 40)
    process = mg.process("gibbs-beta")
    assumed = path_event(process, 16384, assume_kappa=process.kappa)
    from_constants = assumed.certify(enclosure_of(peak)).spectral
    assert from_constants < np.abs(peak) @ assumed.polynomials[0].radii(peak.shape) / 3
    assert path_event(process, 16384).certify(enclosure_of(peak)).spectral < from_constants / 2


@pytest.mark.parametrize(
    ("name", "parameters", "options", "events"),
    [
        ("sin-bm", {}, {}, [PoissonEvent]),
        ("reflected-bm", {}, {}, [PoissonEvent, ConstantsEvent]),
        ("reflected-bm", {}, {"assume_kappa": 0.5}, [ConstantsEvent]),
        ("reflected-bm", {"sigma": 0.001}, {}, [ConstantsEvent]),
        ("reflected-bm", {"sigma": 0.02, "dim": 3}, {}, [ConstantsEvent]),
        ("copula-ar", {}, {"window": 2}, [ConstantsEvent]),
        ("copula-ar", {}, {"delta": 1e-40}, [ConstantsEvent]),
        ("tanh-ar", {"dim": 2}, {}, [ConstantsEvent]),
        ("finite", {}, {"assume_kappa": 0.5}, [ConstantsEvent]),
    ],
)
def test_the_step_is_used_only_where_it_is_known(name, parameters, options, events):
    event = path_event(mg.process(name, **parameters), 1000, **options)
    assert [type(each) for each in event.polynomials] == events


def test_the_events_shares_and_the_chance_of_escape_add_up_to_delta():
    n = 10**7
    process = mg.process("copula-ar")
    poisson, constants = path_event(process, n, delta=0.08).polynomials
    escapes = (n + 1) * process.chebyshev_step(1e-9).escape
    assert escapes > 1e-4
    assert poisson.closed.delta + poisson.entering.delta + escapes + constants.delta == pytest.approx(0.06)


@pytest.mark.slow
@given(st.sampled_from(list(PROCESSES)), st.sampled_from([(1, 1), (2, 1), (1, 2), (1, 3)]), st.integers(3, 10**12))
def test_a_certificate_exists_everywhere_and_moves_the_right_way(spectral_bound, name, shape, n):
    if not PROCESSES[name].free_dim:
        shape = 2, 1
    process, window = mg.process(name, dim=shape[0]), shape[1]
    coefficients = np.random.default_rng(n).normal(size=(6,) * math.prod(shape))

    def bound(n=n, scale=1.0, **options):
        return spectral_bound(process, path_event(process, n, window=window, **options), scale * coefficients)

    usual = bound()
    assert 0 < bound(n + 1 + n // 100) <= usual <= min(bound(delta=0.01), bound(t=window)) < math.inf
    assert bound(scale=-1e-200) / 1e-200 == pytest.approx(usual)


@pytest.mark.parametrize("name", ["sin-bm", "iid", "tanh-ar"])
def test_a_constant_has_no_gap_and_a_broken_polynomial_gives_no_number(enclosure_of, name):
    event = path_event(mg.process(name), 100)
    assert [event.certify(enclosure_of(each)).value for each in ([7], [7, 0, 0])] == [0, 0]
    for coefficients, remainder in [([0, math.nan], 0), ([0, math.inf], 0), ([0, 1e308], 0), ([0, 1], math.inf)]:
        assert event.certify(enclosure_of(coefficients, remainder, height=2)).spectral is None


def test_threads_may_share_an_event(enclosure_of):
    losses = [enclosure_of(np.ones((size, size))) for size in range(2, 40)]
    one, other = (path_event(mg.process("sin-bm"), 500, window=2) for _ in range(2))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(one.certify, losses)) == list(map(other.certify, losses))


@pytest.mark.parametrize(("name", "window"), [("sin-bm", 1), ("sin-bm", 2), ("gibbs-beta", 1), ("tanh-ar", 1)])
def test_the_path_length_is_the_first_that_reaches_epsilon(enclosure_of, name, window):
    process = mg.process(name)
    loss = enclosure_of(WIGGLE.reshape(-1, *[1] * (window - 1)), remainder=1e-3, norm=800, height=2)
    n = path_length(process, loss, 0.01, window=window)
    shorter, enough = (path_event(process, each, window=window).certify(loss).value for each in (n - 1, n))
    assert enough <= 0.01 < shorter


def test_the_path_length_at_its_two_ends(enclosure_of):
    process, loss = mg.process("sin-bm"), enclosure_of(WIGGLE, remainder=1e-3, norm=800, height=2)
    assert path_length(process, loss, 2.5) == 1
    assert 10**12 < path_length(process, loss, 5e-4) < 10**15  # below the remainder, so by the norm route
    assert path_length(process, loss, 1e-6) is None


def test_bad_input_is_refused(enclosure_of):
    process, loss = mg.process("sin-bm"), enclosure_of(WIGGLE)
    for call, message in [
        (lambda: path_event("sin-bm", 100), "process must be"),
        (lambda: path_event(process, 100, delta=2), "delta must be"),
        (lambda: path_event(process, 100, window=2).certify(loss), "1 inputs but a window has 2"),
        (lambda: path_event(process, 100, s=3).certify(loss), "make one of order 3"),
        (lambda: path_event(process, 100).certify(enclosure_of(WIGGLE, height=math.nan)), "must be numbers"),
        (lambda: path_event(process, 100).certify_norm(math.nan), "norm must be"),
        (lambda: path_event(process, 100).certify_norm(1, -1), "loss_range must be"),
        (lambda: path_length(process, loss, 0), "epsilon must be"),
    ]:
        with pytest.raises(mg.InputError, match=message):
            call()
