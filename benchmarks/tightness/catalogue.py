"""distance_bound over the true 95% quantile of W1, and the verdict of `coverage`, for every process.

python -m benchmarks.tightness.catalogue [N]

It prints the table in docs/theory/distance-bound.md. The paths and brackets are those of the main job's checks.
"""

import math
import sys

import numpy as np

import markovgen as mg
from markovgen.common.windows import window_points
from markovgen.distances.paths import PathDistance
from markovgen.runs.checks.paths import check_coverage
from markovgen.runs.records import Scenario
from simulators import PROCESSES, Process
from simulators.streams import generator

DELTA = 0.05
SHAPES = {"d = 1": (1, 1, 2000), "d = 2": (2, 1, 64), "d = 4": (4, 1, 32), "d = 1, window 2": (1, 2, 64)}


def measure(process: Process, n: int, window: int, paths: int) -> tuple[float, float, str]:
    """The ratio's two ends, from the two ends of each distance, and the verdict."""
    distance = PathDistance(process.law(math.inf, window), n - window + 1, generator(0, 1), solve=False)
    distances = distance(window_points(process.simulate(n, paths), window), [1])[1]
    bound = mg.distance_bound(process, n, delta=DELTA, window=window).value
    low = bound / float(np.quantile(distances.upper, 1 - DELTA))
    high = bound / float(np.quantile(distances.lower, 1 - DELTA))
    scenario = Scenario(n, math.inf, 1, "marginal")
    return low, high, check_coverage({scenario: distances}, {scenario: bound}, window * process.dim, DELTA).verdict


def entry(low: float, high: float, verdict: str) -> str:
    if f"{low:.1f}" == f"{high:.1f}":
        return f"{low:.1f}, {verdict}"
    return f"{low:.1f} to {high:.1f}, {verdict}"


def main(n: int) -> None:
    print(f"| N = {n} | {' | '.join(SHAPES)} |\n{'|---' * (1 + len(SHAPES))}|")
    on_the_line = []
    for name in (name for name, kind in PROCESSES.items() if kind.free_dim):
        row = [measure(mg.process(name, dim=dim), n, window, paths) for dim, window, paths in SHAPES.values()]
        label = f"`{name}`"
        if mg.process(name).breaks is None:
            _, high, _ = row[0]
            on_the_line.append(high)
        else:
            label += " (control)"
        print(f"| {label} | {' | '.join(entry(*each) for each in row)} |", flush=True)
    median = np.median(on_the_line)
    print(f"\nMedian at d = 1 over the valid processes: {median:.2f} (target 5: {'met' if median <= 5 else 'MISSED'})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4096)
