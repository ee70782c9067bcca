"""A run's subject and findings in plain words, for the terminal and the page alike."""

from collections import Counter
from collections.abc import Iterator
from statistics import median
from textwrap import shorten

from markovgen.common.strict_json import plain
from markovgen.common.text import count
from markovgen.pages.numbers import number, percent_confidence
from markovgen.runs.document import RunDocument
from markovgen.runs.page import tokens
from markovgen.runs.page.summary import Summary, leading

ENCLOSED_INPUTS = 3  # above this, no effort closes the bracket on a norm
MOST_REASONS = 2
FEWEST_FOR_A_QUANTILE = 20  # paths


def subject(document: RunDocument) -> str:
    data = document.process
    settings = document.settings
    parameters = [
        f"{name} = {shorten(str(value), 60, placeholder='…')}"
        for name, value in plain(data.parameters).items()
        if value is not None
    ]
    text = f"{settings.model} on {data.name}"
    if parameters:
        text += f" ({', '.join(parameters)})"
    text += f", dim {data.dim}"
    if not data.bounded:
        return f"{text}, unbounded states, window {settings.window}, δ = {settings.delta:g}"
    if not data.constants:
        return text
    origin: str = data.constants.kappa.provenance
    if estimate := data.kappa_estimate:
        origin = "the upper end of an estimate, {:.4g} [{:.4g}, {:.4g}]".format(estimate.kappa, *estimate.interval)
    text += f", window {settings.window}, κ = {data.kappa:.6g} ({origin})"
    if settings.assume_kappa is not None:
        text += f", assumed κ = {settings.assume_kappa:g}"
    return f"{text}, δ = {settings.delta:g}"


def kinds(document: RunDocument) -> str:
    """What the numbers in the tables are."""
    summary = leading(document)
    labels = {
        "Future risks are": summary.kind(lambda row: row.future_risk_kind),
        "W1 is": summary.kind(lambda row: row.w1_kind),
        "The bound on the gap is": "vacuous" if summary.vacuous else summary.bound_kind,
        "The held-out bound is": "vacuous" if summary.held_out_vacuous else summary.held_out_kind,
        "The bound on the distance is": summary.distances.bound.kind if summary.distances else "",
    }
    sentences = [f"{words} {label}." for words, label in labels.items() if label]
    return " ".join([f"Medians over {count(document.settings.replicas, 'replica')}.", *sentences])


def on_the_line(document: RunDocument) -> str:
    """The end of a caption, which says at which windows the networks are drawn if the states are unbounded."""
    if document.process.dim > 1:
        return ", where each state's first coordinate is x and its others are at their medians"
    return ", where every state of the window equals x" if document.settings.window > 1 else ""


def findings(document: RunDocument) -> list[str]:
    summary = leading(document)
    return [
        *_on_the_process(document),
        *tokens.findings(document),
        *_on_the_gap(summary),
        *_on_the_noise(document),
        *_on_learning(summary),
        *_on_complexity(document, summary),
        *_on_the_gap_bound(document, summary),
        *_on_the_held_out_bound(summary),
        *_on_the_distance(document, summary),
        *_on_divergence(document),
    ]


def _on_the_process(document: RunDocument) -> Iterator[str]:
    if breaks := document.process.breaks:
        yield f"This process is a control, whose constants and limit law are only claimed. {breaks}"
    if not document.process.bounded:
        yield (
            "The states are unbounded. The bound from the training risk, the class's bound and the path's distance "
            "from the law all need the unit cube, so this run has none of them."
        )
    for note in document.process.notes:
        yield f"Warning: {note}."


def _on_the_gap(summary: Summary) -> Iterator[str]:
    if not (ratios := summary.over_risk(lambda row: row.gap)):
        return
    ratio = median(ratios)
    size = f"{number(100 * ratio)}% of" if ratio < 10 else f"{number(ratio)} times"
    text = f"At N = {summary.n}, the median gap between future and training risk is {size} the training risk."
    if summary.noisy_gap:
        text += (
            f" The future risk's own error, {number(summary.future_risk_error)}, is not small beside that gap of "
            f"{number(summary.gap)}, so much of the gap may be error."
        )
    yield text


