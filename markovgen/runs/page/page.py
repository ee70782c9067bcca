"""One run as a page."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from markovgen.common.documents import to_json
from markovgen.pages.numbers import confidence, number
from markovgen.pages.parts import Figures, Page, Panel, Paragraph, Part, Section
from markovgen.runs.document import RunDocument
from markovgen.runs.page import figures, headline, slack, tables, tokens, words
from markovgen.runs.page.summary import Summary, series
from simulators.arrays import Floats

MAX_DRAWN_SERIES = 8
FIRST_PAPER = "Reality Only Happens Once: Single-Path Generalization Bounds for Transformers"
SECOND_PAPER = "How DNNs break the Curse of Dimensionality: Compositionality and Symmetry Learning"
Series = Mapping[str, list[Summary]]


def run_page(document: RunDocument, path: Floats) -> Page:
    """`path` is the first replica's, as (n, dim). The last section says how the run was made."""
    everything = series(document)
    parts = {
        "Risk, gap and bounds": _bounds(document, everything),
        "Predicting the next symbol": tokens.section(document),
        "Checks": tables.checks(document),
        "Complexity and singular values": _complexity(document, everything),
        "The data": _data(document, path),
        "What the networks learned": _learned(document, everything),
        "The transient": _transient(document),
        "How this was made": _method(document),
    }
    sections = [Section(title, list(blocks)) for title, blocks in parts.items()]
    answers = headline.on_the_risk(document)
    if document.checks:
        checked = headline.on_the_checks(document)
        answers.insert(0 if checked.tone == "bad" else len(answers), checked)
    first, *others = answers
    return Page(
        title=f"{document.settings.model} on {document.process.name}",
        headline=first.text,
        findings=[*(answer.text for answer in others), *words.findings(document)],
        sections=[section for section in sections if section.parts],
        subject=words.subject(document),
        tone=first.tone,
    )


def _bounds(document: RunDocument, everything: Series) -> Iterator[Part]:
    delta = document.settings.delta
    text = "The gap is the difference between future and training risk. "
    if any(row.bound is not None for row in document.rows):
        text += (
            f"Each network's bound on it holds with probability {confidence(delta)} over the path that the network "
            "was trained on, provided that its ingredients hold. A bound is vacuous if it reaches the range of the "
            "network's loss. "
        )
    if any(row.held_out_bound is not None for row in document.rows):
        text += (
            "The held-out bound is on the future risk itself, and uses the states that follow the training data. It "
            f"is a separate statement, with a probability of {confidence(delta)} of its own. "
        )
    yield Paragraph(text + words.kinds(document), note=True)
    for index, (title, summaries) in enumerate(everything.items()):
        tag = f" {title}" if len(everything) > 1 else ""
        drawn = index < MAX_DRAWN_SERIES
        live = [summary for summary in summaries if summary.rows]
        yield Paragraph("", lead=title)
        if drawn:
            risks = Panel("risks" + tag, partial(figures.risks, summaries=live))
            gaps = Panel("gaps" + tag, partial(figures.gaps, summaries=live))
            yield Figures([risks, gaps])
        yield tables.risks(summaries, tag)
        if any(summary.held_out_states for summary in summaries):
            yield tables.held_out(summaries, tag)
        if drawn and live[-1].bound is not None:
            yield slack.figure(live[-1], "slack" + tag)
        if drawn and summaries[0].measured:
            draw = partial(figures.distances, summaries=summaries, delta=delta, diameter=document.inputs)
            yield Figures([Panel("distances" + tag, draw)])
        if summaries[0].distances:
            yield tables.distances(summaries, delta, tag)


def _complexity(document: RunDocument, everything: Series) -> Iterator[Part]:
    if not document.spectra:
        return
    yield tables.complexity(next(iter(everything.values())))
    network = max(document.spectra, key=lambda each: each.n)
    if not network.singular_values:
        return
    spectra = {
        "singular_values": ("Middle matrices", network.singular_values),
        "activation_singular_values": ("What they put out", network.activation_singular_values),
    }
    panels = [
        Panel(name, partial(figures.spectrum, by_block=values, title=f"{title}, N = {network.n}"))
        for name, (title, values) in spectra.items()
    ]
    yield Figures(panels, f"Replica {network.replica}. A few large values, and then a drop, mark a narrow middle.")


