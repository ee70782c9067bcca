"""What reading gives: a series in time order, or a whole table in file order."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from markovgen.reading.options import SourceFacts


@dataclass(frozen=True, eq=False)
class FileTable:
    """Every column in file order: float64 with NaN for missing if it holds numbers, and otherwise str objects."""

    names: tuple[str, ...]
    columns: tuple[np.ndarray, ...]
    warnings: tuple[str, ...] = ()
    row_labels: tuple[int, ...] = ()  # the columns that only number or name the rows, as a pandas index does


@dataclass(frozen=True, eq=False)
class Origin:
    """Each row of a series as it was given, so that other data can be set beside it."""

    lines: np.ndarray | None  # where it stood, from 1. None if rows were averaged
    stamps: np.ndarray | None = None  # datetime64 as the clocks showed it, or float64 for steps
    offsets: np.ndarray | None = None  # from UTC, if the stamps have a zone


@dataclass(frozen=True, eq=False)
class Series:
    """Columns of numbers, oldest row first."""

    names: tuple[str, ...]
    values: np.ndarray  # (rows, columns) float64, NaN where missing
    times: np.ndarray | None  # datetime64, or None if the rows have no dates
    gaps: np.ndarray  # True where time is absent just before the row
    period: int | None = None  # steps in the natural season
    spacing: str | None = None  # "daily", "trading days", "monthly", "irregular", ...
    warnings: tuple[str, ...] = ()
    source: SourceFacts = field(default_factory=lambda: SourceFacts())  # how the file was understood
    infinities: tuple[str, ...] = ()  # for each column that had some, which are now NaN: how many, and where
    origin: Origin = Origin(None)
    week: int | None = None  # its number of steps, where the natural season is a day

    def label(self, row: int) -> str:
        """The row's date, or its number counted from 1."""
        row = range(len(self.values))[row]
        if self.times is None:
            return f"row {row + 1}"
        return str(self.times[row].astype(self._resolution)).replace("T", " ")

    @cached_property
    def labels(self) -> list[str]:
        return [self.label(row) for row in range(len(self.values))]

    @cached_property
    def _resolution(self) -> str:
        """The coarsest that loses nothing."""
        assert self.times is not None
        units = ("Y", "M", "D", "m", "s", "ms", "us") if len(self.times) > 1 else ("D", "s", "us")
        for unit in units:
            # The first rows rule out most units quickly.
            if all((part.astype(f"M8[{unit}]") == part).all() for part in (self.times[:50], self.times)):
                return f"M8[{unit}]"
        return "M8[ns]"
