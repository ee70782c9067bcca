"""Models and targets as FILE.py:NAME, and what a stored run gives back of a user's module."""

import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression
from torch import nn

import markovgen as mg
from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run
from markovgen.sweeps import runner
from tests.sweeps.conftest import bench  # noqa: F401
from tests.sweeps.test_cluster import GUARD, QUIET

SMALL = {"n": 64, "replicas": 1, "steps": 5, "checks": "none", "distances": False, "risk_samples": 200}
FILE = """
import pathlib, pickle, sys
import numpy as np, torch
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
import shapes

pathlib.Path("loaded").touch()

def power():
    assert sys.modules["shapes"] is shapes
    return pickle.loads(pickle.dumps(shapes.Shape())).power

def target(x): return x[:, -1, 0] ** power()
def features(x): return x ** power()
def step(x, noise): return (1 + np.tanh(noise / power())) / 2

class Net(torch.nn.Linear):
    def __init__(self, inputs=1): super().__init__(inputs, 1)
    def forward(self, x): return super().forward(x.flatten(1) ** power())

def needy(width): return Net(width)
made = Net()
line = LinearRegression()
pipeline = make_pipeline(FunctionTransformer(features), LinearRegression())
number = 3
"""


def write_files(power=2):
    Path("mine.py").write_text(FILE)
    Path("shapes.py").write_text(f"class Shape:\n    power = {power}\n")


@pytest.fixture(autouse=True)
def in_a_folder_with_the_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr("markovgen.pages.formats.html.to_html", lambda page: "")  # drawing is most of a small run
    write_files()


def rows_of(**settings):
    return run_pipeline(plan_run(**SMALL | settings)).document.rows


def test_a_file_gives_what_its_objects_give_and_an_edited_helper_is_seen():
    for power in (2, 3):
        write_files(power)
        by_object = rows_of(model=LinearRegression(), target=lambda x, power=power: x[:, -1, 0] ** power)
        assert rows_of(model="mine.py:line", target="mine.py:target") == by_object
    assert "shapes" not in sys.modules


@pytest.mark.filterwarnings("ignore:numba cannot compile")
def test_a_files_code_can_pickle_its_helpers_objects_even_beside_the_callers_module(monkeypatch):
    monkeypatch.setitem(sys.modules, "shapes", json)
    (row,) = rows_of(model="mine.py:pipeline", target="mine.py:target")
    assert row.future_risk < 1e-20
    assert plan_run(process="mine.py:step").data.process.simulate(3, 4, jobs=2).shape == (4, 3, 1)
    assert sys.modules["shapes"] is json


def test_a_module_that_a_file_makes_starts_alike_on_every_load():
    before = torch.get_rng_state()
    first = rows_of(model="mine.py:made")
    assert torch.equal(torch.get_rng_state(), before)
    torch.rand(1)
    assert rows_of(model="mine.py:made") == first


def test_a_stored_run_never_executes_the_file_by_itself(run_cli):
    flags = "--model mine.py:Net --target mine.py:target --loss-cap 1 --n 64 --no-distances --out out"
    _, document = run_cli(*flags.split())
    assert (document["settings"]["model"], document["rows"][0]["held_out_kind"]) == ("mine.py:Net", "certified")
    os.remove("loaded")
    run = mg.load_run("out")
    run.path(64, 0)
    with pytest.raises(mg.InputError, match="like="):
        run.model(64, 0)
    with pytest.raises(mg.InputError, match="only a transformer"):
        mg.certify(run)
    assert not Path("loaded").exists()
    assert run.model(64, 0, like="mine.py:Net").weight.shape == (1, 1)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--model mine.py", "FILE.py:NAME"),
        ("--model other.py:Net", "no file other.py; check the path in --model"),
        ("--model mine.py:Nett", "did you mean 'Net'"),
        ("--model mine.py:number", "unknown function or model"),
        ("--model mine.py:needy", "has a required argument"),
        ("--target other.py:f", "check the path in --target"),
        ("--target mine.py:step", "the target failed"),
    ],
)
def test_a_bad_name_is_refused(refusal, flags, words):
    Path("loaded").touch()
    assert words in refusal("run", *flags.split())


