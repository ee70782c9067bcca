"""Runs on a user's process with stated constants, or with states outside the cube."""

import math
from pathlib import Path

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression

import markovgen as mg
from markovgen.common.documents import to_json
from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run
from tests.simulators.own_chains import garch, ou, ou_step
from tests.simulators.test_stated import CAPPED_SQUARE, OU_DEVIATION

LINEAR = {"model": LinearRegression(), "target": "next", "loss_cap": 4, "replicas": 2}
CUBE_ONLY = ("w1", "distance_upper", "norm", "bound", "risk_bound", "trivial_bound", "log10_class_bound")


def document_of(process, **settings):
    return run_pipeline(plan_run(process=process, **settings)).document


def test_a_run_finds_the_best_forecast_of_the_ornstein_uhlenbeck_chain():
    document = document_of(ou(), n=8192, **LINEAR)
    for row in document.rows:
        assert row.future_risk == pytest.approx(1, abs=4 * row.future_risk_error)
        assert row.held_out_future_risk == pytest.approx(CAPPED_SQUARE, abs=4 * row.held_out_future_risk_error)
        assert CAPPED_SQUARE < row.held_out_bound < 1.2 * CAPPED_SQUARE
        assert (row.held_out_kind, row.held_out_change) == ("assumed", "capped")
        assert {getattr(row, name) for name in CUBE_ONLY} == {None}
    assert {check.name: check.verdict for check in document.checks} == {"transient": "pass", "gap": "pass"}
    assert document.forecast.bayes_risk.value == pytest.approx(1, abs=0.02)
    assert document.forecast.variance.value == pytest.approx(OU_DEVIATION**2, rel=0.04)
    curves = document.curves
    assert curves.x[0] < -2.5 * OU_DEVIATION < 2.5 * OU_DEVIATION < curves.x[-1]
    assert curves.learned[8192][0] == pytest.approx(0.8 * np.array(curves.x), abs=0.2)
    assert (document.distances, document.process.constants) == ([], None)


def test_the_bound_given_the_path_allows_for_what_the_chain_remembers():
    times = {"t": [1025, 1032, math.inf], "future": "conditional"}
    rows = document_of(ou(), n=1024, loss="euclidean", checks="none", **LINEAR | {"replicas": 1}, **times).rows
    assert rows[0].held_out_vacuous
    assert rows[0].held_out_bound > rows[1].held_out_bound > rows[2].held_out_bound > rows[2].held_out_future_risk


def test_without_a_cap_no_label_is_taken_to_be_bounded():
    with pytest.warns(UserWarning, match="with --loss-cap"):
        (row,) = document_of(ou(), n=256, replicas=1, steps=5, target="square").rows
    assert (row.held_out_bound, row.held_out_change, row.norm) == (None, None, None)
    assert "--loss-cap" in row.held_out_reason


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:the stated mixing bound")
def test_a_false_mixing_bound_fails_the_gap_check():
    slow = mg.unbounded_process(ou_step, a=0.995).assuming(mixing=lambda lag: 0)
    settings = LINEAR | {"model": DummyRegressor(), "replicas": 16, "loss": "euclidean", "loss_cap": 10}
    document = document_of(slow, n=128, risk_samples=4000, **settings)
    assert {check.name: check.verdict for check in document.checks} == {"transient": "fail", "gap": "fail"}


@pytest.mark.slow
def test_a_garch_runs_with_a_target_that_needs_a_positive_variance():
    target = {"task": "forecast", "target": lambda x: np.log(x[:, -1, 1]), "loss": "euclidean"}
    document = document_of(garch(), model="shallow", steps=30, n=2048, replicas=1, loss_cap=1, checks="gap", **target)
    (row,) = document.rows
    assert row.held_out_future_risk < row.held_out_bound < 1
    assert "f1_bound" not in to_json(row)


@pytest.mark.parametrize(
    ("settings", "words"),
    [({"target": "matern"}, "drawn on the cube"), ({"s": 2}, "--s"), ({"checks": "coverage"}, "transient, gap")],
)
def test_what_needs_the_cube_is_refused(settings, words):
    with pytest.raises(mg.InputError, match=words):
        plan_run(process=ou(), loss_cap=1, **settings)


FILE = """
import math
import markovgen as mg
from tests.simulators.own_chains import ou as free

def step(x, noise, kappa=0.5, mixing=1.0):
    return kappa * x + (1 - kappa) * (1 + math.tanh(mixing * noise)) / 2

def stated(kappa=0.5):
    return mg.step_process(step, kappa=kappa).assuming(kappa=kappa, mixing=lambda lag: 9 * kappa**lag)

def wary(lags=50):
    return free().assuming(mixing=lambda lag: float(lag < lags))
"""


@pytest.mark.slow
def test_stated_constants_are_assumed_from_the_command_line_to_certify(run_cli, monkeypatch):
    monkeypatch.setattr("simulators.custom.stationary.LARGEST_POOL", 0)
    Path("mine.py").write_text(FILE)
    flags = "--process mine.py:stated --param kappa=0.4 --checks transient,gap --effort 0.2 --out out"
    status, document = run_cli(*flags.split())
    assert (status, document["process"]["kappa"], document["process"]["kappa_estimate"]) == (0, 0.4, None)
    kinds = {row[name] for row in document["rows"] for name in ("bound_kind", "class_bound_kind", "held_out_kind")}
    assert kinds | {each["bound"]["kind"] for each in document["distances"]} == {"assumed"}
    assert "certified" not in Path("out/report.html").read_text(encoding="utf-8").lower()
    process = plan_run(process="mine.py:stated", param={"kappa": 0.4}).data.process
    assert mg.certify("out", process=process, effort=0.2).kind == "assumed"


@pytest.mark.slow
def test_a_sweep_varies_what_is_stated_and_its_pages_say_why_there_is_one_bound(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(FILE)
    run = {"process": "mine.py:wary", "target": "next", "loss_cap": 4, "n": [512, 2048], "replicas": 2, "steps": 30}
    study = {"run": run | {"risk_samples": 1000, "loss": "euclidean"}, "grid": {"param.lags": [50, 100]}}
    sweep = mg.run_sweep(study, jobs=1, keep_weights=True, out="out")
    bounds = sweep.table().query("n == 2048").groupby("param.lags")["held_out_bound"].mean()
    assert bounds[50] < bounds[100]
    folder = sweep.cells[0].run_folder
    assert any("need the unit cube" in finding for finding in mg.write_report(folder, "one").findings)
    mg.write_report("out", "all")
    assert "certified" not in Path("all/report.html").read_text(encoding="utf-8").lower()
    with pytest.raises(mg.InputError, match="unbounded"):
        mg.certify(folder)
