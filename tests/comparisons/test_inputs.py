"""Calendars, column names, files and refusals."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import markovgen as mg
from markovgen.cli import invoke

HOLIDAYS = pd.bdate_range("2020-01-01", periods=400).delete(slice(17, None, 23))
MARKET_HOURS = pd.DatetimeIndex([day + pd.Timedelta(hours=hour) for day in HOLIDAYS[:60] for hour in range(10, 16)])
CALENDARS = {
    "steps": (pd.Index(np.arange(1000, 1400)), None),
    "steps of five": (pd.Index(5 * np.arange(400)), None),
    "years with a fraction": (pd.Index(np.round(1990 + np.arange(400) / 12, 3)), None),
    "days as numbers": (pd.date_range("2020-01-01", periods=400).strftime("%Y%m%d").astype(int), 7),
    "days as text": (pd.date_range("2020-01-01", periods=400).strftime("%m/%d/%Y"), 7),
    "months as text": (pd.date_range("2000-01-01", periods=400, freq="MS").strftime("%d/%m/%Y"), 12),
    "working days": (pd.bdate_range("2020-01-01", periods=400), 5),
    "trading days": (HOLIDAYS, 5),
    "market hours": (MARKET_HOURS, 6),
    "weeks": (pd.date_range("2020-01-05", periods=400, freq="W"), 52),
    "ends of months": (pd.date_range("2000-01-31", periods=400, freq="ME"), 12),
    "last working days": (pd.date_range("2000-01-31", periods=400, freq="BME"), 12),
    "quarters": (pd.period_range("1950Q1", periods=400, freq="Q"), 4),
    "years": (pd.date_range("1800-01-01", periods=400, freq="YS"), None),
    "hours as the clocks change": (pd.date_range("2023-10-26", periods=400, freq="h", tz="Europe/Paris"), 24),
    "hours in nanoseconds": (pd.date_range("2023-10-26", periods=400, freq="h", tz="Europe/Paris", unit="ns"), 24),
    "days as the clocks change": (pd.date_range("2023-09-01", periods=400, tz="Europe/Paris"), 7),
}


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("name", CALENDARS)
def test_every_calendar_gives_the_leads_and_baselines_of_plain_steps(backtest, name, every):
    times, period = CALENDARS[name]
    dated, _ = backtest(series=1, times=times, every=every)
    plain, _ = backtest(series=1, times=pd.RangeIndex(400), every=every)
    table = mg.compare(dated).table()
    assert_frame_equal(table[table.model != "weekly naive"], mg.compare(plain, season=period).table())
    assert ("weekly naive" in set(table.model)) == (period == 24 and every == 3)  # the others span under a week


@pytest.mark.parametrize("name", ["steps", "days as text", "working days", "ends of months"])
def test_one_lead_from_cutoffs_far_apart(backtest, name):
    rows, _ = backtest(series=1, times=CALENDARS[name][0], leads=(2,), every=3)
    assert set(mg.compare(rows).table().lead) == {2}


def test_prophets_table_needs_no_names_and_its_cutoffs_may_fall_between_steps(backtest):
    rows, _ = backtest(series=1, every=3)
    prophet = rows[["ds"]].assign(yhat=rows.good, yhat_lower=rows.good - 1, yhat_upper=rows.good + 1, y=rows.y)
    prophet["cutoff"] = rows.cutoff + pd.to_timedelta(12 * (rows.cutoff.dt.day % 2), "h")
    expected = mg.compare(rows, models="good").table().replace({"good": "yhat", "s0": "series"})
    assert_frame_equal(mg.compare(prophet).table(), expected)


def test_nixtlas_extra_columns_and_index_and_a_users_own_names(backtest):
    rows, _ = backtest()
    expected = mg.compare(rows).table()
    nixtla = rows.assign(**{"good-lo-90": 0.0, "good-hi-90": 1.0, "region": "north"}).set_index("unique_id")
    assert_frame_equal(mg.compare(nixtla).table(), expected)
    own = rows.rename(columns={"unique_id": "shop", "ds": "day", "cutoff": "made", "y": "sales"}).assign(price=2.0)
    named = mg.compare(own, series="shop", time="day", cutoff="made", actual="sales", models=["good", "poor"])
    assert_frame_equal(named.table(), expected)
    assert "naive (baseline)" in set(mg.compare(rows.rename(columns={"poor": "naive"})).table().model)


@pytest.mark.parametrize(
    ("damage", "options", "cause"),
    [
        (lambda t: pd.concat([t, t[4:5]]), {}, r"row 5 and row 541 both have the series 's0'.*1 repeated key"),
        (lambda t: t.drop(columns="unique_id"), {}, "name their column with --series"),
        (lambda t: t.drop(columns="cutoff"), {}, "no column 'cutoff'.*--cutoff"),
        (lambda t: t.drop(columns="y"), {}, "no column 'y'.*--actual"),
        (lambda t: t.drop(columns=["good", "poor"]), {}, "no column holds forecasts"),
        (lambda t: t.assign(cutoff=t.cutoff.mask(t.index == 7, t.ds.max())), {}, "on row 8 is after its time"),
        (lambda t: t.assign(cutoff=t.ds), {}, "is equal to its time"),
        (lambda t: t.assign(cutoff=np.arange(len(t))), {}, "in one form"),
        (lambda t: t.assign(cutoff=t.cutoff.dt.tz_localize("UTC")), {}, "have a zone"),
        (lambda t: t.assign(ds=t.ds.mask(t.index == 2)), {}, "'ds' is blank on row 3"),
        (lambda t: t.assign(ds=t.ds.astype(str).mask(t.index == 2, "soon")), {}, "'soon' on row 3"),
        (lambda t: t.assign(unique_id=t.unique_id.mask(t.index == 2)), {}, "'unique_id' is blank on row 3"),
        (lambda t: t.assign(y=t.y + np.arange(len(t))), {}, "different actual values"),
        (lambda t: t.assign(good=t.good.mask(t.index == 2, np.inf)), {}, "infinite value"),
        (lambda t: t.assign(good=np.nan), {"models": "good"}, "no value that can be scored"),
        (lambda t: t.assign(y=0.0), {"loss": "mape"}, "MAPE divides"),
        (lambda t: t.assign(y=1.0), {"loss": "mase"}, "MASE divides"),
        (lambda t: t[:0], {}, "empty"),
        (lambda t: t, {"models": ["god"]}, "did you mean 'good'"),
        (lambda t: t, {"models": ["y"]}, "name only forecasts"),
        (lambda t: t, {"cutoff": "ds"}, "named twice"),
        (lambda t: t, {"loss": lambda y, f: abs(y - f).mean()}, "leave the averaging out"),
        (lambda t: t, {"history": pd.DataFrame({"ds": [1], "y": [1]})}, "in the history: there is no column"),
        (lambda t: t, {"level": 95}, "--level"),
        (lambda t: t, {"duplicates": "mean"}, "no keyword"),
    ],
)
def test_refusals(backtest, damage, options, cause):
    with pytest.raises(mg.InputError, match=cause):
        mg.compare(damage(backtest()[0]), **options)


def test_the_command_stores_what_the_function_gives_and_reports_it_again(backtest, refusal, capsys):
    rows, history = backtest()
    hostile = {"s0": "=1+1<script>\x1b[2J", "s1": "Total"}
    rows.replace(hostile).rename(columns={"poor": "$[red]<b>"}).sample(frac=1, random_state=0).to_csv("cv.csv")
    history.replace(hostile).to_csv("past.csv", index=False, sep=";", decimal=",")
    assert invoke(["compare", "cv.csv", "--history", "past.csv", "--loss", "rmse", "--out", "c"]) == 0
    printed = capsys.readouterr().out
    assert "$[red]<b>" in printed
    page = Path("c/report.html").read_text("utf-8")
    assert "<script" not in page
    assert "\x1b" not in page + printed
    errors = pd.read_csv("c/compared-errors.csv")
    assert errors.series[0].startswith("'=1+1")
    assert errors.error.to_numpy() == pytest.approx(mg.compare(rows, "rmse", history=history).table().error)
    stored = json.loads(Path("c/result.json").read_text(), parse_constant=pytest.fail)
    assert stored == mg.compare("cv.csv", "rmse", history="past.csv").result
    assert mg.write_report("c", "again", formats=["csv"]).headline.startswith("Of your models, good")
    assert "overwrites nothing" in refusal("compare", "cv.csv", "--out", "c")
    assert "there is no column 'shop'" in refusal("compare", "cv.csv", "--series", "shop")
    stored["table"]["n"].pop()
    Path("c/result.json").write_text(json.dumps(stored))
    assert "is damaged (table has columns of different lengths)" in refusal("report", "c")


def test_a_small_series_named_total_is_no_footer(backtest, tmp_path):
    rows, _ = backtest(series=150, cutoffs=2, leads=(1,))
    rows.replace({"s0": "Total", "s149": "Sum"}).to_csv(tmp_path / "cv.csv", index=False)
    assert mg.compare(tmp_path / "cv.csv").result["rows"] == 300
