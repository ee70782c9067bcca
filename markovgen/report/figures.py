"""The report's figures, as SVG."""

import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from markovgen.report.summary import CellSummary, Document
from simulators.arrays import Floats

BLUE, ORANGE, GREEN, PURPLE, GREY = "#0072b2", "#d55e00", "#009e73", "#aa4499", "#666666"  # apart for most eyes
STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 4,
}
PATH_STEPS = 200
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def svg(name: str, draw: Callable[[Axes], None]) -> str:
    """One panel. `name` keeps its element ids apart from those of the others on the page."""
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({**STYLE, "svg.hashsalt": name})
        # Automatic layout, TeX labels and minor ticks would make the figures the slowest part of a small run.
        figure = Figure(figsize=(4.8, 4.0))
        axes = figure.add_axes((0.17, 0.29, 0.78, 0.63))
        draw(axes)
        if axes.get_yscale() == "log":
            _label_decades(axes)
        if axes.get_legend_handles_labels()[0]:
            figure.legend(loc="upper center", bbox_to_anchor=(0.52, 0.175), ncols=2, columnspacing=1)
        text = io.StringIO()
        figure.savefig(text, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return text.getvalue()[text.getvalue().index("<svg") :]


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
    excess = [(cell.future_risk or 0.0) - noise for cell in cells]
    axes.bar(places, excess, bottom=noise, color=BLUE, label="signal not learned")
    axes.plot(places, np.array([cell.empirical_risk for cell in cells]), "s", color=GREEN, label="training risk")
    axes.axhline(forecast["variance"]["value"], color=ORANGE, linestyle="--", label="the target's variance")
    axes.set_xticks(places, [str(cell.n) for cell in cells])
    axes.set(title="The future risk in its parts", xlabel="path length N", ylabel="median over networks")


def gaps(axes: Axes, cells: list[CellSummary]) -> None:
    cells = [cell for cell in cells if cell.rows]
    n = [cell.n for cell in cells]
    for field, label, colour, style in (
        ("bound", f"bound on the gap ({cells[0].rows[0]['bound_kind']})", ORANGE, "o-"),
        ("trivial_bound", "range of the loss", GREY, "_:"),
        ("empirical_risk", "training risk", GREEN, "s--"),
        ("gap", "gap, with quartiles", BLUE, "o-"),
    ):
        axes.plot(n, [getattr(cell, field) for cell in cells], style, color=colour, label=label)
    low, high = np.array([np.quantile([row["gap"] for row in cell.rows], (0.25, 0.75)) for cell in cells]).T
    axes.vlines(n, low, high, color=BLUE, linewidth=6, alpha=0.25)
    _against_n(axes, n, "The gap and its bound", "median over networks")


def distances(axes: Axes, cells: list[CellSummary], document: Document) -> None:
    n, found = [cell.n for cell in cells], [cell.distances for cell in cells]
    level = f"{100 * (1 - document['settings']['delta']):g}%"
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
    error = np.array(curve["error"] or 0.0)
    ends = [(w1, "o", BLUE, "law at t" if curve["exact"] else "lower end")]
    if curve["upper"]:
        ends.append((np.array(curve["upper"]), "v", GREEN, "upper end"))
    for values, marker, colour, label in ends:
        clear = values > np.maximum(floor, error)  # below its own error a value is noise
        axes.plot(t[clear], values[clear], marker, color=colour, label=f"{label} ({curve['kind']})")
    if error.max() > floor:
        axes.plot(t, np.maximum(error, floor**2), ":", color=GREY, label="the laws' own error")


def _label_decades(axes: Axes) -> None:
    low, high = np.log10(axes.get_ylim())
    low, high = math.floor(low), math.ceil(high)
    powers = range(low, high + 1, -(-(high - low) // 7))
    axes.set_yticks([10.0**power for power in powers], [f"10{str(power).translate(RAISED)}" for power in powers])
    axes.set_ylim(10.0**low, 10.0**high)
    axes.yaxis.set_minor_locator(NullLocator())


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
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(alpha=0.25)


def _coordinate(states: Floats) -> str:
    return "state" if states.shape[1] == 1 else "first coordinate"
