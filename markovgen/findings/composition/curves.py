"""Learning curves, and whether the accordion net's lies below the others'. Figure 1 of the paper."""

import math
from collections import defaultdict
from collections.abc import Sequence

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, listing, part_of, span, table
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import DEEP, FLAT, Problem, capital, problems, the
from markovgen.findings.composition.seeds import HIGHER, LOWER, Contest, contest, each_shown, geometric, method
from markovgen.findings.evidence import Evidence
from markovgen.pages.parts import Badge, Figures, Panel, Part, Value

PREDICTED = (
    "Where the inner function is smooth, a deep network can learn a composition that a shallow network or a kernel "
    "cannot. The paper predicts no order among deep networks, and none on a table."
)
MEASURED = Badge("measured")
MOST_QUOTED = 3


def answer(evidence: Evidence) -> Answer | None:
    if not (found := problems(evidence)):
        return None
    contests = [
        each
        for problem in found
        for rival in problem.learners[1:]
        if (each := contest(problem, problem.learners[0], rival))
    ]
    drawn, words = some_of(found)
    blocks: list[Part] = [Figures(list(map(_panel, drawn)), f"On examples not seen in training.{words}")]
    if contests:
        columns = ("problem", "against", "N", "seeds", "ratio of errors", "verdict")
        firsts = listing((the(each.first.name) for each in contests), "or")
        caption = f"The error of {firsts} over each rival's, on the same data. {method(found)}"
        blocks.append(table("error-ratios", columns, [each.entries() for each in contests], caption))
    blocks.append(_errors(found))
    verdict, headline = _conclusion(found, contests)
    return Answer("Learning curves", PREDICTED, verdict, headline, [*_findings(contests), *_unlearnt(found)], blocks)


def _by_pair(contests: Sequence[Contest]) -> dict[tuple[str, str], list[Contest]]:
    pairs = defaultdict(list)
    for each in contests:
        pairs[the(each.first.name), the(each.second.name)].append(each)
    return pairs


def _conclusion(found: Sequence[Problem], contests: Sequence[Contest]) -> tuple[Badge, str]:
    if not contests:
        last = (learner.errors.iloc[:, -1].mean() for problem in found for learner in problem.learners)
        return MEASURED, f"At the largest N the {found[0].measure} is {span(map(math.exp, last))}."
    tested = [c for c in contests if c.problem.predicted and c.first.model in DEEP and c.second.model in FLAT]
    parts: dict[str, list[str]] = defaultdict(list)
    for (first, second), some in _by_pair(tested or contests).items():
        wins, losses = (sum(each.verdict == side for each in some) for side in (LOWER, HIGHER))
        verb, most = ("beats", wins) if wins else ("loses to", losses)
        words = f"{verb} {second} on {part_of(most, len(some), 'problem')}" + f" (and loses on {losses})" * (
            wins * losses > 0
        )
        parts[first].append(words if most else f"cannot be told from {second}")
    sentence = "; ".join(f"{first} {', and '.join(words)}" for first, words in parts.items())
    lengths = {each.n for each in tested or contests}
    headline = f"At {f'N = {min(lengths):,}' if len(lengths) == 1 else 'the largest N'} {sentence}."
    if not tested:
        return MEASURED, headline
    # Where the first layer is the hardest, the paper gives a deep network no better a rate.
    verdicts = {c.verdict for c in tested if c.problem.predicted["hardest_layer"] != 1}
    return DISAGREES if HIGHER in verdicts else AGREES if verdicts == {LOWER} else INCONCLUSIVE, headline


def _findings(contests: Sequence[Contest]) -> list[str]:
    findings = []
    for (first, second), some in sorted(_by_pair(contests).items(), key=lambda pair: pair[1][0].second.model in DEEP):
        ordered = sorted(some, key=lambda each: each.ratio.value)
        few = len(some) <= MOST_QUOTED
        ratios = each_shown(some) if few else f"from {each_shown(ordered[:1])} to {each_shown(ordered[-1:])}"
        findings.append(capital(f"{first}'s error over that of {second} is {ratios}."))
        if not few and (lost := [each.problem.label for each in some if each.verdict == HIGHER]):
            findings[-1] += f" It is higher on {listing(lost)}."
    return findings


def _unlearnt(found: Sequence[Problem]) -> list[str]:
    names = [
        f"{the(learner.name)} on {problem.label}"
        for problem in found
        for learner in problem.learners
        if learner.unlearnt.iloc[-1]
    ]
    return [f"No better than a constant at the largest N: {listing(names)}."] if names else []


def _panel(problem: Problem) -> Panel:
    curves = [Curve(each.name, each.errors, style(problem, each)) for each in problem.learners]
    constant = problem.learners[0].logs("constant_risk")
    level = None if constant.empty else ("a constant", math.exp(constant.iloc[:, -1].mean()))
    return against_n(f"learning-curve-{problem.label}", curves, problem.label, problem.measure, level)


def _errors(found: Sequence[Problem]) -> Part:
    lengths = sorted({n for problem in found for learner in problem.learners for n in learner.errors})
    rows: list[list[Value]] = [
        [problem.label, learner.name, *(geometric(learner.errors, n) for n in lengths)]
        for problem in found
        for learner in problem.learners
    ]
    caption = (
        f"The estimated {listing((problem.measure for problem in found), 'or')}. These intervals, like the bands, "
        "include how the seeds differ in difficulty, which cancels in a ratio."
    )
    return table("errors", ("problem", "learner", *(f"N = {n:.0f}" for n in lengths)), rows, caption)


ANALYSIS = Analysis(answer, "a drawn target or a table")
