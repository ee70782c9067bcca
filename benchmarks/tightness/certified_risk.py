"""How much of its training risk a trained network's certificate allows for the gap, for each kind of process.

python benchmarks/tightness/certified_risk.py

It prints the table in docs/certificate.md, from runs of the main job at N = 4096.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from markovgen.runs.job import run_job

N, TARGET = 4096, 0.5
RUNS: dict[str, dict[str, Any]] = {
    "`sin-bm`": {},
    "`sin-bm`, forecast": {"task": "forecast"},
    "`sin-bm`, d = 2": {"dim": 2},
    "`sin-bm`, window 2": {"window": 2},
    **{f"`{name}`": {"process": name} for name in ("iid", "reflected-bm", "copula-ar", "gibbs-beta", "tanh-ar")},
    "`double-well`": {"process": "double-well"},
}
COLUMNS = {"observed gap": "gap", "certificate": "bound", "norm route": "norm_bound", "range": "trivial_bound"}


def medians(settings: dict[str, Any]) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        rows = run_job(out=Path(folder, "run"), n=N, checks="none", distances=False, adversaries=0, **settings).rows
    return {key: float(np.median([row[key] / row["empirical_risk"] for row in rows])) for key in COLUMNS.values()}


def main() -> None:
    print(f"| N = {N} | {' | '.join(COLUMNS)} |\n{'|---' * (1 + len(COLUMNS))}|")
    found = {}
    for label, settings in RUNS.items():
        found[label] = medians(settings)
        cells = [f"{float(f'{value:.2g}'):g}" for value in found[label].values()]
        print(f"| {label} | {' | '.join(cells)} |", flush=True)
    default = found["`sin-bm`"]["bound"]
    print(f"\nThe default run: {default:.2f} (target {TARGET}: {'met' if default <= TARGET else 'MISSED'})")


if __name__ == "__main__":
    main()
