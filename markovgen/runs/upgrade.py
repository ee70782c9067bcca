"""The one place that knows what older runs lack. A new field of the document gets its value for those runs here."""

from typing import Any

from markovgen.common.strict_json import Json
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS

# The earliest runs had one model and no certificate. They are told by the lack of `unused_settings`.
EARLIEST_DOCUMENT: Json = {"unused_settings": [], "rates": [], "path_length": None, "spectra": [], "predicted": None}
EARLIEST_SETTINGS: Json = {
    "model": "transformer",
    "target_param": {},
    "table": None,
    "label": None,
    "holdout": "random",
    "schedule": "one-cycle",
    "regulariser": "weight-decay",
    "penalty": 0.0,
    "penalty_exponent": 0.0,
    "compile": False,
    "checks": ["duality", "coverage", "rate", "transient", "gap"],
    "distances": True,
    "effort": 0.0,
    "adversaries": 0,
}
EARLIEST_ROW: Json = dict.fromkeys(
    (
        *("norm_lower", "norm_converged", "bound_route", "spectral_bound", "norm_bound", "risk_bound"),
        *("adversarial_gap", "adversarial_gap_error", "adversarial_gap_kind"),
    )
)
EARLIEST_DISTANCES: Json = {"surely_above": None, "possibly_above": None}
EARLIEST_TRANSIENT: Json = {"upper": None, "error": [], "kind": "numerical"}

# Runs from before the held-out certificate are told by the lack of its settings.
LATER_SETTINGS: Json = {"held_out_ratio": 0.0, "loss_cap": None}
LATER_ROW: Json = dict.fromkeys(
    f"held_out_{name}"
    for name in (
        *("n", "risk", "bound", "kind", "vacuous", "reason"),
        *("loss_max", "change", "future_risk", "future_risk_error"),
    )
)

# And those from before next-symbol prediction, by the lack of these.
SYMBOL_SETTINGS: Json = {
    **dict.fromkeys(("sequence", "order", "alphabet", "column")),
    "split": "auto",
    "mixing": "known",
    "beta": 1.0,
}


def upgraded(stored: Json) -> Json:
    """A copy with today's fields. Whatever is malformed is left for the reader to name."""
    if "unused_settings" not in stored:
        stored = _from_the_earliest(stored)
    stored = {"checksums": None} | stored
    if isinstance(stored.get("settings"), dict) and LATER_SETTINGS.keys().isdisjoint(stored["settings"]):
        stored = _filled_in(stored, settings=LATER_SETTINGS, rows=LATER_ROW)
        stored = _filled_in(stored, settings={"compile": False})  # some of those runs lack this setting too
    if isinstance(stored.get("settings"), dict) and SYMBOL_SETTINGS.keys().isdisjoint(stored["settings"]):
        stored = _filled_in(stored, settings=SYMBOL_SETTINGS)
        if isinstance(unused := stored.get("unused_settings"), list):
            stored["unused_settings"] = [*unused, *SYMBOL_SETTINGS]
    return _filled_in(stored, process={"own": False, "bounded": True})


def _from_the_earliest(stored: Json) -> Json:
    settings = stored.get("settings")
    if not isinstance(settings, dict) or "model" in settings:
        return stored
    stored = EARLIEST_DOCUMENT | stored
    target = str(settings.get("target"))
    loss = str(settings.get("loss"))
    if target in TARGETS and loss in LOSSES:
        stored["task"] = {"target": TARGETS[target].formula, "loss": LOSSES[loss].formula}
    return _filled_in(
        stored,
        settings=EARLIEST_SETTINGS,
        architecture={"family": "transformer"},
        rows=EARLIEST_ROW,
        distances=EARLIEST_DISTANCES,
        transients=EARLIEST_TRANSIENT,
    )


def _filled_in(stored: Json, **lacking: Json) -> Json:
    """Each keyword names a part of the document: one object, or a list of them."""
    return stored | {part: _with(stored[part], fields) for part, fields in lacking.items() if part in stored}


def _with(value: Any, fields: Json) -> Any:
    if isinstance(value, list):
        return [_with(each, fields) for each in value]
    return fields | value if isinstance(value, dict) else value
