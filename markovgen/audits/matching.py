"""A user's predictions or losses, set beside the rows of the series. docs/reference/audit.md lists the cases."""

from dataclasses import replace
from typing import Any

import numpy as np

from markovgen.reading import Series, as_series
from markovgen.reading.arrays import as_frame
from markovgen.reading.quoting import folded
from simulators import labels
from simulators.errors import InputError
from simulators.labels import Labels, Places

SERIES = "the series"


def from_array(data: Any, what: str, **options: Any) -> Series:
    try:
        series = as_series(data, **options)
    except InputError as error:
        raise InputError(f"in the {what}: {error}") from None
    return replace(series, names=(what,)) if len(series.names) == 1 else series


def beside(reading: Series, data: Any, supplied: Any, what: str) -> tuple[Series, int]:
    """`reading`, which is of `data`, with the supplied columns after its own; and how many those are."""
    matcher = _Matcher(reading, data, supplied, what)
    extra, given = matcher.by_row()
    order = labels.column_order(_names(extra), _names(reading), f"the {what}", SERIES, matcher.warnings.append)
    joined = replace(
        reading,
        names=(*reading.names, *np.array(extra.names, object)[order]),
        values=np.column_stack([reading.values, given[:, order]]),
        warnings=(*reading.warnings, *extra.warnings, *matcher.warnings),
        infinities=reading.infinities + extra.infinities,
    )
    return joined, len(extra.names)


