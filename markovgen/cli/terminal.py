"""What a run shows on the terminal."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from markovgen.cli import interrupts
from markovgen.report import summary
from markovgen.store.folder import REPORT

COLOURS = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "vacuous": "yellow"}


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int], Callable[[int], None]]]:
    """Bars on stderr, if it is a terminal. Each report of progress is also a point where Ctrl-C takes effect."""
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bars:

        def start(stage: str, total: int) -> Callable[[int], None]:
            bar = bars.add_task(stage, total=total, visible=total > 0)

            def advance(done: int) -> None:
                interrupts.stop_if_seen()
                bars.advance(bar, done)

            return advance

        yield start


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """One line each, without a file name or source."""
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *rest, **more: print("warning:", message, file=sys.stderr)
        yield


def show_summary(document: dict[str, Any], folder: Path, only_the_folder: bool) -> None:
    console = Console(stderr=only_the_folder, highlight=False, markup=False, emoji=False)
    if not only_the_folder:
        console.print(summary.subject(document), style="dim")
        for title, cells in summary.series(document).items():
            console.print(f"\n{title}")
            table = Table(box=None, pad_edge=False, collapse_padding=True)
            for heading in ("N", "train risk", "future risk", "gap", "gap bound", "", "W1"):
                table.add_column(heading, justify="right")
            table.add_column(f"{cells[0].distance_name} bound", justify="right")
            for cell in cells:
                values = map(summary.number, (cell.empirical_risk, cell.future_risk, cell.gap, cell.bound))
                bound = cell.distances["bound"]
                distances = summary.number(cell.w1), summary.number(bound["value"]) + " vacuous" * bound["vacuous"]
                table.add_row(str(cell.n), *values, "vacuous" if cell.vacuous else "", *distances)
            console.print(table)
        console.print(f"\n{summary.kinds(document)}\n", style="dim")
        checks = Table.grid(padding=(0, 2))
        for check in document["checks"]:
            checks.add_row(check["name"], Text(check["verdict"], COLOURS[check["verdict"]]), check["finding"])
        console.print(checks)
        console.print(f"\n{summary.headline(document)}", style="bold")
        for finding in summary.findings(document):
            console.print(finding)
        console.print()
    console.print(f"Report: {folder / REPORT}", soft_wrap=True)
