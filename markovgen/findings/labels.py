"""Settings in words, and which of them set one run apart from another."""

import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

SELF_EXPLAINING = ("case", "process", "future")  # their values need no name before them


def describe(settings: Mapping[str, Any]) -> str:
    """As in "sin-bm, sigma = 0.5, N = 256"."""
    parts = []
    for name, value in settings.items():
        if name in SELF_EXPLAINING and value is not None:
            parts.append(spell(value))
        else:
            parts.append(f"{setting_name(name)} = {spell(value)}")
    return ", ".join(parts)


def setting_name(name: str) -> str:
    if name == "n":
        return "N"
    return name.removeprefix("param.").replace("_", "-")


def spell(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"({describe(value)})"
    if isinstance(value, list | tuple):
        return spell(value[0]) if len(value) == 1 else f"[{', '.join(map(spell, value))}]"
    if value is None:
        return "none"
    if value in (math.inf, "inf"):
        return "∞"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def canonical(value: Any) -> str:
    """Text that is equal for equal settings, and so can be a dict's key."""
    return json.dumps(value, sort_keys=True, default=str)


def varying(all_settings: Iterable[Mapping[str, Any]]) -> list[str]:
    """The names that take more than one value. A parameter does not vary just because another process lacks it."""
    values = defaultdict(set)
    for settings in all_settings:
        for name, value in settings.items():
            values[name].add(canonical(value))
    return [name for name, seen in values.items() if len(seen) > 1]


def only(settings: Mapping[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of the names that the settings have, in the names' order."""
    return {name: settings[name] for name in names if name in settings}


def is_process_parameter(name: str) -> bool:
    return name.startswith("param.")
