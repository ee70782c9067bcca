"""The time and memory of `compare` on growing panels, beside a loop of statsmodels' Diebold–Mariano test.

Run it as `python -m benchmarks.ranges.compare_speed`. The peer makes the same tests, and no ranges or baselines.
"""

import time
import tracemalloc

import numpy as np
import pandas as pd

import markovgen as mg

ROWS = 1000  # in each series
PANELS = ((250, 10), (500, 10), (1000, 10), (1000, 1))  # series, and lead times
PEER_TRACKS = 200  # that are timed


def backtest(series: int, leads: int) -> pd.DataFrame:
    """Daily random walks, and three models that add noise to the last value."""
    rng = np.random.default_rng(0)
    walks = rng.standard_normal((series, ROWS + leads)).cumsum(axis=1)
    which, cutoff, lead = np.indices((series, ROWS // leads, leads)).reshape(3, -1)
    start = np.datetime64("2020-01-01")
    names = np.array([f"series {number}" for number in range(series)], object)
    table = pd.DataFrame({"unique_id": names[which], "ds": start + cutoff + lead + 1, "cutoff": start + cutoff})
    table["y"] = walks[which, cutoff + lead + 1]
    for model in "ABC":
        table[model] = walks[which, cutoff] + rng.standard_normal(len(table))
    return table


def peer_seconds(table: pd.DataFrame, tests: int) -> float:
    from statsmodels.tsa.stattools import diebold_mariano_test

    tracks = table.groupby(["unique_id", (table.ds - table.cutoff).dt.days])
    chosen = [(lead, rows) for ((_, lead), rows), _ in zip(tracks, range(PEER_TRACKS), strict=False)]
    start = time.process_time()
    for lead, rows in chosen:
        diebold_mariano_test(rows.y, rows.A, rows.B, criterion="mad", horizon=int(lead))
    return (time.process_time() - start) * tests / len(chosen)


def main() -> None:
    mg.compare(backtest(2, 1))
    print("| series | lead times | CPU seconds | peak memory, MB | time over the peer's |\n|--:|--:|--:|--:|--:|")
    for series, leads in PANELS:
        table = backtest(series, leads)
        start = time.process_time()
        result = mg.compare(table)
        result.table()
        tests = len(result.pairs())
        seconds = time.process_time() - start
        tracemalloc.start()
        mg.compare(table)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(f"| {series} | {leads} | {seconds:.1f} | {megabytes:.0f} | {seconds / peer_seconds(table, tests):.2f} |")


if __name__ == "__main__":
    main()
