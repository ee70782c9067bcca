"""Learning curves, and whether the accordion net's lies below the others'. Figure 1 of the paper."""

from collections import defaultdict
from collections.abc import Sequence

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, MEASURED, Analysis, Answer, table
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import DEEP, FLAT, LearningProblem, learning_problems, the
from markovgen.findings.composition.seeds import (
    HIGHER,
    LOWER,
    Contest,
    at_the_largest_n,
    first_against_the_rest,
    geometric_mean,
    method,
)
from markovgen.findings.pool import Pool
from markovgen.findings.words import capital, listing, part_of, span
from markovgen.pages.parts import Badge, Figures, Panel, Part, Table, Value, shown

PREDICTED = (
    "Where the inner function is smooth, a deep network can learn a composition that a shallow network or a kernel "
    "cannot. The paper does not say which deep network is best, nor which learner is best on a table of real data."
)
NOTATION = (
    "A drawn target is named by its dimensions, as inputs → middle → outputs, and by the smoothness ν of each layer "
    "or by its symmetry."
)
MOST_QUOTED = 3


def answer(pool: Pool) -> Answer | None:
    problems = learning_problems(pool)
    if not problems:
        return None
    contests = first_against_the_rest(problems, "error")
    drawn, omission = some_of(problems)
    caption = f"The error on examples not seen in training.{omission}"
    if any(problem.drawn for problem in problems):
        caption += f" {NOTATION}"
    parts: list[Part] = [Figures([_panel(problem) for problem in drawn], caption)]
    if contests:
        parts.append(_ratio_table(problems, contests))
    parts.append(_error_table(problems))
    verdict, headline = _conclusion(problems, contests)
    findings = [*_findings(contests), *_nothing_learnt(problems)]
    return Answer("Learning curves", PREDICTED, verdict, headline, findings, parts)


def _by_pair(contests: Sequence[Contest]) -> dict[tuple[str, str], list[Contest]]:
    pairs = defaultdict(list)
    for each in contests:
        pairs[the(each.first.name), the(each.second.name)].append(each)
    return pairs


def _conclusion(problems: Sequence[LearningProblem], contests: Sequence[Contest]) -> tuple[Badge, str]:
    if not contests:
        errors = [at_the_largest_n(learner.log_errors) for problem in problems for learner in problem.learners]
        return MEASURED, f"At the largest N the {problems[0].measure} is {span(errors)}."
    claimed = [each for each in contests if _is_claimed(each)]
    if not claimed:
        return MEASURED, _headline(contests)
    # Where the first layer is the hardest, the paper gives a deep network no better a rate.
    verdicts = {each.verdict for each in claimed if each.problem.predicted.hardest_layer != 1}
    if HIGHER in verdicts:
        return DISAGREES, _headline(claimed)
    verdict = AGREES if verdicts == {LOWER} else INCONCLUSIVE
    return verdict, _headline(claimed)


def _is_claimed(contest: Contest) -> bool:
    """Whether it is of the kind that the paper speaks of."""
    return contest.problem.drawn and contest.first.model in DEEP and contest.second.model in FLAT


def _headline(contests: Sequence[Contest]) -> str:
    outcomes = defaultdict(list)
    for (first, second), some in _by_pair(contests).items():
        outcomes[first].append(_outcome(second, some))
    clauses = [f"{first} {', and '.join(words)}" for first, words in outcomes.items()]
    lengths = {each.n for each in contests}
    where = f"N = {min(lengths):,}" if len(lengths) == 1 else "the largest N"
    return f"At {where} {'; '.join(clauses)}."


def _outcome(rival: str, contests: Sequence[Contest]) -> str:
    wins = sum(each.verdict == LOWER for each in contests)
    losses = sum(each.verdict == HIGHER for each in contests)
    if wins and losses:
        return f"beats {rival} on {part_of(wins, len(contests), 'problem')} (and loses on {losses})"
    if wins:
        return f"beats {rival} on {part_of(wins, len(contests), 'problem')}"
    if losses:
        return f"loses to {rival} on {part_of(losses, len(contests), 'problem')}"
    return f"cannot be told from {rival}"


def _findings(contests: Sequence[Contest]) -> list[str]:
    pairs = _by_pair(contests)
    baselines_first = sorted(pairs, key=lambda pair: pairs[pair][0].second.model in DEEP)
    return [_finding(first, second, pairs[first, second]) for first, second in baselines_first]


def _finding(first: str, second: str, contests: Sequence[Contest]) -> str:
    def quote(contest: Contest) -> str:
        return f"{shown(contest.ratio)} on {contest.problem.label}"

    opening = capital(f"{first}'s error divided by that of {second} is")
    if len(contests) <= MOST_QUOTED:
        return f"{opening} {'; '.join(map(quote, contests))}."
    ordered = sorted(contests, key=lambda each: each.log_ratio.value)
    finding = f"{opening} from {quote(ordered[0])} to {quote(ordered[-1])}."
    lost = [each.problem.label for each in contests if each.verdict == HIGHER]
    if lost:
        finding += f" The ratio is significantly above 1 on {listing(lost)}."
    return finding


def _nothing_learnt(problems: Sequence[LearningProblem]) -> list[str]:
    names = [
        f"{the(learner.name)} on {problem.label}"
        for problem in problems
        for learner in problem.learners
        if learner.no_better_than_a_constant.iloc[-1]
    ]
    return [f"No better than a constant at the largest N: {listing(names)}."] if names else []


def _panel(problem: LearningProblem) -> Panel:
    curves = [Curve(each.name, each.log_errors, style(problem, each)) for each in problem.learners]
    constant = problem.learners[0].logs("constant_risk")
    level = None if constant.empty else ("a constant", at_the_largest_n(constant))
    return against_n(f"learning-curve-{problem.label}", curves, problem.label, problem.measure, level)


def _ratio_table(problems: Sequence[LearningProblem], contests: Sequence[Contest]) -> Table:
    rows: list[list[Value]] = [
        [each.problem.label, each.second.name, each.n, each.log_ratio.count, each.ratio, each.verdict]
        for each in contests
    ]
    firsts = listing((the(each.first.name) for each in contests), "or")
    caption = f"The error of {firsts} divided by each rival's, on the same data. {method(problems)}"
    return table("error-ratios", ("problem", "against", "N", "seeds", "ratio of errors", "verdict"), rows, caption)


def _error_table(problems: Sequence[LearningProblem]) -> Table:
    lengths = sorted({n for problem in problems for learner in problem.learners for n in learner.log_errors})
    rows: list[list[Value]] = []
    for problem in problems:
        for learner in problem.learners:
            errors = [geometric_mean(learner.log_errors, n) for n in lengths]
            rows.append([problem.label, learner.name, *errors])
    caption = (
        f"The estimated {listing((problem.measure for problem in problems), 'or')}. Some seeds draw harder problems "
        "than others. That widens these intervals and the figures' bands, but cancels in a ratio of two errors."
    )
    return table("errors", ("problem", "learner", *(f"N = {n:.0f}" for n in lengths)), rows, caption)


ANALYSIS = Analysis(answer, "a drawn target or a table")
