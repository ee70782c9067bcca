"""Train a network on each path, score it, and bound its gap."""

import functools
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

import numpy as np

from markovgen.bounds.distance import DistanceBound
from markovgen.bounds.trained import class_bounds
from markovgen.checks.risks import expected_loss
from markovgen.core.records import Cell, Distances, Risk, Row, Stack
from markovgen.core.seeds import Purpose
from markovgen.core.windows import windows
from markovgen.models.network_loss import GridNorms, NetworkLoss
from markovgen.models.training import Trained, chunk_size, train
from markovgen.pipeline.context import Context
from simulators.arrays import Floats
from simulators.base import weakest
from simulators.errors import ComputationError
from simulators.laws import Law
from simulators.streams import generator
from simulators.threads import chunks, map_threads

Network = tuple[int, int]  # n, replica


@dataclass(frozen=True)
class Score:
    weights: Stack  # of this one replica
    empirical_risk: float
    future_risks: dict[Cell, Risk]
    grid: GridNorms


def train_networks(context: Context, paths: Floats) -> dict[int, Trained]:
    spec, task, schedule = context.spec, context.task, context.spec.schedule()
    advance = context.progress("train", len(spec.n) * spec.replicas * spec.steps)

    def train_chunk(job: tuple[int, range]) -> Trained:
        n, part = job
        return train(task, schedule, paths[part.start : part.stop, :n], part, spec.seed, context.device, advance)

    jobs = [(n, part) for n in spec.n for part in chunks(spec.replicas, chunk_size(task, schedule, n, context.device))]
    parts = map_threads(train_chunk, jobs, context.torch_jobs)
    return {n: Trained.join([part for job, part in zip(jobs, parts, strict=True) if job[0] == n]) for n in spec.n}


def score_networks(context: Context, paths: Floats, trained: Mapping[int, Trained]) -> dict[Network, Score]:
    """A network that diverged has no score."""
    spec = context.spec
    networks = [(n, replica) for n in spec.n for replica in np.flatnonzero(~trained[n].diverged).tolist()]
    advance = context.progress("score", len(networks))

    def score(network: Network) -> Score:
        n, replica = network
        weights = {name: stack[replica] for name, stack in trained[n].weights.items()}
        loss, path = NetworkLoss(context.task, weights, context.device), paths[replica, :n]

        @functools.cache
        def risk(law: Law) -> Risk:
            return expected_loss(loss, law, spec.risk_samples, generator(spec.seed, Purpose.RISK, n, replica))

        future_risks = {cell: risk(context.law(cell, path)) for cell in context.cells(n)}
        found = Score(weights, float(loss(windows(path, spec.span)).mean()), future_risks, loss.grid_norms(spec.s[-1]))
        advance(1)
        return found

    scores = dict(zip(networks, map_threads(score, networks, context.torch_jobs), strict=True))
    if not scores:
        raise ComputationError(f"every network diverged in training; lower --learning-rate from {spec.learning_rate:g}")
    return scores


def make_rows(
    context: Context,
    scores: Mapping[Network, Score],
    distances: Mapping[Cell, Distances],
    bounds: Mapping[Cell, DistanceBound],
) -> list[Row]:
    spec, task = context.spec, context.task
    classes = {
        network: class_bounds(score.weights, task.architecture, spec.target, spec.loss, spec.s[-1], task.forecast)
        for network, score in scores.items()
    }
    rows = []
    for cell, bound in bounds.items():
        w1, smooth = distances[replace(cell, s=1)], distances[cell]
        claimed = "assumed" if context.process.breaks and cell.t == math.inf else None  # a control's limit law
        for replica in range(spec.replicas):
            row = Row(
                **asdict(cell),
                replica=replica,
                w1=float(w1.value[replica]),
                w1_lower=float(w1.lower[replica]),
                w1_upper=float(w1.upper[replica]),
                w1_kind=claimed or w1.kind,
                distance_lower=float(smooth.lower[replica]),
                distance_upper=float(smooth.upper[replica]),
                distance_kind=claimed or smooth.kind,
            )
            if score := scores.get((cell.n, replica)):
                risk, norm, whole = score.future_risks[cell], score.grid.norms[cell.s - 1], classes[cell.n, replica]
                log10_class_bound = float(whole.log10_norms[cell.s - 1]) + math.log10(bound.value)
                row = replace(
                    row,
                    diverged=False,
                    empirical_risk=score.empirical_risk,
                    future_risk=risk.value,
                    future_risk_error=risk.error,
                    future_risk_kind=claimed or risk.kind,
                    gap=abs(risk.value - score.empirical_risk),
                    norm=norm,
                    norm_kind="estimated",
                    bound=norm * bound.value,
                    bound_kind=weakest("estimated", bound.kind),
                    trivial_bound=score.grid.loss_range,
                    vacuous=norm * bound.value >= score.grid.loss_range,
                    log10_class_bound=log10_class_bound,
                    class_bound_kind=bound.kind,
                    class_bound_vacuous=bool(10 ** min(log10_class_bound, 300) >= score.grid.loss_range),
                )
            rows.append(row)
    return rows
