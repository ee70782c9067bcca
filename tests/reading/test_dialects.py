"""Write a series in a random dialect and read it back; and damage a file at random."""

import csv
import io
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from markovgen.reading import read_series
from markovgen.reading.description import describe, summary
from simulators.errors import InputError

DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y%m%d", "%d-%b-%y", "%b %d, %Y", "%Y-%m-%dT%H:%M:%S", None]
NAMES = ["price", "Último", "flow (m³/s)", "a, b; c", "=x+1", "y2", "温度"]
ABOVE = [[], ["Report for 2024", ""], ["# made by us; see 1,2", "#"], ["Station{0}12", "Exported{0}2024-05-31", ""]]
BELOW = [[], [""], ["", "Source: the office, in 2024"], ["{0}{0}"], ["", "Other", "when{0}z", "2001-01-01{0}9"]]


def read_back(content, *arguments, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "series.csv"
        path.write_bytes(content)
        return read_series(path, *arguments, **options)


@st.composite
def files(draw):
    def pick(*choices):
        return draw(st.sampled_from(choices))

    names = draw(st.lists(st.sampled_from(NAMES), min_size=1, max_size=3, unique=True))
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    size, places = draw(st.integers(20, 40)), pick(0, 1, 2, 3, 6)
    values = np.round(rng.normal(pick(0, 3), 1, (size, len(names))) * pick(1, 1e3, 1e6), places) + 0.0
    values[rng.random(values.shape) < pick(0, 0.15)] = np.nan
    separator, decimal, absent = pick(",", ";", "\t", "|", " "), pick(".", ","), pick("", "NA", ".", "#N/A", "-9999.5")
    form, minus, money = pick(*DATES), pick("-{}", "−{}", "({})"), pick("", "", "$")
    thousands = pick("", "", "." if decimal == "," else ",", "'", "\u00a0")
    # Without dates, a row of nothing is not told from a blank line. Between spaces, an empty cell is not seen at all.
    absent = absent or ("NA" if form is None or separator == " " else "")

    def number(value):
        digits = money + f"{abs(value):,.{places}f}".translate({ord(","): thousands, ord("."): decimal})
        return absent if np.isnan(value) else minus.format(digits) if value < 0 else digits

    times = pd.date_range(
        draw(st.dates(pd.Timestamp("1970").date(), pd.Timestamp("2030").date())),
        periods=size,
        freq=pick("D", "B", "W", "MS"),
    )
    rows = [[time.strftime(form)] * bool(form) if form else [] for time in times]
    rows = [row + [number(each) for each in numbers] for row, numbers in zip(rows, values, strict=True)]
    rows = [["date"] * bool(form) + names, *(rows[::-1] if form and draw(st.booleans()) else rows)]
    stream = io.StringIO()
    csv.writer(
        stream, delimiter=separator, quoting=pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL), lineterminator="\n"
    ).writerows(rows)
    above, below = ([line.format(separator) for line in pick(*each)] for each in (ABOVE, BELOW))
    text = pick("\n", "\r\n", "\r").join([*above, *stream.getvalue().splitlines(), *below])
    in_doubt = places == 3 or (places == 0 and thousands in (".", ","))
    return text.encode(pick("utf-8", "utf-8-sig", "utf-16")), names, values, times if form else None, decimal, in_doubt


@settings(max_examples=80)
@given(files())
def test_a_series_survives_any_dialect(case):
    content, names, values, times, decimal, in_doubt = case
    assume(not np.isnan(values).all(axis=0).any())
    series = read_back(content, names, missing="-9999.5", decimal=decimal if in_doubt else None)
    assert_array_equal(series.values, values)
    assert not series.gaps.any()
    if times is not None:
        assert_array_equal(series.times, times.to_numpy())


@settings(max_examples=40)
@given(files(), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 400), st.binary(max_size=3)), max_size=4))
def test_a_damaged_file_is_read_or_refused_but_never_crashes(case, edits):
    content = case[0]
    for place, removed, inserted in edits:
        at = int(place * len(content))
        content = content[:at] + inserted + content[at + removed :]
    with suppress(InputError):
        series = read_back(content)
        assert not np.isinf(series.values).any()
        assert len(series.gaps) == len(series.values) == summary(series)["rows"]
        assert all(line.isprintable() for line in (*describe(series), *series.warnings))
