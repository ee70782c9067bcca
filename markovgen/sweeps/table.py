"""A sweep's cells as flat rows, as one pandas table, and as CSV or parquet."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from markovgen.common.text import formula_safe
from markovgen.runs.records import Scenario
from markovgen.sweeps.storage import SweepCell
from markovgen.sweeps.study import CASE, flatten

if TYPE_CHECKING:
    import pandas as pd

ALWAYS = ("process", "seed")
IN_ROWS = tuple(item.name for item in fields(Scenario))  # lists in a run's settings, of which each row has one value


def labelled(cells: Sequence[SweepCell], part: str, machine: bool = False) -> Iterator[dict[str, Any]]:
    """The "rows" or "checks" of the cells that are done, each led by what tells its cell from the others."""
    names = _varying(cells)
    listed = {name for cell in cells for name, value in cell.axes.items() if isinstance(value, list)}
    for cell in cells:
        if (document := cell.document) is None or not document[part]:
            continue
        own, settings = set[str]().union(*document[part]), flatten(cell.settings)
        lead: dict[str, Any] = {"cell": cell.key}
        for name, value in cell.axes.items():
            clashes = name in own and (name in listed or name not in IN_ROWS)
            lead[f"grid.{name}" if clashes else name] = value
        lead |= {name: _single(settings.get(name)) for name in names if name not in cell.axes and name not in own}
        tail = {"kappa": document["process"]["kappa"], **_machine(cell)} if machine else {}
        for each in document[part]:
            yield lead | each | {name: value for name, value in tail.items() if name not in own}


def to_table(cells: Sequence[SweepCell]) -> "pd.DataFrame":
    import pandas as pd

    columns: dict[str, list[Any]] = {"cell": []}
    for count, row in enumerate(labelled(cells, "rows", machine=True)):
        row = flatten(row)
        for name in row:
            if name not in columns:
                columns[name] = [None] * count
        for name, values in columns.items():
            values.append(row.get(name))
    return pd.DataFrame({name: _column(name, values) for name, values in columns.items()})


def csv_bytes(table: "pd.DataFrame") -> bytes:
    def as_text(value: Any) -> Any:
        return formula_safe(value) if isinstance(value, str) else value

    safe = table.copy()
    for name in table.columns:
        if table[name].dtype.kind == "O":
            safe[name] = table[name].map(as_text)
    return safe.rename(columns=as_text).to_csv(index=False, lineterminator="\r\n").encode(errors="replace")


def _varying(cells: Sequence[SweepCell]) -> list[str]:
    """The settings that are not the same in all cells."""
    names, first = dict.fromkeys(ALWAYS), flatten(cells[0].settings) if cells else {}
    for cell in cells:
        settings = flatten(cell.settings)
        names |= dict.fromkeys(name for name in first | settings if first.get(name) != settings.get(name))
    return list(names)


def _single(value: Any) -> Any:
    return value[0] if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list) else value


def _machine(cell: SweepCell) -> dict[str, Any]:
    versions = {f"version.{name}": version for name, version in cell.machine["versions"].items()}
    return {"device": cell.machine["device"], "threads": cell.machine["threads"], **versions}


def _column(name: str, values: list[Any]) -> Any:
    """One type for a column, as parquet needs: numbers, truth values, or else text with any list as JSON."""
    import pandas as pd

    infinite = ("inf", "-inf") if name != CASE else ()
    kinds = {float if value in infinite else type(value) for value in values if value is not None}
    if kinds == {bool}:
        return pd.array(values, dtype="boolean") if None in values else values
    if kinds == {int} and None not in values:
        return values
    if kinds <= {int, float}:
        return pd.Series([None if value is None else float(value) for value in values], dtype=float)
    return [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
