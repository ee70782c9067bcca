"""The exponent of d_s in N in four dimensions, which the paper puts at −1/4 for s = 1 and −1/2 from s = 2 on.

It makes the measurements of the `rate` check, and trains no network. One thread.

OMP_NUM_THREADS=1 python benchmarks/tightness/phase_change.py [PROCESS ...]
"""

import sys
import time

from timing import processor

from markovgen.runs.checks.paths import check_rate
from markovgen.runs.spec import RunSpec
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.distances import own_distances


def main() -> None:
    print(processor())
    for name in sys.argv[1:] or ["sin-bm", "iid"]:
        spec, start = RunSpec(process=name, dim=4, s=(1, 2, 3, 4)), time.perf_counter()
        context = Context(spec, spec.chain, spec.make_task(), "cpu", 1, lambda stage, total: lambda done: None)
        by_order = own_distances(context)[1]
        print(f"{name}, d = {spec.dim} ({time.perf_counter() - start:.0f} s)")
        for case, by_length in zip(check_rate(by_order, context.kappa, spec.dim).cases, by_order.values(), strict=True):
            print(f"  {case.label}: {case.verdict}; {case.finding}")
            means = (f"N = {n}: {ends.lower.mean():.4f} to {ends.upper.mean():.4f}" for n, ends in by_length.items())
            print("    " + "; ".join(means), flush=True)


if __name__ == "__main__":
    main()
