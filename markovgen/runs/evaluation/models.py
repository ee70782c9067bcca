"""A user's trained model as a function on arrays, and the certified model in the form in which it came."""

import copy
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from markovgen.certificates.held_out.bounded import BoundedLoss
from markovgen.common.blame import blame
from simulators.arrays import Floats
from simulators.errors import InputError

BLOCK_VALUES = 2**16  # of the windows that a model is given at once
LEAST_CHANCE = 1e-300  # in place of 0, whose logarithm is not finite


class Predictor:
    """From (examples, window, dim) to (examples, outputs), in float64."""

    def __init__(self, model: Any, window: int, dim: int, outputs: int) -> None:
        self.model = model
        self.shape = window, dim
        self.outputs = outputs

    def __call__(self, inputs: Floats) -> Floats:
        block = max(64, BLOCK_VALUES // inputs[0].size)
        return np.concatenate([self._checked(inputs[first : first + block]) for first in range(0, len(inputs), block)])

    def certified(self, bounded: BoundedLoss) -> Any:
        return CertifiedFunction(self, bounded)

    def _predict(self, inputs: Floats) -> Any:
        return self.model(inputs)

    def _checked(self, inputs: Floats) -> Floats:
        expected = len(inputs), self.outputs
        with blame(f"the model failed on (batch, window, dim) = {inputs.shape}"):
            returned = self._predict(np.array(inputs, order="C"))
            outputs = np.asarray(returned.detach().cpu() if hasattr(returned, "detach") else returned).astype(float)
        if outputs.shape[:1] != expected[:1] or outputs.size != len(inputs) * self.outputs:
            raise InputError(f"the model must return (batch, outputs) = {expected}; got {outputs.shape}")
        if not np.isfinite(outputs).all():
            raise InputError("the model returned NaN or infinity; give one whose outputs are finite on every window")
        return outputs.reshape(expected)


class EstimatorPredictor(Predictor):
    """In scikit-learn's manner, with each window as one row."""

    def _predict(self, inputs: Floats) -> Any:
        return self.model.predict(inputs.reshape(len(inputs), -1))


class ClassifierPredictor(Predictor):
    """Its outputs are the logarithms of its chances. Its classes are numbered from 0."""

    def _predict(self, inputs: Floats) -> Any:
        chances = np.zeros((len(inputs), self.outputs))
        chances[:, self.model.classes_] = self.model.predict_proba(inputs.reshape(len(inputs), -1))
        return np.log(np.maximum(chances, LEAST_CHANCE))


class CertifiedFunction:
    """Call it on (batch, window, dim), or call `predict` with each window as one row."""

    def __init__(self, predictor: Predictor, bounded: BoundedLoss) -> None:
        self._predictor = predictor
        self._bounded = bounded

    def __call__(self, inputs: Any) -> Floats:
        windows = np.asarray(inputs, dtype=float)
        return self._bounded.outputs(self._predictor(windows.reshape(len(windows), *self._predictor.shape)))

    def predict(self, rows: Any) -> Floats:
        outputs = self(rows)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def is_module(model: Any) -> bool:
    """Without loading torch: whoever has a module has done so."""
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def array_predictor(model: Any, window: int, dim: int, outputs: int, classifies: bool) -> Predictor:
    """For an estimator or a function. An estimator is copied, so that fitting it again changes nothing here."""
    if isinstance(model, type):
        raise InputError(f"the model is the class {model.__name__}; give one that is made and trained")
    if callable(getattr(model, "predict", None)):
        with blame("the model failed in its copy"):
            estimator = copy.deepcopy(model)
        kind: Callable[..., Predictor] = EstimatorPredictor
        if classifies and hasattr(estimator, "predict_proba") and hasattr(estimator, "classes_"):
            kind = ClassifierPredictor
        return kind(estimator, window, dim, outputs)
    if not callable(model):
        raise InputError(
            f"the model is a {type(model).__name__}; give a torch module, a fitted estimator, or a function of windows"
        )
    return Predictor(model, window, dim, outputs)
