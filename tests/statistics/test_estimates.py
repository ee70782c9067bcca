import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from markovgen.findings.exponents import over_seeds
from markovgen.statistics.estimates import LogAverages, mean_of_paths
from markovgen.statistics.shares import holm, share_interval, share_p_value

N = np.array([256, 512, 1024, 2048, 4096])
TRIALS = 1500


def covers(intervals, truth):
    """Whether 95% intervals hold the truth at least 93% of the time, by a test at level 1e-4."""
    hits = sum(low <= truth <= high for low, high in intervals)
    return stats.binom.cdf(hits, len(intervals), 0.93) > 1e-4 and hits < 0.99 * len(intervals)


def nested_means(rng, paths):
    """|mean| of the first N of one stream: skewed, dependent across N, and of order N^(−1/2) exactly."""
    return np.abs((rng.normal(size=(paths, len(N))) * np.sqrt(np.diff(N, prepend=0))).cumsum(axis=1) / N)


@pytest.mark.parametrize("geometric", [False, True])
@pytest.mark.parametrize("paths", [4, 32])
def test_an_exponent_is_covered_on_nested_paths(paths, geometric):
    rng = np.random.default_rng(1)
    samples = (nested_means(rng, paths) for _ in range(TRIALS))
    fits = [LogAverages.of_paths(x, x, geometric=geometric).slope(np.log(N)) for x in samples]
    assert covers([fit.upper.interval for fit in fits], -0.5)


def test_rows_of_one_path_taken_as_independent_would_not_be_covered():
    rng, ours, naive = np.random.default_rng(2), [], []
    for _ in range(TRIALS // 3):
        x = (N / 1024) ** (-0.5 + 0.1 * rng.normal(size=(16, 1)))  # each path has a slope of its own
        ours.append(LogAverages.of_paths(x, x, geometric=True).slope(np.log(N)).upper.interval)
        fit = stats.linregress(np.tile(np.log(N), 16), np.log(x).ravel())
        naive.append((fit.slope - 2 * fit.stderr, fit.slope + 2 * fit.stderr))
    assert covers(ours, -0.5)
    assert not covers(naive, -0.5)


def test_an_exponent_is_covered_when_some_networks_are_missing():
    rng, intervals = np.random.default_rng(3), []
    for _ in range(TRIALS):
        x = np.where(rng.random((32, len(N))) < 0.25, np.nan, nested_means(rng, 32))
        intervals.append(LogAverages.of_paths(x, x).slope(np.log(N)).upper.interval)
    assert covers(intervals, -0.5)


def test_the_jackknife_agrees_with_clustered_least_squares():
    x = nested_means(np.random.default_rng(4), 200)
    design = np.column_stack([np.ones(x.size), np.tile(np.log(N), len(x))])
    groups = np.repeat(np.arange(len(x)), len(N))
    peer = OLS(np.log(x).ravel(), design).fit(cov_type="cluster", cov_kwds={"groups": groups})
    ours = LogAverages.of_paths(x, x, geometric=True).slope(np.log(N)).upper
    assert ours.value == pytest.approx(peer.params[1])
    assert ours.error == pytest.approx(peer.bse[1], rel=1e-3)


def summarised(x, **options):
    means, deviations = np.tile(x.mean(axis=0), (2, 1)), np.tile(x.std(axis=0, ddof=1), (2, 1))
    return LogAverages.of_summaries(means, deviations, np.full(x.shape[1], len(x)), **options)


def test_summaries_cover_and_allow_for_the_worst_dependence_when_told_to():
    rng, fresh, trusting, wary = np.random.default_rng(5), [], [], []
    for _ in range(TRIALS // 2):
        x = np.abs(rng.normal(size=(64, len(N)))) / np.sqrt(N)
        fresh.append(summarised(x, independent=True).slope(np.log(N)).upper.interval)
        x = (1 + 0.2 * rng.normal(size=(64, 1)) * [-1, -1, 1, 1, 1]) / np.sqrt(N)
        trusting.append(summarised(x, independent=True).slope(np.log(N)).upper.interval)
        wary.append(summarised(x, independent=False).slope(np.log(N)).upper.interval)
    assert covers(fresh, -0.5)
    assert covers(wary, -0.5)
    assert not covers(trusting, -0.5)


def test_pooling_seeds_is_summarising_all_their_paths():
    x = np.random.default_rng(6).random((50, 2))

    def record(values):
        ends = {"mean": values.mean(), "deviation": values.std(ddof=1)}
        return {"paths": len(values)} | {f"{name}_{end}": ends[name] for name in ends for end in ("lower", "upper")}

    pooled = over_seeds([pd.DataFrame([record(level[:20]), record(level[20:])]) for level in x.T], independent=True)
    whole = summarised(x, independent=True)
    np.testing.assert_allclose(pooled.upper, whole.upper)
    np.testing.assert_allclose(pooled.spread, whole.spread)


@given(st.integers(0, 10**6))
def test_any_values_inside_a_bracket_fit_between_its_extremes(seed):
    rng = np.random.default_rng(seed)
    lower, inside, upper = np.sort(rng.random((3, 6, len(N))), axis=0)
    fit = LogAverages.of_paths(lower, upper).slope(np.log(N))
    assert fit.least.value <= np.polyfit(np.log(N), np.log(inside.mean(axis=0)), 1)[0] <= fit.greatest.value


def test_too_few_paths_or_a_zero_give_no_number():
    x = nested_means(np.random.default_rng(7), 8)
    assert LogAverages.of_paths(x[:3], x[:3]) is None
    assert mean_of_paths(x[:3, 0]) is None
    assert LogAverages.of_paths(0 * x, 0 * x) is None
    assert LogAverages.of_paths(0 * x, x).slope(np.log(N)).allowed == (-np.inf, np.inf)


@given(st.integers(1, 3000), st.floats(0, 1), st.floats(0.001, 0.5))
def test_shares_match_scipy(trials, part, delta):
    count = round(part * trials)
    peer = stats.binomtest(count, trials).proportion_ci(method="exact")
    assert share_interval(count, count, trials) == pytest.approx(tuple(peer), abs=1e-9)
    assert share_p_value(count, trials, delta) == pytest.approx(stats.binom.sf(count - 1, trials, delta), abs=1e-9)


def test_holm_matches_statsmodels():
    p_values = [0.001, 0.3, 0.02, 0.02, 1.0, 0.0, 0.011]
    np.testing.assert_allclose(holm(p_values), multipletests(p_values, method="holm")[1])
