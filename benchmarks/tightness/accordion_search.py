"""The search behind the recipes in experiments/composition-*.toml. About 12 minutes on one core.

python -m benchmarks.tightness.accordion_search [SEARCH ...]

Every network gets the same rule: along each setting in turn, multiply or divide by FACTOR for as long as the score
improves. The score is the geometric mean, over a search's problems, of the test loss divided by the best constant's.
The seeds here are 100 and 101, which no study reports.
"""

import functools
import sys
from typing import Any

import numpy as np
import torch

from markovgen.common.windows import windows
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.settings import make_schedule
from markovgen.learning.training import train_on
from markovgen.runs.data.table import TableSource
from markovgen.runs.plan import RunPlan, plan_run
from simulators.arrays import Floats

Settings = dict[str, Any]
FACTOR = 2.5
LEAST_GAIN = 0.005
TEST_POINTS = 2000
SEEDS = (100, 101)
BOTH = ("penalty", "learning_rate")


def composed(nus: list[tuple[float, float]], seeds: tuple[int, ...], **settings: Any) -> list[Settings]:
    shared = {"target": "matern", "process": "iid", "n": 4000} | settings
    return [shared | {"target_param": {"nu": nu}, "seed": seed} for nu in nus for seed in seeds]


WIDE = composed([(8, 8), (8, 1)], SEEDS, dim=15)
NARROW = composed([(8, 8), (8, 1), (1, 8)], SEEDS[:1], dim=5, steps=3000, n=2000)
SMALL = composed([(8, 8)], SEEDS, dim=5, steps=1500, n=1000)
DIGITS = [{"table": "digits", "n": 1344, "steps": 600, "seed": seed} for seed in SEEDS]
WINDOW = [
    each | {"target_param": {"nu": (4, 2), "dims": (2, 4)}}
    for each in composed([(4, 2)], SEEDS, process="copula-ar", dim=1, window=3, steps=1500, batch=128)
]
TRANSFORMER = {"model": "transformer", "schedule": "cosine", "penalty": 1e-5, "penalty_exponent": 0.5}
# By name: the problems, where the search starts, and the settings that it moves.
SEARCHES: dict[str, tuple[list[Settings], Settings, tuple[str, ...]]] = {
    "15-accordion": (WIDE, {"model": "accordion"}, BOTH),
    "15-shallow": (WIDE, {"model": "shallow"}, (*BOTH, "hidden")),
    "15-fully-connected": (WIDE, {"model": "fully-connected"}, ("penalty",)),
    "5-accordion": (NARROW, {"model": "accordion", "penalty": 5e-4}, BOTH),
    "5-shallow": (NARROW, {"model": "shallow", "penalty": 8e-5}, BOTH),
    "weight-decay": (SMALL, {"model": "accordion", "penalty": 5e-4}, ("penalty",)),
    "complexity": (SMALL, {"model": "accordion", "regulariser": "complexity", "penalty": 2e-6}, ("penalty",)),
    "f1-product": (SMALL, {"model": "accordion", "regulariser": "f1-product", "penalty": 2e-6}, ("penalty",)),
    "three-phase": (SMALL, {"model": "accordion", "schedule": "three-phase", "penalty": 2e-3}, ("penalty",)),
    **{f"digits-{m}": (DIGITS, {"model": m}, ("penalty",)) for m in ("accordion", "shallow", "fully-connected")},
    "window-accordion": (WINDOW, {"model": "accordion", "penalty": 8e-5}, BOTH),
    "window-transformer": (WINDOW, TRANSFORMER, BOTH),
}


def examples(plan: RunPlan) -> tuple[Floats, Floats, Floats, Floats]:
    """Inputs and labels to train on, then to test on."""
    settings = plan.settings
    n = settings.n[0]
    if isinstance(plan.data, TableSource):
        x, y = plan.data.table.split(settings.holdout, settings.seed)
        return x[:n, None], y[:n], x[n:, None], y[n:]
    task = plan.data.task(plan.objective)
    seen, fresh = windows(plan.data.process.simulate(n, 2, settings.seed), task.span)
    return seen, task.labels(seen, np), fresh[-TEST_POINTS:], task.labels(fresh[-TEST_POINTS:], np)


def search(problems: list[Settings], start: Settings, moved: tuple[str, ...]) -> None:
    first = plan_run(**problems[0] | start).settings
    data = [examples(plan_run(**problem | start | {"n": first.n})) for problem in problems]
    x, y = (np.stack([each[i] for each in data]) for i in (0, 1))

    @functools.cache
    def score(*values: float) -> float:
        plan = plan_run(**problems[0] | start | dict(zip(moved, values, strict=True)))
        task = plan.objective
        errors = []
        trained = train_on(task, make_schedule(plan.settings), x, y, range(len(x)), SEEDS[0])
        for i, (_, seen, inputs, labels) in enumerate(data):
            outputs = TrainedModel(task.architecture, trained.replica(i))(inputs), seen.mean(0) + 0 * labels
            fitted, constant = (task.loss.of(each, labels, np).mean() for each in outputs)
            errors.append(np.inf if trained.diverged[i] else fitted / constant)
        ratio = float(np.exp(np.log(errors).mean()))
        print(f"  {dict(zip(moved, values, strict=True))}: {ratio:.4f}, from {np.round(errors, 3)}", flush=True)
        return ratio

    best = [first.hidden[0] if name == "hidden" else getattr(first, name) for name in moved]
    for axis in range(len(moved)):
        for factor in (1 / FACTOR, FACTOR):
            while True:
                step = type(best[axis])(float(f"{best[axis] * factor:.3g}"))
                trial = [*best[:axis], step, *best[axis + 1 :]]
                if score(*best) * (1 - LEAST_GAIN) <= score(*trial):
                    break
                best = trial
    print(f"  best of {score.cache_info().currsize}: {dict(zip(moved, best, strict=True))}", flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in sys.argv[1:] or SEARCHES:
        print(name, flush=True)
        search(*SEARCHES[name])
