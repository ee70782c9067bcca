"""Check what a user gives, score their model on both parts of the path, and certify it."""

import math
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markovgen.certificates.held_out.bounded import BoundedLoss, bound_loss
from markovgen.certificates.held_out.certificate import Certifier, HeldOutCertificate, for_an_unseen_path
from markovgen.certificates.held_out.entry import MixingLike, as_mixing, check_delta
from markovgen.certificates.held_out.scorer import sees_other_windows
from markovgen.certificates.unknown_chain.estimate import EstimatedMixing
from markovgen.common.seeds import Purpose
from markovgen.common.windows import windows
from markovgen.learning.losses import Loss
from markovgen.learning.risks import Risk, expected_loss
from markovgen.learning.shape import FlatShape
from markovgen.learning.task import Task
from markovgen.runs.data.source import check_size
from markovgen.runs.evaluation.losses import choose_loss
from markovgen.runs.evaluation.models import predictor_of
from markovgen.runs.evaluation.paths import check_path
from markovgen.runs.evaluation.predictors import Predictor
from markovgen.runs.evaluation.result import Evaluation
from markovgen.runs.settings import RunSettings
from markovgen.runs.targets import choose_target, is_drawn
from simulators import Process
from simulators.arrays import Floats
from simulators.base import MAX_WINDOW
from simulators.errors import InputError, check_choice, check_float, check_int
from simulators.streams import MAX_SEED, generator

MAX_WINDOW_WITHOUT_A_LAW = 10**4
MAX_SAMPLED = 2**28  # numbers in the draws for the future risk


def evaluate(
    model: Any,
    process: Process | None,
    path: ArrayLike,
    trained_on: int,
    *,
    window: int = 1,
    task: str | None = None,
    target: str | Callable[[Floats], Any] = "next",
    loss: str | Callable[[Floats, Floats], Any] = "squared",
    delta: float = 0.05,
    mixing: MixingLike | None = None,
    loss_cap: float | None = None,
    target_param: dict[str, Any] | None = None,
    risk_samples: int = 2**15,
    seed: int = 0,
) -> Evaluation:
    """The risks and the held-out certificate of a model that was trained on path[:trained_on], and on nothing later.

    `model` is a torch module, a fitted estimator, or a function from (batch, window, dim) to (batch, outputs). It is
    left as it was. `mixing` takes the place of the process's own bound, and is needed if `process` is None.
    """
    _check_sources_of_mixing(process, mixing)
    delta = check_delta(delta)
    if loss_cap is not None:
        loss_cap = check_float("loss_cap", loss_cap, 0, math.inf, open_low=True, open_high=True)
    risk_samples = check_int("risk_samples", risk_samples, 100, 10**7)
    seed = check_int("seed", seed, 0, MAX_SEED)
    states = check_path(path, process)
    window = check_int("window", window, 1, MAX_WINDOW if process else MAX_WINDOW_WITHOUT_A_LAW)
    on_the_cube = process.bounded if process else bool(states.min() >= 0 and states.max() <= 1)
    with _in_keywords():
        settings = _task_settings(window, task, target, target_param, seed)
        trained_on = _check_split(trained_on, len(states), settings.span)
        problem = _make_task(settings, choose_loss(loss, loss_cap), states, on_the_cube)
        if problem.loss.classifies:
            problem.refuse_ties(windows(states, problem.span))
    if process:
        check_size("risk_samples × window × dim", risk_samples * window * process.dim, MAX_SAMPLED)
    certifier = _certifier(process, mixing, states, trained_on, problem.span, delta)

    training_inputs, training_labels = problem.examples(states[:trained_on])
    held_out_inputs, held_out_labels = problem.examples(states[trained_on:])
    predictor = predictor_of(model, training_inputs, problem.architecture.outputs, problem.loss)
    if sees_other_windows(predictor, training_inputs):
        raise InputError(
            "the model's output for a window changes with the rest of its batch, or from call to call; it must depend "
            "on that window alone, so give a recurrent or attention layer batch_first=True, let BatchNorm track its "
            "running statistics, and keep no state or noise"
        )
    training_outputs = predictor(training_inputs)
    bounded = _bounded(problem, training_outputs, on_the_cube, loss_cap)
    training_losses = bounded(training_outputs, training_labels)
    held_out_losses = bounded(predictor(held_out_inputs), held_out_labels)
    certificate = certifier.certify(held_out_losses, bounded.maximum, training_losses)
    future = _future_risk(process, problem, predictor, bounded, risk_samples, seed) if process else None
    evaluation = _evaluation(
        certificate, float(training_losses.mean()), future, trained_on, len(states), predictor, bounded
    )
    rests_on_the_labels = bounded.change == "clipped" and not problem.loss.classifies
    evaluation = replace(evaluation, _loss=problem.loss.name, _assumes_the_cube=process is None and rests_on_the_labels)
    # A control's limit law is only claimed.
    return replace(evaluation, future_risk_kind="assumed") if process and process.breaks else evaluation


def _check_sources_of_mixing(process: object, mixing: object) -> None:
    if not isinstance(process, Process | None):
        raise InputError(f"process must be a process or None; got a {type(process).__name__}. A bound goes in mixing=")
    if process is None and mixing is None:
        raise InputError("without a process, state how fast the data mix: give mixing=, a function of the lag")


