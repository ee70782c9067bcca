"""Predictions and losses that carry labels are matched by them, or refused."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import markovgen as mg
from markovgen.audits.entry import load_subject
from markovgen.audits.settings import AuditSettings

N = 240
Y = np.random.default_rng(0).standard_normal((2, N)).cumsum(axis=1)
FORECAST = Y + np.random.default_rng(1).standard_normal((2, N))
HOURS = pd.date_range("2023-10-30", periods=N, freq="h", tz="America/New_York")  # the clocks go back on 5 November
DAYS = pd.date_range("2023-03-01", periods=N)
INDEXES = {
    "dates": DAYS,
    "hours with a zone": HOURS,
    "periods": DAYS.to_period(),
    "dates as text": DAYS.strftime("%Y-%m-%d"),
    "durations": pd.to_timedelta(np.arange(N), "s"),
    "durations in minutes": pd.to_timedelta(np.arange(N), "min"),
    "whole numbers": pd.Index(np.arange(1000, 1000 + N)),
    "fractions": pd.Index(np.arange(N) / 8),
    "names": pd.Index([f"run {at:03}" for at in range(N)]),
    "two levels": pd.MultiIndex.from_product([["a"], DAYS], names=["site", "day"]),
}
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def matched(data, predictions, column=None, **reading):
    """The audit's input, without its slow tests: the predictions at each row, and the warnings."""
    subject = load_subject(data, None, column, predictions, None, AuditSettings(), reading)
    return subject.predictions.T, " ".join(subject.reading.warnings)


def assert_matched(data, predictions, column=None, first=0, warning="", **reading):
    forecasts, warned = matched(data, predictions, column, **reading)
    assert_allclose(forecasts[0], np.where(np.arange(N) >= first, FORECAST[0], np.nan))
    assert warning in warned
    assert bool(warning) == bool(warned)


@pytest.fixture
def frame():
    return pd.DataFrame({"ds": DAYS, "y": Y[0], "yhat": FORECAST[0]})


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
@settings(max_examples=5, derandomize=True, deadline=None)
@given(first=st.integers(1, N - 30), seed=st.integers(0, 100))
def test_a_shuffled_slice_is_matched_by_any_kind_of_index(index, first, seed):
    forecast = pd.Series(FORECAST[0], index).iloc[first:].sample(frac=1, random_state=seed)
    assert_matched(pd.Series(Y[0], index), forecast, first=first)


@pytest.mark.parametrize("index", INDEXES.values(), ids=INDEXES)
def test_a_label_that_the_series_lacks_is_refused_unless_its_value_is_blank(index):
    y = pd.Series(Y[0], index).iloc[:-1]
    forecast = pd.Series(FORECAST[0], index).iloc[1:].copy()
    with pytest.raises(mg.InputError, match=r"no row for|not among"):
        matched(y, forecast)
    forecast.iloc[-1] = np.nan
    assert_allclose(matched(y, forecast)[0][0], np.r_[np.nan, FORECAST[0, 1:-1]])


def test_forecasts_labelled_a_second_later_give_the_loss_of_that_second():
    y = pd.Series(Y[0], INDEXES["durations"])
    later = pd.Series(Y[0], y.index + pd.Timedelta("1s")).iloc[:-1]
    assert_allclose(mg.audit(y, predictions=later).losses, np.diff(Y[0]) ** 2)
    assert_allclose(mg.audit(y[::-1], losses=later).losses, Y[0, :-1])


def test_a_frame_sorted_by_date_is_matched_by_its_old_row_numbers(frame):
    newest_first = frame[::-1].reset_index(drop=True)
    audit = mg.audit(newest_first.sort_values("ds"), "y", predictions=newest_first["yhat"])
    assert_allclose(audit.losses, (Y[0] - FORECAST[0]) ** 2)
    assert_matched(newest_first, newest_first["yhat"], "y")
    without = newest_first.sort_values("ds").drop(columns="yhat")
    assert_matched(without, newest_first["yhat"], "y", warning="matched by their index")


def test_a_filter_and_a_rule_for_repeats_take_the_predictions_along(frame):
    other = frame.assign(site="B", y=0.0, yhat=9.0)
    stacked = pd.concat([other, frame.assign(site="A")], ignore_index=True)
    assert_matched(stacked, stacked["yhat"], "y", where={"site": "A"})
    dated = stacked.set_index("ds")
    assert_matched(dated, dated["yhat"], "y", duplicates="last", warning="sorted")
    with pytest.raises(mg.InputError, match="averaged"):
        matched(dated, dated["yhat"], "y", duplicates="mean")


def test_a_column_of_dates_or_steps_comes_before_the_row_numbers(frame, tmp_path):
    later = frame[["ds", "yhat"]][50:].reset_index(drop=True)
    assert_matched(frame, later, "y", first=50)
    assert_matched(frame, later.to_dict("list"), "y", first=50)
    stepped = frame.drop(columns="ds").assign(t=np.arange(N) * 5 + 7)
    stepped.to_csv(tmp_path / "steps.csv", index=False)
    for data in (stepped, stepped[::-1], tmp_path / "steps.csv"):
        assert_matched(data, stepped[["t", "yhat"]][50:].reset_index(drop=True), "y", first=50)
        assert_matched(data, stepped.set_index("t")["yhat"].iloc[50:], "y", first=50)
    elapsed = stepped.assign(t=INDEXES["durations"])
    assert_matched(elapsed, pd.Series(FORECAST[0], INDEXES["durations"]).iloc[50:], "y", first=50)


