"""Open a sweep."""

import os
from collections import Counter
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markovgen.common.disk import replace_file
from markovgen.sweeps.inputs import sweep_inputs
from markovgen.sweeps.storage import SweepCell, machines, read_sweep
from markovgen.sweeps.table import csv_bytes, labelled, to_table

if TYPE_CHECKING:
    import pandas as pd


class SavedSweep:
    """`cells` has every point of the grid, in order. The rows, checks and table are of the cells that are done."""

    def __init__(self, folder: Path) -> None:
        record = read_sweep(folder)
        self.folder = folder.resolve()
        self.study, self.cells = record.study, record.cells

    def __repr__(self) -> str:
        return f"load_sweep({str(self.folder)!r})"

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        return list(labelled(self.cells, "rows"))

    @cached_property
    def checks(self) -> list[dict[str, Any]]:
        return list(labelled(self.cells, "checks"))

    def table(self) -> "pd.DataFrame":
        """The rows, with κ, the device, the threads and the versions as further columns."""
        return to_table(self.cells)

    def to_csv(self, file: str | os.PathLike[str]) -> None:
        self._export(file, csv_bytes(self.table()))

    def to_parquet(self, file: str | os.PathLike[str]) -> None:
        self._export(file, self.table().to_parquet(index=False))

    def _export(self, file: str | os.PathLike[str], content: bytes) -> None:
        output = Path(file).expanduser()
        sweep_inputs(self.folder).protect(output, "give another file")
        replace_file(output, content)


def gaps(cells: list[SweepCell]) -> str | None:
    """A line on the cells that have no rows, if there are any."""
    lacking = [cell for cell in cells if cell.status != "done"]
    if not lacking:
        return None
    counts = ", ".join(f"{count} {status}" for status, count in Counter(cell.status for cell in lacking).items())
    reason = next((f" (for one: {cell.error})" for cell in lacking if cell.error), "")
    return f"no rows for {len(lacking)} of {len(cells)} cells: {counts}{reason}; running the study again computes them"


def mixtures(cells: list[SweepCell]) -> str | None:
    """A line on what differs between the machines that the cells ran on, if anything does."""
    seen = machines(cells)
    mixed = "; ".join(f"{name} {' and '.join(sorted(values))}" for name, values in seen.items() if len(values) > 1)
    return f"the cells did not all run alike ({mixed}); the table has a column for each" if mixed else None
