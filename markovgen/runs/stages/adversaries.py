"""A lower end for the left side of Theorem 1: the largest gap found in each trained network's class."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from markovgen.common.seeds import Purpose
from markovgen.common.windows import window_points
from markovgen.learning.device import one_thread
from markovgen.learning.network_loss import NetworkLoss
from markovgen.learning.risks import Risk, expected_loss, sample_mean
from markovgen.learning.shape import Stack
from markovgen.learning.training import fused_network
from markovgen.runs.checks.networks import STANDARD_ERRORS
from markovgen.runs.records import Row, Scenario
from markovgen.runs.stages.context import ChainContext
from markovgen.runs.stages.sample import NetworkKey, Score
from markovgen.transformer.adversary import ROUNDS, Adversary, Problem, Round, search
from markovgen.transformer.classes import class_caps
from markovgen.transformer.contrast import contrast
from markovgen.transformer.family import is_smooth
from simulators.arrays import Floats
from simulators.errors import ComputationError
from simulators.laws import Law, Quadrature
from simulators.streams import generator
from simulators.threads import chunks, map_threads

CHUNK = 8  # searches that share their stacks, where steps are not fused
QUANTILES = 2**14
SAMPLES_PER_STATE = 8
FEWEST_SAMPLES = 2**13
MOST_SAMPLES = 2**18
MOST_FLOATS = 2**22
SECOND_OPINION = 2048  # fresh samples that a quadrature must agree with
CLOUD, ASCENT, FRESH = range(3)  # a search's random streams


@dataclass(frozen=True)
class _Case:
    n: int
    replica: int
    law: Law


def with_adversaries(
    context: ChainContext, rows: list[Row], paths: Floats, scores: Mapping[NetworkKey, Score]
) -> list[Row]:
    """The rows, with the adversarial gap of the first few replicas."""
    searched = range(context.settings.adversaries)
    weights = {(n, replica): score.weights for (n, replica), score in scores.items() if replica in searched}
    gaps = adversarial_gaps(context, paths, weights, context.scenarios())

    def filled(row: Row) -> Row:
        if (gap := gaps.get((row.scenario, row.replica))) is None:
            return row
        kind = context.kind_at(row.scenario, gap.kind)
        return replace(row, adversarial_gap=gap.value, adversarial_gap_error=gap.error, adversarial_gap_kind=kind)

    return [filled(row) for row in rows]


@one_thread()
def adversarial_gaps(
    context: ChainContext,
    paths: Floats,
    weights: Mapping[NetworkKey, Stack],
    scenarios: Sequence[Scenario],
    rounds: Sequence[Round] = ROUNDS,
) -> dict[tuple[Scenario, int], Risk]:
    """For each network (n, replica) and each scenario of its n, the gap of one member of the network's class.

    The error and the kind are those of that member's future risk. The gap is never below the trained network's own.
    """
    settings = context.settings
    task = context.task
    if not (weights and is_smooth(task)):
        return {}
    for own in weights.values():
        class_caps(own, task.architecture)  # refuses weights that belong to no class
    case_of = {
        (scenario, replica): _Case(n, replica, context.law(scenario, paths[replica, :n]))
        for n, replica in weights
        for scenario in scenarios
        if scenario.n == n
    }
    cases = list(dict.fromkeys(case_of.values()))
    advance = context.progress("adversary", len(cases))

    def solve(part: range) -> list[Risk]:
        mine = cases[part.start : part.stop]
        problems = []
        for case in mine:
            points = window_points(paths[case.replica, : case.n], settings.span)
            cloud = _cloud(context, case)
            rng = _stream(context, case, ASCENT)
            problems.append(Problem(weights[case.n, case.replica], contrast(points, cloud, rng), rng))
        gaps = []
        for case, problem, adversary in zip(
            mine, problems, search(task, problems, rounds, context.device), strict=True
        ):
            gaps.append(_larger_gap(context, case, paths[case.replica, : case.n], problem.weights, adversary))
            advance(1)
        return gaps

    together = 1 if fused_network(task, context.device) else CHUNK
    parts = map_threads(solve, chunks(len(cases), together), context.torch_jobs)
    gaps = dict(zip(cases, (gap for part in parts for gap in part), strict=True))
    return {key: gaps[case] for key, case in case_of.items()}


def _larger_gap(context: ChainContext, case: _Case, path: Floats, trained: Stack, adversary: Adversary | None) -> Risk:
    settings = context.settings
    points = window_points(path, settings.span)
    with np.errstate(all="ignore"):  # whatever is not finite is dropped below
        loss = NetworkLoss(context.task, trained, context.device)
        own_draws = generator(settings.seed, Purpose.RISK, case.n, case.replica)  # so that this gap is the row's
        risk = expected_loss(loss, case.law, settings.risk_samples, own_draws)
        gaps = [replace(risk, value=abs(risk.value - float(loss(points).mean())))]
        if adversary is not None:
            if not all(
                np.abs(adversary.weights[name]).max() <= np.abs(trained[name]).max() for name in adversary.weights
            ):
                raise ComputationError("an adversary left its class, which is a bug; please report it")
            loss = NetworkLoss(context.task, adversary.weights, context.device)
            risk = _fresh_risk(context, case, loss)
            # The sign was chosen before these draws. An absolute value would turn their noise into a gap.
            gaps.append(replace(risk, value=adversary.sign * (risk.value - float(loss(points).mean()))))
    if not math.isfinite(gaps[0].value + gaps[0].error):
        raise ComputationError(f"the loss of replica {case.replica} at N = {case.n} overflows; lower --learning-rate")
    return max((gap for gap in gaps if math.isfinite(gap.value + gap.error)), key=lambda gap: gap.value)


def _fresh_risk(context: ChainContext, case: _Case, loss: NetworkLoss) -> Risk:
    """The risk by points that the adversary was not trained on, or by the law itself if that is finite."""
    settings = context.settings
    law = case.law
    rng = _stream(context, case, FRESH)
    if (atoms := law.atoms()) is not None:
        return Risk(float(atoms.weights @ loss(atoms.points)), 0.0, "numerical")
    if law.kind == "estimated":
        return sample_mean(loss(_halves(law, settings.risk_samples, settings.seed)[1]))
    samples = max(settings.risk_samples, _sample_count(law, case.n))
    risk = expected_loss(loss, law, samples, rng)
    if risk.kind == "estimated" or law.random_dim == 0:
        return risk
    check = sample_mean(loss(law.sample(SECOND_OPINION, rng)))  # two rules can agree by both stepping over a spike
    if abs(risk.value - check.value) <= risk.error + STANDARD_ERRORS * check.error:
        return risk
    return sample_mean(loss(law.sample(samples, rng)))


def _cloud(context: ChainContext, case: _Case) -> Quadrature:
    """The law as weighted points, for the adversary to train on."""
    settings = context.settings
    law = case.law
    if (atoms := law.atoms()) is not None:
        return atoms
    if law.kind == "estimated":
        points = _halves(law, settings.risk_samples, settings.seed)[0]
    elif (quantiles := _quantiles(law)) is not None:
        points = quantiles
    else:
        points = law.sample(_sample_count(law, case.n), _stream(context, case, CLOUD))
    return Quadrature(points, np.full(len(points), 1 / len(points)))


@functools.lru_cache(maxsize=2)
def _halves(law: Law, samples: int, seed: int) -> list[Floats]:
    """A law known only by simulation draws from one pool, so two calls would share points. One call does not."""
    half = min(2 * samples, MOST_FLOATS // law.dim)
    return np.split(law.sample(2 * half, generator(seed, Purpose.ADVERSARIES)), 2)


@functools.lru_cache(maxsize=8)
def _quantiles(law: Law) -> Floats | None:
    if law.random_dim > 1 or (marginals := law.marginals()) is None:
        return None
    middles = (np.arange(QUANTILES) + 0.5) / QUANTILES
    return np.column_stack([line.quantile(middles) for line in marginals])


def _sample_count(law: Law, n: int) -> int:
    return min(max(SAMPLES_PER_STATE * n, FEWEST_SAMPLES), MOST_SAMPLES, MOST_FLOATS // law.dim)


def _stream(context: ChainContext, case: _Case, use: int) -> np.random.Generator:
    return generator(context.settings.seed, Purpose.ADVERSARIES, case.n, case.replica, use)