@pytest.mark.filterwarnings("ignore:a stored cell is moved")
def test_a_sweep_computes_a_cell_again_when_a_helper_changes(monkeypatch):
    monkeypatch.setattr(runner, "run_locally", lambda assignments, jobs: runner.run_here(assignments))
    study = {"run": SMALL | {"model": "mine.py:line"}, "grid": {"target": ["mine.py:target", "square"]}}

    def risks():
        return [row["future_risk"] for row in mg.run_sweep(study, out="out", jobs=1).rows]

    own, named = risks()
    assert own == pytest.approx(4 * named)  # x² against x²/2
    write_files(1)
    assert risks() == [pytest.approx(0, abs=1e-20), named]


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="as for the other tests of a cluster")
def test_a_model_and_a_target_travel_to_a_worker_that_cannot_read_them(bench):  # noqa: F811
    pytest.importorskip("distributed")
    site = bench.folder / "site"
    site.mkdir()
    private = tuple(str(bench.folder / name) for name in ("mine.py", "shapes.py", "study.toml"))
    (site / "sitecustomize.py").write_text(GUARD.format(log=str(site / "hosts"), private=private))
    bench.environment["PYTHONPATH"] += f"{os.pathsep}{site}"
    contact = bench.folder / "scheduler.json"
    bench.start("-m", "dask", "scheduler", *QUIET, "--port", "0", "--scheduler-file", str(contact))
    bench.wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]
    worker = bench.start("-m", "dask", "worker", address, *QUIET, "--nthreads", "1", "--no-nanny")
    bench.wait_for(lambda: "Registered to" in worker.log.with_suffix(".err").read_text())
    run = SMALL | {"target": "mine.py:target"}
    Path("study.toml").write_text(
        "[run]\n"
        + "".join(f"{name} = {json.dumps(value)}\n" for name, value in run.items())
        + '[grid]\nmodel = ["mine.py:made", "mine.py:pipeline"]\n'
    )
    remote, _ = bench.finish(bench.start_sweep("--scheduler", address))
    assert remote["rows"] == bench.run("--out", "alone")[0]["rows"]
    assert len(remote["rows"]) == 2


class RandomFeatures(nn.Module):
    def __init__(self, draw=torch.randn):
        super().__init__()
        self.frequencies = 3 * draw(1, 32)  # neither a parameter nor a buffer
        self.readout = nn.Linear(32, 1)

    def forward(self, x):
        return self.readout((x[:, -1] @ self.frequencies).sin())


FIT_A_SQUARE = SMALL | {"target": "square", "steps": 150, "replicas": 2}


@pytest.mark.filterwarnings("error")
def test_random_features_outside_the_state_are_the_same_in_training_scoring_and_the_stored_model():
    run = mg.run_job(model=RandomFeatures, **FIT_A_SQUARE)
    x = run.path(64, 1)[:, None]
    outputs = run.model(64, 1, like=RandomFeatures)(torch.tensor(x)).detach().numpy()
    assert run.rows[1]["empirical_risk"] == pytest.approx(np.mean((outputs - x[:, 0] ** 2 / 2) ** 2))
    assert run.rows[1]["future_risk"] < 1e-3


def test_features_that_no_seed_reaches_are_scored_as_trained_with_a_warning():
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="register_buffer"):
        rows = rows_of(
            model=lambda: RandomFeatures(lambda *shape: torch.tensor(rng.normal(size=shape)).float()), **FIT_A_SQUARE
        )
    assert max(row.future_risk for row in rows) < 1e-3


def held_out_risk(run, model, process):
    settings = run.result["settings"]
    plan = plan_run(process=process, **{name: settings[name] for name in ("target", "loss", "task", "window")})
    inputs, labels = plan.data.task(plan.objective).examples(process.simulate(512)[0, 256:])
    losses = plan.objective.loss.of(model(torch.tensor(np.array(inputs))).detach().numpy(), labels, np)
    return np.minimum(losses, settings["loss_cap"] or np.inf).mean()


def network():
    return nn.Sequential(nn.Flatten(), nn.Linear(8, 2))


@pytest.mark.parametrize(
    ("settings", "change"),
    [
        ({"model": network, "target": "next"}, "clipped"),
        ({"model": "shallow", "target": "sines", "loss": "hinge"}, "clipped"),
        ({"model": "gpt", "target": "sines", "loss": "cross-entropy"}, "mixed"),
        ({"model": "gpt", "target": "next", "loss_cap": 0.1}, "capped"),
    ],
)
def test_the_certified_model_has_the_rows_held_out_risk(settings, change):
    process = mg.process("sin-bm", dim=2)
    run = mg.run_job(process, **SMALL | {"n": 256, "window": 4} | settings)
    (row,) = run.rows
    certified, trained = (run.model(256, 0, like=network, certified=each) for each in (True, False))
    assert row["held_out_change"] == change
    assert held_out_risk(run, certified, process) == pytest.approx(row["held_out_risk"], rel=1e-10)
    far_out = torch.full((1, 4, 2), 50.0, dtype=torch.float64)
    assert torch.equal(certified(far_out), trained(far_out)) == (change == "capped")


def test_without_a_held_out_bound_there_is_no_certified_model():
    run = mg.run_job(model="gpt", held_out_ratio=0, **SMALL)
    with pytest.raises(mg.InputError, match="held nothing out"):
        run.model(64, 0, certified=True)
