import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.tsa.ar_model import ar_select_order
from statsmodels.tsa.stattools import adfuller

import markovgen as mg
from markovgen.audits.diagnostics import changes
from markovgen.audits.diagnostics.assumptions import AssumptionTest, control_false_alarms, examine
from markovgen.audits.diagnostics.autoregression import Orders, choose_orders, run_lengths
from markovgen.audits.diagnostics.backtest import backtest
from markovgen.audits.diagnostics.memory import memory
from markovgen.audits.diagnostics.seasons import season
from markovgen.audits.records import NoFacts

N = 1200
TIME = np.arange(N)


def examined(x, window=1, period=None):
    gaps, stream = np.zeros(len(x), bool), np.random.default_rng(0)
    return examine(x[:, None], 0, gaps, name="x", split=int(0.7 * len(x)), window=window, period=period, stream=stream)


def failures(x, **options):
    tests = control_false_alarms(examined(x, **options).assumptions)
    return {test.name: vars(test.facts) for test in tests if test.verdict == "fail"}


def test_runs_end_at_missing_values_and_gaps():
    values, gaps = np.array([1, 2, np.nan, 4, 5, 6, 7.0]), np.array([0, 0, 0, 0, 0, 1, 0], bool)
    assert run_lengths(values, gaps).tolist() == [1, 2, 0, 1, 2, 1, 2]


def test_orders_and_the_unit_root_test_agree_with_statsmodels(ar):
    x, runs = ar([0.5, 0, 0.45], 400), np.arange(1, 401)
    result = choose_orders(x[:, None], runs, 8)
    assert [result.akaike, result.schwarz] == [max(ar_select_order(x, 8, ic).ar_lags) for ic in ("aic", "bic")]
    ours = memory(x, runs, Orders(3, 3), np.random.default_rng(0)).unit_root_p
    assert ours == pytest.approx(adfuller(x, maxlag=2, autolag=None, result_object=False)[1], rel=1e-6)


def test_holm_agrees_with_statsmodels():
    p = [0.01, 0.4, 0.002, 0.011, 0.9]
    result = control_false_alarms([AssumptionTest("trend", "series", "x", each, NoFacts()) for each in (*p, None)])
    assert [test.adjusted_p for test in result[:-1]] == pytest.approx(multipletests(p, method="holm")[1])
    assert result[-1].verdict == "inconclusive"


def test_missing_values_do_not_bias_the_memory(ar):
    x = ar(0.9, 20_000)
    x[np.random.default_rng(1).random(len(x)) < 0.3] = np.nan
    result = examined(x)
    assert result.lag_one.value == pytest.approx(0.9, abs=0.015)
    assert result.memory.kappa.value == pytest.approx(0.9, abs=0.015)


def test_kappa_and_effective_size_match_a_known_chain():
    process = mg.process("sin-bm")
    result = examined(process.simulate(20_000)[0, :, 0]).memory
    assert result.kappa.value == pytest.approx(process.kappa, abs=0.025)
    assert result.effective_size.value == pytest.approx(20_000 * (1 - process.kappa) / (1 + process.kappa), rel=0.15)
    assert 0 < result.kappa.upper - result.kappa.lower < 0.05


def test_kappa_sees_memory_that_correlation_misses(ar):
    result = examined(np.abs(ar(0.9, 5000)) * np.random.default_rng(1).choice([-1, 1], 5000))
    assert abs(result.lag_one.value) < 0.1
    assert result.memory.kappa.lower > 0.6


def test_false_alarms_stay_rare_under_dependence(ar):
    paths = ar(0.85, 500, paths=200)
    tests = (lambda x: changes.trend(x).p, lambda x: changes.level_break(x).p, lambda x: season(x, 12).p)
    most = stats.binom.isf(1e-4, len(paths), 0.05)
    assert all(sum(test(x) < 0.05 for x in paths) <= most for test in tests)
    assert sum(stats.linregress(TIME[:500], x).pvalue < 0.05 for x in paths) > most  # it ignores dependence


def test_each_fault_is_found_and_placed(ar):
    x = ar(0.5, N)
    assert not failures(x)
    assert failures(x + TIME / 600)["trend"]["rise"] == pytest.approx(2, abs=0.7)
    assert failures(x + 1.5 * (TIME > 400))["break"]["row"] == pytest.approx(400, abs=40)
    assert failures(x * (1 + (TIME > 400)))["variance"]["ratio"] == pytest.approx(4, rel=0.3)
    assert failures(x + np.sin(2 * np.pi * TIME / 17.3)) == {
        "seasonality": {"period": pytest.approx(17.3, abs=0.1), "share": pytest.approx(0.27, abs=0.1)}
    }
    harmonics = np.sin(2 * np.pi * TIME / 24) + 2 * np.sin(2 * np.pi * TIME / 12)
    assert season(x + harmonics).period == pytest.approx(24, abs=0.2)
    assert failures(x * (1 + 2 * (TIME > 900)))["range"]["outside"] > 30


def test_an_hourly_series_weekly_season_is_seen_and_not_made_up(ar):
    hours = np.arange(8 * 168)
    day = 3 * np.sin(2 * np.pi * hours / 24) + np.sin(2 * np.pi * hours / 12)
    weekend = hours % 168 >= 120
    paths = ar(0.5, len(hours), paths=60)
    assert season(paths[0] + day - 1.5 * weekend, 24, 168).period == 168
    assert season(paths[0] + day * np.where(weekend, 0.5, 1)).period == 168  # with no calendar
    false_weeks = sum(round(season(x + day, 24, 168).period) == 168 for x in paths)
    assert false_weeks <= stats.binom.isf(1e-4, len(paths), 1e-3)


def test_the_markov_order_is_found(ar):
    x = ar([0.3, 0, 0.4], N)
    assert "order" in failures(x, window=2)
    assert examined(x, window=6).assumptions[-1].facts.order == 3
    assert "order" not in failures(np.tanh(2 * ar(0.8, 4000)))  # Markov, though no linear model says so
    assert failures(np.exp(ar(0.97, 4000) / 4) * ar(0, 4000, seed=1))["order"]["through_spread"]


def test_a_backtest_counts_misses_and_sees_only_the_past(ar):
    losses, rows = ar(0, 2000) ** 2, range(2000)
    steady = backtest(None, losses, rows, 100, 0.95)
    assert steady.p > 0.01
    surprises = losses.copy()
    for size, trial in enumerate(steady.trials[::3], 1):
        surprises[trial.row :] *= 1e4**size
    assert backtest(None, surprises, rows, 100, 0.95).held <= len(steady.trials) - 5
    third = steady.trials[2]
    losses[third.row :] *= 30
    changed = backtest(None, losses, rows, 100, 0.95).trials[2]
    assert (changed.lower, changed.upper, changed.held) == (third.lower, third.upper, False)
