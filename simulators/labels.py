"""The one rule for arguments that carry labels: match by them, or refuse, or say that position was used.

An array has no labels and goes by position. pandas is imported only once the caller has shown a labelled object.
"""

import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from simulators.errors import InputError

Labels = Any  # a pandas Index, or None where there are none
Places = NDArray[np.intp]
Warn = Callable[[str], None]

BY_POSITION = "pass an array to match by position"


def warn_caller(message: str) -> None:
    warnings.warn(message, stacklevel=2)


def as_pandas(value: Any) -> Any:
    """A Series or a DataFrame, or None if the value carries no labels."""
    if hasattr(value, "to_pandas"):  # Arrow, polars and xarray
        with suppress(ValueError):  # over two dimensions
            value = value.to_pandas()
    pandas = sys.modules.get("pandas")
    return value if pandas and isinstance(value, pandas.Series | pandas.DataFrame) else None


def row_labels(value: Any) -> Labels:
    return getattr(as_pandas(value), "index", None)


def column_labels(value: Any) -> Labels:
    table = as_pandas(value)
    return table.columns if table is not None and table.ndim == 2 else None


def is_default(labels: Labels) -> bool:
    """Whether they are 0, 1, 2, …, which pandas gives unasked."""
    return labels.dtype.kind in "iu" and np.array_equal(labels, np.arange(len(labels)))


def locate(labels: Labels, among: Labels) -> Places | None:
    """Where each label stands in `among`, with −1 for one that is absent. None if a repeat leaves that open."""
    if _are_times(labels) != _are_times(among):  # pandas would guess at the dates in a text
        return np.full(len(labels), -1)
    if labels.equals(among):
        return np.arange(len(labels))
    if not (labels.is_unique and among.is_unique):
        return None
    if labels.nlevels != among.nlevels:
        return np.full(len(labels), -1)
    if labels.nlevels > 1 and None not in labels.names and set(labels.names) == set(among.names):
        labels = labels.reorder_levels(among.names)
    if {labels.inferred_type, among.inferred_type} == {"integer", "string"}:  # a CSV's header is always text
        return among.astype(str).get_indexer(labels.astype(str))
    return among.get_indexer(labels)


def places(labels: Labels, among: Labels, name: str, other: str) -> Places:
    """Where each label of the argument `name` stands among those of `other`, or a refusal."""
    located = locate(labels, among)
    if located is None:
        repeated = labels if not labels.is_unique else among
        raise InputError(
            f"the label {_shown(repeated[repeated.duplicated()][0])} is repeated, so {name} cannot be matched with "
            f"{other}; give both the same labels in the same order, or {BY_POSITION}"
        )
    if (located < 0).any():
        raise InputError(
            f"the label at index {_shown(labels[located.argmin()])} of {name} is not among those of {other}, such as "
            f"{_shown(among[0])}; give both the same labels, or {BY_POSITION}"
        )
    return located


def row_order(labels: Labels, among: Labels, name: str, other: str, warn: Warn = warn_caller) -> Places | slice:
    """What to take from the entries of `name` so that they stand beside those of `other`.

    Unequal lengths are left to the caller's check of shapes.
    """
    if labels is None or (among is not None and len(labels) != len(among)):
        return slice(None)
    if among is None:
        if labels.dtype.kind in "iu" and not is_default(labels) and is_default(labels.sort_values()):
            warn(
                f"the labels of {name} are out of order and there are none on {other}, so position was used; sort "
                f"by label if that is wrong, or {BY_POSITION}"
            )
        return slice(None)
    if not all_present(labels, among) and (is_default(labels) or is_default(among)):
        warn(
            f"{name} and {other} have different labels, and one has only 0, 1, 2, …, so position was used; give both "
            f"the same labels, or {BY_POSITION}"
        )
        return slice(None)
    return np.argsort(places(labels, among, name, other))


def column_order(labels: Labels, among: Labels, name: str, other: str, warn: Warn = warn_caller) -> Places | slice:
    """The same for the names of coordinates, which may also be other names for them, as `y_hat` is for `y`."""
    if labels is not None and len(labels) == 1:
        return slice(None)
    if labels is None or among is None or len(labels) != len(among):
        return row_order(labels, among, name, other, warn)
    located = locate(labels, among)
    if located is not None:
        absent = located < 0
        in_place = located == np.arange(len(among))
        if absent.any() and (absent | in_place).all():
            pairs = [f"{_shown(labels[at])} with {_shown(among[at])}" for at in np.flatnonzero(absent)[:3]]
            warn(
                f"{name} and {other} have different names, so position was used, which pairs {', '.join(pairs)}; "
                f"give both the same names, or {BY_POSITION}"
            )
            return slice(None)
    return np.argsort(places(labels, among, name, other))


def time_order(value: Any, name: str) -> Places | slice:
    """What to take from the rows of `value` so that the oldest comes first.

    An index that is not of times sorts nothing: a frame that was sorted by date keeps its old row numbers.
    """
    labels = row_labels(value)
    if labels is None:
        return slice(None)
    times = _times(labels)
    if times is None:
        if labels.is_unique and not (labels.is_monotonic_increasing or labels.is_monotonic_decreasing):
            warn_caller(
                f"the labels of {name} are out of order and are not times, so the first row was taken as the oldest; "
                "sort by label or give an index of dates if that is wrong, or pass an array"
            )
        return slice(None)
    if times.is_monotonic_increasing:
        return slice(None)
    if times.hasnans or not times.is_unique:
        raise InputError(
            f"the times of {name} are out of order, and one is missing or repeated; give one row for each time, or "
            "pass an array with the oldest row first"
        )
    return times.argsort()


def _times(labels: Labels) -> Labels:
    """The first level that holds dates, periods or elapsed times. Of texts, only ISO dates can be read in one way."""
    import pandas as pd

    for level in map(labels.get_level_values, range(labels.nlevels)):
        if _are_times(level):
            return level
        if level.inferred_type == "string" and level.str.match(r"\d{4}-\d\d").all():
            with suppress(ValueError):
                return pd.to_datetime(level, format="ISO8601", utc=True)
    return None


def _are_times(labels: Labels) -> bool:
    return labels.inferred_type in ("datetime64", "datetime", "date", "period", "timedelta64", "timedelta")


def all_present(labels: Labels, among: Labels) -> bool:
    located = locate(labels, among)
    return located is not None and bool((located >= 0).all())


def _shown(label: object) -> str:
    """Shortened and escaped. Only a text keeps its quotes."""
    quoted = repr(str(label)[:60])
    return quoted if isinstance(label, str) else quoted[1:-1]
