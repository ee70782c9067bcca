"""Curves against N, with their intervals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markovgen.findings.composition.learners import NAMES, Learner, Problem
from markovgen.findings.composition.seeds import mean
from markovgen.findings.plots import COLOURS, MARKERS, brief, spaced
from markovgen.pages.parts import Panel
from markovgen.pages.style import GREY

EXAMPLES = "training examples N"
MOST_PANELS = 8
STYLES = dict(zip(NAMES, (0, 5, 2, 1, 3, 4), strict=True))


@dataclass(frozen=True)
class Curve:
    label: str  # empty for none
    logs: pd.DataFrame  # by unit and N
    style: int
    dashes: str = "-"
    band: bool = True


def style(problem: Problem, learner: Learner) -> int:
    """A model keeps its colour on every page, unless a problem has it twice."""
    styles = [STYLES.get(each.model, 6) for each in problem.learners]
    place = problem.learners.index(learner)
    return styles[place] if len(set(styles)) == len(styles) else place


def against_n(
    name: str,
    curves: Sequence[Curve],
    title: str,
    ylabel: str,
    level: tuple[str, float] | None = None,
    xlabel: str = EXAMPLES,
) -> Panel:
    curves = [curve for curve in curves if not curve.logs.empty]

    def draw(axes: Axes) -> None:
        axes.set(title=brief(title), xlabel=xlabel, ylabel=ylabel, xscale="log", yscale="log")
        for curve in curves:
            n, colour = curve.logs.columns.to_numpy(float), COLOURS[curve.style % len(COLOURS)]
            look = {"marker": MARKERS[curve.style % len(MARKERS)], "color": colour, "linestyle": curve.dashes}
            axes.plot(n, np.exp(curve.logs.mean()), linewidth=1.2, label=brief(curve.label) or None, **look)  # type: ignore[arg-type]
            ends = np.array([found.ends for each in curve.logs if (found := mean(curve.logs[each]))])
            if curve.band and np.isfinite(ends).all():
                axes.fill_between(n, *np.exp(ends.T), color=colour, alpha=0.12, linewidth=0)
        if level:
            axes.axhline(level[1], color=GREY, linestyle=":", label=level[0])
        if xlabel == EXAMPLES:
            ticks = spaced(sorted({n for curve in curves for n in curve.logs}), 6)
            axes.set_xticks(ticks, [f"{n:.0f}" for n in ticks])
        axes.grid(alpha=0.25)

    return Panel(name, draw, f"{title}: {ylabel} against {xlabel}")


def some_of(found: Sequence[Problem]) -> tuple[list[Problem], str]:
    """As many as a page can draw, and words for the caption if that is not all."""
    chosen = spaced(found, MOST_PANELS)
    return chosen, f" Drawn for {len(chosen)} of {len(found)} problems." * (len(chosen) < len(found))
