"""A user's own model: a torch module, a function that makes one, or an object with `fit` and `predict`."""

import copy
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from markovgen.common.blame import blame
from markovgen.learning import extra_state
from markovgen.learning.device import borrowed_generators
from markovgen.learning.estimators import fitted_copy, is_estimator, predictions
from markovgen.learning.losses import Loss
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Shape, Stack
from markovgen.learning.trainers import OneByOneTrainer
from simulators.arrays import Floats
from simulators.errors import InputError

ESTIMATOR = "estimator"  # the key under which a fitted object travels in place of weights. It is not stored


class OwnTrainer(OneByOneTrainer[Shape]):
    """It trains a copy, so that the user's object stays as it was."""

    def __init__(self, shape: Shape, model: Any) -> None:
        super().__init__(shape)
        self.model = model

    def fit(self, loss: Loss, schedule: Schedule, x: Floats, y: Floats, rng: np.random.Generator, device: str) -> Stack:
        if is_estimator(self.model) and not isinstance(self.model, nn.Module):
            return {ESTIMATOR: _held(fitted_copy(self.model, x, y, int(rng.integers(2**32))))}
        inputs, labels = (torch.tensor(np.array(each), dtype=torch.float32, device=device) for each in (x, y))
        with borrowed_generators(int(rng.integers(2**63))), torch.enable_grad():
            module = _module(self.model).float().to(device).train()
            _train(module, loss, schedule, inputs, labels, rng)
        return _weights_of(module)

    def module(self, weights: Mapping[str, Any]) -> nn.Module:
        return Predictor(self.model, self.shape.outputs, weights)


def _train(
    module: nn.Module, loss: Loss, schedule: Schedule, inputs: Tensor, labels: Tensor, rng: np.random.Generator
) -> None:
    trainable = [each for each in module.parameters() if each.requires_grad]
    if not trainable:
        raise InputError("the model has no parameter to train; give a module that has some")
    optimiser = torch.optim.Adam(trainable)
    strength = schedule.strength(len(inputs))
    for step in range(schedule.steps):
        phase = schedule.phase(step)
        optimiser.param_groups[0].update(
            lr=phase.rate * schedule.learning_rate,
            betas=(phase.beta1, phase.beta2),
            weight_decay=phase.penalty * strength,
        )
        batch = torch.from_numpy(rng.integers(len(inputs), size=schedule.batch)).to(inputs.device)
        optimiser.zero_grad()
        outputs = _call(module, inputs[batch], labels.shape[1])
        with blame("the model failed in its backward pass"):
            outputs.backward(loss.gradient(outputs.detach(), labels[batch], torch) / schedule.batch)
        optimiser.step()


def restore(model: Any, weights: Mapping[str, Any]) -> nn.Module:
    """A float64 copy of the user's module on the CPU, with these weights."""
    with borrowed_generators():
        # MPS has no float64, and a narrower type would round the weights as they are loaded.
        module = _module(model).cpu().double()
    state = {}
    for name, weight in weights.items():
        if name.endswith(extra_state.KEY + extra_state.SUFFIX):
            state[name.removesuffix(extra_state.SUFFIX)] = extra_state.unpack(weight)
        else:
            state[name] = torch.tensor(weight)
    with blame("the model failed in its load_state_dict"):
        for name, own in module.state_dict().items():
            if _is_extra(name) and name not in state:
                warnings.warn(f"{name} could not be stored, so it is as in the module that you gave", stacklevel=3)
                state[name] = own
        module.load_state_dict(state)
    return module.double().eval()  # the extra state may have brought parts of its own


def _weights_of(module: nn.Module) -> dict[str, NDArray[Any]]:
    weights = {}
    with blame("the model's state could not be saved", "keep it in dense tensors, or in extra state"):
        for name, value in module.state_dict().items():
            if _is_extra(name):
                weights[name + extra_state.SUFFIX] = _held(extra_state.pack(value))
            else:
                weights[name] = value.cpu().numpy()
    return weights


def _is_extra(name: str) -> bool:
    return name.rpartition(".")[2] == extra_state.KEY


def _held(thing: Any) -> NDArray[Any]:
    """Any object as an array, so that it can be stacked like a weight."""
    holder = np.empty((), object)
    holder[()] = thing
    return holder


class Predictor(nn.Module):
    def __init__(self, model: Any, outputs: int, weights: Mapping[str, Any]) -> None:
        super().__init__()
        self.outputs = outputs
        self.estimator: Any = weights.get(ESTIMATOR)
        self.module = restore(model, weights) if self.estimator is None else None

    def forward(self, x: Tensor) -> Tensor:
        if self.module is not None:
            return _call(self.module, x, self.outputs)
        return torch.from_numpy(predictions(self.estimator, x.cpu().numpy(), self.outputs)).to(x.device)


def _module(model: Any) -> nn.Module:
    with blame("the model failed in its construction"):
        module = copy.deepcopy(model) if isinstance(model, nn.Module) else model()
    if not isinstance(module, nn.Module):
        raise InputError(f"the model's function returned a {type(module).__name__}; it must return a torch module")
    return module


def _call(module: nn.Module, x: Tensor, outputs: int) -> Tensor:
    with blame(f"the model failed in its forward pass on (batch, window, dim) = {tuple(x.shape)}"):
        returned = module(x)
    if not isinstance(returned, Tensor) or returned.shape[:1] != x.shape[:1] or returned.numel() != len(x) * outputs:
        got = tuple(returned.shape) if isinstance(returned, Tensor) else type(returned).__name__
        raise InputError(f"the model must return (batch, outputs) = ({len(x)}, {outputs}); got {got}")
    return returned.reshape(len(x), outputs)
