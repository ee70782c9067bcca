"""What a run on symbols adds to its page: the excess over the entropy rate, the baselines, and the learned chances."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from statistics import median
from typing import TYPE_CHECKING

from markovgen.common.text import count
from markovgen.pages.numbers import number
from markovgen.pages.parts import Figures, Panel, Paragraph, Part, Table, Value
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE
from markovgen.runs.document import RunDocument
from markovgen.runs.page.summary import Summary, leading, series
from markovgen.runs.tokens.records import LearnedChances, TokenResults
from simulators.symbols import listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Curves = Mapping[int, Mapping[int, float]]  # the median future risk of the counts, by order and then by N
ORDER_STYLES = {
    -1: (ORANGE, ":"),
    0: (GREEN, "-"),
    1: (PURPLE, "--"),
    2: (PURPLE, ":"),
}  # by the order less the chain's


def findings(document: RunDocument) -> Iterator[str]:
    if not (results := document.tokens):
        return
    summary = leading(document)
    excess = excess_risk(summary)
    if excess is not None and results.entropy_rate is not None:
        yield _on_the_excess(summary, excess, results.entropy_rate)
    if risks := {order: by_n[summary.n] for order, by_n in _curves(results).items() if summary.n in by_n}:
        best = min(risks, key=risks.__getitem__)
        risk = f"a stationary risk of {risks[best]:.4f} (numerical)"
        if results.entropy_rate is None:
            risk = f"a future risk of {risks[best]:.4f} (estimated)"
        counts = f"add-{document.settings.beta:g} counts of orders 0 to {max(risks)}"
        yield f"Of the {counts}, order {best} does best, with {risk}."
    yield from _on_the_mixing(document, results, summary)


def excess_risk(summary: Summary) -> float | None:
    return summary.median(lambda row: row.excess.excess_risk if row.excess else None)


def section(document: RunDocument) -> Iterator[Part]:
    if not (results := document.tokens):
        return
    text = f"The alphabet is {listed(results.alphabet)}, and the order is {results.order}."
    if results.chain_mixing_time:
        text += (
            f" The chain comes within 1/4 of its stationary law in {count(results.chain_mixing_time, 'step')} or fewer."
        )
    if results.baselines:
        text += (
            f" Cross-entropies are in nats. The counts of an order predict each symbol in proportion to "
            f"{document.settings.beta:g} plus the times that it followed that many symbols in training."
        )
    yield Paragraph(text, note=True)
    stationary = next((each for each in series(document).values() if each[0].t == math.inf), [])
    curves = _curves(results)
    panels = []
    if results.learned_chances:
        draw = partial(_draw_chances, networks=results.learned_chances, known=results.entropy_rate is not None)
        panels.append(Panel("transitions", draw))
    if curves:
        panels.append(Panel("baselines", partial(_draw_baselines, results=results, stationary=stationary)))
    if panels:
        yield Figures(panels, _caption(results))
    if curves:
        yield _baseline_table(document, results, stationary)


def _on_the_excess(summary: Summary, excess: float, entropy_rate: float) -> str:
    text = f"The entropy rate is {entropy_rate:.4f} nats (numerical): no predictor has a lower stationary risk. "
    if summary.t != math.inf:
        return text + f"At t = {summary.t}, the median network's risk is {number(excess)} above the chain's own."
    share = f", or {number(100 * excess / entropy_rate)}%" if entropy_rate else ""
    kind = summary.kind(lambda row: row.future_risk_kind)
    return text + f"At N = {summary.n}, the median network's is above it by {number(excess)}{share} ({kind})."


def _on_the_mixing(document: RunDocument, results: TokenResults, summary: Summary) -> Iterator[str]:
    facts = [row.mixing for row in summary.rows if row.mixing and row.held_out_bound is not None]
    if not facts or document.settings.mixing == "known":
        return
    text = f"The mixing bound rests on the path alone, and assumes an order of at most {results.order}"
    if document.settings.sequence is not None and document.settings.alphabet is None:
        text += f", and that the {len(results.alphabet)} symbols which occur are the whole alphabet"
    paths = "each path that has a bound" if document.settings.sequence is None else "this sequence"
    text += f". On {paths}, a test against order {results.order + 1} does not reject that order."
    times = [each.mixing_time for each in facts]
    if None not in times:
        text += f" The bound gives a mixing time of {count(max(filter(None, times)), 'step')} or fewer."
    yield text


def _curves(results: TokenResults) -> Curves:
    risks: dict[int, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for baseline in results.baselines:
        risks[baseline.order][baseline.n].append(baseline.future_risk)
    return {order: {n: median(each) for n, each in by_n.items()} for order, by_n in risks.items()}


def _caption(results: TokenResults) -> str:
    if not results.learned_chances:
        return ""
    return (
        "A learned chance is one network's mean prediction over fresh windows that end in one context. There is a "
        "point for each symbol after each of the commonest contexts."
    )


def _baseline_table(document: RunDocument, results: TokenResults, stationary: list[Summary]) -> Table:
    lengths = document.settings.n
    floor = results.entropy_rate or 0.0
    predictors: dict[str, Mapping[int, float | None]] = {}
    if stationary:
        predictors["the network"] = {summary.n: summary.future_risk for summary in stationary}
    for order, curve in _curves(results).items():
        predictors[f"counts of order {order}"] = curve
    rows: list[list[Value]] = []
    for name, by_n in predictors.items():
        risks = [by_n.get(n) for n in lengths]
        rows.append([name, *(None if risk is None else risk - floor for risk in risks)])
    what = "future risk" if results.entropy_rate is None else f"stationary risk, less the entropy rate of {floor:.4f}"
    return Table("baselines", ("predictor", *(f"N = {n}" for n in lengths)), rows, f"The median {what}.")


def _draw_chances(axes: "Axes", networks: list[LearnedChances], known: bool) -> None:
    first = networks[0]
    last = networks[-1]
    highest = max(last.reference)
    axes.plot([0, highest], [0, highest], color=GREY, linewidth=0.8)
    if first is not last:
        axes.plot(first.reference, first.learned, "x", color=ORANGE, alpha=0.6, label=f"N = {first.n}")
    axes.plot(last.reference, last.learned, "o", color=BLUE, alpha=0.7, markersize=3.5, label=f"N = {last.n}")
    if known:
        axes.set(title="Learned and true transition probabilities", xlabel="true chance", ylabel="learned chance")
    else:
        axes.set(
            title="Learned and observed transitions", xlabel="share in the held-out stretch", ylabel="learned chance"
        )


def _draw_baselines(axes: "Axes", results: TokenResults, stationary: list[Summary]) -> None:
    floor = results.entropy_rate or 0.0
    network = {summary.n: summary.future_risk for summary in stationary if summary.future_risk is not None}
    if network:
        excesses = [risk - floor for risk in network.values()]
        axes.plot(list(network), excesses, "o-", color=BLUE, linewidth=2, label="the network")
    curves = _curves(results)
    for order, by_n in curves.items():
        colour, line = ORDER_STYLES.get(order - results.order, (GREY, ":"))
        excesses = [risk - floor for risk in by_n.values()]
        axes.plot(list(by_n), excesses, marker=".", color=colour, linestyle=line, label=f"counts, order {order}")
    lengths = list(curves[0])
    axes.set(title="The network against add-β counts", xlabel="path length N", xscale="log", ylabel="future risk")
    if results.entropy_rate is not None:
        axes.set(ylabel="risk above the entropy rate", yscale="log")
    ticks = lengths[:: math.ceil(len(lengths) / 6)]
    axes.set_xticks(ticks, [str(n) for n in ticks])
    axes.grid(alpha=0.25)
