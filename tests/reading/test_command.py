"""`markovgen read`, on small files and on six published ones."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from markovgen.cli import invoke

ROOT = Path(__file__).resolve().parents[2]
PUBLISHED = ROOT.parent / "shared" / "series"
EXPECTED = json.loads((PUBLISHED / "expected.json").read_text("utf-8")) if PUBLISHED.is_dir() else []
TEXT = "Date;Último;Price (USD);2\n03.01.2024;3,5;1;7\n02.01.2024;-99;2;8\n01.01.2024;1,5;3;9\n"


@pytest.fixture
def summary(capsys):
    def run(*arguments):
        assert invoke(["read", *map(str, arguments), "--json"]) == 0
        return json.loads(capsys.readouterr().out, parse_constant=pytest.fail)

    return run


@pytest.mark.parametrize("case", EXPECTED, ids=[case["file"] for case in EXPECTED])
def test_published_files(summary, case):
    figures = summary(PUBLISHED / case["file"], *case["arguments"])
    for key in ("n_valid", "n_missing", "first", "last"):
        assert figures[key] == case[key]
    assert figures["mean"] == pytest.approx(case["mean"], rel=1e-7)
    assert figures["n_gaps"] == 2 * ("two dates absent" in case["awkward"])
    for flag in case["arguments"][2:]:
        assert flag in summary(PUBLISHED / case["file"], *case["arguments"][:2])["warnings"][0]


def test_the_summary_in_json_and_in_words(summary, write, capsys):
    figures = summary(write(TEXT), "--column", "Último", "--missing=-99")
    expected = {"n_valid": 2, "n_missing": 1, "first": 1.5, "last": 3.5, "mean": 2.5, "start": "2024-01-01"}
    assert figures | expected == figures
    assert invoke(["read", str(write(TEXT))]) == 0
    text = capsys.readouterr().out
    assert all(each in text for each in ("semicolon", "decimal comma", "day first", "reversed", "'Price (USD)'"))


@pytest.mark.parametrize(
    ("asked", "first"), [("ultimo", 1.5), ("U\u0301ltimo ", 1.5), ("price", 3), ("3", 3), ("2", 9)]
)
def test_columns_by_loose_name_or_number(summary, write, asked, first):
    figures = summary(write(TEXT), "--column", asked)
    assert figures["first"] == first
    assert bool(figures["warnings"]) == (asked == "2")  # a name that is also another column's number


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--column", "Ultima"], "did you mean 'Último'? give a name or a number from: 1 'Date', 2 'Último'"),
        (["--column", "0"], "4 '2'"),
        (["--column", "9"], "4 '2'"),
        (["--column", "Date"], "cannot be read as a number"),
        (["--time", "never"], "no column 'never'"),
        (["--separator", "ab"], "--separator"),
        (["--decimal", "x"], "--decimal"),
        (["--encoding", "zlib"], "--encoding"),
        (["--date-format", "day"], "--date-format"),
        (["--date-format", "%Q"], "--date-format"),
        (["--date-format", "%Y-%j"], "--date-format"),
        (["--duplicates", "drop"], "--duplicates"),
        (["--where", "a"], "COLUMN=VALUE"),
        (["--header", "-1"], "--header"),
        (["--sheet", "1"], "--sheet"),
    ],
)
def test_bad_flags(refusal, write, flags, words):
    assert words in refusal("read", str(write(TEXT)), *flags)


def test_bad_paths(refusal, tmp_path):
    assert "folder" in refusal("read", str(tmp_path))
    assert "no file" in refusal("read", "absent\n.csv")


@pytest.mark.parametrize(
    "name", ["[bold red]x[/]", "[/oops]", "<script>x</script>", "=SUM(A1:A9)", "{0} %s", "\x1b[2Jx\u202e"]
)
def test_a_column_name_stays_text(summary, write, refusal, capsys, name):
    file = str(write(f"{name},y\n1.5,2\n?3,4\n2.5,1\n"))
    shown = name.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
    assert summary(file, f"--column={name}")["name"] == name
    assert invoke(["read", file]) == 0
    for text in (*capsys.readouterr(), refusal("read", file, "--column", "z")):
        assert f"'{shown}'" in text
        assert text.replace("\n", "").isprintable()


def test_reading_text_loads_no_heavy_library(write):
    script = (
        f"import sys; from markovgen.cli import invoke; assert invoke(['read', {str(write(TEXT))!r}]) == 0; "
        "assert not {'torch', 'numba', 'statsmodels', 'pandas', 'matplotlib'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True, capture_output=True)
