"""Score each network on the states after its training data, and certify it from them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from markovgen.certificates.held_out.bounded import unchanged
from markovgen.certificates.held_out.certificate import Certifier, HeldOutCertificate
from markovgen.certificates.held_out.scorer import BOUNDED, TRAINED, Scorer, sees_other_windows
from markovgen.learning.network_loss import TrainedModel
from markovgen.runs.records import Row
from markovgen.runs.stages.sample import NetworkKey, Sample, Score
from simulators.threads import map_threads

UNBOUNDED = "the labels have no known range; name a cap on the loss with --loss-cap"
NOT_WINDOWWISE = (
    "the model's output for a window changes with the rest of its batch, or from call to call; "
    "a recurrent layer needs batch_first=True"
)


@dataclass(frozen=True)
class _Uncertified:
    states: int
    risk: float
    reason: str


@dataclass(frozen=True)
class _Certified:
    states: int
    certificate: HeldOutCertificate
    certifier: Certifier
    change: str
    variant: int  # of the scorer's, which the certificate is for


def with_held_out(
    sample: Sample, scores: Mapping[NetworkKey, Score], suprema: Mapping[NetworkKey, float], rows: list[Row]
) -> list[Row]:
    context = sample.context
    if not context.settings.held_out_ratio:
        return rows
    advance = context.progress("held-out", len(scores))

    def examine(network: NetworkKey) -> _Certified | _Uncertified | None:
        outcome = _examine(sample, network, scores[network], suprema.get(network, np.inf))
        advance(1)
        return outcome

    outcomes = dict(zip(scores, map_threads(examine, list(scores), context.network_jobs), strict=True))
    filled = []
    for row in rows:
        outcome = outcomes.get((row.n, row.replica))
        if isinstance(outcome, _Certified):
            row = _with_certificate(sample, row, outcome, scores[row.n, row.replica])
        elif outcome:
            row = replace(row, held_out_n=outcome.states, held_out_risk=outcome.risk, held_out_reason=outcome.reason)
        filled.append(row)
    return filled


def _examine(sample: Sample, network: NetworkKey, score: Score, supremum: float) -> _Certified | _Uncertified | None:
    objective = sample.context.objective
    if (examples := sample.held_out_examples(*network)) is None:
        return None
    inputs, labels = examples
    states = len(inputs) + objective.span - 1
    model = TrainedModel(objective.architecture, score.weights, sample.context.device)
    losses = Scorer(model, objective.loss, score.bounded)(inputs, labels)
    plain_risk = float(losses[TRAINED].mean())
    certifier = sample.certifier(*network)
    if isinstance(certifier, str):
        return _Uncertified(states, plain_risk, certifier)
    if score.bounded is None:
        return _Uncertified(states, plain_risk, UNBOUNDED)
    if not objective.architecture.stored_whole and sees_other_windows(model, inputs):
        return _Uncertified(states, plain_risk, NOT_WINDOWWISE)
    bounded = unchanged(score.bounded, supremum)
    variant = BOUNDED if bounded is score.bounded else TRAINED
    # An enclosure is of the exact loss, and the computed one may round to just above it.
    held_out, training = (np.fmin(each[variant], bounded.maximum) for each in (losses, score.recent_losses))
    certificate = certifier.certify(held_out, bounded.maximum, training)
    return _Certified(states, certificate, certifier, bounded.change, variant)


def _with_certificate(sample: Sample, row: Row, outcome: _Certified, score: Score) -> Row:
    certificate = outcome.certificate
    bound = sample.held_out_bound(certificate, outcome.certifier, row.scenario, row.replica)
    risk = score.future_risks[row.scenario][outcome.variant]
    vacuous = bound >= certificate.loss_max
    reason = certificate.reason or "at this t the chain may still remember where it was"
    return replace(
        row,
        held_out_n=outcome.states,
        held_out_risk=certificate.mean,
        held_out_bound=bound,
        held_out_kind=certificate.kind,
        held_out_vacuous=vacuous,
        held_out_reason=reason if vacuous else None,
        held_out_loss_max=certificate.loss_max,
        held_out_change=outcome.change,
        held_out_future_risk=risk.value,
        held_out_future_risk_error=risk.error,
    )
