"""What a run shows on the terminal."""

from pathlib import Path

from rich.table import Column, Table
from rich.text import Text

from markovgen.cli.terminal import COLOURS, plain_console
from markovgen.common.folder import REPORT
from markovgen.common.strict_json import Document
from markovgen.pages.numbers import number
from markovgen.runs.page import summary, words


def show_summary(document: Document, folder: Path, only_the_folder: bool) -> None:
    console = plain_console(stderr=only_the_folder)
    if not only_the_folder:
        console.print(words.lead(document), style="bold")
        console.print(f"\n{words.subject(document)}", style="dim")
        for title, cells in summary.series(document).items():
            console.print(f"\n{title}")
            console.print(_table(cells))
        console.print(f"\n{words.kinds(document)}\n", style="dim")
        checks = Table.grid(padding=(0, 2))
        for check in document["checks"]:
            checks.add_row(check["name"], Text(check["verdict"], COLOURS[check["verdict"]]), check["finding"])
        if document["checks"]:
            console.print(checks)
            console.print(f"\n{words.headline(document)}", style="bold")
        for finding in words.findings(document):
            console.print(finding)
        console.print()
    console.print(f"Report: {folder / REPORT}", soft_wrap=True)


def _table(cells: list[summary.CellSummary]) -> Table:
    """A column that would be empty is left out."""

    def medians(field: str) -> list[str]:
        return [number(cell.median(field)) for cell in cells]

    columns = {
        "N": [str(cell.n) for cell in cells],
        "train risk": medians("empirical_risk"),
        "future risk": medians("future_risk"),
        "gap": medians("gap"),
        "± error": medians("future_risk_error") if any(cell.noisy_gap for cell in cells) else [],
        # The word takes the number's place, so that it cannot be read as a verdict on the whole row.
        "gap bound": ["vacuous" if cell.mostly("vacuous") else number(cell.median("bound")) for cell in cells],
        "W1": medians("w1"),
    }
    bounds = [cell.distances["bound"] for cell in cells if cell.distances]
    columns[f"{cells[0].distance_name} bound"] = ["vacuous" if b["vacuous"] else number(b["value"]) for b in bounds]
    columns = {name: texts for name, texts in columns.items() if set(texts) - {"", number(None)}}
    table = Table(*(Column(name, justify="right") for name in columns), box=None, pad_edge=False, collapse_padding=True)
    for row in zip(*columns.values(), strict=True):
        table.add_row(*row)
    return table
