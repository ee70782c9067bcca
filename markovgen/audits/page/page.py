"""An audit's page."""

from functools import partial

from markovgen.audits.document import AuditDocument
from markovgen.audits.page import plots, words
from markovgen.audits.records import MemoryEstimate, MemoryRecord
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
        Section("Assumptions", _assumptions(document)),
        Section("Memory", _memory(document)),
        Section("The theory's bound", [Paragraph(document.bound.finding)]),
        Section("How the data were read", _reading(document)),
    ]
    return Page(
        f"Audit of {document.source or 'a series'}",
        words.headline(document),
        document.reasons + [f"Warning: {warning}" for warning in document.warnings],
        [section for section in sections if section.parts],
        words.subject(document),
        TONES[document.verdict],
    )


def _errors(document: AuditDocument) -> list[Part]:
    panels = [
        Panel(f"series-{index + 1}", partial(plots.series, document=document, index=index), "The series", True, 2.3)
        for index in range(len(document.pictures.series))
    ]
    panels.append(Panel("losses", partial(plots.losses, document=document), "The losses, and the range", True, 2.9))
    keys = ("name", "training_error", "held_out_error", "held_out", "lower", "upper")
    columns = ("model", "training error", "held-out error", "held-out steps", "range from", "to")
    caption = (
        f"Mean {words.loss_name(document)}, and the estimated range for the next {document.range.horizon:,} "
        "steps. Each model stays as it was fitted."
    )
    if len(document.settings.columns) > 1:
        caption += " Each column's error is divided by its spread in training, and the columns are averaged."
    return [
        Bullets(document.findings),
        Figures(panels),
        Table("models", columns, [[getattr(row, key) for key in keys] for row in document.models], caption),
        Paragraph(document.data_needed.finding, lead="More data."),
    ]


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


def _assumptions(document: AuditDocument) -> list[Part]:
    rows: list[list[Value]] = [
        [
            test.column if len(document.columns) > 1 and test.on == "series" else test.on,
            TESTS.get(test.name, test.name),
            verdict_badge(test.verdict),
            test.adjusted_p,
            test.finding,
        ]
        for test in document.assumptions
    ]
    caption = (
        "The p-values are estimated, allow for dependence, and are adjusted for the number of tests. A pass means that "
        "nothing was found, not that the assumption is true."
    )
    blocks: list[Part] = [Bullets(document.cautions)] if document.cautions else []
    return blocks + [Table("assumptions", ("on", "test", "", "p", "finding"), rows, caption)] * bool(rows)


def _memory(document: AuditDocument) -> list[Part]:
    examined: list[tuple[str, MemoryRecord]] = [(column.name, column) for column in document.columns]
    if document.losses:
        examined.append(("held-out losses", document.losses))
    rows: list[list[Value]] = [
        [
            name,
            _interval(each.lag1_correlation),
            _interval(each.kappa),
            words.effective_size(each.effective_sample_size, each.values),
            each.unit_root_p,
        ]
        for name, each in examined
    ]
    caption = (
        "Estimates with 95% intervals. κ is the share of a disturbance that is left one step later, in the long run. "
        "The lag-1 correlation is of the values as they are. κ and the effective size are taken after any season is "
        "removed, and for losses on their ranks. The size is shown up to the number of values, which it passes if they "
        "tend to cancel. A small unit-root p says that the values return to a level."
    )
    columns = ("", "lag-1 correlation", "κ", "effective sample size", "unit-root p")
    return [Table("memory", columns, rows, caption)] if rows else []


def _interval(estimate: MemoryEstimate) -> Value:
    if estimate.value < 0.99:
        return Interval(estimate.value, estimate.lower, estimate.upper)
    return f"{estimate.value:.4f} [{estimate.lower:.4f}, {estimate.upper:.4f}]"  # three digits show 1.00


def _reading(document: AuditDocument) -> list[Part]:
    settings = ", ".join(
        f"{key} {value}" for key, value in vars(document.settings).items() if value is not None and key != "columns"
    )
    versions = ", ".join(f"{name} {version}" for name, version in document.versions.items())
    return [Bullets(document.reading_lines), Paragraph(f"Settings: {settings}. Versions: {versions}.", note=True)]
