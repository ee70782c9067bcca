"""Whether a learner becomes invariant under a group that it was not told of."""

from collections.abc import Sequence

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, table
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import DEEP, FLAT, LearningProblem, learning_problems, the
from markovgen.findings.composition.seeds import (
    HIGHER,
    LOWER,
    Contest,
    at_the_largest_n,
    first_against_the_rest,
    geometric_mean,
    mean,
    method,
)
from markovgen.findings.pool import Pool
from markovgen.findings.words import capital, listing, none_or, part_of, span
from markovgen.pages.parts import Badge, Figures, Part, Table, Value, shown

PREDICTED = (
    "A deep network can learn any symmetry whose invariants are smooth. A shallow network can learn only "
    "translations, and a kernel learns none."
)
INVARIANCE = "invariance_error"
MEANING = (
    "The invariance error is the root mean square change of the output under a random element of the group, divided by "
    "that between two independent inputs. It is 0 for an invariant function, and about 1 for one that ignores the "
    "group. Any accurate learner is nearly invariant, so a small value does not show how the symmetry was learnt."
)


def answer(pool: Pool) -> Answer | None:
    problems = [each for each in learning_problems(pool) if not each.learners[0].logs(INVARIANCE).empty]
    if not problems:
        return None
    contests = first_against_the_rest(problems, INVARIANCE)
    verdict, headline = _conclusion(problems, contests)
    findings = [_finding(problem) for problem in problems]
    parts: list[Part] = [_figures(problems), _table(problems, contests)]
    return Answer("Learning a symmetry", PREDICTED, verdict, headline, findings, parts)


def _is_claimed(contest: Contest) -> bool:
    """Whether the paper expects the first learner to be the more invariant."""
    group = contest.problem.setup.settings.target_param["group"]
    if contest.second.model == "shallow" and group == "translation":
        return False
    return contest.first.model in DEEP and contest.second.model in FLAT


def _conclusion(problems: Sequence[LearningProblem], contests: Sequence[Contest]) -> tuple[Badge, str]:
    claimed = [each for each in contests if _is_claimed(each)]
    if not claimed:
        errors = [at_the_largest_n(problem.learners[0].logs(INVARIANCE)) for problem in problems]
        return INCONCLUSIVE, f"At the largest N the invariance error is {span(errors)}, with no baseline to judge by."
    lower = sum(each.verdict == LOWER for each in claimed)
    higher = sum(each.verdict == HIGHER for each in claimed)
    headline = (
        f"{capital(the(claimed[0].first.name))} is nearer to invariant than a baseline in "
        f"{part_of(lower, len(claimed), 'comparison')} where the paper expects it, and farther in {none_or(higher)}."
    )
    if higher:
        return DISAGREES, headline
    verdict = AGREES if lower == len(claimed) else INCONCLUSIVE
    return verdict, headline


def _finding(problem: LearningProblem) -> str:
    errors = []
    for learner in problem.learners:
        logs = learner.logs(INVARIANCE)
        if not logs.empty:
            errors.append(f"{shown(at_the_largest_n(logs))} for {the(learner.name)}")
    finding = f"On {problem.label}, the invariance error at the largest N is {listing(errors)}."
    first = problem.learners[0]
    logs = first.logs(INVARIANCE)
    change = mean(logs.iloc[:, -1] - logs.iloc[:, 0]) if len(logs.columns) > 1 else None
    if change:
        finding += f" For {the(first.name)} that is {shown(change.exp)} times its value at N = {logs.columns[0]:.0f}."
    return finding


def _figures(problems: Sequence[LearningProblem]) -> Figures:
    drawn, omission = some_of(problems)
    panels = []
    for problem in drawn:
        curves = [Curve(each.name, each.logs(INVARIANCE), style(problem, each)) for each in problem.learners]
        panels.append(against_n(f"invariance-{problem.label}", curves, problem.label, "invariance error"))
    return Figures(panels, MEANING + omission)


def _table(problems: Sequence[LearningProblem], contests: Sequence[Contest]) -> Table:
    against = {each.second: each for each in contests}
    rows: list[list[Value]] = []
    for problem in problems:
        for learner in problem.learners:
            n = learner.log_errors.columns.max()
            invariance = geometric_mean(learner.logs(INVARIANCE), n)
            relative_loss = geometric_mean(learner.log_errors - learner.logs("constant_risk"), n)
            contest = against.get(learner)
            outcome = (contest.ratio, contest.verdict) if contest else (None, None)
            rows.append([problem.label, learner.name, int(n), invariance, relative_loss, *outcome])
    columns = ("problem", "learner", "N", "invariance error", "loss / a constant's", "the first's / this", "verdict")
    caption = (
        "Estimates. The last ratio is the invariance error of a problem's first learner, divided by that of the row's. "
        f"{method(problems)}"
    )
    return table("invariance", columns, rows, caption)


ANALYSIS = Analysis(answer, "a symmetric target")
