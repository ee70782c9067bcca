"""Copy a user's module, including the kinds that `copy.deepcopy` gets wrong."""

import copy
import inspect
from typing import Any

from torch import Tensor, nn

from simulators.user_calls import helpers_of


def module_copy(module: nn.Module, *, uncompiled: bool = False) -> nn.Module:
    copies = _detached_results(module)
    with helpers_of(module):
        copied = copy.deepcopy(module, copies)
        for parameter in copied.parameters():
            if not parameter.is_leaf:  # a scripted module's copy would pass its gradients on to the original
                parameter.detach_().requires_grad_()
        return _uncompiled(copied, copies) if uncompiled else copied


def _detached_results(module: nn.Module) -> dict[int, Any]:
    """A tensor that training left on a layer, as weight_norm does, cannot be copied unless it is detached."""
    copies = {}
    for layer in module.modules():
        for value in (*vars(layer).values(), *layer.buffers(recurse=False)):
            for each in value if isinstance(value, list | tuple) else (value,):
                if isinstance(each, Tensor) and not each.is_leaf:
                    copies[id(each)] = each.detach().clone()
    return copies


def _uncompiled(layer: nn.Module, copies: dict[int, Any]) -> nn.Module:
    """torch.compile would start again for each type and shape, and a compiled method would still call the original."""
    while isinstance(getattr(layer, "_orig_mod", None), nn.Module):
        layer = layer.get_submodule("_orig_mod")
    for name, value in list(vars(layer).items()):
        if inspect.isfunction(value) and hasattr(value, "_torchdynamo_orig_callable"):
            vars(layer)[name] = copy.deepcopy(inspect.unwrap(value), copies)
    for name, child in list(layer.named_children()):
        plain = _uncompiled(child, copies)
        if plain is not child:
            setattr(layer, name, plain)
    return layer
