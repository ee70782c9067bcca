"""Time the derivative bounds against their targets: `python -m benchmarks.derivatives`.

Each case runs in fresh processes, so `first call` includes certifying the suprema and building the tables.
Importing the package is not included. The exit status is 1 if a target is missed.
"""

import json
import os
import platform
import statistics
import subprocess
import sys
import time
from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from markovgen.bounds.derivatives import derivative_bounds
from markovgen.bounds.derivatives.suprema import ACTIVATIONS
from markovgen.bounds.trained import class_bounds
from markovgen.core.architecture import Architecture, Block

REPEATS = 3
CAPS = {"d_in": 16, "d_k": 8, "d_ff": 64, "d_out": 16, "tokens": 8, "heads": 4, "radius": 1}
# Small caps keep the ranges short of the activations' peaks, which is the slower path; large ones test overflow.
SCALES = (0.01, 1.0)
CASES = {
    "block, order 6": (0.1, "block", 6, {}),
    "block by type, order 10": (5.0, "block", 10, {"method": "type"}),
    "transformer by level, order 30, depth 12": (1.0, "transformer", 30, {"depth": 12}),
}


def _seconds(call: Callable[[], ArrayLike]) -> float:
    start = time.perf_counter()
    log10 = call()
    seconds = time.perf_counter() - start
    if not np.isfinite(log10).all():
        raise OverflowError("a bound is not finite")
    return seconds


def _child(case: str, activation: str, scale: str) -> None:
    _, layer, order, extra = CASES[case]
    caps = {**CAPS, **extra, "activation": activation, "c_all": float(scale)}
    print(json.dumps([_seconds(lambda: derivative_bounds(layer, order, **caps).log10) for _ in range(2)]))


def _run(*arguments: str) -> str:
    command = [sys.executable, "-m", *arguments]
    environment = {**os.environ, "OMP_NUM_THREADS": "1"}
    return subprocess.run(command, check=True, capture_output=True, text=True, env=environment).stdout


def main() -> int:
    print(f"{platform.machine()}, {os.cpu_count()} cores, one thread, Python {platform.python_version()}")
    print(f"The slowest over {len(ACTIVATIONS)} activations and caps of {SCALES}, in seconds\n")
    print(f"{'case':44}{'first call':>12}{'next call':>12}{'target':>9}")
    missed = False
    for case, (target, *_) in CASES.items():
        runs = [
            json.loads(_run("benchmarks.derivatives", case, activation, str(scale)))
            for activation in ACTIVATIONS
            for scale in SCALES
        ]
        first, later = np.max(runs, axis=0)
        missed |= first >= target
        print(f"{case:44}{first:12.4f}{later:12.4f}{target:9g}  {'met' if first < target else 'MISSED'}")

    architecture = Architecture(1, 1, "gelu", (Block(1, 2, 8, 8, 32, 16, 0, 1), Block(16, 2, 8, 8, 32, 16, 1, 1)))
    random = np.random.default_rng(0)
    replicas = [{k: random.normal(size=shape) for k, shape in architecture.shapes().items()} for _ in range(128)]
    each = [_seconds(lambda w=w: class_bounds(w, architecture, "sine", "squared", 4).log10) for w in replicas]
    print(f"{'the class of one replica, order 4':44}{each[0]:12.4f}{statistics.median(each):12.4f}")

    command = ("markovgen", "bounds", "activation", "activation=gelu", "--json")
    whole = [_seconds(lambda: json.loads(_run(*command))["log10"]) for _ in range(REPEATS)]
    print(f"{'markovgen bounds, start to end':44}{statistics.median(whole):12.4f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(_child(*sys.argv[1:]) if sys.argv[1:] else main())
