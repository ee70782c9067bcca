"""The figures of one run. Each draws on the axes that it is given."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from markovgen.common.strict_json import Document
from markovgen.pages.numbers import percent_confidence
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE
from markovgen.runs.page.summary import CellSummary
from simulators.arrays import Floats

PATH_STEPS = 200
SHOWN_VALUES = 16


def path(axes: Axes, states: Floats) -> None:
    shown = states[:PATH_STEPS, 0]
    axes.plot(np.arange(1, len(shown) + 1), shown, ".-", color=BLUE, linewidth=0.7, markersize=3, label="replica 0")
    axes.set(title="The start of one path", xlabel="step", ylabel=_coordinate(states), ylim=(-0.03, 1.03))


def histogram(axes: Axes, states: Floats, law_bins: list[float]) -> None:
    edges = np.linspace(0, 1, len(law_bins) + 1)
    axes.hist(states[:, 0], edges.tolist(), density=True, color=BLUE, alpha=0.45, label=f"its {len(states)} states")
    axes.stairs(law_bins / np.diff(edges), edges, color=ORANGE, linewidth=1.5, baseline=None, label="stationary law")
    axes.set(title="That path against the law", xlabel=_coordinate(states), ylabel="density")


def functions(axes: Axes, curves: dict[str, Any]) -> None:
    axes.plot(curves["x"], curves["target"], color=GREY, linewidth=5, alpha=0.35, label="target")
    if curves["signal"]:
        axes.plot(*np.transpose(curves["signal"]), "o", color=GREEN, label="signal: the best forecast")
    _learned(axes, curves, 0.0)
    axes.set(title="Learned and true functions", xlabel="x", ylabel="output")


def errors(axes: Axes, curves: dict[str, Any]) -> None:
    axes.axhline(0, color=GREY, linewidth=0.6)
    _learned(axes, curves, np.array(curves["target"]))
    axes.set(title="Learned minus true", xlabel="x", ylabel="error")


def decomposition(axes: Axes, cells: list[CellSummary], forecast: dict[str, Any]) -> None:
    cells, noise = [cell for cell in cells if cell.rows], forecast["bayes_risk"]["value"]
    places = np.arange(len(cells))
    axes.bar(places, noise, color=GREY, alpha=0.45, label="noise: the Bayes risk")
    excess = [(cell.median("future_risk") or 0.0) - noise for cell in cells]
    axes.bar(places, excess, bottom=noise, color=BLUE, label="signal not learned")
    axes.plot(places, _medians(cells, "empirical_risk"), "s", color=GREEN, label="training risk")
    axes.axhline(forecast["variance"]["value"], color=ORANGE, linestyle="--", label="the target's variance")
    axes.set_xticks(places, [str(cell.n) for cell in cells])
    axes.set(title="The future risk in its parts", xlabel="path length N", ylabel="median over networks")


def risks(axes: Axes, cells: list[CellSummary]) -> None:
    n = [cell.n for cell in cells]
    useful = [not cell.mostly("vacuous") for cell in cells]
    for field, label, colour, style in (
        ("risk_bound", f"future risk's bound ({cells[-1].kind('bound_kind')})", ORANGE, "v-"),
        ("future_risk", "future risk", BLUE, "o-"),
        ("empirical_risk", "training risk", GREEN, "s--"),
        ("constant_risk", "risk of a constant", GREY, "_:"),
    ):
        values = np.where(useful, _medians(cells, field), np.nan) if field == "risk_bound" else _medians(cells, field)
        if (values > 0).any():
            axes.plot(n, values, style, color=colour, label=label)
    _against_n(axes, n, "The learning curve", "median over networks")


def gaps(axes: Axes, cells: list[CellSummary]) -> None:
    n = [cell.n for cell in cells]
    for field, label, colour, style in (
        ("bound", f"bound on the gap ({cells[-1].kind('bound_kind')})", ORANGE, "o-"),
        ("f1_bound", "F1 bound (an index)", PURPLE, "^--"),
        ("trivial_bound", "range of the loss", GREY, "_:"),
        ("gap", "gap, with quartiles", BLUE, "o-"),
    ):
        if ((values := _medians(cells, field)) > 0).any():
            axes.plot(n, values, style, color=colour, label=label)
    low, high = np.array([np.quantile(cell.values("gap"), (0.25, 0.75)) for cell in cells]).T
    axes.vlines(n, low, high, color=BLUE, linewidth=6, alpha=0.25)
    _against_n(axes, n, "The gap and its bound", "median over networks")


def spectrum(axes: Axes, network: dict[str, Any], field: str, title: str) -> None:
    for index, values in enumerate(network[field], 1):
        shown = values[:SHOWN_VALUES]
        axes.plot(range(1, len(shown) + 1), shown, "o-", label=f"after block {index}" if index <= 8 else None)
    axes.locator_params(axis="x", integer=True)
    axes.set(title=f"{title}, N = {network['n']}", xlabel="rank", ylabel="singular value", ylim=(0, None))


def distances(axes: Axes, cells: list[CellSummary], document: Document) -> None:
    n, found = [cell.n for cell in cells], [cell.measured or {} for cell in cells]
    level = percent_confidence(document["settings"]["delta"])
    bounds = [each["bound"] for each in found]
    axes.plot(n, [each["value"] for each in bounds], "o-", color=ORANGE, label=f"explicit bound ({bounds[0]['kind']})")
    diameter = document["inputs"]
    # The paper's form can be 1e100 in many dimensions, and would flatten everything else.
    paper = np.array([each["paper"] for each in bounds], dtype=float)
    if (shown := paper <= 1e3 * diameter).any():
        axes.plot(n, np.where(shown, paper, np.nan), "^--", color=PURPLE, label="paper's form, constant 1")
    axes.plot(n, [each["quantile"] for each in found], "s-", color=GREEN, label=f"{level} quantile")
    axes.plot(n, [each["mean"] for each in found], "o-", color=BLUE, label="mean")
    low, high = ([each[end] for each in found] for end in ("mean_lower", "mean_upper"))
    if low != high:
        axes.vlines(n, low, high, color=BLUE, linewidth=6, alpha=0.25, label="bracket on the mean")
    if any(each["vacuous"] for each in bounds):
        axes.axhline(diameter, color=GREY, linestyle=":", label="the cube's diameter")
    _against_n(axes, n, "The distance from the law, and its bound", cells[0].measured_name)


def transient(axes: Axes, curve: dict[str, Any], floor: float) -> None:
    t, w1, bound = (np.array(curve[name], dtype=float) for name in ("t", "w1", "bound"))
    axes.set(title=f"From {curve['start']}", xlabel="t", ylabel="W1 from the stationary law")
    axes.set(yscale="log", ylim=(floor, max(1.0, w1.max(), bound.max())))
    axes.plot(t, np.maximum(bound, floor**2), color=ORANGE, label="bound, a multiple of κᵗ")
    error = np.array(curve.get("error") or 0.0)
    ends = [(w1, "o", BLUE, "law at t" if curve["exact"] else "lower end")]
    if curve.get("upper"):
        ends.append((np.array(curve["upper"]), "v", GREEN, "upper end"))
    for values, marker, colour, label in ends:
        clear = values > np.maximum(floor, error)  # below its own error a value is noise
        axes.plot(t[clear], values[clear], marker, color=colour, label=f"{label} ({curve.get('kind', 'numerical')})")
    if error.max() > floor:
        axes.plot(t, np.maximum(error, floor**2), ":", color=GREY, label="the laws' own error")


def _medians(cells: list[CellSummary], field: str) -> Floats:
    values = np.array([cell.median(field) for cell in cells], dtype=float)
    return np.where(values < 1e300, values, np.nan)


def _learned(axes: Axes, curves: dict[str, Any], offset: float | Floats) -> None:
    lengths = [n for n, outputs in curves["learned"].items() if outputs]
    for n, colour in zip(dict.fromkeys((lengths[0], lengths[-1])), (ORANGE, BLUE), strict=False):
        for index, outputs in enumerate(curves["learned"][n]):
            label = None if index else f"N = {n}"
            axes.plot(curves["x"], np.array(outputs) - offset, color=colour, linewidth=0.9, label=label)


def _against_n(axes: Axes, n: list[int], title: str, ylabel: str) -> None:
    axes.set(title=title, xlabel="path length N", ylabel=ylabel, xscale="log", yscale="log")
    ticks = n[:: -(-len(n) // 6)]
    axes.set_xticks(ticks, [str(each) for each in ticks])
    axes.grid(alpha=0.25)


def _coordinate(states: Floats) -> str:
    return "state" if states.shape[1] == 1 else "first coordinate"
