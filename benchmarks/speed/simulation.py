"""A step of sin-bm, against vectorised NumPy, and on two threads against one."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import markovgen as mg
from benchmarks.speed.rows import Row, faster
from benchmarks.speed.timing import race

SIZES = ((32, 16384), (1000, 16384), (8, 10**6))


def numpy_paths(n: int, paths: int) -> np.ndarray:
    walk = np.random.default_rng(0).standard_normal((paths, n, 1)).cumsum(axis=1)
    return (np.sin(walk) + 1) / 2


def measure() -> Iterator[Row]:
    simulate = mg.process("sin-bm").simulate
    for paths, n in SIZES:
        rivals = {"ours": partial(simulate, n, paths), "numpy": partial(numpy_paths, n, paths)}
        ours, numpy = (seconds / paths / n for seconds in race(rivals).values())
        yield faster(f"a step of `sin-bm`, {paths} paths of {n:,}", ours, "NumPy's `cumsum` and `sin`", numpy, 6)
    paths, n = SIZES[1]
    rivals = {str(jobs): partial(simulate, n, paths, jobs=jobs) for jobs in (1, 2)}
    one, two = (seconds / paths / n for seconds in race(rivals, rounds=15).values())
    yield faster(f"{paths} paths of {n:,} on two threads", two, "one thread", one, at_least=1.7)
