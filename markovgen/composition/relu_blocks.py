"""Accordion networks as plain arrays, and their conversion to and from fully connected form."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from simulators.arrays import Floats
from simulators.errors import InputError, check_float

Layer = tuple[Floats, Floats]
"""A fully connected layer's matrix (outputs, inputs) and bias. A ReLU follows every layer but the last."""


class _MiddleLayer(NamedTuple):
    """A layer whose matrix is u·diag(values)·vt."""

    u: Floats
    values: Floats
    vt: Floats
    bias: Floats


@dataclass(frozen=True, eq=False, init=False)
class ReluBlock:
    """f(z) = W·relu(Vz + b) + bias, plus z if residual. A network's output bias is its last block's."""

    V: Floats
    """(hidden, d_in)"""
    b: Floats
    W: Floats
    """(d_out, hidden)"""
    residual: bool
    bias: Floats

    def __init__(
        self, V: ArrayLike, b: ArrayLike, W: ArrayLike, residual: bool = False, bias: ArrayLike | None = None
    ) -> None:
        V, b = _layer(V, b)
        if bias is None:
            bias = np.zeros(np.shape(W)[:1])
        W, bias = _layer(W, bias)
        _check_chain([V.shape, W.shape], "matrix")
        if residual and len(W) != V.shape[1]:
            raise InputError(f"a residual block needs as many outputs as inputs; got {len(W)} and {V.shape[1]}")
        for name, value in {"V": V, "b": b, "W": W, "residual": bool(residual), "bias": bias}.items():
            object.__setattr__(self, name, value)

    def __call__(self, z: Floats) -> Floats:
        values = np.maximum(z @ self.V.T + self.b, 0) @ self.W.T + self.bias
        return values + z if self.residual else values

    def without_skip(self) -> "ReluBlock":
        """The same function as a plain block, by z = relu(z) − relu(−z)."""
        if not self.residual:
            return self
        both = np.vstack([np.eye(len(self.W)), -np.eye(len(self.W))])
        b = np.concatenate([self.b, np.zeros(len(both))])
        return ReluBlock(np.vstack([self.V, both]), b, np.hstack([self.W, both.T]), bias=self.bias)


def dimensions(blocks: Sequence[ReluBlock]) -> tuple[int, ...]:
    """d_0, …, d_L. Refuses blocks that do not chain."""
    if not blocks:
        raise InputError("a network needs at least one block")
    _check_chain([(len(block.W), block.V.shape[1]) for block in blocks], "block")
    return (blocks[0].V.shape[1], *(len(block.W) for block in blocks))


def evaluate(blocks: Sequence[ReluBlock], z: Floats) -> Floats:
    for block in blocks:
        z = block(z)
    return z


def to_fully_connected(blocks: Sequence[ReluBlock]) -> list[Layer]:
    """The same function with the middle matrices M_l = V_{l+1} W_l."""
    dimensions(blocks)
    plain = [block.without_skip() for block in blocks]
    middle = [(after.V @ before.W, after.b + after.V @ before.bias) for before, after in pairwise(plain)]
    return [(plain[0].V, plain[0].b), *middle, (plain[-1].W, plain[-1].bias)]


def to_accordion(layers: Sequence[tuple[ArrayLike, ArrayLike]], tolerance: float | None = None) -> list[ReluBlock]:
    """Split each middle matrix U S Vᵀ into U√S and √S Vᵀ.

    By default only what is zero to rounding is dropped, and the function is kept. A `tolerance` also drops the
    singular values up to that share of each matrix's largest, which changes the function.
    """
    if len(layers) < 2:
        raise InputError(f"a fully connected network needs at least 2 layers; got {len(layers)}")
    checked = [_layer(matrix, bias) for matrix, bias in layers]
    _check_chain([matrix.shape for matrix, _ in checked], "layer")
    middle = []
    for matrix, bias in checked[1:-1]:
        u, values, vt = np.linalg.svd(matrix, full_matrices=False)
        middle.append(_MiddleLayer(u, values, vt, bias))
    return _split(checked[0], middle, checked[-1], tolerance)


def resplit(blocks: Sequence[ReluBlock], tolerances: Sequence[float | None]) -> list[list[ReluBlock]]:
    """`to_accordion(to_fully_connected(blocks), tolerance)` for each tolerance, with no wide matrix formed."""
    plain = [block.without_skip() for block in blocks]
    middle = []
    for before, after in pairwise(plain):
        u, values, vt = middle_svd(before, after)
        middle.append(_MiddleLayer(u, values, vt, after.b + after.V @ before.bias))
    first = plain[0].V, plain[0].b
    last = plain[-1].W, plain[-1].bias
    return [_split(first, middle, last, tolerance) for tolerance in tolerances]


def middle_svd(before: ReluBlock, after: ReluBlock) -> tuple[Floats, Floats, Floats]:
    """The SVD of the fully connected form's matrix between two blocks, less the zeros that its shape forces."""
    left, left_triangle = np.linalg.qr(after.without_skip().V)
    right, right_triangle = np.linalg.qr(before.without_skip().W.T)
    u, values, vt = np.linalg.svd(left_triangle @ right_triangle.T, full_matrices=False)
    return left @ u, values, vt @ right.T


def rank(values: Floats, tolerance: float) -> int:
    """How many of these singular values exceed `tolerance` times the largest."""
    return int((values > tolerance * values.max()).sum())


def _split(first: Layer, middle: Sequence[_MiddleLayer], last: Layer, tolerance: float | None) -> list[ReluBlock]:
    share = 0.0 if tolerance is None else check_float("tolerance", tolerance, 0, 1, open_high=True)
    blocks = []
    V, b = first
    for u, values, vt, bias in middle:
        rounding = max(len(u), vt.shape[1]) * float(np.finfo(float).eps)
        kept = max(rank(values, max(share, rounding)), 1)  # a zero matrix keeps one coordinate, which is zero
        root = np.sqrt(values[:kept])
        blocks.append(ReluBlock(V, b, root[:, None] * vt[:kept]))
        V = u[:, :kept] * root
        b = bias
    W, output_bias = last
    return [*blocks, ReluBlock(V, b, W, bias=output_bias)]


def _layer(matrix: ArrayLike, bias: ArrayLike) -> Layer:
    matrix = np.asarray(matrix, dtype=np.float64)
    bias = np.asarray(bias, dtype=np.float64)
    if matrix.ndim != 2 or matrix.size == 0 or bias.shape != matrix.shape[:1]:
        raise InputError(
            f"a layer needs a matrix (outputs, inputs) and a bias (outputs,); got {matrix.shape} and {bias.shape}"
        )
    if not (np.isfinite(matrix).all() and np.isfinite(bias).all()):
        raise InputError("the weights must be finite; if training diverged, lower the learning rate")
    return matrix, bias


def _check_chain(shapes: Sequence[tuple[int, ...]], part: str) -> None:
    for number, ((given, _), (_, taken)) in enumerate(pairwise(shapes), 2):
        if given != taken:
            raise InputError(
                f"the dimensions do not chain: {part} {number} takes {taken} inputs but is given {given}; "
                "each matrix must be (outputs, inputs)"
            )
