"""A sweep's folder through growth, damage and change. The cells run in this process."""

import errno
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import markovgen as mg
from markovgen import load_sweep, run_sweep
from markovgen.cli import invoke
from markovgen.common import numerics
from markovgen.runs.upgrade import LATER_SETTINGS
from markovgen.sweeps.document import seal, unseal
from markovgen.sweeps.plan import plan_cells
from markovgen.sweeps.storage import read_sweep
from markovgen.sweeps.study import read_study
from markovgen.sweeps.worker import Assignment, compute

SMALL = {"n": 64, "replicas": 2, "steps": 5, "checks": "none", "effort": 0, "adversaries": 0}


@pytest.mark.usefixtures("blank_figures")
def test_a_cell_is_the_run_with_its_settings(tmp_path):
    run = SMALL | {"checks": "gap"}
    study = {"run": run, "grid": {"param.sigma": [0.5], "seed": [1, 2]}, "report": {"title": "mine"}}
    sweep = run_sweep(study, out=tmp_path / "sweep", jobs=1, device="cpu", keep_weights=True)
    alone = mg.run_job(**run, param={"sigma": 0.5}, seed=2, out=tmp_path / "run", device="cpu")
    cell = sweep.cells[1]
    assert cell.document | {"seconds": None} == alone.result | {"seconds": None}
    lead = {"cell": cell.key, "param.sigma": 0.5, "seed": 2, "process": "sin-bm"}
    assert sweep.rows[2:] == [lead | row for row in alone.rows]
    assert sweep.checks[1:] == [lead | check for check in alone.checks]
    assert sweep.rows[0]["gap"] != sweep.rows[2]["gap"]
    assert sweep.study["report"] == {"title": "mine"}
    assert np.array_equal(mg.load_run(cell.run_folder).path(64, 1), alone.path(64, 1))


def test_a_larger_grid_computes_only_the_new_cells(bench):
    bench.study("seed = [1, 2]")
    first, _ = bench.run()
    before = bench.stored()
    again, _ = bench.run()
    assert (first["computed"], again["computed"], again["rows"]) == (2, 0, first["rows"])
    bench.study("param.sigma = [2, 1]\nseed = [2, 1]")
    assert bench.run("--dry-run")[0]["to_compute"] == bench.run()[0]["computed"] == 2
    assert before.items() < bench.stored().items()
    bench.study("seed = [1]")
    smaller, said = bench.run()
    assert smaller["rows"] == first["rows"][:2]
    assert "outside this grid are kept" in said
    assert len(bench.stored()) == 4
    assert bench.run("--keep-weights")[0]["computed"] == 1
    assert bench.run("--keep-weights")[0]["computed"] == 0


def test_older_numerics_open_but_are_never_mixed_in(bench, monkeypatch):
    bench.study("seed = [1]")
    bench.run()
    (old,) = bench.stored().values()
    monkeypatch.setattr(numerics, "NUMERICS", numerics.NUMERICS + 1)
    assert len(load_sweep("out").rows) == 2
    assert bench.run("--dry-run")[0]["cells"][0]["status"] == "stale"
    document, said = bench.run()
    assert document["computed"] == 1
    assert "of the numerics" in said
    assert [file.read_bytes() for file in (bench.out / "set-aside").iterdir()] == [old]
    next((bench.out / "cells").iterdir()).write_bytes(old)
    with pytest.warns(UserWarning, match="1 stale"):
        assert load_sweep("out").rows == []


def test_a_changed_default_is_stale_and_another_library_is_named(bench):
    bench.study("seed = [1, 2, 3]")
    bench.run()
    changes = [
        lambda document: document["settings"].update(batch=1),
        lambda document: [document["settings"].pop(name) for name in LATER_SETTINGS],  # as an earlier release stored it
        lambda document: document["versions"].update(torch="1.0"),
    ]
    for cell, change in zip(read_sweep("out").cells, changes, strict=True):
        file = bench.out / "cells" / f"{cell.key}.json"
        record = unseal(file.read_bytes())
        change(record["document"])
        file.write_bytes(seal(record))
    document, said = bench.run()
    assert document["computed"] == 1
    assert "another default for batch" in said
    assert "torch 1.0 and" in said


