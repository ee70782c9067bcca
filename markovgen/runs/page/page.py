"""One run as a page."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from markovgen.common.strict_json import Document
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS
from markovgen.pages.formats.html import to_html
from markovgen.pages.numbers import confidence, number
from markovgen.pages.parts import Block, Figures, Page, Panel, Paragraph, Section
from markovgen.runs.page import figures, slack, words
from markovgen.runs.page import tables as run_tables
from markovgen.runs.page.summary import CellSummary, series
from markovgen.runs.records import TRANSIENT_FLOOR
from simulators.arrays import Floats

MAX_DRAWN_SERIES = 8
FIRST_PAPER = "Reality Only Happens Once: Single-Path Generalization Bounds for Transformers"
SECOND_PAPER = "How DNNs break the Curse of Dimensionality: Compositionality and Symmetry Learning"


def render_page(document: Document, path: Floats) -> str:
    return to_html(run_page(document, path))


def run_page(document: Document, path: Floats) -> Page:
    """`path` is the first replica's, as (n, dim). The last section says how the run was made."""
    cells, failed = series(document), any(check["verdict"] == "fail" for check in document["checks"])
    parts = {
        "Risk, gap and bounds": _bounds(document, cells),
        "Checks": run_tables.checks(document),
        "Complexity and singular values": _complexity(document, cells),
        "The data": _data(document, path),
        "What the networks learned": _learned(document, cells),
        "The transient": _transient(document),
        "How this was made": _method(document),
    }
    answers = [words.lead(document), *([words.headline(document)] if document["checks"] else [])]
    headline, *rest = answers[::-1] if failed else answers
    return Page(
        title=f"{document['settings'].get('model', 'transformer')} on {document['process']['name']}",
        headline=headline,
        findings=[*rest, *words.findings(document)],
        sections=[Section(title, blocks) for title, made in parts.items() if (blocks := list(made))],
        subject=words.subject(document),
        tone="bad" if failed else "good" if headline.startswith(("Certified", "Proved")) else "unsure",
    )


def _bounds(document: Document, everything: dict[str, list[CellSummary]]) -> Iterator[Block]:
    text = "The gap is the difference between future and training risk. "
    if any(row.get("bound") is not None for row in document["rows"]):
        text += (
            f"Each network's bound on it holds with probability {confidence(document['settings']['delta'])} over the "
            "path that the network was trained on, provided that its ingredients hold. A bound is vacuous if it "
            "reaches the range of the network's loss. "
        )
    yield Paragraph(text + words.kinds(document), note=True)
    for index, (title, cells) in enumerate(everything.items()):
        yield Paragraph("", lead=title)
        live, tag = [cell for cell in cells if cell.rows], f" {title}" * (len(everything) > 1)
        if index < MAX_DRAWN_SERIES:
            yield Figures(
                [_panel(figures.risks, "risks" + tag, cells=live), _panel(figures.gaps, "gaps" + tag, cells=live)]
            )
        yield run_tables.risks(cells, tag)
        if index < MAX_DRAWN_SERIES and live[-1].values("bound"):
            panel = Panel("slack" + tag, partial(slack.draw, cell=live[-1]), "The gap and each bound on it", wide=True)
            yield Figures([panel], slack.ON_THE_CLASS * bool(live[-1].values("log10_class_bound")))
        if index < MAX_DRAWN_SERIES and cells[0].measured:
            yield Figures([_panel(figures.distances, "distances" + tag, cells=cells, document=document)])
        if cells[0].distances:
            yield run_tables.distances(cells, document["settings"]["delta"], tag)


def _complexity(document: Document, everything: dict[str, list[CellSummary]]) -> Iterator[Block]:
    if not (spectra := document.get("spectra")):
        return
    yield run_tables.complexity(next(iter(everything.values())))
    network = max(spectra, key=lambda each: each["n"])
    if network["singular_values"]:
        titles = {"singular_values": "Middle matrices", "activation_singular_values": "What they put out"}
        panels = [_panel(figures.spectrum, key, network=network, field=key, title=text) for key, text in titles.items()]
        yield Figures(
            panels, f"Replica {network['replica']}. A few large values, and then a drop, mark a narrow middle."
        )


