"""How often the ranges hold the later error, on real series and on simulated ones. Writes reports/range-coverage/.

It takes under 20 minutes on one core, and needs the `bench` extra. --resume keeps what figures.json already holds.
"""

import json
import math
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.ranges.equal_models import false_differences
from benchmarks.ranges.origins import losses_around, outcomes
from benchmarks.ranges.page import study_page
from benchmarks.ranges.real import figures, study_part
from benchmarks.ranges.real_series import Part
from benchmarks.ranges.scenarios import BEYOND, SERIES, STATIONARY, Losses, Model, Paths
from benchmarks.ranges.simulated_page import METHODS
from markovgen.audits.ranges.outlook import outlook
from markovgen.pages.formats.files import page_files
from simulators.arrays import Floats

FOLDER = Path(__file__).resolve().parents[2] / "reports" / "range-coverage"
SIZES = {100: (10, 100), 300: (30, 300, 1500), 1000: (100, 1000)}  # held-out losses, and the horizons for each
SEED = 31_000
Z = 1.96
RUNS = 1000
FEWER_RUNS = 400  # for transformers, and for chains that break an assumption
ORACLE_RUNS = 30
ORACLE_STEPS = 60_000
WALKS = 200  # walk-forward validation is the slowest, and gets only the first runs
FOLDS = 4
RESAMPLES = 200
AUDITS = 200
LENGTHS = (300, 1000)


def hac(losses: Floats) -> float:
    """Newey and West's long-run variance, with their own choice of bandwidth."""
    from arch.covariance.kernel import Bartlett

    return float(Bartlett(losses).cov.long_run[0, 0]) if np.ptp(losses) else 0.0


def resampled_means(losses: Floats, block: int, count: int, rng: np.random.Generator) -> Floats:
    """Of `count` losses, by the circular block bootstrap."""
    sums = np.cumsum(np.r_[0, losses, losses])
    whole, rest = divmod(count, block)
    starts = rng.integers(len(losses), size=(RESAMPLES, whole + 1))
    return (sums[starts + np.r_[np.full(whole, block), rest]] - sums[starts]).sum(axis=1) / count


