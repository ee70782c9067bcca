"""The main job with no flags but the process, as a user starts it."""

import json
import math
import os
import re
import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy import stats

import markovgen as mg

pytestmark = pytest.mark.slow
LENGTHS = (256, 1024, 4096, 16384)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    command = [sys.executable, "-m", "markovgen.run", "--process", "sin-bm"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0
    assert all(line.startswith("stage: ") for line in done.stderr.splitlines())
    (out,) = (folder / "runs").iterdir()
    return mg.load_run(out), done.stdout


@pytest.fixture
def run(finished):
    return finished[0]


def test_it_learns_fails_no_check_and_leads_with_a_useful_certificate(finished):
    run, printed = finished
    assert sorted(os.listdir(run.folder)) == ["paths.safetensors", "report.html", "result.json", "weights.safetensors"]
    assert [(row["n"], row["replica"]) for row in run.rows] == [(n, r) for n in LENGTHS for r in range(32)]
    assert {(row["t"], row["s"], row["future"], row["norm_kind"]) for row in run.rows} == {
        ("inf", 1, "marginal", "certified")
    }
    assert np.median([row["future_risk"] for row in run.rows]) < 1e-5
    verdicts = {check["name"]: check["verdict"] for check in run.checks}
    assert verdicts == dict.fromkeys(("duality", "coverage", "rate", "transient", "gap"), "pass")
    assert {row["bound_kind"] for row in run.rows} == {"certified"}
    assert np.median([row["risk_bound"] / row["empirical_risk"] for row in run.rows if row["n"] == 4096]) <= 1.5
    assert run.result["seconds"].keys() >= {"simulate", "train", "score", "bound"}
    assert "No check failed." in printed
    assert printed.startswith("Certified: each network has its own bound on its future risk")
    assert run.folder.name in printed


def test_w1_has_its_known_size_and_the_bound_is_tight(run):
    for cell in run.result["distances"]:
        assert cell["paths"] >= 1000
        assert cell["mean"] * math.sqrt(cell["n"]) == pytest.approx(0.615, abs=0.035)  # four standard errors
        assert 1 < cell["bound"]["value"] / cell["quantile"] < (2 if cell["n"] >= 1024 else 2.2)


def test_the_rows_agree_with_a_recomputation_from_the_stored_path_and_model(run):
    law = stats.arcsine.ppf((np.arange(2**16) + 0.5) / 2**16)
    for row in run.rows[::13]:
        path, model = run.path(row["n"], row["replica"]), run.model(row["n"], row["replica"])

        def loss(x, model=model):
            return (model(x[:, None, None])[:, 0] - torch.sin(math.tau * x) / math.tau) ** 2

        grid = torch.linspace(0, 1, 5001, dtype=torch.float64, requires_grad=True)
        empirical, future = (loss(torch.tensor(x)).mean().item() for x in (path[:, 0], law))
        assert row["empirical_risk"] == pytest.approx(empirical, rel=1e-9, abs=0)
        assert row["future_risk"] == pytest.approx(future, rel=1e-9, abs=0)
        assert row["gap"] == pytest.approx(abs(future - empirical), rel=1e-5, abs=0)
        assert row["w1"] == pytest.approx(stats.wasserstein_distance(path[:, 0], law), abs=1e-7)
        norm = torch.autograd.grad(loss(grid).sum(), grid)[0].abs().max().item()
        assert norm <= row["norm"] <= 1.05 * norm
        assert row["bound"] <= min(row["spectral_bound"], row["norm_bound"])
        assert row["risk_bound"] == row["empirical_risk"] + row["bound"]
        assert row["log10_class_bound"] > math.log10(row["bound"])
        assert row["class_bound_vacuous"]


def test_the_stored_paths_are_those_of_simulate(run):
    assert np.array_equal(run.path(1024, 7), mg.process("sin-bm").simulate(1024, 8)[7])


def test_the_report_is_one_offline_page_that_leads_with_the_verdict(run):
    page = (run.folder / "report.html").read_text(encoding="utf-8")
    assert re.search(r"<body>\s*<header[^>]*>\s*<p.*</p>\s*<h1>Certified: ", page)
    assert page.count("<svg") == 10
    assert all(link.startswith(("#", "data:")) for link in re.findall(r'(?:src|href)="([^"]*)"', page))
    assert json.loads((run.folder / "result.json").read_text(), parse_constant=pytest.fail)["format"] == 1
