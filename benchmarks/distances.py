"""The bracket on d_s: its time against POT's exact W1, its growth to a million points, and its width. One thread.

OMP_NUM_THREADS=1 python benchmarks/distances.py [speed] [scale] [width]
"""

import multiprocessing
import resource
import sys
import time

import numpy as np
from timing import against, processor, race

import markovgen as mg

WIDTH_PATHS = 8


def speed() -> None:
    import ot

    x, y = mg.process("sin-bm", dim=2).simulate(4096, 2)

    def exact() -> float:
        cost, log = ot.emd2([], [], ot.dist(x, y, "cityblock"), numItermax=10**8, log=True)
        if log["result_code"] != 1:
            raise RuntimeError(log["warning"])
        return cost

    ours, pot = race({"ours": lambda: mg.smooth_distance(x, y, 2), "pot": exact}, rounds=3).values()
    found = mg.smooth_distance(x, y, 2)
    print(f"d = 2, 4096 points a side: d_2 in [{found.lower:.5f}, {found.upper:.5f}] in {1e3 * ours:.0f} ms;")
    print(f"  W1 by POT {ot.__version__} in {pot:.2f} s: {against(pot / ours, 20)}")


def grow(dim: int, s: int, other: str) -> str:
    """Run in a process of its own, so that the peak memory is this case's, with Python and the points included."""
    process, seconds = mg.process("sin-bm", dim=dim), []
    for n in (250_000, 250_000, 10**6):  # the first loads the kernels. A small n would load POT too, and so torch
        x, y = process.simulate(n, 2)
        start = time.perf_counter()
        found = mg.smooth_distance(x, process.law() if other == "law" else y, s)
        seconds.append(time.perf_counter() - start)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    growth = seconds[2] / seconds[1]
    verdict = "met" if megabytes * 2**20 < 1e9 and growth <= 5 else "MISSED"
    return (
        f"d = {dim}, s = {s}, against {other}: {seconds[2]:.2f} s, {growth:.1f}× a quarter of the points, "
        f"{megabytes:.0f} MB, upper/lower {found.upper / found.lower:.2f} ({verdict})"
    )


def scale() -> None:
    print("A million points (target: under 1 GB, and linear time, which is 4× and is allowed 5×)")
    cases = [(dim, s, other) for s in (2, 1) for dim in (1, 2, 3) for other in ("law", "points")]
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for case in cases:
            print(" ", pool.apply(grow, case), flush=True)


def width() -> None:
    print("upper/lower for a path of 2048 points against its law: the median and the largest")
    cases = [("sin-bm", dim, s) for dim in (1, 2, 3, 4, 6, 10) for s in (1, 2, 3) if dim > 1 or s > 1]
    cases += [(name, dim, 2) for name in ("iid", "gibbs-beta", "tanh-ar") for dim in (1, 2, 3)]
    for name, dim, s in cases:
        process = mg.process(name, dim=dim)
        paths = process.simulate(2048, WIDTH_PATHS if s > 1 and dim < 4 else 2)
        found = [mg.smooth_distance(path, process.law(), s) for path in paths]
        ratios = [bracket.upper / bracket.lower for bracket in found]
        line = f"  {name}, d = {dim}, s = {s}, {len(paths)} paths: {np.median(ratios):.3f}, {max(ratios):.3f}"
        if s == 2 and dim <= 3:
            target = 1.05 if dim == 1 else 4
            line += f" (target {target:g}: {'met' if max(ratios) <= target else 'MISSED'})"
        print(line, flush=True)


def main() -> None:
    # `scale` goes first: a child process starts with its parent's peak memory.
    parts = {"scale": scale, "speed": speed, "width": width}
    if unknown := set(sys.argv[1:]) - set(parts):
        sys.exit(f"unknown part {unknown.pop()!r}; choose from: {', '.join(parts)}")
    print(processor(), "· NumPy", np.__version__)
    for name, part in parts.items():
        if name in sys.argv[1:] or not sys.argv[1:]:
            part()


if __name__ == "__main__":
    main()