def walk_forward(model: Model, path: Floats, n: int, rng: np.random.Generator) -> dict[int, list[Any]]:
    """Refit on a rolling window before each fold. The ranges are judged on the last fit, to the newest states."""
    from arch.bootstrap import optimal_block_length

    edges = model.training + np.arange(FOLDS + 1) * n // FOLDS
    fits = model.fit(np.array([path[edge - model.training : edge] for edge in edges]))
    losses = np.concatenate([_stretch(fits[i], model, path, edges[i], n // FOLDS) for i in range(FOLDS)])
    block = int(np.clip(np.nan_to_num(optimal_block_length(losses)["circular"].iloc[0]) + 1, 1, n // 3))
    means = resampled_means(losses, block, n, rng)
    later = _stretch(fits[-1], model, path, edges[-1], max(SIZES[n]))
    usual = np.quantile(means, [0.025, 0.975])
    trials = {}
    for horizon in SIZES[n]:
        ahead = losses.mean() + np.quantile(resampled_means(losses, block, horizon, rng) - means, [0.025, 0.975])
        trials[horizon] = [[*ends, later[:horizon].mean()] for ends in (usual, ahead)]
    return trials


def _stretch(losses: Losses, model: Model, path: Floats, first: int, count: int) -> Floats:
    return losses(path[first - model.span + 1 : first + count])


def cells_of(name: str, paths: Paths, model: Model, runs: int, seed: int) -> list[dict[str, Any]]:
    longest = max(n + max(horizons) for n, horizons in SIZES.items())
    x = paths(model.training + longest, runs, seed)
    rng = np.random.default_rng(seed)
    fits = model.fit(x[:, : model.training])
    training = np.array([fit(path[: model.training]) for fit, path in zip(fits, x, strict=True)])
    losses = np.array([_stretch(fit, model, path, model.training, longest) for fit, path in zip(fits, x, strict=True)])
    fresh = paths(ORACLE_STEPS, ORACLE_RUNS, seed + 1000)
    sums = np.cumsum([fit(path) for fit, path in zip(fits, fresh, strict=False)], axis=1)
    cells = []
    for n, horizons in SIZES.items():
        means = losses[:, :n].mean(axis=1)
        variances = np.array([hac(row[:n]) for row in losses])
        walks = [walk_forward(model, path, n, rng) for path in x[:WALKS]] if model.refit else []
        for horizon in horizons:
            later = losses[:, n : n + horizon].mean(axis=1)
            ours = outlook(losses[:, :n], horizon, 0.95)
            trials = [np.c_[ours.stationary_lower, ours.stationary_upper, later], np.c_[ours.lower, ours.upper, later]]
            for centre, error in (
                (training.mean(axis=1), training.std(axis=1, ddof=1) / math.sqrt(training.shape[1])),
                (means, np.sqrt(variances / n)),
                (means, np.sqrt(variances * (1 / n + 1 / horizon))),
            ):
                trials.append(np.c_[centre - Z * error, centre + Z * error, later])
            trials += list(np.transpose([walk[horizon] for walk in walks], (1, 0, 2))) if walks else []
            ideal = np.ptp(np.quantile(later - means, [0.025, 0.975]))
            oracle = (
                np.ptp(np.quantile(sums[:, horizon:] - sums[:, :-horizon], [0.025, 0.975], axis=1), axis=0) / horizon
            )
            cell = {"process": name, "model": model.name, "n": n, "horizon": horizon, "runs": runs}
            cell["above"] = float(np.mean(later > trials[0][:, 1]))
            cell["overfit"] = float(np.median(means / np.maximum(training.mean(axis=1), 1e-300)))
            cell["strict"] = float(np.median(np.diff(trials[0][:ORACLE_RUNS, :2])[:, 0] / oracle))
            cells.append(cell | {method: _score(each, ideal) for method, each in zip(METHODS, trials, strict=False)})
    return cells


def _score(trials: Floats, ideal: float) -> dict[str, float]:
    lower, upper, later = trials.T
    widths = (upper - lower) / ideal
    scores = {"held": np.mean((lower <= later) & (later <= upper)), "median": np.median(widths), "mean": widths.mean()}
    return {key: float(f"{value:.4g}") for key, value in scores.items()}


def verdicts(name: str, paths: Paths, n: int, seed: int) -> dict[str, Any]:
    """The origin is at n of the path's 1.3 n values."""
    audits = []
    for path in paths(round(1.3 * n) + 1, AUDITS, seed):
        audits += [outcome for _, outcome in outcomes(losses_around(path, n, "linear", "squared"), [1])]
    return {"series": name, "n": n, "off": float(np.mean([each.off for each in audits])), **figures(audits)}


def run_study(results: dict[str, Any]) -> Iterator[str]:
    """Add whatever `results` lacks, and name each piece as it is done."""
    for real_part in get_args(Part):
        if real_part not in results.setdefault("real", {}):
            results["real"][real_part] = study_part(real_part, transformers=real_part == "test")
            yield f"real series: {real_part}"
    if "equal models" not in results:
        results["equal models"] = false_differences()
        yield "equally good models"
    for part, scenarios, first in (("stationary", STATIONARY, SEED), ("beyond", BEYOND, SEED + 100)):
        done = {(cell["process"], cell["model"]) for cell in results.setdefault(part, [])}
        for seed, (name, paths, model) in enumerate(scenarios, first):
            if (name, model.name) not in done:
                runs = RUNS if model.cheap and part == "stationary" else FEWER_RUNS
                results[part] += cells_of(name, paths, model, runs, seed)
                yield f"{name}: {model.name}"
    done = {row["series"] for row in results.setdefault("verdicts", [])}
    for seed, (name, paths) in enumerate(SERIES, SEED + 200):
        if name not in done:
            results["verdicts"] += [verdicts(name, paths, n, seed) for n in LENGTHS]
            yield f"audits of {name}"


def main() -> None:
    stored = FOLDER / "figures.json"
    FOLDER.mkdir(exist_ok=True)
    results = {"runs": RUNS, "fewer runs": FEWER_RUNS, "walks": WALKS, "audits": AUDITS}
    if "--resume" in sys.argv and stored.exists():
        results = json.loads(stored.read_text())
    for piece in run_study(results):
        stored.write_text(json.dumps(results) + "\n")
        print(f"{time.process_time():5.0f} s  {piece}", file=sys.stderr)
    for name, content in page_files(study_page(results), ["markdown"]).items():
        (FOLDER / name).parent.mkdir(exist_ok=True)
        (FOLDER / name).write_bytes(content)


if __name__ == "__main__":
    with threadpool_limits(1):  # the matrices are small, and idle threads would spin
        main()
