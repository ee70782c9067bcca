"""A run's answers: what each certificate says of the future risk, and what the checks found."""

from dataclasses import dataclass
from statistics import median

from markovgen.certificates.held_out.bounded import CHANGE_WORDS
from markovgen.certificates.held_out.certificate import STANDINGS
from markovgen.common.text import count, joined
from markovgen.pages.numbers import confidence, number, rounded
from markovgen.pages.parts import Tone
from markovgen.runs.document import RunDocument
from markovgen.runs.page.summary import Summary, leading, series
from markovgen.runs.records import Verdict

GUARANTEED = ("certified", "proved")
ABOUT_KAPPA = ("transient", "coverage")  # the checks that reject a claimed κ
TRAINING_LEADS_UP_TO = 2  # inputs. With more, the certificate from the training risk is often vacuous


@dataclass(frozen=True)
class Headline:
    text: str
    tone: Tone


def on_the_risk(document: RunDocument) -> list[Headline]:
    """First the certificate that leads, and then the other if it says something."""
    summary = leading(document)
    where = f"N = {summary.n}"
    if len(titles := list(series(document))) > 1:
        where += f" ({titles[0]})"
    probability = confidence(document.settings.delta)
    from_training = _from_training(summary, where, probability)
    held_out = _from_held_out(summary, where, probability)
    first, second = (from_training, held_out) if _training_leads(document, summary) else (held_out, from_training)
    answers = [first or Headline(_without_a_bound(document, summary, where), "unsure")]
    if second:
        answers.append(Headline(f"A second bound, with its own chance of failure. {second.text}", second.tone))
    return answers


def _training_leads(document: RunDocument, summary: Summary) -> bool:
    """This rests on the settings alone. To lead with the lower bound would be to spend δ twice."""
    enclosed = summary.kind(lambda row: row.norm_kind) == "certified"
    return (enclosed and document.inputs <= TRAINING_LEADS_UP_TO) or summary.held_out_bound is None


def _from_training(summary: Summary, where: str, probability: str) -> Headline | None:
    factors = summary.over_risk(lambda row: row.risk_bound)
    if not factors or summary.vacuous:
        return None
    kind = summary.bound_kind
    if kind in GUARANTEED:
        standing = f"{kind.capitalize()}:"
    elif summary.kind(lambda row: row.norm_kind) == "estimated":
        standing = "Not guaranteed, as the loss's norm is only estimated. If that estimate is right, then"
    else:
        standing = f"If the process's {kind} constants hold, then"
    claim = _claim(summary, "from its training states alone", probability)
    text = f"{standing} {claim} At {where}, {_spread(factors, 'training risk')}"
    return Headline(text, "good" if kind in GUARANTEED else "unsure")


def _from_held_out(summary: Summary, where: str, probability: str) -> Headline | None:
    bounds = summary.values(lambda row: row.held_out_bound)
    if not bounds or summary.held_out_vacuous:
        return None
    kind = summary.held_out_kind
    claim = _claim(summary, "from a held-out stretch", probability)
    factors = [
        row.held_out_bound / row.held_out_risk for row in summary.rows if row.held_out_bound and row.held_out_risk
    ]
    size = (
        _spread(factors, "held-out risk")
        if len(factors) == len(bounds)
        else f"the largest bound is {_up(max(bounds))}."
    )
    text = f"{STANDINGS[kind]} {claim} At {where}, with the next {summary.held_out_states} states held out, {size}"
    changes = {row.held_out_change for row in summary.rows}
    for change, words in CHANGE_WORDS.items():
        if change in changes:
            text += f" {'The' if len(changes - {None}) == 1 else 'For some, the'} bound is for {words}."
    return Headline(text, "good" if kind in GUARANTEED else "unsure")


def _claim(summary: Summary, source: str, probability: str) -> str:
    whose = "the network has a" if len(summary.rows) == 1 else "each network has its own"
    return f"{whose} bound on its future risk, {source}, which holds with probability {probability}."


def _spread(factors: list[float], risk: str) -> str:
    if len(factors) == 1:
        return f"that bound is {_up(factors[0])} times its {risk}."
    return (
        f"the median bound is {number(median(factors))} times the {risk}; over {count(len(factors), 'network')} it "
        f"runs from {number(min(factors))} to {_up(max(factors))} times."
    )


def _up(value: float) -> str:
    return number(rounded(value, 3, up=True))


def on_the_checks(document: RunDocument) -> Headline:
    def named(verdict: Verdict) -> list[str]:
        return [check.name for check in document.checks if check.verdict == verdict]

    if failed := named("fail"):
        text = f"Failed: {joined(failed)}."
        assumed = document.settings.assume_kappa
        if assumed is not None and any(name in ABOUT_KAPPA for name in failed):
            text += f" The claim κ = {assumed:g} is rejected."
        elif document.process.own and any("assumed" in (row.bound_kind, row.held_out_kind) for row in document.rows):
            text += " Do not rely on the assumed bounds."
        return Headline(text, "bad")
    passed = named("pass")
    text = f"Passed: {joined(passed)}. No check failed." if passed else "No check was decisive."
    if unsure := named("inconclusive"):
        text += f" Inconclusive: {joined(unsure)}."
    if vacuous := named("vacuous"):
        text += f" Vacuous, with no chance to fail: {joined(vacuous)}."
    return Headline(text, "good" if passed else "unsure")


def _without_a_bound(document: RunDocument, summary: Summary, where: str) -> str:
    text = (
        f"At {where}, the future risk is {number(summary.future_risk)}, against {number(summary.training_risk)} in "
        f"training (medians over {count(len(summary.rows), 'network')})."
    )
    if not _training_leads(document, summary):
        text += " The held-out bound on it is vacuous."
    elif summary.vacuous:
        text += " The bound on it from the training risk is vacuous."
    return text