def _on_the_noise(document: RunDocument) -> Iterator[str]:
    if forecast := document.forecast:
        uncapped = "" if document.settings.loss_cap is None else " of the uncapped loss"
        yield (
            f"The Bayes risk{uncapped} at stationarity is {number(forecast.bayes_risk.value)} "
            f"({forecast.bayes_risk.kind}), of a target variance of {number(forecast.variance.value)}: "
            "no forecaster does better."
        )


def _on_learning(summary: Summary) -> Iterator[str]:
    if rates := [row.error_rates for row in summary.rows if row.error_rates]:
        fresh = median(each.future_error_rate for each in rates)
        seen = median(each.empirical_error_rate for each in rates)
        yield f"The median network misclassifies {fresh:.1%} of fresh examples (estimated), and {seen:.1%} in training."
    if constant := summary.median(lambda row: row.constant.constant_risk if row.constant else None):
        yield f"Predicting the mean label would have a future risk of {number(constant)} (estimated)."
    error = summary.median(lambda row: row.invariance.invariance_error if row.invariance else None)
    if error is not None:
        yield f"The invariance error is {number(error)}, where 0 is invariant and 1 is unrelated to the symmetry."


def _on_complexity(document: RunDocument, summary: Summary) -> Iterator[str]:
    middle = summary.median(lambda row: row.relu.middle_dimension if row.relu else None)
    if middle is not None:
        text = f"The median network's narrowest representation has {middle:g} axes"
        if document.predicted and (inner := document.predicted.dims[1:-1]):
            text += f"; the target's has {min(inner)}"
        yield f"{text}."
    index = summary.median(lambda row: row.relu.f1_bound if row.relu else None)
    if index and summary.gap:
        ratio = number(index / summary.gap)
        text = f"The F1 bound, an index for independent data and no guarantee, is {ratio} times the gap"
        vacuous = summary.mostly(lambda row: row.relu.f1_bound_vacuous if row.relu else None)
        yield f"{text}, and is vacuous." if vacuous else f"{text}."


def _on_the_gap_bound(document: RunDocument, summary: Summary) -> Iterator[str]:
    networks = count(len(summary.rows), "network")
    if vacuous := summary.count(lambda row: row.vacuous):
        yield f"The bound on the gap is vacuous for {vacuous} of {networks}: it is no less than the loss's range."
    if loose := summary.count(lambda row: row.norm_converged is False):
        few_inputs = document.inputs <= ENCLOSED_INPUTS
        remedy = "A higher --effort may narrow it." if few_inputs else f"Above {ENCLOSED_INPUTS} inputs it stays so."
        yield f"The bracket on the loss's norm is sound but wide for {loose} of {networks}. {remedy}"
    if (length := document.path_length) and not summary.vacuous:
        answer = f"takes a path of {length.needed:,} steps" if length.needed else "is out of reach on any path"
        yield f"With nothing held out, to bound the median network's gap by {length.share:.0%} of its risk {answer}."


def _on_the_held_out_bound(summary: Summary) -> Iterator[str]:
    reasons = Counter((row.held_out_reason, bool(row.held_out_vacuous)) for row in summary.rows if row.held_out_reason)
    for (reason, vacuous), networks in reasons.most_common(MOST_REASONS):
        whose = f"{networks} of {count(len(summary.rows), 'network')}"
        yield (
            f"The held-out bound is vacuous for {whose}: {reason}."
            if vacuous
            else f"There is no held-out bound: {reason}."
        )


def _on_the_distance(document: RunDocument, summary: Summary) -> Iterator[str]:
    if not (distances := summary.distances):
        return
    if distances.bound.vacuous:
        yield "The bound on the path's distance from the law is vacuous: it exceeds the largest possible distance."
    elif summary.s == 1 and distances.quantile and distances.paths >= FEWEST_FOR_A_QUANTILE:
        yield (
            f"The bound on W1 is {number(distances.bound.value / distances.quantile)} times the "
            f"{percent_confidence(document.settings.delta)} quantile of {summary.measured_name}, "
            f"estimated from {distances.paths} paths."
        )


def _on_divergence(document: RunDocument) -> Iterator[str]:
    if diverged := {(row.n, row.replica) for row in document.rows if row.diverged}:
        yield f"{count(len(diverged), 'network')} diverged, and left no figures. Try a lower --learning-rate."
