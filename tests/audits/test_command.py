import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import markovgen as mg
from markovgen.cli import invoke

FIXTURE = Path(__file__).parent / "fixtures" / "format-1"
HOSTILE = "<script>alert(1)</script>[bold red]$\\frac{$ {{7*7}} =1+1\x1b[2J"


@pytest.fixture
def table(tmp_path, monkeypatch, ar):
    monkeypatch.chdir(tmp_path)
    y = ar(0.5, 400)
    pd.DataFrame({"y": y, "guess": np.r_[0, y[:-1] / 2], "flat": 1.0, HOSTILE: y.cumsum()}).to_csv("t.csv", index=False)
    return "t.csv"


def test_the_example_runs_and_is_stored_whole_and_once(tmp_path, capsys, refusal):
    status = invoke(["audit", "--example", "sunspots", "--horizon", "22", "--json", "--out", "a"])
    document = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert status == (document["verdict"] == "do not trust")
    assert sorted(file.name for file in Path("a").iterdir()) == ["report.html", "result.json"]
    assert document == mg.load_audit("a").result == mg.audit(example="sunspots", horizon=22).result
    assert [row["name"] for row in document["models"]] == ["transformer", "linear autoregression", "persistence"]
    assert mg.audit(example="sunspots", horizon=22, seed=1).result["range"] != document["range"]
    assert "overwrites nothing" in refusal("audit", "--example", "sunspots", "--out", "a")


def test_a_hostile_name_stays_text_and_distrust_is_status_1(table, capsys):
    assert (
        invoke(["audit", table, "--column", "4", "--column", "y", "--model", "linear", "--horizon", "1", "--out", "a"])
        == 1
    )
    printed, page = capsys.readouterr().out, Path("a/report.html").read_text()
    assert "[bold red]" in printed
    assert "\x1b" not in printed + page
    assert "<script" not in page
    assert "{{7*7}}" in page
    assert mg.load_audit("a").result["settings"]["columns"][0] == HOSTILE
    assert all(line in printed for line in mg.load_audit("a").result["reading_lines"])


def test_own_predictions_and_an_own_model(table, capsys):
    Path("mine.py").write_text(
        "class Half:\n    def fit(self, x, y): pass\n    def predict(self, x): return x[:, -1] / 2\n"
        "def miss(actual, forecast): return abs(actual - forecast) ** 0.5\n"
    )
    ranges = []
    for flags in (["--predictions", "guess", "--train-share", "0.7"], ["--model", "mine.py:Half"]):
        assert invoke(["audit", table, "--column", "y", "--loss", "mine.py:miss", "--json", *flags]) == 0
        ranges.append(json.loads(capsys.readouterr().out)["range"])
    assert ranges[0] == pytest.approx(ranges[1])
    assert len(list(Path("runs").iterdir())) == 2


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--column", "flat"], "constant"),
        (["--column", "z"], "guess"),
        ([], "choose with --column"),
        (["--column", "y", "--predictions", "y"], "twice"),
        (["--predictions", "guess"], "name it with --column"),
        (["--column", "y", "--horizon", "0"], "--horizon"),
        (["--column", "y", "--model", "absent.py:f"], "no file"),
        (["--example", "co2"], "drop the file"),
    ],
)
def test_refusals(table, refusal, flags, cause):
    assert cause in refusal("audit", table, *flags)


def test_a_backtests_table_is_sent_to_compare(table, refusal, capsys):
    rows = pd.read_csv(table).assign(ds=pd.date_range("2020-01-01", periods=400))[["ds", "y", "guess"]]
    twice = pd.concat(
        [rows.assign(guess=rows.guess + lead, cutoff=rows.ds - pd.Timedelta(days=lead)) for lead in (1, 2)]
    )
    twice.sort_values("ds").to_csv("cv.csv", index=False)
    flags = ["audit", "cv.csv", "--column", "y", "--predictions", "guess", "--time", "ds"]
    assert "markovgen compare" in refusal(*flags)
    invoke([*flags, "--duplicates", "mean"])
    assert (
        "merged before the forecasts were scored; if it is a rolling backtest, `markovgen compare`"
        in capsys.readouterr().err
    )


def test_bad_series_are_refused_before_torch_loads(tmp_path):
    files = {"empty": "", "constant": "y\n" + "1\n" * 200, "short": "y\n1\n3\n2\n"}
    files["nearly"] = "y\n" + "".join(f"{i * i % 17}\n" for i in range(62))
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    script = (
        "import sys; from markovgen.cli import invoke; "
        f"print([invoke(['audit', name]) for name in {list(files)}], 'torch' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert done.stdout == "[2, 2, 2, 2] False\n"
    assert len(list(tmp_path.iterdir())) == len(files)


def test_the_stored_format_opens_and_a_later_one_is_refused(tmp_path):
    stored = mg.load_audit(FIXTURE)
    assert stored.result == json.loads((FIXTURE / "result.json").read_text())
    assert stored.range.lower < stored.result["held_out_error"] < stored.range.upper
    assert stored.reasons[0] in str(stored)
    (tmp_path / "result.json").write_text(json.dumps(stored.result | {"format": 2}))
    with pytest.raises(mg.InputError, match="upgrade"):
        mg.load_audit(tmp_path)
    with pytest.raises(mg.InputError, match="not the result of an audit"):
        mg.load_audit(FIXTURE.parents[2] / "fixtures" / "format-1")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda stored: stored.pop("split"), "split is missing"),
        (lambda stored: stored["range"].update(lower="low"), "range.lower is str, not float"),
        (lambda stored: stored.update(verdict="maybe"), "verdict is none of"),
        (lambda stored: stored.update(backtests={}), "backtests is dict, not list"),
        (lambda stored: stored["assumptions"][3]["facts"].pop("row"), "assumptions[3].facts.row is missing"),
        (lambda stored: stored["models"].clear(), "models is empty"),
        (lambda stored: stored["pictures"]["series"][0]["low"].pop(), "different lengths"),
    ],
)
def test_a_damaged_document_is_refused_in_one_line(tmp_path, refusal, damage, cause):
    stored = json.loads((FIXTURE / "result.json").read_text())
    damage(stored)
    (tmp_path / "result.json").write_text(json.dumps(stored))
    assert cause in refusal("report", str(tmp_path))


def test_a_stored_audit_is_reported_again_with_exports(tmp_path, refusal):
    written = mg.write_report(FIXTURE, tmp_path, formats=["csv", "html"], title="Again")
    assert written.headline.startswith("Do not trust")
    assert "Again" in (tmp_path / "report.html").read_text("utf-8")
    models = pd.read_csv(tmp_path / "tables" / "models.csv")
    assert models["held-out error"][0] == pytest.approx(mg.load_audit(FIXTURE).result["held_out_error"], rel=1e-14)
    assert "--analyses" in refusal("report", str(FIXTURE), "--out", "other", "--analyses", "rates")


def test_an_infinity_is_told_by_the_values_and_not_by_a_columns_name():
    rng = np.random.default_rng(0)
    losses = np.r_[rng.random(199), -9999.0]  # the reader warns of this value, by the column's name
    with pytest.warns(UserWarning, match="infinite value"):
        assert mg.audit(pd.DataFrame({"infinite value": losses}), losses="infinite value").range.mean < 0
    with pytest.raises(mg.InputError, match="1 infinite value"):
        mg.audit(rng.random(200), predictions=np.r_[losses[:-1], np.inf])
