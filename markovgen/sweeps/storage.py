"""Read a sweep's folder."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, TypedDict

from markovgen.common.documents import Malformed
from markovgen.common.strict_json import Json
from markovgen.common.versions import read_versioned
from markovgen.runs.document import typed_document
from markovgen.sweeps.document import (
    FORMAT,
    KIND,
    CellRecord,
    IndexEntry,
    StudyTables,
    SweepIndex,
    typed_cell,
    typed_index,
)
from simulators.errors import InputError

INDEX = "sweep.json"
CELLS = "cells"
RUNS = "runs"
SET_ASIDE = "set-aside"
Status = Literal["done", "failed", "missing", "stale"]


class Machine(TypedDict, total=False):
    """Where a cell ran."""

    device: str
    threads: int
    versions: dict[str, str]


@dataclass(frozen=True)
class SweepCell:
    """One point of the grid. The fields after `error` are empty unless it is done."""

    folder: Path = field(repr=False)
    key: str
    axes: Json
    settings: Json = field(repr=False)  # all of them, defaults included
    status: Status
    error: str | None = None  # why it is not done; None if it has just not been run
    verdicts: dict[str, str] = field(default_factory=dict, repr=False)
    machine: Machine = field(default_factory=Machine, repr=False)
    seconds: float = field(default=0.0, repr=False)

    @property
    def document(self) -> Json | None:
        """What a run's result.json holds, or None unless the cell is done. Each use reads the file."""
        if self.status != "done":
            return None
        file = cell_file(self.folder, self.key)
        changed = InputError(f"{file} has changed since the sweep was opened; open it again")
        try:
            record = typed_cell(file.read_bytes())
        except (OSError, ValueError):
            raise changed from None
        if record.seconds != self.seconds:
            raise changed
        return record.document

    @property
    def run_folder(self) -> Path | None:
        """The folder with its paths and weights, for `load_run`, if they were kept."""
        folder = self.folder / RUNS / self.key
        return folder if self.status == "done" and folder.is_dir() else None


@dataclass(frozen=True)
class SweepContents:
    """A sweep's index, with the state of each cell. It holds no rows, so it stays small."""

    folder: Path
    name: str
    study: StudyTables
    cells: list[SweepCell]  # in the grid's order


class DamagedIndex(InputError):
    """The index holds nothing that the study does not, so running the study again mends it."""


def is_sweep(folder: str | os.PathLike[str]) -> bool:
    return Path(folder, INDEX).is_file()


def cell_file(folder: Path, key: str) -> Path:
    return folder / CELLS / f"{key}.json"


def read_sweep(folder: str | os.PathLike[str]) -> SweepContents:
    """A cell is judged against the numerics that the sweep was last run with, so an old sweep opens whole."""
    folder = Path(folder).expanduser()
    index = read_index(folder)
    resolved = folder.resolve()
    cells = [read_cell(resolved, entry, index.numerics) for entry in index.cells]
    return SweepContents(folder, index.name, index.study, cells)


def read_index(folder: Path) -> SweepIndex:
    file = folder / INDEX
    remedy = "run the study on this folder again, which keeps its cells"
    stored = read_versioned(file, FORMAT, of="a sweep", damaged=DamagedIndex(f"{file} is damaged; {remedy}"), kind=KIND)
    if not stored:
        raise InputError(f"{file} was not written by markovgen; give another folder")
    try:
        return typed_index(stored)
    except Malformed as error:
        raise DamagedIndex(f"{file} is damaged ({error}); {remedy}") from None


def read_cell(folder: Path, entry: IndexEntry, numerics: int) -> SweepCell:
    """What is stored for one entry of the index. A damaged cell counts as missing, so it is computed again."""
    file = cell_file(folder, entry.key)
    missing = SweepCell(folder, entry.key, entry.axes, entry.settings, "missing")
    try:
        record = typed_cell(file.read_bytes())
        if record.key != entry.key:
            return replace(missing, error=f"{file} holds another cell")
        return _judged(missing, record, entry, numerics)
    except FileNotFoundError:
        return missing
    except OSError as error:
        raise InputError(f"cannot read {file} ({error.strerror}); make it readable, or remove it") from None
    except Malformed as error:
        return replace(missing, error=f"{file} is damaged ({error})")
    except ValueError:
        return replace(missing, error=f"{file} is truncated or damaged")


def _judged(cell: SweepCell, record: CellRecord, entry: IndexEntry, numerics: int) -> SweepCell:
    """The cell as failed, stale or done."""

    def stale(reason: str) -> SweepCell:
        return replace(cell, status="stale", error=reason)

    if record.error:
        return replace(cell, status="failed", error=record.error)
    if record.numerics != numerics:
        return stale(f"computed with version {record.numerics} of the numerics, not {numerics}")
    if record.sources != entry.sources:
        return stale(f"computed before a change to {', '.join(entry.sources)}")
    if record.document is None:
        raise Malformed("is missing", "document")
    document = typed_document(record.document)
    changed = disagreements(record.document["settings"], entry.settings)  # as stored, without what the upgrade adds
    if changed:
        return stale(f"computed with another default for {', '.join(changed)}")
    return replace(
        cell,
        status="done",
        verdicts={check.name: check.verdict for check in document.checks},
        machine=Machine(device=document.device, threads=record.threads, versions=document.versions),
        seconds=record.seconds,
    )


def disagreements(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The settings that both have, with different values. One that only a later release has is no disagreement."""
    names = []
    for name in new:
        if name not in old:
            continue
        if isinstance(old[name], Mapping) and isinstance(new[name], Mapping):
            names += [f"{name}.{key}" for key in disagreements(old[name], new[name])]
        elif old[name] != new[name]:
            names.append(name)
    return names


def machines(cells: Iterable[SweepCell]) -> dict[str, list[str]]:
    """For "device" and for each library, the distinct values among the cells that are done."""
    seen: dict[str, list[str]] = {}
    for cell in cells:
        if cell.status != "done":
            continue
        for name, value in {"device": cell.machine["device"], **cell.machine["versions"]}.items():
            values = seen.setdefault(name, [])
            if value not in values:
                values.append(value)
    return seen
