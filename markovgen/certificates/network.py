"""The bound on one network's gap from its training risk: its routes, its label, and whether it is vacuous.

A run and `certify` both go through `study_loss` and `bound_gap`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from markovgen.certificates.enclosure import Enclosure, can_enclose, enclose
from markovgen.certificates.spectral.atoms import AtomLoss, AtomWindows, atom_windows
from markovgen.certificates.spectral.event import PathEvent
from markovgen.learning.family import ModelFamily
from markovgen.learning.network_loss import GridNorms, NetworkLoss
from markovgen.learning.shape import Stack
from markovgen.learning.task import Task
from markovgen.transformer.classes import class_bounds
from markovgen.transformer.family import Transformer, is_smooth
from simulators.base import Process, weakest

# How far a model's output may move with the batch that it is computed in, relative to 1 + its size.
OUTPUT_ROUNDING = 1e-12

MIXED_PARTIAL_INPUTS = 3
PROBE_EFFORT = 0.25


@dataclass(frozen=True)
class LossFacts:
    """What is known of one network's loss g, whatever the path. The tuples run over s = 1, 2, …"""

    upper: tuple[float, ...]  # of ‖g‖_s; only an estimate if `kind` says so
    lower: tuple[float, ...]
    kind: str
    attained_range: float
    log10_class: tuple[float, ...] | None = None  # of ‖g‖_s over all networks whose weights are no larger
    enclosure: Enclosure | None = None
    at_atoms: AtomLoss | None = None  # on the windows of a finite chain


@dataclass(frozen=True)
class GapBound:
    value: float
    kind: str
    route: str
    spectral: float | None
    by_norm: float
    vacuous: bool


def encloses(task: Task[ModelFamily], effort: float) -> bool:
    """Whether `study_loss` makes an enclosure. It is known before the path is, as the event's shares of δ need."""
    return effort > 0 and is_smooth(task) and can_enclose(task)


def study_loss(
    task: Task[ModelFamily],
    weights: Stack,
    order: int,
    effort: float,
    *,
    process: Process | None,
    seconds: float | None = None,
) -> LossFacts:
    """The process matters only if it is a finite chain, which never meets the loss between its points."""
    loss = NetworkLoss(task, weights)
    if is_smooth(task):
        facts = _smooth_facts(task, loss, weights, order, effort, seconds)
    else:
        facts = _slope_facts(task, loss, weights)
    if process is None:
        return facts
    stationary = process.law(math.inf, task.span).atoms()
    if stationary:
        facts = replace(facts, attained_range=float(np.ptp(loss(stationary.points))))
    windows = atom_windows(process, task.span)
    if windows:
        facts = replace(facts, at_atoms=_atom_loss(loss, windows))
    return facts


def bound_gap(facts: LossFacts, event: PathEvent) -> GapBound:
    """The bound has the label of the loss's facts if the process's constants are proved, and otherwise the weaker."""
    if facts.enclosure:
        routes = event.certify(facts.enclosure, facts.at_atoms)
    else:
        slope = math.inf if facts.kind == "estimated" else facts.upper[0]
        routes = event.certify_norm(facts.upper[event.s - 1], at_atoms=facts.at_atoms, slope=slope)
    if facts.at_atoms and routes.route != "norm":  # the loss was evaluated in float64, and no norm was needed
        kind: str = weakest(routes.kind, "numerical")
    elif facts.kind == "estimated":
        kind = weakest(routes.kind, "estimated")
    elif routes.kind == "proved":
        kind = facts.kind
    else:
        kind = routes.kind
    return GapBound(
        value=routes.value,
        kind=kind,
        route=routes.route,
        spectral=routes.spectral,
        by_norm=routes.by_norm,
        vacuous=routes.value >= facts.attained_range,
    )


def _atom_loss(loss: NetworkLoss, windows: AtomWindows) -> AtomLoss | None:
    """A model that fits the points to rounding has a loss that is all rounding, so that is allowed for."""
    task = loss.task
    x = windows.points.reshape(len(windows.points), task.span, -1)
    with np.errstate(over="ignore", invalid="ignore"):
        outputs = loss.model(task.inputs(x))
        nudge = OUTPUT_ROUNDING * (1 + np.abs(outputs).max())
        values = task.losses(outputs, x, np)
        rounding = 0.0
        for direction in np.eye(outputs.shape[1]):  # one at a time, or the changes could cancel
            moved = [task.losses(outputs + sign * nudge * direction, x, np) for sign in (1, -1)]
            rounding += float(np.abs(moved - values).max())
        return windows.loss(values, rounding)


def _smooth_facts(
    task: Task[Transformer], loss: NetworkLoss, weights: Stack, order: int, effort: float, seconds: float | None
) -> LossFacts:
    whole_class = class_bounds(weights, task.architecture, task.target.name, task.loss.name, order, task.forecast)
    log10_class = tuple(whole_class.log10_norms.tolist())
    if not encloses(task, effort):
        grid = _estimated_norms(task, loss, weights, order)
        return LossFacts(grid.norms, grid.norms, "estimated", grid.loss_range, log10_class)
    enclosure = enclose(task, weights, order, effort=effort, seconds=seconds)
    upper = tuple(norm.upper for norm in enclosure.norms)
    lower = tuple(norm.lower for norm in enclosure.norms)
    return LossFacts(upper, lower, "certified", enclosure.attained_range, log10_class, enclosure)


def _estimated_norms(task: Task[Transformer], loss: NetworkLoss, weights: Stack, order: int) -> GridNorms:
    """In many inputs autograd would take a pass for each mixed partial, so higher orders go along the axes."""
    if order == 1 or task.span * task.architecture.dim <= MIXED_PARTIAL_INPUTS or not can_enclose(task):
        return loss.grid_norms(order)
    grid = loss.grid_norms(1)
    probed = enclose(task, weights, order, effort=PROBE_EFFORT).norms
    return replace(grid, norms=tuple(max(norm.lower, grid.norms[0]) for norm in probed))


def _slope_facts(task: Task[ModelFamily], loss: NetworkLoss, weights: Stack) -> LossFacts:
    """‖g‖_1 ≤ the loss's Lipschitz constant × (the model's slope + the target's), if all three are known."""
    grid = loss.sampled_slope()
    target = task.target_limits()
    model = task.architecture.limits(weights) if target else None
    if not (target and model):
        return LossFacts(grid.norms, grid.norms, "estimated", grid.loss_range)
    target_size, target_slope = target
    _, lipschitz = task.loss.limits(model.size + target_size, task.architecture.outputs)
    slope = lipschitz * (model.slope + target_slope)
    log10_class = (math.log10(slope),) if model.whole_class else None
    return LossFacts((slope,), grid.norms, "proved", grid.loss_range, log10_class)
