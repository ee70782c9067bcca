"""Where the slack is: the gap, and each bound on it, on one axis."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from markovgen.pages.numbers import power_of_ten
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE
from markovgen.runs.page.summary import CellSummary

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


def ladder(cell: CellSummary) -> list[Rung]:
    """In logarithms, since a class's bound can overflow."""
    assert cell.distances
    bound = cell.distances["bound"]

    def log10(*fields: str) -> Callable[[dict[str, Any]], float | None]:
        def of(row: dict[str, Any]) -> float | None:
            factors = [float(row.get(field) or 0) for field in fields]
            return sum(map(math.log10, factors)) if all(factors) else None

        return of

    def whole_class(factor: float | None) -> Callable[[dict[str, Any]], float | None]:
        return lambda row: (
            None
            if not factor or row["log10_class_bound"] is None
            else float(row["log10_class_bound"]) + math.log10(factor)
        )

    # Only a risk whose every ingredient is proved is called certified, so the labels keep clear of the word otherwise.
    sure = cell.kind("bound_kind") == "certified"
    norm = f"{cell.kind('norm_kind')} norm" if sure or cell.kind("norm_kind") != "certified" else "enclosed norm"
    rungs = (
        ("observed gap", BLUE, log10("gap")),
        ("spectral certificate" if sure else "spectral bound", GREEN, log10("spectral_bound")),
        ("trivial bound: the loss's range", GREY, log10("trivial_bound")),
        (f"{norm} × measured {cell.distance_name}", ORANGE, log10("norm", "distance_upper")),
        (f"{norm} × explicit bound", ORANGE, log10("norm_bound" if "norm_bound" in cell.rows[0] else "bound")),
        ("adversarial gap in the class", BLUE, log10("adversarial_gap")),
        ("class norm × explicit bound", PURPLE, whole_class(1.0)),
        (
            "class norm × the paper's form",
            PURPLE,
            whole_class(bound["paper"] and float(bound["paper"]) / bound["value"]),
        ),
    )
    found = [
        Rung(label, colour, [value for value in map(of, cell.rows) if value is not None and math.isfinite(value)])
        for label, colour, of in rungs
    ]
    return [rung for rung in found if rung.log10]


def draw(axes: "Axes", cell: CellSummary) -> None:
    from matplotlib.ticker import FuncFormatter, MaxNLocator

    rungs = ladder(cell)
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
    if risk := cell.median("empirical_risk"):
        axes.axvline(math.log10(risk), color=GREY, linestyle="--", linewidth=1, label="training risk")
    axes.set_yticks(range(len(rungs)), [rung.label for rung in rungs])
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: power_of_ten(value)))
    axes.margins(0.12, 0.08)
    axes.invert_yaxis()
    axes.grid(axis="x", alpha=0.25)
    axes.set(title=f"Where the slack is, at N = {cell.n}", xlabel="median over networks, with quartiles")
