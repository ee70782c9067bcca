"""The transformer and gpt as a user would write them in torch, under `torch.compile` or `torch.vmap`, with fused Adam.

The networks take the same savings as in jax_peer.py. `stock_loop` is torch.nn's own encoder at the same sizes.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import gelu, layer_norm, linear, scaled_dot_product_attention

from benchmarks.speed.lessons import Lesson, Rival
from markovgen.gpt.family import Gpt
from markovgen.learning.shape import Stack
from markovgen.transformer.family import Transformer

Weights = dict[str, Tensor]
Risk = Callable[[Weights, Tensor, Tensor], Tensor]


def transformer(shape: Transformer, weights: Weights, u: Tensor) -> Tensor:
    for index, block in enumerate(shape.blocks):
        own = {name: weights[f"block{index}_{name}"] for name in block.shapes()}
        values = _by_head(u, own["value"].flatten(0, 1), block.heads)
        if shape.window > 1:
            queries = _by_head(u, own["query"].flatten(0, 1), block.heads)
            keys = _by_head(u, own["key"].flatten(0, 1), block.heads)
            values = scaled_dot_product_attention(queries, keys, values)
        u = u + linear(values.transpose(1, 2).flatten(2), own["mix"].transpose(0, 1).flatten(1))
        u = own["gamma1"] * _normed(u, block.w1) + own["beta1"]
        u = linear(u, own["skip"]) + linear(gelu(linear(u, own["hidden"], own["hidden_bias"])), own["output"])
        u = own["gamma2"] * _normed(u, block.w2) + own["beta2"]
    return linear(u.flatten(1), weights["readout"], weights["readout_bias"])


def gpt(shape: Gpt, weights: Weights, x: Tensor) -> Tensor:
    def norm(u: Tensor, name: str) -> Tensor:
        return layer_norm(u, [shape.width], weights[name + "_scale"], weights[name + "_shift"])

    u = linear(x, weights["embedding"]) + weights["positions"]
    for index, heads in enumerate(shape.heads):
        block = f"block{index}_"
        asking = 1 if index == shape.depth - 1 else shape.window
        normed = norm(u, block + "norm1")
        attended = scaled_dot_product_attention(
            _by_head(normed[:, -asking:], weights[block + "query"], heads),
            _by_head(normed, weights[block + "key"], heads),
            _by_head(normed, weights[block + "value"], heads),
            is_causal=asking > 1,
        )
        u = u[:, -asking:] + linear(attended.transpose(1, 2).flatten(2), weights[block + "mix"])
        wide = gelu(linear(norm(u, block + "norm2"), weights[block + "hidden"], weights[block + "hidden_bias"]))
        u = u + linear(wide, weights[block + "output"], weights[block + "output_bias"])
    return linear(norm(u[:, -1], "final"), weights["readout"], weights["readout_bias"])


def _by_head(u: Tensor, matrix: Tensor, heads: int) -> Tensor:
    return linear(u, matrix).unflatten(2, (heads, -1)).transpose(1, 2)


def _normed(u: Tensor, w: float) -> Tensor:
    """The benchmarks keep the default, under which w is 0 or 1."""
    return layer_norm(u, u.shape[-1:], eps=1.0) if w else u


def _risk(shape: Any, weights: Weights, x: Tensor, y: Tensor) -> Tensor:
    network: Any = gpt if isinstance(shape, Gpt) else transformer
    return (network(shape, weights, x) - y).square().sum(1).mean()


def _adam_steps(lesson: Lesson, start: Weights, risk: Risk, inputs: Tensor, labels: Tensor) -> Stack:
    """`inputs` and `labels` have a batch for each step."""
    weights = {name: weight.clone().requires_grad_() for name, weight in start.items()}
    optimiser = torch.optim.Adam(weights.values(), fused=True)
    for step, (x, y) in enumerate(zip(inputs, labels, strict=True)):
        phase = lesson.schedule.phase(step)
        rate = phase.rate * lesson.schedule.learning_rate
        optimiser.param_groups[0].update(lr=rate, betas=(phase.beta1, phase.beta2))
        optimiser.zero_grad()
        risk(weights, x, y).sum().backward()
        optimiser.step()
    return {name: weight.detach().cpu().numpy() for name, weight in weights.items()}


def _gathered(lesson: Lesson, device: str) -> tuple[Tensor, Tensor]:
    """The batches' inputs and labels, each (step, replica, batch, ...)."""
    replicas = torch.arange(len(lesson.chosen))[:, None]
    chosen = torch.tensor(lesson.chosen).transpose(0, 1)
    inputs = torch.tensor(lesson.inputs)[replicas, chosen]
    labels = torch.tensor(lesson.labels)[replicas, chosen]
    return inputs.contiguous().to(device), labels.contiguous().to(device)


def compiled(lesson: Lesson) -> Rival:
    """The first replica. A loop over more would take that many times as long."""
    torch.compiler.reset()
    risk = torch.compile(partial(_risk, lesson.shape), fullgraph=True, dynamic=False)
    start = {name: torch.tensor(stack[0]) for name, stack in lesson.start.items()}
    inputs, labels = (batches[:, 0] for batches in _gathered(lesson, "cpu"))

    def train() -> Stack:
        return {name: weight[None] for name, weight in _adam_steps(lesson, start, risk, inputs, labels).items()}

    return Rival(train, lesson.schedule.steps)


def vmapped(lesson: Lesson, device: str) -> Rival:
    risk = torch.vmap(partial(_risk, lesson.shape))
    start = {name: torch.tensor(stack, device=device) for name, stack in lesson.start.items()}
    inputs, labels = _gathered(lesson, device)

    def train() -> Stack:
        with sdpa_kernel(SDPBackend.MATH):  # the fused kernel has no batching rule, and falls back to a loop
            return _adam_steps(lesson, start, risk, inputs, labels)

    return Rival(train, lesson.work)


def stock_loop(lesson: Lesson) -> Rival:
    """One replica of another network than ours, with the sizes of the transformer's last block."""
    shape = lesson.shape
    block = shape.blocks[-1]
    layer = nn.TransformerEncoderLayer(block.d_out, block.heads, block.d_hidden, 0.0, "gelu", batch_first=True)
    model = nn.Sequential(
        nn.Linear(shape.dim, block.d_out),
        nn.TransformerEncoder(layer, len(shape.blocks), enable_nested_tensor=False),
        nn.Flatten(),
        nn.Linear(block.d_out * shape.window, shape.outputs),
    )
    optimiser = torch.optim.Adam(model.parameters(), fused=True)
    inputs, labels = (batches[:, 0] for batches in _gathered(lesson, "cpu"))

    def train() -> Stack:
        for x, y in zip(inputs, labels, strict=True):
            optimiser.zero_grad()
            nn.functional.mse_loss(model(x), y).backward()
            optimiser.step()
        return {name: weight.numpy() for name, weight in model.state_dict().items()}

    return Rival(train, lesson.schedule.steps)
