"""Train a network on each path, and score it."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from markovgen.common.seeds import Purpose
from markovgen.learning.network_loss import NetworkLoss
from markovgen.learning.risks import expected_loss
from markovgen.learning.training import Trained, chunk_size, train_on
from markovgen.runs.records import Cell, Risk, Stack
from markovgen.runs.stages.adversaries import adversarial_gaps
from markovgen.runs.stages.composition import describe_network
from markovgen.runs.stages.context import Context
from simulators.arrays import Floats
from simulators.errors import ComputationError
from simulators.laws import Law
from simulators.streams import generator
from simulators.threads import chunks, map_threads

Network = tuple[int, int]  # n, replica
FRESH_POINTS = 2048  # for an error rate, and for how a network treats a symmetry


@dataclass(frozen=True)
class Score:
    weights: Stack  # of this one replica
    empirical_risk: float
    future_risks: dict[Cell, Risk]
    more: dict[str, Any]  # the row's fields that only some models, targets or losses have

    @property
    def finite(self) -> bool:
        return all(math.isfinite(self.empirical_risk + risk.value + risk.error) for risk in self.future_risks.values())


def train_networks(context: Context, examples: Callable[[int, range], tuple[Floats, Floats]]) -> dict[int, Trained]:
    """`examples` gives the inputs and labels of some replicas at one N."""
    spec, task, schedule = context.spec, context.task, context.spec.make_schedule()
    advance = context.progress("train", len(spec.n) * spec.replicas * spec.steps)

    def train_chunk(job: tuple[int, range]) -> Trained:
        return train_on(task, schedule, *examples(*job), job[1], spec.seed, context.device, advance)

    jobs = [(n, part) for n in spec.n for part in chunks(spec.replicas, chunk_size(task, schedule, n, context.device))]
    parts = map_threads(train_chunk, jobs, context.torch_jobs)
    return {n: Trained.join([part for job, part in zip(jobs, parts, strict=True) if job[0] == n]) for n in spec.n}


def score_each(
    context: Context, trained: Mapping[int, Trained], score: Callable[[int, int, Stack], Score]
) -> dict[Network, Score]:
    """A network that diverged has no score."""
    networks = [(n, replica) for n, stack in trained.items() for replica in np.flatnonzero(~stack.diverged).tolist()]
    advance = context.progress("score", len(networks))

    def one(network: Network) -> Score:
        found = score(*network, trained[network[0]].replica(network[1]))
        advance(1)
        return found

    found = zip(networks, map_threads(one, networks, context.torch_jobs), strict=True)
    if not (scores := {network: each for network, each in found if each.finite}):
        rate = context.spec.learning_rate
        raise ComputationError(f"every network diverged in training; lower --learning-rate from {rate:g}")
    return scores


def score_networks(context: Context, paths: Floats, trained: Mapping[int, Trained]) -> dict[Network, Score]:
    spec, task = context.spec, context.task

    def score(n: int, replica: int, weights: Stack) -> Score:
        loss, path = NetworkLoss(task, weights, context.device), paths[replica, :n]

        @functools.cache
        def risk(law: Law) -> Risk:
            return expected_loss(loss, law, spec.risk_samples, generator(spec.seed, Purpose.RISK, n, replica))

        x, y = task.examples(path)
        with np.errstate(over="ignore", invalid="ignore"):  # a score that is not finite is dropped
            empirical = float(task.loss.of(loss.outputs(x), y, np).mean())
            risks = {cell: risk(context.law(cell, path)) for cell in context.cells(n)}
        if task.smooth:
            return Score(weights, empirical, risks, {})
        rng = generator(spec.seed, Purpose.COMPLEXITY, n, replica)
        fresh = context.process.law(math.inf, spec.span).sample(min(spec.risk_samples, FRESH_POINTS), rng)
        inputs, labels = task.examples(fresh.reshape(len(fresh), spec.span, -1))
        later = inputs[:, 0], labels[:, 0]
        return Score(weights, empirical, risks, describe_network(context, loss, weights, (x, y), later, rng))

    return score_each(context, trained, score)


def search_classes(context: Context, paths: Floats, scores: Mapping[Network, Score]) -> dict[tuple[Cell, int], Risk]:
    """The adversarial gap, for the first few replicas."""
    spec = context.spec
    weights = {network: score.weights for network, score in scores.items() if network[1] < spec.adversaries}
    if not (weights and context.task.smooth):
        return {}
    return adversarial_gaps(context, paths, weights, [cell for n in spec.n for cell in context.cells(n)])