def _certifier(
    process: Process | None, mixing: MixingLike | None, states: Floats, trained_on: int, span: int, delta: float
) -> Certifier:
    count = len(states) - trained_on - span + 1
    bound = as_mixing(process if mixing is None else mixing)
    if isinstance(mixing, Process) and mixing is not process:
        # Nothing shows that it made these data, and they need not be its states.
        return Certifier(as_mixing(for_an_unseen_path(bound, count, delta)), count, span, delta)
    if isinstance(bound, EstimatedMixing):
        _check_estimate(bound, states, trained_on)
    # A bound that depends on the state need only cover those that were met. The bets may not look at them.
    met = bound.given(states[trained_on - 1 :])
    planning = None if bound.from_the_path else bound.given(states[:trained_on])
    return Certifier(met, count, span, delta, planning)


def _check_estimate(estimate: EstimatedMixing, states: Floats, trained_on: int) -> None:
    if not estimate.came_from(states):
        raise InputError(
            "the mixing bound was estimated from another sequence than this path; estimate it from the path, or pass "
            "lambda lag: mixing(lag) to assume that both come from one chain"
        )
    if trained_on < estimate.order:
        raise InputError(f"trained_on = {trained_on} is below the order, {estimate.order}; raise it to at least that")


def _evaluation(
    certificate: HeldOutCertificate,
    empirical_risk: float,
    future: Risk | None,
    trained_on: int,
    length: int,
    predictor: Predictor,
    bounded: BoundedLoss,
) -> Evaluation:
    return Evaluation(
        empirical_risk=empirical_risk,
        held_out_risk=certificate.mean,
        future_risk=future.value if future else None,
        future_risk_error=future.error if future else None,
        future_risk_kind=future.kind if future else None,
        risk_bound=certificate.upper,
        kind=certificate.kind,
        vacuous=certificate.vacuous,
        reason=certificate.reason,
        delta=certificate.delta,
        trained_on=trained_on,
        held_out_n=length - trained_on,
        loss_max=certificate.loss_max,
        change=bounded.change,
        model=predictor.certified(bounded),
        _certificate=certificate,
    )


@contextmanager
def _in_keywords() -> Iterator[None]:
    """A run's refusals name flags, and here there are none."""
    try:
        yield
    except InputError as error:
        error.args = (re.sub(r"--([a-z][a-z-]*)", lambda flag: flag[1].replace("-", "_"), str(error)),)
        raise


def _task_settings(
    window: int, task: str | None, target: Any, parameters: dict[str, Any] | None, seed: int
) -> RunSettings:
    if not (isinstance(target, str) or callable(target)):
        raise InputError(f"target must be a name, or a function of windows; got a {type(target).__name__}")
    if not isinstance(parameters, Mapping | None):
        raise InputError(f"target_param must be a dictionary; got a {type(parameters).__name__}")
    is_next = isinstance(target, str) and target == "next"
    if task is None:
        task = "forecast" if is_next else "fit"
    if check_choice("task", task, ("fit", "forecast")) == "fit" and is_next:
        raise InputError('the target "next" is the state after the window; use task="forecast"')
    return RunSettings(window=window, task=task, target=target, target_param=parameters or {}, seed=seed)


def _make_task(settings: RunSettings, loss: Loss, states: Floats, on_the_cube: bool) -> Task[Any]:
    if is_drawn(settings.target) and not on_the_cube:
        raise InputError(f"the target {settings.target} is drawn on the cube, and the states leave it; choose another")
    dim = states.shape[1]
    chosen = choose_target(settings, dim, states)
    if loss.classifies and chosen.outputs < 2:
        raise InputError(f"the loss {loss.name} takes the target's largest output as the class; it needs two or more")
    window = settings.window
    shape: Any = FlatShape(window, chosen.outputs, window * dim)  # a task asks no more of a model than its sizes
    return Task(architecture=shape, loss=loss, forecast=settings.forecast, target=chosen.target)


def _check_split(trained_on: int, length: int, span: int) -> int:
    trained_on = check_int("trained_on", trained_on, span, 10**15)
    if length - trained_on < span:
        raise InputError(
            f"trained_on = {trained_on:,} leaves no window of {span} states to hold out of a path of {length:,}; "
            "give a longer path, whose later states the model has not seen"
        )
    return trained_on


def _bounded(task: Task[Any], training_outputs: Floats, on_the_cube: bool, cap: float | None) -> BoundedLoss:
    labels = task.label_range() if on_the_cube else None
    if bounded := bound_loss(task.loss, training_outputs, labels, cap):
        return bounded
    cause = "nothing is known of the labels' range" if on_the_cube else "the states are not held to [0, 1]"
    raise InputError(f"{cause}, so nothing bounds the loss; name a level to cap it at, as loss_cap=")


def _future_risk(
    process: Process, task: Task[Any], predictor: Predictor, bounded: BoundedLoss, samples: int, seed: int
) -> Risk:
    def losses(points: Floats) -> Floats:
        x = points.reshape(len(points), task.span, -1)
        return bounded(predictor(task.inputs(x)), task.labels(x, np))

    law = process._law(math.inf, task.span)  # the longest window and its label are one state more than `law` takes
    return expected_loss(losses, law, samples, generator(seed, Purpose.RISK))
