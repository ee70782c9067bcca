"""Whole networks, against autograd on grids and against closed forms."""

import dataclasses
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.polynomial import chebyshev

from benchmarks.setups import set_up
from markovgen.certificates.enclosure import can_enclose, enclose, entry
from markovgen.learning.losses import ALL_LOSSES, LOSSES
from markovgen.learning.network_loss import NetworkLoss, cube_grid
from markovgen.learning.settings import ACTIVATIONS
from markovgen.learning.targets import TARGETS
from markovgen.transformer.classes import class_bounds
from simulators.errors import ComputationError, InputError

AUTOGRAD = 1e-9  # what the reference's own rounding may be, as a share


def assert_sound(task, weights, enclosure):
    """Returns the grid's norms."""
    loss, inputs = NetworkLoss(task, weights), task.span * task.architecture.dim
    norms = loss.grid_norms(len(enclosure.norms)).norms
    for bracket, norm in zip(enclosure.norms, norms, strict=True):
        assert 0 <= bracket.lower <= bracket.upper
        assert norm <= bracket.upper * (1 + AUTOGRAD)
    x = cube_grid(inputs)
    g = loss(x)
    assert enclosure.values.lower <= g.min() * (1 + AUTOGRAD)
    assert enclosure.values.upper >= g.max() * (1 - AUTOGRAD)
    assert 0 <= enclosure.attained_range <= enclosure.values.upper - enclosure.values.lower
    if polynomial := enclosure.polynomial:
        evaluate = (chebyshev.chebval, chebyshev.chebval2d, chebyshev.chebval3d)[inputs - 1]
        rest = g - evaluate(*(2 * x.T - 1), polynomial.coefficients)
        assert polynomial.remainder.lower <= rest.min() + AUTOGRAD * g.max()
        assert polynomial.remainder.upper >= rest.max() - AUTOGRAD * g.max()
    return norms


def width(bracket):
    return bracket.upper - bracket.lower


def plain_network(**settings):
    """One block with no norms that passes x to its hidden units, and whose output is zero until they are set."""
    task = set_up(depth=1, width=1, hidden=3, heads=1, **settings).task
    weights = {name: np.zeros(shape) for name, shape in task.architecture.shapes().items()}
    for name in ("block0_gamma1", "block0_gamma2", "readout"):
        weights[name][:] = 1
    return task, weights


@pytest.mark.parametrize(
    "settings",
    [
        {"steps": 1000},
        {"activation": "tanh", "loss": "cauchy"},
        {"activation": "swish", "target": "square"},
        {"activation": "sigmoid", "target": "ridge", "loss": "pseudo-huber"},
        {"activation": "softplus", "n": 8},
    ],
)
def test_one_input_is_within_five_percent_of_a_dense_grid(trained_network, settings):
    task, weights = trained_network(**settings)
    enclosure = enclose(task, weights, 4)
    assert enclosure.converged
    for bracket, norm in zip(enclosure.norms, assert_sound(task, weights, enclosure), strict=True):
        assert bracket.lower * (1 - 1e-3) <= norm <= bracket.upper <= 1.05 * norm
    g = NetworkLoss(task, weights)(cube_grid(1))
    assert enclosure.attained_range == pytest.approx(np.ptp(g), rel=0.01)
    assert enclosure.attained_range <= np.ptp(g) * (1 + 1e-3)
    assert width(enclosure.polynomial.remainder) < 0.02 * g.mean()


@pytest.mark.parametrize(
    ("settings", "order"),
    [({"dim": 2, "target": "sines"}, 3), ({"window": 2}, 2), ({"task": "forecast"}, 3), ({"dim": 3}, 1)],
)
def test_two_and_three_inputs_close(trained_network, settings, order):
    task, weights = trained_network(**settings)
    enclosure = enclose(task, weights, order)
    assert enclosure.converged
    for bracket, norm in zip(enclosure.norms, assert_sound(task, weights, enclosure), strict=True):
        assert bracket.upper <= 1.1 * norm
    mean = NetworkLoss(task, weights)(cube_grid(enclosure.polynomial.coefficients.ndim)).mean()
    assert width(enclosure.polynomial.remainder) < 0.05 * mean


def test_a_deep_network_closes_although_rounding_grows_with_depth(trained_network):
    task, weights = trained_network(depth=6, steps=200)
    enclosure = enclose(task, weights, 4)
    assert enclosure.norms[3].upper <= 1.05 * assert_sound(task, weights, enclosure)[3]


