"""Real processes, killed for real. Each worker takes seconds to load torch, so one test goes through many events."""

import os
import signal
import sys
import tomllib
from pathlib import Path

import psutil
import pytest

from markovgen.sweeps import local
from markovgen.sweeps.local import run_locally
from markovgen.sweeps.plan import plan_cells
from markovgen.sweeps.storage import read_sweep
from markovgen.sweeps.study import read_study
from markovgen.sweeps.worker import Assignment

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_an_early_end_stops_the_workers():
    (cell,) = plan_cells(read_study({"run": {"seed": 1}}))
    before = set(psutil.Process().children())
    outcomes = run_locally([Assignment(cell, -1, "cpu", False, False)] * 3, 1)  # refused at once, for its numerics
    assert "of the numerics" in next(outcomes).error
    workers = [child for child in set(psutil.Process().children()) - before if "LokyProcess" in str(child.cmdline())]
    outcomes.close()
    assert [is_gone(worker) for worker in workers] == [True]


@pytest.mark.slow
def test_rows_survive_the_death_of_a_worker_and_of_the_sweep(bench):
    bench.puppet_study(range(1, 8))
    bench.cue("hold-3", "hold-5")
    sweep = bench.start_sweep("--jobs", "2")
    victim, other = bench.worker_on(3), bench.worker_on(5)
    assert {victim, other} <= {child.pid for child in psutil.Process(sweep.pid).children()}
    bench.wait_for(lambda: len(bench.stored()) == 3)
    before = bench.stored()

    _, said = bench.run(status=2)
    assert said == "error: another sweep is running in out; wait for it, or use another --out\n"
    assert bench.stored() == before

    os.kill(victim, signal.SIGKILL)
    assert bench.worker_on(3) not in (victim, other)
    bench.cue("hold-6")
    (bench.stage / "hold-5").unlink()
    assert bench.worker_on(6) == other  # it lost nothing by the other's death
    bench.wait_for(lambda: len(bench.stored()) == 4)

    family, before = psutil.Process(sweep.pid).children(recursive=True), bench.stored()
    sweep.kill()
    bench.wait_for(lambda: all(map(is_gone, family)), seconds=30)
    assert bench.stored() == before
    assert [cell.axes["seed"] for cell in read_sweep("out").cells if cell.status == "missing"] == [3, 6, 7]

    for hold in bench.stage.glob("hold-*"):
        hold.unlink()
    bench.cue("choke-6")
    resumed, said = bench.finish(bench.start_sweep("--jobs", "2"), status=3)
    assert resumed["computed"] == 3
    assert [cell["axes"]["seed"] for cell in resumed["cells"] if cell["status"] != "done"] == [6]
    assert "its worker died twice" in said
    assert before.items() < bench.stored().items()

    (bench.stage / "die-6").unlink()
    finished, _ = bench.run()
    alone, _ = bench.run("--out", "alone")
    assert (finished["computed"], alone["computed"]) == (1, 7)
    assert finished["rows"] == alone["rows"]


# A sweep's process that starts one worker, in which os.getppid() never changes, as on Windows.
PARENT = """
import os, time
from markovgen.sweeps import local

def prepare(parent, real=local._prepare):
    os.getppid = lambda: parent
    real(parent)

local._prepare = prepare
worker = local._Worker()
print(worker.submit(lambda _: os.getpid(), None).result(), flush=True)
time.sleep(240)
"""


def test_a_worker_ends_with_the_sweep_where_its_parents_id_never_changes(bench):
    parent = bench.start("-c", PARENT)
    said = parent.log.with_suffix(".out")
    bench.wait_for(lambda: said.read_text().endswith("\n"))
    worker = psutil.Process(int(said.read_text()))
    try:
        assert not is_gone(worker)
        parent.kill()
        bench.wait_for(lambda: is_gone(worker), seconds=30)
    finally:
        if not is_gone(worker):
            worker.kill()


def test_psutil_is_a_dependency_and_a_sweep_without_it_is_refused(bench, refusal, monkeypatch):
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert any(each.startswith("psutil") for each in project["dependencies"])
    bench.study("seed = [1]")
    monkeypatch.setitem(sys.modules, "psutil", None)
    assert "pip install psutil" in refusal("sweep", "study.toml")


@pytest.mark.slow
def test_gpus_that_a_worker_cannot_use_do_not_set_the_number_of_workers(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setattr(local, "count_gpus", lambda: 3)  # here, but not in the worker
    assert local.usable_gpus("auto") == 0
