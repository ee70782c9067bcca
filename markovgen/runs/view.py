"""A run's summary, for a notebook or `print`."""

from pathlib import Path

from markovgen.common.text import count
from markovgen.pages.parts import Value
from markovgen.pages.views import View, view
from markovgen.runs.document import RunDocument
from markovgen.runs.page import headline
from markovgen.runs.page.summary import NOISY_SHARE, Summary, series

COLUMNS = ("N", "training risk", "future risk", "gap", "bound on the gap", "held-out bound on the risk", "caution")


def run_view(document: RunDocument, folder: Path) -> View:
    """Of its first t, s and kind of future, as its headline is."""
    everything = series(document)
    title, summaries = next(iter(everything.items()))
    note = f"Medians over {count(document.settings.replicas, 'network')}"
    note += f" ({title})." if len(everything) > 1 else "."
    note += " A median of bounds is no guarantee."
    if any(summary.noisy_gap for summary in summaries):
        note += f" A gap is noisy if the future risk's own error is over {NOISY_SHARE:.0%} of it."
    return view(
        f"Run: {document.settings.model} on {document.process.name}",
        headline.on_the_risk(document)[0].text,
        headline.on_the_checks(document).text if document.checks else "",
        columns=COLUMNS,
        rows=[_row(summary, document.settings.replicas) for summary in summaries],
        note=f"{note} Stored in {folder}. .table() has every row, and .plot(name) draws any of .figures.",
    )


def _row(summary: Summary, replicas: int) -> list[Value]:
    cautions = []
    if summary.vacuous:
        cautions.append("vacuous bound on the gap")
    if summary.mostly(lambda row: row.held_out_vacuous):
        cautions.append("vacuous held-out bound")
    if summary.noisy_gap:
        cautions.append("noisy gap")
    if len(summary.rows) < replicas:
        cautions.append(f"{replicas - len(summary.rows)} diverged")
    held_out = summary.median(lambda row: row.held_out_bound)
    risks = [summary.training_risk, summary.future_risk, summary.gap, summary.bound, held_out]
    return [summary.n, *risks, ", ".join(cautions) or None]
