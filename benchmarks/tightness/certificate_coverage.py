"""How often a trained network's gap exceeds its certificate, overfitted networks included.

python -m benchmarks.tightness.certificate_coverage
"""

import numpy as np
from scipy import stats

from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run

DELTA = 0.05
PROCESSES = ("sin-bm", "reflected-bm", "copula-ar")
CASES = {
    "wide model, N = 32": {"n": 32, "width": 32, "hidden": 64, "steps": 1500, "replicas": 128},
    "default model, N = 256": {"n": 256, "replicas": 128},
    "default model, N = 4096": {"n": 4096, "replicas": 96},
}


def main() -> None:
    overfit_heading = "future ÷ training risk: median, largest"
    print(f"| process | networks | count | {overfit_heading} | exceeded | largest gap ÷ bound | vacuous |")
    print("|---|---|---|---|---|---|---|")
    exceeded = total = 0
    for index, process in enumerate(PROCESSES):
        for seed, (label, case) in enumerate(CASES.items(), 1 + index * len(CASES)):  # so that no two share noise
            plan = plan_run(
                process=process, seed=seed, delta=DELTA, checks="none", distances=False, adversaries=0, **case
            )
            rows = [row for row in run_pipeline(plan).document.rows if not row.diverged]
            assert {row.bound_kind for row in rows} == {"certified"}
            overfit = np.array([row.future_risk / row.empirical_risk for row in rows])
            used = np.array([(row.gap + row.future_risk_error) / row.bound for row in rows])
            exceeded = exceeded + int((used > 1).sum())
            total = total + len(rows)
            print(
                f"| `{process}` | {label} | {len(rows)} | {np.median(overfit):.3g}, {overfit.max():.3g} "
                f"| {(used > 1).sum()} | {used.max():.2f} | {sum(row.vacuous for row in rows)} |",
                flush=True,
            )
    upper = stats.binomtest(exceeded, total).proportion_ci().high
    print(f"\n{exceeded} of {total} exceeded: a share of at most {upper:.4f} (exact 95% interval), against δ = {DELTA}")


if __name__ == "__main__":
    main()
