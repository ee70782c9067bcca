import math

import mpmath
import numpy as np
import pytest

from benchmarks.paper_tables.reference import ACTIVATION_ROWS
from markovgen.bounds.derivatives import derivative_bounds
from markovgen.bounds.derivatives.suprema import _FAMILIES, ACTIVATIONS, MAX_ORDER, _peak, _size, log_supremum
from markovgen.learning import settings

FUNCTIONS = {
    "softplus": lambda x: mpmath.log(1 + mpmath.exp(x)),
    "gelu": lambda x: x * mpmath.ncdf(x),
    "tanh": mpmath.tanh,
    "swish": lambda x: x / (1 + mpmath.exp(-x)),
    "sigmoid": lambda x: 1 / (1 + mpmath.exp(-x)),
    "profile": lambda x: x / mpmath.sqrt(1 + x * x),
}


def bounds(name, order, **caps):
    return 10 ** derivative_bounds("activation", order, activation=name, **caps).log10


def size(name, x, n):
    with mpmath.workdps(30):
        return abs(float(mpmath.diff(FUNCTIONS[name], x, n)))


def test_every_trainable_activation_has_a_bound():
    assert set(settings.ACTIVATIONS) == set(ACTIVATIONS)


@pytest.mark.parametrize("row", ACTIVATION_ROWS, ids=lambda row: row["activation"])
def test_suprema_agree_with_root_finding(row):
    ratio = bounds(row["activation"], 12) / row["sup"]
    assert np.all((ratio >= 1) & (ratio < 1 + 1e-9))


@pytest.mark.parametrize("n", range(2, MAX_ORDER + 1, 2))
def test_even_orders_match_their_closed_forms(n):
    # These peak at 0, where the Taylor coefficients are Bernoulli numbers or double factorials.
    softplus = float((2**n - 1) * abs(mpmath.bernoulli(n)) / n)
    gelu = float(n * mpmath.fac2(n - 3) / mpmath.sqrt(2 * mpmath.pi))
    for name, exact in {"softplus": softplus, "swish": n * softplus, "gelu": gelu}.items():
        assert exact <= bounds(name, n)[-1] <= exact * (1 + 1e-8)


@pytest.mark.parametrize("family", list(_FAMILIES))
@pytest.mark.parametrize("n", [3, 14, 29, MAX_ORDER - 1])
@pytest.mark.slow
def test_high_orders_are_reached_and_not_exceeded(family, n):
    upper, where = _peak(family, n)
    assert size(family, where, n) <= upper <= size(family, where, n) * (1 + 1e-11)
    assert max(size(family, x, n) for x in (-2.7, -0.9, -0.31, -0.07, 0.02, 0.15, 0.5, 1.6, 9.0)) <= upper


@pytest.mark.parametrize("family", list(_FAMILIES))
def test_the_rough_bounds_behind_the_enclosure_hold(family):
    for n in range(3, MAX_ORDER + 4):
        for x in (0.0, 0.05, 0.3, 1.0, 4.0):
            assert _size(family, n, x) <= _FAMILIES[family].ceiling(n, x) * (1 + 1e-12)
    for n in range(1, MAX_ORDER + 2):
        tail = _FAMILIES[family].tail
        assert max(_size(family, n, tail + x) for x in (0.0, 0.4, 3.0, 20.0)) <= _size(family, n, tail, majorant=True)


@pytest.mark.parametrize("name", ACTIVATIONS)
@pytest.mark.parametrize("radius", [1e-7, 0.013, 0.2, 0.9, 3.0])
def test_a_radius_gives_the_supremum_on_that_interval(name, radius):
    result = derivative_bounds("activation", 5, activation=name, radius=radius)
    with mpmath.workdps(30):
        series = [list(mpmath.diffs(FUNCTIONS[name], x, 5)) for x in np.linspace(-radius, radius, 61)]
    on_grid = np.abs(np.array(series, dtype=float)).max(axis=0)
    ratio = 10 ** np.r_[result.log10_value, result.log10] / on_grid
    assert np.all((ratio >= 1) & (ratio < 1.01))


def test_the_layer_norms_profile_by_hand():
    assert math.exp(log_supremum("profile", 2)) == pytest.approx(1.5 * 0.8**2.5, rel=1e-11)  # 3t/(1 + t²)^2.5 at 1/2
    assert math.exp(log_supremum("profile", 3)) == pytest.approx(3, rel=1e-11)
