"""One network under weight decay, the complexity R, and the product of F1 norms."""

from collections.abc import Mapping, Sequence

from markovgen.findings.answer import MEASURED, Analysis, Answer, table
from markovgen.findings.composition.drawing import Curve, against_n, some_of, style
from markovgen.findings.composition.learners import LearningProblem, TrainedLearner, learning_problems
from markovgen.findings.composition.seeds import HIGHER, LOWER, contest, geometric_mean, mean_slope, method
from markovgen.findings.pool import Pool
from markovgen.findings.words import none_or, part_of
from markovgen.pages.parts import Figures, Part, Table, Value, shown

PREDICTED = (
    "Theorem 5 gives a rate for the network that minimises the training loss plus a penalty: either the complexity R "
    "or the product of the blocks' F1 norms. The rate for R is at least as good. The theorem says nothing of weight "
    "decay, which the paper's own experiments use."
)
MEASURES = {"error": "error", "complexity": "R", "f1_product": "product of F1 norms"}
Rivals = Mapping[LearningProblem, Sequence[TrainedLearner]]


def answer(pool: Pool) -> Answer | None:
    rivals = {problem: _rivals(problem) for problem in learning_problems(pool)}
    rivals = {problem: learners for problem, learners in rivals.items() if learners}
    findings = []
    on_errors = []
    on_complexities = []
    for problem, (baseline, *others) in rivals.items():
        for other in others:
            error = contest(problem, other, baseline, "error")
            complexity = contest(problem, other, baseline, "complexity")
            product = contest(problem, other, baseline, "f1_product")
            if not (error and complexity and product):
                continue
            on_errors.append(error.verdict)
            on_complexities.append(complexity.verdict)
            findings.append(
                f"On {problem.label} at N = {error.n:,}, {_recipe(other)} has {shown(error.ratio)} times the error of "
                f"{_recipe(baseline)}, {shown(complexity.ratio)} times its R, and {shown(product.ratio)} times its "
                "product of F1 norms."
            )
    if not findings:
        return None
    baseline = next(iter(rivals.values()))[0]
    headline = (
        f"Compared with {_recipe(baseline)}, another way of training lowers the error in "
        f"{part_of(on_errors.count(LOWER), len(on_errors), 'comparison')} and raises it in "
        f"{none_or(on_errors.count(HIGHER))}. It lowers the complexity R in {none_or(on_complexities.count(LOWER))} "
        f"and raises it in {none_or(on_complexities.count(HIGHER))}."
    )
    parts: list[Part] = [_figures(rivals), _table(rivals)]
    return Answer("Regularisers and schedules", PREDICTED, MEASURED, headline, findings, parts)


def _rivals(problem: LearningProblem) -> list[TrainedLearner]:
    """The first model's learners, if they differ in regulariser or schedule. Weight decay leads."""
    learners = [each for each in problem.learners if each.model == problem.learners[0].model]
    learners.sort(key=lambda each: each.setup.settings.regulariser != "weight-decay")
    recipes = {(each.setup.settings.regulariser, each.setup.settings.schedule) for each in learners}
    return learners if len(recipes) > 1 else []


def _recipe(learner: TrainedLearner) -> str:
    """As in "weight-decay (cosine)"."""
    first, _, rest = learner.variant.partition(", ")
    return f"{first} ({rest})" if rest else first


def _promised_slope(problem: LearningProblem, learner: TrainedLearner) -> Value:
    """Theorem 5's. It is None where the theorem does not apply, and "none" where it promises no fall."""
    if not (problem.drawn and problem.independent):
        return None
    rates = {"complexity": problem.predicted.penalty_r, "f1-product": problem.predicted.penalty_f1}
    rate = rates.get(learner.setup.settings.regulariser)
    if rate is None:
        return None
    return -rate if rate > 0 else "none"


def _table(rivals: Rivals) -> Table:
    rows: list[list[Value]] = []
    for problem, learners in rivals.items():
        for each in learners:
            n = each.log_errors.columns.max()
            sizes = [geometric_mean(each.logs(measure), n) for measure in MEASURES]
            slope = mean_slope(each.log_errors)
            fitted = slope.entry if slope else None
            rows.append([problem.label, _recipe(each), *sizes, fitted, _promised_slope(problem, each)])
    columns = ("problem", "recipe", *MEASURES.values(), "slope", "Theorem 5's")
    caption = (
        "Errors and norms are at the largest N, and slopes are over all N. Errors and slopes are estimated, and the "
        f"norms are upper bounds. {method(rivals)}"
    )
    return table("regularisers", columns, rows, caption)


def _figures(rivals: Rivals) -> Figures:
    drawn, omission = some_of(list(rivals))
    panels = []
    for problem in drawn:
        for measure, ylabel in (("error", problem.measure), ("complexity", "proved upper bound on R")):
            curves = [Curve(_recipe(each), each.logs(measure), style(problem, each)) for each in rivals[problem]]
            panels.append(against_n(f"regularisers-{measure}-{problem.label}", curves, problem.label, ylabel))
    return Figures(panels, omission)


ANALYSIS = Analysis(answer, "one ReLU network under two regularisers or schedules")
