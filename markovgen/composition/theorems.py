"""Bounds on the gap between population and training risk. All of them assume independent training points."""

import math

PROOF_CONSTANT = 144 * math.sqrt(math.e) * sum(math.sqrt(k) / 2**k for k in range(1, 60))
"""About 320: what the proof of Theorem 2 puts in front of its Rademacher bound, up to an unstated 1 + o(1)."""
GRID = 8  # steps in each doubling of the norms, slopes and ranges that `one_block_bound` holds for at once


def deviation(n: int, delta: float, loss_bound: float) -> float:
    """The last term of every theorem in the paper: c0·√(2 log(2/δ)/N)."""
    return loss_bound * math.sqrt(2 * math.log(2 / delta) / n)


def paper_bound(
    r: float, n: int, delta: float, *, loss_lipschitz: float, loss_bound: float, radius: float, constant: float = 1.0
) -> float:
    """Theorem 2: C·ρ·b·R·log N/√N + c0·√(2 log(2/δ)/N). With one block and C = 1 it is Theorem 1.

    This is an index of complexity and no certificate: the paper does not state C, its proof leaves out biases, and it
    fixes the norms before it sees the data.
    """
    return constant * loss_lipschitz * radius * r * math.log(n) / math.sqrt(n) + deviation(n, delta, loss_bound)


def one_block_bound(
    f1: float, outputs: int, n: int, delta: float, *, loss_lipschitz: float, loss_bound: float, radius: float
) -> float:
    """A proved form of Theorem 1: √(2π)·ρ·F1·√(b² + 1)·(1 + √d_out)/√N + c0·√(log(1/δ)/(2N)).

    It counts biases and has no log N. F1, ρ and c0 may depend on the training data: each is rounded up to a grid, over
    which δ is shared. The loss lies in [0, c0]. docs/theory/composition.md has the proof.
    """
    norm, norm_share = _round_up(f1)
    slope, slope_share = _round_up(loss_lipschitz)
    top, top_share = _round_up(loss_bound)
    share = norm_share * slope_share * top_share
    spread = math.sqrt(math.tau) * slope * norm * math.hypot(radius, 1) * (1 + math.sqrt(outputs))
    return (spread + top * math.sqrt(-math.log(delta * share) / 2)) / math.sqrt(n)


def _round_up(value: float) -> tuple[float, float]:
    """The next 2^(j/GRID), and its share of δ. The shares of all integers j sum to 3/4."""
    j = math.ceil(GRID * math.log2(max(value, 1e-30)))
    return 2 ** (j / GRID), 1 / (2 * (abs(j) + 1) * (abs(j) + 2))
