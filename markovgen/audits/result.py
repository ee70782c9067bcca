"""A finished audit."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markovgen.audits.document import AuditDocument, read_audit
from markovgen.audits.page import words
from markovgen.audits.page.page import audit_page
from markovgen.audits.records import LossRange
from markovgen.common.strict_json import Json
from markovgen.pages.parts import Panel
from markovgen.pages.plotting import Plottable
from markovgen.pages.views import View, Viewable, view
from simulators.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Viewable, Plottable):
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

    def _view(self) -> View:
        document = self._document
        return view(
            words.headline(document),
            words.winning_baseline(document),
            *document.reasons,
            columns=words.MODEL_COLUMNS,
            rows=words.model_rows(document),
            note=words.subject(document),
        )

    def _panels(self) -> Mapping[str, Panel]:
        return audit_page(self._document).panels()

    def __str__(self) -> str:
        return "\n".join(words.summary(self._document))


def load_audit(folder: str | os.PathLike[str]) -> Audit:
    """Open the folder that `markovgen audit` wrote."""
    path = Path(folder).expanduser()
    stored, document = read_audit(path)
    return Audit(stored, document, path.resolve())