def test_a_users_files_are_found_from_the_study_and_an_edit_makes_cells_stale(tmp_path, monkeypatch):
    home = tmp_path / "home"
    home.mkdir()
    source = "import markovgen as mg\nfrom tuning import SIGMA\nchain = mg.process('sin-bm', sigma=SIGMA)\n"
    (home / "mine.py").write_text(source)
    (home / "tuning.py").write_text("SIGMA = 1\n")
    lines = "".join(f"{key} = {value!r}\n" for key, value in SMALL.items())
    (home / "study.toml").write_text(f'[run]\nprocess = "mine.py:chain"\n{lines}')
    monkeypatch.chdir(tmp_path)
    (first,) = run_sweep("home/study.toml", jobs=1).cells
    assert first.document["settings"]["process"] == "mine.py:chain"
    home = home.rename(tmp_path / "moved")
    assert run_sweep("moved/study.toml", jobs=1).cells == [first]
    (home / "tuning.py").write_text("SIGMA = 0.5\n")
    with pytest.warns(UserWarning, match="before a change to mine.py"):
        (second,) = run_sweep("moved/study.toml", jobs=1).cells
    assert second.document["process"]["kappa"] == pytest.approx(np.exp(-(0.5**2) / 2))
    with pytest.raises(mg.InputError, match="has changed"):
        _ = first.document


