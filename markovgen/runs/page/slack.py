"""Where the slack is: the gap, and each bound on it, on one axis."""

import math
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from markovgen.pages.numbers import power_of_ten
from markovgen.pages.parts import Figures, Panel
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE
from markovgen.runs.page.summary import Number, Summary
from markovgen.runs.records import Row

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ON_THE_CLASS = (
    "The first lines concern one trained network. The class holds every transformer whose weights are no larger: its "
    "largest gap lies between the adversarial gap, which a member attains, and its bound. The paper's form hides a "
    "constant, so it is no guarantee."
)


@dataclass(frozen=True)
class Rung:
    label: str
    colour: str
    log10: list[float]  # one for each network


def figure(summary: Summary, name: str) -> Figures:
    panel = Panel(name, partial(draw, summary=summary), "The gap and each bound on it", wide=True)
    return Figures([panel], ON_THE_CLASS if summary.values(lambda row: row.log10_class_bound) else "")


def ladder(summary: Summary) -> list[Rung]:
    """In logarithms, since a class's bound can overflow."""
    assert summary.distances
    distance = summary.distances.bound

    def logs(of: Number) -> list[float]:
        return [math.log10(value) for value in summary.values(of) if 0 < value < math.inf]

    def whole_class(factor: float | None) -> list[float]:
        if not factor:
            return []
        shifted = (value + math.log10(factor) for value in summary.values(lambda row: row.log10_class_bound))
        return [value for value in shifted if math.isfinite(value)]

    # Only a risk whose every ingredient is proved is called certified, so the labels keep clear of the word otherwise.
    sure = summary.bound_kind == "certified"
    norm_kind = summary.kind(lambda row: row.norm_kind)
    norm = "enclosed norm" if norm_kind == "certified" and not sure else f"{norm_kind} norm"
    measured = logs(lambda row: (row.norm or 0.0) * (row.distance_upper or 0.0))
    rungs = [
        Rung("observed gap", BLUE, logs(lambda row: row.gap)),
        Rung("held-out bound, less the held-out risk", GREEN, logs(_held_out_margin)),
        Rung("spectral certificate" if sure else "spectral bound", GREEN, logs(lambda row: row.spectral_bound)),
        Rung("trivial bound: the loss's range", GREY, logs(lambda row: row.trivial_bound)),
        Rung(f"{norm} × measured {summary.distance_name}", ORANGE, measured),
        Rung(f"{norm} × explicit bound", ORANGE, logs(lambda row: row.norm_bound or row.bound)),
        Rung("adversarial gap in the class", BLUE, logs(lambda row: row.adversarial_gap)),
        Rung("class norm × explicit bound", PURPLE, whole_class(1.0)),
        Rung("class norm × the paper's form", PURPLE, whole_class(distance.paper and distance.paper / distance.value)),
    ]
    return [rung for rung in rungs if rung.log10]


def _held_out_margin(row: Row) -> float | None:
    if row.held_out_bound is None or row.held_out_risk is None:
        return None
    return row.held_out_bound - row.held_out_risk


def draw(axes: "Axes", summary: Summary) -> None:
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    rungs = ladder(summary)
    for place, rung in enumerate(rungs):
        low, middle, high = np.quantile(rung.log10, (0.25, 0.5, 0.75))
        axes.hlines(place, low, high, color=rung.colour, linewidth=7, alpha=0.3)
        axes.plot(middle, place, "o", color=rung.colour, markersize=6)
        axes.annotate(
            power_of_ten(middle),
            (high, place),
            (8, 0),
            textcoords="offset points",
            va="center",
            size=9,
            backgroundcolor="white",
        )
    if risk := summary.training_risk:
        axes.axvline(math.log10(risk), color=GREY, linestyle="--", linewidth=1, label="training risk")
    axes.set_yticks(range(len(rungs)), [rung.label for rung in rungs])
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: power_of_ten(value)))
    axes.margins(0.12, 0.08)
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.25)
    axes.set(title=f"Where the slack is, at N = {summary.n}", xlabel="median over networks, with quartiles")
