"""An adversarial search for large derivatives: the lower ends that every bound must stay above.

The layers are written straight from the paper's Definitions 2 to 4 and share no code with the bounds. Many
restarts climb a finite-difference estimate over weights and inputs; the number returned is then computed by
autograd at the points reached, so it is a derivative that a member of the class really has.
"""

import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import Tensor

from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "softplus": lambda z: torch.nn.functional.softplus(z, threshold=700),
    "gelu": lambda z: z * torch.erfc(-z / math.sqrt(2)) / 2,
    "tanh": torch.tanh,
    "swish": lambda z: z * torch.sigmoid(z),
    "sigmoid": torch.sigmoid,
}
UNCAPPED = 16.0  # how far the search goes where the class sets no limit


class Members:
    """A batch of members of one class, each with an input. Tensors are (member, point, token, feature).

    `caps` is complete, as in `DerivativeBounds.caps`. A weight is its cap times a knob in [−1, 1].
    """

    def __init__(self, layer: str, caps: Mapping[str, Any], count: int, seed: int) -> None:
        self.layer, self.caps, self.count = layer, caps, count
        self.random = torch.Generator().manual_seed(seed)
        self.knobs: dict[str, Tensor] = {}
        self.shape = (caps.get("tokens", 1), caps.get("d_in", 1))
        self.reach = torch.where(self.uniform(count) < 0.5, 1.0, 1e-4 ** self.uniform(count)).view(-1, 1, 1, 1)
        self(self.input())  # makes the knobs

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self.random, dtype=torch.float64)

    def _knob(self, name: str, *shape: int) -> Tensor:
        if name not in self.knobs:
            # Extremes tend to lie at corners: start members at random, at a constant, or at rank-one signs.
            knob = 2 * self.uniform(self.count, *shape) - 1
            knob[1::4] = knob[1::4, :1, :1]
            knob[2::4] = knob[2::4, :1, :1].sign()
            knob[3::4] = (knob[3::4, :1, :] * knob[3::4, :, :1]).sign()
            self.knobs[name] = knob.requires_grad_()
        return self.knobs[name]

    def _cap(self, name: str, block: int) -> Any:
        value = self.caps[name]
        return value[block] if isinstance(value, list) else value

    def _weight(self, cap: str, block: int, rows: int, columns: int, head: int = 0) -> Tensor:
        limit = self._cap(cap, block)
        knob = self._knob(f"{cap} {block} {head}", rows, columns)[:, None]
        return knob * (UNCAPPED * self.reach if limit == math.inf else limit)

    def _linear(self, x: Tensor, cap: str, block: int, width: int, head: int = 0) -> Tensor:
        matrix = self._weight(cap, block, x.shape[-1], width, head)[:, 0]
        return (x.flatten(1, 2) @ matrix).unflatten(1, x.shape[1:3])

    def input(self) -> Tensor:
        knob, radius = self._knob("input", *self.shape)[:, None], self.caps["radius"]
        if radius is None:
            return (knob + 1) / 2
        length = knob.square().sum((-2, -1), keepdim=True).clamp(min=1).sqrt()
        return (UNCAPPED if radius == math.inf else radius) * self.reach * knob / length

    def _attention(self, x: Tensor, block: int) -> Tensor:
        d_k, total = self._cap("d_k", block), torch.zeros_like(x)
        for head in range(self._cap("heads", block)):
            scores = self._linear(x, "c_q", block, d_k, head) @ self._linear(x, "c_k", block, d_k, head).mT
            mixed = (scores / math.sqrt(d_k)).softmax(-1) @ self._linear(x, "c_v", block, self._cap("d_v", block), head)
            total = total + self._linear(mixed, "c_w", block, x.shape[-1], head)
        return total

    def _norm(self, u: Tensor, block: int, which: str) -> Tensor:
        w = self._cap(f"w{which}", block)
        if w is None:
            w = (self._knob(f"w{which} {block}", 1, 1)[:, None] + 1) / 2
        centred = u - w * u.mean(-1, keepdim=True)
        normed = centred / torch.sqrt(1 + w * centred.square().mean(-1, keepdim=True))
        gamma, beta = self._weight(f"gamma{which}", block, 1, 1), self._weight(f"c_beta{which}", block, 1, u.shape[-1])
        return gamma * normed + beta

    def _perceptron(self, x: Tensor, block: int) -> Tensor:
        d_ff, d_out = self._cap("d_ff", block), self._cap("d_out", block)
        inner = self._linear(x, "c_a", block, d_ff) + self._weight("c_bias", block, 1, d_ff)
        hidden = ACTIVATIONS[self._cap("activation", block)](inner)
        return self._linear(x, "c_b1", block, d_out) + self._linear(hidden, "c_b2", block, d_out)

    def _block(self, x: Tensor, block: int) -> Tensor:
        return self._norm(self._perceptron(self._norm(x + self._attention(x, block), block, "1"), block), block, "2")

    def _transformer(self, x: Tensor) -> Tensor:
        for block in range(self.caps["depth"]):
            x = self._block(x, block)
        outputs = self.caps.get("outputs", 1)
        flat = x.flatten(-2)[:, :, None]
        return self._linear(flat, "c_readout", 0, outputs) + self._weight("c_readout_bias", 0, 1, outputs)

    def _loss(self, x: Tensor) -> Tensor:
        residual = self._transformer(x) - TARGETS[self.caps["target"]].function(x, torch)[:, :, None]
        return LOSSES[self.caps["loss"]].function(residual, torch).sum(-1, keepdim=True)

    def __call__(self, x: Tensor) -> Tensor:
        """The first output of the first token, as (member, point). The others follow by symmetry."""
        layers: dict[str, Callable[[], Tensor]] = {
            "activation": lambda: ACTIVATIONS[self.caps["activation"]](x),
            "softmax": lambda: x.softmax(-1),
            "attention": lambda: self._attention(x, 0),
            "layernorm": lambda: self._norm(x, 0, ""),
            "perceptron": lambda: self._perceptron(x, 0),
            "block": lambda: self._block(x, 0),
            "transformer": lambda: self._transformer(x),
            "loss": lambda: self._loss(x),
        }
        return layers[self.layer]()[:, :, 0, 0]


