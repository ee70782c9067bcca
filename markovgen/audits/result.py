"""A finished audit."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markovgen.audits.document import AuditDocument, read_audit
from markovgen.audits.page import words
from markovgen.audits.records import LossRange
from markovgen.common.strict_json import Json
from simulators.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """`result` is the document in result.json. The arrays are not stored, so a loaded audit has none."""

    result: Json
    _document: AuditDocument
    folder: Path | None = None
    rows: NDArray[np.intp] | None = None  # those held out, counted from 0 in time order
    losses: Floats | None = None  # at those rows
    predictions: Floats | None = None  # at those rows, as (rows, columns), after any transform

    @property
    def verdict(self) -> str:
        """One of "trust", "do not trust" and "cannot tell"."""
        return self._document.verdict

    @property
    def reasons(self) -> list[str]:
        return self._document.reasons

    @property
    def range(self) -> LossRange:
        return self._document.range

    def __repr__(self) -> str:
        return f"<Audit: {words.headline(self._document)}>"

    def __str__(self) -> str:
        return "\n".join(words.summary(self._document))


def load_audit(folder: str | os.PathLike[str]) -> Audit:
    """Open the folder that `markovgen audit` wrote."""
    path = Path(folder).expanduser()
    stored, document = read_audit(path)
    return Audit(stored, document, path.resolve())
