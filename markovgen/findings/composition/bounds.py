"""Both papers' bounds on the gap, beside the gap itself. The other half of the second paper's Figure 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from markovgen.findings.answer import VACUOUS, Analysis, Answer, table
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import LearningProblem, TrainedLearner, learning_problems
from markovgen.findings.composition.seeds import HIGHER, LOWER, geometric_mean, mean_slope, method
from markovgen.findings.pool import Pool
from markovgen.findings.words import capital, kinds, listing, noisy_gap_findings, none_or, part_of, span
from markovgen.pages.parts import Badge, Figures, Part, Table, Value

PREDICTED = (
    "Theorem 2 of the second paper bounds the gap on independent data by C·b·R·log N/√N and a sampling term, where R "
    "is the network's complexity and C is unknown. Its authors find it about 1000 times too large, but with the right "
    "slope in N. With C = 1 we call it the F1 index. The path bound is the first paper's, and holds on a Markov path: "
    "it is the loss's Lipschitz norm times a bound on the path's distance from the law."
)
USEFUL = Badge("not always vacuous", "good")
EXCEEDED = Badge("below the gap", "bad")


@dataclass(frozen=True)
class BoundColumns:
    """Where the rows keep one kind of bound."""

    name: str
    value: str
    kind: str
    vacuous: str
    dashes: str


F1_INDEX = BoundColumns("F1 index", "f1_bound", "f1_bound_kind", "f1_bound_vacuous", "--")
PATH_BOUND = BoundColumns("path bound", "bound", "bound_kind", "vacuous", ":")


@dataclass(frozen=True)
class BoundCurve:
    """One bound against N, for one learner on one problem."""

    problem: LearningProblem
    learner: TrainedLearner
    bound: BoundColumns

    @property
    def rows(self) -> pd.DataFrame:
        return self.learner.rows[self.learner.values(self.bound.value).notna()]

    @property
    def kind(self) -> str:
        return kinds(self.rows[self.bound.kind])

    @property
    def log_ratios(self) -> pd.DataFrame:
        """Of the bound over the gap, by unit and N."""
        return (self.learner.logs(self.bound.value) - self.learner.logs("gap")).dropna(axis=1, how="all")


def answer(pool: Pool) -> Answer | None:
    problems = learning_problems(pool)
    curves = _curves(problems)
    if not curves:
        return None
    by_bound = {bound: [each for each in curves if each.bound is bound] for bound in (F1_INDEX, PATH_BOUND)}
    findings = []
    sizes = []
    verdicts = set()
    for bound, some in by_bound.items():
        if not some:
            continue
        verdict, finding = _judged(bound, some)
        verdicts.add(verdict)
        sizes.append(_size(bound, some))
        findings += [finding, *_slopes(bound, some)]
    findings += noisy_gap_findings(pd.concat([each.rows for problem in problems for each in problem.learners]))
    findings += _limits(problems, by_bound)
    overall = next(each for each in (EXCEEDED, USEFUL, VACUOUS) if each in verdicts)
    headline = capital(", and ".join(sizes)) + "."
    parts: list[Part] = [_figures(curves), _table(problems, curves)]
    return Answer("The bounds and the gap", PREDICTED, overall, headline, findings, parts)


def _curves(problems: Sequence[LearningProblem]) -> list[BoundCurve]:
    curves = []
    for problem in problems:
        for learner in problem.learners:
            curves += [BoundCurve(problem, learner, F1_INDEX), BoundCurve(problem, learner, PATH_BOUND)]
    return [each for each in curves if not each.log_ratios.empty]


def _judged(bound: BoundColumns, curves: Sequence[BoundCurve]) -> tuple[Badge, str]:
    rows = pd.concat([each.rows for each in curves])
    vacuous = int(rows[bound.vacuous].eq(True).sum())
    below = int((rows[bound.value].astype(float) < rows["gap"]).sum())
    share = part_of(vacuous, len(rows), "network")
    finding = f"The {bound.name} is vacuous for {share}, and below the gap for {none_or(below)}."
    if below:
        return EXCEEDED, finding
    verdict = VACUOUS if vacuous == len(rows) else USEFUL
    return verdict, finding


def _size(bound: BoundColumns, curves: Sequence[BoundCurve]) -> str:
    """What rests on a sampled slope is no bound, and speaks only if there is nothing else."""
    firm = [each for each in curves if each.kind != "estimated"]
    ratios = span(math.exp(log) for each in firm or curves for log in each.log_ratios.mean())
    name = bound.name if firm else f"estimated {bound.name}"
    return f"the {name} is {ratios} times the gap"


def _slopes(bound: BoundColumns, curves: Sequence[BoundCurve]) -> list[str]:
    """A bound has the gap's slope if their ratio has none."""

    def slopes_of(column: str) -> str:
        slopes = [mean_slope(each.learner.logs(column)) for each in curves]
        return span(slope.value for slope in slopes if slope)

    drifts = [drift for each in curves if (drift := mean_slope(each.log_ratios))]
    if not drifts:
        return []
    finding = (
        f"The {bound.name}'s slope in N is {slopes_of(bound.value)}, against {slopes_of('gap')} for the gap and "
        f"{slopes_of('error')} for the test error."
    )
    if any(drift.estimate for drift in drifts):
        sides = [drift.side() for drift in drifts]
        finding += (
            f" Its ratio to the gap grows with N in {part_of(sides.count(HIGHER), len(sides), 'curve')}, and shrinks "
            f"in {none_or(sides.count(LOWER))}."
        )
    return [finding]


