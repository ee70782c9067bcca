"""The slope of log test error on log N, beside the paper's prediction."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markovgen.findings.answer import AGREES, INCONCLUSIVE, Analysis, Answer, table
from markovgen.findings.composition.drawing import style
from markovgen.findings.composition.learners import FLAT, LearningProblem, TrainedLearner, learning_problems, the
from markovgen.findings.composition.seeds import UNRESOLVED, Mean, mean, method, slopes_by_unit
from markovgen.findings.plots import COLOURS, MARKERS
from markovgen.findings.pool import Pool
from markovgen.findings.words import capital, listing, part_of, span
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Panel, Part, Table, Value, shown
from markovgen.pages.style import GREY
from markovgen.runs.checks.paths import ALLOWANCE

PREDICTED = (
    "On independent data and for large N, a deep network's error falls at least as fast as N to the power "
    "−min(1/2, ν_g/d_in, ν_h/d_mid). Here the inner function has smoothness ν_g and d_in inputs, and the outer one has "
    "ν_h and d_mid. A learner that ignores the composition has d_in in place of d_mid."
)
# On one slope.
MATCHES = Badge("as predicted", "good")
STEEPER = Badge("steeper", "good")
FLATTER = Badge("flatter", "bad")
UNLEARNT = Badge("no better than a constant")
# On the prediction.
PARTLY = Badge("shows in part")
NOT_HERE = Badge("does not show at this scale")  # which refutes no asymptotic rate


@dataclass(frozen=True)
class ErrorSlope:
    problem: LearningProblem
    learner: TrainedLearner
    by_unit: pd.Series
    fitted: Mean

    @property
    def inputs(self) -> int:
        return self.problem.predicted.dims[0]

    @property
    def predicted(self) -> float:
        rates = self.problem.predicted
        return -float(rates.flat if self.learner.model in FLAT else rates.compositional)

    @property
    def verdict(self) -> Badge:
        """A wide interval that holds the prediction does not confirm it, and nor does a fall from overfitting."""
        if self.learner.no_better_than_a_constant.any():
            return UNLEARNT
        low, high = (end - self.predicted for end in self.fitted.ends)
        if low > ALLOWANCE:
            return FLATTER
        if high < -ALLOWANCE:
            return STEEPER
        return MATCHES if max(-low, high) <= 2 * ALLOWANCE else UNRESOLVED


def fit_slopes(pool: Pool) -> list[ErrorSlope]:
    """On the problems that the paper's rates speak of."""
    slopes = []
    for problem in learning_problems(pool):
        if not (problem.drawn and problem.independent):
            continue
        for learner in problem.learners:
            by_unit = slopes_by_unit(learner.log_errors)
            fitted = mean(by_unit)
            if fitted:
                slopes.append(ErrorSlope(problem, learner, by_unit, fitted))
    return slopes


def answer(pool: Pool) -> Answer | None:
    slopes = fit_slopes(pool)
    if not slopes:
        return None
    by_inputs = defaultdict(list)
    by_inputs_and_learner = defaultdict(list)
    for each in slopes:
        by_inputs[each.inputs].append(each)
        by_inputs_and_learner[each.inputs, each.learner.name].append(each)
    findings = [_finding(some) for some in by_inputs_and_learner.values()]
    rough = [each.problem.label for each in slopes if not each.problem.predicted.lipschitz_layers]
    if rough:
        findings.append(f"Theorem 4 assumes Lipschitz layers, which takes ν > 1. That fails on {listing(rough)}.")
    unlearnt = [f"{the(each.learner.name)} on {each.problem.label}" for each in slopes if each.verdict == UNLEARNT]
    if unlearnt:
        findings.append(f"Not judged, since a constant does as well at some N: {listing(unlearnt)}.")
    parts: list[Part] = [Figures([_panel(some) for some in by_inputs.values()]), _table(slopes)]
    verdict, headline = _conclusion(slopes)
    return Answer("Fitted and predicted slopes", PREDICTED, verdict, headline, findings, parts)


