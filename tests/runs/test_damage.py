"""Paths and weights that are not as they were stored never become a number."""

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import load_file, save_file

import markovgen as mg
from markovgen.common import digests
from markovgen.sweeps.document import seal, unseal

FIXTURES = Path(__file__).parents[1] / "fixtures"
SMALL = {"n": [16, 32], "replicas": 2, "steps": 5, "checks": "none", "effort": 0, "adversaries": 0}
TINY = SMALL | {"depth": 1, "width": 3, "hidden": 3}
PATHS, WEIGHTS = "paths.safetensors", "weights.safetensors"


@pytest.fixture(scope="module")
def new_run(tmp_path_factory):
    return mg.run_job(**TINY, device="cpu", out=tmp_path_factory.mktemp("run")).folder


@pytest.fixture(params=["with checksums", "without"])
def folder(request, new_run, tmp_path):
    return shutil.copytree(FIXTURES / "format-1" if request.param == "without" else new_run, tmp_path / "run")


def zero_the_end(file, count=8):
    """With its size and its time of modification as they were."""
    before = file.stat()
    file.write_bytes(file.read_bytes()[:-count] + bytes(count))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def drop_checksums(document):
    return {key: value for key, value in document.items() if key != "checksums"}


def make_old(folder):
    file = folder / "result.json"
    file.write_text(json.dumps(drop_checksums(json.loads(file.read_text()))))


def test_the_checksums_are_those_of_the_files(new_run):
    expected = {name: hashlib.sha256((new_run / name).read_bytes()).hexdigest() for name in (PATHS, WEIGHTS)}
    assert mg.load_run(new_run).result["checksums"] == expected


@pytest.mark.parametrize("name", [PATHS, WEIGHTS])
def test_zeroed_last_bytes_are_refused_even_by_a_run_that_is_already_open(folder, name):
    time.sleep(2 * digests.FINE_TICK / digests.SECOND)  # so that the first reading is remembered
    run = mg.load_run(folder)
    read = run.path if name == PATHS else run.model
    read(32, 1)
    zero_the_end(folder / name)
    time.sleep(2 * digests.FINE_TICK / digests.SECOND)
    for attempt in (lambda: read(32, 1), lambda: mg.certify(folder, 32, 1)):
        with pytest.raises(mg.InputError, match=r"is damaged .*; restore it"):
            attempt()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        (PATHS, lambda array: array[:, :20]),
        (PATHS, lambda array: array[:1]),
        (PATHS, lambda array: np.tile(array, 2)),
        (PATHS, lambda array: array * np.nan),
        (WEIGHTS, lambda array: array[:1]),
        (WEIGHTS, lambda array: array[..., None]),
        (WEIGHTS, lambda array: array[::-1]),
    ],
)
def test_a_wrong_shape_or_content_is_refused(folder, refusal, name, change):
    arrays = {key: np.ascontiguousarray(change(array)) for key, array in load_file(folder / name).items()}
    save_file(arrays, folder / name)
    assert "is damaged" in refusal("certify", str(folder))


def test_a_report_refuses_a_damaged_path(new_run, tmp_path, refusal):
    zero_the_end(shutil.copytree(new_run, tmp_path / "run") / PATHS)
    assert "checksum" in refusal("report", "run")


def test_a_file_is_read_once_for_its_checksum(new_run, monkeypatch):
    time.sleep(2 * digests.FINE_TICK / digests.SECOND)
    digests._remembered_digest.cache_clear()
    read, names = digests._read_digest, []
    monkeypatch.setattr(digests, "_read_digest", lambda file: names.append(file.name) or read(file))
    for replica in (0, 1, 0):
        mg.load_run(new_run).path(32, replica)
        mg.load_run(new_run).model(16, replica)
    assert names == [PATHS, WEIGHTS]


def test_a_module_that_was_changed_afterwards_can_be_certified(folder):
    run = mg.load_run(folder)
    model = run.model(16, 0)
    with torch.no_grad():
        model.readout_bias += 10
    assert mg.certify(model, effort=0.05).empirical_risk > 50 > run.rows[0]["empirical_risk"]


def test_an_older_run_gives_its_paths_without_its_weights(tmp_path):
    folder = shutil.copytree(FIXTURES / "format-1", tmp_path / "run")
    (folder / WEIGHTS).unlink()
    assert np.array_equal(mg.load_run(folder).path(32, 1), load_file(folder / PATHS)["paths"][1])


@pytest.mark.parametrize(
    "settings",
    [
        TINY | {"task": "forecast", "window": 2, "loss": "cauchy"},
        {"model": "kernel", "n": 32, "checks": "none"},
        {"model": "shallow", "target": "matern", "dim": 2, "n": 32, "steps": 5, "risk_samples": 100, "checks": "none"},
    ],
)
@pytest.mark.slow
def test_the_risk_of_an_older_run_is_recomputed_for_each_kind_of_task(tmp_path, settings):
    mg.run_job(**settings | {"replicas": 1, "distances": False}, device="cpu", out=tmp_path)
    make_old(tmp_path)
    assert len(mg.load_run(tmp_path).path(32, 0)) == 32
    zero_the_end(tmp_path / PATHS, 64)
    with pytest.raises(mg.InputError, match="training risk"):
        mg.load_run(tmp_path).path(32, 0)


@pytest.mark.parametrize("age", ["new", "no checksums", "older numerics"])
@pytest.mark.parametrize("name", [PATHS, WEIGHTS, "result.json", "gone"])
def test_resuming_a_sweep_mends_what_it_kept(tmp_path, age, name):
    study = {"run": TINY, "grid": {"seed": [1, 2]}}
    first = mg.run_sweep(study, out=tmp_path, jobs=1, device="cpu", keep_weights=True)
    rows, (hurt, other) = first.rows, first.cells
    whole = {each: (hurt.run_folder / each).read_bytes() for each in (PATHS, WEIGHTS)}
    if age != "new":
        for cell in first.cells:
            make_old(cell.run_folder)
            file = tmp_path / "cells" / f"{cell.key}.json"
            record = unseal(file.read_bytes())
            record["document"] = drop_checksums(record["document"])
            if age == "older numerics" and cell is hurt:
                record["numerics"] -= 1
            file.write_bytes(seal(record))
    if name == "gone":
        (hurt.run_folder / WEIGHTS).unlink()
    else:
        zero_the_end(hurt.run_folder / name)
    with pytest.warns(UserWarning, match="computed again") as caught:
        mended = mg.run_sweep(study, out=tmp_path, jobs=1, device="cpu")
    assert len(caught) == 1
    assert {each: (hurt.run_folder / each).read_bytes() for each in whole} == whole
    assert mg.load_run(hurt.run_folder).result == mended.cells[0].document
    assert (mended.rows, mended.cells[1].seconds) == (rows, other.seconds)
