"""distance_bound over the true 95% quantile of W1, and the verdict of `coverage`, for every process.

python benchmarks/tightness/catalogue.py [N]

It prints the table in docs/distance-bound.md. The paths and brackets are those of the main job's checks.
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
    found = distance(window_points(process.simulate(n, paths), window), [1])[1]
    scenario, bound = (
        Scenario(n, math.inf, 1, "marginal"),
        mg.distance_bound(process, n, delta=DELTA, window=window).value,
    )
    low, high = (bound / float(np.quantile(end, 1 - DELTA)) for end in (found.upper, found.lower))
    return low, high, check_coverage({scenario: found}, {scenario: bound}, window * process.dim, DELTA).verdict


def main(n: int) -> None:
    print(f"| N = {n} | {' | '.join(SHAPES)} |\n{'|---' * (1 + len(SHAPES))}|")
    on_the_line = []
    for name in PROCESSES:
        row = [measure(mg.process(name, dim=dim), n, window, paths) for dim, window, paths in SHAPES.values()]
        scenarios = [f"{' to '.join(dict.fromkeys(f'{end:.1f}' for end in ends))}, {verdict}" for *ends, verdict in row]
        control = mg.process(name).breaks is not None
        print(f"| `{name}`{' (control)' * control} | {' | '.join(scenarios)} |", flush=True)
        on_the_line += [] if control else [row[0][1]]
    median = np.median(on_the_line)
    print(f"\nMedian at d = 1 over the valid processes: {median:.2f} (target 5: {'met' if median <= 5 else 'MISSED'})")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4096)
