import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy import stats

import markovgen as mg
from markovgen.audits.diagnostics.spectrum import spectrum
from markovgen.audits.ranges.outlook import outlook
from markovgen.audits.ranges.stationary import LossLaw, losses_needed

RUNS = 300


def interpolant_losses(x):
    order = np.argsort(x[:100])
    return (np.interp(x[100:-1], x[order], x[order + 1]) - x[101:]) ** 2


def too_few(held, coverage=0.93):
    """Whether a test at level 1e-4 rejects this coverage."""
    return stats.binom.cdf(held.sum(), len(held), coverage) < 1e-4


@pytest.mark.parametrize(("n", "horizon"), [(100, 100), (600, 20), (300, 1200)])
@pytest.mark.parametrize("losses_of", [np.square, interpolant_losses], ids=["underfitted", "overfitted"])
def test_it_holds_the_later_mean_at_near_the_ideal_width(ar, losses_of, n, horizon):
    losses = np.array([losses_of(x)[: n + horizon] for x in ar(0.85, n + horizon + 101, paths=RUNS)])
    earlier, later = losses[:, :n], losses[:, n:].mean(axis=1)
    ahead = outlook(earlier, horizon, 0.95)
    lower = ahead.stationary_lower
    upper = ahead.stationary_upper
    assert not too_few((ahead.lower <= later) & (later <= ahead.upper))
    assert not too_few((lower <= later) & (later <= upper))
    assert np.mean(upper - lower) <= 1.5 * np.ptp(np.quantile(later - earlier.mean(axis=1), [0.025, 0.975]))
    usual = abs(later - earlier.mean(axis=1)) <= 1.96 * earlier.std(axis=1) / np.sqrt(n)
    assert too_few(usual)


@pytest.mark.slow
def test_it_holds_for_a_long_autoregression_on_few_points(ar):
    held = []
    for x in ar(0.85, 320, paths=2000):
        spans = sliding_window_view(x, 41)
        weights = np.linalg.solve(spans[:80, :-1].T @ spans[:80, :-1], spans[:80, :-1].T @ spans[:80, -1])
        earlier, later = np.split((spans[80:] @ np.r_[weights, -1]) ** 2, 2)
        estimate, usual = mg.future_loss_range(earlier, 100), 1.96 * np.sqrt(spectrum(earlier).long_run_variance / 50)
        held.append([estimate.lower <= later.mean() <= estimate.upper, abs(later.mean() - earlier.mean()) <= usual])
    assert [too_few(each, 0.91) for each in np.transpose(held)] == [False, True]


@pytest.mark.parametrize("index", [0.5, 2.0])
def test_the_tail_index_is_that_of_a_pareto_law(index):
    losses = stats.pareto.ppf(np.arange(0.5, 40_000) / 40_000, 1 / index)
    assert LossLaw(np.array([losses, -losses])).tail_index == pytest.approx([index, index], rel=0.05)


@pytest.mark.parametrize("ones", [1, 2, 30])
def test_right_or_wrong_losses_have_no_tail(ones):
    assert LossLaw((np.arange(100) < ones).astype(float)[None]).tail_index == 0


@pytest.mark.parametrize("horizon", [1, 30, 20_000])
def test_it_nears_the_exact_range_for_squared_normal_errors(horizon):
    losses = np.random.default_rng(1).standard_normal(50_000) ** 2
    estimate = mg.future_loss_range(losses, horizon)
    exact = losses.mean() * stats.f.ppf([0.025, 0.975], horizon, len(losses))
    assert [estimate.lower, estimate.upper] == pytest.approx(exact, abs=0.08 * np.ptp(exact))


def test_the_variance_of_a_mean_matches_the_closed_form(ar):
    estimate, lags = spectrum(ar(0.8, 200_000)), np.arange(1, 10)
    assert estimate.long_run_variance == pytest.approx(25, rel=0.15)
    assert estimate.variance_of_mean(10) == pytest.approx((1 + 2 * (1 - lags / 10) @ 0.8**lags) / 3.6, rel=0.05)


def test_right_or_wrong_losses_keep_both_outcomes_in_a_one_step_range():
    estimate = mg.future_loss_range(np.random.default_rng(2).random(500) < 0.3, 1)
    assert estimate.lower == 0
    assert estimate.upper >= 1


def test_the_data_needed_give_the_width_asked_for():
    losses = np.random.default_rng(3).standard_normal(40_000) ** 2
    needed = losses_needed(losses, 0.1, 0.95)
    assert needed == pytest.approx(4 * 1.96**2 / 0.1**2, rel=0.35)  # the variance of χ² is 2, and there are two means
    assert losses_needed(losses, 0.1, 0.95, horizon=100) is None
    assert losses_needed(losses, 0.1, 0.95, horizon=10**6) < needed


@given(
    st.lists(st.floats(-1e300, 1e300) | st.sampled_from([0.0, 1.0]), min_size=10, max_size=60),
    st.sampled_from([1, 2, 50, 10**12]),
    st.sampled_from([0.01, 0.8, 0.95, 0.999]),
    st.booleans(),
)
@settings(max_examples=60)
def test_any_finite_losses_give_an_ordered_range(losses, horizon, level, drift):
    estimate = mg.future_loss_range(losses, horizon, level, drift=drift)
    assert estimate.lower <= estimate.upper
    assert estimate.lower >= 0 or min(losses) < 0


