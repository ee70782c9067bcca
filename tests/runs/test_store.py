import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import psutil
import pytest
import torch
from safetensors.numpy import load

import markovgen as mg
from benchmarks.setups import set_up
from markovgen.common.disk import LOCK, STAGING
from markovgen.common.folder import FILES, claim_folder, publish
from markovgen.runs.files import array_bytes

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


def test_a_run_of_format_1_opens_whole():
    run = mg.load_run(FORMAT_1)
    assert len(run.checks) == 5
    for row in run.rows:
        path = run.path(row["n"], row["replica"])
        x = torch.tensor(np.stack([path[:-1], path[1:]], axis=1))
        residuals = run.model(row["n"], row["replica"])(x)[:, 0] - (x * x / 2).mean((1, 2))
        assert residuals.square().mean().item() == pytest.approx(row["empirical_risk"], rel=1e-9)


def test_a_stored_relu_net_opens_and_its_target_is_drawn_as_it_was(tmp_path):
    run = mg.load_run(FORMAT_1.with_name("format-1-residual"))
    x, task = run.path(16, 0)[:, None], set_up(**run.result["settings"]).task
    residuals = run.model(16, 0)(torch.tensor(x)).detach().numpy() - task.labels(x, np)
    assert np.linalg.norm(residuals, axis=1).mean() == pytest.approx(run.rows[0]["empirical_risk"], rel=1e-6)
    assert mg.write_report(run.folder, tmp_path, formats=["csv"]).files


def test_a_transposed_array_survives():
    array = np.arange(6.0).reshape(2, 3).T
    assert np.array_equal(load(array_bytes({"a": array}))["a"], array)


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_saving_that_breaks_off_leaves_only_what_was_there(tmp_path, monkeypatch, call, error):
    (tmp_path / "notes.txt").write_text("mine")
    real, calls = getattr(os, call), []

    def breaking(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 3:
            raise error

    monkeypatch.setattr(os, call, breaking)
    with pytest.raises((KeyboardInterrupt, mg.ComputationError)), claim_folder(tmp_path, "name") as folder:
        publish(folder, dict.fromkeys(FILES, b"data"))
    assert os.listdir(tmp_path) == ["notes.txt"]


def test_a_folder_left_by_a_killed_run_can_be_used_again(tmp_path):
    (tmp_path / STAGING).mkdir()
    (tmp_path / STAGING / FILES[0]).write_text("half")
    (tmp_path / LOCK).touch()
    with claim_folder(tmp_path, "name") as folder:
        publish(folder, dict.fromkeys(FILES, b"data"))
    assert sorted(os.listdir(tmp_path)) == sorted(FILES)


def test_runs_started_in_one_second_get_their_own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("time.strftime", lambda pattern: "now")
    with claim_folder(None, "../<x>") as first, claim_folder(None, "../<x>") as second:
        assert (first, second) == (Path("runs/x-now"), Path("runs/x-now-2"))


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("result.json", None, "cannot read"),
        ("result.json", "{", "not JSON"),
        ("result.json", "[1]", "not a markovgen result"),
        ("result.json", json.dumps({"format": 2}), "upgrade"),
        ("paths.safetensors", "short", "damaged"),
        ("weights.safetensors", None, "missing"),
    ],
)
def test_a_damaged_run_is_named(tmp_path, file, content, words):
    folder = shutil.copytree(FORMAT_1, tmp_path / "run")
    (folder / file).unlink()
    if content:
        (folder / file).write_text(content)
    with pytest.raises(mg.InputError, match=words):
        (lambda run: (run.path(16, 0), run.model(16, 0)))(mg.load_run(folder))


def test_an_unknown_length_or_replica_is_named():
    run = mg.load_run(FORMAT_1)
    with pytest.raises(mg.InputError, match="choose from: 16, 32"):
        run.path(17, 0)
    with pytest.raises(mg.InputError, match="from 0 to 1"):
        run.model(16, -1)


def test_a_lock_that_cannot_be_deleted_while_it_is_held_is_deleted_afterwards(tmp_path, monkeypatch):
    unlink = Path.unlink

    def as_on_windows(file, missing_ok=False):
        if file.name == LOCK and any(Path(each.path) == file for each in psutil.Process().open_files()):
            raise PermissionError(errno.EACCES, "it is being used by another process")
        unlink(file, missing_ok)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    with claim_folder(tmp_path, "name") as folder:
        with pytest.raises(PermissionError):
            (folder / LOCK).unlink()
        publish(folder, dict.fromkeys(FILES, b"data"))
    assert sorted(os.listdir(tmp_path)) == sorted(FILES)
