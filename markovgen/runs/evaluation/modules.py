"""A user's trained torch module as a function on arrays, and the certified module."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from markovgen.certificates.held_out.bounded import BoundedLoss
from markovgen.common.blame import blame
from markovgen.learning.device import borrowed_generators
from markovgen.learning.own_copies import module_copy
from markovgen.learning.own_precision import Runnable, widest
from markovgen.runs.evaluation.losses import for_outputs_alone
from markovgen.runs.evaluation.predictors import Predictor
from simulators.arrays import Floats
from simulators.user_calls import helpers_of

TRIAL_WINDOWS = 32


class ModulePredictor(Predictor):
    """It computes with a copy, on the CPU and in evaluation mode: in float64, unless the module cannot."""

    def __init__(self, module: nn.Module, inputs: Floats, outputs: int) -> None:
        trial_inputs = torch.tensor(inputs[np.linspace(0, len(inputs) - 1, TRIAL_WINDOWS).astype(int)])
        with blame("the model failed in its copy"):
            self._runnable = widest(lambda: module_copy(module, uncompiled=True), trial_inputs)
        for parameter in self._runnable.module.parameters():  # a scripted module has no requires_grad_ of its own
            parameter.detach_()
        super().__init__(self._runnable.module, inputs, outputs)

    def certified(self, bounded: BoundedLoss) -> nn.Module:
        return CertifiedModule(self._runnable, for_outputs_alone(bounded))

    def _predict(self, inputs: Floats) -> Any:
        with torch.no_grad(), borrowed_generators(), helpers_of(self.model):
            return self.model(torch.from_numpy(inputs).to(self._runnable.dtype))


class CertifiedModule(nn.Module):
    """From (batch, window, dim) to (batch, outputs), in float64."""

    _input_like: Tensor

    def __init__(self, runnable: Runnable, bounded: BoundedLoss) -> None:
        super().__init__()
        self.training = False
        self.module = runnable.module
        self._bounded = bounded
        # As a buffer, it follows the module to another type or device.
        self.register_buffer("_input_like", torch.empty(0, dtype=runnable.dtype), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        windows = x if isinstance(x, Tensor) else torch.tensor(x)
        outputs = self.module(windows.to(self._input_like)).cpu().double()
        return self._bounded.outputs(outputs.reshape(len(windows), -1), torch).to(windows.device)
