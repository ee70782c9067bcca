"""JSON that every parser reads: no NaN and no Infinity."""

import json
import math
from typing import Any


def plain(value: Any) -> Any:
    """Lists for tuples, strings for keys, and "inf" or "-inf" for infinities. A NaN becomes None."""
    if isinstance(value, dict):
        return {str(key): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(float(value))
    return value


def dumps(value: Any) -> str:
    return json.dumps(plain(value), allow_nan=False)
