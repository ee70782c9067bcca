"""A run in plain words, for the terminal and the page alike."""

from collections.abc import Iterator
from statistics import median
from textwrap import shorten

from markovgen.common.strict_json import Document
from markovgen.common.text import count, joined
from markovgen.pages.numbers import confidence, number, percent_confidence, rounded
from markovgen.runs.page.summary import CellSummary, series


def subject(document: Document) -> str:
    process, settings = document["process"], document["settings"]
    parameters = ", ".join(
        f"{name} = {shorten(str(value), 60, placeholder='…')}"
        for name, value in process["parameters"].items()
        if value is not None
    )
    model = settings.get("model", "transformer")
    data = f"{model} on {process['name']}{f' ({parameters})' * bool(parameters)}, dim {process['dim']}"
    if not process["constants"]:
        return data
    kind = process["constants"]["kappa"]["provenance"]
    if estimate := process["kappa_estimate"]:
        kind = "the upper end of an estimate, {:.4g} [{:.4g}, {:.4g}]".format(estimate["kappa"], *estimate["interval"])
    claimed = "" if settings["assume_kappa"] is None else f", assumed κ = {settings['assume_kappa']:g}"
    return (
        f"{data}, window {settings['window']}, κ = {process['kappa']:.6g} ({kind}){claimed}, δ = {settings['delta']:g}"
    )


def lead(document: Document) -> str:
    """What can be said of the future risk, on the longest path of the first series."""
    cell = _last_cell(document)
    where = f"At N = {cell.n}"
    if len(everything := series(document)) > 1:
        where += f" ({next(iter(everything))})"
    factors = cell.over_risk("risk_bound")
    if not factors or cell.mostly("vacuous"):
        return _without_a_bound(cell, where)
    probability = confidence(document["settings"]["delta"])
    largest = number(rounded(max(factors), 3, up=True))
    if len(cell.rows) == 1:
        return (
            f"{_standing(cell)} the network has a bound on its future risk that holds with probability {probability}. "
            f"{where}, that bound is {largest} times its training risk."
        )
    return (
        f"{_standing(cell)} each network has its own bound on its future risk, which holds with probability "
        f"{probability}. {where}, the median bound is {number(median(factors))} times the training risk; over "
        f"{count(len(factors), 'network')} it runs from {number(min(factors))} to {largest} times."
    )


def _standing(cell: CellSummary) -> str:
    kind = cell.kind("bound_kind")
    if kind in ("certified", "proved"):
        return f"{kind.capitalize()}:"
    if cell.kind("norm_kind") == "estimated":
        return "Not guaranteed, as the loss's norm is only estimated. If that estimate is right, then"
    return f"If the process's {kind} constants hold, then"


def _without_a_bound(cell: CellSummary, where: str) -> str:
    text = (
        f"{where}, the future risk is {number(cell.median('future_risk'))}, against "
        f"{number(cell.median('empirical_risk'))} in training (medians over {count(len(cell.rows), 'network')})."
    )
    if cell.mostly("vacuous"):
        text += " The bound on it is vacuous."
    return text


def kinds(document: Document) -> str:
    cell = _last_cell(document)
    named = {"Future risks are": "future_risk_kind", "W1 is": "w1_kind", "The bound on the gap is": "bound_kind"}
    parts = [f"{words} {kind}." for words, field in named.items() if (kind := cell.kind(field))]
    parts += [f"The bound on the distance is {cell.distances['bound']['kind']}."] if cell.distances else []
    return " ".join([f"Medians over {count(document['settings']['replicas'], 'replica')}.", *parts])


def headline(document: Document) -> str:
    def named(verdict: str) -> str:
        return joined([check["name"] for check in document["checks"] if check["verdict"] == verdict])

    if failed := named("fail"):
        assumed = document["settings"]["assume_kappa"]
        if assumed is not None and any(name in failed for name in ("transient", "coverage")):
            return f"Failed: {failed}. The claim κ = {assumed:g} is rejected."
        return f"Failed: {failed}."
    if not document["checks"]:
        return "No check was run."
    sentences = [f"Passed: {passed}. No check failed." if (passed := named("pass")) else "No check was decisive."]
    if unsure := named("inconclusive"):
        sentences.append(f"Inconclusive: {unsure}.")
    if vacuous := named("vacuous"):
        sentences.append(f"Vacuous, with no chance to fail: {vacuous}.")
    return " ".join(sentences)


