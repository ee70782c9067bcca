"""Time rivals side by side, and say on what."""

import platform
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path


def race(
    rivals: dict[str, Callable[[], object]], rounds: int = 5, clock: Callable[[], float] = time.perf_counter
) -> dict[str, float]:
    """Each rival's best time in seconds. They take turns, after one untimed round, so that drift hits all alike."""
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(rounds + 1):
        for name, rival in rivals.items():
            start = clock()
            rival()
            times[name].append(clock() - start)
    return {name: min(taken[1:]) for name, taken in times.items()}


def processor() -> str:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    return next((line.split(":")[1].strip() for line in lines if line.startswith("model name")), platform.machine())


def peak_bytes(usage: resource.struct_rusage | None = None) -> int:
    """The peak resident memory, by default of this process. A child starts with its parent's."""
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
