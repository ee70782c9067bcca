"""Check the path that a user gives to `evaluate`."""

import warnings
from typing import Any

import numpy as np

from markovgen.common.arrays import as_floats
from simulators import Process
from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.labels import row_labels, time_order

LONG_GAP = 5  # times the usual step. A weekend with two holidays is no longer


def check_path(path: Any, process: Process | None) -> Floats:
    """As (n, dim), with the oldest state first."""
    states = as_floats(path)
    if states is None:
        remedy = (
            "make its times the index, and drop any text" if hasattr(path, "columns") else "give one row for each state"
        )
        raise InputError(f"path must be an array of numbers with shape (n, dim); {remedy}")
    if states.ndim == 1:
        states = states[:, None]
    if states.ndim != 2 or not states.size or (process and states.shape[1] != process.dim):
        hint = "take one of the paths, as in simulate(n)[0]" if states.ndim == 3 else "give one row for each state"
        raise InputError(
            f"path must have shape (n, {process.dim if process else 'dim'}); got {states.shape}, so {hint}"
        )
    absent = ~np.isfinite(states).all(axis=1)
    if absent.any():
        raise InputError(f"row {absent.argmax()} of the path is NaN or infinite; give a path with no gaps")
    states = states[time_order(path, "path")]
    _warn_of_a_gap(row_labels(path))
    if process:
        process.check_path(states)
    return states


def _warn_of_a_gap(labels: Any) -> None:
    """As where rows were dropped. The windows that span a gap are no windows of the chain."""
    if labels is None or labels.dtype.kind not in "iumM" or len(labels) < 3:
        return
    times = labels.sort_values()
    steps = times[1:] - times[:-1]
    usual = steps.sort_values()[len(steps) // 2]
    if usual > 0 * usual and steps.max() > LONG_GAP * usual:
        warnings.warn(
            f"the path's index jumps by {steps.max()} after {times[steps.argmax()]}, and its usual step is {usual}; "
            "the bound takes each row to be one step after the row before",
            stacklevel=4,
        )
