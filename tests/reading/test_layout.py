"""Where the table lies in a file, what its columns are called, and how its lines are cut."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from markovgen.reading import read_table, splitting

NAN = np.nan
VALUES = [1.5, -2.25, 30.0, 4.75, 5.5, 6.25]
DAYS = [f"2024-01-{day}" for day in range(13, 19)]
ROWS = "".join(f"{day},{value},{10 + at * at}\n" for at, (day, value) in enumerate(zip(DAYS, VALUES, strict=True)))
HEAD = "date,price,volume\n"
TABLE = HEAD + ROWS

SAME = {
    "title": "Prices, 2024\n\n" + TABLE,
    "title with no blank line": "Prices\n" + TABLE,
    "padded title": "Prices,,\n,,\n" + TABLE,
    "year as a title": "2024\n" + TABLE,
    "details": "Station,1234\nExported,2024-02-01\nLatitude,47.3\n\n" + TABLE,
    "details as wide as the table": "Exported,2024-02-01,admin\n" + TABLE,
    "details with a header of their own": "lat,lon,height\n47.3,8.5,408\n\n" + TABLE,
    "a line that starts with a date": "2024-02-01,export,by admin\n" + TABLE,
    "more prose than data": "Some words; and more words\n" * 300 + TABLE,
    "comments": '# he said, "hello\n# 1,2,3\n' + HEAD + ROWS.replace("\n", "\n# 2024-01-13,9,9\n", 1),
    "commented header": "# source: a, b\n# " + TABLE,
    "unclosed quote in the title": '"Prices\n' + TABLE,
    "units": HEAD + "YYYY-MM-DD,USD,shares\n" + ROWS,
    "bracketed units": HEAD + ",(USD),[1]\n" + ROWS,
    "groups": ",Market,\n" + TABLE,
    "logger": "TOA5,Station,1234,CR1000,Hourly\n" + HEAD + "TS,USD,\n,Avg,Smp\n" + ROWS,
    "whole lines in quotes": "".join(f'"{line}"\n' for line in TABLE.splitlines()),
    "tickers": "Price,price,volume\nTicker,AAPL,AAPL\nDate,,\n" + ROWS,
    "blank after the header": HEAD + "\n" + ROWS,
    "double spacing": TABLE.replace("\n", "\n\n"),
    "footer": TABLE + "\nSource: us, in 2024\n(c) 2024\n",
    "footer with no blank line": TABLE + "Source: us,,\n",
    "bare separators": TABLE.replace("\n2024-01-15", "\n,,\n2024-01-15") + ",,\n,,\n",
    "separator at each end": "".join(f",{line},\n" for line in TABLE.splitlines()),
    "separator after the data only": HEAD + ROWS.replace("\n", ",\n"),
    "separator after the header only": HEAD.replace("\n", ",\n") + ROWS,
    "stated separator": "sep=^\n" + TABLE.replace(",", "^"),
    "tabs": TABLE.replace(",", "\t"),
    "spaces": TABLE.replace(",", " "),
    "spaces under prose": "Table 1 of 2\n\n" + TABLE.replace(",", "   ") + "6 rows in 2 seconds\n",
    "spaces and remarks": TABLE.replace(",", " ").replace(" 11\n", " 11 # checked 2 times\n"),
    "uneven tabs": TABLE.replace(",", "\t\t", 5).replace(",", "\t"),
    "markdown": "".join(f"| {x.replace(',', ' | ')} |\n" for x in (HEAD + "---,---:,---\n" + ROWS).splitlines()),
    "psql": (HEAD + "-----+-----+-----\n" + ROWS + "(6 rows)\n").replace(",", " | "),
    "code fence": "```csv\n" + TABLE + "```\n",
    "old Mac line ends": TABLE.replace("\n", "\r"),
    "doubled returns": TABLE.replace("\n", "\r\r\n"),
    "end-of-file mark": TABLE + "\x1a",
    "quotes after spaces": "".join(", ".join(f'"{c}"' for c in x.split(",")) + "\n" for x in TABLE.splitlines()),
    "line break in a cell": "date,price,note\n"
    + "".join(f'{d},{v},"a\nb, 3"\n' for d, v in zip(DAYS, VALUES, strict=True)),
    "inch marks": "date,part,price\n" + "".join(f'{d},5" pipe,{v}\n' for d, v in zip(DAYS, VALUES, strict=True)),
    "other marks in a text": "date,tags,price\n"
    + "".join(f"{d},a;1;b|2,{v}\n" for d, v in zip(DAYS, VALUES, strict=True)),
    "row names from R": '"date" "price"\n' + "".join(f'"{n + 1}" {DAYS[n]} {VALUES[n]}\n' for n in range(6)),
    "day and hour under one name": "date price\n"
    + "".join(f"{d} 00:00 {v}\n" for d, v in zip(DAYS, VALUES, strict=True)),
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_an_ordinary_file_reads_like_a_clean_one(read, text):
    series = read(text, "price")
    assert series.values[:, 0].tolist() == VALUES
    assert series.labels == DAYS
    assert not series.gaps.any()
    assert series.warnings == ()


WARNED = {
    "total": (TABLE + "Total,45.75,115\n", "line 8"),
    "total with no label": (TABLE + ",45.75,115\n", "line 8"),
    "subtotal": (TABLE.replace("2024-01-15", "Subtotal,-0.75,21\n2024-01-15"), "line 4"),
    "note": (TABLE.replace("2024-01-15", "the meter was changed\n2024-01-15"), "line 4"),
    "joined files": (TABLE.replace("2024-01-15", HEAD + "2024-01-15"), "line 4"),
    "pages": (TABLE.replace("2024-01-15", "\n" + HEAD + "2024-01-15"), "line 5"),
    "second table with no title": (TABLE + "\n" + HEAD + "2023-01-01,9,9\n2024-01-01,8,8\n", "--header 9"),
    "second table": (TABLE + "\nYearly\n" + HEAD + "2023-01-01,9,9\n2024-01-01,8,8\n", "--header 10"),
    "second table, no blank line": (TABLE + "date,low,high\n2023-01-01,9,9\n", "--header 8"),
    "second table of another shape": (TABLE + "\nname,count\napples,3\npears,4\n", "line 10"),
    "short row": (TABLE.replace(",14\n", "\n"), "line 4"),
    "remark after a row": (TABLE.replace(",14\n", ",14,revised\n"), "line 4"),
}


@pytest.mark.parametrize(("text", "hint"), WARNED.values(), ids=WARNED)
def test_what_is_left_out_is_named(read, text, hint):
    series = read(text, "price")
    assert series.values[:, 0].tolist() == VALUES
    assert [hint in warning for warning in series.warnings] == [True]


def test_header_picks_another_table(read, refused):
    text = TABLE + "\nname,count\napples,3\npears,4\n"
    assert read(text, "count", header=9).values[:, 0].tolist() == [3, 4]
    assert "no rows" in refused(text, header=99)


@pytest.mark.parametrize(
    ("text", "names", "values"),
    [
        ("1.5\n2.5\n0.5\n", ["column 1"], [[1.5], [2.5], [0.5]]),
        ("7\n", ["column 1"], [[7]]),
        ("x\n1,5\n2,25\n3\n", ["x"], [[1.5], [2.25], [3]]),
        ("x\n1,5\n2,25\n0,5\n", ["x"], [[1.5], [2.25], [0.5]]),
        ("mean price\n1.5\nNA\n2\nNA\n", ["mean price"], [[1.5], [NAN], [2], [NAN]]),
        ('x\n""\n1.5\n""\n2\n', ["x"], [[NAN], [1.5], [NAN], [2]]),
        ("x,\n1.5,\n2,\n", ["x"], [[1.5], [2]]),
        ("a,b\n,1\n2.5,\n,\n3,4\n", ["a", "b"], [[NAN, 1], [2.5, NAN], [NAN, NAN], [3, 4]]),
        ("1,5 2,5\n3,5 0,5\n", ["column 1", "column 2"], [[1.5, 2.5], [3.5, 0.5]]),
        ("1.5, 2\n3.5, 1\n", ["column 1", "column 2"], [[1.5, 2], [3.5, 1]]),
        ("# x y\n1.5 2\n3.5 1\n", ["x", "y"], [[1.5, 2], [3.5, 1]]),
        (",0,1\n0,1.5,2\n1,3.5,1\n2,0.5,1\n", ["0", "1"], [[1.5, 2], [3.5, 1], [0.5, 1]]),
        ("3M,10Y\n1.5,2\n3.5,1\n0.5,1\n", ["3M", "10Y"], [[1.5, 2], [3.5, 1], [0.5, 1]]),
        ("date,1,10\n2024-01-01,1.5,2\n2024-01-02,3.5,1\n", ["1", "10"], [[1.5, 2], [3.5, 1]]),
        ("A,,B\nx,y,x\n1.5,2,3\n0.5,5,6\n", ["A x", "y", "B x"], [[1.5, 2, 3], [0.5, 5, 6]]),
        ("x,x\n1.5,2\n0.5,5\n", ["x", "x (column 2)"], [[1.5, 2], [0.5, 5]]),
        ("site,x\na,1.5\nb,\nc,2\n", ["x"], [[1.5], [NAN], [2]]),
    ],
)
def test_tables_without_dates(read, text, names, values):
    series = read(text)
    assert list(series.names) == names
    assert_array_equal(series.values, values)
    assert series.warnings == ()


@pytest.mark.parametrize("row", [0, 3, 5])
@pytest.mark.parametrize("rest", ["", ",7"])
def test_a_mistyped_cell_keeps_its_row(read, row, rest):
    cells = [f"?{value}" if at == row else value for at, value in enumerate(VALUES)]
    series = read("".join(f"{cell}{rest}\n" for cell in ["x", *cells]).replace("x,7", "x,y"), "x")
    assert_array_equal(series.values[:, 0], np.where(np.arange(6) == row, NAN, VALUES))
    assert f"line {row + 2}" in series.warnings[0]


@pytest.mark.parametrize(
    ("text", "flag", "option", "shapes"),
    [
        ("1,5\n7,25\n3,5\n", "--separator none", {"separator": "none"}, [(3, 2), (3, 1)]),
        ("0,1\n1.5,2.5\n0.5,3.5\n2.5,1.5\n", "--header 0", {"header": 0}, [(3, 2), (4, 2)]),
        ("0\n1.5\n0.5\n2.5\n", "--header 1", {"header": 1}, [(4, 1), (3, 1)]),
    ],
)
def test_a_doubtful_layout_names_the_flag_that_settles_it(read, text, flag, option, shapes):
    guessed, told = read(text), read(text, **option)
    assert flag in guessed.warnings[0]
    assert told.warnings == ()
    assert [guessed.values.shape, told.values.shape] == shapes


def test_a_blank_line_in_a_single_column_is_missing(read):
    series = read("x\n1\n2\n\n3\n\n\n")
    assert_array_equal(series.values[:, 0], [1, 2, NAN, 3])
    assert "line 4" in series.warnings[0]


def test_layouts_that_may_hide_another_series_get_a_warning(read):
    row = read("1.5,2,0.5,3,4\n")
    assert row.values[:, 0].tolist() == [1.5, 2, 0.5, 3, 4]
    assert "left to right" in row.warnings[0]
    assert "blank line 3" in read("1.5 2\n0.5 1\n\n7.5 3\n2.5 1\n").warnings[0]
    wide = read("country,1990,1991,1992,1993\n" + "".join(f"{name},1.5,2.5,0.5,3.5\n" for name in "abc"))
    assert wide.names == ("1990", "1991", "1992", "1993")
    assert "across the columns" in wide.warnings[-1]


def test_ditto_marks_that_swallow_a_row_get_a_warning(read):
    assert "line 3" in read('x,site\n1.5,Oslo\n2.5,"\n3.5,"\n4.5,Rome\n').warnings[0]


def test_an_unlabelled_total_without_dates_is_pointed_out(read):
    assert "sum of the others" in read("x\n" + "\n".join(map(str, [3, 4, 5, 6, 2, 4, 24]))).warnings[0]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (TABLE.replace("30.0", "1,030.0"), "line 4"),
        ("date,price\n" + "".join(f"{day},1,5\n" for day in DAYS), "line 1"),
        ("date,price\n" + "".join(f"{day},1{',5' * (day != DAYS[0])}\n" for day in DAYS), "line 1"),
        ("date,site,price\n" + "".join(f"{d},{'Paris, TX' if d == DAYS[2] else 'Rome'},1\n" for d in DAYS), "line 4"),
        (TABLE.replace(",30.0", "").replace(",", " "), "line 4"),
    ],
)
def test_cells_that_may_have_slipped_are_refused(refused, text, line):
    assert line in refused(text, 2)


def test_fixed_width_text_places_blank_cells_and_names_with_spaces(read):
    rows = [("day", "site", "low price", "high"), *((day, "Oslo", v, 7) for day, v in zip(DAYS, VALUES, strict=True))]
    rows[2], rows[4] = (DAYS[1], "Oslo", "", 8), (DAYS[3], "La Paz", 4.75, 9)
    series = read("".join("{:<12}{:<8}{:>10}{:>8}\n".format(*row) for row in rows), ["low price", "high"])
    assert_array_equal(series.values.T, [[1.5, NAN, 30, 4.75, 5.5, 6.25], [7, 8, 7, 9, 7, 7]])


def test_blocks_cut_quickly_and_slowly_join_up(write, monkeypatch):
    monkeypatch.setattr(splitting, "_BLOCK", 200)
    notes = ["plain"] * 300
    notes[40:200:13] = ['two\nlines, "quoted"'] * 13
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=300), "note": notes})
    table = read_table(write("Title\n\n" + frame.to_csv(index=False) + "\nThe end\n"))
    assert_array_equal(table.columns[0], frame["x"])
    assert table.columns[1].tolist() == notes


def test_read_table_keeps_file_order_and_text(write):
    table = read_table(write("Title\ndate;kind;x\n2024-01-02;b;1,5\n2024-01-01;a;?\n;;\n2024-01-01;a;2\n"))
    assert table.names == ("date", "kind", "x")
    assert table.columns[0].tolist() == ["2024-01-02", "2024-01-01", "2024-01-01"]
    assert table.columns[1].tolist() == ["b", "a", "a"]
    assert_array_equal(table.columns[2], [1.5, NAN, 2])
    assert [each.tolist() for each in read_table(write("a,b\nred,big\nblue,small\n")).columns] == [
        ["red", "blue"],
        ["big", "small"],
    ]
