"""A user's trained model as a function on arrays, and the certified model in the form in which it came."""

import math
from typing import Any

import numpy as np

from markovgen.certificates.held_out.bounded import BoundedLoss
from markovgen.common.arrays import as_floats
from markovgen.common.blame import blame
from markovgen.runs.evaluation.losses import for_outputs_alone
from simulators.arrays import Floats
from simulators.errors import InputError

BLOCK_VALUES = 2**16  # of the windows that a model is given at once
LEAST_CHANCE = 1e-300  # in place of 0, whose logarithm is not finite


class Predictor:
    """From (examples, window, dim) to (examples, outputs), in float64."""

    called_with = ""  # for a refusal, where that is easy to get wrong

    def __init__(self, model: Any, inputs: Floats, outputs: int) -> None:
        """`inputs` are some windows that it will be given."""
        self.model = model
        self.shape = inputs.shape[1:]
        self.outputs = outputs

    def __call__(self, inputs: Floats) -> Floats:
        block = max(64, BLOCK_VALUES // math.prod(self.shape))
        parts = [self._checked(inputs[first : first + block]) for first in range(0, len(inputs), block)]
        return np.concatenate([np.empty((0, self.outputs)), *parts])

    def certified(self, bounded: BoundedLoss) -> Any:
        return CertifiedFunction(self, for_outputs_alone(bounded))

    def _predict(self, inputs: Floats) -> Any:
        return self.model(inputs)

    def _checked(self, inputs: Floats) -> Floats:
        expected = len(inputs), self.outputs
        with blame(f"the model failed on (batch, window, dim) = {inputs.shape}{self.called_with}"):
            returned = self._predict(np.array(inputs, order="C"))
        outputs = None if returned is None else as_floats(returned)
        if outputs is None:
            raise InputError(
                f"the model must return real numbers, as (batch, outputs) = {expected}; "
                f"its {type(returned).__name__} is no such array"
            )
        has_batch_axis = outputs.shape[:1] == expected[:1] or len(inputs) == 1  # squeeze() drops that of one window
        if not has_batch_axis or outputs.size != math.prod(expected):
            hint = ", so keep only the last position" if outputs.shape == (*inputs.shape[:2], self.outputs) else ""
            raise InputError(f"the model must return (batch, outputs) = {expected}; got {outputs.shape}{hint}")
        if not np.isfinite(outputs).all():
            raise InputError("the model returned NaN or infinity; give one whose outputs are finite on every window")
        return outputs.reshape(expected)


class FunctionPredictor(Predictor):
    called_with = ", as a NumPy array"


class EstimatorPredictor(Predictor):
    """In scikit-learn's manner, with each window as one row."""

    called_with = ", with each window as one row"

    def _predict(self, inputs: Floats) -> Any:
        return self.model.predict(self._rows(inputs))

    def _rows(self, inputs: Floats) -> Any:
        """As a frame, if it was fitted on one."""
        rows = inputs.reshape(len(inputs), -1)
        names = getattr(self.model, "feature_names_in_", None)
        if names is None or len(names) != rows.shape[1]:
            return rows
        import pandas as pd

        return pd.DataFrame(rows, columns=names)


class ClassifierPredictor(EstimatorPredictor):
    """Its outputs are the logarithms of its chances. One that has no chances is sure of the class that it predicts."""

    def __init__(self, model: Any, inputs: Floats, outputs: int) -> None:
        super().__init__(model, inputs, outputs)
        classes = as_floats(model.classes_)
        if classes is None or classes.ndim != 1 or not np.isin(classes, np.arange(outputs)).all():
            raise InputError(
                f"the model's classes must be among the numbers 0 to {outputs - 1}, one for each output of the target; "
                "fit it on those"
            )
        self._classes = classes.astype(int)

    def _predict(self, inputs: Floats) -> Any:
        chances = np.zeros((len(inputs), self.outputs))
        if hasattr(self.model, "predict_proba"):
            chances[:, self._classes] = self.model.predict_proba(self._rows(inputs))
        else:
            chances[np.arange(len(inputs)), np.ravel(super()._predict(inputs)).astype(int)] = 1
        return np.log(np.maximum(chances, LEAST_CHANCE))


class CertifiedFunction:
    """Call it on (batch, window, dim), or call `predict` with each window as one row."""

    def __init__(self, predictor: Predictor, bounded: BoundedLoss) -> None:
        self._predictor = predictor
        self._bounded = bounded

    def __call__(self, inputs: Any) -> Floats:
        window, dim = self._predictor.shape
        windows = as_floats(inputs)
        if windows is None or not windows.ndim or windows.shape[1:] not in _window_shapes(window, dim):
            raise InputError(f"give numbers with the shape (batch, {window}, {dim}) or (batch, {window * dim})")
        return self._bounded.outputs(self._predictor(windows.reshape(len(windows), window, dim)))

    def predict(self, rows: Any) -> Floats:
        outputs = self(rows)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs


def _window_shapes(window: int, dim: int) -> list[tuple[int, ...]]:
    shapes: list[tuple[int, ...]] = [(window, dim), (window * dim,)]
    if window * dim == 1:
        shapes.append(())
    return shapes
