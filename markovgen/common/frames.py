"""Stored rows as a pandas table."""

import json
from collections.abc import Collection, Iterable
from typing import TYPE_CHECKING, Any

from markovgen.common.strict_json import Json

if TYPE_CHECKING:
    import pandas as pd


def data_frame(rows: Iterable[Json], *, first: str, text: Collection[str] = ()) -> "pd.DataFrame":
    """The column `first` is there even without rows. "inf" becomes a number, except in the columns named in `text`."""
    import pandas as pd

    columns: dict[str, list[Any]] = {first: []}
    for rows_so_far, row in enumerate(rows):
        for name in row:
            if name not in columns:
                columns[name] = [None] * rows_so_far
        for name, values in columns.items():
            values.append(row.get(name))
    return pd.DataFrame({name: _column(values, name in text) for name, values in columns.items()})


def _column(values: list[Any], is_text: bool) -> Any:
    """One type for a column, as parquet needs: numbers, truth values, or else text with any list as JSON."""
    import pandas as pd

    infinite = () if is_text else ("inf", "-inf")
    kinds = {float if value in infinite else type(value) for value in values if value is not None}
    if kinds == {bool}:
        return pd.array(values, dtype="boolean") if None in values else values
    if kinds == {int} and None not in values:
        return values
    if kinds <= {int, float}:
        return pd.Series([None if value is None else float(value) for value in values], dtype=float)
    return [value if value is None or isinstance(value, str) else json.dumps(value) for value in values]
