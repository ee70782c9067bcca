"""A sweep on 2 jobs against 1, and its time per cell and memory on 1000 cells against 100. It needs two idle cores."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.speed.rows import Row, costs, faster
from markovgen import load_sweep

CHEAP = {"n": 64, "replicas": 2, "steps": 5, "checks": "none", "effort": 0, "adversaries": 0}
TYPICAL = CHEAP | {"n": [256, 1024], "replicas": 16, "steps": 500}
FLAT = 1.15  # the most that still counts as flat


@dataclass(frozen=True)
class Measured:
    seconds: float  # from start to exit
    per_cell: float  # from the first stored cell to the exit, so that loading torch hides no growth
    parent: int  # peak resident bytes
    worker: int
    rows: list[dict[str, object]]


def time_sweep(settings: dict[str, object], cells: int, jobs: int) -> Measured:
    with tempfile.TemporaryDirectory() as folder:
        study = Path(folder, "study.toml")
        out = Path(folder, "out")
        lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        study.write_text("\n".join(["[run]", *lines, "[grid]", f"seed = {list(range(cells))}"]))
        flags = ["--out", out, "--jobs", str(jobs), "--device", "cpu", "--no-report", "--json"]
        start = time.time()
        peaks = dict[int, int]()
        with open(Path(folder, "log"), "w+") as log:
            command = [sys.executable, "-m", "markovgen", "sweep", study, *flags]
            sweep = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
            while sweep.poll() is None:
                with suppress(psutil.NoSuchProcess):
                    for each in (sweep, *sweep.children()):
                        peaks[each.pid] = max(peaks.get(each.pid, 0), each.memory_info().rss)
                time.sleep(0.1)
            end = time.time()
            if sweep.returncode:
                log.seek(0)
                raise SystemExit(log.read())
        first = min(file.stat().st_mtime for file in (out / "cells").iterdir())
        parent = peaks.pop(sweep.pid)
        rows = load_sweep(out).rows
        return Measured(end - start, (end - first) / (cells - 1), parent, max(peaks.values(), default=0), rows)


def measure(typical: int = 24, sizes: tuple[int, int] = (100, 1000)) -> Iterator[Row]:
    """Whole commands, with start-up and without the report."""
    time_sweep(CHEAP, 2, 1)  # fills numba's cache
    one, two = (time_sweep(TYPICAL, typical, jobs) for jobs in (1, 2))
    if one.rows != two.rows:
        raise SystemExit("1 and 2 jobs gave different rows")
    yield faster(f"a sweep of {typical} cells on 2 jobs", two.seconds, "1 job", one.seconds, at_least=1.7)
    few, many = (time_sweep(CHEAP, cells, 2) for cells in sizes)
    sweep = f"a sweep of {sizes[1]}"
    base = f"of {sizes[0]}"
    yield costs(f"a tiny cell in {sweep}", many.per_cell, base, few.per_cell, FLAT)
    yield costs(f"the main process's memory in {sweep}", many.parent, base, few.parent, FLAT, "bytes")
    yield costs(f"a worker's memory in {sweep}", many.worker, base, few.worker, FLAT, "bytes")
