"""Data whose columns already have types: lists, arrays, pandas objects, npy and parquet."""

import io
import math
from collections.abc import Mapping
from tokenize import TokenError
from typing import Any

import numpy as np
import pyarrow as pa

from markovgen.reading import cells, files
from markovgen.reading.columns import Column, Columns
from simulators.errors import InputError
from simulators.labels import as_pandas


def from_npy(content: bytes) -> Columns:
    try:
        array = _load_npy(content)
    except (ValueError, EOFError, SyntaxError, TokenError, TypeError):
        raise InputError("the npy file is damaged or cut short; save it again") from None
    if array is None:
        raise InputError("the npy file holds pickled objects, which could run code; save an array of numbers")
    return from_data(array)


def _load_npy(content: bytes) -> np.ndarray | None:
    """None for an array of objects. The header is checked first, since NumPy allocates whatever it states."""
    stream = io.BytesIO(content)
    major, _ = np.lib.format.read_magic(stream)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, _, dtype = read_header(stream)
    if dtype.hasobject:
        return None
    stated_bytes = math.prod(shape) * max(dtype.itemsize, 1)
    if not 0 <= stated_bytes <= len(content) - stream.tell():
        raise EOFError
    return np.load(io.BytesIO(content), allow_pickle=False)


def from_parquet(content: bytes) -> Columns:
    from pyarrow import parquet

    try:
        about = parquet.read_metadata(pa.BufferReader(content))
        groups = [about.row_group(at) for at in range(about.num_row_groups)]
        files.check_shape(about.num_rows, about.num_columns)
        files.check_bytes(sum(group.total_byte_size for group in groups))
        # Repeated texts stay encoded until their full size is known.
        texts = [each.path for each in about.schema if each.physical_type == "BYTE_ARRAY" and not each.precision > 0]
        frame = parquet.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read().to_pandas()
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError):
        raise InputError("the parquet file is damaged or cut short; save it again") from None
    return from_data(frame)


def from_data(data: Any) -> Columns:
    if isinstance(data, str | bytes) or hasattr(data, "__fspath__"):
        raise InputError("the data must be a list, an array or a pandas object; a file is read by read_series")
    frame = as_frame(data)
    if frame is not None:
        columns = _from_frame(frame)
        anonymous = False
    else:
        columns, anonymous = _from_array(data.detach().cpu() if hasattr(data, "detach") else data)
    if not columns or not len(columns[0].data):
        raise InputError("the series is empty; give at least one row of numbers")
    return Columns(columns, np.arange(1, len(columns[0].data) + 1), anonymous=anonymous)


def _from_array(data: Any) -> tuple[list[Column], bool]:
    """The columns, and whether they are plain numbers without names."""
    try:
        array = np.asarray(data)
    except (ValueError, TypeError):
        raise InputError("the rows differ in length; give every row the same number of values") from None
    if isinstance(data, np.ma.MaskedArray) and array.dtype.kind in "biuf":
        array = np.where(np.ma.getmaskarray(data), np.nan, array)
    if array.ndim == 1 and array.dtype.names:
        files.check_shape(len(array), len(array.dtype.names))
        return [_column(name, array[name]) for name in array.dtype.names], False
    if array.ndim == 3 and len(array) == 1:  # one simulated path
        array = array[0]
    if array.ndim == 1 or (array.ndim == 2 and len(array) == 1):
        array = array.reshape(-1, 1)
    if array.ndim != 2:
        raise InputError(f"the data must have the shape (rows,) or (rows, columns); got {array.shape}")
    files.check_shape(*array.shape)
    return [_column("", column) for column in array.T], array.dtype.kind in "biuf"


def as_frame(data: Any) -> Any:
    """A pandas DataFrame, or None if the data carry no labels."""
    if isinstance(data, Mapping):
        import pandas as pd

        try:
            return pd.DataFrame(data)
        except ValueError:
            raise InputError("the columns differ in length; give each a list with one value a row") from None
    labelled = as_pandas(data)
    if labelled is not None and labelled.ndim == 1:
        return labelled.to_frame("" if labelled.name is None else labelled.name)
    return labelled


def _from_frame(frame: Any) -> list[Column]:
    import pandas as pd

    files.check_shape(*frame.shape)
    columns = [_from_pandas(label, frame.iloc[:, at], is_index=False) for at, label in enumerate(frame.columns)]
    default_index = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    if columns and not default_index:  # last, so that columns keep their numbers
        for at in range(frame.index.nlevels):
            level = frame.index.get_level_values(at)
            columns.append(_from_pandas(level.name, level.to_series(), is_index=True))
    return columns


def _from_pandas(label: Any, series: Any, is_index: bool) -> Column:
    import pandas as pd

    levels = label if isinstance(label, tuple) else [label]
    parts = tuple(str(part) for part in levels if part is not None)
    name = " ".join(parts).strip()
    offsets = None
    if isinstance(series.dtype, pd.CategoricalDtype):
        sizes = np.array([len(str(each)) for each in series.cat.categories] + [0])
        files.check_bytes(int(sizes[series.cat.codes].sum()))
        series = series.astype(object).infer_objects()
    if isinstance(series.dtype, pd.PeriodDtype):
        series = series.dt.to_timestamp()
    if series.dtype.kind == "M":
        stamps = pd.DatetimeIndex(series)
        data = stamps.tz_localize(None).to_numpy()
        offsets = None if stamps.tz is None else data - stamps.tz_convert(None).to_numpy()
    elif series.dtype.kind in "biuf" and not isinstance(series.dtype, np.dtype):
        data = series.to_numpy(float, na_value=np.nan)
    else:
        data = series.to_numpy()
    return Column(name, _column(name, data).data, parts, offsets, is_index, series.dtype.kind == "m")


def _column(name: str, data: np.ndarray) -> Column:
    kind = data.dtype.kind
    if kind == "c" or data.ndim != 1:
        raise InputError(f"each cell must be one real number; got {data.dtype} of shape {data.shape}")
    if kind == "M":
        return Column(name, data if data.dtype == "M8[ns]" else data.astype("M8[us]"))
    if kind == "m":
        return Column(name, data / np.timedelta64(1, "s"))
    if kind in "biuf":
        return Column(name, data)
    items = data.tolist()
    if all(each is None or (isinstance(each, float | int) and not abs(each) > 1e308) for each in items):
        return Column(name, np.array(items, float))
    texts = (each.decode(errors="replace") if isinstance(each, bytes) else str(each) for each in items)
    return Column(name, cells.strings(text.strip() for text in texts))
