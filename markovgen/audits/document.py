"""An audit as the document in result.json. docs/results.md describes it."""

from pathlib import Path
from typing import Any

from markovgen.common.folder import RESULT
from markovgen.common.strict_json import Json, plain
from markovgen.common.versions import read_versioned, software_versions
from simulators.errors import InputError

FORMAT, KIND = 1, "audit"
REQUIRED = {"verdict", "reasons", "range", "models", "assumptions", "backtests", "bound", "settings", "pictures"}


def audit_document(fields: dict[str, Any]) -> Json:
    versions = software_versions("numpy", "scipy", "statsmodels", "torch")
    return plain({"format": FORMAT, "kind": KIND, **fields, "versions": versions})


def is_audit(folder: Path) -> bool:
    """A run's result has the same name, so only its contents tell."""
    return bool(_read(folder, "a finished run or audit"))


def read_audit(folder: Path) -> Json:
    if not (document := _read(folder, "a finished audit")).keys() >= REQUIRED:
        raise InputError(f"{folder / RESULT} is not the result of an audit; give the folder of a finished audit")
    return document


def _read(folder: Path, of: str) -> Json:
    damaged = InputError(f"{folder / RESULT} is not JSON; restore it, or make it again")
    return read_versioned(folder / RESULT, FORMAT, of=of, damaged=damaged, kind=KIND)
