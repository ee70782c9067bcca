"""The distance's exponent over dimension and smoothness, which should change phase at d = 2s."""

from collections import defaultdict
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from markovgen.common.strict_json import Json
from markovgen.findings import plots
from markovgen.findings.analyses.rates import METHOD, conclusion, distance_findings
from markovgen.findings.answer import DISAGREES, INCONCLUSIVE, Analysis, Answer
from markovgen.findings.exponents import Exponent, distance_exponents, exponent_table, surely_above
from markovgen.findings.labels import canonical, describe, is_process_parameter, varying
from markovgen.findings.pool import Pool
from markovgen.findings.setups import Setup
from markovgen.findings.words import listing, part_of, span
from markovgen.pages.parts import Figures, Panel, Part
from markovgen.pages.style import BLUE, GREY, ORANGE
from markovgen.runs.checks.paths import ALLOWANCE

PREDICTED = (
    "With d inputs and smoothness s, a path's distance from the law falls like N to the power −1/2 while d < 2s, and "
    "with a further logarithm at d = 2s. For d > 2s the curse of dimension sets in, and the exponent is only −s/d. "
    "These are upper bounds, so the distance may fall faster."
)
MOST_MAPS = 4


def answer(pool: Pool) -> Answer | None:
    families = _families(distance_exponents(pool))
    exponents = [each for family in families for each in family]
    if not exponents:
        return None
    low_dimension = [each for each in exponents if each.setup.inputs < 2 * each.s]
    high_dimension = [each for each in exponents if each.setup.inputs > 2 * each.s]
    # The phase shows where even the fastest exponent inside the bracket is clearly slower than −1/2.
    slower = surely_above([each.fit for each in high_dimension], [ALLOWANCE - 0.5 for _ in high_dimension])
    showing = [each.label for each, is_slower in zip(high_dimension, slower, strict=True) if is_slower]
    hidden = [each.label for each, is_slower in zip(high_dimension, slower, strict=True) if not is_slower]
    findings = _on_both_sides({"d < 2s": low_dimension, "d > 2s": high_dimension})
    if showing:
        findings.append(f"The distance falls significantly more slowly than 1/√N at {listing(showing)}.")
    if hidden:
        findings.append(f"Although d > 2s, these data cannot tell the exponent from −1/2 at {listing(hidden)}.")
    findings += distance_findings(exponents)
    verdict, headline = conclusion(exponents)
    if high_dimension and verdict != DISAGREES:
        share = part_of(len(showing), len(high_dimension), "fit")
        headline += f" Where d > 2s, a fall slower than 1/√N shows in {share}."
        if not showing:
            verdict = INCONCLUSIVE
    parts: list[Part] = [_figures(families), exponent_table("phases", exponents, METHOD)]
    return Answer("The phase map", PREDICTED, verdict, headline, findings, parts)


def _families(exponents: list[Exponent]) -> list[list[Exponent]]:
    """Each is one process in several dimensions."""
    by_process = defaultdict(list)
    for each in exponents:
        if not each.setup.control:
            by_process[canonical(_held_fixed(each.setup))].append(each)
    return [family for family in by_process.values() if len({each.setup.inputs for each in family}) > 1]


def _held_fixed(setup: Setup) -> Json:
    """Across one map. Lists are left out, since a default start or matrix may follow the dimension."""
    parameters = {name: value for name, value in setup.by_name.items() if is_process_parameter(name)}
    scalars = {name: value for name, value in parameters.items() if not isinstance(value, list)}
    return {"process": setup.settings.process, **scalars}


def _on_both_sides(sides: dict[str, list[Exponent]]) -> list[str]:
    sentences = [
        f"Where {where} the fitted exponent is {span(each.measured.value for each in side)}, against a predicted "
        f"{span(each.predicted for each in side)}."
        for where, side in sides.items()
        if side
    ]
    return [" ".join(sentences)] if sentences else []


def _figures(families: list[list[Exponent]]) -> Figures:
    varied = varying(_held_fixed(family[0].setup) for family in families)
    panels = []
    for family in plots.spaced(families, MOST_MAPS):
        fixed = _held_fixed(family[0].setup)
        name = describe({setting: value for setting, value in fixed.items() if setting in varied})
        title = f"The exponent: {plots.brief(name, 30)}" if name else "The exponent"
        squares = partial(_draw_squares, exponents=family, title=title)
        panels.append(Panel(f"phase-map {name}", squares, "The fitted exponent over d and s"))
        curve = partial(_draw_curve, exponents=family)
        panels.append(Panel(f"phase-curve {name}", curve, "The fitted exponent against d / s"))
    caption = (
        "Each square has the fitted exponent, with the predicted one below it. The line separates d ≤ 2s from d > 2s. "
        "Where the distance is known only within a bracket, the fit is to the upper end, and the bars beside the map "
        "cover every exponent that the bracket allows."
    )
    return Figures(panels, caption)


def _draw_squares(axes: Axes, exponents: list[Exponent], title: str) -> None:
    dims = sorted({each.setup.inputs for each in exponents})
    orders = sorted({each.s for each in exponents})
    by_square = {(orders.index(each.s), dims.index(each.setup.inputs)): each for each in exponents}
    values = np.full((len(orders), len(dims)), np.nan)
    for (row, column), each in by_square.items():
        values[row, column] = each.measured.value
        text = f"{each.measured.value:.2f}\n({each.predicted:.2f})".replace("-", "−")
        axes.text(column, row, text, ha="center", va="center", fontsize=min(9, 60 / len(dims)))
    x_edges = np.arange(len(dims) + 1) - 0.5
    y_edges = np.arange(len(orders) + 1) - 0.5
    axes.pcolormesh(x_edges, y_edges, values, cmap="Oranges", vmin=-0.55, vmax=0.1, edgecolors="white")
    border = [sum(d <= 2 * s for d in dims) - 0.5 for s in orders]
    axes.stairs(border, y_edges, orientation="horizontal", baseline=None, color=BLUE, linewidth=2.5)
    axes.set_xticks(range(len(dims)), map(str, dims))
    axes.set_yticks(range(len(orders)), map(str, orders))
    axes.set(title=title, xlabel="inputs d", ylabel="smoothness s")


def _draw_curve(axes: Axes, exponents: list[Exponent]) -> None:
    orders = sorted({each.s for each in exponents})
    largest_ratio = max(each.setup.inputs / each.s for each in exponents)
    ratios = np.linspace(0.1, max(largest_ratio, 2) * 1.05, 200)
    axes.plot(ratios, -np.minimum(1 / ratios, 0.5), color=GREY, label="−min(s/d, 1/2)")
    for place, s in enumerate(orders):
        of_this_order = [each for each in exponents if each.s == s]
        sideways = 0.05 * (place - (len(orders) - 1) / 2)  # so that equal ratios do not hide each other
        x = np.array([each.setup.inputs / s for each in of_this_order]) + sideways
        low, high = np.clip([each.fit.allowed for each in of_this_order], -0.8, 0.1).T
        axes.vlines(x, low, high, color=plots.COLOURS[place], alpha=0.5)
        fitted = [each.measured.value for each in of_this_order]
        axes.plot(x, fitted, plots.MARKERS[place], color=plots.COLOURS[place], label=f"s = {s}")
    axes.axvline(2, color=ORANGE, linestyle=":", linewidth=1)
    axes.set(title="The same exponents against d / s", xlabel="d / s", ylabel="exponent in N")


ANALYSIS = Analysis(answer, "rates in N at two or more values of dim or window")
