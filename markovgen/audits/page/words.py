"""An audit's answer in sentences, for the terminal and the page alike."""

import math

from markovgen.audits.document import AuditDocument
from markovgen.audits.metrics import error_words
from markovgen.audits.records import BacktestRecord, CappedCertificate, MemoryEstimate, ModelRow
from markovgen.common.text import count, joined, spelled_out
from markovgen.pages.numbers import rounded
from markovgen.pages.parts import Value

TRANSFORMS = {"difference": "the differences of ", "log-return": "the log returns of "}
GUIDES = {
    "trust": "Trust: the error seen so far is a good guide.",
    "cannot tell": "Cannot tell whether the error seen so far is a good guide.",
    "do not trust": "Do not trust: the error seen so far is a poor guide.",
}
MODEL_COLUMNS = ("model", "training error", "held-out error", "held-out steps", "range from", "to")
CHANCE_LEVEL = 0.05  # for all of a model's baselines together
MIXING_TIME = (
    "The mixing time is the number of steps in which the series, taken as a Markov chain, forgets any start to within "
    "¼ in total variation. It is your assumption: no data can confirm it, and a series that drifts has none."
)


def number(value: float) -> str:
    """Three digits, without an exponent where a person would write none."""
    if 999.5 <= abs(value) < 1e7:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"


def change(ratio: float) -> str:
    """As in "56% lower" or "12 times higher"."""
    way = "higher" if ratio > 1 else "lower"
    if ratio == math.inf:
        return "infinitely higher"
    if ratio >= 3 or 0 < ratio < 0.01:
        return f"{number(max(ratio, 1 / ratio))} times {way}"
    size = abs(ratio - 1)
    return f"{size:.1%} {way}" if size < 0.0095 else f"{size:.0%} {way}"


def next_steps(horizon: int) -> str:
    return "the next step" if horizon == 1 else f"the next {horizon:,} steps"


def named(model: str) -> str:
    """With its article, if it takes one."""
    return model if model.startswith(("your", "persistence")) or model.endswith("naive") else f"the {model}"


def error_name(document: AuditDocument) -> str:
    settings = document.settings
    if settings.model == "your losses":
        return "mean loss"
    name = error_words(settings.loss)
    has_a_unit = settings.loss in ("squared", "absolute", "rmse", "pinball")
    return f"scaled {name}" if has_a_unit and len(settings.columns) > 1 else name


def headline(document: AuditDocument) -> str:
    ahead = document.range
    error = f"the {error_name(document)} over {next_steps(ahead.horizon)}"
    ends = f"between {number(ahead.lower)} and {number(ahead.upper)} ({100 * ahead.level:g}% range, estimated)"
    if document.outlook is None:  # its verdict said whether the tests supported a range for stationary losses
        return f"{document.verdict.capitalize()}: if the losses are stationary, expect {error} to be {ends}."
    return f"{GUIDES[document.verdict]} Expect {error} to be {ends}."


def winning_baseline(document: AuditDocument) -> str:
    """Empty unless a baseline has the lower error."""
    audited, *baselines = document.models
    best = max(baselines, key=lambda row: row.audited_ratio or 0.0, default=None)
    if best is None or best.audited_ratio is None or best.audited_ratio <= 1:
        return ""
    doubt = baseline_p(best, len(baselines))
    comparison = f"the error of {named(audited.name)} is {change(best.audited_ratio)} than that of {named(best.name)}"
    return f"A baseline does as well: {comparison} ({doubt})." if doubt else f"A baseline wins: {comparison}."


def baseline_p(row: ModelRow, baselines: int) -> str:
    """Empty if the difference is beyond chance."""
    if row.audited_p is None:
        return "too few steps to test"
    return "within chance" if row.audited_p * baselines >= CHANCE_LEVEL else ""


def subject(document: AuditDocument) -> str:
    settings = document.settings
    split = document.split
    audited = f"Audited: {settings.model}"
    if settings.columns:
        names = ", ".join(f"“{name}”" for name in settings.columns)
        audited += f" on {TRANSFORMS.get(settings.transform, '')}{names}"
    if settings.window:
        audited += ", one step ahead" if settings.lead == 1 else f", {settings.lead:,} steps ahead"
    if settings.window and settings.model != "your predictions":
        audited += f" from a window of {settings.window}"
    steps = f"{split.held_out:,} held out from {split.first_held_out}"
    if split.training:
        steps = f"{split.training:,} in training, and {steps}"
    return f"{audited}. Steps: {steps}."


