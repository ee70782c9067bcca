"""JSON that every parser reads: no NaN and no Infinity."""

import json
import math
from typing import Any

Json = dict[str, Any]  # an object as it is stored, or as the public API hands it out


def plain(value: Any) -> Any:
    """Lists for tuples, strings for keys, and "inf" or "-inf" for infinities. NaN becomes None, an object its repr."""
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if hasattr(value, "tolist"):  # NumPy's arrays and numbers
        return plain(value.tolist())
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(float(value))
    if value is None or isinstance(value, str | int | float):
        return value
    return repr(value)


def dumps(value: Any) -> str:
    return json.dumps(plain(value), allow_nan=False)


def json_file(value: Any) -> bytes:
    return (dumps(value) + "\n").encode()
