"""The spellings of numbers and of missing values."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from markovgen.reading import as_series
from markovgen.reading.description import summary

NAN = np.nan


def column(cells, separator="\t", beside=""):
    rows = (f'2024-01-{day + 1:02}{separator}"{cell}"{separator}"{beside}"\n' for day, cell in enumerate(cells))
    return separator.join(["date", "x", "y\n"]) + "".join(rows)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "-2", ",25"], [1.5, -2, 0.25]),
        (["1,234.5", "12", "1,234"], [1234.5, 12, 1234]),
        (["1.234,5", "12", "1.234"], [1234.5, 12, 1234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["315.710", "317.450"], [315.71, 317.45]),
        (["998", "987", "975", "1,020"], [998, 987, 975, 1020]),
        (["1 234,5", "1\u00a0234", "12\u202f345,25"], [1234.5, 1234, 12345.25]),
        (["1'234.5", "1’234"], [1234.5, 1234]),
        (["12,34,567.5", "1,234"], [1234567.5, 1234]),
        (["−1.5", "–2", "3-", "(4.5)", "+5"], [-1.5, -2, -3, -4.5, 5]),
        (["$1,234.50", "-$2", "$-3", "($4.00)", "$ (5)", "6"], [1234.5, -2, -3, -4, -5, 6]),
        (["1,5 €", "-2,25 €", "3"], [1.5, -2.25, 3]),
        (["R$ 1.234,50", "R$ 2,00"], [1234.5, 2]),
        (["USD 1.5", "USD 2"], [1.5, 2]),
        (["5%", "-0.25 %", "(1.5%)", "0"], [5, -0.25, -1.5, 0]),
        (["12.5 kWh", "3kWh"], [12.5, 3]),
        (["271.5K", "280K"], [271.5, 280]),
        (["950K", "1.25M", "2.1B", "800"], [950e3, 1.25e6, 2.1e9, 800]),
        (["1e3", "1.5E-02", "2.5D+01"], [1000, 0.015, 25]),
        (["1.234e+05", "−2.345e+05"], [123400, -234500]),
        (["1 234.567", "2 345.678"], [1234.567, 2345.678]),
        (["1,5e3", "2"], [1500, 2]),
        (["１２．５", "١٢", "3"], [12.5, 12, 3]),
        (["1.5*", "2†", "'3"], [1.5, 2, 3]),
        (["0.1", "0.30000000000000004", "1.7976931348623157e30"], [0.1, 0.1 + 0.2, 1.7976931348623157e30]),
        (
            ["1", "", "NA", "n/a", "NaN", "null", "None", ".", "-", "?", "#N/A", "#DIV/0!", "..", "2"],
            [1, *[NAN] * 12, 2],
        ),
    ],
)
def test_spellings(read, cells, values):
    series = read(column(cells), "x")
    assert_array_equal(series.values[:, 0], values)
    assert series.warnings == ()


@pytest.mark.parametrize(("beside", "first"), [("8,73M", 119380), ("0.5", 119.38), ("-0,11%", 119380)])
def test_other_columns_settle_the_mark(read, beside, first):
    assert read(column(["119.380", "120.104"], beside=beside), "x").values[0, 0] == first


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234", "2,345"],
        ["998", "987", "975", "1.020"],
        ["1,5", "2.5", "1.234"],
        ["2.513"] * 25 + ["2,5"],
    ],
)
def test_a_mark_that_the_file_does_not_settle_is_refused(refused, cells):
    message = refused(column(cells), "x")
    assert "--decimal" in message
    assert "line " in message


def test_thousands_marks_that_begin_late_in_a_long_column(read):
    values = np.arange(30_000) + 0.5
    assert_array_equal(read("x\n" + "".join(f'"${each:,}"\n' for each in values)).values[:, 0], values)


def test_decimal_settles_the_mark(read):
    assert read(column(["1,234", "2,345"]), "x", decimal="comma").values[0, 0] == 1.234
    assert read(column(["1,234", "2,345"]), "x", decimal="point").values[0, 0] == 1234
    assert read(column(["1.234", "2.345"]), "x", decimal="comma").values[0, 0] == 1234


def test_three_decimals_among_semicolons_get_a_warning(read):
    series = read(column(["1.234", "2.345"], ";"), "x")
    assert series.values[0, 0] == 1.234
    assert "--decimal comma" in series.warnings[0]


def test_mixed_marks_are_read_if_no_cell_is_in_doubt(read):
    series = read(column(["1,5", "2.25", "3"]), "x")
    assert series.values[:, 0].tolist() == [1.5, 2.25, 3]
    assert "mixes decimal marks" in series.warnings[0]


@pytest.mark.parametrize(
    "cell", ["?0.2", "<0.5", "about 3", "1.2.3", "5%", "12.5M", "1 2", "--3", "(3", "0x1F", "1\x002", "inf"]
)
def test_an_odd_cell_is_missing_and_named(read, cell):
    series = read(column(["12.5", "12.25", cell, "13", "12.75", "12"]), "x")
    assert_array_equal(series.values[:, 0], [12.5, 12.25, NAN, 13, 12.75, 12])
    assert "line 4" in series.warnings[0]


def test_many_odd_cells_are_refused_until_declared_missing(read, refused):
    text = column(["1", "off", "off", "2", "off", "3"])
    assert "--missing" in refused(text, "x")
    assert summary(read(text, "x", missing="off"))["n_missing"] == 3


@pytest.mark.parametrize("cells", [["1 kg", "500 g", "2 kg", "3 g"], ["$1", "€2", "$3", "€4"]])
def test_mixed_units_are_refused(refused, cells):
    assert "mixes units" in refused(column(cells), "x")


@pytest.mark.parametrize("missing", ["-200", -200, ["-200.0"], "-200,0"])
def test_missing_matches_by_value(read, missing):
    assert_array_equal(read(column(["1,5", "-200,0", "-200"]), "x", missing=missing).values[:, 0], [1.5, NAN, NAN])


@pytest.mark.parametrize("code", [-99.99, -999, -9999, 9999, 999.9, -200, -32768, 1e20, 0])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_sentinel_gets_a_warning_whose_flag_removes_it(code, dtype):
    values = (350 + np.random.default_rng(0).normal(size=200) * 20).astype(dtype)
    values[[5, 50, 51]] = code
    (warning,) = as_series(values).warnings
    cleaned = as_series(values, missing=warning.partition("--missing=")[2])
    assert np.isnan(cleaned.values).sum() == 3
    assert cleaned.warnings == ()


def test_two_sentinels_get_two_warnings():
    values = np.random.default_rng(0).normal(size=200)
    values[[5, 50]] = -999, -9999
    assert len(as_series(values).warnings) == 2


def test_ordinary_data_get_no_warning():
    rng = np.random.default_rng(1)
    samples = [
        rng.standard_cauchy(5000),
        rng.choice([-1, 1], 500),
        rng.choice([-1, 0, 1], 500),
        rng.poisson(2, 500),
        rng.integers(0, 100, 500),
        np.round(rng.lognormal(0, 2, 500)) * (rng.random(500) < 0.3),
        np.clip(np.round(rng.normal(80, 20, 500)), 0, 100),
    ]
    assert [as_series(sample).warnings for sample in samples] == [()] * len(samples)
