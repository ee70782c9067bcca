"""Forecasters that need no torch.

Each is fitted on windows x, (examples, window, columns) with the oldest step first, and later values y,
(examples, columns). It returns a function of windows. Both are in the series' own units, and any scaling is learnt
from the examples given.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from markovgen.learning.estimators import fitted_copy, predictions
from simulators.arrays import Floats

Predict = Callable[[Floats], Floats]


def persistence(x: Floats) -> Floats:
    return x[:, -1]


def no_change(x: Floats) -> Floats:
    """Persistence of the original series, for windows of its differences or returns."""
    return np.zeros_like(x[:, -1])


def fit_linear(x: Floats, y: Floats, order: int) -> Predict:
    """Least squares on the newest `order` steps of every column, with a constant."""
    centre, scale = centre_and_scale(y)

    def inputs(windows: Floats) -> Floats:
        return ((windows[:, -order:] - centre) / scale).reshape(len(windows), -1)

    design = inputs(x)
    middle = design.mean(axis=0)
    design -= middle
    weights = np.linalg.pinv(design.T @ design, rcond=1e-13, hermitian=True) @ (design.T @ (y - centre))
    return lambda windows: centre + (inputs(windows) - middle) @ weights


def fit_estimator(model: Any, x: Floats, y: Floats, seed: int) -> Predict:
    estimator = fitted_copy(model, x, y, seed)
    return lambda windows: predictions(estimator, windows, y.shape[1])


def centre_and_scale(y: Floats) -> tuple[Floats, Floats]:
    deviation = y.std(axis=0)
    return y.mean(axis=0), np.where(deviation > 0, deviation, 1.0)
