import json
import math
from dataclasses import asdict

import numpy as np
import pytest

from markovgen.composition.complexity import measure
from markovgen.composition.relu_blocks import ReluBlock, to_fully_connected
from markovgen.composition.theorems import PROOF_CONSTANT, _round_up, one_block_bound, paper_bound
from markovgen.learning.losses import LOSSES
from simulators.errors import ComputationError, InputError

LOSS = {"loss_lipschitz": 2.0, "loss_bound": 3.0, "radius": 5.0}
POINTS = np.random.default_rng(0).uniform(-1, 1, (600, 8))


def bottleneck(middle, noise=0.0, residual=False):
    """8 → 8 → 8 → 8, whose second junction passes `middle` strong directions."""
    rng = np.random.default_rng(middle)
    both = np.vstack([np.eye(8), -np.eye(8)])
    turn = np.linalg.qr(rng.standard_normal((8, 8)))[0]
    gains = np.where(np.arange(8) < middle, 1.0, noise)
    return [
        ReluBlock(both, np.zeros(16), turn @ both.T),
        ReluBlock(both, np.zeros(16), (np.diag(gains) - residual * np.eye(8)) @ both.T, residual),
        ReluBlock(both, rng.standard_normal(16), rng.standard_normal((8, 16)), bias=np.ones(8)),
    ]


def test_theorem_1_by_hand():
    measured = measure([ReluBlock([[3, 0, 0]], [4], [[2]])], POINTS[:, :3], 100, 0.05, **LOSS)
    tail = 3 * math.sqrt(2 * math.log(40) / 100)
    assert measured.bound == pytest.approx(2 * 5 * 10 * math.sqrt(3 + 1) * math.log(100) / 10 + tail)
    assert measured.deviation == pytest.approx(tail)
    assert (measured.theorem, measured.bound_kind, measured.vacuous) == (1, "index", True)
    assert (measured.middle_dimension, measured.singular_values, measured.truncation_error) == (None, (), 0)
    assert measured.proved_bound < measured.bound
    assert not measure([ReluBlock([[3, 0, 0]], [4], [[2]])], POINTS[:, :3], 10**9, 0.05, **LOSS).vacuous


def test_theorem_2_uses_r_and_is_never_called_proved():
    measured = measure(bottleneck(3, 1e-3), POINTS, 400, 0.1, **LOSS)
    assert measured.bound == pytest.approx(2 * 5 * measured.r * math.log(400) / 20 + measured.deviation)
    assert (measured.theorem, measured.bound_kind, measured.proved_bound) == (2, "index", None)
    assert 0 < measured.lipschitz_lower <= measured.lipschitz_upper <= math.prod(measured.block_lipschitz_upper)
    assert measured.r_estimated <= measured.r
    assert json.loads(json.dumps(asdict(measured), allow_nan=False))["dims"] == [8, 8, 8, 8]
    assert round(PROOF_CONSTANT) == 320


def test_true_and_numerical_ranks():
    blocks = bottleneck(3, 1e-3)
    measured = measure(blocks, POINTS, 400, 0.1, **LOSS)
    assert (measured.true_ranks, measured.numerical_ranks) == ((8, 8), (8, 3))
    assert measured.r_numerical_rank < measured.r_true_rank
    assert 1e-4 < measured.truncation_error < 2e-2
    for values, (matrix, _) in zip(measured.singular_values, to_fully_connected(blocks)[1:-1], strict=True):
        np.testing.assert_allclose(values, np.linalg.svd(matrix, compute_uv=False)[:8], atol=1e-12)
    exact = measure(bottleneck(3), POINTS, 400, 0.1, **LOSS)
    assert exact.true_ranks == (8, 3)
    assert exact.truncation_error < 1e-12


@pytest.mark.parametrize("middle", [2, 3, 6])
@pytest.mark.parametrize("residual", [False, True])
def test_a_planted_middle_dimension_is_recovered(middle, residual):
    assert measure(bottleneck(middle, 0.1, residual), POINTS, 400, 0.1, **LOSS).middle_dimension == middle


