"""What each test found, in plain words."""

from collections.abc import Callable
from typing import Any

from markovgen.audits.diagnostics.assumptions import Assumption
from markovgen.audits.page.words import change, number

Label = Callable[[int], str]


def finding(test: Assumption, label: Label, several: bool) -> str:
    """One sentence. `several` says that the series has more than one column."""
    of_losses, facts = test.on == "losses", test.facts
    it = "The held-out loss" if of_losses else f"Column “{test.column}”" if several else "The series"
    if test.name == "range" and facts:
        return _range(facts, "" if not several or of_losses else f" of “{test.column}”", of_losses)
    if test.p is None:
        return "Not tested: the data are too few, or have no noise."
    if test.name == "order":
        return _order(test, it)
    if test.verdict != "fail":
        nothing = {"trend": "trend", "seasonality": "cycle of a fixed period", "break": "shift in level"}
        return f"No {nothing.get(test.name, 'change in variance')} beyond chance."
    if test.name == "trend":
        way = "rises" if facts["rise"] > 0 else "falls"
        return f"{it} has a trend: a straight line through it {way} by {number(abs(facts['rise']))} from start to end."
    if test.name == "seasonality":
        share = f", which holds {facts['share']:.0%} of its variance about a straight line" * (facts["share"] >= 0.01)
        return f"{it} has a cycle of about {number(facts['period'])} steps{'' if of_losses else share}."
    if test.name == "break":
        levels = f"from {number(facts['before'])} before to {number(facts['after'])} after"
        return f"{it} changes level around {label(facts['row'])}: its mean goes {levels}."
    if of_losses:
        return f"{it} becomes {'more' if facts['ratio'] > 1 else 'less'} erratic around {label(facts['row'])}."
    return (
        f"{it} changes variance around {label(facts['row'])}: "
        f"after that, the variance of its one-step surprises is {change(facts['ratio'])}."
    )


def _range(facts: dict[str, Any], whose: str, of_losses: bool) -> str:
    kind, past = ("latest losses", "the earlier ones") if of_losses else (f"held-out values{whose}", "training")
    seen = f"the range of {past}, {number(facts['seen'][0])} to {number(facts['seen'][1])}"
    if not facts["outside"]:
        return f"All {facts['of']:,} {kind} lie inside {seen}."
    lie = "lies" if facts["outside"] == 1 else "lie"
    (low, high), (least, most) = facts["seen"], facts["later"]
    furthest = number(least if low - least > most - high else most)
    return f"{facts['outside']:,} of the {facts['of']:,} {kind} {lie} outside {seen}, as far out as {furthest}."


def _order(test: Assumption, it: str) -> str:
    window, order = test.facts["window"], test.facts["order"]
    steps = "step" if (order or window) == 1 else f"{order or window} steps"
    if test.verdict != "fail":
        return (
            f"No sign of memory beyond the last {steps}."
            if order
            else f"A weak sign of memory beyond the last {steps}."
        )
    if test.on == "losses":
        return f"{it} remembers more than its last step. The range allows for that."
    if test.facts["through_spread"]:
        return f"{it} has calm and wild spells that the last {steps} cannot foretell."
    return f"{it} remembers more than the last {steps}; a longer --window may forecast better."
