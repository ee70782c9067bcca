"""Train a network on each path, and score it."""

from collections.abc import Mapping

import numpy as np

from markovgen.certificates.held_out.bounded import BoundedLoss, bound_loss
from markovgen.certificates.held_out.scorer import TRAINED, Scorer
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.settings import make_schedule
from markovgen.learning.shape import Stack
from markovgen.learning.training import Trained, chunk_size, train_on
from markovgen.runs.stages.measures import measure_network
from markovgen.runs.stages.sample import NetworkKey, Sample, Score
from simulators.arrays import Floats
from simulators.errors import ComputationError
from simulators.threads import chunks, map_threads

RECENT_LOSSES = 2**14  # are enough to choose a held-out certificate's bets


def train_networks(sample: Sample) -> dict[int, Trained]:
    """By N."""
    context = sample.context
    settings = context.settings
    schedule = make_schedule(settings)
    advance = context.progress("train", len(settings.n) * settings.replicas * settings.steps)

    def train_stack(job: tuple[int, range]) -> Trained:
        n, replicas = job
        x, y = sample.examples(n, replicas)
        return train_on(context.objective, schedule, x, y, replicas, settings.seed, context.device, advance)

    jobs = []
    for n in settings.n:
        size = chunk_size(context.objective, schedule, n, context.device)
        jobs += [(n, replicas) for replicas in chunks(settings.replicas, size)]
    stacks = list(zip(jobs, map_threads(train_stack, jobs, context.torch_jobs), strict=True))
    return {n: Trained.join([stack for (length, _), stack in stacks if length == n]) for n in settings.n}


def score_networks(sample: Sample, trained: Mapping[int, Trained]) -> dict[NetworkKey, Score]:
    """A network that diverged, or whose risk is not finite, has no score."""
    context = sample.context
    networks = [(n, replica) for n, stack in trained.items() for replica in np.flatnonzero(~stack.diverged).tolist()]
    advance = context.progress("score", len(networks))

    def score_one(network: NetworkKey) -> Score:
        n, replica = network
        score = _score(sample, trained[n].replica(replica), n, replica)
        advance(1)
        return score

    scored = zip(networks, map_threads(score_one, networks, context.network_jobs), strict=True)
    scores = {network: score for network, score in scored if score.finite}
    if not scores:
        rate = context.settings.learning_rate
        raise ComputationError(f"every network diverged in training; lower --learning-rate from {rate:g}")
    return scores


def _score(sample: Sample, weights: Stack, n: int, replica: int) -> Score:
    objective = sample.context.objective
    model = TrainedModel(objective.architecture, weights, sample.context.device)
    inputs, labels = (each[0] for each in sample.examples(n, range(replica, replica + 1)))
    outputs = model(inputs)
    with np.errstate(over="ignore", invalid="ignore"):
        bounded = _bounded_loss(sample, outputs)
        scorer = Scorer(model, objective.loss, bounded)
        losses = scorer.of_outputs(outputs, labels)
        empirical_risk = float(losses[TRAINED].mean())
        future_risks = sample.future_risks(scorer, n, replica)
    measures = measure_network(sample, (n, replica), model, (inputs, labels), outputs)
    return Score(weights, empirical_risk, future_risks, measures, bounded, losses[:, -RECENT_LOSSES:].copy())


def _bounded_loss(sample: Sample, training_outputs: Floats) -> BoundedLoss | None:
    context = sample.context
    if not context.settings.held_out_ratio:
        return None
    return bound_loss(context.objective.loss, training_outputs, sample.label_range(), context.settings.loss_cap)