@pytest.mark.parametrize(
    "damage",
    [lambda data: data[: len(data) // 2], lambda data: b"", lambda data: data.replace(b'"gap": 0.', b'"gap": 9.', 1)],
)
def test_a_damaged_cell_is_named_and_computed_again(bench, damage):
    bench.study("seed = [1, 2]")
    whole, _ = bench.run()
    file, other = sorted((bench.out / "cells").iterdir())
    file.write_bytes(damage(file.read_bytes()))
    kept = other.read_bytes()
    with pytest.warns(UserWarning, match=f"{file.name} is truncated or damaged"):
        assert len(load_sweep("out").rows) == 2
    assert invoke(["sweep", "out"]) == 3
    bench.capsys.readouterr()
    mended, said = bench.run()
    assert f"{file.name} is truncated or damaged" in said
    assert (mended["computed"], mended["rows"], other.read_bytes()) == (1, whole["rows"], kept)


def test_a_damaged_index_loses_no_cell(bench):
    bench.study("seed = [1]")
    whole, _ = bench.run()
    os.truncate(bench.out / "sweep.json", 100)
    with pytest.raises(mg.InputError, match="run the study on this folder again"):
        load_sweep("out")
    mended, _ = bench.run()
    assert (mended["computed"], mended["rows"]) == (0, whole["rows"])


@pytest.mark.parametrize("room", [0, 2])  # for no file, or for the index and one cell
def test_a_full_disk_stops_the_sweep_and_damages_nothing(bench, monkeypatch, room):
    bench.study("seed = [1]")
    bench.run()
    before, writes = bench.stored(), iter(range(10))

    def fill_up(descriptor):
        if next(writes) >= room:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    bench.study("seed = [1, 2, 3]")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fill_up)
        _, said = bench.run(status=3)
    assert "No space left on device" in said.splitlines()[-1]
    assert before.items() <= bench.stored().items()
    assert [cell.status for cell in read_sweep("out").cells] == (["done", "done", "missing"] if room else ["done"])
    assert not list(bench.out.glob("*.partial"))
    assert bench.run()[0]["computed"] == (1 if room else 2)


def test_a_failed_cell_is_recorded_and_tried_again(bench):
    bench.puppet_study([1, 2, 3])
    bench.cue("raise-2")
    document, said = bench.run(status=3)
    assert [cell["status"] for cell in document["cells"]] == ["done", "failed", "done"]
    assert "(seed = 2) failed: ZeroDivisionError at puppet.py" in said
    assert " left" in said
    with pytest.warns(UserWarning, match="on cue"):
        assert {row["seed"] for row in load_sweep("out").rows} == {1, 3}
    (bench.stage / "raise-2").unlink()
    assert bench.run()[0]["computed"] == 1


def test_a_failed_check_exits_with_one_on_every_call(bench):
    bench.study("assume_kappa = [0.1]", "param.sigma = 0.1")
    study = Path("study.toml")
    study.write_text(study.read_text().replace('"none"', '"transient"'))
    for _ in range(2):
        document, said = bench.run(status=1)
        assert [(check["assume_kappa"], check["verdict"]) for check in document["checks"]] == [(0.1, "fail")]
        assert "transient failed in cell" in said


def test_a_table_travels_with_its_cell_and_an_edit_makes_it_stale(bench):
    table = Path("data.csv")
    table.write_text("x,kind\n" + "".join(f"{x * x},{'ab'[x > 20]}\n" for x in range(40)))
    study = {"run": {"table": "data.csv", "label": "kind", "model": "shallow", "n": 20, "replicas": 1, "steps": 5}}
    (here,), (cell,) = run_sweep(study, out="out", jobs=1, device="cpu").cells, plan_cells(read_study(study))
    table.write_text(table.read_text().replace("a", "b", 9))
    for remote in (False, True):  # either way, from the content that was planned
        outcome = compute(Assignment(cell, numerics.NUMERICS, "cpu", False, remote))
        assert outcome.document["rows"] == here.document["rows"]
    with pytest.warns(UserWarning, match="before a change to data.csv"):
        run_sweep(study, out="out", jobs=1)
    assert "of the numerics" in compute(Assignment(cell, numerics.NUMERICS + 1, "cpu", False, True)).error


@pytest.mark.usefixtures("blank_figures")
def test_the_report_comes_last_and_its_failure_loses_nothing(bench, monkeypatch):
    bench.study("seed = [1]")
    with monkeypatch.context() as patch:
        patch.setattr("markovgen.findings.report.write_report", lambda folder: 1 / 0)
        document, said = bench.run("--report")
    assert len(document["rows"]) == 2
    assert "no new report (ZeroDivisionError" in said
    document, said = bench.run("--report")
    assert document["computed"] == 0
    assert "Report: out/report.html" in said
    assert "<html" in (bench.out / "report.html").read_text()


def test_the_numbers_are_those_of_this_version_of_the_numerics(tmp_path):
    """If this fails, stored cells no longer agree with new ones: raise NUMERICS, and pin the new numbers."""
    row = run_sweep({"run": SMALL}, out=tmp_path, jobs=1, device="cpu").rows[0]
    found = [row[name] for name in ("w1", "empirical_risk", "future_risk", "bound")]
    assert (numerics.NUMERICS, found) == (2, pytest.approx([0.031629, 0.031883, 0.031393, 0.26021], rel=1e-3))


def test_the_first_format_always_opens(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "fixtures" / "sweep-format-1", tmp_path / "old")
    with pytest.warns(UserWarning, match="1 failed"):
        sweep = load_sweep(folder)
    assert [(cell.axes, cell.status) for cell in sweep.cells] == [
        ({"case": "plain", "param.sigma": 0.5}, "done"),
        ({"case": "diverges", "param.sigma": 0.5}, "failed"),
    ]
    assert list(sweep.table()["w1"]) == [0.1856112647646426, 0.2681917554519926]
    assert [check["name"] for check in sweep.checks] == ["gap"]
    index = folder / "sweep.json"
    index.write_text(index.read_text().replace('"format": 1', '"format": 99'))
    with pytest.raises(mg.InputError, match="upgrade"):
        load_sweep(folder)
