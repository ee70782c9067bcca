"""Leads, baselines, losses and the capped certificate, against sums by hand and other libraries."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.linear_model import LinearRegression

import markovgen as mg
from markovgen.audits.capped import distance_after


def by_name(audit):
    return {row["name"]: row for row in audit.result["models"]}


def daily(values):
    return pd.Series(values, pd.date_range("2020-01-01", periods=len(values)))


def test_baselines_are_scored_on_the_rows_of_supplied_predictions(ar):
    y = daily(ar(0.5, 1000))
    forecast = y.shift() / 2 + np.where(np.arange(1000) >= 700, 1.4, 0)  # good early on, and poor at the end
    rows = by_name(mg.audit(y, predictions=forecast))
    persistence = (y.diff() ** 2).mean()
    assert rows["persistence"]["held_out"] == rows["your predictions"]["held_out"] == 999
    assert rows["persistence"]["held_out_error"] == pytest.approx(persistence)
    assert rows["persistence"]["audited_ratio"] == pytest.approx(((y - forecast) ** 2).mean() / persistence)
    assert rows["seasonal naive"]["held_out"] == 993
    assert rows["linear autoregression"]["held_out"] > 950
    assert rows["linear autoregression"]["held_out_error"] == pytest.approx(1, rel=0.1)


def test_the_refitted_linear_baseline_never_sees_what_it_forecasts(ar):
    y = ar(0.5, 400)
    changed = np.r_[y[:300], 1000 + y[300:]]
    forecast = np.r_[np.zeros(300), np.full(100, np.nan)]
    first, second = (by_name(mg.audit(each, predictions=forecast))["linear autoregression"] for each in (y, changed))
    assert first == second


@pytest.mark.parametrize("transform", ["none", "difference"])
def test_baselines_look_as_far_ahead_as_the_forecast(ar, transform):
    y = daily(ar(0, 600).cumsum())
    audit = mg.audit(y, predictions=y.shift(9), lead=9, transform=transform)
    rows = by_name(audit)
    assert rows["persistence"]["audited_ratio"] == pytest.approx(1)
    assert rows["persistence"]["held_out_error"] == pytest.approx((y.diff(9) ** 2).mean())
    assert rows["seasonal naive"]["held_out_error"] == pytest.approx((y.diff(14) ** 2).mean())
    assert rows["linear autoregression"]["held_out_error"] > 0.9 * rows["persistence"]["held_out_error"]
    assert "--lead" not in str(audit)
    assert "say how far with --lead" in str(mg.audit(y, predictions=y.shift(9)))


def test_a_trained_model_forecasts_directly_at_the_lead(ar):
    y = ar(0.9, 1000)
    audit = mg.audit(y, model="linear", window=1, lead=5)
    assert audit.rows[0] == 704  # the first forecast that is made after the last training value
    line = LinearRegression().fit(y[:695, None], y[5:700])
    assert audit.predictions[:, 0] == pytest.approx(line.predict(y[699:-5, None]))


def test_an_hourly_series_gets_a_weekly_baseline_and_its_weekly_season(ar):
    hours = pd.date_range("2024-01-01", periods=10 * 168, freq="h")
    y = pd.Series(ar(0.3, len(hours)) + np.where(hours.day_of_week < 5, 8, 3) * np.sin(hours.hour / 24 * np.pi), hours)
    audit = mg.audit(y, model="linear")
    assert by_name(audit)["weekly naive"]["held_out_error"] == pytest.approx((y.diff(168) ** 2).iloc[audit.rows].mean())
    assert "cycle of about 168 steps" in str(audit)
    assert "weekly naive" not in by_name(mg.audit(y, model="linear", season=24))


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({"loss": "MSE"}, metrics.mean_squared_error),
        ({"loss": "mae"}, metrics.mean_absolute_error),
        ({"loss": "rmse"}, lambda y, f: metrics.mean_squared_error(y, f) ** 0.5),
        ({"loss": "mape"}, metrics.mean_absolute_percentage_error),
        ({"loss": "smape"}, lambda y, f: np.mean(abs(y - f) / ((y + f) / 2))),
        ({"loss": "pinball", "quantile": 0.9}, lambda y, f: metrics.mean_pinball_loss(y, f, alpha=0.9)),
        ({"loss": lambda y, f: np.log(y / f) ** 2}, lambda y, f: metrics.mean_squared_log_error(y - 1, f - 1)),
    ],
)
def test_each_loss_has_its_usual_value(ar, options, reference):
    y = 20 + ar(0.5, 300)
    audit = mg.audit(y, model="linear", **options)
    assert audit.range.mean == pytest.approx(reference(y[audit.rows], audit.predictions[:, 0]))
    assert audit.range.lower < audit.range.mean < audit.range.upper


def test_mase_is_scaled_by_the_training_rows_seasonal_changes(ar):
    y = daily(ar(0.5, 300))
    absolute, scaled = (mg.audit(y, model="linear", loss=loss).range.mean for loss in ("mae", "mase"))
    assert scaled == pytest.approx(absolute / y[:210].diff(7).abs().mean())


def test_the_range_of_the_rmse_is_the_root_of_that_of_the_mse(ar):
    squared, rooted = (mg.audit(ar(0.5, 300), model="linear", loss=loss) for loss in ("mse", "rmse"))
    assert [rooted.range.lower**2, rooted.range.upper**2] == pytest.approx([squared.range.lower, squared.range.upper])
    assert rooted.result["outlook"]["chance_off"] < squared.result["outlook"]["chance_off"]


def test_mape_is_refused_at_a_zero():
    with pytest.raises(mg.InputError, match="is 0 at row 6"):
        mg.audit(np.arange(200.0) - 5, model="linear", loss="mape")


def test_the_capped_certificate_is_the_held_out_one_at_each_mixing_time(ar):
    audit = mg.audit(ar(0.5, 6000), model="linear", window=2, loss="mae", loss_max=2.5)
    certificate = audit.result["certificate"]
    assert (certificate["kind"], certificate["span"], certificate["losses"]) == ("assumed", 3, 1798)
    assert certificate["held_out_error"] == pytest.approx(np.minimum(audit.losses[2:], 2.5).mean())
    uppers = [bound["upper"] for bound in certificate["bounds"]]
    least_risk = 0.7939  # E min(|Z|, 2.5) for a standard normal Z, which no forecast beats
    assert least_risk < uppers[1] < 1.3 * least_risk
    assert uppers == sorted(uppers)
    assert [bound["vacuous"] for bound in certificate["bounds"]][-2:] == [False, True]
    assert "Assumed: with probability 0.95" in str(audit)


def test_the_distance_after_a_mixing_time_bounds_that_of_a_chain():
    rng = np.random.default_rng(0)
    for stay in (0.0, 0.5, 0.9, 0.97):
        matrix = stay * np.eye(4) + (1 - stay) * rng.dirichlet(np.full(4, 0.3), 4)
        law = np.linalg.matrix_power(matrix, 10**5)[0]
        distances = [np.abs(np.linalg.matrix_power(matrix, lag) - law).sum(axis=1).max() / 2 for lag in range(1, 400)]
        mixing_time = 1 + int(np.argmax(np.array(distances) <= 0.25))
        assert all(each <= distance_after(lag, mixing_time) + 1e-9 for lag, each in enumerate(distances, 1))
    assert distance_after(7, 7) == 0.25