def _conclusion(slopes: Sequence[ErrorSlope]) -> tuple[Badge, str]:
    """The first learner decides."""
    name = slopes[0].learner.name
    deciding = [each for each in slopes if each.learner.name == name]
    headline = f"The slope of {the(name)}'s learning curve is {_tally(deciding)}."
    verdicts = {each.verdict for each in deciding}
    if verdicts <= {MATCHES, STEEPER}:
        return AGREES, headline
    if verdicts & {MATCHES, STEEPER}:
        return PARTLY, headline
    verdict = NOT_HERE if FLATTER in verdicts else INCONCLUSIVE
    return verdict, headline


def _tally(slopes: Sequence[ErrorSlope]) -> str:
    """As in "as predicted on 5 of 9 problems and not resolved on 4"."""
    words = {
        MATCHES: "as predicted",
        FLATTER: "flatter than predicted",
        STEEPER: "steeper than predicted",
        UNRESOLVED: "not resolved",
        UNLEARNT: "not judged",
    }
    counts = Counter(each.verdict for each in slopes)
    first, *others = [verdict for verdict in words if counts[verdict]]
    clauses = [f"{words[first]} on {part_of(counts[first], len(slopes), 'problem')}"]
    clauses += [f"{words[verdict]} on {counts[verdict]}" for verdict in others]
    return listing(clauses)


def _finding(slopes: Sequence[ErrorSlope]) -> str:
    """On one learner, at one number of inputs."""
    learner = the(slopes[0].learner.name)
    if len(slopes) <= 2:
        comparisons = [
            f"{shown(each.fitted.entry)} against a predicted {number(each.predicted)} on {each.problem.label}"
            for each in slopes
        ]
        return capital(f"{learner}'s slope is {'; '.join(comparisons)}.")
    fitted = span(each.fitted.value for each in slopes)
    predicted = span(each.predicted for each in slopes)
    return (
        f"With {slopes[0].inputs} inputs, {learner}'s slopes are {fitted}, against a predicted {predicted}: "
        f"{_tally(slopes)}."
    )


def _table(slopes: Sequence[ErrorSlope]) -> Table:
    rows: list[list[Value]] = []
    for each in slopes:
        n = each.learner.log_errors.columns
        names = [each.problem.label, each.learner.name, f"{n[0]:.0f} to {n[-1]:.0f}"]
        rows.append([*names, each.fitted.count, each.predicted, each.fitted.entry, each.verdict])
    caption = (
        "Estimated slopes of log error against log N. A slope is flatter or steeper if its whole interval is more "
        f"than {ALLOWANCE} from the prediction, and as predicted if the whole interval is within {2 * ALLOWANCE:g} of "
        f"it. {method(each.problem for each in slopes)}"
    )
    return table("slopes", ("problem", "learner", "N", "seeds", "predicted", "fitted", "verdict"), rows, caption)


def _panel(slopes: Sequence[ErrorSlope]) -> Panel:
    inputs = slopes[0].inputs
    names = list(dict.fromkeys(each.learner.name for each in slopes))

    def draw(axes: Axes) -> None:
        axes.set(title=f"Slopes at d_in = {inputs}", xlabel="predicted", ylabel="fitted, with its 95% interval")
        for place, name in enumerate(names):
            own = [each for each in slopes if each.learner.name == name]
            look = style(own[0].problem, own[0].learner)
            sideways = 0.004 * (place - (len(names) - 1) / 2)  # so that equal predictions do not hide each other
            x = np.array([each.predicted for each in own]) + sideways
            axes.plot(x, [each.fitted.value for each in own], MARKERS[look], color=COLOURS[look], label=name)
            low, high = np.array([each.fitted.ends for each in own]).T
            known = np.isfinite(low)
            axes.vlines(x[known], low[known], high[known], color=COLOURS[look], linewidth=0.9, alpha=0.6)
        axes.plot([-0.52, 0], [-0.52, 0], ":", color=GREY, label="fitted = predicted")
        axes.grid(alpha=0.25)

    return Panel(f"slopes-{inputs}", draw, f"Fitted against predicted slopes with {inputs} inputs")


ANALYSIS = Analysis(answer, "a drawn target, independent data and two lengths")
