"""Dates coded as numbers, wide tables and the hints for a column that is elsewhere."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from markovgen.reading import as_series, read_series
from simulators.errors import InputError

DAILY = pd.date_range("2020-01-01", periods=400)
TRADING = pd.bdate_range("1999-06-01", periods=300)
HOURLY = pd.date_range("2020-01-30", periods=100, freq="h")
MONTHLY = pd.date_range("2020-01-01", periods=40, freq="MS")
QUARTERLY = pd.date_range("1950-01-01", periods=40, freq="QS")
WEEKLY = pd.date_range("2019-11-04", periods=120, freq="W-MON")


def spelled(index, form):
    return [form(time) if callable(form) else time.strftime(form) for time in index]


def table(times, header="Date"):
    return f"{header},y\n" + "".join(f"{time},{at * 7 % 11}.5\n" for at, time in enumerate(times))


FORMS = [
    *((days, form) for days in (DAILY, TRADING) for form in ("%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y")),
    *((DAILY, form) for form in ("%Y%j", "%Y.%j")),
    *((HOURLY, form) for form in ("%y%m%d%H", "%y%m%d%H%M", "%y%m%d%H%M%S", "%d%m%Y%H%M")),
    *((MONTHLY, form) for form in ("%y%m", "%m%y", "%y%m%d", "%d%m%Y", lambda t: f"{t.year}.{t.month}")),
    *((WEEKLY, form) for form in ("%G%V", "%G.%V")),
    (QUARTERLY, lambda t: f"{t.year}.{t.quarter}"),
    (QUARTERLY, lambda t: f"{t.year}{t.quarter}"),
    (QUARTERLY[::2], lambda t: f"{t.year}.{1 + t.month // 7}"),
]


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize(("index", "form"), FORMS, ids=[spelled(index, form)[1] for index, form in FORMS])
def test_what_the_column_settles_is_read(read, index, form, way):
    series = read(table(spelled(index[::way], form)))
    assert_array_equal(series.times, index.to_numpy())
    assert (series.names, series.gaps.any(), series.warnings) == (("y",), False, ())


@pytest.mark.parametrize(
    ("header", "index", "form"),
    [
        ("time", DAILY, "%y%m%d"),
        ("Data", DAILY, "%d%m%Y"),
        ("week", WEEKLY, "%G%V"),
        ("quarter", QUARTERLY, lambda t: f"{t.year}0{t.quarter}"),
        ("", QUARTERLY, lambda t: f"{t.year}.{t.quarter}"),
    ],
)
def test_other_names_and_a_true_gap(read, header, index, form):
    series = read(table(spelled(index.delete(17), form), header))
    assert_array_equal(series.times, index.delete(17).to_numpy())
    assert np.flatnonzero(series.gaps).tolist() == [17]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.dates(pd.Timestamp("1970-01-01").date(), pd.Timestamp("2035-01-01").date()),
    st.sampled_from(["D", "B", "W", "MS", "ME"]),
    st.sampled_from(["%y%m%d", "%d%m%y", "%m%d%y", "%d%m%Y", "%m%d%Y", "%Y%m%d"]),
)
def test_coded_days_are_right_or_refused(start, freq, form):
    index = pd.date_range(start, periods=70, freq=freq)
    frame = pd.DataFrame({"date": [int(each) for each in spelled(index, form)], "y": 0.5})
    try:
        assert_array_equal(as_series(frame).times, index.to_numpy())
    except InputError as error:
        assert "--date-format" in str(error)  # noqa: PT017
    assert_array_equal(as_series(frame, date_format=form).times, index.to_numpy())


def test_an_open_layout_is_refused_and_the_flag_settles_it(read, refused):
    text = table(spelled(pd.date_range("2024-03-01", periods=9), "%d%m%Y"))
    assert "--date-format dmy or --date-format mdy" in refused(text)
    assert [read(text, date_format=order).spacing for order in ("dmy", "mdy")] == ["daily", "monthly"]
    text = table(spelled(MONTHLY, "%m%Y"))  # or the 20th of each month
    assert "--date-format %m%Y" in refused(text)
    assert_array_equal(read(text, date_format="%m%Y").times, MONTHLY.to_numpy())


@pytest.mark.parametrize(
    ("times", "flag"),
    [
        ([987654 - 1001 * at for at in range(30)], "--date-format"),
        ([7777777 + at * 37 % 11 for at in range(30)], "--date-format"),
        ([f"{1950 + at // 3}.{1 + at % 3}" for at in range(30)], "--time none"),
    ],
)
def test_numbers_named_like_dates_are_never_passed_over_in_silence(read, times, flag):
    assert flag in read(table(times), "y").warnings[0]
    assert read(table(times), "y", time="none").warnings == ()


@pytest.mark.parametrize("header", ["t", "step", "epoch", "day"])
def test_a_count_of_steps_is_no_date(read, header):
    series = read(table(range(101, 131), header))
    assert (series.times, series.warnings) == (None, ())


@pytest.mark.parametrize(("header", "time"), [("<DATE>,<TIME>", None), ("<DATE>,<TIME>", [1, 2]), ("a,b", [1, 2])])
def test_a_date_joins_hours_minutes_and_seconds(read, header, time):
    index = pd.date_range("2021-03-13", periods=80, freq="1830s")
    assert_array_equal(read(table(spelled(index, "%Y%m%d,%H%M%S"), header), time=time).times, index.to_numpy())


@pytest.mark.parametrize("form", ["%Y", "%Y [YR%Y]", "X%Y", "%b %Y", "%Y-%m-%d"])
@pytest.mark.parametrize("rows", [1, 30])
def test_time_across_the_columns_gets_a_warning(read, form, rows):
    names = spelled(pd.date_range("1960", periods=8, freq="YS"), form)
    frame = pd.DataFrame(np.random.default_rng(0).random((rows, 8)), columns=names)
    frame.insert(0, "Country", [f"land {'abc'[at % 3]}" for at in range(rows)])
    assert any("across the columns" in each for each in read(frame.to_csv(index=False)).warnings)


def test_an_array_on_its_side_gets_a_warning_but_a_dated_panel_does_not():
    values = np.random.default_rng(0).random((2, 60))
    assert "transpose" in as_series(values).warnings[0]
    assert as_series(values.T).warnings == as_series(pd.DataFrame(values, DAILY[:2])).warnings == ()


def test_a_column_that_may_be_elsewhere_names_the_flag(tmp_path, refused):
    with pd.ExcelWriter(tmp_path / "two.xlsx") as book:
        pd.DataFrame({"k": range(50)}).to_excel(book, sheet_name="Meta")
        pd.DataFrame({"y": range(50)}).to_excel(book, sheet_name="Data")
    with pytest.raises(InputError, match=r"--sheet, since 'Meta' was read and not 'Data'"):
        read_series(tmp_path / "two.xlsx", "y")
    assert "--header 6" in refused("a,b\n1,2\n3,4\n5,6\n\nx,y\n1,2\n3,4\n5,6\n", "y")