def test_position_is_used_in_silence_only_for_what_has_no_labels():
    dated, plain = pd.Series(Y[0], DAYS), pd.Series(FORECAST[0])
    assert_matched(dated, FORECAST[0])
    assert_matched(Y[0], plain)
    assert_matched(dated, plain, warning="position was used")
    assert_matched(dated.set_axis(range(1, N + 1)), plain, warning="position was used")
    assert_matched(pd.Series(Y[0]), plain.set_axis(DAYS), warning="position was used")
    assert_matched(Y[0], plain.set_axis(range(N)[::-1]), warning="position was used")
    with pytest.raises(mg.InputError, match="not among"):
        matched(dated, plain.set_axis(range(1, N + 1)))


def test_repeated_labels_must_be_the_same_on_both_sides():
    index = np.arange(N) % 100
    y, forecast = pd.Series(Y[0], index), pd.Series(FORECAST[0], index)
    assert_matched(y, forecast)
    with pytest.raises(mg.InputError, match="is repeated"):
        matched(y, forecast[::-1])


@pytest.mark.parametrize("zone", ["UTC", "Asia/Tokyo"])
@pytest.mark.parametrize("index", [HOURS, (DAYS + pd.Timedelta("16h")).tz_localize("America/New_York")])
def test_times_in_two_zones_are_matched_as_instants(index, zone):
    forecast = pd.Series(FORECAST[0], index.tz_convert(zone)).iloc[100:]
    assert_matched(pd.Series(Y[0], index), forecast, first=100)
    assert_matched(pd.DataFrame({"ds": index, "y": Y[0]}), forecast, first=100)


def test_times_without_a_zone_are_refused_where_they_could_be_local_or_utc():
    y, forecast = pd.Series(Y[0], HOURS), pd.Series(FORECAST[0], HOURS)
    for without in (forecast.tz_localize(None), forecast.tz_convert(None)):
        with pytest.raises(mg.InputError, match=r"the series have a zone.*tz_localize"):
            matched(y, without.iloc[10:])
        assert_allclose(matched(y, without)[0][0], FORECAST[0])  # only one reading gives every row its own time
    with pytest.raises(mg.InputError, match="the predictions have a zone"):
        matched(y.tz_localize(None), forecast.iloc[10:-10])
    assert_matched(y.tz_convert("UTC"), forecast.tz_convert(None).iloc[10:], first=10, warning="read as UTC")


@pytest.mark.parametrize("hour", ["0h", "16h"])
def test_daily_times_without_a_zone_fit_in_one_way_only(hour):
    index = (DAYS + pd.Timedelta(hour)).tz_localize("America/New_York")
    for without in (index.tz_localize(None), index.tz_convert(None)):
        assert_matched(pd.Series(Y[0], index), pd.Series(FORECAST[0], without).iloc[10:], first=10)


def test_the_hour_that_clocks_repeat_is_matched_twice():
    local = HOURS.tz_localize(None)
    assert_matched(pd.Series(Y[0], local), pd.Series(FORECAST[0], local).iloc[10:], first=10, warning="summer time")


def test_columns_are_matched_by_name(tmp_path):
    data = pd.DataFrame({"b": Y[0], "a": Y[1]}, DAYS)
    forecasts = pd.DataFrame({"a": FORECAST[1], "b": FORECAST[0]}, DAYS)
    audit = mg.audit(data, predictions=forecasts)
    assert_allclose(audit.losses, ((Y - FORECAST) ** 2 / Y[:, :168].var(axis=1)[:, None]).mean(axis=0))
    data.rename(columns=str.upper).to_csv(tmp_path / "two.csv")
    assert_matched(tmp_path / "two.csv", forecasts, ["b", "a"])
    assert_matched(data[["a", "b"]], forecasts, ["b", "a"])
    assert_matched(data, dict(forecasts.iloc[30:].items()), first=30)
    assert_matched(data, FORECAST.T)
    assert_matched(Y[::-1].T, FORECAST.T, [2, 1])
    assert_matched(data, forecasts[["b", "a"]].add_suffix("_hat"), warning="'b_hat' with 'b'")
    with pytest.raises(mg.InputError, match="'c'"):
        matched(data, forecasts.rename(columns={"b": "c"}))


def test_an_index_of_numbers_sorts_nothing_but_a_shuffled_one_is_pointed_out():
    shuffled = pd.Series(Y[0]).sample(frac=1, random_state=0)
    assert "--time 'index'" in matched(shuffled, shuffled + 1)[1]
    assert_matched(shuffled, pd.Series(FORECAST[0]), time="index", warning="were sorted")


@pytest.mark.parametrize("kind", ["dates", "hours with a zone", "periods", "dates as text", "durations", "two levels"])
def test_a_range_puts_losses_in_the_order_of_their_times(kind):
    shuffled = pd.Series(Y[0] ** 2, INDEXES[kind]).sample(frac=1, random_state=0)
    expected = mg.future_loss_range(Y[0] ** 2, 50)
    assert mg.future_loss_range(shuffled, 50) == mg.future_loss_range(shuffled.to_frame(), 50) == expected
    assert mg.future_loss_range(shuffled.to_numpy(), 50).effective_size > 5 * expected.effective_size


def test_a_range_says_when_the_labels_give_no_order():
    with pytest.warns(UserWarning, match="not times"):
        mg.future_loss_range(pd.Series(Y[0]).sort_values(), 50)
    with pytest.raises(mg.InputError, match="missing or repeated"):
        mg.future_loss_range(pd.concat([pd.Series(each, DAYS) for each in Y]), 50)
