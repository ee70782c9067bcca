"""A user's own model: a torch module, a function that makes one, or an object with `fit` and `predict`."""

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
from markovgen.learning.own_copies import module_copy
from markovgen.learning.own_precision import Runnable, differ, widest
from markovgen.learning.schedules import Schedule
from markovgen.learning.shape import Shape, Stack
from markovgen.learning.trainers import OneByOneTrainer
from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.user_calls import helpers_of

FITTED = ".fitted"  # the key under which the object to score travels among the weights. It is not stored
PROBES = 32  # windows on which two forms of a module are compared


class OwnTrainer(OneByOneTrainer[Shape]):
    """It trains a copy, so that the user's object stays as it was."""

    def __init__(self, shape: Shape, model: Any) -> None:
        super().__init__(shape)
        self.model = model

    def fit(self, loss: Loss, schedule: Schedule, x: Floats, y: Floats, rng: np.random.Generator, device: str) -> Stack:
        if is_estimator(self.model) and not isinstance(self.model, nn.Module):
            return {FITTED: _held(fitted_copy(self.model, x, y, int(rng.integers(2**32))))}
        inputs, labels = (torch.tensor(np.array(each), dtype=torch.float32, device=device) for each in (x, y))
        seed = torch_seed(rng)
        with borrowed_generators(seed), torch.enable_grad(), helpers_of(self.model):
            module = _module(self.model).float().to(device).train()
            _train(module, loss, schedule, inputs, labels, rng)
            weights = _weights_of(module)
            restored = restore(self.model, weights, self.shape, seed)
            scored = _for_scoring(module, restored, inputs[:PROBES])
        return weights | {FITTED: _held(scored)}

    def module(self, weights: Mapping[str, Any]) -> nn.Module:
        return Predictor(weights[FITTED], self.shape.outputs)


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


def torch_seed(rng: np.random.Generator) -> int:
    """The first draw from a replica's stream. Its module is made under this seed, for training and ever after."""
    return int(rng.integers(2**63))


def restore(model: Any, weights: Mapping[str, Any], shape: Shape, seed: int) -> Runnable:
    """A copy of the user's module with these weights. The seed gives it the same random tensors outside its state."""
    if not callable(model):
        raise InputError(f"like must be your torch module, or the function that makes it; got a {type(model).__name__}")

    def loaded() -> nn.Module:
        with borrowed_generators(seed):
            module = _module(model).cpu().float()  # as in training
        with blame("the model failed in its load_state_dict"), helpers_of(module):
            module.load_state_dict(_state_for(module, weights))
        return module

    trial_inputs = np.random.default_rng(0).random((PROBES, shape.window, shape.dim))
    return widest(loaded, torch.from_numpy(trial_inputs))


def _state_for(module: nn.Module, weights: Mapping[str, Any]) -> dict[str, Any]:
    state = {}
    for name, weight in weights.items():
        if name.endswith(extra_state.KEY + extra_state.SUFFIX):
            state[name.removesuffix(extra_state.SUFFIX)] = extra_state.unpack(weight[()])
        else:
            state[name] = torch.tensor(weight)
    for name, own in module.state_dict().items():
        if _is_extra(name) and name not in state:
            warnings.warn(f"{name} could not be stored, so it is as in the module that you gave", stacklevel=1)
            state[name] = own
    return state


def _for_scoring(trained: nn.Module, restored: Runnable, inputs: Tensor) -> Runnable:
    """The restored module, which is what a stored run gives back, unless it computes something else."""
    if not differ(Runnable(trained.eval(), torch.float32), restored, inputs):
        return restored
    warnings.warn(
        "the model's state_dict does not hold all that its outputs depend on. The run scores the module that it "
        "trained, but run.model cannot give that back; keep the rest with register_buffer",
        stacklevel=1,
    )
    return widest(lambda: module_copy(trained), inputs)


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
    def __init__(self, fitted: Any, outputs: int) -> None:
        super().__init__()
        self.outputs = outputs
        self.fitted = fitted
        self.module = fitted.module if isinstance(fitted, Runnable) else None

    def forward(self, x: Tensor) -> Tensor:
        if self.module is not None:
            with helpers_of(self.module):
                return _call(self.module, x.to(self.fitted.dtype), self.outputs).double()
        return torch.from_numpy(predictions(self.fitted, x.cpu().numpy(), self.outputs)).to(x.device)


def _module(model: Any) -> nn.Module:
    with blame("the model failed in its construction"), helpers_of(model):
        module = module_copy(model) if isinstance(model, nn.Module) else model()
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
