"""A user's trained torch module as a function on arrays, and the certified module."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from markovgen.certificates.held_out.bounded import BoundedLoss
from markovgen.common.blame import blame
from markovgen.learning.device import borrowed_generators
from markovgen.runs.evaluation.models import Predictor
from simulators.arrays import Floats


class ModulePredictor(Predictor):
    """It computes with a copy, on the CPU and in evaluation mode: in float64, unless the module insists on float32."""

    def __init__(self, module: nn.Module, window: int, dim: int, outputs: int) -> None:
        super().__init__(_frozen_copy(module, torch.float64), window, dim, outputs)
        self.dtype = torch.float64
        try:
            self._predict(torch.full((2, window, dim), 0.5).double().numpy())
        except Exception:  # if float32 fails too, the first real call says why
            self.dtype = torch.float32
            self.model = _frozen_copy(module, self.dtype)

    def certified(self, bounded: BoundedLoss) -> nn.Module:
        return CertifiedModule(self.model, self.dtype, bounded).eval()

    def _predict(self, inputs: Floats) -> Any:
        with torch.no_grad(), borrowed_generators():
            return self.model(torch.from_numpy(inputs).to(self.dtype))


class CertifiedModule(nn.Module):
    """From (batch, window, dim) to (batch, outputs), in float64."""

    def __init__(self, module: nn.Module, dtype: torch.dtype, bounded: BoundedLoss) -> None:
        super().__init__()
        self.module = module
        self._dtype = dtype
        self._bounded = bounded

    def forward(self, x: Tensor) -> Tensor:
        windows = x if isinstance(x, Tensor) else torch.tensor(x)
        outputs = self.module(windows.to(self._dtype)).double()
        return self._bounded.outputs(outputs.reshape(len(windows), -1), torch)


def _frozen_copy(module: nn.Module, dtype: torch.dtype) -> nn.Module:
    with blame("the model failed in its copy"):
        return copy.deepcopy(module, _detached_results(module)).cpu().to(dtype).eval().requires_grad_(False)


def _detached_results(module: nn.Module) -> dict[int, Any]:
    """A tensor that training left on a layer, as weight_norm does, cannot be copied unless it is detached."""
    kept = (value for layer in module.modules() for value in (*vars(layer).values(), *layer.buffers(recurse=False)))
    return {id(value): value.detach().clone() for value in kept if isinstance(value, Tensor) and not value.is_leaf}
