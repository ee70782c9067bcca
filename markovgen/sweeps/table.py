"""A sweep's cells as flat rows, as one pandas table, and as CSV or parquet."""

from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Literal

from markovgen.common.frames import data_frame
from markovgen.common.strict_json import Json
from markovgen.common.text import formula_safe
from markovgen.runs.columns import bound_columns, version_columns
from markovgen.runs.document import typed_document
from markovgen.runs.records import Scenario
from markovgen.sweeps.storage import SweepCell
from markovgen.sweeps.study import CASE, flatten

if TYPE_CHECKING:
    import pandas as pd

Records = Literal["rows", "checks"]
ALWAYS = ("process", "seed")
IN_ROWS = tuple(item.name for item in fields(Scenario))  # lists in a run's settings, of which each row has one value


def labelled(cells: Sequence[SweepCell], part: Records) -> Iterator[Json]:
    """The rows or checks of the cells that are done, as they are stored, each led by what sets its cell apart."""
    for _, stored, lead in _with_leads(cells, part):
        for record in stored[part]:
            yield lead | record


def to_table(cells: Sequence[SweepCell]) -> "pd.DataFrame":
    return data_frame(map(flatten, _table_rows(cells)), first="cell", text=[CASE])


def csv_bytes(table: "pd.DataFrame") -> bytes:
    def as_text(value: Any) -> Any:
        return formula_safe(value) if isinstance(value, str) else value

    safe = table.copy()
    for name in table.columns:
        if table[name].dtype.kind == "O":
            safe[name] = table[name].map(as_text)
    return safe.rename(columns=as_text).to_csv(index=False, lineterminator="\r\n").encode(errors="replace")


def _table_rows(cells: Sequence[SweepCell]) -> Iterator[Json]:
    for cell, stored, lead in _with_leads(cells, "rows"):
        document = typed_document(stored)
        tail = {"kappa": document.process.kappa, "device": document.device, "threads": cell.machine["threads"]}
        tail |= version_columns(document)
        for row, bounds in zip(stored["rows"], bound_columns(document), strict=True):
            yield lead | row | bounds | tail


def _with_leads(cells: Sequence[SweepCell], part: Records) -> Iterator[tuple[SweepCell, Json, Json]]:
    """Each cell that is done, its stored document, and the columns to put before its records. One is read at a time."""
    varying = _varying(cells)
    axes_of_lists = {name for cell in cells for name, value in cell.axes.items() if isinstance(value, list)}
    for cell in cells:
        stored = cell.document
        if stored is not None:
            own_fields = {name for record in stored[part] for name in record}
            yield cell, stored, _lead(cell, own_fields, varying, axes_of_lists)


def _lead(cell: SweepCell, own_fields: set[str], varying: list[str], axes_of_lists: set[str]) -> Json:
    """The cell's key, its axes, and the other settings that vary. An axis that would hide a field becomes grid.NAME."""
    lead: Json = {"cell": cell.key}
    for name, value in cell.axes.items():
        same_as_the_field = name in IN_ROWS and name not in axes_of_lists
        if name in own_fields and not same_as_the_field:
            name = f"grid.{name}"
        lead[name] = value
    settings = flatten(cell.settings)
    for name in varying:
        if name not in cell.axes and name not in own_fields:
            lead[name] = _single(settings.get(name))
    return lead


def _varying(cells: Sequence[SweepCell]) -> list[str]:
    """ALWAYS, and the settings that are not the same in all cells."""
    names = dict.fromkeys(ALWAYS)
    first = flatten(cells[0].settings) if cells else {}
    for cell in cells:
        settings = flatten(cell.settings)
        names |= dict.fromkeys(name for name in first | settings if first.get(name) != settings.get(name))
    return list(names)


def _single(value: Any) -> Any:
    """A list of one number or text stands for that value."""
    return value[0] if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list) else value
