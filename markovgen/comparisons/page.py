"""A comparison's page."""

import math
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING

from markovgen.audits.metrics import error_words
from markovgen.audits.page.page import TONES
from markovgen.common.text import count
from markovgen.comparisons import words
from markovgen.comparisons.document import ComparisonDocument, ErrorColumns, PairColumns
from markovgen.pages.parts import Badge, Bullets, Figures, Page, Panel, Paragraph, Part, Section, Table, Tone, Value
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE, PURPLE

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_ROWS = 300  # of a long table on the page
MOST_UNFOLDED = 20
MOST_PAIRS_DRAWN = 15
LONGEST_NAME = 24
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, "#e69f00", "#56b4e9")


def comparison_page(document: ComparisonDocument) -> Page:
    sections = [
        Section("The error against the lead time", _by_lead(document)),
        Section("Is one better than another?", _overall(document)),
        Section("Each series and lead time", _by_series(document)),
        Section("How the table was read", _reading(document)),
    ]
    return Page(
        title=f"Comparison of the forecasts in {document.source or 'a table'}",
        headline=words.headline(document),
        findings=words.findings(document) + [f"Warning: {warning}" for warning in document.warnings],
        sections=[section for section in sections if section.parts],
        subject=words.subject(document),
        tone=tone(document),
    )


def tone(document: ComparisonDocument) -> Tone:
    """Good if one model is clearly the best, and bad if a baseline clearly beats even that one."""
    best = words.best_model(document)
    own = words.own_models(document)
    for pair in document.overall:
        if pair.model == best and pair.rival not in own and pair.ratio > 1 and words.is_clear(pair, document):
            return "bad"
    closest = words.closest_pair(document)
    return "good" if closest and words.is_clear(closest, document) else "unsure"


def _by_lead(document: ComparisonDocument) -> list[Part]:
    panel = Panel("lead", partial(_draw_leads, document=document), "The error against the lead time", True, 3.2)
    caption = f"All curves are on the same {count(document.by_lead.n, 'row')}. Baselines are grey."
    return [Figures([panel], caption), words.summary_table(document)]


def _overall(document: ComparisonDocument) -> list[Part]:
    if not document.overall:
        return []
    height = 1.0 + 0.28 * min(len(document.overall), MOST_PAIRS_DRAWN)
    panel = Panel("pairs", partial(_draw_pairs, document=document), "The ratio of each pair's errors", True, height)
    return [Figures([panel]), words.overall_table(document)]


def _by_series(document: ComparisonDocument) -> list[Part]:
    settings = document.settings
    later = f"the next {settings.horizon:,} forecasts" if settings.horizon else "as many later forecasts as were seen"
    explanation = (
        f"The {100 * settings.level:g}% range is estimated, for the {error_words(settings.loss)} of {later}. The "
        "verdict says whether the error seen is a good guide to that later error. The p-values and intervals of the "
        "pairs are corrected for their number, so they find only large differences in a large panel."
    )
    parts: list[Part] = [Paragraph(explanation), _error_table(document.table)]
    if document.pairs.lead:
        parts.append(_pair_table(document.pairs))
    return parts


def _error_table(table: ErrorColumns) -> Table:
    rows: list[list[Value]] = [
        [
            str(table.series[at]),
            table.model[at],
            table.lead[at],
            table.n[at],
            table.error[at],
            words.known(table.lower[at]),
            words.known(table.upper[at]),
            Badge(table.verdict[at], TONES[table.verdict[at]]),
        ]
        for at in range(min(len(table.lead), MOST_ROWS))
    ]
    columns = ("series", "model", "lead", "n", "error", "range from", "to", "verdict")
    caption = _caption("Errors, ranges and verdicts", len(table.lead))
    return Table("errors", columns, rows, caption, folded=len(rows) > MOST_UNFOLDED)


def _pair_table(pairs: PairColumns) -> Table:
    rows: list[list[Value]] = [
        [
            str(pairs.series[at]),
            pairs.lead[at],
            pairs.model[at],
            pairs.rival[at],
            words.interval(pairs.ratio[at], pairs.lower[at], pairs.upper[at]),
            words.known(pairs.p[at]),
            pairs.n[at],
        ]
        for at in range(min(len(pairs.lead), MOST_ROWS))
    ]
    columns = ("series", "lead", "model", "rival", "ratio", "p", "n")
    return Table("pairs", columns, rows, _caption("Pairs", len(pairs.lead)), folded=len(rows) > MOST_UNFOLDED)


def _caption(title: str, rows: int) -> str:
    if rows <= MOST_ROWS:
        return f"{title}: {count(rows, 'row')}."
    return f"{title}: the first {MOST_ROWS} of {rows:,} rows. The CSV files beside result.json have them all."


def _reading(document: ComparisonDocument) -> list[Part]:
    settings = ", ".join(f"{name} {value}" for name, value in vars(document.settings).items() if value is not None)
    versions = ", ".join(f"{name} {version}" for name, version in document.versions.items())
    return [Bullets(document.notes), Paragraph(f"Settings: {settings}. Versions: {versions}.", note=True)]


def _draw_leads(axes: "Axes", document: ComparisonDocument) -> None:
    from matplotlib.ticker import MaxNLocator

    leads = document.by_lead.leads
    own = words.own_models(document)
    colours = cycle(COLOURS)
    dashes = cycle(("--", ":", "-."))
    markers = cycle("osD^v")
    size = 4 if len(leads) <= 30 else 0
    for curve in document.by_lead.curves:
        colour = next(colours) if curve.model in own else GREY
        style = "-" if curve.model in own else next(dashes)
        label = _short(curve.model)
        axes.plot(leads, curve.errors, style, color=colour, marker=next(markers), markersize=size, label=label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set(xlabel="lead time, in steps", ylabel=words.error_name(document))
    errors = [error for curve in document.by_lead.curves for error in curve.errors]
    if errors and min(errors) > 0 and max(errors) > 30 * min(errors):
        axes.set_yscale("log")
    elif errors and min(errors) >= 0:
        axes.set_ylim(bottom=0)


def _draw_pairs(axes: "Axes", document: ComparisonDocument) -> None:
    """An interval without an end runs to the edge."""
    best = words.best_model(document)
    drawable = [pair for pair in document.overall if 0 < pair.ratio < math.inf]
    pairs = sorted(drawable, key=lambda pair: best not in (pair.model, pair.rival))[:MOST_PAIRS_DRAWN]
    ratios = [1.0, *(pair.ratio for pair in pairs)]
    ends = [end for pair in pairs for end in (pair.lower, pair.upper) if min(ratios) / 3 < end < 3 * max(ratios)]
    left = min(ratios + ends) / 1.1
    right = max(ratios + ends) * 1.1
    for place, pair in enumerate(pairs):
        colour = BLUE if words.is_clear(pair, document) else GREY
        if not math.isnan(pair.lower):
            axes.hlines(place, max(pair.lower, left), min(pair.upper, right), colour, linewidth=2)
        axes.plot(pair.ratio, place, "o", color=colour, markersize=6)
    axes.axvline(1, color=ORANGE, linewidth=1)
    axes.set_yticks(range(len(pairs)), [f"{_short(pair.model)} / {_short(pair.rival)}" for pair in pairs])
    axes.set(xscale="log", xlim=(left, right), ylim=(max(len(pairs), 1) - 0.5, -0.5))
    axes.set_xlabel("ratio of the errors: below 1 the first is better, and blue is beyond chance")


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + "…"
