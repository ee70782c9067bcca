"""What each test found, in plain words."""

from collections.abc import Callable

from markovgen.audits.diagnostics.assumptions import AssumptionTest
from markovgen.audits.page.words import change, number
from markovgen.audits.records import BreakFacts, OrderFacts, RangeFacts, SeasonFacts, TrendFacts, VarianceFacts

Label = Callable[[int], str]
SOUGHT = {
    "trend": "trend",
    "seasonality": "cycle of a fixed period",
    "break": "shift in level",
    "variance": "change in variance",
}


def finding(test: AssumptionTest, label: Label, several: bool) -> str:
    """One sentence. `several` says that the series has more than one column."""
    facts = test.facts
    if isinstance(facts, RangeFacts):
        return _range(test, facts, several)
    if test.p is None:
        return "Not tested: the data are too few, or have no noise."
    it = _tested(test, several)
    if isinstance(facts, OrderFacts):
        return _order(test, facts, it)
    if test.verdict != "fail":
        return f"No {SOUGHT[test.name]} beyond chance."
    if isinstance(facts, TrendFacts):
        way = "rises" if facts.rise > 0 else "falls"
        return f"{it} has a trend: a straight line through it {way} by {number(abs(facts.rise))} from start to end."
    if isinstance(facts, SeasonFacts):
        cycle = f"{it} has a cycle of about {number(facts.period)} steps"
        if test.on == "series" and facts.share >= 0.01:
            return f"{cycle}, which holds {facts.share:.0%} of its variance about a straight line."
        return f"{cycle}."
    if isinstance(facts, BreakFacts):
        levels = f"from {number(facts.before)} before to {number(facts.after)} after"
        return f"{it} changes level around {label(facts.row)}: its mean goes {levels}."
    assert isinstance(facts, VarianceFacts)
    if test.on == "losses":
        return f"{it} becomes {'more' if facts.ratio > 1 else 'less'} erratic around {label(facts.row)}."
    return (
        f"{it} changes variance around {label(facts.row)}: "
        f"after that, the variance of its one-step surprises is {change(facts.ratio)}."
    )


def _tested(test: AssumptionTest, several: bool) -> str:
    if test.on == "losses":
        return "The held-out loss"
    return f"Column “{test.column}”" if several else "The series"


def _range(test: AssumptionTest, facts: RangeFacts, several: bool) -> str:
    if test.on == "losses":
        later = "latest losses"
        past = "the earlier ones"
    else:
        later = f"held-out values of “{test.column}”" if several else "held-out values"
        past = "training"
    low, high = facts.seen
    seen = f"the range of {past}, {number(low)} to {number(high)}"
    if not facts.outside:
        return f"All {facts.of:,} {later} lie inside {seen}."
    lie = "lies" if facts.outside == 1 else "lie"
    least, most = facts.later
    furthest = number(least if low - least > most - high else most)
    return f"{facts.outside:,} of the {facts.of:,} {later} {lie} outside {seen}, as far out as {furthest}."


def _order(test: AssumptionTest, facts: OrderFacts, it: str) -> str:
    length = facts.order or facts.window
    steps = "step" if length == 1 else f"{length} steps"
    if test.verdict != "fail":
        sign = "No sign" if facts.order else "A weak sign"
        return f"{sign} of memory beyond the last {steps}."
    if test.on == "losses":
        return f"{it} remembers more than its last step. The range allows for that."
    if facts.through_spread:
        return f"{it} has calm and wild spells that the last {steps} cannot foretell."
    return f"{it} remembers more than the last {steps}; a longer --window may forecast better."
