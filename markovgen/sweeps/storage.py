"""Read a sweep's folder. docs/sweeps.md describes its files."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from markovgen.common.strict_json import Json, dumps
from markovgen.common.versions import read_versioned
from simulators.errors import InputError

FORMAT = 1
KIND = "markovgen sweep"
INDEX, CELLS, RUNS, SET_ASIDE = "sweep.json", "cells", "runs", "set-aside"
Status = Literal["done", "failed", "missing", "stale"]
_SEALED = re.compile(rb'\{"sha256": "([0-9a-f]{64})", "cell": (.*)\}\s*', re.DOTALL)


@dataclass(frozen=True)
class SweepCell:
    """One point of the grid. The fields after `error` are empty unless it is done."""

    folder: Path = field(repr=False)
    key: str
    axes: dict[str, Any]
    settings: dict[str, Any] = field(repr=False)  # all of them, defaults included
    status: Status
    error: str | None = None  # why it is not done; None if it has just not been run
    verdicts: dict[str, str] = field(default_factory=dict, repr=False)
    machine: dict[str, Any] = field(default_factory=dict, repr=False)  # device, threads and versions
    seconds: float = field(default=0.0, repr=False)

    @property
    def document(self) -> Json | None:
        """What a run's result.json holds, or None unless the cell is done. Each use reads the file."""
        if self.status != "done":
            return None
        file = cell_file(self.folder, self.key)
        try:
            record = unseal(file.read_bytes())
        except (OSError, ValueError):
            record = {}
        if record.get("seconds") != self.seconds:
            raise InputError(f"{file} has changed since the sweep was opened; open it again")
        return record["document"]

    @property
    def run_folder(self) -> Path | None:
        """The folder with its paths and weights, for `load_run`, if they were kept."""
        folder = self.folder / RUNS / self.key
        return folder if self.status == "done" and folder.is_dir() else None


@dataclass(frozen=True)
class SweepRecord:
    folder: Path
    name: str
    study: dict[str, Any]  # the tables run, grid, case and report
    numerics: int
    cells: list[SweepCell]  # in the grid's order


def machines(cells: Iterable[SweepCell]) -> dict[str, list[str]]:
    """For "device" and for each library, the distinct values among the cells that are done."""
    seen: dict[str, dict[str, None]] = {}
    for machine in (cell.machine for cell in cells if cell.machine):
        for name, value in {"device": machine["device"], **machine["versions"]}.items():
            seen.setdefault(name, {})[value] = None
    return {name: list(values) for name, values in seen.items()}


def is_sweep(folder: str | os.PathLike[str]) -> bool:
    return Path(folder, INDEX).is_file()


def read_sweep(folder: str | os.PathLike[str]) -> SweepRecord:
    """A cell is judged against the numerics that the sweep was last run with, so an old sweep opens whole."""
    folder = Path(folder).expanduser()
    index = read_index(folder)
    try:
        cells = [read_cell(folder.resolve(), entry, index["numerics"]) for entry in index["cells"]]
        return SweepRecord(folder, index["name"], index["study"], index["numerics"], cells)
    except (KeyError, TypeError):
        raise _damaged_index(folder) from None


def read_index(folder: Path) -> dict[str, Any]:
    file = folder / INDEX
    if not (index := read_versioned(file, FORMAT, of="a sweep", damaged=_damaged_index(folder), kind=KIND)):
        raise InputError(f"{file} was not written by markovgen; give another folder")
    return index


class DamagedIndex(InputError):
    """The index holds nothing that the study does not, so running the study again mends it."""


def _damaged_index(folder: Path) -> DamagedIndex:
    return DamagedIndex(f"{folder / INDEX} is damaged; run the study on this folder again, which keeps its cells")


def read_cell(folder: Path, entry: Mapping[str, Any], numerics: int) -> SweepCell:
    """What is stored for one entry of the index."""
    file, known = cell_file(folder, entry["key"]), (folder, entry["key"], entry["axes"], entry["settings"])
    try:
        record = unseal(file.read_bytes())
    except FileNotFoundError:
        return SweepCell(*known, "missing")
    except OSError as error:
        raise InputError(f"cannot read {file} ({error.strerror}); make it readable, or remove it") from None
    except ValueError:
        return SweepCell(*known, "missing", f"{file} is truncated or damaged")
    if record["key"] != entry["key"]:
        return SweepCell(*known, "missing", f"{file} holds another cell")
    if record["error"]:
        return SweepCell(*known, "failed", record["error"])
    if record["numerics"] != numerics:
        return SweepCell(*known, "stale", f"computed with version {record['numerics']} of the numerics, not {numerics}")
    if record["sources"] != entry["sources"]:
        return SweepCell(*known, "stale", f"computed before a change to {', '.join(entry['sources'])}")
    document = record["document"]
    if changed := disagreements(document["settings"], entry["settings"]):
        return SweepCell(*known, "stale", f"computed with another default for {', '.join(changed)}")
    machine = {"device": document["device"], "threads": record["threads"], "versions": document["versions"]}
    verdicts = {check["name"]: check["verdict"] for check in document["checks"]}
    return SweepCell(*known, "done", None, verdicts, machine, record["seconds"])


def disagreements(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[str]:
    """The settings that both have, with different values. One that only a later release has is no disagreement."""
    found = []
    for name in (name for name in new if name in old):
        if isinstance(old[name], Mapping) and isinstance(new[name], Mapping):
            found += [f"{name}.{key}" for key in disagreements(old[name], new[name])]
        elif old[name] != new[name]:
            found.append(name)
    return found


def cell_file(folder: Path, key: str) -> Path:
    return folder / CELLS / f"{key}.json"


def seal(record: Mapping[str, Any]) -> bytes:
    """JSON with a digest, since a damaged digit would still parse."""
    body = dumps(record).encode()
    return b'{"sha256": "%s", "cell": %s}\n' % (hashlib.sha256(body).hexdigest().encode(), body)


def unseal(data: bytes) -> dict[str, Any]:
    match = _SEALED.fullmatch(data)
    if not match or hashlib.sha256(match[2]).hexdigest().encode() != match[1]:
        raise ValueError("the digest does not match")
    return json.loads(match[2])
