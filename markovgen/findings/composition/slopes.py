"""The slope of log test error on log N, beside the paper's prediction."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markovgen.findings.answer import AGREES, INCONCLUSIVE, Analysis, Answer, listing, part_of, span, table
from markovgen.findings.composition.drawing import style
from markovgen.findings.composition.learners import FLAT, Learner, Problem, capital, problems, the
from markovgen.findings.composition.seeds import UNRESOLVED, Mean, mean, method, slopes_by_unit
from markovgen.findings.evidence import Evidence
from markovgen.findings.plots import COLOURS, MARKERS
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Panel, Value, shown
from markovgen.pages.style import GREY
from markovgen.runs.checks.paths import ALLOWANCE

PREDICTED = (
    "On independent data and for large N, a deep network's error falls at least as fast as N to the power "
    "−min(1/2, ν_g/d_in, ν_h/d_mid). A learner that ignores the composition has d_in in place of d_mid."
)
MATCHES, STEEPER, FLATTER = Badge("as predicted", "good"), Badge("steeper", "good"), Badge("flatter", "bad")
NOT_HERE = Badge("does not show at this scale")  # which refutes no asymptotic rate
UNLEARNT, PARTLY = Badge("above a constant"), Badge("shows in part")
COLUMNS = ("problem", "learner", "N", "seeds", "predicted", "fitted", "verdict")


@dataclass(frozen=True)
class Slope:
    problem: Problem
    learner: Learner
    by_unit: pd.Series
    fitted: Mean

    @property
    def predicted(self) -> float:
        return -float(self.problem.predicted["flat" if self.learner.model in FLAT else "compositional"])

    @property
    def verdict(self) -> Badge:
        """A wide interval that holds the prediction does not confirm it, and nor does a fall from overfitting."""
        if self.learner.unlearnt.any():
            return UNLEARNT
        low, high = (end - self.predicted for end in self.fitted.ends)
        if low > ALLOWANCE or high < -ALLOWANCE:
            return FLATTER if low > 0 else STEEPER
        return MATCHES if max(-low, high) <= 2 * ALLOWANCE else UNRESOLVED

    def entries(self) -> list[Value]:
        lengths = " to ".join(f"{n:.0f}" for n in self.learner.errors.columns[[0, -1]])
        fitted = self.fitted
        return [
            self.problem.label,
            self.learner.name,
            lengths,
            fitted.count,
            self.predicted,
            fitted.entry,
            self.verdict,
        ]


def fit_slopes(evidence: Evidence) -> list[Slope]:
    """On the problems that the paper's rates speak of."""
    return [
        Slope(problem, learner, by_unit, fitted)
        for problem in problems(evidence)
        if problem.predicted and problem.independent
        for learner in problem.learners
        if (fitted := mean(by_unit := slopes_by_unit(learner.errors)))
    ]


def answer(evidence: Evidence) -> Answer | None:
    if not (found := fit_slopes(evidence)):
        return None
    groups = defaultdict(list)
    for each in found:
        groups[each.problem.predicted["dims"][0], each.learner.name].append(each)
    findings = [_finding(d_in, name, some) for (d_in, name), some in groups.items()]
    if rough := [each.problem.label for each in found if not each.problem.predicted["lipschitz_layers"]]:
        findings.append(f"Theorem 4 needs Lipschitz layers, so ν > 1. That fails on {listing(rough)}.")
    if idle := [f"{the(e.learner.name)} on {e.problem.label}" for e in found if e.learner.unlearnt.any()]:
        findings.append(f"Not judged, since a constant does as well at some N: {listing(idle)}.")
    inputs = dict.fromkeys(d_in for d_in, _ in groups)
    panels = [_panel(d, [each for each in found if each.problem.predicted["dims"][0] == d]) for d in inputs]
    caption = (
        f"Estimated slopes. Flatter and steeper mean that the whole interval is more than {ALLOWANCE} from the "
        f"prediction; as predicted, that it is within {2 * ALLOWANCE:g}. {method(each.problem for each in found)}"
    )
    blocks = Figures(panels), table("slopes", COLUMNS, [each.entries() for each in found], caption)
    return Answer("Fitted and predicted slopes", PREDICTED, *_conclusion(found), findings, blocks)


def _conclusion(found: Sequence[Slope]) -> tuple[Badge, str]:
    some = [each for each in found if each.learner.name == found[0].learner.name]
    verdicts = {each.verdict for each in some}
    if verdicts & {MATCHES, STEEPER}:
        verdict = AGREES if verdicts <= {MATCHES, STEEPER} else PARTLY
    else:
        verdict = NOT_HERE if FLATTER in verdicts else INCONCLUSIVE
    return verdict, capital(f"{the(some[0].learner.name)}'s slope is {_tally(some)}.")


def _tally(some: Sequence[Slope]) -> str:
    words = {
        MATCHES: "as predicted",
        FLATTER: "flatter than predicted",
        STEEPER: "steeper than predicted",
        UNRESOLVED: "not resolved",
        UNLEARNT: "not judged",
    }
    counts = {words[verdict]: sum(each.verdict == verdict for each in some) for verdict in words}
    (first, most), *rest = ((name, count) for name, count in counts.items() if count)
    return listing([f"{first} on {part_of(most, len(some), 'problem')}", *(f"{name} on {n}" for name, n in rest)])


def _finding(d_in: int, name: str, some: Sequence[Slope]) -> str:
    if len(some) <= 2:
        pairs = (
            f"{shown(each.fitted.entry)} against {number(each.predicted)} on {each.problem.label}" for each in some
        )
        return capital(f"{the(name)}'s slope is {'; '.join(pairs)}.")
    fitted, predicted = span(each.fitted.value for each in some), span(each.predicted for each in some)
    return f"At d_in = {d_in} {the(name)}'s slopes are {fitted}, against a predicted {predicted}: {_tally(some)}."


def _panel(d_in: int, found: Sequence[Slope]) -> Panel:
    names = list(dict.fromkeys(each.learner.name for each in found))

    def draw(axes: Axes) -> None:
        axes.set(title=f"Slopes at d_in = {d_in}", xlabel="predicted", ylabel="fitted, with its 95% interval")
        for place, name in enumerate(names):
            some = [each for each in found if each.learner.name == name]
            look = style(some[0].problem, some[0].learner) % len(COLOURS)
            x = np.array([each.predicted for each in some]) + 0.004 * (place - (len(names) - 1) / 2)
            axes.plot(x, [each.fitted.value for each in some], MARKERS[look], color=COLOURS[look], label=name)
            if ends := [(at, *each.fitted.ends) for at, each in zip(x, some, strict=True) if each.fitted.estimate]:
                axes.vlines(*np.transpose(ends), color=COLOURS[look], linewidth=0.9, alpha=0.6)
        axes.plot([-0.52, 0], [-0.52, 0], ":", color=GREY, label="fitted = predicted")
        axes.grid(alpha=0.25)

    return Panel(f"slopes-{d_in}", draw, f"Fitted against predicted slopes with {d_in} inputs")


ANALYSIS = Analysis(answer, "a drawn target, independent data and two lengths")