def test_a_closed_form():
    # T = 0, so g = sin²(2πx)/(2π)², whose derivative of order s peaks at (4π)^s / (2·(2π)²).
    enclosure = enclose(*plain_network(), 4)
    assert enclosure.converged
    for s, bracket in enumerate(enclosure.norms, 1):
        assert bracket.lower <= (2 * math.tau) ** s / (2 * math.tau**2) <= bracket.upper
    assert enclosure.values.lower == 0
    assert enclosure.attained_range <= math.tau**-2 <= enclosure.values.upper


def test_a_mixed_partial_can_be_the_largest():
    task, weights = plain_network(dim=2)
    target = dataclasses.replace(task.target, name="product", function=lambda x, xp: 3 * x[..., 0] * x[..., 1])
    norms = enclose(dataclasses.replace(task, target=target), weights, 4).norms
    for bracket, norm in zip(norms, (18, 36, 36, 36), strict=True):  # g = 9 x1² x2²
        assert bracket.lower <= norm <= bracket.upper <= 1.02 * norm


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("steepness", [2.0**20, 2.0**30])
def test_a_spike_between_grid_points_is_caught(oracle, activation, steepness):
    task, weights = plain_network(activation=activation)
    smooth, place = enclose(task, weights, 2), 0.3 + 1 / 7000
    weights["block0_hidden"][:] = steepness
    weights["block0_hidden_bias"][:] = np.array([1, 0, -1]) - round(steepness * place)
    weights["block0_output"][:] = [4, -8, 4]  # a second difference, which vanishes away from the bend
    enclosure = enclose(task, weights, 2)
    assert NetworkLoss(task, weights).grid_norms(1).norms[0] < 1.01 * smooth.norms[0].upper  # the grid sees nothing
    near = (round(steepness * place) + np.linspace(-4, 4, 161)) / steepness
    series = np.abs([list(map(float, oracle.loss(task, weights, [x], [1], 3))) for x in near]).max(0)
    assert series[1] > 1e5 * smooth.norms[0].upper
    assert series[0] <= enclosure.values.upper <= 1.05 * series[0]
    for bracket, norm in zip(enclosure.norms, series[1:] * [1, 2], strict=True):
        assert norm <= bracket.upper <= 1.05 * norm


@settings(max_examples=12)
@given(
    seed=st.integers(0, 2**32),
    scale=st.sampled_from([1e-3, 1.0, 3.0, 30.0]),
    effort=st.sampled_from([1e-4, 0.01, 0.1]),
    shape=st.sampled_from([{}, {"window": 2}, {"dim": 2}, {"task": "forecast"}, {"window": 2, "task": "forecast"}]),
    activation=st.sampled_from(ACTIVATIONS),
    target=st.sampled_from(list(TARGETS)),
    loss=st.sampled_from(list(LOSSES)),
)
def test_any_network_on_any_budget_is_enclosed(random_network, seed, scale, effort, shape, activation, target, loss):
    task, weights = random_network(seed, scale, activation=activation, target=target, loss=loss, **shape)
    enclosure = enclose(task, weights, 2, effort=effort)
    assert_sound(task, weights, enclosure)
    assert enclosure.norms[1].upper < math.inf


@pytest.mark.parametrize("scale", [0.0, 1e-310, 1e-40, 1e4, 1e30, 1e150, 1e307])
@pytest.mark.parametrize("shape", [{}, {"window": 2}, {"dim": 5}])
def test_extreme_weights_give_sound_ends_and_no_nan(oracle, random_network, scale, shape):
    task, weights = random_network(0, scale, depth=1, **shape)
    enclosure, inputs = enclose(task, weights, 2, effort=0.05), task.span * task.architecture.dim
    assert all(0 <= bracket.lower <= bracket.upper for bracket in enclosure.norms)
    assert 0 <= enclosure.attained_range <= width(enclosure.values)
    assert scale > 1e4 or enclosure.norms[1].upper < math.inf
    for x in np.random.default_rng(0).random((3, inputs)):
        value, slope, bend = oracle.loss(task, weights, x, np.eye(inputs)[0], 3, bits=20000)
        assert enclosure.values.lower <= value <= enclosure.values.upper
        assert abs(slope) <= enclosure.norms[0].upper
        assert 2 * abs(bend) <= enclosure.norms[1].upper


def test_flushing_to_zero_is_refused():
    # T(x) = x, through a subnormal weight. Read as zero, it gives a closed bracket 16 times too low.
    task, weights = plain_network()
    weights["block0_skip"][:], weights["block0_gamma2"][:] = 2.0**-127, 2.0**127
    weights = {name: weight.astype(np.float32) for name, weight in weights.items()}
    assert assert_sound(task, weights, enclose(task, weights, 1))[0] > 2.5
    if not torch.set_flush_denormal(True):
        pytest.skip("this processor cannot flush")
    try:
        with pytest.raises(ComputationError, match="set_flush_denormal"):
            enclose(task, weights, 1)
    finally:
        torch.set_flush_denormal(False)


