"""What a sweep stores: its index, and a record for each cell. docs/reference/stored-formats.md describes them."""

import hashlib
import json
import re
from dataclasses import dataclass
from typing import Any

from markovgen.common.documents import from_json
from markovgen.common.strict_json import Json, dumps

FORMAT = 1
KIND = "markovgen sweep"
_SEALED = re.compile(rb'\{"sha256": "([0-9a-f]{64})", "cell": (.*)\}\s*', re.DOTALL)


@dataclass(frozen=True)
class StudyTables:
    """A study in the shape of its TOML file."""

    run: Json
    grid: dict[str, list[Any]]
    case: list[Json]
    report: Json


@dataclass(frozen=True)
class IndexEntry:
    """One point of the grid, and what its stored cell must have been computed from."""

    key: str
    axes: Json
    settings: Json  # all that its release had, defaults included
    sources: dict[str, str]  # the digest of each file that a setting names


@dataclass(frozen=True, kw_only=True)
class SweepIndex:
    kind: str = KIND
    format: int = FORMAT
    name: str
    numerics: int
    study: StudyTables
    cells: list[IndexEntry]  # in the grid's order
    inputs: list[str] | None  # the files that it was made from, relative to its folder. Older sweeps have none


@dataclass(frozen=True, kw_only=True)
class CellRecord:
    """It has either an error or a document."""

    format: int = FORMAT
    key: str
    numerics: int
    sources: dict[str, str]
    threads: int
    seconds: float
    error: str | None
    document: Json | None  # a run's, as its release stored it. `typed_document` upgrades it


def typed_index(stored: Json) -> SweepIndex:
    """From any version that was ever stored. It raises `Malformed` if a field is missing or of the wrong type."""
    return from_json(SweepIndex, _upgraded(stored))


def _upgraded(index: Json) -> Json:
    """The one place that knows what older sweeps lack. A cell's record has never changed."""
    return {"inputs": None} | index


def typed_cell(data: bytes) -> CellRecord:
    """From a cell's file. It raises `ValueError` if that is damaged, as `Malformed` if the damage is to a field."""
    return from_json(CellRecord, unseal(data))


def seal(record: Json) -> bytes:
    """JSON with a digest, since a damaged digit would still parse."""
    body = dumps(record).encode()
    return b'{"sha256": "%s", "cell": %s}\n' % (hashlib.sha256(body).hexdigest().encode(), body)


def unseal(data: bytes) -> Json:
    match = _SEALED.fullmatch(data)
    if not match or hashlib.sha256(match[2]).hexdigest().encode() != match[1]:
        raise ValueError("the digest does not match")
    return json.loads(match[2])
