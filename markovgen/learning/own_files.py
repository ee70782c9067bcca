"""A model named as FILE.py:NAME."""

import inspect
from typing import Any

from markovgen.learning.estimators import is_estimator
from simulators.custom.arguments import required_arguments
from simulators.errors import InputError
from simulators.user_files import load_named

SEED = 0  # a module belongs to its file, so it does not change with a run's seed


def load_model(reference: str) -> Any:
    """The file runs with torch's generator seeded, so that a module which it makes starts alike on every load."""
    from markovgen.learning.device import borrowed_generators

    with borrowed_generators(SEED):
        model = load_named(reference, "model", is_estimator)
    if (inspect.isfunction(model) or inspect.isclass(model)) and required_arguments(model):
        raise InputError(
            f"{model.__name__} has a required argument; name a torch module, an object with fit and predict, "
            "or a class or function that makes a module from no argument"
        )
    return model
