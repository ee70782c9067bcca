"""An audit's answer in sentences, for the terminal and the page alike."""

from markovgen.audits.document import AuditDocument
from markovgen.audits.records import BacktestRecord, MemoryEstimate
from markovgen.common.text import count, spelled_out

TRANSFORMS = {"none": "", "difference": "the differences of ", "log-return": "the log returns of "}


def number(value: float) -> str:
    """Three digits, without an exponent where a person would write none."""
    if 999.5 <= abs(value) < 1e7:
        return f"{float(f'{value:.3g}'):,.0f}"
    return f"{value:#.3g}".rstrip(".") if value else "0"


def change(ratio: float) -> str:
    """As in "56% lower" or "12 times higher"."""
    if ratio >= 3 or 0 < ratio < 0.01:
        return f"{number(max(ratio, 1 / ratio))} times {'higher' if ratio > 1 else 'lower'}"
    return f"{abs(ratio - 1):.{1 if abs(ratio - 1) < 0.0095 else 0}%} {'higher' if ratio > 1 else 'lower'}"


def loss_name(document: AuditDocument) -> str:
    settings = document.settings
    if settings.model == "your losses":
        return "loss"
    return f"{'scaled ' * (len(settings.columns) > 1)}{settings.loss} error"


def headline(document: AuditDocument) -> str:
    found = document.range
    steps = "step" if found.horizon == 1 else f"{found.horizon:,} steps"
    mean = f"the mean {loss_name(document)} over the next {steps}"
    ends = f"between {number(found.lower)} and {number(found.upper)} ({100 * found.level:g}% range, estimated)"
    if document.verdict == "trust":
        return f"Trust: expect {mean} to be {ends}."
    if document.verdict == "cannot tell":
        return f"Cannot tell: {mean} would be {ends}, but the data cannot confirm what that assumes."
    return f"Do not trust: the past is a poor guide here. Were it a good one, {mean} would be {ends}."


def subject(document: AuditDocument) -> str:
    settings, split = document.settings, document.split
    names = ", ".join(f"“{name}”" for name in settings.columns)
    parts = [f"Audited: {settings.model}" + f" on {TRANSFORMS.get(settings.transform, '')}{names}" * bool(names)]
    if settings.window and settings.model != "your predictions":
        parts.append(f"one step ahead from a window of {settings.window}")
    counts = f"{split.training:,} in training, and " * bool(split.training)
    return f"{', '.join(parts)}. Steps: {counts}{split.held_out:,} held out from {split.first_held_out}."


def backtest(tried: BacktestRecord) -> str:
    steps = count(tried.horizon, "step")
    words = f"With {tried.model}, the range held the next {steps} in {tried.held} of {len(tried.trials)} trials"
    naive = tried.naive_held
    return f"{words}." if naive is None else f"{words}. The usual interval for the training error held in {naive}."


def memory(document: AuditDocument) -> list[str]:
    if not document.columns or document.kappa is None:
        return []
    kappa, columns = document.kappa, document.columns
    first, least = columns[0].name, min(columns, key=lambda each: each.effective_sample_size.value)
    digits = 4 if kappa.value > 0.99 else 3
    whose = f" of “{first}”" * (len(document.columns) > 1)
    after = ". With the season removed:" if any(each.season_removed for each in columns) else ";"
    n = least.values
    lines = [
        f"Lag-1 correlation{whose} {document.lag1_correlation:.{digits}f}{after} κ {kappa.value:.{digits}f} "
        f"({kappa.lower:.{digits}f} to {kappa.upper:.{digits}f}); effective sample size "
        f"{effective_size(least.effective_sample_size, n)}. All are estimated, with 95% intervals."
    ]
    if least.effective_sample_size.lower >= n:
        lines.append(f"The {n:,} values tend to cancel, so their mean is steadier than that of independent ones.")
    return lines


def effective_size(size: MemoryEstimate, n: int) -> str:
    """Of `n` values. A size above n is true of their mean, but would read as more data than there are."""
    if size.lower >= n:
        return f"at least {n:,}"
    value = f"{size.value:,.0f}" if size.value < n else f"about {n:,}"
    upper = f"to {size.upper:,.0f}" if size.upper < n else "or more"
    return f"{value} ({size.lower:,.0f} {upper})"


def sections(document: AuditDocument) -> dict[str, list[str]]:
    found = {
        "Why": document.reasons,
        "Also found": document.cautions,
        "The errors": document.findings,
        "Backtest": [backtest(each) for each in document.backtests],
        "Memory": memory(document),
        "More data": [document.data_needed.finding],
        "The theory's bound": [document.bound.finding],
    }
    return {title: lines for title, lines in found.items() if lines}


def summary(document: AuditDocument) -> list[str]:
    lines = [headline(document), subject(document)]
    for title, items in sections(document).items():
        lines += ["", title, *(f"- {item}" for item in items)]
    return [spelled_out(line) for line in lines]
