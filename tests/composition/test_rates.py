import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from markovgen.composition.rates import predicted_rates
from simulators.errors import InputError


@pytest.mark.parametrize(
    ("nu", "compositional", "layer", "flat", "penalty_r", "penalty_f1"),
    [
        ((8, 8), 1 / 2, None, 1 / 2, 4 / 9, 4 / 9),
        ((8, 1), 1 / 3, 2, 1 / 15, 1 / 6, 1 / 9),
        ((1, 8), 1 / 15, 1, 1 / 15, 1 / 18, 1 / 18),
        ((1, 1), 1 / 15, 1, 1 / 15, 1 / 18, -5 / 18),
        ((math.inf, 2), 1 / 2, None, 2 / 15, 1 / 3, 1 / 3),
    ],
)
def test_the_papers_corners(nu, compositional, layer, flat, penalty_r, penalty_f1):
    rates = predicted_rates((15, 3, 20), nu)
    predicted = (rates.compositional, rates.flat, rates.penalty_r, rates.penalty_f1)
    assert predicted == pytest.approx((compositional, flat, penalty_r, penalty_f1))
    assert (rates.hardest_layer, rates.log_factor, rates.lipschitz_layers) == (layer, False, min(nu) > 1)


def test_the_papers_hierarchy_has_a_log_factor():
    rates = predicted_rates((16, 8, 4, 2, 1), (8, 4, 2, 1))
    assert (rates.compositional, rates.log_factor, rates.flat) == (0.5, True, 2**-4)


def test_one_layer_is_proposition_3():
    rates = predicted_rates((10, 1), 2)
    assert rates.compositional == rates.flat == 0.2


@given(st.lists(st.tuples(st.integers(1, 30), st.floats(0.1, 20)), min_size=1, max_size=5))
def test_the_rates_are_ordered(layers):
    dims, nu = zip(*sorted(layers, reverse=True), strict=True)
    rates = predicted_rates((*dims, 7), nu)
    assert rates.penalty_f1 - 1e-12 <= rates.penalty_r <= rates.compositional <= 0.5
    assert rates.flat <= rates.compositional
    if sum(each / (d + 3) < 0.5 for d, each in layers) <= 1:  # the paper's own remark, which its formula breaks
        assert rates.penalty_f1 == pytest.approx(rates.penalty_r)


@pytest.mark.parametrize(
    ("dims", "nu", "words"),
    [((15,), 1, "dims must give"), ((3, 20), (8, 8), "nu has 2"), ((15, 3), 0, "positive"), ((0, 3), 1, "each of")],
)
def test_bad_arguments_are_refused(dims, nu, words):
    with pytest.raises(InputError, match=words):
        predicted_rates(dims, nu)
