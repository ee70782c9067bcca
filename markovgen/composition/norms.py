"""F1 norms and Lipschitz brackets, all Euclidean. Upper ends are proved for every input, and ignore rounding."""

import math
from collections.abc import Sequence

import numpy as np

from markovgen.composition.relu_blocks import ReluBlock, dimensions, evaluate
from simulators.arrays import Floats

POWER_STEPS = 8
STEP = 1e-5  # of a difference quotient, relative to the points' size


def f1_upper(block: ReluBlock) -> float:
    """Σ_i ‖W_{:,i}‖·√(‖V_i‖² + b_i²) (section 3.1). The output bias is one more neuron; a skip is not counted."""
    incoming = np.hypot(np.linalg.norm(block.V, axis=1), block.b)
    return float(np.linalg.norm(block.W, axis=0) @ incoming + np.linalg.norm(block.bias))


def lipschitz_upper(blocks: Sequence[ReluBlock]) -> float:
    """An upper end of the composition's Lipschitz constant, skips included.

    For one block it is never above the paper's min(F1, ‖W‖·‖V‖). For several, the caller may also take the product.
    """
    start = np.eye(blocks[0].V.shape[1])
    ends = []
    for balance in (False, True):
        root = start
        for block in blocks:
            root = _enclose(block, root, balance)
        ends.append(_norm(root))
    return min(ends)


def _enclose(block: ReluBlock, root: Floats, balance: bool) -> Floats:
    """If input differences lie in the ellipsoid root·(unit ball), output differences lie in the one returned.

    A ReLU's difference is half its input's, plus an error no larger than that half. The derivation is in the docs.
    """
    W = block.W
    inner = block.V @ root
    linear = W @ inner / 2
    if block.residual:
        linear += root
    if balance:  # rescaling a neuron keeps the function; one with a zero side does nothing
        outgoing = np.linalg.norm(W, axis=0)
        incoming = np.linalg.norm(inner, axis=1)
        live = (outgoing > 0) & (incoming > 0)
        scale = np.sqrt(incoming[live]) / np.sqrt(outgoing[live])
        W = W[:, live] * scale
        inner = inner[live] / scale[:, None]
    if not (W.any() and inner.any()):
        return linear
    squares, axes = np.linalg.eigh(inner.T @ inner)
    error = W * (math.sqrt(squares[-1]) / 2)
    size = _norm(error)
    if size == 0:  # underflow
        return linear
    share = min(max(size / (size + _norm(linear)), 1e-12), 1 - 1e-12)
    both = np.hstack([linear @ axes / np.sqrt(1 - share * squares / squares[-1]), error / math.sqrt(share)])
    return np.asarray(np.linalg.qr(both.T, mode="r")).T


def _norm(matrix: Floats) -> float:
    """The operator norm, from the smaller Gram matrix."""
    scale = float(np.abs(matrix).max())
    if scale == 0:
        return 0.0
    short = (matrix if len(matrix) <= matrix.shape[1] else matrix.T) / scale
    return scale * math.sqrt(np.linalg.eigvalsh(short @ short.T)[-1])


def lipschitz_lower(blocks: Sequence[ReluBlock], z: Floats) -> float:
    """The steepest slope found at the points z, each along its Jacobian's leading direction.

    The slope is a difference quotient, since on a kink the masked Jacobian can be steeper than the function.
    """
    masks = []
    values = z
    for block in blocks:
        masks.append(values @ block.V.T + block.b > 0)
        values = block(values)
    direction = _unit(np.random.default_rng(0).standard_normal(z.shape))
    for _ in range(POWER_STEPS):
        v = direction
        for block, mask in zip(blocks, masks, strict=True):
            pushed = (v @ block.V.T * mask) @ block.W.T
            v = pushed + v if block.residual else pushed
        v = _unit(v)
        for block, mask in zip(blocks[::-1], masks[::-1], strict=True):
            pulled = (v @ block.W * mask) @ block.V
            v = pulled + v if block.residual else pulled
        direction = _unit(v)
    step = STEP * max(float(np.abs(z).max()), 1.0)
    rise = np.linalg.norm(evaluate(blocks, z + step * direction) - values, axis=1).max()
    rounding = 1e-13 * np.abs(values).max()
    return max(float(rise - rounding), 0.0) / step * (1 - 1e-9)


def _unit(rows: Floats) -> Floats:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)


def complexity(blocks: Sequence[ReluBlock], lipschitz: Sequence[float] | None = None) -> float:
    """R = Π_l Lip_l · Σ_l (F1_l / Lip_l)·√(d_l + d_{l−1}), multiplied out so that a constant block divides nothing.

    R grows with every norm in it, so the default, the blocks' upper ends, gives an upper end of R.
    """
    dims = dimensions(blocks)
    slopes = [lipschitz_upper([block]) for block in blocks] if lipschitz is None else list(lipschitz)
    terms = []
    for i, block in enumerate(blocks):
        other_slopes = math.prod(slopes[:i] + slopes[i + 1 :])
        terms.append(f1_upper(block) * math.sqrt(dims[i] + dims[i + 1]) * other_slopes)
    return sum(terms)