def test_a_collapsed_network_is_measured():
    dead = ReluBlock(np.zeros((4, 8)), np.zeros(4), np.zeros((8, 4)), bias=np.full(8, 0.1))
    measured = measure([dead, bottleneck(2)[0]], POINTS, 400, 0.1, **LOSS)
    assert (measured.lipschitz_upper, measured.middle_dimension) == (0, 0)


def test_the_shares_of_delta_pay_for_three_grids_and_two_signs():
    rounded = dict(_round_up(value) for value in np.geomspace(1e-35, 1e35, 5000))
    assert 0.74 < sum(rounded.values()) < 0.75 < (1 / 2) ** (1 / 3)
    assert 3 <= _round_up(3)[0] < 3 * 2 ** (1 / 8)


@pytest.mark.parametrize("name", LOSSES)
@pytest.mark.parametrize("radius", [0.05, 0.8, 5.0])
def test_a_loss_agrees_on_the_ball_with_the_largest_lipschitz_function_below_it(name, radius):
    rng, loss = np.random.default_rng(0), LOSSES[name]
    inside, anywhere = rng.normal(size=(2, 300, 2))
    inside *= radius * rng.random((300, 1)) ** 0.25 / np.linalg.norm(inside, axis=1, keepdims=True)
    anywhere *= radius * np.geomspace(0.1, 30, 300)[:, None]
    most, slope = loss.limits(radius, 2)
    values = loss.of(inside, 0, np)
    falls = (values[:, None] - loss.of(anywhere, 0, np)) / np.linalg.norm(inside[:, None] - anywhere, axis=2)
    assert slope / 2 < falls.max() <= slope
    assert values.max() <= most


def test_the_proved_bound_lies_above_the_worst_gap_of_a_class_and_near_it():
    # x is ±1, and the loss is F + x·f(x), for the functions f = c with |c| ≤ F: the worst gap is F·|mean x|.
    n, delta, f1 = 1000, 0.05, 4.0
    gaps = f1 * np.abs(2 * np.random.default_rng(0).binomial(n, 0.5, 10_000) / n - 1)
    bound = one_block_bound(f1, 1, n, delta, loss_lipschitz=1, loss_bound=2 * f1, radius=1)
    assert np.quantile(gaps, 1 - delta) < bound < 8 * np.quantile(gaps, 1 - delta)


def test_the_printed_theorem_1_fails_with_biases():
    # x is uniform on 1000 values near 0, and the loss is bit x of the output, made 1-Lipschitz by interpolation.
    # The constant with a 0 at each seen bit and a 1 elsewhere has training loss 0, and an F1 norm below 2^1000.
    n, f1, gap = 100, 2.0**1000, 1 - 100 / 1000
    loss = {"loss_lipschitz": 1, "loss_bound": 1, "radius": 1e-305}
    assert paper_bound(f1 * math.sqrt(2), n, 0.05, **loss) < gap < one_block_bound(f1, 1, n, 0.05, **loss)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"delta": 0}, "delta"),
        ({"n": 0}, "n must"),
        ({"radius": 1.0}, "a point has norm"),
        ({"loss_bound": math.inf}, "loss_bound"),
        ({"points": POINTS[:, :3]}, "shape"),
        ({"points": POINTS[:0]}, "number of points"),
    ],
)
def test_bad_arguments_are_refused(change, words):
    with pytest.raises(InputError, match=words):
        measure(**{"blocks": bottleneck(2), "points": POINTS, "n": 10, "delta": 0.1, **LOSS, **change})


def test_overflow_does_not_become_a_number():
    with pytest.raises(ComputationError, match="cannot be computed"):
        measure([ReluBlock([[1e100]], [0], [[1e100]])] * 3, POINTS[:, :1], 10, 0.1, **LOSS)
