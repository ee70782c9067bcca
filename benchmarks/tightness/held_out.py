"""The held-out bound over the true future risk, for four kinds of model that forecast the next state.

It prints the table in docs/theory/held-out.md. The exit status is 1 if a median misses its target.
"""

import functools
import sys
from statistics import median
from typing import Any

import torch
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.multioutput import MultiOutputRegressor

from markovgen.runs.pipeline import run_pipeline
from markovgen.runs.plan import plan_run

N = 16384
REPLICAS = 5
# The process, its dimension, the window, and the target for the median.
CASES = (("sin-bm", 1, 8, 1.1), ("sin-bm", 8, 32, 1.15), ("copula-ar", 4, 8, 1.15), ("tanh-ar", 4, 8, 1.15))
NO_OTHER_WORK = {"distances": False, "checks": "none", "n": N, "replicas": REPLICAS}


class Recurrent(torch.nn.Module):
    def __init__(self, dim: int) -> None:
        super().__init__()
        self.memory = torch.nn.GRU(dim, 16, batch_first=True)
        self.readout = torch.nn.Linear(16, dim)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.readout(self.memory(x)[0][:, -1])


def models(dim: int) -> dict[str, dict[str, Any]]:
    trees = HistGradientBoostingRegressor(max_iter=40, max_leaf_nodes=8)
    return {
        "transformer": {"adversaries": 0},
        "gpt": {"model": "gpt"},
        "GRU": {"model": functools.partial(Recurrent, dim), "steps": 500},
        "boosted trees": {"model": trees if dim == 1 else MultiOutputRegressor(trees)},
    }


def ratios(**settings: Any) -> list[float]:
    rows = run_pipeline(plan_run(**NO_OTHER_WORK, **settings), jobs=2).document.rows
    return [row.held_out_bound / row.held_out_future_risk for row in rows]  # type: ignore[operator]


def main() -> int:
    missed = False
    print(f"| process | dim | window | {' | '.join(models(1))} |\n|---|{'--:|' * 6}")
    for name, dim, window, target in CASES:
        problem = {"process": name, "dim": dim, "window": window, "target": "next"}
        medians = [median(ratios(**problem, **model)) for model in models(dim).values()]
        missed |= max(medians) > target
        print(f"| `{name}` | {dim} | {window} | {' | '.join(f'{each:.3f}' for each in medians)} |", flush=True)
    for model in ("accordion", "shallow"):
        print(f"{model} on the 15 inputs of --target matern: {median(ratios(model=model, target='matern')):.3f}")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