def _data(document: Document, path: Floats) -> Iterator[Block]:
    if curves := document["curves"]:
        histogram = _panel(figures.histogram, "histogram", states=path, law_bins=curves["law_bins"])
        yield Figures([_panel(figures.path, "path", states=path), histogram])


def _learned(document: Document, everything: dict[str, list[CellSummary]]) -> Iterator[Block]:
    settings, curves, forecast = document["settings"], document["curves"], document["forecast"]
    task = document.get("task") or {
        "target": TARGETS[settings["target"]].formula,
        "loss": LOSSES[settings["loss"]].formula,
    }
    yield Paragraph(f"The target is {task['target']}. The loss is {task['loss']}.", note=True)
    if not curves:
        return
    panels = [_panel(figures.functions, "functions", curves=curves)]
    stationary = next((cells for cells in everything.values() if cells[0].t == "inf"), None)
    if settings["task"] == "fit":
        panels.append(_panel(figures.errors, "errors", curves=curves))
    else:
        unknown = " The noise's share, the Bayes risk, is known only for the squared loss and a Markov state."
        text = "Each network forecasts the target at the next state: a signal, its mean given the past, plus noise."
        yield Paragraph(text + unknown * (not forecast), note=True)
    if forecast and stationary:
        panels.append(_panel(figures.decomposition, "decomposition", cells=stationary, forecast=forecast))
    diagonal = ", along the diagonal of the cube, where every input equals x" * (
        settings["window"] * settings["dim"] > 1
    )
    yield Figures(panels, f"The first output of a few networks, for the shortest and the longest path{diagonal}.")
    if forecast:
        noise, variance = forecast["bayes_risk"], forecast["variance"]["value"]
        yield Paragraph(
            f"At stationarity the target's variance, {number(variance)}, is {number(variance - noise['value'])} of "
            f"signal and {number(noise['value'])} of noise ({noise['kind']}, error {number(noise['error'])}).",
            note=True,
        )
        if stationary:
            yield run_tables.decomposition(stationary, noise["value"])


def _transient(document: Document) -> Iterator[Block]:
    if curves := document["transients"]:
        assumed = " with the assumed κ" * (document["settings"]["assume_kappa"] is not None)
        yield Figures(
            [_panel(figures.transient, f"from {each['start']}", curve=each, floor=TRANSIENT_FLOOR) for each in curves],
            f"How fast the law at time t forgets the start, against D κᵗ W1(μ₀, μ̄){assumed}. A point above the line by "
            "more than its error refutes the claim. The points stop where they sink into that error.",
        )


def _method(document: Document) -> Iterator[Block]:
    def listed(values: dict[str, Any]) -> str:
        return "; ".join(f"{name} {value}" for name, value in values.items())

    if constants := document["process"]["constants"]:
        symbols = {"coupling": "D", "kappa": "κ", "variance_proxy": "v", "log_sobolev": "log-Sobolev constant"}
        known = {symbol: constants[name] for name, symbol in symbols.items() if constants[name]}
        values = {symbol: f"= {each['value']:.6g} ({each['provenance']})" for symbol, each in known.items()}
        yield Paragraph(f"{listed(values)}. The setting is that of “{FIRST_PAPER}”.", True, "Constants:")
    if document.get("spectra"):
        yield Paragraph(f"The F1 norms and their bound are those of “{SECOND_PAPER}”.", note=True)
    hidden = {"param", *document.get("unused_settings", ())}
    settings = {
        name.replace("_", "-"): f"= {','.join(map(str, value)) if isinstance(value, list) else value}"
        for name, value in document["settings"].items()
        if name not in hidden and value not in (None, {})
    }
    yield Paragraph(f"{listed(settings)}.", True, "Settings:")
    seconds = {stage: f"{taken:.1f}" for stage, taken in document["seconds"].items()}
    yield Paragraph(f"{listed(seconds)}.", True, f"Seconds on {document['device']}:")
    yield Paragraph(f"{listed(document['versions'])}.", True, "Versions:")


def _panel(draw: Any, name: str, **arguments: Any) -> Panel:
    return Panel(name, partial(draw, **arguments))
