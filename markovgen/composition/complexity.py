"""Everything that the paper measures on one trained network."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from markovgen.composition.matern import check_points
from markovgen.composition.norms import complexity, f1_upper, lipschitz_lower, lipschitz_upper
from markovgen.composition.relu_blocks import ReluBlock, dimensions, evaluate, middle_svd, rank, resplit
from markovgen.composition.theorems import deviation, one_block_bound, paper_bound
from simulators.arrays import Floats
from simulators.errors import ComputationError, InputError, check_float, check_int

RANK_TOLERANCE = 0.01  # a numerical rank counts the singular values above this share of the largest
MIDDLE_TOLERANCE = 0.25  # and the middle dimension those of the activations above this share
SLOPE_POINTS = 128
SPECTRUM_POINTS = 512


@dataclass(frozen=True)
class Complexity:
    """Upper ends are proved, up to rounding. Lower ends are attained at the given points."""

    dims: tuple[int, ...]
    """d_0, …, d_L, as the blocks were given."""
    f1: tuple[float, ...]
    """An upper end for each block."""
    f1_product: float
    block_lipschitz_lower: tuple[float, ...]
    block_lipschitz_upper: tuple[float, ...]
    lipschitz_lower: float
    lipschitz_upper: float
    r: float
    """An upper end of R for the blocks as given."""
    r_estimated: float
    """R with the Lipschitz constants' lower ends: an estimate, and no bound on either side."""
    true_ranks: tuple[int, ...]
    """Of the fully connected form's middle matrices, to rounding."""
    r_true_rank: float
    """An upper end of R for the same function, split again by those matrices' SVDs."""
    numerical_ranks: tuple[int, ...]
    r_numerical_rank: float
    """The same for the network cut to its numerical ranks, which is another function."""
    truncation_error: float
    """The mean distance between that network's outputs and this one's, estimated at the points."""
    singular_values: tuple[tuple[float, ...], ...]
    """Of each middle matrix, largest first."""
    activation_singular_values: tuple[tuple[float, ...], ...]
    """The standard deviations along the principal axes of what each middle matrix puts out at the points."""
    middle_dimension: int | None
    """The fewest axes above MIDDLE_TOLERANCE at any middle matrix, estimated. None for one block."""
    theorem: int
    """1 for one block, and otherwise 2."""
    deviation: float
    """The last term of `bound`, which does not depend on the network."""
    bound: float
    """That theorem's right side for `r`, with C = 1. It assumes independent data."""
    bound_numerical_rank: float
    bound_kind: str
    """Always "index": the two figures above are not certificates."""
    vacuous: bool
    """Whether `bound` is at least `loss_bound`, which bounds the gap for nothing."""
    proved_bound: float | None
    """For one block, a bound on the gap that holds with probability 1 − δ on independent data. Otherwise None."""


def measure(
    blocks: Sequence[ReluBlock],
    points: ArrayLike,
    n: int,
    delta: float,
    *,
    loss_lipschitz: float,
    loss_bound: float,
    radius: float,
) -> Complexity:
    """Measure a network trained on n points, at some of its inputs, `points`; a few hundred are used, evenly spaced.

    For every input within `radius` of 0, the loss must be `loss_lipschitz`-Lipschitz in the network's output, and
    this network's loss must lie in [0, `loss_bound`].
    """
    dims = dimensions(blocks)
    z = check_points(points, dims[0])
    check_int("the number of points", len(z), 1, 2**62)
    check_int("n", n, 1, 2**62)
    check_float("delta", delta, 0, 1, open_low=True, open_high=True)
    loss = {"loss_lipschitz": loss_lipschitz, "loss_bound": loss_bound, "radius": radius}
    for name, value in loss.items():
        check_float(name, value, 0, math.inf, open_low=True, open_high=True)
    farthest = np.linalg.norm(z, axis=1).max()
    if farthest > radius * (1 + 1e-6):
        raise InputError(f"radius must bound every input's norm, but a point has norm {farthest:.4g}; got {radius:g}")
    try:
        with np.errstate(over="raise", invalid="raise"):
            return _measure(blocks, _spaced(z, SPECTRUM_POINTS), n, delta, loss)
    except (FloatingPointError, np.linalg.LinAlgError) as error:
        raise ComputationError(f"the network's norms cannot be computed ({error}); check that it trained") from error


def _measure(blocks: Sequence[ReluBlock], z: Floats, n: int, delta: float, loss: dict[str, float]) -> Complexity:
    activations = [z]
    for block in blocks:
        activations.append(block(activations[-1]))
    f1 = tuple(f1_upper(block) for block in blocks)
    upper = tuple(lipschitz_upper([block]) for block in blocks)
    lower = tuple(
        lipschitz_lower([block], _spaced(inputs, SLOPE_POINTS))
        for block, inputs in zip(blocks, activations[:-1], strict=True)
    )
    if len(blocks) == 1:
        theorem = 1
        whole_lower = lower[0]
        whole_upper = upper[0]
        proved_bound = one_block_bound(f1[0], len(blocks[0].W), n, delta, **loss)
    else:
        theorem = 2
        whole_lower = lipschitz_lower(blocks, _spaced(z, SLOPE_POINTS))
        whole_upper = min(math.prod(upper), lipschitz_upper(blocks))
        proved_bound = None
    exact, cut = resplit(blocks, [None, RANK_TOLERANCE])
    r = complexity(blocks, upper)
    r_cut = complexity(cut)
    values = [middle_svd(before, after)[1] for before, after in pairwise(blocks)]
    spreads = [_spread(inputs, block) for inputs, block in zip(activations[1:-1], blocks[1:], strict=True)]
    bound = paper_bound(r, n, delta, **loss)
    return Complexity(
        dims=dimensions(blocks),
        f1=f1,
        f1_product=math.prod(f1),
        block_lipschitz_lower=lower,
        block_lipschitz_upper=upper,
        lipschitz_lower=whole_lower,
        lipschitz_upper=whole_upper,
        r=r,
        r_estimated=complexity(blocks, lower),
        true_ranks=dimensions(exact)[1:-1],
        r_true_rank=complexity(exact),
        numerical_ranks=dimensions(cut)[1:-1],
        r_numerical_rank=r_cut,
        truncation_error=float(np.linalg.norm(evaluate(cut, z) - activations[-1], axis=1).mean()),
        singular_values=tuple(tuple(each.tolist()) for each in values),
        activation_singular_values=tuple(tuple(each.tolist()) for each in spreads),
        middle_dimension=min((rank(each, MIDDLE_TOLERANCE) for each in spreads), default=None),
        theorem=theorem,
        deviation=deviation(n, delta, loss["loss_bound"]),
        bound=bound,
        bound_numerical_rank=paper_bound(r_cut, n, delta, **loss),
        bound_kind="index",
        vacuous=bool(bound >= loss["loss_bound"]),
        proved_bound=proved_bound,
    )


def _spread(z: Floats, block: ReluBlock) -> Floats:
    """The principal standard deviations of V·z, which do not depend on how the middle matrix was split."""
    shifted = z - z[0]  # so that constant activations give exact zeros
    triangle = np.asarray(np.linalg.qr(block.without_skip().V, mode="r"))
    return np.linalg.svd((shifted - shifted.mean(0)) @ triangle.T, compute_uv=False) / math.sqrt(len(z))


def _spaced(z: Floats, most: int) -> Floats:
    return z if len(z) <= most else z[np.arange(most) * len(z) // most]