def findings(document: Document) -> list[str]:
    """What the run says of its last cell with a network, in the first series."""
    process, cell = document["process"], _last_cell(document)
    control = f"This process is a control, whose constants and limit law are only claimed. {process['breaks']}"
    lines = [control] if process["breaks"] else []
    lines += [f"Warning: {note}." for note in process["notes"]]
    lines += _on_the_gap(cell)
    if forecast := document["forecast"]:
        noise, variance = forecast["bayes_risk"], forecast["variance"]
        lines.append(
            f"The Bayes risk at stationarity is {number(noise['value'])} ({noise['kind']}), of a target variance of "
            f"{number(variance['value'])}: no forecaster does better."
        )
    lines += [*_on_learning(document, cell), *_on_the_gap_bound(document, cell), *_on_the_distance(document, cell)]
    if diverged := {(row["n"], row["replica"]) for row in document["rows"] if row["diverged"]}:
        lines.append(f"{count(len(diverged), 'network')} diverged, and left no figures. Try a lower --learning-rate.")
    return lines


def _on_the_gap(cell: CellSummary) -> Iterator[str]:
    if (relative := cell.per_risk("gap")) is None:
        return
    size = f"{number(100 * relative)}% of" if relative < 10 else f"{number(relative)} times"
    text = f"At N = {cell.n}, the median gap between future and training risk is {size} the training risk."
    if cell.noisy_gap:
        text += (
            f" The future risk's own error, {number(cell.median('future_risk_error'))}, is not small beside that "
            f"gap of {number(cell.median('gap'))}, so much of the gap may be error."
        )
    yield text


def _on_learning(document: Document, cell: CellSummary) -> Iterator[str]:
    if (rate := cell.median("future_error_rate")) is not None:
        seen = cell.median("empirical_error_rate") or 0.0
        yield f"It misclassifies {rate:.1%} of fresh examples (estimated), and {seen:.1%} of those it trained on."
    if constant := cell.median("constant_risk"):
        yield f"Predicting the mean label would have a future risk of {number(constant)} (estimated)."
    if (error := cell.median("invariance_error")) is not None:
        yield f"The invariance error is {number(error)}, where 0 is invariant and 1 is unrelated to the symmetry."
    if (middle := cell.median("middle_dimension")) is not None:
        true = (document.get("predicted") or {}).get("dims", [])[1:-1]
        yield f"The median network's narrowest representation has {middle:g} axes" + (
            f"; the target's has {min(true)}." if true else "."
        )
    if (index := cell.median("f1_bound")) and (gap := cell.median("gap")):
        yield (
            f"The F1 bound, an index for independent data and no certificate, is {number(index / gap)} times the gap"
            + (": vacuous." if cell.mostly("f1_bound_vacuous") else ".")
        )


def _on_the_gap_bound(document: Document, cell: CellSummary) -> Iterator[str]:
    networks = count(len(cell.rows), "network")
    if vacuous := sum(bool(row["vacuous"]) for row in cell.rows):
        yield f"The bound on the gap is vacuous for {vacuous} of {networks}: it is no less than the loss's range."
    if loose := sum(row.get("norm_converged") is False for row in cell.rows):
        remedy = "A higher --effort may narrow it." if document["inputs"] <= 3 else "Above 3 inputs it stays so."
        yield f"The bracket on the loss's norm is sound but wide for {loose} of {networks}. {remedy}"
    if (length := document.get("path_length")) and not cell.mostly("vacuous"):
        answer = f"takes a path of {length['needed']:,} steps" if length["needed"] else "is out of reach on any path"
        yield f"For a typical loss here, bounding the gap by {length['share']:.0%} of the training risk {answer}."


def _on_the_distance(document: Document, cell: CellSummary) -> Iterator[str]:
    if cell.distances and cell.distances["bound"]["vacuous"]:
        yield "The bound on the path's distance from the law is vacuous: it exceeds the cube's diameter."
    elif (found := cell.measured) and cell.s == 1 and found["quantile"] > 0 and found["paths"] >= 20:
        yield (
            f"The bound on W1 is {number(found['bound']['value'] / found['quantile'])} times the "
            f"{percent_confidence(document['settings']['delta'])} quantile of {cell.measured_name}, "
            f"estimated from {found['paths']} paths."
        )


def _last_cell(document: Document) -> CellSummary:
    return [cell for cell in next(iter(series(document).values())) if cell.rows][-1]
