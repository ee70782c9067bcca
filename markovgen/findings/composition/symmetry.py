"""Whether a learner becomes invariant under a group that it was not told of."""

import math
from collections.abc import Sequence

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, listing, part_of, span, table
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import DEEP, FLAT, Problem, capital, problems, the
from markovgen.findings.composition.seeds import HIGHER, LOWER, Contest, contest, geometric, mean, method
from markovgen.findings.evidence import Evidence
from markovgen.pages.parts import Badge, Figures, Part, Value, shown

PREDICTED = (
    "A deep network can learn any symmetry whose invariants are smooth. A shallow network can learn only "
    "translations, and a kernel learns none."
)
FIELD = "invariance_error"
MEANING = (
    "The invariance error is the root mean square change of the output under a random element of the group, over that "
    "between two independent inputs: 0 for an invariant function, and about 1 for one that ignores the group. Any "
    "accurate learner is nearly invariant, so it is no evidence of how the symmetry was learnt."
)


def answer(evidence: Evidence) -> Answer | None:
    if not (found := [problem for problem in problems(evidence) if not problem.learners[0].logs(FIELD).empty]):
        return None
    contests = [
        each
        for problem in found
        for rival in problem.learners[1:]
        if (each := contest(problem, problem.learners[0], rival, FIELD))
    ]
    drawn, words = some_of(found)
    panels = [
        against_n(
            f"invariance-{problem.label}",
            [Curve(each.name, each.logs(FIELD), style(problem, each)) for each in problem.learners],
            problem.label,
            "invariance error",
        )
        for problem in drawn
    ]
    blocks: list[Part] = [Figures(panels, MEANING + words), _table(found, contests)]
    return Answer("Learning a symmetry", PREDICTED, *_conclusion(found, contests), list(map(_finding, found)), blocks)


def _conclusion(found: Sequence[Problem], contests: Sequence[Contest]) -> tuple[Badge, str]:
    def claimed(each: Contest) -> bool:
        easy = each.second.model == "shallow" and each.problem.setup.settings["target_param"]["group"] == "translation"
        return each.first.model in DEEP and each.second.model in FLAT and not easy

    if not (tested := list(filter(claimed, contests))):
        errors = (math.exp(each.logs(FIELD).iloc[:, -1].mean()) for each in (p.learners[0] for p in found))
        return INCONCLUSIVE, f"At the largest N the invariance error is {span(errors)}, with no baseline to judge by."
    lower, higher = (sum(each.verdict == side for each in tested) for side in (LOWER, HIGHER))
    headline = (
        f"{capital(the(tested[0].first.name))} is nearer to invariant than a baseline in "
        f"{part_of(lower, len(tested), 'comparison')} where the paper expects it, and farther in {higher or 'none'}."
    )
    return DISAGREES if higher else AGREES if lower == len(tested) else INCONCLUSIVE, headline


def _finding(problem: Problem) -> str:
    logs = {each.name: found for each in problem.learners if not (found := each.logs(FIELD)).empty}
    errors = [f"{shown(math.exp(each.iloc[:, -1].mean()))} for {the(name)}" for name, each in logs.items()]
    sentence = f"On {problem.label}, the invariance error at the largest N is {listing(errors)}."
    first = next(iter(logs.values()))
    if first.shape[1] > 1 and (change := mean(first.iloc[:, -1] - first.iloc[:, 0])):
        sentence += f" The first is {shown(change.exp)} times what it was at N = {first.columns[0]:.0f}."
    return sentence


def _table(found: Sequence[Problem], contests: Sequence[Contest]) -> Part:
    against = {each.second: each for each in contests}
    rows: list[list[Value]] = []
    for problem in found:
        for learner in problem.learners:
            n, rival = learner.errors.columns.max(), against.get(learner)
            own = geometric(learner.logs(FIELD), n), geometric(learner.errors - learner.logs("constant_risk"), n)
            versus = (rival.ratio.exp, rival.verdict) if rival else (None, None)
            rows.append([problem.label, learner.name, int(n), *own, *versus])
    columns = ("problem", "learner", "N", "invariance error", "loss / a constant's", "the first's / this", "verdict")
    caption = (
        f"Estimates. The last ratio is of invariance errors, with a problem's first learner on top. {method(found)}"
    )
    return table("invariance", columns, rows, caption)


ANALYSIS = Analysis(answer, "a symmetric target")
