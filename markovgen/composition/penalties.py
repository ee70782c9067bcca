"""The gradients of the two penalties in Theorem 5 of "How DNNs break the Curse of Dimensionality".

    complexity   R = Π_l Lip_l · Σ_l (F1_l / Lip_l) √(d_l + d_{l−1})
    f1-product   Π_l F1_l

Neither norm can be computed, so their upper ends stand in: F1 = Σ_i ‖W_{:,i}‖ √(‖V_i‖² + b_i²) and Lip = ‖W‖_op ‖V‖_op.
A residual block adds 1 to Lip, and in the product it adds 2d, the F1 norm of the identity.
"""

import torch
from torch import Tensor, bmm
from torch.linalg import vector_norm

from markovgen.composition.relu_shapes import AccordionShape
from markovgen.learning.stacks import Weights

TINY = 1e-12
FIRST_ITERATIONS = 50


class Penalty:
    def __init__(self, name: str, net: AccordionShape, weights: Weights) -> None:
        self.name, self.net, self.weights = name, net, weights
        self._tops = {key: torch.ones_like(w[:, :1]).mT for key, w in weights.items() if key[-2:] in ("_V", "_W")}
        if name == "complexity":
            for key in list(self._tops) * FIRST_ITERATIONS:
                self._tops[key] = self._operator_norm(key)[2]

    def add_gradient(self, gradients: Weights, strength: float | Tensor) -> None:
        net, blocks = self.net, range(len(self.net.hidden))
        sizes = [self._neuron_sizes(i) for i in blocks]
        f1 = [(inner * outer).sum((1, 2), keepdim=True) + TINY for inner, outer in sizes]
        if self.name == "f1-product":
            f1 = [f1[i] + 2 * net.ends[i] * net.skips(i) for i in blocks]
            product = strength * torch.stack(f1).prod(0)
            by_f1 = [product / each for each in f1]
        else:
            norms = [(self._operator_norm(f"block{i}_V"), self._operator_norm(f"block{i}_W")) for i in blocks]
            lip = [v[0] * w[0] + net.skips(i) + TINY for i, (v, w) in enumerate(norms)]
            product = strength * torch.stack(lip).prod(0)
            by_f1 = [product / lip[i] * (net.ends[i] + net.ends[i + 1]) ** 0.5 for i in blocks]
            terms = [by_f1[i] * f1[i] for i in blocks]
            total = torch.stack(terms).sum(0)
            for i, (v, w) in enumerate(norms):
                by_lip = (total - terms[i]) / lip[i]
                gradients[f"block{i}_V"].baddbmm_(v[1] * (by_lip * w[0]), v[2].mT)
                gradients[f"block{i}_W"].baddbmm_(w[1] * (by_lip * v[0]), w[2].mT)
        for i, (inner, outer) in enumerate(sizes):
            inward, outward = by_f1[i] * outer / (inner + TINY), by_f1[i] * inner / (outer + TINY)
            for name, factor in (("V", inward), ("b", inward[..., 0]), ("W", outward.mT)):
                gradients[f"block{i}_{name}"].addcmul_(self.weights[f"block{i}_{name}"], factor)

    def _neuron_sizes(self, i: int) -> tuple[Tensor, Tensor]:
        """The norms of what enters and of what leaves each neuron, as (replica, neuron, 1)."""
        v, b, w = (self.weights[f"block{i}_{name}"] for name in "VbW")
        return torch.hypot(vector_norm(v, dim=2), b).unsqueeze(2), (w * w).sum(1).sqrt_().unsqueeze(2)

    def _operator_norm(self, key: str) -> tuple[Tensor, Tensor, Tensor]:
        """The top singular value, and its left and right vectors, by one more step of the power method."""
        matrix = self.weights[key]
        left = bmm(matrix, self._tops[key])
        left /= vector_norm(left, dim=1, keepdim=True) + TINY
        right = bmm(matrix.mT, left)
        value = vector_norm(right, dim=1, keepdim=True)
        right = right / (value + TINY)
        self._tops[key].copy_(right)  # in place, so that a CUDA graph carries it from step to step
        return value, left, right
