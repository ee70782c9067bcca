"""A run's two answers: what is known of the future risk, and what the checks found."""

from dataclasses import dataclass
from statistics import median

from markovgen.common.text import count, joined
from markovgen.pages.numbers import confidence, number, rounded
from markovgen.pages.parts import Tone
from markovgen.runs.document import RunDocument
from markovgen.runs.page.summary import Summary, leading, series
from markovgen.runs.records import Verdict

GUARANTEED = ("certified", "proved")
ABOUT_KAPPA = ("transient", "coverage")  # the checks that reject a claimed κ


@dataclass(frozen=True)
class Headline:
    text: str
    tone: Tone


def on_the_risk(document: RunDocument) -> Headline:
    summary = leading(document)
    where = f"At N = {summary.n}"
    if len(titles := list(series(document))) > 1:
        where += f" ({titles[0]})"
    factors = summary.over_risk(lambda row: row.risk_bound)
    if not factors or summary.vacuous:
        return Headline(_without_a_bound(summary, where), "unsure")
    probability = confidence(document.settings.delta)
    largest = number(rounded(max(factors), 3, up=True))
    if len(summary.rows) == 1:
        claim = (
            f"the network has a bound on its future risk that holds with probability {probability}. "
            f"{where}, that bound is {largest} times its training risk."
        )
    else:
        claim = (
            f"each network has its own bound on its future risk, which holds with probability {probability}. "
            f"{where}, the median bound is {number(median(factors))} times the training risk; over "
            f"{count(len(factors), 'network')} it runs from {number(min(factors))} to {largest} times."
        )
    return Headline(f"{_standing(summary)} {claim}", "good" if summary.bound_kind in GUARANTEED else "unsure")


def on_the_checks(document: RunDocument) -> Headline:
    def named(verdict: Verdict) -> list[str]:
        return [check.name for check in document.checks if check.verdict == verdict]

    if failed := named("fail"):
        text = f"Failed: {joined(failed)}."
        assumed = document.settings.assume_kappa
        if assumed is not None and any(name in ABOUT_KAPPA for name in failed):
            text += f" The claim κ = {assumed:g} is rejected."
        return Headline(text, "bad")
    passed = named("pass")
    text = f"Passed: {joined(passed)}. No check failed." if passed else "No check was decisive."
    if unsure := named("inconclusive"):
        text += f" Inconclusive: {joined(unsure)}."
    if vacuous := named("vacuous"):
        text += f" Vacuous, with no chance to fail: {joined(vacuous)}."
    return Headline(text, "good" if passed else "unsure")


def _standing(summary: Summary) -> str:
    if summary.bound_kind in GUARANTEED:
        return f"{summary.bound_kind.capitalize()}:"
    if summary.kind(lambda row: row.norm_kind) == "estimated":
        return "Not guaranteed, as the loss's norm is only estimated. If that estimate is right, then"
    return f"If the process's {summary.bound_kind} constants hold, then"


def _without_a_bound(summary: Summary, where: str) -> str:
    text = (
        f"{where}, the future risk is {number(summary.future_risk)}, against {number(summary.training_risk)} in "
        f"training (medians over {count(len(summary.rows), 'network')})."
    )
    if summary.vacuous:
        text += " The bound on it is vacuous."
    return text