def partial(function: Callable[[Tensor], Tensor], x: Tensor, directions: list[Tensor]) -> Tensor:
    """The derivative along each of `directions` in turn, by autograd, for every member."""
    x = x.detach().requires_grad_()
    value = function(x).flatten()
    for direction in directions:
        if not value.requires_grad:
            return torch.zeros_like(value)
        (gradient,) = torch.autograd.grad(value.sum(), x, create_graph=True, materialize_grads=True)
        value = (gradient * direction).flatten(1).sum(1)
    return value.detach()


def attained(
    layer: str, caps: Mapping[str, Any], alpha: tuple[int, ...], *, restarts: int = 64, steps: int = 100, seed: int = 0
) -> float:
    """The largest |∂^α f| found, for a type α such as (2, 1). The empty type searches for the largest value."""
    members = Members(layer, caps, restarts, seed)
    size = math.prod(members.shape)
    keys = members.uniform(restarts, size)
    keys[::3, 0] = -1  # a third of the members differentiate most often by the output's own coordinate
    axes = torch.eye(size, dtype=torch.float64)[keys.argsort(1)[:, : len(alpha)]]
    directions = [axes[:, i].view(-1, 1, *members.shape) for i, part in enumerate(alpha) for _ in range(part)]

    nodes = list(itertools.product(*(range(part + 1) for part in alpha)))
    signs = [math.prod((-1) ** k * math.comb(part, k) for k, part in zip(node, alpha, strict=True)) for node in nodes]
    offsets = torch.tensor(nodes, dtype=torch.float64) - torch.tensor(alpha, dtype=torch.float64) / 2
    shortest = max(1e-4, 10 ** (-9 / max(1, sum(alpha))))
    spacing = 0.3 * (shortest / 0.3) ** members.uniform(restarts, 1, 1)
    if layer == "perceptron":
        spacing /= max(1.0, caps["c_a"])
    stencil = (spacing * (offsets @ axes)).unflatten(-1, members.shape)

    knobs = list(members.knobs.values())
    optimiser = torch.optim.Adam(knobs, betas=(0.7, 0.9), eps=1e-300, maximize=True, fused=True)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.3 * 0.003 ** (step / steps)
        optimiser.zero_grad()
        (members(members.input() + stencil) @ torch.tensor(signs, dtype=torch.float64)).abs().sum().backward()
        optimiser.step()
        with torch.no_grad():
            for knob in knobs:
                knob.nan_to_num_().clamp_(-1, 1)
    for knob in knobs:
        knob.requires_grad_(False)
    return float(partial(members, members.input(), directions).abs().max())
