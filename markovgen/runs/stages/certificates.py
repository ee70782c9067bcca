"""Bound each network's gap: by a certificate where its loss can be enclosed, and otherwise through a norm."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from markovgen.bounds.derivatives import derivative_bounds
from markovgen.bounds.distance import DistanceBound, distance_bound
from markovgen.certificates.enclosure import Enclosure, can_enclose, enclose
from markovgen.certificates.spectral.event import PathEvent, path_event, path_length
from markovgen.learning.network_loss import NetworkLoss
from markovgen.learning.task import Task
from markovgen.runs.models import Accordion, FullyConnected
from markovgen.runs.records import Cell, Stack
from markovgen.runs.stages.composition import relu_blocks, relu_limits
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.networks import Network, Score
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.classes import class_bounds, class_caps
from simulators.base import weakest
from simulators.threads import map_threads

Fields = dict[str, Any]
GAP_SHARE = 0.1  # the report says how long a path certifies a gap of this share of the training risk


@dataclass(frozen=True)
class Norms:
    """What is known of one network's loss. The tuples run over s = 1, 2, …"""

    upper: tuple[float, ...]
    lower: tuple[float, ...]
    kind: str
    attained_range: float
    log10_class: tuple[float, ...] | None = None
    enclosure: Enclosure | None = None


def distance_bounds(context: Context) -> dict[Cell, DistanceBound]:
    cells = [cell for n in context.spec.n for cell in context.cells(n)]
    return {cell: distance_bound(context.process, **asdict(cell), **_claims(context)) for cell in cells}


def bound_networks(
    context: Context, scores: Mapping[Network, Score], bounds: Mapping[Cell, DistanceBound]
) -> tuple[dict[tuple[Cell, int], Fields], Fields | None]:
    """The rows' fields by cell and replica, and the path length that a typical network needs."""
    spec, task = context.spec, context.task
    if task.loss.classifies:  # g jumps where the class does
        return {}, None
    enclosing = spec.effort > 0 and can_enclose(task)
    atoms = context.process.law(math.inf, spec.span).atoms()
    advance = context.progress("certify" if enclosing else "norms", len(scores))

    def measure(score: Score) -> Norms:
        found = _norms(context, score.weights, enclosing)
        if atoms:  # a finite chain never meets the loss between its states
            values = NetworkLoss(task, score.weights, context.device)(atoms.points)
            found = replace(found, attained_range=float(values.max() - values.min()))
        advance(1)
        return found

    norms = dict(zip(scores, map_threads(measure, list(scores.values()), context.torch_jobs), strict=True))
    rows = {}
    for cell, bound in bounds.items():
        event = path_event(context.process, **asdict(cell), **_claims(context), spectral=enclosing)
        for (n, replica), found in norms.items():
            if n == cell.n:
                rows[cell, replica] = _fields(found, event, bound, scores[n, replica].empirical_risk)
    return rows, _path_length(context, scores, norms) if enclosing else None


def _claims(context: Context) -> Fields:
    spec = context.spec
    return {"delta": spec.delta, "window": spec.span, "assume_kappa": spec.assume_kappa}


def _norms(context: Context, weights: Stack, enclosing: bool) -> Norms:
    spec, task, whole = context.spec, context.task, None
    if task.smooth:
        found = class_bounds(weights, task.transformer, spec.target, spec.loss, spec.s[-1], task.forecast)
        whole = tuple(found.log10_norms.tolist())
    if enclosing:
        enclosure = enclose(task, weights, spec.s[-1], effort=spec.effort)
        upper, lower = (tuple(getattr(norm, end) for norm in enclosure.norms) for end in ("upper", "lower"))
        return Norms(upper, lower, "certified", enclosure.attained_range, whole, enclosure)
    grid = NetworkLoss(task, weights, context.device).grid_norms(spec.s[-1])
    if task.smooth or (slope := _proved_slope(task, weights)) is None:
        return Norms(grid.norms, grid.norms, "estimated", grid.loss_range, whole)
    whole = (math.log10(slope),) if isinstance(task.architecture, Architecture) else None
    return Norms((slope,), grid.norms, "proved", grid.loss_range, whole)


def _proved_slope(task: Task, weights: Stack) -> float | None:
    """‖g‖_1 ≤ the loss's Lipschitz constant × (the model's slope + the target's), if all three are known."""
    shape = task.architecture
    target = task.target.limits(shape.dim * (1 if task.forecast else shape.window), shape.outputs)
    if target is None:
        return None
    if isinstance(shape, Accordion | FullyConnected):
        size, slope = relu_limits(relu_blocks(shape, weights))
    elif isinstance(shape, Architecture):
        found = derivative_bounds("transformer", 1, **class_caps(weights, shape))
        if max(logs := (found.log10_value, float(found.log10[0]))) > 100:
            return None
        size, slope = (math.sqrt(shape.outputs) * 10**each for each in logs)
    else:
        return None
    return task.loss.limits(size + target[0], shape.outputs)[1] * (slope + target[1])


def _fields(norms: Norms, event: PathEvent, distance: DistanceBound, empirical_risk: float) -> Fields:
    order = event.s - 1
    found = event.certify(norms.enclosure) if norms.enclosure else event.certify_norm(norms.upper[order])
    # The risk is certified only if the constants are proved. Otherwise it takes the weakest label.
    kind = weakest(found.kind, "estimated" if norms.kind == "estimated" else "proved")
    fields = {
        "norm": norms.upper[order],
        "norm_lower": norms.lower[order],
        "norm_kind": norms.kind,
        "norm_converged": norms.enclosure.converged if norms.enclosure else None,
        "bound": found.value,
        "bound_kind": norms.kind if kind == "proved" else kind,
        "bound_route": found.route,
        "spectral_bound": found.spectral,
        "norm_bound": found.by_norm,
        "risk_bound": empirical_risk + found.value,
        "trivial_bound": norms.attained_range,
        "vacuous": found.value >= norms.attained_range,
    }
    if norms.log10_class:
        log10_bound = norms.log10_class[order] + math.log10(distance.value)
        fields["log10_class_bound"], fields["class_bound_kind"] = log10_bound, distance.kind
        fields["class_bound_vacuous"] = 10 ** min(log10_bound, 300) >= norms.attained_range
    return fields


def _path_length(context: Context, scores: Mapping[Network, Score], norms: Mapping[Network, Norms]) -> Fields | None:
    """For the network of median training risk on the longest path."""
    spec, longest = context.spec, max(n for n, _ in scores)
    ranked = sorted((network for network in scores if network[0] == longest), key=lambda at: scores[at].empirical_risk)
    n, replica = network = ranked[len(ranked) // 2]
    if not (epsilon := GAP_SHARE * scores[network].empirical_risk):
        return None
    enclosure = norms[network].enclosure
    assert enclosure
    needed = path_length(context.process, enclosure, epsilon, spec.s[0], **_claims(context))
    return {"n": n, "replica": replica, "epsilon": epsilon, "share": GAP_SHARE, "needed": needed}
