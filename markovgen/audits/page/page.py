"""An audit's page."""

from functools import partial

from markovgen.audits.document import AuditDocument
from markovgen.audits.page import plots, words
from markovgen.audits.records import MemoryEstimate
from markovgen.pages.numbers import rounded
from markovgen.pages.parts import (
    Bullets,
    Figures,
    Interval,
    Page,
    Panel,
    Paragraph,
    Part,
    Section,
    Table,
    Tone,
    Value,
    verdict_badge,
)

TONES: dict[str, Tone] = {"trust": "good", "cannot tell": "unsure", "do not trust": "bad"}
TESTS = {"variance": "changing variance", "range": "range seen", "order": "Markov order"}


def audit_page(document: AuditDocument) -> Page:
    sections = [
        Section("The errors", _errors(document)),
        Section("The range, tried on the past", _backtests(document)),
        Section("The held-out certificate", _certificate(document)),
        Section("What the tests found", _assumptions(document)),
        Section("The series' memory", _memory(document)),
        Section("The theory's bound", [Paragraph(text) for text in words.theory_bound(document)]),
        Section("How the data were read", _reading(document)),
    ]
    findings = [words.winning_baseline(document), *document.reasons]
    findings += [f"Warning: {warning}" for warning in document.warnings]
    return Page(
        title=f"Audit of {document.source or 'a series'}",
        headline=words.headline(document),
        findings=[finding for finding in findings if finding],
        sections=[section for section in sections if section.parts],
        subject=words.subject(document),
        tone=TONES[document.verdict],
    )


def _errors(document: AuditDocument) -> list[Part]:
    panels = [
        Panel(f"series-{index + 1}", partial(plots.series, document=document, index=index), "The series", True, 2.3)
        for index in range(len(document.pictures.series))
    ]
    panels.append(Panel("losses", partial(plots.losses, document=document), "The losses, and the range", True, 2.9))
    caption = (
        f"The {words.error_name(document)}, and its estimated range for {words.next_steps(document.range.horizon)}. "
        "A range is for the model as it stands, and not for a refit."
    )
    if len(document.settings.columns) > 1:
        caption += " An error with a unit is divided by its column's spread in training, and the columns are averaged."
    parts: list[Part] = [
        Bullets(document.findings),
        Figures(panels),
        Table("models", words.MODEL_COLUMNS, words.model_rows(document), caption),
    ]
    outlook = document.outlook
    if outlook and outlook.stationary_upper - outlook.stationary_lower < document.range.upper - document.range.lower:
        ends = f"{words.number(outlook.stationary_lower)} to {words.number(outlook.stationary_upper)}"
        stationary = f"The range allows the error's level to drift. If you know that it cannot, the range is {ends}."
        parts.append(Paragraph(stationary, note=True))
    return parts + [Paragraph(text, lead="More data.") for text in words.more_data(document)]


def _backtests(document: AuditDocument) -> list[Part]:
    if not document.backtests:
        return [Paragraph("There are too few losses to try the range on the past.")]
    panels = [
        Panel(f"backtest-{index}", partial(plots.backtest, document=document, tried=each), words.backtest(each))
        for index, each in enumerate(document.backtests, 1)
    ]
    caption = (
        "Each range was made from what was known at its origin. The stretches do not overlap, and are shorter than the "
        "horizon where the series is too short for eight of them."
    )
    return [Bullets([words.backtest(each) for each in document.backtests]), Figures(panels, caption)]


def _certificate(document: AuditDocument) -> list[Part]:
    if document.certificate is None:
        return []
    draw = partial(plots.certificate, document=document, capped=document.certificate)
    rows: list[list[Value]] = [
        [each.mixing_time, rounded(each.upper, 3, up=True), "vacuous" if each.vacuous else "assumed"]
        for each in document.certificate.bounds
    ]
    return [
        Bullets(words.certificate(document)),
        Figures([Panel("certificate", draw, "The bound against the assumed mixing time", height=2.8)]),
        Table("certificate", ("mixing time", "bound", "kind"), rows, "The bound at each mixing time", folded=True),
    ]


def _assumptions(document: AuditDocument) -> list[Part]:
    several = len(document.columns) > 1
    rows: list[list[Value]] = [
        [
            test.column if several and test.on == "series" else test.on,
            TESTS.get(test.name, test.name),
            verdict_badge(test.verdict),
            test.adjusted_p,
            test.finding,
        ]
        for test in document.assumptions
    ]
    parts: list[Part] = []
    if rows and document.outlook:
        parts.append(Paragraph("These tests may explain why the error moves. They have no say in the verdict."))
    if document.cautions:
        parts.append(Bullets(document.cautions))
    if rows:
        caption = (
            "The p-values are estimated, allow for dependence, and are adjusted for the number of tests. A pass means "
            "that nothing was found, not that the assumption is true."
        )
        parts.append(Table("assumptions", ("on", "test", "", "p", "finding"), rows, caption))
    return parts


def _memory(document: AuditDocument) -> list[Part]:
    rows: list[list[Value]] = [
        [
            column.name,
            _interval(column.lag1_correlation),
            _interval(column.kappa),
            words.effective_size(column.effective_sample_size, column.values),
            column.unit_root_p,
        ]
        for column in document.columns
    ]
    caption = (
        "Estimates for the series' own values, and not for the losses, with 95% intervals. κ is the share of a "
        "disturbance that is left one step later, in the long run. The last three columns are taken after any season "
        "is removed. A small unit-root p says that the values return to a level."
    )
    columns = ("", "lag-1 correlation", "κ", "worth of its mean, in independent values", "unit-root p")
    return [Table("memory", columns, rows, caption)] if rows else []


def _interval(estimate: MemoryEstimate) -> Value:
    if estimate.value < 0.99:
        return Interval(estimate.value, estimate.lower, estimate.upper)
    return f"{estimate.value:.4f} [{estimate.lower:.4f}, {estimate.upper:.4f}]"  # three digits would show 1.00


def _reading(document: AuditDocument) -> list[Part]:
    given = {name: value for name, value in vars(document.settings).items() if value is not None and name != "columns"}
    settings = ", ".join(f"{name} {value}" for name, value in given.items())
    versions = ", ".join(f"{name} {version}" for name, version in document.versions.items())
    return [Bullets(document.reading_lines), Paragraph(f"Settings: {settings}. Versions: {versions}.", note=True)]
