"""What a user's module returns from `get_extra_state`, as JSON, since a stored run holds no pickle."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

KEY = "_extra_state"  # the last part of its name in a state_dict
SUFFIX = ".json"  # added to that name among a run's weights
_COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set}


@dataclass(frozen=True)
class Unstorable:
    """State that lasts only as long as the run."""

    value: Any


def pack(value: Any) -> bytes | Unstorable:
    try:
        return json.dumps(_tagged(value)).encode()
    except TypeError:
        return Unstorable(value)


def unpack(packed: Any) -> Any:
    """From what `pack` gave, or from its bytes as an array. Tensors of floats are float64, like the module."""
    return packed.value if isinstance(packed, Unstorable) else _untagged(json.loads(bytes(packed)))


def _tagged(value: Any) -> Any:
    """A number, text or None stays as it is. Anything else is a list that starts with its kind."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, torch.Tensor):
        tensor = value.detach().cpu()
        array = (tensor.double() if tensor.is_floating_point() else tensor).numpy()
        return ["tensor", _tagged(array)]
    if isinstance(value, np.ndarray | np.generic) and value.dtype.kind in "biuf":
        kind = "array" if isinstance(value, np.ndarray) else "scalar"
        return [kind, value.dtype.name, value.shape, value.ravel().tolist()]
    if type(value) is dict:
        return ["dict", *map(_tagged, value.items())]
    if type(value) in _COLLECTIONS.values():
        return [type(value).__name__, *map(_tagged, value)]
    raise TypeError(f"JSON cannot hold a {type(value).__name__}")


def _untagged(tagged: Any) -> Any:
    if not isinstance(tagged, list):
        return tagged
    kind, *parts = tagged
    if kind == "tensor":
        return torch.from_numpy(_untagged(parts[0]))
    if kind in ("array", "scalar"):
        dtype, shape, values = parts
        array = np.array(values, dtype).reshape(shape)
        return array if kind == "array" else array[()]
    return (dict if kind == "dict" else _COLLECTIONS[kind])(map(_untagged, parts))
