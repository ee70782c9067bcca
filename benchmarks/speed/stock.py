"""The peers in training: torch's own transformer layers, at the default widths and depth, with fused Adam.

They get their batches, labels and optimisers before the clock starts.
"""

import copy
import math
from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel


def stock_model(window: int) -> nn.Module:
    layer = nn.TransformerEncoderLayer(16, 2, 32, dropout=0.0, activation="gelu", batch_first=True)
    encoder = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
    return nn.Sequential(nn.Linear(1, 16), encoder, nn.Flatten(), nn.Linear(16 * window, 1))


def _examples(replicas: int, batch: int, window: int, device: str) -> tuple[Tensor, Tensor]:
    x = torch.rand(replicas, batch, window, 1, device=device)
    return x, (torch.sin(math.tau * x) / math.tau).mean(2)


def loop(steps: int, batch: int, window: int, device: str) -> Callable[[], float]:
    """One replica. A loop over more would take that many times as long."""
    model, (x, y) = stock_model(window).to(device), _examples(1, batch, window, device)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def train(inputs: Tensor = x[0], labels: Tensor = y[0]) -> float:
        for _ in range(steps):
            optimiser.zero_grad()
            loss = nn.functional.mse_loss(model(inputs), labels)
            loss.backward()
            optimiser.step()
        return loss.item()

    return train


def vmapped(replicas: int, steps: int, batch: int, window: int, device: str) -> Callable[[], float]:
    models, (x, y) = (
        [stock_model(window).to(device) for _ in range(replicas)],
        _examples(replicas, batch, window, device),
    )
    stacked, _ = torch.func.stack_module_state(models)
    optimiser, skeleton = torch.optim.Adam(stacked.values(), fused=True), copy.deepcopy(models[0]).to("meta")

    def call(weights: dict[str, Tensor], inputs: Tensor) -> Tensor:
        return torch.func.functional_call(skeleton, weights, (inputs,))

    def train() -> float:
        with sdpa_kernel(SDPBackend.MATH):  # the fused kernel has no batching rule, and falls back to a loop
            for _ in range(steps):
                optimiser.zero_grad()
                loss = (torch.vmap(call)(stacked, x) - y).square().mean((1, 2)).sum()
                loss.backward()
                optimiser.step()
        return loss.item()

    return train
