"""The held-out certificate for the capped loss, against the mixing time, which the data cannot show."""

from functools import partial

import numpy as np

from markovgen.audits.forecasting import ScoredModel
from markovgen.audits.plan import ForecastPlan
from markovgen.audits.records import AssumedBound, CappedCertificate
from markovgen.audits.settings import AuditSettings
from markovgen.certificates.held_out.entry import certify_losses
from simulators.errors import InputError

MIXING_TIMES = (1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)


def capped_certificate(settings: AuditSettings, plan: ForecastPlan | None, model: ScoredModel) -> CappedCertificate:
    """Rows without a loss are closed up. That only makes the true lags longer than those counted."""
    cap = settings.loss_max
    assert cap is not None
    if model.losses.min() < 0:
        raise InputError(f"--loss-max needs losses of 0 or more, and one is {model.losses.min():g}; shift the loss")
    span = _span(settings, plan, model)
    weights_are_fitted = settings.metric.scaled or (settings.metric.power and plan and len(plan.weights) > 1)
    if plan and weights_are_fitted and plan.split > model.held_rows[0] + span:
        raise InputError("this loss is scaled by the first rows, so --loss-max must leave them out; give --train-share")
    held_out = model.held_out
    if model.split:  # the first windows after the split still hold training values
        held_out = held_out[model.held_rows >= model.split + span - 1]
    if not len(held_out):
        raise InputError("no held-out window lies wholly after the training rows; drop --loss-max, or shorten --window")
    losses = np.minimum(held_out, cap)
    training = None if model.training is None else np.minimum(model.training, cap)
    error = settings.metric.error
    bounds = []
    upper = 0.0
    for mixing_time in MIXING_TIMES:
        mixing = partial(distance_after, mixing_time=mixing_time)
        certificate = certify_losses(losses, cap, mixing, span, training, delta=1 - settings.level)
        upper = max(upper, certificate.upper)  # a weaker assumption must not give a lower bound by luck
        bounds.append(AssumedBound(mixing_time, error(upper), certificate.vacuous))
        if certificate.vacuous:
            break
    capped = int(np.count_nonzero(held_out > cap))
    return CappedCertificate("assumed", cap, span, len(losses), capped, error(float(losses.mean())), bounds)


def distance_after(lag: int, mixing_time: int) -> float:
    """The most total variation that is left, for a chain that comes within ¼ of its law in `mixing_time` steps.

    Any two starts are then within ½ of each other, and that distance is submultiplicative.
    """
    return 1.0 if lag < mixing_time else 0.5 ** (1 + lag // mixing_time)


def _span(settings: AuditSettings, plan: ForecastPlan | None, model: ScoredModel) -> int:
    """The rows that one loss depends on. For supplied forecasts, what they saw must be part of the chain's state."""
    if plan is None:
        return 1
    if model.name == "your predictions":
        return 1 + plan.lead
    return plan.span
