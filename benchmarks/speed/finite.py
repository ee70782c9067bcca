"""A step of `finite`, against QuantEcon's simulator on the same matrix."""

from collections.abc import Iterator

import numpy as np
import quantecon

import markovgen as mg
from benchmarks.speed.rows import Row, faster
from benchmarks.speed.timing import race

STATES = (2, 5, 50, 512)
SIZES = ((1, 10**6), (32, 16384), (2000, 256))


def compare(states: int, paths: int, n: int) -> tuple[float, Row]:
    """Both return the states' values, draw their own noise, and are built before the clock starts."""
    matrix = np.random.default_rng(0).dirichlet(np.ones(states), states)
    process = mg.process("finite", matrix=matrix)
    chain = quantecon.MarkovChain(matrix, state_values=np.linspace(0, 1, states))
    rng = np.random.default_rng(0)
    rivals = {
        "ours": lambda: process.simulate(n, paths),
        "theirs": lambda: chain.simulate(n + 1, init=0.0, num_reps=paths, random_state=rng),
    }
    ours, theirs = (seconds / paths / n for seconds in race(rivals).values())
    work = f"a step of `finite`, {states} states, at the worst of {len(SIZES)} sizes ({paths} × {n:,})"
    return theirs / ours, faster(work, ours, "QuantEcon's `simulate`", theirs, at_least=1)


def measure() -> Iterator[Row]:
    for states in STATES:
        yield min((compare(states, *size) for size in SIZES), key=lambda compared: compared[0])[1]
