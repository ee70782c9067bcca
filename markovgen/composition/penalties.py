"""The gradients of the two penalties in Theorem 5 of "How DNNs break the Curse of Dimensionality".

    complexity   R = Π_l Lip_l · Σ_l (F1_l / Lip_l) √(d_l + d_{l−1})
    f1-product   Π_l F1_l

Neither norm can be computed, so their upper ends stand in: F1 = Σ_i ‖W_{:,i}‖ √(‖V_i‖² + b_i²) and Lip = ‖W‖_op ‖V‖_op.
A residual block adds 1 to Lip, and in the product it adds 2d, the F1 norm of the identity.
"""

from typing import NamedTuple

import torch
from torch import Tensor, bmm
from torch.linalg import vector_norm

from markovgen.composition.relu_shapes import AccordionShape
from markovgen.learning.stacks import Weights

TINY = 1e-12
FIRST_ITERATIONS = 50


class _NeuronSizes(NamedTuple):
    """The norms of what enters and of what leaves each neuron of a block, as (replica, neuron, 1)."""

    incoming: Tensor
    outgoing: Tensor


class _TopSingular(NamedTuple):
    value: Tensor
    left: Tensor
    right: Tensor


class Penalty:
    def __init__(self, name: str, net: AccordionShape, weights: Weights) -> None:
        self.name = name
        self.net = net
        self.weights = weights
        self._blocks = range(len(net.hidden))
        self._right_vectors = {}
        for key, weight in weights.items():
            if key.endswith(("_V", "_W")):
                self._right_vectors[key] = torch.ones_like(weight[:, :1]).mT
        if name == "complexity":
            for key in list(self._right_vectors):
                for _ in range(FIRST_ITERATIONS):
                    self._right_vectors[key] = self._top_singular(key).right

    def add_gradient(self, gradients: Weights, strength: float | Tensor) -> None:
        sizes = [self._neuron_sizes(i) for i in self._blocks]
        f1 = [(incoming * outgoing).sum((1, 2), keepdim=True) + TINY for incoming, outgoing in sizes]
        if self.name == "f1-product":
            by_f1 = self._pull_product(f1, strength)
        else:
            by_f1 = self._pull_complexity(f1, strength, gradients)
        for i, (incoming, outgoing) in enumerate(sizes):
            inward = by_f1[i] * outgoing / (incoming + TINY)
            outward = by_f1[i] * incoming / (outgoing + TINY)
            for name, factor in (("V", inward), ("b", inward[..., 0]), ("W", outward.mT)):
                gradients[f"block{i}_{name}"].addcmul_(self.weights[f"block{i}_{name}"], factor)

    def _pull_product(self, f1: list[Tensor], strength: float | Tensor) -> list[Tensor]:
        """The penalty's derivative by each block's F1 norm."""
        factors = [f1[i] + 2 * self.net.ends[i] if self.net.skips(i) else f1[i] for i in self._blocks]
        product = strength * torch.stack(factors).prod(0)
        return [product / factor for factor in factors]

    def _pull_complexity(self, f1: list[Tensor], strength: float | Tensor, gradients: Weights) -> list[Tensor]:
        """The same for R. It also adds to `gradients` the part that goes through the Lipschitz constants."""
        ends = self.net.ends
        inner = [self._top_singular(f"block{i}_V") for i in self._blocks]
        outer = [self._top_singular(f"block{i}_W") for i in self._blocks]
        slopes = []
        for i in self._blocks:
            slope = inner[i].value * outer[i].value
            if self.net.skips(i):
                slope += 1
            slopes.append(slope + TINY)
        product = strength * torch.stack(slopes).prod(0)
        by_f1 = [product / slopes[i] * (ends[i] + ends[i + 1]) ** 0.5 for i in self._blocks]
        terms = [by_f1[i] * f1[i] for i in self._blocks]
        total = torch.stack(terms).sum(0)
        for i in self._blocks:
            by_slope = (total - terms[i]) / slopes[i]
            gradients[f"block{i}_V"].baddbmm_(inner[i].left * (by_slope * outer[i].value), inner[i].right.mT)
            gradients[f"block{i}_W"].baddbmm_(outer[i].left * (by_slope * inner[i].value), outer[i].right.mT)
        return by_f1

    def _neuron_sizes(self, i: int) -> _NeuronSizes:
        V, b, W = (self.weights[f"block{i}_{name}"] for name in ("V", "b", "W"))
        incoming = torch.hypot(vector_norm(V, dim=2), b)
        outgoing = (W * W).sum(1).sqrt_()
        return _NeuronSizes(incoming.unsqueeze(2), outgoing.unsqueeze(2))

    def _top_singular(self, key: str) -> _TopSingular:
        """By one more step of the power method."""
        matrix = self.weights[key]
        left = bmm(matrix, self._right_vectors[key])
        left /= vector_norm(left, dim=1, keepdim=True) + TINY
        right = bmm(matrix.mT, left)
        value = vector_norm(right, dim=1, keepdim=True)
        right = right / (value + TINY)
        self._right_vectors[key].copy_(right)  # in place, so that a CUDA graph carries it from step to step
        return _TopSingular(value, left, right)
