"""A user's numbers as a float64 array, from NumPy, torch, pandas or lists."""

from typing import Any

import numpy as np

from simulators.arrays import Floats


def as_floats(given: Any) -> Floats | None:
    """None unless they are real numbers in rows of equal length. An entry that is masked or missing becomes NaN."""
    try:
        array = np.asarray(_without_tensors(given))
        if array.dtype.kind == "O" and hasattr(given, "isna"):  # pandas' own missing value is no number
            array = np.where(given.isna(), np.nan, array)
        if array.dtype.kind not in "biufO":
            return None
        floats = array.astype(float)
    except (TypeError, ValueError):
        return None
    if np.ma.isMaskedArray(given):
        floats[np.ma.getmaskarray(given)] = np.nan
    return floats


def rounding_of(given: Any) -> float:
    """The relative spacing of the type that these numbers came in, if that is narrower than float64."""
    sample = given[0] if isinstance(given, list | tuple) and given else given
    name = str(getattr(sample, "dtype", "")).lower().removeprefix("torch.")
    return {"float32": 2.0**-23, "float16": 2.0**-10, "bfloat16": 2.0**-7}.get(name, 0.0)


def _without_tensors(given: Any) -> Any:
    if hasattr(given, "detach"):
        tensor = given.detach().cpu()
        return (tensor.double() if tensor.is_floating_point() else tensor).numpy()  # NumPy has no bfloat16
    if isinstance(given, list | tuple) and given and hasattr(given[0], "detach"):
        return [_without_tensors(each) for each in given]
    return given
