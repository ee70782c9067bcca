import math

import numpy as np
import pytest

from markovgen.bounds.derivatives import derivative_bounds
from simulators.errors import InputError

BLOCK = {"activation": "gelu", "d_in": 3, "d_k": 2, "d_ff": 4, "d_out": 3, "c_all": 0.5}
LOSS = {**BLOCK, "depth": 2, "loss": "squared", "target": "sine"}


@pytest.mark.parametrize(
    ("layer", "caps", "message"),
    [
        ("blok", BLOCK, "did you mean 'block'"),
        ("block", BLOCK | {"c_q": -0.1}, r"c_q must be a number in \[0, inf\)"),
        ("block", BLOCK | {"c_b": math.nan}, "c_b must be a number"),
        ("block", BLOCK | {"c_bias": math.inf}, "c_bias must be a number"),
        ("block", BLOCK | {"radius": math.inf}, "radius must be a number"),
        ("block", BLOCK | {"c_a": [1.0]}, "c_a must be a number"),
        ("block", BLOCK | {"c_b": [1.0]}, "c_b must be a number"),
        ("block", BLOCK | {"w1": 1.5}, r"w1 must be a number in \[0, 1\]"),
        ("block", BLOCK | {"heads": 0}, "heads must be a whole number"),
        ("block", BLOCK | {"d_ff": 2.5}, "d_ff must be a whole number"),
        ("block", BLOCK | {"token": 2}, "did you mean 'tokens'"),
        ("block", BLOCK | {"c_all": None}, "needs the cap c_q; give it, or c_all"),
        ("block", BLOCK | {"method": "types"}, "did you mean 'type'"),
        ("layernorm", {"d_in": 3, "gamma": 1, "radius": math.nan}, "radius must be a number"),
        ("activation", {"activation": "ReLU"}, "is not smooth.*softplus"),
        ("activation", {"activation": "gleu"}, "did you mean 'gelu'"),
        ("transformer", BLOCK | {"depth": 257}, "depth must be a whole number from 1 to 256"),
        ("transformer", BLOCK | {"depth": 2, "c_a": [1, 2, 3]}, "lists 3 values but depth is 2"),
        ("loss", LOSS | {"radius": 5}, "unit cube only"),
        ("loss", LOSS | {"outputs": 2}, "has 1 output"),
        ("loss", LOSS | {"c_loss": 2}, "no meaning"),
        ("loss", LOSS | {"loss": "polynomial", "c_loss": 1}, "needs the cap r_loss"),
        ("loss", LOSS | {"target": "no-growth", "c_target": 1}, "needs the cap target_range"),
    ],
)
def test_bad_caps_get_one_clear_line(layer, caps, message):
    with pytest.raises(InputError, match=message) as error:
        derivative_bounds(layer, 2, **caps)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("order", "method", "limit"), [(0, "level", 40), (41, "level", 40), (2.0, "level", 40), (13, "type", 12)]
)
def test_an_order_past_the_limit_is_refused(order, method, limit):
    with pytest.raises(InputError, match=f"from 1 to {limit}"):
        derivative_bounds("block", order, method=method, **BLOCK)


def test_the_reported_caps_reproduce_the_result():
    result = derivative_bounds("loss", 3, **LOSS, c_a=np.array([0.1, 2.0]), d_v=(1, 5))
    assert (result.caps["c_a"], result.caps["c_q"]) == ([0.1, 2.0], 0.5)
    assert np.array_equal(derivative_bounds("loss", 3, **result.caps).log10, result.log10)


def test_a_value_that_the_caps_leave_open_is_infinite():
    caps = {"activation": "softplus", "d_in": 4, "d_ff": 3, "c_a": 1, "c_b": 1}
    assert derivative_bounds("perceptron", 1, **caps, radius=1).log10_value == math.inf
    closed = derivative_bounds("perceptron", 1, **caps, radius=1, c_bias=1)
    assert 10**closed.log10_value == pytest.approx(2 + 3 * math.log1p(math.exp(3)))
