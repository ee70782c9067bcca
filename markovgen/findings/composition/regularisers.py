"""One network under weight decay, the complexity R, and the product of F1 norms."""

from collections.abc import Mapping, Sequence
from typing import Any

from markovgen.findings.answer import Analysis, Answer, part_of, table
from markovgen.findings.composition.curves import MEASURED
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import Learner, Problem, problems
from markovgen.findings.composition.seeds import HIGHER, LOWER, contest, geometric, mean, method, slopes_by_unit
from markovgen.findings.evidence import Evidence
from markovgen.pages.parts import Figures, Part, Value, shown

PREDICTED = (
    "Theorem 5 gives a rate to the global minimum under either the complexity R or the product of F1 norms, and the "
    "first rate is never the worse. It says nothing of weight decay, which the paper's own experiments use."
)
RATES = {"complexity": "penalty_r", "f1-product": "penalty_f1"}
FIELDS = {"error": "error", "complexity": "R", "f1_product": "product of F1 norms"}


def answer(evidence: Evidence) -> Answer | None:
    found = {problem: some for problem in problems(evidence) if (some := _rivals(problem))}
    if not found:
        return None
    findings, errors, sizes = [], [], []
    for problem, (first, *others) in found.items():
        for other in others:
            error, *norms = (contest(problem, other, first, field) for field in FIELDS)
            if error and norms[0] and norms[1]:
                errors.append(error.verdict)
                sizes.append(norms[0].verdict)
                findings.append(
                    f"On {problem.label} at N = {error.n:,}, {_recipe(other)} has {shown(error.ratio.exp)} times the "
                    f"error of {_recipe(first)}, {shown(norms[0].ratio.exp)} times its R, and "
                    f"{shown(norms[1].ratio.exp)} times its product of F1 norms."
                )
    if not errors:
        return None
    headline = (
        f"Against {_recipe(next(iter(found.values()))[0])}, the error is lower in "
        f"{part_of(errors.count(LOWER), len(errors), 'comparison')} and higher in {errors.count(HIGHER) or 'none'}; "
        f"R is lower in {sizes.count(LOWER) or 'none'} and higher in {sizes.count(HIGHER) or 'none'}."
    )
    drawn, words = some_of(list(found))
    panels = [
        against_n(
            f"regularisers-{field}-{problem.label}",
            [Curve(_recipe(each), each.logs(field), style(problem, each)) for each in found[problem]],
            problem.label,
            ylabel,
        )
        for problem in drawn
        for field, ylabel in (("error", problem.measure), ("complexity", "R, a proved upper end"))
    ]
    blocks = Figures(panels, words), _table(found)
    return Answer("Regularisers and schedules", PREDICTED, MEASURED, headline, findings, blocks)


def _rivals(problem: Problem) -> list[Learner]:
    """The first model's learners, if they differ in regulariser or schedule. Weight decay leads."""
    some = [each for each in problem.learners if each.model == problem.learners[0].model]
    some.sort(key=lambda each: _setting(each, "regulariser") != "weight-decay")
    return some if len({(_setting(each, "regulariser"), _setting(each, "schedule")) for each in some}) > 1 else []


def _setting(learner: Learner, name: str) -> Any:
    return learner.setup.settings.get(name)


def _recipe(learner: Learner) -> str:
    """Its name without the model's."""
    first, _, rest = learner.name.partition(", ")[2].partition(", ")
    return f"{first} ({rest})" if rest else first


def _table(found: Mapping[Problem, Sequence[Learner]]) -> Part:
    rows: list[list[Value]] = []
    for problem, learners in found.items():
        for each in learners:
            n, slope = each.errors.columns.max(), mean(slopes_by_unit(each.errors))
            rate = problem.predicted.get(RATES.get(_setting(each, "regulariser"), "")) if problem.independent else None
            promised = None if rate is None else -rate if rate > 0 else "none"
            sizes = [geometric(each.logs(field), n) for field in FIELDS]
            rows.append([problem.label, _recipe(each), *sizes, slope.entry if slope else None, promised])
    columns = ("problem", "recipe", *FIELDS.values(), "slope", "Theorem 5's")
    caption = f"At the largest N. Errors and slopes are estimated, and the norms are upper ends. {method(found)}"
    return table("regularisers", columns, rows, caption)


ANALYSIS = Analysis(answer, "one ReLU network under two regularisers or schedules")
