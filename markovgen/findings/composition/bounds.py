"""Both papers' bounds on the gap, beside the gap itself. The other half of the second paper's Figure 1."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from markovgen.findings.answer import VACUOUS, Analysis, Answer, kinds, listing, part_of, span, table
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import Learner, Problem, capital, problems
from markovgen.findings.composition.seeds import HIGHER, LOWER, mean, method, slopes_by_unit
from markovgen.findings.evidence import Evidence
from markovgen.pages.parts import Badge, Figures, Panel, Value

PREDICTED = (
    "Theorem 2 of the second paper bounds the gap on independent data by C·b·R·log N/√N and a sampling term. Its "
    "authors find it about 1000 times too large, but with the right slope in N. The first paper's bound holds on a "
    "Markov path: it is the loss's Lipschitz norm times a bound on the path's distance from the law."
)
USEFUL, EXCEEDED = Badge("not always vacuous", "good"), Badge("below the gap", "bad")


@dataclass(frozen=True)
class Bound:
    name: str
    field: str
    vacuous: str  # the field that says so
    dashes: str


BOUNDS = (
    Bound("F1 index", "f1_bound", "f1_bound_vacuous", "--"),
    Bound("path bound", "bound", "vacuous", ":"),
)


@dataclass(frozen=True)
class Entry:
    problem: Problem
    learner: Learner
    bound: Bound

    @property
    def rows(self) -> pd.DataFrame:
        return self.learner.rows[self.learner.values(self.bound.field).notna()]

    @property
    def kind(self) -> str:
        return kinds(self.rows[f"{self.bound.field}_kind"])

    @property
    def ratios(self) -> pd.DataFrame:
        """The log of bound over gap, by unit and N."""
        return (self.learner.logs(self.bound.field) - self.learner.logs("gap")).dropna(axis=1, how="all")

    def entries(self) -> list[Value]:
        n, logs = self.ratios.columns.max(), [self.learner.logs(field) for field in ("gap", self.bound.field)]
        ratio, slopes = mean(self.ratios[n]), [mean(slopes_by_unit(each)) for each in logs]
        return [
            *(self.problem.label, self.learner.name, self.bound.name, self.kind),
            *(math.exp(each[n].mean()) for each in logs),
            ratio.exp if ratio else None,
            *(each.value if each else None for each in slopes),
        ]


def answer(evidence: Evidence) -> Answer | None:
    found = problems(evidence)
    entries = [Entry(problem, learner, bound) for problem in found for learner in problem.learners for bound in BOUNDS]
    if not (entries := [each for each in entries if not each.ratios.empty]):
        return None
    by_bound = {bound: some for bound in BOUNDS if (some := [each for each in entries if each.bound is bound])}
    findings, sizes, verdicts = [], [], set()
    for bound, some in by_bound.items():
        rows = pd.concat([each.rows for each in some])
        vacuous, below = int(rows[bound.vacuous].eq(True).sum()), int((rows[bound.field] < rows["gap"]).sum())
        verdicts |= {EXCEEDED if below else VACUOUS if vacuous == len(rows) else USEFUL}
        sizes.append(_size(bound, some))
        findings.append(
            f"The {bound.name} is vacuous for {part_of(vacuous, len(rows), 'network')}, and below the gap for "
            f"{below or 'none'}."
        )
        findings += _slopes(bound, some)
    findings += _limits(found, by_bound)
    drawn, words = some_of(list(dict.fromkeys(each.problem for each in entries)))
    panels = [_panel(problem, [each for each in entries if each.problem is problem]) for problem in drawn]
    columns = ("problem", "learner", "bound", "kind", "gap", "value", "value / gap", "gap's slope", "bound's slope")
    caption = f"At the largest N, with estimated gaps, and slopes over all N. {method(found)}"
    dashes = "Solid: the gap. Dashed: the F1 index. Dotted: the path bound."
    blocks = Figures(panels, dashes + words), table("bounds", columns, [each.entries() for each in entries], caption)
    verdict = next(each for each in (EXCEEDED, USEFUL, VACUOUS) if each in verdicts)
    return Answer("The bounds and the gap", PREDICTED, verdict, capital(", and ".join(sizes)) + ".", findings, blocks)


def _size(bound: Bound, some: Sequence[Entry]) -> str:
    """What rests on a sampled slope is no bound, and speaks only if there is nothing else."""
    firm = [each for each in some if each.kind != "estimated"]
    ratios = span(math.exp(log) for each in firm or some for log in each.ratios.mean())
    return f"the {'' if firm else 'estimated '}{bound.name} is {ratios} times the gap"


def _slopes(bound: Bound, some: Sequence[Entry]) -> list[str]:
    """A bound has the gap's slope if their ratio has none."""
    if not (drifts := [found for each in some if (found := mean(slopes_by_unit(each.ratios)))]):
        return []
    rises, falls = (sum(each.side() == side for each in drifts) for side in (HIGHER, LOWER))
    own, gap, error = (
        span(found.value for each in some if (found := mean(slopes_by_unit(each.learner.logs(field)))))
        for field in (bound.field, "gap", "error")
    )
    sentence = f"The {bound.name}'s slope in N is {own}, against {gap} for the gap and {error} for the test error."
    trend = f" Its ratio to the gap grows with N in {part_of(rises, len(drifts), 'curve')}, and shrinks in "
    return [sentence + f"{trend}{falls or 'none'}." * any(each.estimate for each in drifts)]


def _limits(found: Sequence[Problem], by_bound: dict[Bound, list[Entry]]) -> list[str]:
    findings = []
    if indexed := by_bound.get(BOUNDS[0]):
        findings.append("The F1 index is Theorem 2 with C = 1, or Theorem 1 for a shallow net. It is no certificate.")
        if dependent := [
            each.problem.label for each in indexed if each.problem.predicted and not each.problem.independent
        ]:
            findings[-1] += f" It also assumes independent examples, which those of {listing(dependent)} are not."
    for bound in BOUNDS:
        have = {each.learner for each in by_bound.get(bound, ())}
        if lacking := [each.name for problem in found for each in problem.learners if each not in have]:
            findings.append(f"There is no {bound.name} for: {listing(lacking)}.")
    if BOUNDS[1] in by_bound:
        findings.append("The path bound is for s = 1, which is all that a ReLU network or a drawn target allows.")
        if sampled := [each.learner.name for each in by_bound[BOUNDS[1]] if each.kind == "estimated"]:
            findings[-1] += f" It rests on a sampled slope, and so is only an estimate, for: {listing(sampled)}."
    return findings


def _panel(problem: Problem, entries: Sequence[Entry]) -> Panel:
    learners = dict.fromkeys(each.learner for each in entries)
    curves = [Curve(each.name, each.logs("gap"), style(problem, each), band=False) for each in learners]
    curves += [
        Curve("", each.learner.logs(each.bound.field), style(problem, each.learner), each.bound.dashes, band=False)
        for each in entries
    ]
    return against_n(f"bounds-{problem.label}", curves, problem.label, "gap, and bounds on it")


ANALYSIS = Analysis(answer, "a network on a drawn target or a table")
