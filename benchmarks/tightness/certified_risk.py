"""How much of its training risk a trained network's certificate allows for the gap, for each kind of process.

python -m benchmarks.tightness.certified_risk [SEED]

It prints the table in docs/theory/certificate.md, from runs of the main job at N = 4096. The certificate's shares and
bases were chosen on the networks of seed 0, so the table uses seed 1.
"""

import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run

N = 4096
COLUMNS = {"observed gap": "gap", "certificate": "bound", "norm route": "norm_bound", "range": "trivial_bound"}


@dataclass(frozen=True)
class Line:
    process: str
    target: float | None = None  # for the median certificate over the training risk
    variant: str = ""
    settings: dict[str, Any] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"`{self.process}`, {self.variant}" if self.variant else f"`{self.process}`"


LINES = (
    Line("sin-bm", target=0.21),
    Line("sin-bm", variant="forecast", settings={"task": "forecast"}),
    Line("sin-bm", variant="d = 2", settings={"dim": 2}),
    Line("sin-bm", variant="window 2", settings={"window": 2}),
    Line("iid"),
    Line("reflected-bm", target=0.45),
    Line("reflected-bm", variant="forecast", settings={"task": "forecast"}),
    Line("copula-ar", target=0.6),
    Line("gibbs-beta", target=2.2),
    Line("tanh-ar", target=3),
    Line("double-well", target=3),
    Line("finite"),
)


def main(seed: int) -> None:
    print(f"| N = {N} | {' | '.join(COLUMNS)} | vacuous |")
    print("|---" * (2 + len(COLUMNS)) + "|")
    verdicts = []
    for line in LINES:
        plan = plan_run(
            process=line.process, n=N, seed=seed, checks="none", distances=False, adversaries=0, **line.settings
        )
        rows = run_pipeline(plan).document.rows
        medians = {}
        for name in COLUMNS.values():
            medians[name] = float(np.median([getattr(row, name) / row.empirical_risk for row in rows]))
        entries = [f"{float(f'{median:.2g}'):g}" for median in medians.values()]
        vacuous = sum(bool(row.vacuous) for row in rows)
        print(f"| {line.label} | {' | '.join(entries)} | {vacuous} |", flush=True)
        if line.target is not None:
            verdict = "met" if medians["bound"] <= line.target else "MISSED"
            verdicts.append(f"{line.label}: {medians['bound']:.3f} (target {line.target}: {verdict})")
    print("", *verdicts, sep="\n")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