class _Matcher:
    """Finds the labels that both sides have: an index, dates or steps."""

    def __init__(self, reading: Series, data: Any, supplied: Any, what: str) -> None:
        self.reading = reading
        self.data = data
        self.supplied = supplied
        self.what = what
        self.name = f"the {what}"
        self.table = as_frame(data)
        self.frame = as_frame(supplied)
        self.rows: Labels = None if self.table is None else self.table.index
        self.index: Labels = None if self.frame is None else self.frame.index
        self.warnings: list[str] = []

    def by_row(self) -> tuple[Series, np.ndarray]:
        """What was supplied as it was read, and its values at each row of the series."""
        both_indexed = self.index is not None and self.rows is not None
        # Whole numbers may only number the rows, so a column of times comes before them.
        if both_indexed and self.index.dtype.kind not in "iu" and labels.all_present(self.index, self.rows):
            return self._by_index(self.rows)
        step_name = self._shared_steps()
        if step_name:
            extra = from_array(self.supplied, self.what, time=step_name)
            if extra.times is None:
                return extra, self._at(extra, extra.origin.stamps, self.reading.origin.stamps)
        if self.reading.times is not None:
            extra = from_array(self.supplied, self.what)
            if extra.times is not None:
                return extra, self._at(extra, *self._comparable_dates(extra))
        if both_indexed and not self._only_position_is_left():
            return self._by_index(self.rows)
        if self._numbers_the_rows_of_an_array():
            import pandas as pd

            return self._by_index(pd.RangeIndex(len(self.data)))
        return self._by_position()

    def _shared_steps(self) -> str | None:
        """The name, in what was supplied, of the steps that order the series."""
        if self.frame is None or self.reading.times is not None or self.reading.origin.stamps is None:
            return None
        name = self.reading.source["time_columns"][0]
        if name in (*self.frame.columns, *self.index.names):
            return name
        if self.index.dtype.kind == "m" and (self.rows is None or self.rows.dtype.kind != "m"):
            return self.index.name or "index"
        return None

    def _only_position_is_left(self) -> bool:
        """An index of 0, 1, 2, … is what pandas gives unasked. It does not say that these are the first rows."""
        if labels.is_default(self.index):
            return len(self.index) != len(self.rows) or not labels.all_present(self.index, self.rows)
        return labels.is_default(self.rows) and self.index.dtype.kind not in "iuf"

    def _numbers_the_rows_of_an_array(self) -> bool:
        if self.index is None or self.index.dtype.kind not in "iu" or labels.is_default(self.index):
            return False
        return isinstance(self.data, np.ndarray | list | tuple) and len(self.data) > len(self.index)

    def _by_index(self, rows: Labels) -> tuple[Series, np.ndarray]:
        extra = from_array(self.frame.reset_index(drop=True), self.what, duplicates="keep")
        lines = self.reading.origin.lines
        given_lines = extra.origin.lines
        if lines is None or given_lines is None:
            raise InputError(f"rows were averaged, so {self.name} cannot be matched; put both in one table")
        values = np.full((len(self.index), len(extra.names)), np.nan)
        values[given_lines - 1] = extra.values
        # A blank needs no row. Equal labels may repeat, so they are kept whole.
        kept = np.full(len(values), self.index.equals(rows)) | ~np.isnan(values).all(axis=1)
        places = labels.places(self.index[kept], rows, self.name, SERIES)
        given = _spread(values[kept], places, len(rows))[lines - 1]
        if labels.is_default(self.index) and not rows[lines - 1].is_monotonic_increasing and not self._is_a_column():
            self.warnings.append(
                f"{self.name} were matched by their index 0, 1, 2, …, which is not the time order of the series; if "
                "they are listed oldest first, sort the series by time and pass them as an array"
            )
        return extra, given

    def _is_a_column(self) -> bool:
        """Whether the data hold the same columns under the same index, which shows that the index means the same."""
        names = self.frame.columns
        return names.isin(self.table.columns).all() and self.table[names].reindex(self.index).equals(self.frame)

    def _by_position(self) -> tuple[Series, np.ndarray]:
        extra = from_array(self.supplied, self.what)
        if len(extra.values) != len(self.reading.values):
            raise InputError(
                f"there are {len(extra.values):,} {self.what} for {len(self.reading.values):,} rows; give one for "
                "each row, with NaN where there is none"
            )
        if any(each.source.get("order", "oldest first") != "oldest first" for each in (self.reading, extra)):
            raise InputError(f"the rows were sorted by time, so {self.name} cannot be matched; put both in one table")
        if self.index is not None and (self.rows is not None or not labels.is_default(self.index)):
            self.warnings.append(
                f"{self.name} and the series have no labels in common, so position was used; give both the same "
                f"index, or {labels.BY_POSITION}"
            )
        return extra, extra.values

    def _comparable_dates(self, extra: Series) -> tuple[np.ndarray, np.ndarray]:
        """The dates of both on one clock: UTC, or the local one."""
        local = _local(extra), _local(self.reading)
        utc = _utc(extra), _utc(self.reading)
        zones = sum(each.origin.offsets is not None for each in (extra, self.reading))
        whole_days = all((times == times.astype("M8[D]")).all() for times in local)
        if not zones or whole_days:
            return local
        if zones == 2 or np.array_equal(*utc):
            return utc
        if np.array_equal(*local) or not np.isin(*utc).any():
            return local
        if not np.isin(*local).any():
            return utc
        with_zone, without = (SERIES, self.name) if extra.origin.offsets is None else (self.name, SERIES)
        problem = f"the times of {with_zone} have a zone and those of {without} have none"
        remedy = f"give those of {without} their zone, with tz_localize"
        if not all(map(np.array_equal, local, utc)):
            raise InputError(f"{problem}, so they could be local or UTC; {remedy}")
        self.warnings.append(f"{problem}, so both were read as UTC; if that is wrong, {remedy}")
        return utc

    def _at(self, extra: Series, times: Any, among: Any) -> np.ndarray:
        """The supplied values at each row, given the dates or steps of both."""
        import pandas as pd

        has_a_row = np.isin(times, among)
        kept = has_a_row | ~np.isnan(extra.values).all(axis=1)  # a blank needs no row
        absent = kept & ~has_a_row
        if absent.any():
            first = int(absent.argmax())
            time = f"step {times[first]:g}" if extra.times is None else extra.label(first)
            raise InputError(f"the series has no row for {self.name} at {time}; drop that one")
        shared = np.flatnonzero(np.isin(among, times))
        # With only the shared times left, the hour that clocks repeat in autumn is matched if both have it twice.
        places = labels.places(pd.Index(times[kept]), pd.Index(among[shared].astype(times.dtype)), self.name, SERIES)
        return _spread(extra.values[kept], shared[places], len(among))


def _spread(values: np.ndarray, places: Places, size: int) -> np.ndarray:
    spread = np.full((size, values.shape[1]), np.nan)
    spread[places] = values
    return spread


def _local(series: Series) -> Any:
    return series.times if series.origin.stamps is None else series.origin.stamps


def _utc(series: Series) -> np.ndarray:
    """Times without a zone stay as they are."""
    return _local(series) if series.origin.offsets is None else _local(series) - series.origin.offsets


def _names(series: Series) -> Labels:
    """None for one column, or for columns that the reader had to number."""
    if len(series.names) == 1 or all(name.startswith("column ") for name in series.names):
        return None
    import pandas as pd

    loose = pd.Index([folded(name) for name in series.names])
    return loose if loose.is_unique else pd.Index(series.names)
