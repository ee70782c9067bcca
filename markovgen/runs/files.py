"""The contents of a run's files, written and read."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from markovgen.common.digests import digest, file_digest
from markovgen.common.documents import Malformed
from markovgen.common.folder import PATHS, RESULT, WEIGHTS
from markovgen.common.strict_json import Json
from markovgen.common.versions import read_versioned
from markovgen.learning.shape import Stack
from markovgen.runs.document import FORMAT, RunDocument, RunResult, typed_document
from markovgen.runs.models import read_architecture
from simulators.arrays import Floats
from simulators.errors import InputError


class DamagedRun(InputError):
    def __init__(self, cause: str) -> None:
        super().__init__(cause)
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.cause}; restore it from a copy, or run again"


def stored_form(result: RunResult) -> tuple[RunDocument, dict[str, bytes]]:
    """The document, and the files of arrays whose checksums it holds."""
    weights = {weight_key(n, name): array for n, stack in result.weights.items() for name, array in stack.items()}
    arrays = {PATHS: array_bytes({"paths": result.paths}), WEIGHTS: array_bytes(_without_objects(weights))}
    checksums = {name: digest(data) for name, data in arrays.items()}
    return replace(result.document, checksums=checksums), arrays


def _without_objects(weights: Stack) -> Stack:
    """Bytes become rows of uint8, padded with spaces. Any other object is left out, as it would take a pickle."""
    arrays = {}
    for key, array in weights.items():
        if array.dtype != object:
            arrays[key] = array
        elif all(isinstance(each, bytes) for each in array):
            longest = max(map(len, array))
            arrays[key] = np.stack([np.frombuffer(each.ljust(longest), np.uint8) for each in array])
    return arrays


def weight_key(n: int, name: str) -> str:
    return f"{n}/{name}"


def array_bytes(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    # safetensors writes an array's memory as it lies, which scrambles a transposed one.
    return save({name: np.ascontiguousarray(array) for name, array in arrays.items()}, {"format": str(FORMAT)})


def read_path(folder: Path, document: RunDocument, replica: int) -> Floats:
    """One replica's longest path."""
    shape = document.settings.n[-1], document.process.dim
    return _read_replica(folder / PATHS, document, "", replica, {"paths": shape})["paths"]


def read_weights(folder: Path, document: RunDocument, n: int, replica: int) -> Stack:
    shapes = read_architecture(document.architecture).shapes()
    return _read_replica(folder / WEIGHTS, document, weight_key(n, ""), replica, shapes)


def check_checksum(file: Path, document: RunDocument) -> None:
    """A document with no checksums passes."""
    try:
        if document.checksums is not None and file_digest(file) != document.checksums.get(file.name):
            raise DamagedRun(f"{file} is damaged (its checksum is not the one in {RESULT})")
    except OSError as error:
        raise DamagedRun(f"{file} is missing or damaged ({error.strerror})") from None


def _read_replica(
    file: Path, document: RunDocument, prefix: str, replica: int, shapes: Mapping[str, tuple[int, ...]]
) -> Stack:
    """One replica's part of each array whose key has this prefix. Those in `shapes` must be there."""
    check_checksum(file, document)
    replicas = document.settings.replicas
    try:
        with safe_open(file, framework="numpy") as arrays:
            keys = [key for key in arrays.keys() if key.startswith(prefix)]  # noqa: SIM118, as it is no dict
            stacks = {key.removeprefix(prefix): arrays.get_slice(key) for key in keys}
            if absent := [name for name in shapes if name not in stacks]:
                raise DamagedRun(f"{file} is damaged (it lacks {absent[0]})")
            for name, stack in stacks.items():
                stored = tuple(stack.get_shape())
                expected = (replicas, *shapes.get(name, stored[1:]))
                if stored != expected:
                    raise DamagedRun(f"{file} is damaged ({name} has shape {stored}, and the run needs {expected})")
            return {name: stack[replica : replica + 1][0] for name, stack in stacks.items()}
    except (OSError, SafetensorError) as error:
        raise DamagedRun(f"{file} is missing or damaged ({error})") from None


def read_result(folder: Path) -> tuple[Json, RunDocument]:
    """The document as it is stored, and as today's record."""
    file = folder / RESULT
    damaged = InputError(f"{file} is not JSON; restore it, or run again")
    stored = read_versioned(file, FORMAT, of="a finished run", damaged=damaged)
    if stored.keys().isdisjoint({"architecture", "rows"}):
        raise InputError(f"{file} is not a markovgen result; give the folder of a finished run")
    try:
        return stored, typed_document(stored)
    except Malformed as error:
        raise DamagedRun(f"{file} is damaged ({error})") from None
