import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal
from sklearn import metrics
from statsmodels.stats.multitest import multipletests

import markovgen as mg


def row_of(result, model, lead, series="s0"):
    table = result.table()
    return table[(table.series == series) & (table.model == model) & (table.lead == lead)].iloc[0]


def at_lead(rows, days, series="s0"):
    return rows[(rows.unique_id == series) & (rows.ds - rows.cutoff == pd.Timedelta(days=days))]


def test_each_row_has_the_error_range_and_verdict_of_an_audit_of_its_losses(backtest):
    rows, _ = backtest()
    result = mg.compare(rows, loss="absolute", horizon=40, level=0.9)
    table = result.table()
    assert list(table.columns) == ["series", "model", "lead", "n", "error", "lower", "upper", "verdict"]
    assert len(table) == 3 * 4 * 3
    own = at_lead(rows, 2, "s1")
    audit = mg.audit(losses=(own.y - own.poor).abs().to_numpy(), horizon=40, level=0.9)
    row = row_of(result, "poor", 2, "s1")
    assert (row.n, row.verdict) == (60, audit.verdict)
    assert [row.error, row.lower, row.upper] == pytest.approx([audit.range.mean, audit.range.lower, audit.range.upper])


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, metrics.mean_absolute_error),
        ({"loss": "squared"}, metrics.mean_squared_error),
        ({"loss": "RMSE"}, lambda y, f: metrics.mean_squared_error(y, f) ** 0.5),
        ({"loss": "mape"}, metrics.mean_absolute_percentage_error),
        ({"loss": "smape"}, lambda y, f: np.mean(abs(y - f) / ((y + f) / 2))),
        ({"loss": "pinball", "quantile": 0.2}, lambda y, f: metrics.mean_pinball_loss(y, f, alpha=0.2)),
        ({"loss": lambda y, f: np.maximum(f - y, 0)}, lambda y, f: metrics.mean_pinball_loss(y, f, alpha=0)),
    ],
)
def test_each_loss_has_its_usual_value(backtest, options, reference):
    rows, _ = backtest()
    own = at_lead(rows, 3)
    result = mg.compare(rows, **options)
    assert row_of(result, "good", 3).error == pytest.approx(reference(own.y, own.good))
    pair = result.pairs().query("series == 's0' and lead == 3 and rival == 'poor'").iloc[0]
    assert pair.ratio == pytest.approx(reference(own.y, own.good) / reference(own.y, own.poor))
    assert pair.lower < pair.ratio < pair.upper


def test_mase_is_scaled_by_the_history_up_to_the_first_cutoff(backtest):
    rows, history = backtest()
    past = history[(history.unique_id == "s0") & (history.ds <= rows.cutoff.min())]
    absolute = row_of(mg.compare(rows), "good", 1).error
    scaled = row_of(mg.compare(rows, "mase", history=history), "good", 1).error
    assert scaled == pytest.approx(absolute / past.y.diff(7).abs().mean())
    without = mg.compare(rows, "mase", season=1)
    own = rows[rows.unique_id == "s0"].groupby("ds").y.first()
    assert row_of(without, "good", 1).error == pytest.approx(absolute / own.diff().abs().mean())
    assert "give --history" in repr(without)


def test_baselines_repeat_only_what_was_known_at_the_cutoff(backtest):
    rows, history = backtest(leads=(1, 7, 8))
    y = history[history.unique_id == "s0"].set_index("ds").y
    result = mg.compare(rows, history=history)
    for model, lead, lag in (
        ("naive", 8, 8),
        ("seasonal naive", 1, 7),
        ("seasonal naive", 7, 7),
        ("seasonal naive", 8, 14),
    ):
        row = row_of(result, model, lead)
        assert (row.n, row.error) == (60, pytest.approx(y.diff(lag).abs()[at_lead(rows, lead).ds].mean()))


def test_a_ratio_is_on_the_rows_that_both_have(backtest):
    rows, _ = backtest(series=1, leads=(1,))
    rows.loc[0, "good"] = 1e6  # on the one row that the naive baseline lacks
    rows.loc[5:9, "poor"] = np.nan
    pairs = mg.compare(rows).pairs().set_index(["model", "rival"])
    assert pairs.n["good"].to_dict() == {"poor": 55, "naive": 59, "seasonal naive": 53}
    assert pairs.ratio["good", "naive"] == pytest.approx(
        (rows.y - rows.good)[1:].abs().mean() / rows.y.diff().abs().mean()
    )


def test_a_baseline_is_never_a_stale_value(backtest):
    result = mg.compare(backtest(every=10)[0], season=1)
    assert set(result.table().model) == {"good", "poor"}
    assert "There is no baseline" in result.result["notes"][-1]


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_a_shuffled_table_gives_the_same_result(backtest, seed):
    rows, history = backtest(cutoffs=20)
    rows.loc[seed % len(rows), "good"] = np.nan
    shuffled = mg.compare(rows.sample(frac=1, random_state=seed), history=history.sample(frac=1, random_state=seed))
    assert shuffled.result == mg.compare(rows, history=history).result


