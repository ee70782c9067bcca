"""What a notebook gets: tables, figures, and a summary of every public result."""

import pickle
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import markovgen as mg

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = {"n": [64, 256], "replicas": 4, "steps": 5, "depth": 1, "checks": "gap", "effort": 0, "adversaries": 0}
LATER = {"t": [257, 264, "inf"], "future": "conditional"}
MARKUP = "<b>$a$ & \x1b[2J"


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    cases = [{"label": MARKUP}, {"label": "slow", "param": {"sigma": 0.5}}]
    study = {"run": SMALL | LATER, "case": cases, "report": {"title": MARKUP, "analyses": ["checks"]}}
    return mg.run_sweep(study, out=tmp_path_factory.mktemp("sweep"), jobs=1, device="cpu", keep_weights=True)


@pytest.fixture(scope="module")
def run(sweep):
    return mg.load_run(sweep.cells[0].run_folder)


def axes():
    return Figure().add_subplot()


def test_a_runs_table_is_its_part_of_the_sweeps(run, sweep):
    table = run.table()
    of_the_sweep = sweep.table()
    assert set(of_the_sweep) - set(table) == {"cell", "case", "param.sigma", "threads"}
    pd.testing.assert_frame_equal(table, of_the_sweep[list(table)].head(len(run.rows)), check_dtype=False)
    assert list(table["gap"]) == [row["gap"] for row in run.rows]
    row = table.query("n == 256 and t == 264").iloc[0]
    bound = mg.distance_bound(mg.process("sin-bm"), 256, 264, future="conditional")
    assert (row["distance_bound"], row["paper_form"]) == pytest.approx((bound.value, bound.paper))


@pytest.mark.parametrize("name", ["gap", "distance", "future-risk"])
def test_a_run_and_a_sweep_draw_the_papers_figure(run, sweep, name):
    for result, curves in ((run, ["κ = 0.61"]), (sweep, ["<b>$a$ & �[2J, κ = 0.61", "slow, κ = 0.88"])):
        ax = axes()
        assert result.plot(name, ax=ax) is ax
        labels = [text.get_text() for text in ax.get_legend().get_texts()]
        assert labels[: len(curves) + 2] == [*curves, "our bound", "paper's form"]


def test_the_drawn_gap_is_that_of_the_table(sweep):
    rows = sweep.table().query("case == 'slow' and t == inf")
    [line] = [line for line in sweep.plot("gap", axes()).lines if line.get_label().startswith("slow")]
    assert line.get_ydata() == pytest.approx(np.exp(np.log(rows["gap"]).groupby(rows["n"]).mean()).to_numpy())


@pytest.mark.slow
@pytest.mark.usefixtures("blank_figures")
@pytest.mark.parametrize("which", ["run", "sweep"])
def test_every_figure_of_the_report_can_be_drawn(request, which, tmp_path):
    result = request.getfixturevalue(which)
    files = mg.write_report(result.folder, tmp_path, formats=["pdf"], analyses=[]).files
    assert {file.stem for file in files} == set(result.figures)
    for name in result.figures:
        ax = result.plot(name, axes())
        assert ax.has_data()
        assert "\x1b" not in "".join(label.get_text() for label in ax.get_yticklabels())


def test_an_unknown_figure_is_refused_with_the_names(run, sweep):
    for result in (run, sweep):
        with pytest.raises(mg.InputError, match="unknown figure 'gapp'; did you mean 'gap'") as refused:
            result.plot("gapp")
        assert str(refused.value).endswith(", ".join(result.figures))


def test_a_result_can_be_pickled_after_it_was_plotted(sweep):
    assert sweep.figures
    assert pickle.loads(pickle.dumps(sweep)).rows == sweep.rows


def test_the_stored_formats_have_tables_figures_and_summaries(tmp_path):
    with pytest.warns(UserWarning, match="1 failed"):
        sweep = mg.load_sweep(shutil.copytree(FIXTURES / "sweep-format-1", tmp_path / "sweep"))
    assert "every network diverged" in str(sweep)
    for result in (sweep, mg.load_run(FIXTURES / "format-1"), mg.load_run(FIXTURES / "format-1-residual")):
        assert len(result.table()) == len(result.rows)
        assert result.plot("gap", axes()).has_data()
        assert str(result.folder.name) in result._repr_html_()


SUMMARIES = {
    "run": (lambda run, sweep: run, "A median of bounds is no guarantee"),
    "sweep": (lambda run, sweep: sweep, "Sweep: <b>$a$ & �[2J"),
    "report": (lambda run, sweep: mg.write_report(sweep.folder, formats=["csv"]), "checks.csv"),
    "certificate": (lambda run, sweep: mg.certify(run, effort=0.05), "With probability 0.95"),
    "distance": (lambda run, sweep: mg.smooth_distance([0.0], [1 / 3]), "0.334"),
    "distance bound": (lambda run, sweep: mg.distance_bound(mg.process("sin-bm", sigma=0.01), 8), "vacuous"),
    "derivatives": (lambda run, sweep: mg.derivative_bounds("activation", 2, activation="tanh"), "0.7699"),
    "process": (lambda run, sweep: mg.process("fgn"), "A control"),
    "matern": (lambda run, sweep: mg.matern_function(2, 3, 1.5, 1.0, 7), "2 inputs"),
}


@pytest.mark.parametrize("name", SUMMARIES)
def test_a_public_result_has_a_short_summary_in_both_forms(run, sweep, name):
    make, words = SUMMARIES[name]
    result = make(run, sweep)
    text = str(result) if name == "process" else repr(result)
    assert words in " ".join(text.split())
    assert len(text.splitlines()) < 20
    assert words in "".join(ElementTree.fromstring(result._repr_html_()).itertext())


def test_a_report_is_still_a_path_and_a_process_still_has_one_line(sweep):
    report = mg.write_report(sweep.folder, formats=["csv"])
    assert Path(report) == Path(str(report)) == report.files[-1]
    assert repr(mg.process("sin-bm")) == "SinBM(dim=1, sigma=1.0, start=0.5)"
