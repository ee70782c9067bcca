"""From a task and its weights to an enclosure."""

import math
import time
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates import MAX_EFFORT, MAX_ORDER
from markovgen.certificates.enclosure import coarse
from markovgen.certificates.enclosure.arrays import Namespace
from markovgen.certificates.enclosure.boxes import BoxSearch
from markovgen.certificates.enclosure.budget import PLANS
from markovgen.certificates.enclosure.majorant import Majorant
from markovgen.certificates.enclosure.polynomial import approximate
from markovgen.certificates.enclosure.results import Bracket, Enclosure, Polynomial
from markovgen.certificates.enclosure.rounding import below, check_underflow
from markovgen.certificates.enclosure.unrolled import UnrolledNetwork
from markovgen.learning.settings import ACTIVATIONS
from markovgen.learning.task import Task
from markovgen.transformer.architecture import Architecture
from markovgen.transformer.family import Transformer, is_smooth
from simulators.arrays import Floats
from simulators.errors import ComputationError, InputError, check_float, check_int

TOLERANCE = 1.02
POOR = 1e3  # a coarse bound on a box is seldom closer than this


def can_enclose(task: Task[Transformer]) -> bool:
    architecture = task.architecture
    if not is_smooth(task) or architecture.activation not in ACTIVATIONS:
        return False
    tokens = 1 if task.forecast else architecture.window
    cube = np.zeros((tokens * architecture.dim, 1))
    try:
        with np.errstate(all="ignore"):
            labels = task.target.function(Majorant.inputs(cube, cube + 1, 1).reshape(tokens, -1), Namespace)
            return isinstance(task.loss.of(labels, labels, Namespace), Majorant)
    except (AttributeError, TypeError, ValueError):  # it asked for something that an enclosure does not have
        return False


def enclose(
    task: Task[Transformer], weights: Mapping[str, NDArray[Any]], order: int, effort: float, seconds: float | None
) -> Enclosure:
    order = check_int("the order", order, 1, MAX_ORDER)
    effort = check_float("effort", effort, 0, MAX_EFFORT, open_low=True)
    limit = math.inf if seconds is None else check_float("seconds", seconds, 0, math.inf, open_low=True)
    deadline = time.monotonic() + limit
    if not can_enclose(task):
        raise InputError("only a transformer with a smooth target and a smooth loss can be certified; choose those")
    check_underflow()
    with np.errstate(all="ignore"):  # an overflow becomes a bound of infinity
        exact = _checked(weights, task.architecture)
        floors, uppers, polynomial = _ends(
            UnrolledNetwork(task, exact), order, effort, lambda: time.monotonic() > deadline
        )
        if (uppers[2:] > TOLERANCE * floors[2:]).any():
            uppers = np.minimum(uppers, coarse.class_ends(task, exact, order))
    for rows in (floors, uppers):
        rows[2:] = np.maximum.accumulate(np.maximum(rows[2:], 0.0))
    if (floors > uppers).any():
        raise ComputationError("a certified bracket is empty, so the arithmetic here is not IEEE 754; please report it")
    values = Bracket(0.0 - float(uppers[1]), float(uppers[0]))
    attained = max(float(below(floors[0] + floors[1])), 0.0)
    norms = tuple(map(Bracket, floors[2:].tolist(), uppers[2:].tolist()))
    widest_range = values.upper - values.lower
    brackets = (*norms, Bracket(attained, widest_range))
    converged = all(bracket.upper <= TOLERANCE * bracket.lower for bracket in brackets)
    if polynomial and not polynomial.remainder.upper - polynomial.remainder.lower < widest_range:
        polynomial = None  # a constant would do as well
    return Enclosure(norms, values, attained, converged, polynomial)


def _ends(
    network: UnrolledNetwork, order: int, effort: float, late: Callable[[], bool]
) -> tuple[Floats, Floats, Polynomial | None]:
    """Lower and upper ends of sup g, of sup −g, and of the largest partial of each order."""
    least = coarse.least_loss(network.task)
    search = BoxSearch(network, order, least, effort, late) if network.inputs in PLANS else None
    if search is None or not search.worthwhile:
        cube = np.full((network.inputs, 1), 0.5)
        uppers = coarse.upper_ends(network, cube, cube, order)[:, 0]
        uppers[1] = min(uppers[1], -least)
        return coarse.lower_ends(network, order, effort, late), uppers, None
    boxes = search.run()
    floors = np.array([supremum.floor for supremum in search.suprema])
    uppers = boxes.uppers.copy()
    uppers[1] = np.minimum(uppers[1], -least)
    poor = (uppers > POOR * np.maximum.accumulate(floors.clip(0))[:, None]).any(0)
    if poor.any():
        plain = coarse.upper_ends(network, boxes.centres[:, poor], boxes.halves[:, poor], order)
        uppers[:, poor] = np.minimum(uppers[:, poor], plain)
        floors = np.maximum(floors, coarse.lower_ends(network, order, min(effort, 0.25), late))
    return floors, uppers.max(1), approximate(search.basis, boxes, search.work, late)


def _checked(weights: Mapping[str, NDArray[Any]], architecture: Architecture) -> dict[str, Floats]:
    checked = {}
    for name, shape in architecture.shapes().items():
        if name not in weights or np.shape(weights[name]) != shape:
            raise InputError(f"the weights need an array {name} of shape {shape}; pass those of one replica")
        dtype = np.asarray(weights[name]).dtype
        if not np.can_cast(dtype, np.float64):
            raise InputError(f"the weight {name} is of type {dtype}; pass float32 or float64")
        checked[name] = np.array(weights[name], dtype=np.float64)
        if not np.isfinite(checked[name]).all():
            raise InputError(f"the weight {name} is not finite; train again with a lower learning rate")
    return checked
