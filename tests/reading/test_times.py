"""Dates, order, duplicates, spacing and gaps, against pandas' calendars."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from markovgen.reading import as_series

DAILY = pd.date_range("2023-12-20", periods=30)
HOURLY = pd.date_range("2024-01-12 09:00", periods=40, freq="h")
MONTHLY = pd.date_range("1998-01-01", periods=40, freq="MS")
QUARTERLY = pd.date_range("1998-01-01", periods=12, freq="QS")
YEARLY = pd.date_range("1998-01-01", periods=12, freq="YS")
WEEKLY = pd.date_range("2020-11-02", periods=20, freq="W-MON")


def table(times, header="date"):
    return f"{header};x\n" * bool(header) + "".join(f"{time};{at * 7 % 11}.5\n" for at, time in enumerate(times))


def spelled(index, form):
    return [form(time) if callable(form) else time.strftime(form) for time in index]


GERMAN = ["Jan", "Feb", "März", "Apr", "Mai", "Juni", "Juli", "Aug", "Sep", "Okt", "Nov", "Dez"]
FORMS = [
    *((DAILY, form) for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y%m%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y")),
    *((DAILY, form) for form in ("%d-%m-%y", "%m/%d/%y", "%y-%m-%d", "%d.%m.%y", "%d-%b-%y", "%d%b%Y", "%Y-%b-%d")),
    *((DAILY, form) for form in ("%b %d, %Y", "%A, %d %B %Y", "%Y年%m月%d日", "%Y-%m-%d 00:00:00-05:00")),
    (DAILY, lambda t: f"{t.month}/{t.day}/{t.year}"),
    (DAILY, lambda t: f"{t:%B} {t.day}th, {t.year}"),
    (DAILY, lambda t: f"{t.day}. {GERMAN[t.month - 1]} {t.year}"),
    (DAILY, lambda t: (t - pd.Timestamp("1899-12-30")).days),
    (DAILY, lambda t: t.strftime("%Y-%m-%d" if t.day % 2 else "%d/%m/%Y")),
    *((HOURLY, form) for form in ("%Y-%m-%dT%H:%M:%SZ", "%Y-%m-%d %H:%M", "%m/%d/%Y %I:%M:%S %p", "%d.%m.%Y %H.%M.%S")),
    *((HOURLY, form) for form in ("%Y%m%d%H", "%Y%m%d%H%M", "%Y%m%dT%H%M%S", "%Y%m%d %H:%M", "%a %b %d %H:%M:%S %Y")),
    *((HOURLY, form) for form in ("%a, %d %b %Y %H:%M:%S GMT", "%d%b%Y:%H:%M:%S", "%Y-%m-%d %H:%M:%S.000 UTC")),
    (HOURLY, "%Y-%m-%d %H"),
    (HOURLY, "%Y%m%d %H%M%S"),
    (HOURLY, lambda t: f"{t:%d.%m.%Y %H:%M} - {t + pd.Timedelta(hours=1):%d.%m.%Y %H:%M}"),
    (YEARLY, lambda t: f"{t.year}/{(t.year + 1) % 100:02}"),
    (HOURLY, lambda t: f"{t + pd.Timedelta(minutes=330):%Y-%m-%dT%H:%M}+05:30"),
    (HOURLY, lambda t: int(t.timestamp())),
    (HOURLY, lambda t: int(t.timestamp()) * 1000),
    (HOURLY, lambda t: round((t - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), 8)),
    *((MONTHLY, form) for form in ("%Y-%m", "%Y%m", "%YM%m", "%m/%Y", "%b %Y", "%b-%y", "%Y %b", "%Y.%m", "%m.%Y")),
    *((MONTHLY, form) for form in ("%d/%m/%Y", "%m/%d/%Y")),  # only the regular step tells these two apart
    (MONTHLY, lambda t: f"{t.year + (t.month - 0.5) / 12:.3f}"),
    (MONTHLY, lambda t: f"{t.year + (t.month - 1) / 12:.3f}"),
    (QUARTERLY, lambda t: f"{t.year}Q{t.quarter}"),
    (QUARTERLY, lambda t: f"Q{t.quarter} {t.year}"),
    (QUARTERLY, lambda t: f"{t.year}-Q{t.quarter}"),
    (YEARLY, "%Y"),
    (WEEKLY, "%G-W%V"),
]


@pytest.mark.parametrize(("index", "form"), FORMS, ids=[str(spelled(index, form)[1]) for index, form in FORMS])
def test_spellings_of_dates(read, index, form):
    series = read(table(spelled(index[::-1], form)))
    assert_array_equal(series.times, index.to_numpy())
    assert series.names == ("x",)
    assert series.values[-1, 0] == 0.5
    assert not series.gaps.any()
    assert series.warnings == ()


@pytest.mark.parametrize(
    ("index", "form", "header"),
    [
        (DAILY, "%Y;%m;%d", "Year;Month;Day"),
        (DAILY, "%d;%b;%Y", "Tag;Monat;Jahr"),
        (DAILY, "%Y;%j", "YEAR;DOY"),
        (DAILY, "%Y;%m;%d", ""),
        (DAILY, "%Y%m%d", ""),
        (HOURLY, "%d/%m/%Y;%H.%M.%S", "Date;Time"),
        (HOURLY, "%Y-%m-%d;%H", "date;hour"),
        (HOURLY, "%Y%m%d;%H%M", "date;time"),
        (HOURLY, "%y;%m;%d;%H;%M", "YY;MM;DD;hh;mm"),
        (HOURLY, "%Y;%m;%d;%H", ""),
        (MONTHLY, "%Y;%B", "year;month"),
        (MONTHLY, "%Y;%m", ""),
        (MONTHLY, lambda t: f"{t.year};{t.month};{t.year + (t.month - 0.5) / 12:.4f}", ""),
        (HOURLY, lambda t: round((t - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1), 6), "time"),
        (MONTHLY, "%Y;M%m", "Year;Period"),
        (MONTHLY, lambda t: f"{t.year if t.month == 1 else ''};{t.month}", "year;month"),
        (QUARTERLY, lambda t: f"{t.year};Q{t.quarter}", "year;quarter"),
        (WEEKLY, "%G;%V", "year;week"),
        (YEARLY, "%Y", ""),
    ],
)
def test_dates_in_several_columns_or_with_no_name(read, index, form, header):
    series = read(table(spelled(index, form), header))
    assert_array_equal(series.times, index.to_numpy())
    assert series.values.shape == (len(index), 1)
    assert series.warnings == ()


def test_two_digit_years_run_through_the_century(read):
    index = pd.date_range("1940-01-31", "2020-01-31", freq="YE")
    assert_array_equal(read(table(spelled(index, "%d/%m/%y"))).times, index.to_numpy())


def test_an_open_order_of_day_and_month_is_refused(read, refused):
    text = table(spelled(pd.date_range("2024-03-01", periods=9), "%d/%m/%Y"))
    assert "--date-format dmy or --date-format mdy" in refused(text)
    assert read(text, date_format="dmy").spacing == "daily"
    assert read(text, date_format="%m/%d/%Y").spacing == "monthly"


@pytest.mark.parametrize("cell", ["2024-02-30", "2024-01-01 25:00", "soon", "2024-13-01"])
def test_an_impossible_date_is_refused(read, refused, cell):
    times = spelled(DAILY, "%Y-%m-%d")
    times[10] = cell
    assert f"'{cell}' on line 12" in refused(table(times))
    assert len(read(table(times), time="none").values) == 30


def test_a_date_column_of_unknown_form_is_not_passed_over_in_silence(read):
    text = table(spelled(DAILY[::-1], "day %j of %Y"))
    assert "--date-format" in read(text).warnings[0]
    assert_array_equal(read(text, date_format="day %j of %Y").times, DAILY.to_numpy())


def test_numbers_that_only_look_like_times_stay_data(read):
    assert read("1990.5;1\n1993.25;2\n1991.75;3\n").values.shape == (3, 2)
    assert read("time;x\n12.5;1\n11.5;2\n13;3\n").names == ("time", "x")
    assert read("year;x\n2003;1\n2002;2\n2001;3\n", "year").values[:, 0].tolist() == [2003, 2002, 2001]
    assert as_series(np.arange(2000.0, 2020).reshape(10, 2)).values.shape == (10, 2)


def test_time_names_the_columns(read):
    text = "a;b;start;x\n2024;2;2020-01-01;1\n2023;12;2020-01-02;2\n2024;1;2020-01-03;3\n"
    assert read(text, "x", time=["a", "b"]).labels == ["2023-12", "2024-01", "2024-02"]
    assert read("n;x\n86400;1\n0;2\n", time="n", date_format="unix").labels == ["1970-01-01", "1970-01-02"]
    beside = "date,x,date,y\n2024-01-01,1,2023-05-02,3\n2024-01-02,2,2023-05-01,4\n"
    assert read(beside, "y").values[:, 0].tolist() == [4, 3]


def test_shuffled_rows_are_sorted_with_a_warning(read):
    header, *lines = table(spelled(DAILY, "%d/%m/%Y")).splitlines()
    series = read("\n".join([header, *np.random.default_rng(0).permutation(lines)]))
    assert series.values[:, 0].tolist() == [at * 7 % 11 + 0.5 for at in range(30)]
    assert "sorted" in series.warnings[0]


def test_times_of_day_never_sort_but_show_gaps(read):
    series = read(table(spelled(HOURLY.delete(20), "%H.%M.%S"), "Time"))
    assert series.values[:, 0].tolist() == [at * 7 % 11 + 0.5 for at in range(39)]
    assert (series.times, series.period, np.flatnonzero(series.gaps).tolist()) == (None, 24, [20])


def test_a_column_of_steps_gives_order_and_gaps(read):
    series = read(table([0.6, 0.5, 0.2, 0.1, 0], "t"))
    assert series.values[-1].tolist() == [0.5]
    assert series.gaps.tolist() == [False, False, False, True, False]


TWICE = "date,x\n2024-01-03,5\n2024-01-02,1\n2024-01-02,2\n2024-01-02,\n2024-01-01,7\n"


@pytest.mark.parametrize(
    ("rule", "values"),
    [("first", [7, 1, 5]), ("last", [7, np.nan, 5]), ("mean", [7, 1.5, 5]), ("keep", [7, np.nan, 2, 1, 5])],
)
def test_duplicates(read, rule, values):
    assert_array_equal(read(TWICE, duplicates=rule).values[:, 0], values)


def test_duplicates_are_refused_unless_they_agree(read, refused):
    assert "line 4 and line 5" in refused(TWICE)
    assert "--duplicates" in refused(TWICE)
    series = read("date,x\n2024-01-01,5\n2024-01-02,1\n2024-01-02,1\n")
    assert series.values[:, 0].tolist() == [5, 1]
    assert "repeated" in series.warnings[0]


def test_several_series_in_long_form_ask_for_where(read, refused):
    text = "date,ticker,x\n" + "".join(f"2024-01-0{day},A,{day}\n2024-01-0{day},B,-{day}\n" for day in (1, 2, 3))
    assert "--where 'ticker=A'" in refused(text)
    assert read(text, where="ticker=B").values[:, 0].tolist() == [-1, -2, -3]
    assert "'A', 'B'" in refused(text, where={"ticker": "C"})


def test_a_row_without_a_time_leaves_a_gap(read):
    times = spelled(DAILY, "%Y-%m-%d")
    times[10] = ""
    series = read(table(times))
    assert np.flatnonzero(series.gaps).tolist() == [10]
    assert "line 12" in series.warnings[0]


@pytest.mark.parametrize("freq", ["h", "15min"])
@pytest.mark.parametrize("form", ["%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M%z"])
def test_summer_time_makes_neither_duplicates_nor_gaps(read, freq, form):
    index = pd.date_range("2023-10-28", "2024-04-01" if freq == "h" else "2023-10-30", freq=freq, tz="Europe/Berlin")
    series = read(table(spelled(index, form)))
    assert series.values[:, 0].tolist() == [at * 7 % 11 + 0.5 for at in range(len(index))]
    assert not series.gaps.any()


@pytest.mark.parametrize(
    ("freq", "spacing", "period"),
    [
        ("100ms", "every 0.1 seconds", None),
        ("15min", "every 15 minutes", 96),
        ("h", "hourly", 24),
        ("D", "daily", 7),
        ("W", "weekly", 52),
        ("28D", "every 28 days", None),
        ("MS", "monthly", 12),
        ("ME", "monthly", 12),
        ("BME", "monthly", 12),
        ("QE", "quarterly", 4),
        ("YE", "yearly", None),
    ],
)
def test_one_absent_step_is_the_only_gap(freq, spacing, period):
    series = as_series(pd.Series(1.0, pd.date_range("1950-01-01", periods=100, freq=freq).delete(40)))
    assert (series.spacing, series.period, np.flatnonzero(series.gaps).tolist()) == (spacing, period, [40])


@pytest.mark.parametrize("week", ["Mon Tue Wed Thu Fri", "Sun Mon Tue Wed Thu"])
def test_weekends_and_holidays_are_not_gaps_but_an_absent_week_is(week):
    index = pd.bdate_range("2023-01-02", periods=250, freq="C", weekmask=week).delete([10, 64, 65, *range(100, 105)])
    series = as_series(pd.Series(1.0, index))
    assert (series.spacing, series.period, np.flatnonzero(series.gaps).tolist()) == ("trading days", 5, [97])


def test_the_nights_of_a_market_are_not_gaps_but_those_of_a_sensor_are():
    hours = pd.date_range("2024-02-26", periods=24 * 28, freq="h", tz="America/New_York")
    daytime = hours[(hours.hour >= 10) & (hours.hour < 17)]
    market = as_series(pd.Series(1.0, daytime[daytime.day_of_week < 5].delete(30)))
    assert (market.period, np.flatnonzero(market.gaps).tolist()) == (7, [30])
    assert as_series(pd.Series(1.0, daytime)).gaps.sum() == 27


def test_jitter_is_regular_and_random_times_are_not():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2024-01-01")
    jittered = as_series(pd.Series(1.0, start + pd.to_timedelta(np.arange(500) * 600 + rng.normal(0, 5, 500), "s")))
    assert (jittered.spacing, jittered.period, jittered.gaps.any()) == ("every 10 minutes", 144, False)
    random = as_series(pd.Series(1.0, start + pd.to_timedelta(rng.exponential(60, 500).cumsum(), "s")))
    assert (random.spacing, random.period, random.gaps.any()) == ("irregular", None, False)
    assert "unevenly" in random.warnings[0]


@pytest.mark.parametrize(
    ("zone", "shown_in", "hour"),
    [
        ("Europe/London", "UTC", 0),
        ("Europe/Berlin", "UTC", 1),
        ("America/Los_Angeles", "UTC", 16),
        ("America/New_York", "Asia/Tokyo", 16),
        ("Asia/Tokyo", "UTC", 0),
        ("Australia/Sydney", "America/Chicago", 16),
    ],
)
@pytest.mark.parametrize(
    ("freq", "spacing", "period"),
    [
        ("B", "trading days", 5),
        ("D", "daily", 7),
        ("MS", "monthly", 12),
        ("BME", "monthly", 12),
        ("BQS", "quarterly", 4),
    ],
)
def test_a_calendar_is_the_same_in_another_zone(zone, shown_in, hour, freq, spacing, period):
    local = pd.date_range("2023-01-02", periods=400 if freq in "BD" else 50, freq=freq) + pd.Timedelta(hours=hour)
    index = local.tz_localize(zone).tz_convert(shown_in).delete(range(30, 35))
    for times in (index, index.tz_localize(None)):
        series = as_series(pd.Series(1.0, times))
        assert (series.spacing, series.period, np.flatnonzero(series.gaps).tolist()) == (spacing, period, [30])


@pytest.mark.parametrize(("zone", "shown_in"), [("America/New_York", "UTC"), ("America/Los_Angeles", "Asia/Tokyo")])
@pytest.mark.parametrize("days", [80, 400])
def test_a_markets_hours_are_the_same_in_another_zone(zone, shown_in, days):
    hours = pd.date_range("2023-01-02", periods=24 * days, freq="h", tz=zone)
    market = hours[(hours.hour >= 10) & (hours.hour < 17) & (hours.day_of_week < 5)]
    lost = [14, 30]  # an opening hour, and one in the day
    series = as_series(pd.Series(1.0, market.delete(lost).tz_convert(shown_in)))
    assert (series.period, np.flatnonzero(series.gaps).tolist()) == (7, [14, 29])
