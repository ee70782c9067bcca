"""The derivative bounds, at the slowest of five activations and two sizes of cap.

Each case runs in a fresh process, so its time includes certifying the suprema and building the tables, but no import.
"""

import multiprocessing
import subprocess
import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from benchmarks.speed.rows import Row, within
from benchmarks.speed.timing import race
from markovgen.bounds.derivatives import derivative_bounds
from markovgen.bounds.derivatives.suprema import ACTIVATIONS
from markovgen.transformer.architecture import Architecture, Block
from markovgen.transformer.classes import class_bounds

CAPS = {"d_in": 16, "d_k": 8, "d_ff": 64, "d_out": 16, "tokens": 8, "heads": 4, "radius": 1}
# Small caps keep the ranges short of the activations' peaks, which is the slower path; large ones test overflow.
SCALES = (0.01, 1.0)
CASES = {
    "a block to order 6": (0.1, "block", 6, {}),
    "a block by type, to order 10": (5.0, "block", 10, {"method": "type"}),
    "a transformer of depth 12, to order 30": (1.0, "transformer", 30, {"depth": 12}),
}


def _seconds(call: Callable[[], ArrayLike]) -> float:
    start = time.perf_counter()
    log10 = call()
    seconds = time.perf_counter() - start
    if not np.isfinite(log10).all():
        raise OverflowError("a bound is not finite")
    return seconds


def first_call(case: str, activation: str, scale: float) -> float:
    _, layer, order, extra = CASES[case]
    caps = {**CAPS, **extra, "activation": activation, "c_all": scale}
    return _seconds(lambda: derivative_bounds(layer, order, **caps).log10)


def measure() -> Iterator[Row]:
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for case, (target, *_) in CASES.items():
            slowest = max(pool.apply(first_call, (case, name, scale)) for name in ACTIVATIONS for scale in SCALES)
            yield within(f"the first bounds on {case}", slowest, at_most=target)

    architecture = Architecture(1, 1, "gelu", (Block(1, 2, 8, 8, 32, 16, 0, 1), Block(16, 2, 8, 8, 32, 16, 1, 1)))
    random = np.random.default_rng(0)
    replicas = [{k: random.normal(size=shape) for k, shape in architecture.shapes().items()} for _ in range(128)]
    each = [_seconds(lambda w=w: class_bounds(w, architecture, "sine", "squared", 4).log10) for w in replicas]
    yield within("the class of one default network, to order 4", float(np.median(each)))

    command = [sys.executable, "-m", "markovgen", "bounds", "activation", "activation=gelu", "--json"]
    seconds = race({"whole": lambda: subprocess.run(command, check=True, capture_output=True)}, rounds=2)
    yield within("`markovgen bounds`, from start to exit", seconds["whole"])
