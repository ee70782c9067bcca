"""Files as weather services write them: marks, remarks, seasons, codes, and times in parts."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from markovgen.reading import as_series, read_table

N = 48
MONTHS = pd.date_range("2018-01-01", periods=N, freq="MS")
VALUES = np.random.default_rng(0).uniform([5, 40], [20, 200], (N, 2)).round(1)
ROLLING = ["DJF", "JFM", "FMA", "MAM", "AMJ", "MJJ", "JJA", "JAS", "ASO", "SON", "OND", "NDJ"]


def station(marked, remarked, mark="#", remark="Provisional"):
    lines = ["Somewhere", "Estimates are marked with a *, and the new sensor with a #.", "   yyyy  mm   tmax     sun"]
    for at, (month, (tmax, sun)) in enumerate(zip(MONTHS, VALUES, strict=True)):
        estimate = "*" if at == 7 else " "
        sensor = mark if at >= N - marked else ""
        note = remark if at >= N - remarked else ""
        lines.append(f"   {month.year}{month.month:4}{tmax:7}{estimate}{sun:7}{sensor:3}{note}".rstrip())
    return "\n".join(lines) + "\n"


def table(header, times, values=VALUES[:, 0]):
    return f"{header},x\n" + "".join(f"{time},{value}\n" for time, value in zip(times, values, strict=False))


@pytest.mark.parametrize("aligned", [True, False])
@pytest.mark.parametrize("remark", ["Provisional", "Moved to site 2"])
@pytest.mark.parametrize(("marked", "remarked"), [(1, 1), (30, 0), (30, 6), (0, 40), (N, N)])
def test_marks_and_remarks_change_no_value(read, marked, remarked, remark, aligned):
    text = station(marked, remarked, remark=remark)
    series = read(text if aligned else re.sub(" +", " ", text))
    assert series.names == ("tmax", "sun")
    assert_array_equal(series.values, VALUES)
    assert_array_equal(series.times, MONTHS.to_numpy())
    assert [f"extra cells of {remarked} row" in each for each in series.warnings] == ([True] if remarked else [])


def test_an_unknown_mark_spoils_only_its_own_cell(read):
    series = read(station(1, 1, mark="||"), ["tmax", "sun"])
    assert_array_equal(series.values.ravel(), [*VALUES.ravel()[:-1], np.nan])


@pytest.mark.parametrize("mark", ["#", ""])
@pytest.mark.parametrize("column", [0, 1])
def test_a_remark_does_not_fill_a_blank_cell(read, mark, column):
    lines = station(6, 6, mark).splitlines()
    cell = str(VALUES[-3, column]) + ("" if column == 0 else mark)
    lines[-3] = lines[-3].replace(cell, " " * len(cell))
    expected = VALUES.copy()
    expected[-3, column] = np.nan
    assert_array_equal(read("\n".join(lines)).values, expected)


@pytest.mark.parametrize(
    ("header", "time"), [("Yr,Mn", None), ("Yr,Mn", ["Yr", "Mn"]), ("Yr,Mn", ["Mn", "Yr"]), ("Yr,min", ["Yr", "min"])]
)
def test_a_year_and_its_month_under_a_short_name(read, header, time):
    series = read(table(header, MONTHS.strftime("%Y,%m")), time=time)
    assert_array_equal(series.times, MONTHS.to_numpy())
    assert (series.names, series.warnings) == (("x",), ())


def test_mn_is_not_always_the_month(read):
    minutes = pd.date_range("2020-01-01", periods=N, freq="10min")
    assert_array_equal(read(table("Yr,Mn,Dy,Hr,Mn", minutes.strftime("%Y,%m,%d,%H,%M"))).times, minutes.to_numpy())
    yearly = read(table("Yr,Mn", [f"{1950 + at},{3 + at * 7 % 5}" for at in range(N)]))
    assert (yearly.names, yearly.spacing) == (("Mn", "x"), "yearly")


@pytest.mark.parametrize(
    ("header", "times", "first", "freq"),
    [
        ("SEAS,YR", [f"{ROLLING[at % 12]},{1950 + at // 12}" for at in range(N)], "1950-01", "MS"),
        ("season", [f"{ROLLING[at % 12]} {1950 + at // 12}" for at in range(N)], "1950-01", "MS"),
        ("label", [f"{1950 + at // 4} {ROLLING[at * 3 % 12]}" for at in range(N)], "1950-01", "3MS"),
        ("year,s", [f"{1950 + at // 4},{ROLLING[(at + 1) * 3 % 12]}" for at in range(N)], "1950-04", "3MS"),
        (
            "when",
            [f"{['Winter', 'Spring', 'Summer', 'Fall'][at % 4]} {1950 + at // 4}" for at in range(N)],
            "1950",
            "3MS",
        ),
    ],
)
def test_seasons_are_dated_by_their_middle_month(read, header, times, first, freq):
    for time in (None, header.split(",")):
        series = read(table(header, times[::-1], VALUES[::-1, 0]), time=time)
        assert_array_equal(series.times, pd.date_range(first, periods=N, freq=freq).to_numpy())
        assert_array_equal(series.values, VALUES[:, :1])
        assert (series.period, series.warnings) == (12 if freq == "MS" else 4, ())


def test_a_first_season_without_a_value_keeps_its_row_and_the_header(read):
    series = read(table("season", [f"{season} 1950" for season in ROLLING], ["", *VALUES[1:, 0]]))
    assert (series.names, series.label(0)) == (("x",), "1950-01")
    assert_array_equal(series.values[:, 0], [np.nan, *VALUES[1:12, 0]])


def test_a_season_that_only_describes_the_rows_is_not_their_time(read):
    series = read(table("t,term", [f"{at},{['Spring', 'Summer'][at // 24]} 2020" for at in range(N)]))
    assert series.source["time_columns"] == ["t"]


def test_rows_that_share_their_years_are_not_called_yearly(read):
    series = read(table("year", MONTHS.year), duplicates="keep")
    assert (series.spacing, series.period) == ("several rows at each time (yearly)", None)
    assert read(table("date", pd.date_range("2020", periods=24).repeat(2)), duplicates="keep").period is None


def advised(message, flag):
    words = shlex.split(message.replace(";", " "))
    return [words[at + 1] for at, word in enumerate(words) if word == flag]


@pytest.mark.parametrize(("parts", "spacing"), [(2, "half-yearly"), (4, "quarterly"), (12, "monthly")])
def test_the_advice_on_a_repeated_year_leads_to_the_calendar(read, refused, parts, spacing):
    text = table("Yr,rain,K", [f"{1950 + at // parts},{at * at % 7},{at % parts + 1}" for at in range(N)])
    time = advised(refused(text, "x"), "--time")
    assert time == ["Yr", "K"]
    series = read(text, "x", time=time)
    assert (series.spacing, series.gaps.any(), series.warnings) == (spacing, False, ())


def test_the_advice_names_every_column_that_a_series_needs(read, refused):
    rows = [f"{MONTHS[at // 4]:%Y-%m},{at % 3}.5,{'AB'[at % 2]},{101 + at // 2 % 2}" for at in range(N)]
    text = table("date,wind,site,sensor", rows)
    message = refused(text, "x")
    assert (advised(message, "--where"), advised(message, "--time")) == (["site=A", "sensor=101"], [])
    assert_array_equal(read(text, "x", where=advised(message, "--where")).values[:, 0], VALUES[::4, 0])


@pytest.mark.parametrize("measured", [np.arange(N) % 2, np.arange(N) % 3 / 10])
def test_the_advice_never_filters_on_a_measurement(refused, measured):
    days = MONTHS.insert(10, MONTHS[10])[:N]
    message = refused(table("date,rain", [f"{day:%Y-%m},{value}" for day, value in zip(days, measured, strict=True)]))
    assert "--duplicates" in message
    assert "--where" not in message


def test_a_column_given_as_time_is_never_dropped_in_silence(read):
    text = table("date,site", [f"{month:%Y-%m},a" for month in MONTHS])
    assert "did not use" in read(text, time=["date", "site"]).warnings[0]


@pytest.mark.parametrize("codes", ["72503;4", "72503;401", "12;101", "-47.3;1208.5"])
@pytest.mark.parametrize("title", ["", "# exported today\n"])
def test_a_first_line_of_codes_names_the_flag(read, write, codes, title):
    text = f"{title}{codes}\n" + "".join(f"{tmax + 0.01:.2f};{sun + 0.01:.2f}\n" for tmax, sun in VALUES)
    line = 2 if title else 1
    for warnings in (read(text).warnings, read_table(write(text)).warnings):
        assert any(f"--header {line}" in each for each in warnings)
    told = read(text, header=line)
    assert (len(told.values), told.warnings) == (N, ())


def test_codes_above_dated_rows_name_the_flag(refused):
    assert "--header 1" in refused(table("0", MONTHS.strftime("%Y-%m-%d")).replace(",x", ",72503"))
    assert "--header 1" in refused(
        "1950 1997\n" + "".join(f"{1950 + at} {a} {b}\n" for at, (a, b) in enumerate(VALUES))
    )


def test_an_ordinary_first_line_raises_no_doubt(read):
    rng = np.random.default_rng(0)
    walk = rng.standard_normal((N, 2)).cumsum(axis=0)
    for values in (VALUES, walk - walk[0], rng.poisson(5, (N, 2)), 100 * 0.7 ** np.arange(N)[:, None] + VALUES / 100):
        assert read("".join(f"{a:g};{b:g}\n" for a, b in values)).warnings == ()


@pytest.mark.parametrize(
    ("header", "form"),
    [
        ("time", "day %j of %Y"),
        ("Time (UTC)", "%yy%jd"),
        ("obs_time", "x%my%y"),
        ("year", "FY%Y"),
        ("month", "%b"),
        ("month", "%m"),
        ("t", "wk%V"),
        ("label", "%Y_%j_a"),
        ("", "%b %d"),
    ],
)
def test_a_time_in_an_unknown_form_gets_a_warning(read, header, form):
    text = table(header, pd.date_range("2020-01-01", periods=N, freq="9D").strftime(form))
    assert "neither order nor gaps" in read(text, "x").warnings[0]
    assert read(text, "x", time="none").warnings == ()


def test_other_columns_of_words_or_numbers_are_not_taken_for_times():
    frame = pd.DataFrame({"site": ["a", "b"] * 24, "T": VALUES[:, 1], "min": VALUES[:, 1], "x": VALUES[:, 0]})
    assert as_series(frame.assign(id=[f"A{2000 + at}" for at in range(N)]), "x").warnings == ()
