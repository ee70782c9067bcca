"""A step of `tokens`, against QuantEcon's simulator on the lifted chain of the contexts."""

from collections.abc import Iterator

import numpy as np
import quantecon

import markovgen as mg
from benchmarks.speed.rows import Row, faster
from benchmarks.speed.timing import race
from simulators.contexts import lifted

CHAINS = ((2, 1), (4, 2), (2, 8), (27, 2), (4, 6))  # symbols, order
SIZES = ((1, 10**6), (32, 16384), (2000, 256))  # paths, n


def compare(symbols: int, order: int, paths: int, n: int) -> tuple[float, float]:
    """Our seconds for a step, and theirs. Both return one-hot states, and are built before the clock starts."""
    process = mg.process("tokens", symbols=symbols, order=order)
    chain = quantecon.MarkovChain(lifted(process.matrix))
    last_symbols = np.eye(symbols)[np.arange(chain.n) % symbols]
    rng = np.random.default_rng(0)

    def theirs() -> np.ndarray:
        contexts = chain.simulate_indices(n + 1, init=0, num_reps=paths, random_state=rng)
        return last_symbols.take(contexts, axis=0)  # faster than the indexing in its own `simulate`

    seconds = race({"ours": lambda: process.simulate(n, paths), "theirs": theirs})
    return seconds["ours"] / paths / n, seconds["theirs"] / paths / n


def measure() -> Iterator[Row]:
    for symbols, order in CHAINS:
        timings = {size: compare(symbols, order, *size) for size in SIZES}
        paths, n = max(timings, key=lambda size: timings[size][0] / timings[size][1])
        ours, theirs = timings[paths, n]
        work = f"a step of `tokens`, {symbols} symbols, order {order}, at the worst of {len(SIZES)} sizes"
        yield faster(f"{work} ({paths} × {n:,})", ours, "QuantEcon's `simulate_indices`", theirs, at_least=1)
