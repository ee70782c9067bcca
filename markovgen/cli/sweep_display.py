"""What a sweep shows on the terminal."""

import math
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.table import Table
from rich.text import Text

from markovgen.cli import interrupts
from markovgen.cli.terminal import COLOURS, live_bars, plain_console
from markovgen.common.documents import to_json
from markovgen.common.strict_json import Json, dumps
from markovgen.common.text import count, printable
from markovgen.findings.report import Report
from markovgen.runs.estimate import START_SECONDS
from markovgen.sweeps.clock import Watcher, wall_seconds
from markovgen.sweeps.document import FORMAT
from markovgen.sweeps.plan import PlannedCell, axes_as_written
from markovgen.sweeps.runner import Execution, is_needed
from markovgen.sweeps.saved import SavedSweep, mixture_warning, status_sentence, verdict_counts
from markovgen.sweeps.storage import SweepCell
from markovgen.sweeps.table import labelled

LOG_SECONDS = 10  # between lines of progress, where stderr is no terminal
SHOWN = 10  # cells listed for each kind of trouble


@contextmanager
def progress() -> Iterator[Watcher]:
    """A bar on a terminal, and otherwise a line now and then, for a batch job's log."""
    columns = TextColumn("cells"), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
    terminal = sys.stderr.isatty()
    logged = -math.inf
    with live_bars(*columns) as bars:
        bar = bars.add_task("", total=None, visible=False)

        def watch(ended: int, total: int, seconds_left: float) -> None:
            nonlocal logged
            interrupts.stop_if_seen()
            left = f"about {duration(seconds_left)} left"
            bars.update(bar, completed=ended, total=total, description=left, visible=True)
            if not terminal and ended < total and (ended == 1 or time.monotonic() - logged > LOG_SECONDS):
                logged = time.monotonic()
                print(f"{ended}/{total} cells, {left}", file=sys.stderr, flush=True)

        yield watch


def show_plan(cells: list[tuple[PlannedCell, SweepCell]], execution: Execution, as_json: bool) -> None:
    from joblib import cpu_count

    needed = {cell.key: cell.estimate for cell, stored in cells if is_needed(stored, execution)}
    jobs = max(min(execution.jobs or cpu_count(), len(needed)), 1)
    seconds = [cost.seconds for cost in needed.values()]
    wall = START_SECONDS + wall_seconds(seconds, jobs) if needed else 0.0
    memory = sum(sorted(cost.memory for cost in needed.values())[-jobs:])  # of the largest cells, all at once
    if as_json:
        listed = [
            to_json(cell.entry())
            | {"status": stored.status, "seconds": cell.estimate.seconds, "bytes": cell.estimate.memory}
            for cell, stored in cells
        ]
        total = {"kind": "estimated", "jobs": jobs, "core_seconds": sum(seconds), "seconds": wall, "bytes": memory}
        print(dumps({"format": FORMAT, "cells": listed, "to_compute": len(needed), "estimate": total}))
        return
    print(f"{'cell':16}  {'status':7}  {'est. time':>9}  {'est. memory':>11}  axes")
    for cell, stored in cells:
        status = "new" if stored.status == "missing" and not stored.error else stored.status
        cost = f"{duration(cell.estimate.seconds):>9}  {cell.estimate.memory / 1e9:>8.1f} GB"
        print(f"{cell.key}  {status:7}  {cost}  {axes_as_written(cell.axes)}")
    print(f"\n{count(len(cells), 'cell')}, {len(needed)} to compute.")
    if needed:
        print(f"Roughly estimated for --jobs {jobs} on a CPU: {duration(wall)}, and {memory / 1e9:.1f} GB of memory.")


def print_json(saved: SavedSweep, computed: int | None) -> None:
    """One document, written piece by piece so that memory does not grow with the grid."""
    opening = dumps({"format": FORMAT, "study": saved.study, "computed": computed or 0})
    sys.stdout.write(opening.removesuffix("}"))
    _print_json_list("cells", map(_cell_as_json, saved.cells))
    _print_json_list("checks", labelled(saved.cells, "checks"))
    _print_json_list("rows", labelled(saved.cells, "rows"))
    sys.stdout.write("}\n")


def _print_json_list(name: str, items: Iterable[Json]) -> None:
    sys.stdout.write(f', "{name}": [')
    separator = ""
    for item in items:
        sys.stdout.write(separator + dumps(item))
        separator = ", "
    sys.stdout.write("]")


def _cell_as_json(cell: SweepCell) -> Json:
    return {
        "key": cell.key,
        "axes": cell.axes,
        "settings": cell.settings,
        "status": cell.status,
        "error": cell.error,
        "seconds": cell.seconds,
        **cell.machine,
    }


def show_summary(saved: SavedSweep, folder: Path, computed: int | None, report: Report | None, as_json: bool) -> None:
    console = plain_console(stderr=as_json, soft_wrap=True)
    summary = status_sentence(saved.cells)
    if computed is not None:
        summary += f" {computed} ran now, and {len(saved.cells) - computed} needed no work."
    console.print(summary)
    verdicts = verdict_counts(saved.cells)
    if verdicts and not as_json:
        table = Table.grid(padding=(0, 2))
        for name, counts in verdicts.items():
            table.add_row(name, Text(", ").join(Text(f"{n} {word}", COLOURS[word]) for word, n in counts.items()))
        console.print(table)
    failed = [(cell, name) for cell in saved.cells for name, verdict in cell.verdicts.items() if verdict == "fail"]
    for line in _first([f"The check {name} failed in {_name(cell)}" for cell, name in failed]):
        console.print(line)
    for line in _first([f"{_name(cell)} {_trouble(cell)}" for cell in saved.cells if cell.status != "done"]):
        print(line, file=sys.stderr)
    mixture = mixture_warning(saved.cells)
    if mixture:
        print("warning:", mixture, file=sys.stderr)
    if report and not as_json:
        console.print(f"\n{printable(report.headline)}", style="bold", soft_wrap=False)
        console.print(*map(printable, report.findings), sep="\n", end="\n\n", soft_wrap=False)
    console.print(f"Report: {report}" if report else f"Cells: {folder}")


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{max(seconds, 0.1):.1f} s"
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def _name(cell: SweepCell) -> str:
    return f"cell {cell.key}" + (f" ({axes_as_written(cell.axes)})" if cell.axes else "")


def _trouble(cell: SweepCell) -> str:
    if cell.status == "failed":
        return f"failed: {cell.error}"
    return f"is {cell.status}: {cell.error or 'it has not run yet'}"


def _first(lines: list[str]) -> list[str]:
    return lines if len(lines) <= SHOWN + 1 else [*lines[:SHOWN], f"… and {len(lines) - SHOWN} more; --json has all"]
