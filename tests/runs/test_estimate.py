"""A long run says so first, and a log shows its stages."""

import re
import warnings

import pytest

from markovgen.cli import invoke
from markovgen.runs.estimate import warn_if_long
from markovgen.runs.plan import plan_run
from markovgen.runs.stages.context import Context


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"effort": 10_000, "window": 3}, r"about \d+ days .*--effort costs most"),
        ({"steps": 10**7, "dim": 2}, r"about \d+ hours .*--steps costs most"),
        ({"replicas": 4000, "n": [64, 256], "seed": 3}, "--replicas costs most"),
    ],
)
def test_a_long_run_names_the_flag_that_costs_most(settings, words):
    with pytest.warns(UserWarning, match=words):
        warn_if_long(plan_run(**settings), 2, "cpu")


@pytest.mark.parametrize(("settings", "jobs"), [({}, 1), ({"dim": 2}, 2), ({"replicas": 1000}, 64)])
def test_a_short_run_says_nothing(settings, jobs):
    with warnings.catch_warnings(action="error"):
        warn_if_long(plan_run(**settings), jobs, "cpu")


def test_the_warning_comes_before_the_work(tmp_path, monkeypatch, capsys):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("markovgen.runs.pipeline.run_pipeline", interrupt)
    assert invoke(["run", "--effort", "10000", "--window", "3", "--out", str(tmp_path / "out")]) == 3
    assert capsys.readouterr().err.startswith("warning: this run may take about")


def test_redirected_stderr_gets_one_line_for_each_stage(tmp_path, capsys):
    invoke(
        [
            "run",
            *["--n", "64,128", "--replicas", "2", "--steps", "120", "--adversaries", "0", "--checks", "gap", "--out"],
            str(tmp_path),
        ]
    )
    stages = re.findall(r"^stage: ([\w-]+), from \d+ s$", capsys.readouterr().err, re.MULTILINE)
    assert stages == ["train", "score", "certify", "held-out", "distance", "report"]


def test_beside_a_gpu_all_cores_work_on_the_trained_networks():
    plan = plan_run()
    context = Context(settings=plan.settings, objective=plan.objective, device="cuda", jobs=16)
    assert (context.torch_jobs, context.network_jobs) == (1, 16)
