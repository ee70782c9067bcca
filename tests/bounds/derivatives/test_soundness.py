"""Random classes, against an adversarial search over their members with autograd."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.paper_tables.search import attained
from markovgen.bounds.derivatives import LAYERS, derivative_bounds
from markovgen.bounds.derivatives.caps import NAMES
from markovgen.bounds.derivatives.suprema import ACTIVATIONS
from markovgen.learning.losses import LOSSES
from markovgen.learning.targets import TARGETS

SIZES = {"d_in": 5, "tokens": 4, "heads": 3, "d_k": 3, "d_v": 3, "d_ff": 4, "d_out": 4, "depth": 2}
WEIGHTS = ("c_q", "c_k", "c_v", "c_w", "c_a", "c_b1", "c_b2", "c_bias", "c_readout", "c_readout_bias")
WEIGHTS += ("gamma", "gamma1", "gamma2", "c_beta1", "c_beta2")


def quick(examples):
    return settings(max_examples=examples, derandomize=True, deadline=None, database=None)


@pytest.fixture(autouse=True, scope="module")
def _one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


@st.composite
def classes(draw, layer):
    # A seeded generator spreads the caps evenly; hypothesis on its own favours the smallest sizes.
    random = np.random.default_rng(draw(st.integers(0, 2**32)))

    def pick(*options):
        return options[random.integers(len(options))]

    caps = {name: int(random.integers(1, high + 1)) for name, high in SIZES.items()}
    caps |= {name: 10 ** random.uniform(-1.3, 0.5) for name in WEIGHTS}
    caps |= {name: pick(None, None, 0.0, 1.0, random.uniform()) for name in ("w", "w1", "w2")}
    caps |= {"activation": pick(*ACTIVATIONS), "loss": pick(*LOSSES), "target": pick(*TARGETS)}
    caps["radius"] = None if layer == "loss" else pick(None, 1e-5, *10 ** random.uniform(-2, 1.3, 4))
    return {name: value for name, value in caps.items() if name in NAMES[layer]}


def check_against_search(layer, caps, position):
    by_type = derivative_bounds(layer, 4, method="type", **caps)
    table = {(): by_type.log10_value, **by_type.log10_by_type}
    alpha = list(table)[position % len(table)]
    found = attained(layer, by_type.caps, alpha, restarts=24, steps=25)
    assert found <= 10 ** table[alpha], alpha
    if alpha:
        assert found <= 10 ** derivative_bounds(layer, sum(alpha), **caps).log10[-1]
    return found / 10 ** table[alpha] if found else 0.0


@pytest.mark.parametrize("layer", LAYERS)
@quick(18)
@given(data=st.data())
@pytest.mark.slow
def test_no_member_exceeds_its_bound(layer, data):
    check_against_search(layer, data.draw(classes(layer)), data.draw(st.integers(0, 10**6)))


@pytest.mark.parametrize(
    ("layer", "caps", "alpha", "share"),
    [
        ("softmax", {"d_in": 5}, (3,), 0.99),
        ("softmax", {"d_in": 5}, (1, 1), 0.7),
        ("attention", {"d_in": 2, "d_k": 2, "heads": 3, "c_all": 0.5, "radius": 1}, (1,), 0.99),
        ("attention", {"d_in": 2, "d_k": 2, "heads": 2, "tokens": 2, "c_all": 0.3, "radius": 1}, (1,), 0.5),
        ("layernorm", {"d_in": 1, "gamma": 2, "radius": 30}, (3,), 0.99),
        ("layernorm", {"d_in": 6, "gamma": 1, "radius": 30}, (1, 1, 1, 1), 0.05),
        ("block", {"activation": "gelu", "d_in": 3, "d_k": 2, "d_ff": 4, "d_out": 2, "c_all": 0.3}, (1,), 0.5),
    ],
)
def test_the_search_comes_close_so_a_shrunken_bound_would_be_caught(layer, caps, alpha, share):
    result = derivative_bounds(layer, sum(alpha), method="type", **caps)
    assert share <= attained(layer, result.caps, alpha) / 10 ** result.log10_by_type[alpha] <= 1


@pytest.mark.parametrize("layer", LAYERS)
@quick(10)
@given(data=st.data())
def test_a_bound_does_not_depend_on_the_highest_order(layer, data):
    caps = data.draw(classes(layer))
    for method, top in (("level", 17), ("type", 7)):
        high = derivative_bounds(layer, top, method=method, **caps).log10
        for order in (1, 2, 5):
            assert np.array_equal(derivative_bounds(layer, order, method=method, **caps).log10, high[:order])


@pytest.mark.parametrize("layer", LAYERS)
@quick(10)
@given(data=st.data())
def test_the_default_is_as_tight_as_the_worst_type(layer, data):
    caps = data.draw(classes(layer))
    by_type = derivative_bounds(layer, 6, method="type", **caps)
    assert derivative_bounds(layer, 6, **caps).log10 == pytest.approx(by_type.log10, abs=1e-12)


@quick(60)
@given(classes("transformer"), st.sampled_from([name for name in WEIGHTS if name != "gamma"]))
def test_a_larger_class_has_no_smaller_bound(caps, name):
    wider = derivative_bounds("transformer", 5, **{**caps, name: 1.7 * caps[name]}).log10
    assert np.all(derivative_bounds("transformer", 5, **caps).log10 <= wider + 1e-12)


@quick(60)
@given(classes("loss"), st.dictionaries(st.sampled_from(WEIGHTS), st.sampled_from([0.0, 5e-324, 1e-200, 1e300])))
def test_extreme_caps_neither_overflow_nor_give_nan(caps, extremes):
    extremes.pop("gamma", None)
    result = derivative_bounds("loss", 6, **caps | extremes)
    assert np.all(np.r_[result.log10, result.log10_value] < math.inf)


def test_order_30_at_depth_12_is_finite_far_past_float64():
    caps = {"activation": "gelu", "d_in": 64, "d_k": 8, "d_ff": 256, "d_out": 64, "tokens": 16, "heads": 8}
    log10 = derivative_bounds("transformer", 30, depth=12, c_all=1, **caps).log10
    assert np.all(np.isfinite(log10))
    assert log10[0] > 308


def test_mixed_partials_get_smaller_bounds_by_type():
    caps = {"activation": "softplus", "d_in": 10, "d_k": 3, "d_ff": 64, "d_out": 1, "c_all": 0.01, "radius": 1}
    table = derivative_bounds("block", 10, method="type", **caps).log10_by_type
    assert table[(1,) * 10] < table[(10,)] - 1
