"""Tell which kind of model a user gave."""

import copy
import sys
from typing import Any

from markovgen.common.blame import blame
from markovgen.learning.losses import Loss
from markovgen.runs.evaluation.losses import ZeroOne
from markovgen.runs.evaluation.predictors import ClassifierPredictor, EstimatorPredictor, FunctionPredictor, Predictor
from simulators.arrays import Floats
from simulators.errors import InputError


def predictor_of(model: Any, inputs: Floats, outputs: int, loss: Loss) -> Predictor:
    """A module or an estimator is copied, so that training it again changes nothing here."""
    if _is_module(model):
        from markovgen.runs.evaluation.modules import ModulePredictor

        return ModulePredictor(model, inputs, outputs)
    if isinstance(model, type):
        raise InputError(f"the model is the class {model.__name__}; give one that is made and trained")
    if callable(getattr(model, "predict", None)):
        return _estimator_predictor(model, inputs, outputs, loss)
    if not callable(model):
        raise InputError(
            f"the model is a {type(model).__name__}; give a torch module, a fitted estimator, or a function of windows"
        )
    return FunctionPredictor(model, inputs, outputs)


def _is_module(model: Any) -> bool:
    """Without loading torch: whoever has a module has done so."""
    return "torch" in sys.modules and isinstance(model, sys.modules["torch"].nn.Module)


def _estimator_predictor(model: Any, inputs: Floats, outputs: int, loss: Loss) -> Predictor:
    with blame("the model failed in its copy"):
        estimator = copy.deepcopy(model)
    if not (loss.classifies and hasattr(estimator, "classes_")):
        return EstimatorPredictor(estimator, inputs, outputs)
    if not (hasattr(estimator, "predict_proba") or isinstance(loss, ZeroOne)):
        raise InputError(f'the loss {loss.name} needs the model\'s predict_proba, and it has none; use loss="zero-one"')
    return ClassifierPredictor(estimator, inputs, outputs)