def model_rows(document: AuditDocument) -> list[list[Value]]:
    return [
        [row.name, row.training_error, row.held_out_error, row.held_out, row.lower, row.upper]
        for row in document.models
    ]


def backtest(tried: BacktestRecord) -> str:
    words = f"With {tried.model}, the range for {next_steps(tried.horizon)} held in {tried.held} of"
    words += f" {count(len(tried.trials), 'trial')}."
    if tried.naive_held is not None:
        words += f" The usual interval for the training error held in {tried.naive_held}."
    return words


def memory(document: AuditDocument) -> list[str]:
    kappa = document.kappa
    columns = document.columns
    if not columns or kappa is None:
        return []
    digits = 4 if kappa.value > 0.99 else 3
    whose = f"“{columns[0].name}”" if len(columns) > 1 else "the series"
    line = f"The lag-1 correlation of {whose} is {columns[0].lag1_correlation.value:.{digits}f}."
    line += " With the season removed, κ" if any(each.season_removed for each in columns) else " Its κ"
    line += f" is {kappa.value:.{digits}f} (95% interval {kappa.lower:.{digits}f} to {kappa.upper:.{digits}f})."
    return [f"{line} Both are estimated."]


def effective_size(size: MemoryEstimate, n: int) -> str:
    """Of `n` values. A size above n is true of their mean, but would read as more data than there are."""
    if size.lower >= n:
        return f"at least {n:,}"
    value = f"{size.value:,.0f}" if size.value < n else f"about {n:,}"
    upper = f"to {size.upper:,.0f}" if size.upper < n else "or more"
    return f"{value} ({size.lower:,.0f} {upper})"


def more_data(document: AuditDocument) -> list[str]:
    """Only where more data would settle the verdict."""
    steady = document.outlook is None or not document.outlook.level_moves
    varies = document.losses is not None
    if document.verdict != "trust" and steady and varies and document.data_needed.held_out_losses:
        return [document.data_needed.finding]
    return []


def theory_bound(document: AuditDocument) -> list[str]:
    """Only where it says something. result.json always has it, or the reason why it is withheld."""
    terms = document.bound.terms
    return [document.bound.finding] if terms and not terms.vacuous else []


def certificate(document: AuditDocument) -> list[str]:
    capped = document.certificate
    if capped is None:
        return []
    cap = (
        f"With each loss capped at {capped.loss_max:g}, the held-out {error_name(document)} is "
        f"{number(capped.held_out_error)}. The cap lowered {capped.capped:,} of the {capped.losses:,} losses used."
    )
    return [cap, _assumed_bounds(capped, document.range.level), MIXING_TIME]


def _assumed_bounds(capped: CappedCertificate, level: float) -> str:
    useful = [each for each in capped.bounds if not each.vacuous]
    if not useful:
        return "The bound is vacuous even for a mixing time of 1: the losses are too few, or too near the cap."
    first, *others = [(number(rounded(each.upper, 3, up=True)), each.mixing_time) for each in useful]
    cases = [f"{first[0]} if the mixing time is {first[1]}", *(f"{upper} if it is {time}" for upper, time in others)]
    words = f"Assumed: with probability {level:g}, the long-run error of the capped loss is at most {joined(cases)}."
    if capped.bounds[-1].vacuous:
        words += f" At {capped.bounds[-1].mixing_time} the bound is vacuous."
    return words


def sections(document: AuditDocument) -> dict[str, list[str]]:
    every_section = {
        "Why": document.reasons,
        "The errors": document.findings,
        "Also found, with no say in the verdict": document.cautions,
        "Backtest": [backtest(each) for each in document.backtests],
        "Memory": memory(document),
        "More data": more_data(document),
        "The held-out certificate": certificate(document),
        "The theory's bound": theory_bound(document),
    }
    return {title: lines for title, lines in every_section.items() if lines}


def summary(document: AuditDocument) -> list[str]:
    lines = [line for line in (headline(document), winning_baseline(document), subject(document)) if line]
    for title, items in sections(document).items():
        lines += ["", title, *(f"- {item}" for item in items)]
    return [spelled_out(line) for line in lines]
