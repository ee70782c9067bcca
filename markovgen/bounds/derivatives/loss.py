"""g(x) = ℓ(T(x), f*(x)), for a named loss and target or for the growth classes of Definitions 5 and 7.

This is the chain rule itself, where the paper's Lemma 13 and Theorem 8 give orders of growth.
"""

import math

import numpy as np

from markovgen.bounds.derivatives.caps import GrowthClass, TaskCaps
from markovgen.bounds.derivatives.series import Algebra, Logs, log
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS

_LOG_SAFE = 230.0  # a radius within e^±230 can be squared in float64


def _of_growth(growth: GrowthClass, order: int) -> Logs:
    """The classes say nothing of the value, so entry 0 is infinite."""
    k = np.arange(1, order + 1)
    exponents = np.log(k) if growth.kind == "polynomial" else k
    return np.r_[math.inf, log(growth.c) + growth.r * exponents]


def _of_named_loss(name: str, order: int, log_radius: float) -> Logs:
    bound = LOSSES[name].derivative_bound
    if log_radius <= _LOG_SAFE:
        radius = math.exp(max(log_radius, -_LOG_SAFE))
        return np.array([log(bound(k, radius)) for k in range(order + 1)])
    out = np.array([log(bound(k, math.inf)) for k in range(order + 3)])
    for k in range(order + 1, -1, -1):  # the mean value theorem, in logs
        out[k] = min(out[k], np.logaddexp(log(bound(k, 0.0)), log_radius + out[k + 1]))
    return out[: order + 1]


def loss(algebra: Algebra, model: Logs, task: TaskCaps, inputs: int) -> Logs:
    """The series of g, from that of one output of the model."""
    if isinstance(task.target, GrowthClass):
        target = _of_growth(task.target, algebra.order)
        if task.target_range is not None:
            target[0] = log(task.target_range)
    else:
        inputs = task.target_inputs or inputs
        target = np.array([log(TARGETS[task.target].derivative_bound(k, inputs)) for k in range(algebra.order + 1)])
    pair = np.logaddexp(model, target[algebra.orders])
    if isinstance(task.loss, GrowthClass):  # a bound on every partial is an operator norm for ℓ1
        outer = _of_growth(task.loss, algebra.order)
        out = algebra.compose(outer, pair + math.log(task.outputs))
    else:  # a sum over the outputs of h(T − f*)
        outer = _of_named_loss(task.loss, algebra.order, pair[0]) + math.log(task.outputs)
        out = algebra.compose(outer, pair)
    out[0] = outer[0]
    return out
