"""Curves against N, with their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markovgen.findings.composition.learners import LearningProblem, TrainedLearner
from markovgen.findings.composition.seeds import mean
from markovgen.findings.plots import COLOURS, MARKERS, brief, spaced, tick_lengths
from markovgen.pages.parts import Panel
from markovgen.pages.style import GREY

EXAMPLES = "training examples N"
MOST_PANELS = 8
# Places in COLOURS and MARKERS.
STYLES = {"accordion": 0, "shallow": 1, "fully-connected": 2, "kernel": 3, "transformer": 4, "residual": 5}
OTHER_MODEL = 6


@dataclass(frozen=True)
class Curve:
    label: str  # empty for none
    logs: pd.DataFrame  # by unit and N
    style: int
    dashes: str = "-"
    band: bool = True  # for the 95% interval


def style(problem: LearningProblem, learner: TrainedLearner) -> int:
    """A model keeps its colour on every page, unless a problem has it twice."""
    styles = [STYLES.get(each.model, OTHER_MODEL) for each in problem.learners]
    place = problem.learners.index(learner)
    return styles[place] if len(set(styles)) == len(styles) else place % len(COLOURS)


def against_n(
    name: str,
    curves: Sequence[Curve],
    title: str,
    ylabel: str,
    level: tuple[str, float] | None = None,
    xlabel: str = EXAMPLES,
) -> Panel:
    """`level` is a horizontal line, with its label."""
    curves = [curve for curve in curves if not curve.logs.empty]

    def draw(axes: Axes) -> None:
        axes.set(title=brief(title), xlabel=xlabel, ylabel=ylabel, xscale="log", yscale="log")
        for curve in curves:
            _draw_curve(axes, curve)
        if level:
            label, height = level
            axes.axhline(height, color=GREY, linestyle=":", label=label)
        if curves and xlabel == EXAMPLES:
            tick_lengths(axes, (n for curve in curves for n in curve.logs))
        axes.grid(alpha=0.25)

    return Panel(name, draw, f"{title}: {ylabel} against {xlabel}")


def _draw_curve(axes: Axes, curve: Curve) -> None:
    n = curve.logs.columns.to_numpy(float)
    colour = COLOURS[curve.style % len(COLOURS)]
    axes.plot(
        n,
        np.exp(curve.logs.mean()),
        marker=MARKERS[curve.style % len(MARKERS)],
        color=colour,
        linestyle=curve.dashes,
        linewidth=1.2,
        label=brief(curve.label) or None,
    )
    means = [mean(curve.logs[length]) for length in curve.logs]
    low, high = np.array([each.ends for each in means if each]).T
    if curve.band and np.isfinite([low, high]).all():
        axes.fill_between(n, np.exp(low), np.exp(high), color=colour, alpha=0.12, linewidth=0)


def some_of(problems: Sequence[LearningProblem]) -> tuple[list[LearningProblem], str]:
    """As many as a page can draw, and words for the caption if that is not all."""
    drawn = spaced(problems, MOST_PANELS)
    if len(drawn) == len(problems):
        return drawn, ""
    return drawn, f" Drawn for {len(drawn)} of {len(problems)} problems."
