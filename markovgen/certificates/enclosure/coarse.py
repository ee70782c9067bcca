"""Ends that need no fine boxes: for many inputs, and for what is left when the budget runs out."""

import contextlib
import math
from collections.abc import Callable

import numpy as np

from markovgen.certificates.enclosure.arrays import Namespace
from markovgen.certificates.enclosure.budget import BATCH_FLOATS, batch_size, box_work
from markovgen.certificates.enclosure.extremes import HUGE
from markovgen.certificates.enclosure.majorant import Majorant
from markovgen.certificates.enclosure.rounding import TINY, below, up
from markovgen.certificates.enclosure.taylor import Taylor, make_basis
from markovgen.certificates.enclosure.unrolled import ExactWeights, UnrolledNetwork
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS
from markovgen.learning.task import Task
from markovgen.transformer.classes import class_bounds
from markovgen.transformer.family import Transformer
from simulators.arrays import Floats
from simulators.errors import InputError

PROBE_WORK = 5e7
PROBE_STEPS = (2.0**-9, 2.0**-14)  # the longer loses less to rounding, and the shorter follows a steeper network


def least_loss(task: Task[Transformer]) -> float:
    """Below the loss of any residual."""
    largest = np.full((task.architecture.outputs, 1), np.inf)
    return float(task.loss.of(Majorant.inputs(-largest, largest, 1), 0.0, Namespace).data[0, 0])


def upper_ends(network: UnrolledNetwork, centres: Floats, halves: Floats, order: int) -> Floats:
    """For each box, upper ends of g, of −g, and of the partials of each order."""
    count = max(1, BATCH_FLOATS // (8 * network.widest * network.tokens * (order + 2)))
    parts = []
    for first in range(0, centres.shape[1], count):
        centre = centres[:, first : first + count]
        half = halves[:, first : first + count]
        parts.append(network.loss(Majorant.inputs(centre - half, centre + half, order)).data)
    low, high, *slopes = np.concatenate(parts, axis=1)
    partials = [up(math.factorial(k) * slope) for k, slope in enumerate(slopes, 1)]
    return np.array([high, -low, *partials])


def class_ends(task: Task[Transformer], weights: ExactWeights, order: int) -> Floats:
    """The same upper ends for the smallest class that holds the network. They can win if its weights are all alike."""
    ends = np.full(order + 2, np.inf)
    if TARGETS.get(task.target.name) == task.target and LOSSES.get(task.loss.name) == task.loss:
        with contextlib.suppress(InputError):  # the class bound has limits of its own on sizes
            bounds = class_bounds(weights, task.architecture, task.target.name, task.loss.name, order, task.forecast)
            sizes = np.maximum(10.0 ** np.array([bounds.log10_value, *bounds.log10]), TINY)
            ends[0] = sizes[0]
            ends[2:] = sizes[1:]
    return np.where(np.isnan(ends), np.inf, ends)


def lower_ends(network: UnrolledNetwork, order: int, effort: float, late: Callable[[], bool]) -> Floats:
    """Lower ends of the same suprema, from Taylor models along the axes at scattered points and corners."""
    basis = make_basis(1, order + 3, 2.0)
    inputs = network.inputs
    count = int(min(max(effort * PROBE_WORK / box_work(network, basis), 4), 2**16))
    stream = np.random.default_rng(0)
    batch = batch_size(network, basis, 64)
    floors = np.full(order + 2, -np.inf)
    for first in range(0, count, batch):
        index = np.arange(first, min(first + batch, count))
        points = stream.random((inputs, len(index)))
        at_a_corner = index % 4 > 1
        points[:, at_a_corner] = points[:, at_a_corner].round()
        steps = np.array(PROBE_STEPS)[index % 2]
        axes = index // 4 % inputs
        slopes = np.where(np.arange(inputs)[:, None] == axes, steps, 0.0)
        model = network.loss(Taylor.inputs(basis, points, slopes[:, None])).data
        model[:, ~(np.abs(model) < HUGE).all(0)] = np.nan
        # The error's k-th coefficient is at most its norm, and a point's own derivatives need no more.
        ends = [below(model[0] - model[-1]), below(-model[0] - model[-1])]
        for k in range(1, order + 1):
            model[k:] /= steps
            ends.append(below(math.factorial(k) * below(np.abs(model[k]) - model[-1])))
        floors = np.maximum(floors, np.max(ends, axis=1))
        if late():
            break
    return floors
