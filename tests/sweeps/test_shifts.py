"""How a machine with GPUs is shared among the cells."""

import pytest

import markovgen as mg
from markovgen.sweeps import runner
from markovgen.sweeps.plan import plan_cells
from markovgen.sweeps.shifts import plan_shifts
from markovgen.sweeps.study import read_study
from markovgen.sweeps.worker import Assignment

STUDY = {
    "run": {"n": 32, "replicas": 2, "checks": "none", "distances": False, "risk_samples": 200},
    "grid": {"seed": [1, 2, 3]},
    "case": [{"label": "net", "steps": 3, "effort": 0, "adversaries": 0}, {"label": "kernel", "model": "kernel"}],
}


@pytest.mark.parametrize(
    ("gpus", "jobs", "expected"),
    [
        (0, None, [(6, 16, 1, "auto")]),
        (1, None, [(3, 1, 16, "auto"), (3, 16, 1, "cpu")]),
        (8, None, [(3, 3, 5, "auto"), (3, 16, 1, "cpu")]),
        (1, 2, [(3, 2, 8, "auto"), (3, 2, 1, "cpu")]),
    ],
)
def test_no_core_is_left_idle_beside_a_gpu(gpus, jobs, expected):
    assignments = [Assignment(cell, 0, "auto", False, False) for cell in plan_cells(read_study(STUDY))]
    shifts = plan_shifts(assignments, 16, gpus, jobs)
    firsts = [(len(shift.assignments), shift.workers, shift.assignments[0]) for shift in shifts]
    assert [(cells, workers, first.threads, first.device) for cells, workers, first in firsts] == expected


@pytest.mark.slow
def test_a_cell_with_more_threads_records_them_and_has_the_same_rows(monkeypatch, tmp_path):
    study = STUDY | {"grid": {"seed": [1]}}
    alone = mg.run_sweep(study, out=tmp_path / "alone", jobs=1, device="cpu")
    monkeypatch.setattr(runner, "usable_gpus", lambda device: 1)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    shared = mg.run_sweep(study, out=tmp_path / "shared")
    assert shared.table().groupby("case")["threads"].max().to_dict() == {"net": 2, "kernel": 1}
    assert list(shared.table()["gap"]) == pytest.approx(list(alone.table()["gap"]), rel=1e-9)
