"""A finished audit."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from markovgen.audits.document import read_audit
from markovgen.audits.loss_range import LossRange
from markovgen.audits.page import words
from markovgen.common.strict_json import Json
from simulators.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """`result` is the document in result.json. The arrays are not stored, so a loaded audit has none."""

    result: Json
    folder: Path | None = None
    rows: NDArray[np.intp] | None = None  # those held out, counted from 0 in time order
    losses: Floats | None = None  # at those rows
    predictions: Floats | None = None  # at those rows, as (rows, columns), after any transform

    @property
    def verdict(self) -> str:
        """One of "trust", "do not trust" and "cannot tell"."""
        return self.result["verdict"]

    @property
    def reasons(self) -> list[str]:
        return self.result["reasons"]

    @property
    def range(self) -> LossRange:
        return LossRange(**self.result["range"])

    def __repr__(self) -> str:
        return f"<Audit: {words.headline(self.result)}>"

    def __str__(self) -> str:
        return "\n".join(words.summary(self.result))


def load_audit(folder: str | os.PathLike[str]) -> Audit:
    """Open the folder that `markovgen audit` wrote."""
    path = Path(folder).expanduser()
    return Audit(read_audit(path), path.resolve())
