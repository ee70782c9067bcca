"""What a run shows on the terminal."""

from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from markovgen.cli.terminal import COLOURS, plain_console
from markovgen.common.documents import to_json
from markovgen.common.folder import REPORT
from markovgen.common.strict_json import dumps
from markovgen.pages.numbers import number
from markovgen.runs.document import RunDocument
from markovgen.runs.page import headline, tokens, words
from markovgen.runs.page.summary import Summary, series

EMPTY = {"", number(None)}


def show_run(document: RunDocument, folder: Path, as_json: bool) -> None:
    console = plain_console(stderr=as_json)
    if as_json:
        print(dumps(to_json(document)))
    else:
        _show_summary(console, document)
    console.print(f"Report: {folder / REPORT}", soft_wrap=True)


def _show_summary(console: Console, document: RunDocument) -> None:
    first, *others = headline.on_the_risk(document)
    console.print(first.text, style="bold")
    for answer in others:
        console.print(f"\n{answer.text}")
    console.print(f"\n{words.subject(document)}", style="dim")
    for title, summaries in series(document).items():
        console.print(f"\n{title}")
        noisy = any(summary.noisy_gap for summary in summaries)
        console.print(_table([_entries(summary, noisy) for summary in summaries]))
        if held_out := [_held_out_entries(summary) for summary in summaries if summary.held_out_states]:
            console.print("\nFrom the held-out stretch")
            console.print(_table(held_out))
    console.print(f"\n{words.kinds(document)}\n", style="dim")
    if document.checks:
        checks = Table.grid(padding=(0, 2))
        for check in document.checks:
            checks.add_row(check.name, Text(check.verdict, COLOURS[check.verdict]), check.finding)
        console.print(checks)
        console.print(f"\n{headline.on_the_checks(document).text}", style="bold")
    for finding in words.findings(document):
        console.print(finding)
    console.print()


def _table(entries: list[dict[str, str]]) -> Table:
    """A column that would be empty is left out."""
    headings = [heading for heading in entries[0] if any(each[heading] not in EMPTY for each in entries)]
    columns = (Column(heading, justify="right") for heading in headings)
    table = Table(*columns, box=None, pad_edge=False, collapse_padding=True)
    for each in entries:
        table.add_row(*(each[heading] for heading in headings))
    return table


def _entries(summary: Summary, with_error: bool) -> dict[str, str]:
    distance = summary.distances and summary.distances.bound
    return {
        "N": str(summary.n),
        "train risk": number(summary.training_risk),
        "future risk": number(summary.future_risk),
        "excess": number(tokens.excess_risk(summary)),
        "gap": number(summary.gap),
        "± error": number(summary.future_risk_error) if with_error else "",
        "gap bound": _bound(summary.bound, summary.vacuous),
        "W1": number(summary.median(lambda row: row.w1)),
        f"{summary.distance_name} bound": _bound(distance.value, distance.vacuous) if distance else "",
    }


def _held_out_entries(summary: Summary) -> dict[str, str]:
    return {
        "N": str(summary.n),
        "held out": str(summary.held_out_states),
        "held-out risk": number(summary.median(lambda row: row.held_out_risk)),
        "future risk": number(summary.median(lambda row: row.held_out_future_risk)),
        "risk bound": _bound(summary.held_out_bound, summary.held_out_vacuous),
    }


def _bound(value: float | None, vacuous: bool) -> str:
    """The word takes the number's place, so that it cannot be read as a verdict on the whole row."""
    return "vacuous" if vacuous else number(value)
