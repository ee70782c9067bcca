"""A process named as FILE.py:NAME."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

from simulators.base import Process
from simulators.custom.arguments import required_arguments
from simulators.custom.brownian import brownian_process
from simulators.custom.step import step_process
from simulators.errors import InputError, check_choice
from simulators.user_calls import helpers_of
from simulators.user_files import load_named

BY_KEYWORD = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


def load_process(reference: str, dim: int | None, parameters: dict[str, Any]) -> Process:
    """NAME is a process, a function that makes one, a map g of Brownian motion, or a step of (state, noise)."""
    named = load_named(reference, "process", lambda value: isinstance(value, Process))
    name = reference.rpartition(":")[2]
    if isinstance(named, Process):
        if parameters or dim not in (None, named.dim):
            raise InputError(
                f"{name} is a finished process of dimension {named.dim}; drop --param and --dim, "
                "or name a function that makes it from them"
            )
        return named
    required = required_arguments(named)
    if required == 0:
        return _made_by(named, name, dim, parameters)
    if required == 1:
        return brownian_process(named, dim=dim or 1, **parameters)
    return step_process(named, dim=dim or 1, **parameters)


def _made_by(maker: Callable[..., Any], name: str, dim: int | None, given: dict[str, Any]) -> Process:
    """So that what is stated of a process can follow its parameters."""
    declared = inspect.signature(maker).parameters
    keywords = {key: each.default for key, each in declared.items() if each.kind in BY_KEYWORD and key != "dim"}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in declared.values())
    if given and not (keywords or takes_any):
        raise InputError(f"{name} takes no parameter; drop --param")
    if not takes_any:
        for key in given:
            check_choice("parameter", key, keywords)
    arguments = dict(given)
    if dim is not None and (takes_any or "dim" in declared):
        arguments["dim"] = dim
    rule = "a function with no required argument must return a process, and a step needs two, (state, noise)"
    try:
        with helpers_of(maker):
            process = maker(**arguments)
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{name} raised {type(error).__name__} ({error}); {rule}") from None
    if not isinstance(process, Process):
        raise InputError(f"{name} returned a {type(process).__name__}; {rule}")
    if dim not in (None, process.dim):
        raise InputError(f"{name} makes a process of dimension {process.dim}; drop --dim, or have it use `dim`")
    labelled = copy.copy(process)
    vars(labelled)["made_with"] = keywords | given
    return labelled
