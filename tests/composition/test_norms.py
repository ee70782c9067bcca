import math
from itertools import pairwise, product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from markovgen.composition.norms import complexity, f1_upper, lipschitz_lower, lipschitz_upper
from markovgen.composition.relu_blocks import ReluBlock


def network(sizes, hidden, residual, rng):
    def uneven(*shape):
        return rng.standard_normal(shape) * np.exp(rng.standard_normal(shape))

    return [
        ReluBlock(uneven(hidden, a), uneven(hidden), uneven(b, hidden), residual and a == b, uneven(b))
        for a, b in pairwise(sizes)
    ]


def steepest_pattern(blocks):
    """The largest Jacobian over every choice of active neurons, reachable or not."""
    jacobians = np.eye(blocks[0].V.shape[1])[None]
    for block in blocks:
        masks = np.array(list(product([0, 1], repeat=len(block.b))))
        own = block.W * masks[:, None, :] @ block.V + (np.eye(len(block.W)) if block.residual else 0)
        jacobians = np.concatenate(own[:, None] @ jacobians)
    return np.linalg.norm(jacobians, 2, axis=(1, 2)).max()


@settings(max_examples=150)
@given(st.lists(st.integers(1, 3), min_size=2, max_size=4), st.integers(1, 3), st.booleans(), st.integers(0, 9999))
def test_the_bracket_holds_against_every_activation_pattern(sizes, hidden, residual, seed):
    rng = np.random.default_rng(seed)
    blocks = network(sizes, hidden, residual, rng)
    steepest = steepest_pattern(blocks)
    assert lipschitz_lower(blocks, rng.standard_normal((30, sizes[0]))) <= steepest
    assert steepest <= lipschitz_upper(blocks) * (1 + 1e-12)


@given(st.integers(1, 6), st.integers(1, 6), st.integers(1, 30), st.integers(0, 99))
def test_a_block_lies_between_its_samples_and_the_papers_bounds(d_in, d_out, hidden, seed):
    rng = np.random.default_rng(seed)
    (block,) = network([d_in, d_out], hidden, False, rng)
    z, f1 = 3 * rng.standard_normal((200, d_in)), f1_upper(block)
    assert (np.linalg.norm(block(z), axis=1) / np.hypot(np.linalg.norm(z, axis=1), 1)).max() <= f1
    assert f1 <= sum((each**2).sum() for each in (block.V, block.b, block.W)) / 2 + np.linalg.norm(block.bias)
    operator = np.linalg.norm(block.V, 2) * np.linalg.norm(block.W, 2)
    assert lipschitz_lower([block], z) <= lipschitz_upper([block]) <= min(f1, operator) * (1 + 1e-12)


@pytest.mark.parametrize("residual", [False, True])
def test_the_lower_end_is_autograds_largest_jacobian(residual):
    rng = np.random.default_rng(0)
    blocks, z = network([4, 4, 4, 3], 16, residual, rng), rng.standard_normal((40, 4))

    def forward(x):
        for block in blocks:
            V, b, W, bias = map(torch.tensor, (block.V, block.b, block.W, block.bias))
            x = (x @ V.T + b).relu() @ W.T + bias + (x if block.residual else 0)
        return x.sum(0)

    jacobians = torch.autograd.functional.jacobian(forward, torch.tensor(z)).transpose(0, 1)
    assert lipschitz_lower(blocks, z) == pytest.approx(torch.linalg.matrix_norm(jacobians, 2).max().item(), rel=1e-3)


@pytest.mark.parametrize(
    ("block", "f1", "lipschitz"),
    [
        (ReluBlock([[3, 0]], [4], [[2]]), 10, 6),
        (ReluBlock([[1], [-1]], [0, 0], [[1, 1]]), 2, 1),  # |z|, where both of the paper's bounds give 2
        (ReluBlock([[1]], [0], [[-1]], residual=True), 1, 1),  # min(z, 0), where 1 + Lip gives 2
        (ReluBlock([[1]], [0], [[1]], residual=True, bias=[-2]), 3, 2),
        (ReluBlock([[100, 0], [0, 0.01]], [0, 0], [[0.01, 0], [0, 100]]), 2, 1),  # relu, badly scaled
        (ReluBlock([[0]], [0], [[0]]), 0, 0),
        (ReluBlock([[0]], [1], [[5]], residual=True), 5, 1),
    ],
)
def test_both_ends_meet_on_blocks_solved_by_hand(block, f1, lipschitz):
    z = np.random.default_rng(0).standard_normal((20, block.V.shape[1]))
    assert f1_upper(block) == pytest.approx(f1)
    assert (lipschitz_lower([block], z), lipschitz_upper([block])) == pytest.approx((lipschitz, lipschitz), rel=1e-6)


def test_a_point_on_a_kink_does_not_raise_the_lower_end():
    zero = ReluBlock([[1], [-1]], [0, 0], [[-1, 1]], residual=True)  # its masked Jacobian at 0 is 1
    assert lipschitz_lower([zero], np.zeros((1, 1))) == 0


def test_the_whole_network_can_be_far_below_the_product():
    stretch = [ReluBlock([[1, 0]], [0], [[10], [0]]), ReluBlock([[0.01, 10]], [0], [[1]])]
    assert math.prod(lipschitz_upper([block]) for block in stretch) == pytest.approx(100, rel=1e-3)
    assert lipschitz_upper(stretch) == pytest.approx(0.1)


def test_r_by_hand():
    first, second = ReluBlock([[3, 0, 0]], [4], [[2]]), ReluBlock([[5]], [12], np.eye(8, 1))
    assert complexity([first, second]) == pytest.approx(6 * 5 * (10 / 6 * math.sqrt(4) + 13 / 5 * math.sqrt(9)))
    assert complexity([first, ReluBlock([[0]], [1], [[1]])]) == pytest.approx(6 * math.sqrt(2))
