"""Check what a user gives, score their model on both parts of the path, and certify it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markovgen.certificates.held_out.bounded import BoundedLoss, bound_loss
from markovgen.certificates.held_out.certificate import Certifier, HeldOutCertificate
from markovgen.certificates.held_out.entry import MixingLike, as_mixing, check_delta
from markovgen.certificates.held_out.scorer import sees_other_windows
from markovgen.common.seeds import Purpose
from markovgen.common.windows import windows
from markovgen.learning.losses import Loss
from markovgen.learning.risks import Risk, expected_loss
from markovgen.learning.shape import FlatShape
from markovgen.learning.targets import LabelRange
from markovgen.learning.task import Task
from markovgen.runs.evaluation.losses import choose_loss
from markovgen.runs.evaluation.models import Predictor, array_predictor, is_module
from markovgen.runs.evaluation.result import Evaluation
from markovgen.runs.settings import RunSettings
from markovgen.runs.targets import choose_target
from simulators import Process
from simulators.arrays import Floats
from simulators.errors import InputError, check_choice, check_float, check_int
from simulators.labels import time_order
from simulators.laws import Law
from simulators.streams import MAX_SEED, generator

MAX_WINDOW = 10**4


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
    if not isinstance(process, Process | None):
        raise InputError(f"process must be a process or None; got a {type(process).__name__}. A bound goes in mixing=")
    if process is None and mixing is None:
        raise InputError("without a process, state how fast the data mix: give mixing=, a function of the lag")
    bound = as_mixing(process if mixing is None else mixing)
    delta = check_delta(delta)
    if loss_cap is not None:
        loss_cap = check_float("loss_cap", loss_cap, 0, math.inf, open_low=True, open_high=True)
    risk_samples = check_int("risk_samples", risk_samples, 100, 10**7)
    seed = check_int("seed", seed, 0, MAX_SEED)
    states = _check_path(path, process, loss_cap)
    problem = _make_task(states.shape[1], window, task, target, target_param, choose_loss(loss, loss_cap), seed)
    trained_on = _check_split(trained_on, len(states), problem.span)

    law = process.law(math.inf, problem.span) if process else None
    predictor = _predictor(model, problem)
    training_inputs, training_labels = problem.examples(states[:trained_on])
    held_out_inputs, held_out_labels = problem.examples(states[trained_on:])
    if sees_other_windows(predictor, training_inputs):
        raise InputError(
            "the model's output for a window changes with the rest of its batch, or from call to call; it must depend "
            "on that window alone, so give a recurrent layer batch_first=True, and keep no state or noise"
        )
    if problem.loss.classifies:
        problem.refuse_ties(windows(states, problem.span))
    training_outputs = predictor(training_inputs)
    bounded = _bounded(
        problem.loss, training_outputs, problem.label_range() if process is None or process.bounded else None, loss_cap
    )
    training_losses = bounded(training_outputs, training_labels)
    held_out_losses = bounded(predictor(held_out_inputs), held_out_labels)

    # A bound that depends on the state need only cover those that were met. The bets may not look at them.
    met = bound.given(states[trained_on - 1 :])
    planning = None if bound.from_the_path else bound.given(states[:trained_on])
    certifier = Certifier(met, len(held_out_losses), problem.span, delta, planning)
    certificate = certifier.certify(held_out_losses, bounded.maximum, training_losses)
    future = None if law is None else _future_risk(law, problem, predictor, bounded, risk_samples, seed)
    evaluation = _evaluation(
        certificate, float(training_losses.mean()), future, trained_on, len(states), predictor, bounded
    )
    # A control's limit law is only claimed.
    return replace(evaluation, future_risk_kind="assumed") if process and process.breaks else evaluation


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


def _check_path(path: Any, process: Process | None, loss_cap: float | None) -> Floats:
    try:
        states = np.asarray(path.detach().cpu() if hasattr(path, "detach") else path).astype(float)
    except (TypeError, ValueError):
        raise InputError("path must be an array of numbers with shape (n, dim); give one row for each state") from None
    if states.ndim == 1:
        states = states[:, None]
    if states.ndim != 2 or not states.size or (process and states.shape[1] != process.dim):
        hint = "take one of the paths, as in simulate(n)[0]" if states.ndim == 3 else "give one row for each state"
        raise InputError(
            f"path must have shape (n, {process.dim if process else 'dim'}); got {states.shape}, so {hint}"
        )
    absent = ~np.isfinite(states) | np.ma.getmaskarray(path).reshape(states.shape)
    if absent.any():
        raise InputError(f"row {absent.any(axis=1).argmax()} of the path is NaN or infinite; give a path with no gaps")
    states = states[time_order(path, "path")]
    if process:
        process.check_path(states)
    elif loss_cap is None and (states.min() < 0 or states.max() > 1):
        raise InputError(
            "the path leaves [0, 1], so nothing bounds its labels; rescale it by a range that you know beforehand, "
            "or name a level to cap the loss at, as loss_cap="
        )
    return states


def _make_task(
    dim: int, window: int, task: str | None, target: Any, parameters: dict[str, Any] | None, loss: Loss, seed: int
) -> Task[Any]:
    is_next = isinstance(target, str) and target == "next"
    if task is None:
        task = "forecast" if is_next else "fit"
    if check_choice("task", task, ("fit", "forecast")) == "fit" and is_next:
        raise InputError('the target "next" is the state after the window; use task="forecast"')
    window = check_int("window", window, 1, MAX_WINDOW)
    settings = RunSettings(window=window, task=task, target=target, target_param=parameters or {}, seed=seed)
    chosen = choose_target(settings, dim)
    if loss.classifies and chosen.outputs < 2:
        raise InputError(f"the loss {loss.name} takes the target's largest output as the class; it needs two or more")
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


def _predictor(model: Any, task: Task[Any]) -> Predictor:
    shape = task.architecture
    if is_module(model):
        from markovgen.runs.evaluation.modules import ModulePredictor

        return ModulePredictor(model, shape.window, shape.dim, shape.outputs)
    return array_predictor(model, shape.window, shape.dim, shape.outputs, task.loss.classifies)


def _bounded(loss: Loss, training_outputs: Floats, labels: LabelRange | None, cap: float | None) -> BoundedLoss:
    if bounded := bound_loss(loss, training_outputs, labels, cap):
        return bounded
    raise InputError("nothing is known of the labels' range; name a level to cap the loss at, as loss_cap=")


def _future_risk(
    law: Law, task: Task[Any], predictor: Predictor, bounded: BoundedLoss, samples: int, seed: int
) -> Risk:
    def losses(points: Floats) -> Floats:
        x = points.reshape(len(points), task.span, -1)
        return bounded(predictor(task.inputs(x)), task.labels(x, np))

    return expected_loss(losses, law, samples, generator(seed, Purpose.RISK))
