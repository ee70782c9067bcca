"""The document in a run's result.json. docs/reference/stored-formats.md describes it."""

from dataclasses import dataclass

from markovgen.common.documents import Malformed, from_json
from markovgen.common.strict_json import Json
from markovgen.learning.shape import Stack
from markovgen.runs.models import read_architecture
from markovgen.runs.records import DataRecord, Examination, NetworkSpectra
from markovgen.runs.settings import RunSettings
from markovgen.runs.upgrade import upgraded
from simulators.arrays import Floats

FORMAT = 1


@dataclass(frozen=True)
class TaskWords:
    target: str
    loss: str


@dataclass(frozen=True, kw_only=True)
class RunDocument(Examination):
    format: int
    process: DataRecord
    settings: RunSettings
    unused_settings: list[str]
    inputs: int
    architecture: Json  # the fields depend on the family, and `read_architecture` checks them
    task: TaskWords
    spectra: list[NetworkSpectra]
    seconds: dict[str, float]
    device: str
    versions: dict[str, str]
    checksums: dict[str, str] | None = None  # of the files of arrays, by name. Older runs have none


@dataclass(frozen=True)
class RunResult:
    document: RunDocument
    paths: Floats  # (replica, longest n, dim); a shorter path is the start of the longest
    weights: dict[int, Stack]  # by n


def typed_document(stored: Json) -> RunDocument:
    """From any version that was ever stored. It raises `Malformed` if a field is missing or of the wrong type."""
    document = from_json(RunDocument, upgraded(stored))
    _check_consistency(document)
    return document


def _check_consistency(document: RunDocument) -> None:
    """What every reader relies on, beyond the types."""
    read_architecture(document.architecture)
    settings = document.settings
    for name in ("n", "t", "s", "future"):
        if not getattr(settings, name):
            raise Malformed("is empty", f"settings.{name}")
    if not 0 < settings.delta < 1:
        raise Malformed("is not between 0 and 1", "settings.delta")
    if all(row.diverged for row in document.rows):
        raise Malformed("has no trained network", "rows")
