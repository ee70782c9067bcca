"""Encodings, archives, workbooks, parquet, npy, data in memory, and the size limits."""

import bz2
import datetime
import gzip
import io
import lzma
import pickle
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from markovgen.reading import as_series, files, read_series
from simulators.errors import InputError

TEXT = "date,{}\n2024-01-01,1.5\n2024-01-02,2.5\n"
PLAIN = TEXT.format("x").encode()
DAYS = pd.date_range("2024-01-01", periods=4)


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def saved(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    stream = io.BytesIO()
    book.save(stream)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        *(
            (each, "Último €")
            for each in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
        ("mac_roman", "Température"),
        ("cp1250", "Průměr"),
        ("cp1251", "Цена"),
        ("cp932", "終値"),
        ("gb18030", "收盘价"),
        ("cp949", "종가"),
    ],
)
def test_encodings(read, encoding, name):
    series = read(TEXT.format(name).encode(encoding), name)
    assert (series.names, series.values[:, 0].tolist(), series.warnings) == ((name,), [1.5, 2.5], ())


def test_a_guessed_encoding_is_said_and_can_be_given(read, refused):
    guessed = read(TEXT.format("Température °C").encode("cp1252"))
    assert guessed.names == ("Température °C",)
    assert "--encoding" in guessed.warnings[0]
    assert read(TEXT.format("Средняя цена закрытия").encode("cp1251")).names == ("Средняя цена закрытия",)
    assert read(TEXT.format("Ž").encode("cp852"), encoding="cp852").names == ("Ž",)
    assert "line 1" in refused(TEXT.format("é").encode("cp1252"), encoding="utf-8")


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda data: zipped({"a.csv": data, "__MACOSX/._a.csv": b""})]
)
def test_archives_are_unpacked_within_the_limit(read, refused, monkeypatch, pack):
    assert read(pack(PLAIN)).values[:, 0].tolist() == [1.5, 2.5]
    assert "damaged" in refused(pack(PLAIN)[:-9])
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    assert "limit" in refused(pack(b"1\n" * 6000))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n\n", "empty"),
        (gzip.compress(b""), "empty"),
        (b"date,x\n", "no rows"),
        (b"# nothing\n", "no rows"),
        (b"a,b\nred,big\nblue,small\n", "no column holds"),
        (b"date,x\n2024-01-01,NA\n2024-01-02,\n", "missing"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (np.linspace(0, 1, 500).tobytes(), "binary"),
        (pickle.dumps([1.0, 2.0]), "pickle"),
        (saved(np.array([{"a": 1}])), "pickled"),
        (saved(np.zeros(100))[:-8], "cut short"),
        (saved(np.zeros(100)).replace(b"(100,), }" + b" " * 10, b"(1000000000000,), }"), "cut short"),
        (saved(np.zeros((2, 3, 4))), "shape"),
        (saved(np.zeros(0)), "empty"),
        (saved(np.zeros(3, complex)), "real number"),
        (pd.DataFrame({"x": [1.0]}).to_parquet()[:-20], "damaged"),
        (zipped({"a.csv": PLAIN, "b.csv": PLAIN}), "'a.csv', 'b.csv'"),
        (zipped({"xl/workbook.xml": b"junk"}), "damaged"),
        (workbook(empty=[]), "empty"),
        (b"%PDF-1.7\n1 0 obj", "PDF"),
        (b"<!DOCTYPE html>\n<p>404</p>", "web page"),
        (b'[{"x": 1},\n{"x": 2}]', "JSON"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(refused, content, cause):
    assert cause in refused(content)


def test_size_limits(refused, tmp_path, monkeypatch):
    with (tmp_path / "sparse.csv").open("wb") as stream:
        stream.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 500 MB"):
        read_series(tmp_path / "sparse.csv")
    assert "columns" in refused("1," * 30_000 + "1\n")
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(tmp_path / "stray.xlsx")
    assert "cells" in refused((tmp_path / "stray.xlsx").read_bytes())
    monkeypatch.setattr(files, "MAX_ROWS", 100)
    assert "rows" in refused("1\n" * 200)
    assert "rows" in refused(pd.DataFrame({"x": np.zeros(200)}).to_parquet())


def test_a_sheet_is_read_like_text_but_its_numbers_are_never_in_doubt(read):
    rows = [[None, day.date(), value, "1,5"] for day, value in zip(DAYS, [1.234, 998, "#N/A", 0.1 + 0.7], strict=True)]
    content = workbook(about=[["Read me"]], prices=[["Title"], [], [None, "date", "x", "y"], *rows, [], ["Source: us"]])
    series = read(content)
    assert_array_equal(series.values.T, [[1.234, 998, np.nan, 0.1 + 0.7], [1.5] * 4])
    assert_array_equal(series.times, DAYS.to_numpy())
    assert (series.source["sheet"], series.warnings) == ("prices", ())


def test_sheets_are_chosen_by_name_or_number(read, refused):
    rows = [[datetime.datetime(2024, 1, 1), datetime.time(hour), hour] for hour in (3, 2, 1)]
    content = workbook(one=[["x"], [1], [5]], two=[["date", "time", "x"], *rows])
    assert "--sheet" in read(content).warnings[0]
    assert read(content, sheet="Two").labels == ["2024-01-01 01:00", "2024-01-01 02:00", "2024-01-01 03:00"]
    assert read(content, sheet="1").values[:, 0].tolist() == [1, 5]
    assert "'one', 'two'" in refused(content, sheet="three")


def test_a_workbook_without_its_library(refused, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert "pip install python-calamine" in refused(workbook(one=[[1]]))


FRAME = pd.DataFrame({"x": [1.5, None, 3, 4]})
FRAMES = {
    "index": FRAME.set_index(DAYS),
    "periods": FRAME.set_index(DAYS.to_period()),
    "zone": FRAME.set_index(DAYS.tz_localize("Asia/Tokyo")),
    "column": FRAME.assign(when=DAYS, site="a"),
    "text": FRAME.assign(date=DAYS.strftime("%d.%m.%Y")),
    "date objects": FRAME.set_index(DAYS.date),
    "nullable": FRAME.convert_dtypes().set_index(DAYS),
    "numbers as text": pd.DataFrame({"x": ["1,5", None, "3", "4"]}, DAYS),
    "two levels": FRAME.assign(site="a", day=DAYS).set_index(["site", "day"]),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_frames_in_memory_and_in_parquet(read, frame):
    for series in (as_series(frame[::-1]), read(frame.to_parquet())):
        assert_array_equal(series.values, FRAME)
        assert_array_equal(series.times, DAYS.to_numpy())
        assert (series.names, series.warnings) == (("x",), ())


def test_arrays_and_lists(read):
    array = np.array([[1.0, 2], [3, 5], [4, 4]])
    assert_array_equal(read(saved(np.asfortranarray(array.astype(">f4")))).values, array)
    assert_array_equal(read(saved(array[None]), "2").values, array[:, 1:])
    assert read(saved(np.rec.fromarrays([DAYS.to_numpy(), [1, 2, 3, 5]], names="day,x"))).label(-1) == "2024-01-04"
    for data in ([1, None, 3], np.ma.masked_equal([1, 0, 3], 0), {"x": [1, None, 3]}, pd.Series([1, pd.NA, 3])):
        assert_array_equal(as_series(data).values[:, 0], [1, np.nan, 3])
    assert_array_equal(as_series(pd.DataFrame(array), 1).values[:, 0], array[:, 1])  # a label, as in frame[1]
    assert as_series(as_series(array), 2).names == ("column 2",)
    assert as_series(pd.Series([1.0, 2, 4, 3], [0, 1, 5, 6])).gaps.tolist() == [False, False, True, False]
    as_series(array, missing=4)
    assert array[2, 0] == 4


@pytest.mark.parametrize("data", [[], [[1, 2], [3]], "a.csv", 3.5, None, ["a", "b"], [None, None], pd.DataFrame()])
def test_data_that_are_no_series(data):
    with pytest.raises(InputError):
        as_series(data)
