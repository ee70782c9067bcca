"""The default run from start to exit: as it is, with one flag changed, and at ten times the N or the replicas."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.rows import Row, costs, within
from benchmarks.speed.timing import peak_bytes
from markovgen.runs.settings import RunSettings

MOST_MEMORY = 2  # at ten times the size. The paths and the results must grow; nothing else should
ONE_FLAG_CHANGED = {"--dim 2": (36, None), "--window 4": (60, 1e9), "--task forecast --window 16": (200, 1e9)}


def run(*flags: str) -> tuple[float, int]:
    """The seconds and the peak resident bytes."""
    with tempfile.TemporaryDirectory() as folder, open(Path(folder, "log"), "w") as log:
        command = [sys.executable, "-m", "markovgen.run", "--device", "cpu", "--out", f"{folder}/run", *flags]
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=log)
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        said = Path(log.name).read_text()
        if child.returncode:
            raise SystemExit(f"{' '.join(command)} gave status {child.returncode}:\n{said}")
        return seconds, peak_bytes(usage)


def measure() -> Iterator[Row]:
    for flags in ("", *ONE_FLAG_CHANGED):  # these fill the caches
        run("--n", "64,2048", "--replicas", "2", "--steps", "50", "--adversaries", "1", "--compile", *flags.split())
    seconds, memory = run()
    yield within("the default run with certificates, on all cores", seconds, at_most=18)
    for flags, (most_seconds, most_bytes) in ONE_FLAG_CHANGED.items():
        taken, peak = run(*flags.split())
        yield within(f"with `{flags}`", taken, most_seconds)
        yield within("its peak memory", peak, most_bytes, "bytes")
    larger = {
        "N": ("--n", ",".join(str(10 * n) for n in RunSettings.n)),
        "the replicas": ("--replicas", str(10 * RunSettings.replicas)),
    }
    for what, flags in larger.items():
        more_seconds, more_memory = run(*flags)
        yield costs(f"a run at ten times {what}", more_seconds, "the default run", seconds, at_most=10)
        yield costs("its peak memory", more_memory, "the default run", memory, MOST_MEMORY, "bytes")