def _limits(problems: Sequence[LearningProblem], by_bound: dict[BoundColumns, list[BoundCurve]]) -> list[str]:
    findings = []
    if by_bound[F1_INDEX]:
        finding = "The F1 index is Theorem 2 with C = 1, or Theorem 1 for a shallow net. It is no certificate."
        indexed = [each.problem for each in by_bound[F1_INDEX]]
        dependent = [problem.label for problem in indexed if problem.drawn and not problem.independent]
        if dependent:
            finding += f" It also assumes independent examples, which those of {listing(dependent)} are not."
        findings.append(finding)
    for bound, curves in by_bound.items():
        bounded = {each.learner for each in curves}
        lacking = [each.name for problem in problems for each in problem.learners if each not in bounded]
        if lacking:
            findings.append(f"There is no {bound.name} for: {listing(lacking)}.")
    if by_bound[PATH_BOUND]:
        finding = "The path bound is for s = 1, which is all that a ReLU network or a drawn target allows."
        sampled = [each.learner.name for each in by_bound[PATH_BOUND] if each.kind == "estimated"]
        if sampled:
            finding += f" It rests on a sampled slope, and so is only an estimate, for: {listing(sampled)}."
        findings.append(finding)
    return findings


def _table(problems: Sequence[LearningProblem], curves: Sequence[BoundCurve]) -> Table:
    rows: list[list[Value]] = []
    for each in curves:
        n = each.log_ratios.columns.max()
        gaps = each.learner.logs("gap")
        bounds = each.learner.logs(each.bound.value)
        names = [each.problem.label, each.learner.name, each.bound.name, each.kind]
        sizes = [math.exp(gaps[n].mean()), math.exp(bounds[n].mean()), geometric_mean(each.log_ratios, n)]
        slopes = [slope.value if slope else None for slope in (mean_slope(gaps), mean_slope(bounds))]
        rows.append([*names, *sizes, *slopes])
    columns = ("problem", "learner", "bound", "kind", "gap", "value", "value / gap", "gap's slope", "bound's slope")
    caption = f"Gaps and values are at the largest N, and slopes are over all N. Gaps are estimated. {method(problems)}"
    return table("bounds", columns, rows, caption)


def _figures(curves: Sequence[BoundCurve]) -> Figures:
    drawn, omission = some_of(list(dict.fromkeys(each.problem for each in curves)))
    panels = []
    for problem in drawn:
        bounds = [each for each in curves if each.problem is problem]
        learners = dict.fromkeys(each.learner for each in bounds)
        lines = [Curve(each.name, each.logs("gap"), style(problem, each), band=False) for each in learners]
        for each in bounds:
            logs = each.learner.logs(each.bound.value)
            lines.append(Curve("", logs, style(problem, each.learner), each.bound.dashes, band=False))
        panels.append(against_n(f"bounds-{problem.label}", lines, problem.label, "gap, and bounds on it"))
    return Figures(panels, f"Solid: the gap. Dashed: the F1 index. Dotted: the path bound.{omission}")


ANALYSIS = Analysis(answer, "a network on a drawn target or a table")