def test_p_values_are_corrected_and_the_intervals_agree_with_them(backtest):
    pairs = mg.compare(backtest()[0]).pairs()
    assert list(pairs.columns[:6]) == ["series", "lead", "model", "rival", "ratio", "p"]
    assert pairs.p.to_numpy() == pytest.approx(multipletests(pairs.p_alone, method="bonferroni")[1])
    leaves_out_one = (pairs.lower > 1) | (pairs.upper < 1)
    assert leaves_out_one.any()
    assert (leaves_out_one == (pairs.p < 0.05)).all()


def test_the_summary_names_the_best_model_and_a_baseline_that_wins(backtest):
    rows, _ = backtest()
    result = mg.compare(rows[["unique_id", "ds", "cutoff", "y", "poor", "good"]])
    text = " ".join(repr(result).split())
    assert text.startswith("Of your models, good has the lowest scaled mean absolute error")
    assert "more than chance explains" in text
    assert "A baseline wins: compared with naive, the error is" in text
    assert "good has a lower error than poor in 3 of 3 series" in text
    assert result.summary().set_index("model").error["poor"] == pytest.approx((rows.y - rows.poor).abs().mean())
    assert result.figures == ["lead", "pairs"]
    assert len(result.plot("lead", ax=Figure().add_subplot()).lines) == 4
    assert result.plot("pairs", ax=Figure().add_subplot()).has_data()
    assert "<table" in result._repr_html_()


def test_a_series_units_do_not_change_the_overall_result(backtest):
    rows, _ = backtest()
    larger = rows.copy()
    larger.loc[rows.unique_id == "s1", ["y", "good", "poor"]] *= 1e6
    assert_frame_equal(mg.compare(larger, "rmse").overall(), mg.compare(rows, "rmse").overall())


def test_few_cutoffs_give_errors_and_no_invented_range_or_test(backtest):
    result = mg.compare(backtest(cutoffs=3, every=3)[0])
    table = result.table()
    assert table.error.notna().all()
    assert table.lower.isna().all()
    assert set(table.verdict) == {"cannot tell"}
    assert result.pairs().p.isna().all()
    assert "too few to test" in " ".join(repr(result).split())


def test_equal_perfect_constant_and_signed_losses_give_no_false_number(backtest):
    rows, _ = backtest()
    rows = rows.assign(copy=rows.good, oracle=rows.y)
    rows.loc[rows.unique_id == "s2", ["y", "good", "poor", "copy", "oracle"]] = 100.0
    result = mg.compare(rows)
    pairs = result.pairs().set_index(["series", "lead", "model", "rival"])
    assert pairs.loc["s0", 1, "good", "copy"][["ratio", "p"]].tolist() == [1, 1]
    assert pairs.loc["s0", 1, "good", "oracle"].ratio == np.inf
    assert "their values never change: 's2'" in " ".join(repr(result).split())
    signed = mg.compare(rows, lambda y, f: abs(y - f) - 1, models=["poor", "good"])
    assert signed.overall().ratio.isna().all()
    assert signed.overall().p[0] < 0.05
    assert repr(signed).startswith("Of your models, good has the lowest")
    assert "nothing to be compared with" in repr(mg.compare(rows.iloc[:1], models="good"))


@pytest.mark.parametrize("day", [24, 25, 27])
def test_a_baseline_uses_no_value_from_later_in_the_cutoffs_month(day):
    ends = pd.date_range("2000-01-31", periods=80, freq="ME")
    walk = np.random.default_rng(0).standard_normal(80).cumsum()
    cutoffs = [end.replace(day=day) for end in ends[10:-1]]
    rows = pd.DataFrame({"ds": ends[11:], "cutoff": cutoffs, "y": walk[11:], "last": walk[9:-2]})
    result = mg.compare(rows, history=pd.DataFrame({"ds": ends, "y": walk}))
    assert "last and naive have the same" in str(result)


def test_cutoffs_within_one_step_count_as_overlapping():
    rng = np.random.default_rng(0)
    days = pd.date_range("2020-01-01", periods=14)
    cutoffs = pd.date_range(days[9], periods=3 * 24, freq="h")
    day = (cutoffs - days[0]).days + 1
    values, first, second = rng.standard_normal((3, 14))
    rows = pd.DataFrame({"ds": days[day], "cutoff": cutoffs, "y": values[day], "a": first[day], "b": second[day]})
    result = mg.compare(rows, history=pd.DataFrame({"ds": days, "y": values}))
    assert result.pairs()["p"].isna().all()  # three days are too few, however many forecasts were made of each


def test_no_model_is_called_the_lowest_unless_it_was_set_against_all(backtest):
    rows, _ = backtest(series=1)
    early = rows["cutoff"] < rows["cutoff"].median()
    rows["best"] = (rows["y"] + 0.01).where(~early)
    rows["good"] = rows["good"].where(early)
    summary = " ".join(str(mg.compare(rows)).split())
    assert "No model is known to beat all" in summary
    assert "has the lowest" not in summary
