"""The five files of docs/reference/architecture.md, each added with its one line of registration."""

import importlib
import re
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

import markovgen as mg
import markovgen.runs.settings  # its defaults must be made before a registry is patched
from markovgen.learning.targets import TARGETS
from markovgen.runs.registries import CHECKS, DATA_SOURCES, MODELS
from simulators import PROCESSES

PAGE = (Path(__file__).parents[2] / "docs" / "reference" / "architecture.md").read_text("utf-8")
REGISTRIES = {
    "PROCESSES": PROCESSES,
    "TARGETS": TARGETS,
    "MODELS": MODELS,
    "CHECKS": CHECKS,
    "DATA_SOURCES": DATA_SOURCES,
}


@pytest.fixture(autouse=True)
def extended(tmp_path, monkeypatch):
    files = re.findall(r"```python\n# (\S+)\.py\n(.*?)```", PAGE, re.DOTALL)
    lines = re.findall(r'\| `(\w+)` in .*`"(\w+)": "(\S+)"` \|', PAGE)
    assert len(files) == len(lines) == PAGE.count("```") // 2 == 5
    for name, source in files:
        folder = (tmp_path / "added" / name).parent
        folder.mkdir(parents=True, exist_ok=True)
        (tmp_path / "added" / f"{name}.py").write_text(source, "utf-8")
        package = importlib.import_module(name.rpartition("/")[0].replace("/", "."))
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
    for registry, name, home in lines:
        monkeypatch.setitem(REGISTRIES[registry].entries, name, home)
    yield
    for name, _ in files:
        sys.modules.pop(name.replace("/", "."), None)


def test_a_new_process_and_target_are_certified_and_a_new_check_can_fail(run_cli):
    flags = "--process", "sticky", "--target", "cube", "--checks", "duality,gap,learning", "--n", "256"
    status, document = run_cli(*flags, "--steps", "100")
    assert (status, [check["name"] for check in document["checks"]]) == (0, ["duality", "gap", "learning"])
    assert {row["bound_kind"] for row in document["rows"]} == {"certified"}
    assert run_cli(*flags, "--learning-rate", "1e-9")[0] == 1
    x = mg.process("sticky", stay=0.7).simulate(20_000)[0, :, 0]
    assert np.corrcoef(x[:-1], x[1:])[0, 1] == pytest.approx(0.7, abs=0.03)


def test_a_new_model_trains_as_a_stack_and_opens_again(run_cli):
    flags = ["--model=tanh", "--target=cube", "--checks=gap", "--learning-rate=0.1", "--steps=500"]
    _, document = run_cli(*flags, "--out", "out")
    run = mg.load_run("out")
    x = torch.tensor(run.path(64, 0))
    risk = (run.model(64, 0)(x[:, None]) - x**3 / 3).square().mean().item()
    assert document["rows"][0]["empirical_risk"] == pytest.approx(risk)
    assert risk < 0.05 * (x**3 / 3).var()
    _, alone = run_cli(*flags, "--replicas", "1")
    assert alone["rows"][0]["empirical_risk"] == pytest.approx(risk, rel=1e-3)


def test_a_new_kind_of_data_is_run_stored_and_swept(run_cli):
    x = np.random.default_rng(0).random((1000, 2))
    np.savez("pairs.npz", x=x, y=x.sum(1, keepdims=True))
    _, document = run_cli("--table", "pairs.npz", "--steps", "300", "--out", "out")
    outputs = mg.load_run("out").model(256, 1)(torch.tensor(x[500:, None])).detach().numpy()
    risk = ((outputs[:, 0] - x[500:].sum(1)) ** 2).mean()
    assert document["rows"][-1]["future_risk"] == pytest.approx(risk)
    assert risk < 0.01
    study = {"run": {"table": "pairs.npz", "n": 64, "replicas": 1, "steps": 5}, "grid": {"seed": [0, 1]}}
    assert len(mg.run_sweep(study, jobs=1).rows) == 2