def test_more_effort_closes_the_bracket(trained_network):
    task, weights = trained_network(window=2)
    found = [enclose(task, weights, 2, effort=effort) for effort in (0.001, 0.05, 1)]
    assert [enclosure.converged for enclosure in found] == [False, False, True]
    assert math.inf > found[0].norms[1].upper > found[1].norms[1].upper > found[2].norms[1].upper
    assert max(enclosure.norms[1].lower for enclosure in found) <= found[2].norms[1].upper


@pytest.mark.parametrize("ticks", [1, 3, 5, 7, 9])
def test_time_can_run_out_at_any_point(trained_network, monkeypatch, ticks):
    task, weights = trained_network(window=2)
    clock = iter(range(10**6))
    monkeypatch.setattr(entry, "time", type("Clock", (), {"monotonic": lambda: next(clock)}))
    enclosure = enclose(task, weights, 1, seconds=ticks - 0.5)
    assert next(clock) <= ticks + 6
    assert_sound(task, weights, enclosure)
    assert enclosure.norms[0].upper < math.inf


@pytest.mark.parametrize("shape", [{"dim": 6}, {"window": 5}, {"dim": 2, "window": 2, "task": "forecast"}])
def test_many_inputs_are_never_worse_than_the_class(random_network, shape):
    task, weights = random_network(**shape)
    for given_weights in (weights, {name: np.sign(weight) for name, weight in weights.items()}):
        enclosure = enclose(task, given_weights, 2)
        norms = assert_sound(task, given_weights, enclosure)
        bounds = class_bounds(given_weights, task.architecture, "sine", "squared", 2, task.forecast)
        assert ([bracket.upper for bracket in enclosure.norms] <= 10**bounds.log10_norms).all()
        assert enclosure.norms[0].lower > norms[0] / 20
        assert enclosure.polynomial is None
        assert not enclosure.converged


def test_four_inputs_get_boxes_when_the_effort_allows(trained_network):
    task, weights = trained_network(dim=2, task="forecast")
    low, high = (enclose(task, weights, 1, effort=effort) for effort in (0.1, 1))
    assert high.norms[0].upper < 3 * assert_sound(task, weights, high)[0] < low.norms[0].upper / 100


def test_threads_change_no_bit(trained_network):
    task, weights = trained_network(task="forecast")

    def numbers(_):
        enclosure = enclose(task, weights, 2)
        polynomial = enclosure.polynomial
        return enclosure.norms, enclosure.values, polynomial.remainder, polynomial.coefficients.tobytes()

    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(numbers, range(6))) == {numbers(0)}


def test_a_new_smooth_target_needs_no_code(random_network):
    task, weights = random_network()

    def function(x, xp):
        return (xp.exp(-(x**2)) * xp.cos(5 * x) / (2 + xp.tanh(x)) + 1 / (3 - x)).sum((-2, -1))[..., None]

    task = dataclasses.replace(task, target=dataclasses.replace(task.target, name="new", function=function))
    enclosure = enclose(task, weights, 4)
    assert enclosure.norms[3].upper <= 1.02 * assert_sound(task, weights, enclosure)[3]


@pytest.mark.parametrize("function", [lambda x, xp: xp.abs(x), lambda x, xp: np.sin(x), lambda x, xp: x * (x > 0.5)])
def test_what_has_no_series_is_refused(random_network, function):
    task, weights = random_network()
    assert can_enclose(task)
    for other in ({"target": dataclasses.replace(task.target, function=function)}, {"loss": ALL_LOSSES["euclidean"]}):
        assert not can_enclose(dataclasses.replace(task, **other))
        with pytest.raises(InputError, match="smooth target"):
            enclose(dataclasses.replace(task, **other), weights, 1)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"readout_bias": np.array([math.nan])}, {}, "readout_bias is not finite"),
        ({"block0_gamma1": np.array([math.inf])}, {}, "block0_gamma1 is not finite"),
        ({"readout_bias": np.zeros((2, 1))}, {}, "one replica"),
        ({"readout_bias": np.array([1j])}, {}, "complex128"),
        ({}, {"order": 5}, "from 1 to 4"),
        ({}, {"effort": 0}, "effort"),
        ({}, {"seconds": math.nan}, "seconds"),
    ],
)
def test_bad_input(random_network, change, options, message):
    task, weights = random_network()
    with pytest.raises(InputError, match=message):
        enclose(task, weights | change, **{"order": 1} | options)
