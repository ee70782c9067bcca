"""The exponent of d_s in N in four dimensions, which the paper puts at −1/4 for s = 1 and −1/2 from s = 2 on.

It makes the measurements of the `rate` check, and trains no network. One thread.

OMP_NUM_THREADS=1 python -m benchmarks.tightness.phase_change [PROCESS ...]
"""

import sys
import time

from benchmarks.setups import set_up
from benchmarks.speed.timing import processor
from markovgen.runs.checks.paths import check_rate
from markovgen.runs.stages.distances import own_distances


def main() -> None:
    print(processor())
    for name in sys.argv[1:] or ["sin-bm", "iid"]:
        setup = set_up(process=name, dim=4, s=(1, 2, 3, 4))
        start = time.perf_counter()
        context = setup.context()
        by_order = own_distances(context).by_order
        print(f"{name}, d = {setup.settings.dim} ({time.perf_counter() - start:.0f} s)")
        for case, by_length in zip(
            check_rate(by_order, context.kappa, setup.settings.dim).cases, by_order.values(), strict=True
        ):
            print(f"  {case.label}: {case.verdict}; {case.finding}")
            means = (f"N = {n}: {ends.lower.mean():.4f} to {ends.upper.mean():.4f}" for n, ends in by_length.items())
            print("    " + "; ".join(means), flush=True)


if __name__ == "__main__":
    main()
