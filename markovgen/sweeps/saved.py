"""Open a sweep."""

import json
import os
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from markovgen.common.disk import replace_file
from markovgen.common.documents import to_json
from markovgen.common.strict_json import Json
from markovgen.common.text import count
from markovgen.pages.views import View, Viewable, view
from markovgen.sweeps.inputs import sweep_inputs
from markovgen.sweeps.storage import SweepCell, machines, read_sweep
from markovgen.sweeps.table import csv_bytes, labelled, to_table

if TYPE_CHECKING:
    import pandas as pd


class SavedSweep(Viewable):
    """`cells` has every point of the grid, in order. The rows, checks and table are of the cells that are done."""

    def __init__(self, folder: Path) -> None:
        self._contents = read_sweep(folder)
        self.folder = folder.resolve()
        self.study = to_json(self._contents.study)
        self.cells = self._contents.cells

    def _view(self) -> View:
        """It reads no cell's file, so it is as quick for a large sweep as for a small one."""
        checks = []
        for name, counts in verdict_counts(self.cells).items():
            checks.append(f"{name} {', '.join(f'{amount} {verdict}' for verdict, amount in counts.items())}")
        axes = list(dict.fromkeys(name for cell in self.cells for name in cell.axes))
        rows = []
        for cell in self.cells:
            place = [_as_text(cell.axes.get(name)) for name in axes]
            failed = ", ".join(name for name, verdict in cell.verdicts.items() if verdict == "fail")
            rows.append([*place, cell.status, failed or None, cell.error])
        title = self._contents.study.report.get("title") or self._contents.name
        return view(
            f"Sweep: {title}" if title else "Sweep",
            status_sentence(self.cells),
            f"Checks: {'; '.join(checks)}." if checks else "",
            columns=[*axes, "status", "failed checks", "why"],
            rows=rows,
            note=f"Stored in {self.folder}. .table() has every row, and .plot(name) draws any of .figures.",
        )

    @cached_property
    def rows(self) -> list[Json]:
        return list(labelled(self.cells, "rows"))

    @cached_property
    def checks(self) -> list[Json]:
        return list(labelled(self.cells, "checks"))

    def table(self) -> "pd.DataFrame":
        """The rows, and then both bounds on the distance, κ, the device, the threads and the versions."""
        return to_table(self.cells)

    def to_csv(self, file: str | os.PathLike[str]) -> None:
        self._export(file, csv_bytes(self.table()))

    def to_parquet(self, file: str | os.PathLike[str]) -> None:
        self._export(file, self.table().to_parquet(index=False))

    def _export(self, file: str | os.PathLike[str], content: bytes) -> None:
        output = Path(file).expanduser()
        sweep_inputs(self.folder).protect(output, "give another file")
        replace_file(output, content)


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def status_sentence(cells: list[SweepCell]) -> str:
    """As in "4 cells: 3 done, 1 failed."."""
    return f"{count(len(cells), 'cell')}: {_by_status(cells)}."


def verdict_counts(cells: list[SweepCell]) -> dict[str, Counter[str]]:
    """For each check, the number of cells with each verdict."""
    counts: dict[str, Counter[str]] = {}
    for cell in cells:
        for name, verdict in cell.verdicts.items():
            counts.setdefault(name, Counter())[verdict] += 1
    return counts


def _by_status(cells: list[SweepCell]) -> str:
    statuses = Counter(cell.status for cell in cells)
    return ", ".join(f"{amount} {status}" for status, amount in statuses.items())


def absence_warning(cells: list[SweepCell]) -> str | None:
    """A line on the cells that have no rows, if there are any."""
    lacking = [cell for cell in cells if cell.status != "done"]
    if not lacking:
        return None
    counts = _by_status(lacking)
    reason = next((f" (for one: {cell.error})" for cell in lacking if cell.error), "")
    return f"no rows for {len(lacking)} of {len(cells)} cells: {counts}{reason}; running the study again computes them"


def mixture_warning(cells: list[SweepCell]) -> str | None:
    """A line on what differs between the machines that the cells ran on, if anything does."""
    mixed = [f"{name} {' and '.join(sorted(values))}" for name, values in machines(cells).items() if len(values) > 1]
    if not mixed:
        return None
    return f"the cells ran on different devices or versions ({'; '.join(mixed)}); the table has a column for each"
