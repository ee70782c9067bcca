"""`markovgen report`, on real runs and sweeps."""

import csv
import html
import json
import re
import shutil
from pathlib import Path

import pytest

from markovgen import run_sweep, write_report
from markovgen.cli import invoke
from markovgen.findings.request import read_request
from markovgen.sweeps.runner import survey
from markovgen.sweeps.storage import cell_file, read_sweep
from markovgen.sweeps.study import read_study
from simulators.errors import InputError

ROOT = Path(__file__).parents[2]
SMALL = {"n": [128, 256], "replicas": 4, "steps": 5, "depth": 1, "effort": 0, "adversaries": 0}


@pytest.fixture(scope="module")
def stored(tmp_path_factory, hostile):
    folder = tmp_path_factory.mktemp("sweep")
    cases = [
        {"label": hostile},
        {"label": "=memory", "process": "fgn"},
        {"label": "explodes", "learning_rate": 1e9, "steps": 20},
        {"label": "lost", "process": "iid", "checks": "none"},
    ]
    with pytest.warns(UserWarning, match="1 failed"):
        run_sweep({"run": SMALL, "case": cases, "report": {"title": hostile}}, out=folder, jobs=1)
    cell_file(folder, read_sweep(folder).cells[-1].key).unlink()
    return folder


@pytest.mark.usefixtures("blank_figures")
def test_a_sweeps_report_names_what_is_absent_and_exports(stored, hostile, tmp_path, capsys):
    flags = "--markdown", "--pdf", "--latex", "--csv", "--json", "--analyses", "controls,rates,phases"
    assert invoke(["report", str(stored), "--out", str(tmp_path), *flags]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["headline"] == "The checks reject the only control, and no valid run."
    assert printed["findings"][:2] == [
        "Left out as failed, 1 of 4 cells: explodes.",
        "Left out as not yet run, 1 of 4 cells: lost.",
    ]
    assert printed["findings"][2].startswith("The analysis phases needs")
    assert set(map(Path, printed["files"])) == {file for file in tmp_path.rglob("*") if file.is_file()}
    assert {Path(file).suffix for file in printed["files"]} == {".html", ".md", ".png", ".pdf", ".tex", ".csv"}
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert hostile in html.unescape(page)
    assert "<script" not in page
    assert "diverged in training" in page
    links = re.findall(r"\]\((figures/.*)\)", (tmp_path / "README.md").read_text(encoding="utf-8"))
    assert len(links) == page.count("<svg") > 0
    assert all((tmp_path / link).is_file() for link in links)

    # The run's own check fits the same paths, by statsmodels.
    with open(tmp_path / "tables/distance-exponents.csv", encoding="utf-8-sig") as file:
        ours, control = csv.DictReader(file)
    check = next(check for check in read_sweep(stored).cells[0].document["checks"] if check["name"] == "rate")
    assert [float(ours[f"fitted{end}"]) for end in ("", " low", " high")] == pytest.approx(
        [check["statistic"], *check["interval"]], abs=1e-4
    )
    assert (control["setup"], control["verdict"]) == ("'=memory", "slower")


def test_without_a_choice_a_sweep_gets_what_its_cells_support(stored, tmp_path):
    names = {file.stem for file in write_report(stored, tmp_path, formats=["csv"]).files}
    assert {"controls", "distance-exponents", "coverage", "typical-and-worst", "transients", "checks"} <= names
    assert not names & {"phases", "effects", "growth-exponents"}


@pytest.mark.usefixtures("blank_figures")
def test_a_run_of_the_first_format_is_reported_and_left_as_it_was(tmp_path, capsys):
    folder = Path(shutil.copytree(ROOT / "tests/fixtures/format-1", tmp_path / "run"))
    before = {file: file.read_bytes() for file in folder.iterdir()}
    assert invoke(["report", str(folder)]) == 0
    assert capsys.readouterr().out.endswith(f"Report: {folder / 'report.html'}\n")
    assert "<h2>Coverage</h2>" in (folder / "report.html").read_text(encoding="utf-8")
    assert write_report(folder, formats=["html"], title="Again").files == [folder / "report.html"]
    assert all(file.read_bytes() == content for file, content in before.items())


@pytest.mark.parametrize("settings", [{"model": "kernel", "process": "iid"}, {"model": "accordion", "steps": 5}])
def test_other_models_are_reported(settings, tmp_path):
    run_sweep({"run": {"n": [64, 256], "replicas": 4, **settings}}, out=tmp_path, jobs=1)
    assert "typical-and-worst.csv" in {file.name for file in write_report(tmp_path, formats=["csv"]).files}


def test_refusals(stored, tmp_path, refusal):
    assert "neither result.json nor sweep.json" in refusal("report", "nowhere")
    assert "did you mean 'rates'" in refusal("report", str(stored), "--analyses", "rate")
    assert "no format" in refusal("report", str(stored), "--no-html")
    (tmp_path / "README.md").write_text("mine")
    assert "would be lost" in refusal("report", str(stored), "--out", ".", "--markdown")
    assert "is a file" in refusal("report", str(stored), "--out", "README.md")
    assert "README.md" in refusal("report", str(stored), "--out", "README.md/below")
    assert (tmp_path / "README.md").read_text() == "mine"
    shutil.copytree(stored, tmp_path / "empty", ignore=shutil.ignore_patterns("cells"))
    assert "no cell" in refusal("report", "empty")
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/result.json").write_text('{"format": 1, "rows"')
    assert "not JSON" in refusal("report", "damaged")


@pytest.mark.parametrize(
    ("table", "named"), [({"titel": "a"}, "title"), ({"title": 3}, "text"), ({"analyses": 0}, "0")]
)
def test_a_bad_report_table_is_refused(table, named):
    with pytest.raises(InputError, match=named):
        read_request(table)


@pytest.mark.parametrize("file", sorted((ROOT / "experiments").glob("*.toml")), ids=lambda file: file.stem)
@pytest.mark.usefixtures("quick_keys")
def test_each_study_is_valid(file, tmp_path):
    study = read_study(file)
    read_request(study.report)
    assert survey(study, tmp_path)
