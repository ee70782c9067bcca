"""A process named as FILE.py:NAME."""

from typing import Any

from simulators.base import Process
from simulators.custom.arguments import required_arguments
from simulators.custom.brownian import brownian_process
from simulators.custom.step import step_process
from simulators.errors import InputError
from simulators.user_files import load_named


def load_process(reference: str, dim: int | None, parameters: dict[str, Any]) -> Process:
    """NAME is a step of (state, noise), a map g of Brownian motion, or a process that the file has made."""
    named = load_named(reference, "process", lambda value: isinstance(value, Process))
    if isinstance(named, Process):
        if parameters or dim not in (None, named.dim):
            name = reference.rpartition(":")[2]
            raise InputError(f"{name} is a finished process of dimension {named.dim}; drop --param and --dim")
        return named
    if required_arguments(named) == 1:
        return brownian_process(named, dim=dim or 1, **parameters)
    return step_process(named, dim=dim or 1, **parameters)
