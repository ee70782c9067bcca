"""Compute with a user's trained module in float64, wherever that gives the function that it was trained as."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from markovgen.learning.device import borrowed_generators
from simulators.user_calls import helpers_of

ROUNDING = 1e-4  # of the outputs' size, between float32 and float64
SMALLEST_OUTPUT = 0.01  # smaller ones are differences of larger numbers, and have their rounding


@dataclass(frozen=True)
class Runnable:
    module: nn.Module  # in evaluation mode
    dtype: torch.dtype  # of its input

    def outputs(self, inputs: Tensor) -> Tensor | None:
        """Flat, in float64 and on the CPU. None if the module fails, which a real call will explain."""
        try:
            with torch.no_grad(), helpers_of(self.module):
                return self.module(inputs.to(self.dtype, copy=True)).cpu().double().flatten()
        except Exception:
            return None


def widest(fresh_copy: Callable[[], nn.Module], inputs: Tensor) -> Runnable:
    """A copy on the CPU, which is tried on these inputs.

    To run in float64 is not enough: with a float32 mask, torch's attention then gives wrong numbers and no error.
    """
    inputs = inputs.cpu()

    def fresh() -> nn.Module:
        return fresh_copy().cpu().eval()  # MPS has no float64

    with borrowed_generators():
        narrow = _as_trained(fresh, inputs)
        if narrow.dtype == torch.float64:
            return narrow
        for convert in (_registered_in_float64, _all_in_float64):
            wide = convert(fresh())
            if wide.outputs(inputs) is not None and not differ(narrow, wide, inputs):
                return wide
    return narrow


def differ(first: Runnable, on_the_cpu: Runnable, inputs: Tensor) -> bool:
    """Whether they are seen to be different functions. A first one that fails, or that is noisy, shows nothing."""
    expected = first.outputs(inputs)
    if expected is None or not _alike(first.outputs(inputs), expected):
        return False
    return not _alike(on_the_cpu.outputs(inputs.cpu()), expected)


def _as_trained(fresh: Callable[[], nn.Module], inputs: Tensor) -> Runnable:
    """In its own type. In place of a type of 16 bits it takes float32, if it can."""
    module = fresh()
    own_type = next((each.dtype for each in module.parameters() if each.is_floating_point()), torch.float32)
    as_it_is = Runnable(module, own_type)
    if own_type.itemsize >= 4 and as_it_is.outputs(inputs) is not None:
        return as_it_is
    single = Runnable(_with_plain_tensors(fresh().float(), torch.float32), torch.float32)
    return as_it_is if single.outputs(inputs) is None else single


def _registered_in_float64(module: nn.Module) -> Runnable:
    return Runnable(module.double(), torch.float64)


def _all_in_float64(module: nn.Module) -> Runnable:
    return Runnable(_with_plain_tensors(module.double(), torch.float64), torch.float64)


def _with_plain_tensors(module: nn.Module, dtype: torch.dtype) -> nn.Module:
    """torch converts only parameters and buffers, and not a tensor that is a plain attribute."""
    for layer in module.modules():
        for name, value in list(vars(layer).items()):
            if isinstance(value, Tensor) and value.is_floating_point():
                setattr(layer, name, value.detach().to("cpu", dtype))
    return module


def _alike(outputs: Tensor | None, expected: Tensor) -> bool:
    if outputs is None or outputs.shape != expected.shape:
        return False
    allowed = ROUNDING * max(float(expected.nan_to_num(0, 0, 0).abs().max()), SMALLEST_OUTPUT)
    return torch.allclose(outputs, expected, 0, allowed, equal_nan=True)
