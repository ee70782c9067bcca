"""What the tests and the backtests found. It explains an audit's verdict, and does not decide it."""

from collections.abc import Mapping

from markovgen.audits.diagnosis import Diagnosis
from markovgen.audits.diagnostics.assumptions import AssumptionTest
from markovgen.audits.diagnostics.backtest import Backtest
from markovgen.audits.findings import finding
from markovgen.audits.records import BreakFacts, RangeFacts, SeasonFacts, TrendFacts, VarianceFacts
from markovgen.audits.subject import Subject

WANDERING_KAPPA = 0.97
WANDERING_P = 0.05
BACKTEST_LEVEL = 0.01
SLIGHT_SHARE = 0.02  # of the series' variance. A change that explains less is only listed among the tests
SLIGHT_RATIO = 1.25  # of two variances


def cautions(
    subject: Subject,
    transform: str,
    diagnosis: Diagnosis,
    backtests: Mapping[str, Backtest],
    first_held_out: int,
    horizon: int,
) -> list[str]:
    several = len(subject.names) > 1
    trained_here = subject.predictions is None and subject.losses is None
    lines = []
    for name, column in zip(subject.names, diagnosis.columns, strict=True):
        memory = column.memory
        if memory.unit_root_p >= WANDERING_P and memory.kappa.value >= WANDERING_KAPPA:
            it = f"Column “{name}”" if several else "The series"
            if column.season_removed:
                it += ", apart from its season,"
            line = f"{it} shows no sign of returning to a level: κ is about {memory.kappa.value:.3f}."
            if transform == "none" and trained_here:
                line += " A model may do better on its changes, with --transform difference or log-return."
            lines.append(line)
    for test in _notable_failures(diagnosis):
        if test.name == "order" and not trained_here:  # it is about a window that was not used
            continue
        line = finding(test, subject.reading.label, several)
        if isinstance(test.facts, BreakFacts | VarianceFacts) and test.facts.row <= first_held_out:
            line += " The held-out steps all come after that."
        if isinstance(test.facts, SeasonFacts) and test.on == "losses" and horizon < test.facts.period:
            line += " The horizon is shorter, so the range is right only on average over that cycle."
        lines.append(line)
    for name, tried in backtests.items():
        if tried.p < BACKTEST_LEVEL:
            lines.append(
                f"Tried on the past with {name}, the range held only {tried.held} of {len(tried.trials)} times."
            )
    return lines


def has_changed(diagnosis: Diagnosis) -> bool:
    """Whether the tests found a change that is not slight."""
    changes = TrendFacts | BreakFacts | VarianceFacts | RangeFacts
    return any(isinstance(test.facts, changes) for test in _notable_failures(diagnosis))


def _notable_failures(diagnosis: Diagnosis) -> list[AssumptionTest]:
    failed = [test for test in diagnosis.assumptions if test.verdict == "fail"]
    return [test for test in failed if not _is_slight(test) and not _is_the_worse_fit(test, failed)]


def _is_slight(test: AssumptionTest) -> bool:
    if test.on == "losses":
        return test.name == "order"  # the range allows for their memory
    if isinstance(test.facts, VarianceFacts):
        return 1 / SLIGHT_RATIO < test.facts.ratio < SLIGHT_RATIO
    return isinstance(test.facts, TrendFacts | BreakFacts) and test.facts.share < SLIGHT_SHARE


def _is_the_worse_fit(test: AssumptionTest, failed: list[AssumptionTest]) -> bool:
    """A trend looks like a break, and a break like a trend."""
    if not isinstance(test.facts, TrendFacts | BreakFacts):
        return False
    rivals = (other.facts for other in failed if (other.on, other.column) == (test.on, test.column))
    return any(isinstance(facts, TrendFacts | BreakFacts) and facts.share > test.facts.share for facts in rivals)
