"""Bound each network's gap from its training risk."""

import math
from collections.abc import Mapping
from dataclasses import replace

from markovgen.bounds.distance import DistanceBound, distance_bound
from markovgen.certificates.network import LossFacts, bound_gap, encloses, study_loss
from markovgen.certificates.spectral.event import PathEvent, path_event, path_length
from markovgen.runs.records import PathLength, Row, Scenario
from markovgen.runs.stages.context import ChainContext
from markovgen.runs.stages.sample import NetworkKey, Score
from simulators.threads import map_threads

GAP_SHARE = 0.1  # the report says how long a path certifies a gap of this share of the training risk
LARGEST_LOG10 = 300  # of a float


def distance_bounds(context: ChainContext) -> dict[Scenario, DistanceBound]:
    settings = context.settings
    return {
        each: distance_bound(
            context.process,
            each.n,
            each.t,
            each.s,
            settings.delta,
            window=settings.span,
            future=each.future,
            assume_kappa=settings.assume_kappa,
        )
        for each in context.scenarios()
    }


def bound_networks(
    context: ChainContext,
    rows: list[Row],
    scores: Mapping[NetworkKey, Score],
    facts: Mapping[NetworkKey, LossFacts],
    bounds: Mapping[Scenario, DistanceBound],
) -> tuple[list[Row], PathLength | None]:
    """The rows with their bounds, and the path length that a typical network needs."""
    if not facts:
        return rows, None
    enclosing = encloses(context.task, context.settings.effort)
    events = {scenario: _event(context, scenario, enclosing) for scenario in bounds}
    rows = [
        row if row.diverged else _bounded(row, facts[row.n, row.replica], events[row.scenario], bounds[row.scenario])
        for row in rows
    ]
    return rows, _path_length(context, scores, facts)


def study_losses(context: ChainContext, scores: Mapping[NetworkKey, Score]) -> dict[NetworkKey, LossFacts]:
    """Empty under a loss for classes, since g jumps where the class does."""
    if context.task.loss.classifies:
        return {}
    settings = context.settings
    enclosing = encloses(context.task, settings.effort)
    advance = context.progress("certify" if enclosing else "norms", len(scores))

    def study(score: Score) -> LossFacts:
        order = settings.s[-1]
        facts = study_loss(context.task, score.weights, order, settings.effort, process=context.process)
        advance(1)
        return facts

    return dict(zip(scores, map_threads(study, list(scores.values()), context.network_jobs), strict=True))


def _event(context: ChainContext, scenario: Scenario, enclosing: bool) -> PathEvent:
    settings = context.settings
    return path_event(
        context.process,
        scenario.n,
        scenario.t,
        scenario.s,
        settings.delta,
        window=settings.span,
        future=scenario.future,
        assume_kappa=settings.assume_kappa,
        spectral=enclosing,
    )


def _bounded(row: Row, facts: LossFacts, event: PathEvent, distance: DistanceBound) -> Row:
    assert row.empirical_risk is not None
    order = row.s - 1
    bound = bound_gap(facts, event)
    row = replace(
        row,
        norm=facts.upper[order],
        norm_lower=facts.lower[order],
        norm_kind=facts.kind,
        norm_converged=facts.enclosure.converged if facts.enclosure else None,
        bound=bound.value,
        bound_kind=bound.kind,
        bound_route=bound.route,
        spectral_bound=bound.spectral,
        norm_bound=bound.by_norm,
        risk_bound=row.empirical_risk + bound.value,
        trivial_bound=facts.attained_range,
        vacuous=bound.vacuous,
    )
    if not facts.log10_class:
        return row
    log10_bound = facts.log10_class[order] + math.log10(distance.value)
    return replace(
        row,
        log10_class_bound=log10_bound,
        class_bound_kind=distance.kind,
        class_bound_vacuous=10 ** min(log10_bound, LARGEST_LOG10) >= facts.attained_range,
    )


def _path_length(
    context: ChainContext, scores: Mapping[NetworkKey, Score], facts: Mapping[NetworkKey, LossFacts]
) -> PathLength | None:
    """For the network of median training risk on the longest path."""
    settings = context.settings
    longest = max(n for n, _ in scores)
    ranked = sorted((key for key in scores if key[0] == longest), key=lambda key: scores[key].empirical_risk)
    n, replica = ranked[len(ranked) // 2]
    epsilon = GAP_SHARE * scores[n, replica].empirical_risk
    enclosure = facts[n, replica].enclosure
    if not (epsilon and enclosure):
        return None
    needed = path_length(
        context.process,
        enclosure,
        epsilon,
        settings.s[0],
        settings.delta,
        window=settings.span,
        assume_kappa=settings.assume_kappa,
        at_atoms=facts[n, replica].at_atoms,
    )
    return PathLength(n, replica, epsilon, GAP_SHARE, needed)
