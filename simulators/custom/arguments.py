"""What a user's function takes: its required arguments, and the parameters that have defaults."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from simulators.errors import check_choice

POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


def without_numba(function: Callable[..., Any]) -> Callable[..., Any]:
    """The Python function behind one that the user has compiled."""
    return getattr(function, "py_func", function)


def required_arguments(function: Callable[..., Any]) -> int:
    if isinstance(function, np.ufunc):
        return function.nin
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # some built-in functions have no signature
        return 1
    return sum(each.default is each.empty and each.kind in POSITIONAL for each in parameters)


def own_parameters(function: Callable[..., Any], given: Mapping[str, Any], others: tuple[str, ...]) -> dict[str, Any]:
    """The function's arguments that have defaults, with `given` in their place. `others` are names that we take."""
    defaults = {}
    if inspect.isfunction(without_numba(function)):
        for name, parameter in inspect.signature(function).parameters.items():
            if parameter.default is not parameter.empty and parameter.kind in POSITIONAL:
                defaults[name] = parameter.default
    for name in given:
        check_choice("parameter", name, (*others, *defaults))
    return {name: given.get(name, default) for name, default in defaults.items()}
