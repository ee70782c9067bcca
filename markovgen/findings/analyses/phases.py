"""The distance's exponent over dimension and smoothness, which should change phase at d = 2s."""

from collections import defaultdict

import numpy as np
from matplotlib.axes import Axes

from markovgen.findings import plots
from markovgen.findings.analyses.rates import METHOD, conclusion, distance_findings
from markovgen.findings.answer import DISAGREES, INCONCLUSIVE, Analysis, Answer, listing, part_of, span, table
from markovgen.findings.evidence import Evidence, describe, key, varying
from markovgen.findings.exponents import COLUMNS, Exponent, distance_exponents
from markovgen.pages.parts import Figures, Panel
from markovgen.pages.style import BLUE, GREY, ORANGE
from markovgen.runs.checks.paths import ALLOWANCE
from markovgen.statistics.shares import rejected

PREDICTED = (
    "The distance falls like N to the power −1/2 while d < 2s, and with a further logarithm at d = 2s. Past that the "
    "curse of dimension sets in, and the exponent is only −s/d. These are upper bounds: it may fall faster."
)
MOST_MAPS = 4


def answer(evidence: Evidence) -> Answer | None:
    groups = defaultdict(list)
    for each in distance_exponents(evidence):
        if not each.setup.control:
            groups[key(_family(each))].append(each)
    families = [group for group in groups.values() if len({each.setup.inputs for each in group}) > 1]
    if not (found := [each for family in families for each in family]):
        return None
    smooth, rough = ([e for e in found if side * (e.setup.inputs - 2 * e.s) > 0] for side in (-1, 1))
    # The phase shows where even the fastest exponent inside the bracket is clearly slower than the smooth one.
    slow = rejected([each.fit.least.p_above(ALLOWANCE - 0.5) if each.fit.least else 1.0 for each in rough])
    shown = [each for each, slower in zip(rough, slow, strict=True) if slower]
    sides = [
        f"Where {words} the fitted exponent is {span(each.measured.value for each in side)}, against a predicted "
        f"{span(each.predicted for each in side)}."
        for side, words in ((smooth, "d < 2s"), (rough, "d > 2s"))
        if side
    ]
    findings = [" ".join(sides)] if sides else []
    if shown:
        findings.append(
            f"The distance is clearly slower than N to the power −1/2 at {listing(e.label for e in shown)}."
        )
    if hidden := [each.label for each, slower in zip(rough, slow, strict=True) if not slower]:
        findings.append(f"Past d = 2s, these lengths and brackets cannot tell it from −1/2 at {listing(hidden)}.")
    verdict, headline = conclusion(found)
    if rough and verdict != DISAGREES:
        headline += f" The slower phase shows in {part_of(len(shown), len(rough), 'fit')} with d > 2s."
        verdict = verdict if shown else INCONCLUSIVE
    names = varying(_family(family[0]) for family in families)
    panels = [
        panel
        for family in plots.spaced(families, MOST_MAPS)
        for panel in _panels(family, describe({k: v for k, v in _family(family[0]).items() if k in names}))
    ]
    caption = (
        "Each square has the fitted exponent, with the predicted one below. The line separates d ≤ 2s from d > 2s. "
        "Where the distance is bracketed, the fit is to its upper end."
    )
    blocks = Figures(panels, caption), table("phases", COLUMNS, [each.entries() for each in found], METHOD)
    return Answer("The phase map", PREDICTED, verdict, headline, [*findings, *distance_findings(found)], blocks)


def _family(each: Exponent) -> dict[str, object]:
    """What is held fixed across one map. A default start or matrix may follow the dimension."""
    settings = {name: value for name, value in each.setup.settings.items() if name.startswith("param.")}
    scalars = {name: value for name, value in settings.items() if not isinstance(value, list)}
    return {"process": each.setup.settings.get("process"), **scalars}


def _panels(found: list[Exponent], name: str) -> list[Panel]:
    dims, orders = sorted({each.setup.inputs for each in found}), sorted({each.s for each in found})
    title = "The exponent" + f": {plots.brief(name, 30)}" * bool(name)

    def squares(axes: Axes) -> None:
        values = np.full((len(orders), len(dims)), np.nan)
        for (row, column), each in {(orders.index(e.s), dims.index(e.setup.inputs)): e for e in found}.items():
            values[row, column] = each.measured.value
            text = f"{each.measured.value:.2f}\n({each.predicted:.2f})".replace("-", "−")
            axes.text(column, row, text, ha="center", va="center", fontsize=min(9, 60 / len(dims)))
        edges = np.arange(len(dims) + 1) - 0.5, np.arange(len(orders) + 1) - 0.5
        axes.pcolormesh(*edges, values, cmap="Oranges", vmin=-0.55, vmax=0.1, edgecolors="white")
        border = [sum(d <= 2 * s for d in dims) - 0.5 for s in orders]
        axes.stairs(border, edges[1], orientation="horizontal", baseline=None, color=BLUE, linewidth=2.5)
        axes.set_xticks(range(len(dims)), map(str, dims))
        axes.set_yticks(range(len(orders)), map(str, orders))
        axes.set(title=title)
        axes.set(xlabel="inputs d", ylabel="smoothness s")

    def collapse(axes: Axes) -> None:
        ratios = np.array([each.setup.inputs / each.s for each in found])
        curve = np.linspace(0.1, max(ratios.max(), 2) * 1.05, 200)
        axes.plot(curve, -np.minimum(1 / curve, 0.5), color=GREY, label="−min(s/d, 1/2)")
        for s, colour, marker in zip(orders, plots.COLOURS, plots.MARKERS, strict=False):
            ours = [each for each in found if each.s == s]
            x = np.array([each.setup.inputs / s for each in ours]) + 0.05 * (orders.index(s) - (len(orders) - 1) / 2)
            axes.vlines(x, *np.clip([each.fit.allowed for each in ours], -0.8, 0.1).T, color=colour, alpha=0.5)
            axes.plot(x, [each.measured.value for each in ours], marker, color=colour, label=f"s = {s}")
        axes.axvline(2, color=ORANGE, linestyle=":", linewidth=1)
        axes.set(title="With all that the bracket allows", xlabel="d / s", ylabel="exponent in N")

    return [
        Panel(f"phase-map {name}", squares, "The fitted exponent over d and s"),
        Panel(f"phase-curve {name}", collapse, "The fitted exponent against d / s"),
    ]


ANALYSIS = Analysis(answer, "rates in N at two or more values of dim or window")
