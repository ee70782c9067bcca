"""The one place that knows what older audits lack. A new field of the document gets its value for those audits here.

Whatever is malformed is left as it is, for the reader to name.
"""

import copy
from typing import Any

from markovgen.common.strict_json import Json

OPTIONAL_FACTS: dict[str, Json] = {
    "range": {"left_for_good": False},
    "order": {"order": None, "through_spread": False},
}


def upgraded(stored: Json) -> Json:
    """A copy with today's fields."""
    today = copy.deepcopy(stored)
    if "outlook" not in today and "certificate" not in today:
        _from_before_the_drift(today)
    _complete_the_memory(today)
    for test in _objects(today.get("assumptions")):
        if isinstance(test.get("facts"), dict) and test["facts"]:
            test["facts"] = OPTIONAL_FACTS.get(str(test.get("name")), {}) | test["facts"]
    for backtest in _objects(today.get("backtests")):
        for trial in _objects(backtest.get("trials")):
            if "from" in trial:
                trial["origin"] = trial.pop("from")
    return today


def _from_before_the_drift(today: Json) -> None:
    """Those audits forecast one step ahead, and their range took the losses to be stationary."""
    today.update(outlook=None, certificate=None)
    for loss_range in _objects(today.get("range")):
        loss_range.setdefault("drift", False)
    for settings in _objects(today.get("settings")):
        for name, value in {"lead": 1, "season": None, "quantile": None}.items():
            settings.setdefault(name, value)


def _complete_the_memory(today: Json) -> None:
    """The earliest audits did not say how many values an estimate rests on, or whether a season was removed."""
    split = today["split"] if isinstance(today.get("split"), dict) else {}
    for part, count in (("columns", "rows"), ("losses", "held_out")):
        for memory in _objects(today.get(part)):
            memory.setdefault("values", split.get(count, 0))
            memory.setdefault("season_removed", False)


def _objects(part: Any) -> list[Json]:
    """A part of the document that is one object, or a list of them."""
    entries = part if isinstance(part, list) else [part]
    return [entry for entry in entries if isinstance(entry, dict)]