def _data(document: RunDocument, path: Floats) -> Iterator[Part]:
    if curves := document.curves:
        start = Panel("path", partial(figures.path, states=path, bounded=document.process.bounded))
        histogram = Panel("histogram", partial(figures.histogram, states=path, curves=curves))
        yield Figures([start, histogram])


def _learned(document: RunDocument, everything: Series) -> Iterator[Part]:
    yield Paragraph(f"The target is {document.task.target}. The loss is {document.task.loss}.", note=True)
    if not (curves := document.curves):
        return
    settings = document.settings
    forecast = document.forecast
    stationary = next((summaries for summaries in everything.values() if summaries[0].t == math.inf), None)
    panels = [Panel("functions", partial(figures.functions, curves=curves))]
    if settings.forecast:
        text = "Each network forecasts the target at the next state: a signal, its mean given the past, plus noise."
        if not forecast:
            text += " The noise's share, the Bayes risk, is known only for the squared loss and a Markov state."
        yield Paragraph(text, note=True)
    else:
        panels.append(Panel("errors", partial(figures.errors, curves=curves)))
    if forecast and stationary:
        panels.append(Panel("decomposition", partial(figures.decomposition, summaries=stationary, forecast=forecast)))
    caption = "The first output of a few networks, for the shortest and the longest path"
    if not document.process.bounded:
        caption += words.on_the_line(document)
    elif settings.window * document.process.dim > 1:
        caption += ", along the diagonal of the cube, where every input equals x"
    yield Figures(panels, f"{caption}.")
    if not forecast:
        return
    noise = forecast.bayes_risk
    variance = forecast.variance.value
    yield Paragraph(
        f"At stationarity the target's variance, {number(variance)}, is {number(variance - noise.value)} of "
        f"signal and {number(noise.value)} of noise ({noise.kind}, error {number(noise.error)}).",
        note=True,
    )
    if stationary:
        yield tables.decomposition(stationary, noise.value)


def _transient(document: RunDocument) -> Iterator[Part]:
    if not document.transients:
        return
    assumed = "" if document.settings.assume_kappa is None else " with the assumed κ"
    yield Figures(
        [Panel(f"from {curve.start}", partial(figures.transient, curve=curve)) for curve in document.transients],
        f"How fast the law at time t forgets the start, against D κᵗ W1(μ₀, μ̄){assumed}. A point above the line by "
        "more than its error refutes the claim. The points stop where they sink into that error.",
    )


def _method(document: RunDocument) -> Iterator[Part]:
    if constants := document.process.constants:
        symbols = {
            "D": constants.coupling,
            "κ": constants.kappa,
            "v": constants.variance_proxy,
            "log-Sobolev constant": constants.log_sobolev,
        }
        values = {symbol: f"= {each.value:.6g} ({each.provenance})" for symbol, each in symbols.items() if each}
        yield _note("Constants:", f"{_listed(values)}. The setting is that of “{FIRST_PAPER}”.")
    if document.spectra:
        yield Paragraph(f"The F1 norms and their bound are those of “{SECOND_PAPER}”.", note=True)
    hidden = set(document.unused_settings)
    if document.settings.param == document.process.parameters:  # the subject has them
        hidden.add("param")
    settings = {
        name.replace("_", "-"): f"= {','.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in to_json(document.settings).items()
        if name not in hidden and value not in (None, {})
    }
    seconds = {stage: f"{taken:.1f}" for stage, taken in document.seconds.items()}
    yield _note("Settings:", f"{_listed(settings)}.")
    yield _note(f"Seconds on {document.device}:", f"{_listed(seconds)}.")
    yield _note("Versions:", f"{_listed(document.versions)}.")


def _note(lead: str, text: str) -> Paragraph:
    return Paragraph(text, note=True, lead=lead)


def _listed(values: Mapping[str, Any]) -> str:
    return "; ".join(f"{name} {value}" for name, value in values.items())
