"""Processes on the unit cube, with their laws and constants."""

import inspect
from typing import Any

from simulators.base import Process
from simulators.errors import check_choice
from simulators.sin_bm import SinBM

__all__ = ["PROCESSES", "Process", "process"]

PROCESSES: dict[str, type[Process]] = {kind.name: kind for kind in (SinBM,)}


def process(name: str, /, **parameters: Any) -> Process:
    """Make a process by name, as in `process("sin-bm", dim=1, sigma=1.0, start=0.5)`."""
    kind = PROCESSES[check_choice("process", name, PROCESSES)]
    for key in parameters:
        check_choice(f"{name} parameter", key, inspect.signature(kind).parameters)
    return kind(**parameters)