@given(st.integers(0, 100), st.sampled_from([1e-200, -1.0, 3.0, 1e200]), st.sampled_from([1, 10, 1000]))
def test_it_follows_a_change_of_units_and_widens_with_the_level(seed, unit, horizon):
    losses = np.random.default_rng(seed).exponential(size=200)
    plain, scaled = mg.future_loss_range(losses, horizon), mg.future_loss_range(unit * losses, horizon)
    assert sorted([scaled.lower / unit, scaled.upper / unit]) == pytest.approx([plain.lower, plain.upper])
    narrow = mg.future_loss_range(losses, horizon, 0.8)
    assert plain.lower <= narrow.lower < narrow.upper < plain.upper


@given(st.integers(0, 100), st.sampled_from([1e-200, 3.0, 1e200]), st.sampled_from([1, 10, 1000]))
def test_so_does_the_range_with_drift(seed, unit, horizon):
    losses = np.random.default_rng(seed).exponential(size=200) * np.linspace(1, 1 + seed % 5, 200)
    plain, scaled = (mg.future_loss_range(each, horizon, drift=True) for each in (losses, unit * losses))
    assert [scaled.lower / unit, scaled.upper / unit] == pytest.approx([plain.lower, plain.upper])
    narrow = mg.future_loss_range(losses, horizon, 0.8, drift=True)
    assert plain.lower <= narrow.lower < narrow.upper < plain.upper


def drifting_losses(ar, memory=0.99):
    """Squared errors whose log variance is an AR(1), or a random walk. Some move quickly, and some stand still."""
    speeds = np.linspace(0, 0.08, 1000)[:, None]
    return np.exp(speeds * ar(memory, 1000, seed=1, paths=1000)) * ar(0, 1000, paths=1000) ** 2


@pytest.mark.parametrize(("memory", "coverage"), [(0.99, 0.95), (1.0, 0.8)], ids=["it returns", "it never returns"])
def test_the_range_with_drift_holds_a_moving_level_far_more_often(ar, memory, coverage):
    """A level that never returns is the documented limit: the range then holds well under 95%."""
    earlier, later = np.split(drifting_losses(ar, memory), 2, axis=1)
    ahead = outlook(earlier, 500, 0.95)
    means = later.mean(axis=1)
    assert not too_few((ahead.lower <= means) & (means <= ahead.upper), coverage)
    assert too_few((ahead.stationary_lower <= means) & (means <= ahead.stationary_upper), coverage - 0.1)


def test_the_verdict_tells_a_good_guide_from_a_poor_one(ar):
    earlier, later = np.split(drifting_losses(ar, 1.0), 2, axis=1)
    verdicts = np.array(outlook(earlier, 500, 0.95).verdicts())
    off = np.abs(np.log(later.mean(axis=1) / earlier.mean(axis=1))) > np.log(1.5)
    assert np.mean(verdicts == "trust") > 0.2
    assert not too_few(~off[verdicts == "trust"], 0.7)
    assert not too_few(off[verdicts == "do not trust"], 0.6)
    assert too_few(~off, 0.7)  # so trusting every one fails


@pytest.mark.parametrize("horizon", [3, 20, 300])
def test_the_chance_is_not_understated_on_steady_losses(ar, horizon):
    """For independent squared normal errors, the later mean over the held-out one has an F law."""
    ratio = stats.f(horizon, 300)
    exact = ratio.cdf(1 / 1.5) + ratio.sf(1.5)
    chances = outlook(ar(0, 300, paths=RUNS) ** 2, horizon, 0.95).chance_off
    assert np.median(chances) > exact - min(0.02, exact / 10)
    assert np.median(chances) < exact + 0.15  # it allows for a movement that these losses do not have


def test_training_losses_count_by_their_movement_and_not_by_their_level(ar):
    steady, held_out = ar(0, 600, paths=2) ** 2
    moving = steady * np.exp(np.sin(np.arange(600) / 60))

    def chance(training):
        return outlook(held_out[None], 600, 0.95, training=training).chance_off[0]

    assert chance(moving) > 3 * chance(steady)
    assert chance(moving / 100) == pytest.approx(chance(moving))
    assert chance(moving[:100]) == chance(None)  # too few
    assert chance(moving * 1e-20) == chance(None)  # only rounding, as where the model interpolates


def test_the_allowance_for_drift_shrinks_to_nothing_on_steady_losses():
    losses = np.random.default_rng(4).standard_normal(200_000) ** 2
    estimate = mg.future_loss_range(losses, len(losses), drift=True)
    assert 0.96 < estimate.lower < 1 < estimate.upper < 1.04


def test_a_stack_of_series_gives_what_each_gives_alone(ar):
    stack = np.vstack([ar(0.5, 120, paths=3) ** 2, np.full(120, 2.0), ar(0, 120), -(ar(0, 120) ** 2), ar(0, 120) > 1])
    together = outlook(stack, 12, 0.9)
    for at, losses in enumerate(stack):
        alone = mg.future_loss_range(losses, 12, 0.9, drift=True)
        assert [together.lower[at], together.upper[at]] == pytest.approx([alone.lower, alone.upper])


def test_constant_losses_give_that_value():
    estimate = mg.future_loss_range([0.1] * 50, 10)
    assert estimate.lower == estimate.upper == 0.1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (([], 5), "at least 10"),
        (([1.0] * 9, 5), "at least 10"),
        (([1.0] * 20 + [np.nan], 5), "index 20"),
        (([np.inf] * 20, 5), "infinite"),
        ((np.ma.masked_greater(np.arange(20.0), 18), 5), "missing"),
        ((np.ones((20, 2)), 5), "shape"),
        ((["a"] * 20, 5), "real numbers"),
        ((np.ones(20) * 1j, 5), "real numbers"),
        ((range(20), 0), "horizon"),
        ((range(20), 2.5), "horizon"),
        ((range(20), 5, 95), "level"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(mg.InputError, match=cause):
        mg.future_loss_range(*arguments)
