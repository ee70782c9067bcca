"""A user's object with `fit` and `predict`, called in scikit-learn's manner: each window as one row."""

import copy
from typing import Any

import numpy as np

from markovgen.common.blame import blame
from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.user_calls import helpers_of


def is_estimator(model: Any) -> bool:
    return callable(getattr(model, "fit", None)) and callable(getattr(model, "predict", None))


def fitted_copy(model: Any, x: Floats, y: Floats, seed: int) -> Any:
    """`model` may be a class. The copy gets its own data, a flat y for one output, and `seed` where it has none."""
    with blame("the model failed in its copy"), helpers_of(model):
        estimator = model() if isinstance(model, type) else copy.deepcopy(model)
        if hasattr(estimator, "get_params") and hasattr(estimator, "set_params"):
            unseeded = (key for key, v in estimator.get_params().items() if key.endswith("random_state") and v is None)
            estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))
    flat = x.reshape(len(x), -1).copy()
    with blame(f"the model failed in its fit(x, y) with x of shape {flat.shape}"), helpers_of(estimator):
        estimator.fit(flat, np.array(y[:, 0] if y.shape[1] == 1 else y))
    return estimator


def predictions(estimator: Any, x: Floats, outputs: int) -> Floats:
    """From (examples, window, dim) to (examples, outputs)."""
    with blame("the model failed in its predict(x)"), helpers_of(estimator):
        predicted = np.array(estimator.predict(x.reshape(len(x), -1).copy()), dtype=np.float64)
    if predicted.shape[:1] != (len(x),) or predicted.size != len(x) * outputs:
        raise InputError(f"the model's predict must return shape ({len(x)}, {outputs}); got {predicted.shape}")
    return predicted.reshape(len(x), outputs)
