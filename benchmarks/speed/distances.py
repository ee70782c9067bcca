"""Distances: their time against POT, their growth to a million points, and the width of the bracket.

python -m benchmarks distances    the time and the growth
python -m benchmarks.speed.distances    the width
"""

import multiprocessing
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

import markovgen as mg
from benchmarks.speed.rows import Row, costs, faster, within
from benchmarks.speed.timing import peak_bytes, race
from markovgen.distances.paths import PathDistance

WIDTH_PATHS = 8


def line(paths: int = 500, n: int = 4096) -> Row:
    """POT gets the law as n quantiles, and the better of its two ways. Our time includes preparing the law."""
    import ot

    from markovgen.runs.stages.distances import CHUNK_VALUES

    process = mg.process("sin-bm")
    x = process.simulate(n, paths)
    law = process.law()
    quantiles = law.marginals()[0].quantile((np.arange(n) + 0.5) / n)
    columns = np.tile(quantiles[:, None], paths)

    def ours() -> np.ndarray:
        distance = PathDistance(law, n, np.random.default_rng(0))
        return np.concatenate([distance(part, [1])[1].value for part in np.array_split(x, x.size // CHUNK_VALUES)])

    # NumPy's sort is several times faster than the argsort that POT would use.
    def in_turn() -> list[float]:
        return [ot.wasserstein_1d(np.sort(path[:, 0]), quantiles, require_sort=False) for path in x]

    def at_once() -> np.ndarray:
        return ot.wasserstein_1d(np.sort(x[..., 0]).T, columns, require_sort=False)

    np.testing.assert_allclose(ours(), in_turn(), rtol=0, atol=1 / n)
    own, *pot = race({"ours": ours, "in turn": in_turn, "at once": at_once}, rounds=3).values()
    return faster(f"W1 on the line, {paths} paths of {n}", own, "POT's `wasserstein_1d`", min(pot), at_least=3)


def plane() -> Row:
    import ot

    x, y = mg.process("sin-bm", dim=2).simulate(4096, 2)

    def exact() -> float:
        cost, log = ot.emd2([], [], ot.dist(x, y, "cityblock"), numItermax=10**8, log=True)
        if log["result_code"] != 1:
            raise RuntimeError(log["warning"])
        return cost

    ours, pot = race({"ours": lambda: mg.smooth_distance(x, y, 2), "pot": exact}, rounds=2).values()
    return faster("a bracket on d_2, 4096 points a side, d = 2", ours, "POT's exact W1", pot, at_least=20)


class Growth(NamedTuple):
    case: str
    quarter: float  # CPU seconds, at a quarter of the points
    whole: float
    memory: int


def grow(dim: int, s: int, other: str) -> Growth:
    """Run in a process of its own, so that the peak memory is this case's, with Python and the points included."""
    process = mg.process("sin-bm", dim=dim)

    def seconds(n: int) -> float:
        x, y = process.simulate(n, 2)
        start = time.process_time()
        mg.smooth_distance(x, process.law() if other == "the law" else y, s)
        return time.process_time() - start

    seconds(250_000)  # loads the kernels. A small n would load POT too, and so torch
    rounds = [(seconds(250_000), seconds(10**6)) for _ in range(3 if dim == 1 else 1)]  # short times are noisy
    quarter, whole = map(min, zip(*rounds, strict=True))
    return Growth(f"d = {dim}, s = {s}, against {other}", quarter, whole, peak_bytes())


def scale() -> Iterator[Row]:
    cases = [(dim, s, other) for s in (2, 1) for dim in (1, 2, 3) for other in ("the law", "a path")]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        growths = [pool.apply(grow, case) for case in cases]
    slowest = max(growths, key=lambda each: each.whole)
    largest = max(growths, key=lambda each: each.memory)
    steepest = max(growths, key=lambda each: each.whole / each.quarter)
    yield within(f"a bracket on 10⁶ points, the slowest of {len(cases)} cases ({slowest.case})", slowest.whole)
    yield costs(f"the steepest ({steepest.case})", steepest.whole, "a quarter of the points", steepest.quarter, 5)
    yield within(f"the most memory ({largest.case})", largest.memory, at_most=1e9, unit="bytes")


def measure() -> Iterator[Row]:
    growth = list(scale())  # first, since a child starts with its parent's peak memory
    yield from (line(), plane(), *growth)


def width() -> None:
    print("upper/lower for a path of 2048 points against its law: the median and the largest")
    cases = [("sin-bm", dim, s) for dim in (1, 2, 3, 4, 6, 10) for s in (1, 2, 3) if dim > 1 or s > 1]
    cases += [(name, dim, 2) for name in ("iid", "gibbs-beta", "tanh-ar") for dim in (1, 2, 3)]
    for name, dim, s in cases:
        process = mg.process(name, dim=dim)
        paths = process.simulate(2048, WIDTH_PATHS if s > 1 and dim < 4 else 2)
        brackets = [mg.smooth_distance(path, process.law(), s) for path in paths]
        ratios = [bracket.upper / bracket.lower for bracket in brackets]
        line = f"  {name}, d = {dim}, s = {s}, {len(paths)} paths: {np.median(ratios):.3f}, {max(ratios):.3f}"
        if s == 2 and dim <= 3:
            target = 1.05 if dim == 1 else 4
            line += f" (target {target:g}: {'met' if max(ratios) <= target else 'MISSED'})"
        print(line, flush=True)
    print("and for a million points of sin-bm at s = 2: against the law, and against a path")
    for dim in (1, 2, 3):
        process = mg.process("sin-bm", dim=dim)
        x, y = process.simulate(10**6, 2)
        brackets = [mg.smooth_distance(x, other, 2) for other in (process.law(), y)]
        print(f"  d = {dim}:", ", ".join(f"{bracket.upper / bracket.lower:.2f}" for bracket in brackets), flush=True)


if __name__ == "__main__":
    width()
