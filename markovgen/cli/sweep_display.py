"""What a sweep shows on the terminal."""

import math
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.progress import BarColumn, MofNCompleteColumn, TextColumn
from rich.table import Table
from rich.text import Text

from markovgen.cli import interrupts
from markovgen.cli.terminal import COLOURS, live_bars, plain_console
from markovgen.common.strict_json import dumps
from markovgen.common.text import count, printable
from markovgen.findings import Report
from markovgen.runs.estimate import START_SECONDS
from markovgen.sweeps.plan import PlannedCell, describe
from markovgen.sweeps.runner import Options, Watcher, is_needed
from markovgen.sweeps.saved import SavedSweep, mixtures
from markovgen.sweeps.storage import FORMAT, SweepCell
from markovgen.sweeps.table import labelled

LOG_SECONDS = 10  # between lines of progress, where stderr is no terminal
SHOWN = 10  # cells listed for each kind of trouble


@contextmanager
def progress() -> Iterator[Watcher]:
    """A bar on a terminal, and otherwise a line now and then, for a batch job's log."""
    columns = TextColumn("cells"), BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}")
    terminal, logged = sys.stderr.isatty(), -math.inf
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


def show_plan(cells: list[tuple[PlannedCell, SweepCell]], options: Options, as_json: bool) -> None:
    from joblib import cpu_count

    needed = list({cell.key: cell.estimate for cell, stored in cells if is_needed(stored, options)}.values())
    jobs = max(min(options.jobs or cpu_count(), len(needed)), 1)
    seconds = sum(each.seconds for each in needed)
    wall = START_SECONDS * bool(needed) + max([seconds / jobs, *(each.seconds for each in needed)])
    memory = sum(sorted(each.memory for each in needed)[-jobs:])
    if as_json:
        listed = [
            cell.entry() | {"status": stored.status, "seconds": cell.estimate.seconds, "bytes": cell.estimate.memory}
            for cell, stored in cells
        ]
        total = {"kind": "estimated", "jobs": jobs, "core_seconds": seconds, "seconds": wall, "bytes": memory}
        print(dumps({"format": FORMAT, "cells": listed, "to_compute": len(needed), "estimate": total}))
        return
    print(f"{'cell':16}  {'status':7}  {'est. time':>9}  {'est. memory':>11}  axes")
    for cell, stored in cells:
        status = "new" if stored.status == "missing" and not stored.error else stored.status
        cost = f"{duration(cell.estimate.seconds):>9}  {cell.estimate.memory / 1e9:>8.1f} GB"
        print(f"{cell.key}  {status:7}  {cost}  {describe(cell.axes)}")
    print(f"\n{count(len(cells), 'cell')}, {len(needed)} to compute.")
    if needed:
        print(f"Roughly estimated for --jobs {jobs} on a CPU: {duration(wall)}, and {memory / 1e9:.1f} GB of memory.")


def print_json(saved: SavedSweep, computed: int | None) -> None:
    """One document, written piece by piece so that memory does not grow with the grid."""
    cells = (
        {name: getattr(cell, name) for name in ("key", "axes", "settings", "status", "error", "seconds")} | cell.machine
        for cell in saved.cells
    )
    write = sys.stdout.write
    write(dumps({"format": FORMAT, "study": saved.study, "computed": computed or 0}).removesuffix("}"))
    for name, items in {"cells": cells, **{part: labelled(saved.cells, part) for part in ("checks", "rows")}}.items():
        write(f', "{name}": [')
        for index, item in enumerate(items):
            write(", " * (index > 0) + dumps(item))
        write("]")
    write("}\n")


def show_summary(saved: SavedSweep, folder: Path, computed: int | None, report: Report | None, as_json: bool) -> None:
    console = plain_console(stderr=as_json, soft_wrap=True)
    statuses = ", ".join(f"{n} {status}" for status, n in Counter(c.status for c in saved.cells).items())
    now = "" if computed is None else f" {computed} ran now, and {len(saved.cells) - computed} needed no work."
    console.print(f"{count(len(saved.cells), 'cell')}: {statuses}.{now}")
    verdicts: dict[str, Counter[str]] = {}
    for cell in saved.cells:
        for name, verdict in cell.verdicts.items():
            verdicts.setdefault(name, Counter())[verdict] += 1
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
    if mixed := mixtures(saved.cells):
        print("warning:", mixed, file=sys.stderr)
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
    return f"cell {cell.key}" + (f" ({describe(cell.axes)})" if cell.axes else "")


def _trouble(cell: SweepCell) -> str:
    if cell.status == "failed":
        return f"failed: {cell.error}"
    return f"is {cell.status}: {cell.error or 'it has not run yet'}"


def _first(lines: list[str]) -> list[str]:
    return lines if len(lines) <= SHOWN + 1 else [*lines[:SHOWN], f"… and {len(lines) - SHOWN} more; --json has all"]
