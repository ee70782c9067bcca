import math
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from markovgen.composition.relu_blocks import (
    ReluBlock,
    dimensions,
    evaluate,
    middle_svd,
    resplit,
    to_accordion,
    to_fully_connected,
)
from simulators.errors import InputError

SIZES = st.lists(st.integers(1, 4), min_size=2, max_size=5)


def accordion(sizes, hidden, residual, rng):
    normal = rng.standard_normal
    return [
        ReluBlock(normal((hidden, a)), normal(hidden), normal((b, hidden)), residual and a == b, normal(b))
        for a, b in pairwise(sizes)
    ]


def run_in_torch(layers, z):
    z = torch.tensor(z)
    for index, (matrix, bias) in enumerate(layers):
        z = torch.nn.functional.linear(z.relu() if index else z, torch.tensor(matrix), torch.tensor(bias))
    return z.numpy()


def assert_same(a, b):
    np.testing.assert_allclose(a, b, rtol=0, atol=1e-11 * max(np.abs(b).max(), 1))


@given(SIZES, st.integers(1, 9), st.booleans(), st.integers(0, 99))
def test_an_accordion_keeps_its_function_there_and_back(sizes, hidden, residual, seed):
    rng = np.random.default_rng(seed)
    blocks, z = accordion(sizes, hidden, residual, rng), rng.standard_normal((50, sizes[0]))
    layers, expected = to_fully_connected(blocks), evaluate(blocks, z)
    assert_same(run_in_torch(layers, z), expected)
    for again in (to_accordion(layers), resplit(blocks, [None])[0]):
        assert_same(evaluate(again, z), expected)
        assert all(new <= old for new, old in zip(dimensions(again), sizes, strict=True))


@given(st.lists(st.integers(1, 9), min_size=3, max_size=6), st.integers(0, 99))
def test_a_fully_connected_network_keeps_its_function_and_its_matrices(sizes, seed):
    rng = np.random.default_rng(seed)
    layers = [(rng.standard_normal((b, a)), rng.standard_normal(b)) for a, b in pairwise(sizes)]
    blocks, z = to_accordion(layers), rng.standard_normal((50, sizes[0]))
    assert_same(evaluate(blocks, z), run_in_torch(layers, z))
    for (matrix, _), (again, _) in zip(layers, to_fully_connected(blocks), strict=True):
        assert_same(again, matrix)
    for (matrix, _), (before, after) in zip(layers[1:-1], pairwise(blocks), strict=True):
        nuclear = np.linalg.norm(matrix, "nuc")
        assert ((before.W**2).sum(), (after.V**2).sum()) == pytest.approx((nuclear, nuclear))


def test_a_residual_block_adds_its_input():
    block = ReluBlock([[1.0], [-2.0]], [0.5, 0.0], [[3.0, 1.0]], residual=True, bias=[10.0])
    assert block(np.array([[1.0], [-1.0]])).tolist() == [[15.5], [11.0]]


@pytest.mark.parametrize(("tolerance", "kept"), [(None, 4), (1e-3, 3), (0.1, 2), (0.9, 1)])
def test_a_tolerance_drops_the_small_singular_values(tolerance, kept):
    rng = np.random.default_rng(0)
    values = np.array([5, 2, 0.1, 1e-6, 0, 0])
    left, right = (np.linalg.qr(rng.standard_normal((6, 6)))[0] for _ in range(2))
    middle = left * values @ right
    layers = [(np.ones((6, 2)), np.zeros(6)), (middle, np.ones(6)), (np.ones((1, 6)), np.zeros(1))]
    blocks = to_accordion(layers, tolerance)
    assert dimensions(blocks) == (2, kept, 1)
    assert np.linalg.norm(to_fully_connected(blocks)[1][0] - middle, 2) == pytest.approx(values[kept], abs=1e-13)
    np.testing.assert_allclose(middle_svd(*blocks)[1], values[:kept], rtol=1e-7)


def test_a_zero_matrix_converts():
    layers = [(np.ones((3, 2)), np.zeros(3)), (np.zeros((3, 3)), np.ones(3)), (np.ones((1, 3)), np.ones(1))]
    assert evaluate(to_accordion(layers), np.ones((1, 2))).tolist() == [[4.0]]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: ReluBlock(np.ones((4, 2)), np.ones(4), np.ones((1, 5))), "do not chain"),
        (lambda: ReluBlock(np.ones((4, 2)), np.ones(3), np.ones((1, 4))), "a bias"),
        (lambda: ReluBlock(np.ones((4, 2)), np.ones(4), np.ones((1, 4)), residual=True), "as many outputs"),
        (lambda: ReluBlock([[math.nan]], [0], [[1]]), "finite"),
        (lambda: to_fully_connected([]), "at least one block"),
        (lambda: to_fully_connected([ReluBlock([[1, 1]], [0], [[1]])] * 2), "block 2 takes 2 inputs but is given 1"),
        (lambda: to_accordion([([[1]], [0])]), "at least 2 layers"),
        (lambda: to_accordion([([[1, 1]], [0])] * 2), "layer 2 takes 2 inputs"),
        (lambda: to_accordion([([[1]], [0])] * 3, tolerance=1), "tolerance"),
    ],
)
def test_bad_networks_are_refused(make, words):
    with pytest.raises(InputError, match=words):
        make()
