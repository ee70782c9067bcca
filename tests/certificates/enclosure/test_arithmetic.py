"""Each layer of the arithmetic against ball arithmetic or exact fractions, down to its rounding."""

import math
from fractions import Fraction

import numpy as np
import pytest
from flint import arb
from hypothesis import given
from hypothesis import strategies as st
from numpy.polynomial import chebyshev
from scipy import special

import markovgen as mg
from markovgen.certificates.enclosure import elementary, majorant
from markovgen.certificates.enclosure.affine import Affine
from markovgen.certificates.enclosure.extremes import Supremum, restrictions
from markovgen.certificates.enclosure.majorant import Majorant
from markovgen.certificates.enclosure.taylor import Taylor, leverage, make_basis
from markovgen.certificates.enclosure.unrolled import UnrolledNetwork

CENTRES = [-1e6, -750.0, -230.9, -37.0, -8.0, -7.99, -2.5, -0.999, -1e-9, 0.0, 1e-30, 0.3, 1.0, 6.1, 40.0, 699.0, 1e12]
REACHES = [1e-100, 1e-9, 0.02, 0.25, 0.9, 2.9, 12.0, 1e5]
NETWORKS = [
    {"activation": "gelu"},
    {"activation": "tanh", "window": 2, "loss": "cauchy", "target": "ridge"},
    {"activation": "swish", "dim": 2, "target": "sines", "loss": "pseudo-huber", "norm_weight": 0.3},
    {"activation": "sigmoid", "window": 2, "task": "forecast", "target": "square", "key_width": 5, "value_width": 6},
    {"activation": "softplus", "window": 3, "norm_weight": 0.0, "key_width": 1, "heads": 3},
]
exact = np.frompyfunc(Fraction, 1, 1)


def expand(name, centre, reach, degree):
    out = np.empty((1, degree + 2, 1))
    elementary.expand(elementary.FUNCTIONS.index(name), np.array([[centre]]), np.array([[reach]]), out)
    return out[0, :-1, 0], out[0, -1, 0]


def distance(truth, coefficients, nu=1.0):
    padded = [*map(float, coefficients), *[0.0] * (len(truth) - len(coefficients))]
    return sum(abs(a - b) * arb(nu) ** k for k, (a, b) in enumerate(zip(truth, padded, strict=True)))


@pytest.mark.parametrize("name", elementary.FUNCTIONS)
@pytest.mark.parametrize("degree", [0, 8])
def test_elementary_series_are_within_their_errors(oracle, name, degree):
    checked = 0
    for centre in CENTRES:
        for reach in REACHES:
            series, error = expand(name, centre, reach, degree)
            if error < math.inf:
                assert distance(oracle.function(name, centre, reach, 40), series) <= error, (centre, reach)
                checked += 1
    assert checked >= 25


@pytest.mark.parametrize("name", elementary.FUNCTIONS)
def test_elementary_errors_are_close_to_the_truth(oracle, name):
    series, error = expand(name, 1.7, 0.5, 8)
    assert error <= 1.1 * distance(oracle.function(name, 1.7, 0.5, 40), series)
    assert expand(name, 1.7, 1e-3, 8)[1] < 1e-12


@pytest.mark.parametrize(
    ("name", "centre", "reach"),
    [("reciprocal", 1, 1), ("reciprocal", 0, 1e-9), ("sqrt", -1, 0.1), ("log1p", -0.5, 0.6), ("sigmoid", 0, 3.2)],
)
def test_a_singularity_in_reach_gives_no_bound(name, centre, reach):
    assert not expand(name, float(centre), float(reach), 8)[1] < math.inf


@pytest.mark.parametrize("settings", NETWORKS)
@pytest.mark.parametrize(("half", "largest"), [(2.0**-7, 1e-4), (2.0**-30, 1e-8)], ids=["truncation", "rounding"])
def test_a_network_is_within_its_taylor_model(oracle, random_network, settings, half, largest):
    task, weights = random_network(**settings)
    network, rng = UnrolledNetwork(task, weights), np.random.default_rng(1)
    basis = make_basis(network.inputs, 5, 1.25)
    centre, direction = rng.random(network.inputs), rng.choice([-1, 1], network.inputs)
    model = network.loss(Taylor.inputs(basis, centre[:, None], half * np.eye(network.inputs)[..., None])).data[:, 0]
    truth = oracle.loss(task, weights, centre, half * direction, 12)
    for alpha, coefficient in zip(basis.exponents, model[:-1], strict=True):  # along a diagonal, which raises no norm
        truth[alpha.sum()] -= float(coefficient * np.prod(direction**alpha))
    assert 0 < distance(truth, [], basis.nu) <= model[-1] < largest


@given(st.integers(0, 2**32), st.integers(1, 3))
def test_products_carry_the_worst_errors(seed, degree):
    """With no canboxation the rule for products is an equality, so that any missing term shows."""
    rng, basis = np.random.default_rng(seed), make_basis(1, degree, 1.5)
    a, b = rng.random((2, degree + 2))
    model = (Taylor(basis, a[:, None]) * Taylor(basis, b[:, None])).data[:, 0]
    worst = [exact(x[:-1]) + np.eye(1, degree + 1, dtype=int)[0] * Fraction(x[-1]) for x in (a, b)]
    rest = np.convolve(*worst)
    rest[: degree + 1] -= exact(model[:-1])
    norm = sum(abs(c) * Fraction(3, 2) ** k for k, c in enumerate(rest))
    assert norm <= model[-1] <= norm * (1 + 1e-6)


@pytest.mark.parametrize("name", ["exp", "reciprocal"])
def test_composition_carries_the_worst_error(oracle, name):
    sign, basis = (1 if name == "exp" else -1), make_basis(1, 4, 1.25)
    model = Taylor(basis, np.array([[1.0], [sign / 4], [0], [0], [0], [2**-6]])).apply(name).data[:, 0]
    truth = distance(oracle.function(name, 1 + sign * 2**-6, sign / 4, 60), model[:-1], basis.nu)
    assert truth <= model[-1] <= 1.05 * truth


@given(st.integers(0, 2**32))
def test_affine_maps_multiply_out_with_their_rounding(seed):
    rng = np.random.default_rng(seed)
    a, b, c = rng.normal(size=(3, 5, 5)) * 10.0 ** rng.integers(-8, 8, (3, 5, 5))
    found = Affine.exact(a) @ (Affine.exact(b) @ Affine.rounded(c / 3) + Affine.exact(c, 0.1))
    truth = exact(a) @ np.c_[np.full(5, Fraction(0.1)), exact(b) @ exact(c) / 3 + exact(c)]
    assert (abs(truth - exact(found.middle)) <= exact(found.radius)).all()


@pytest.mark.parametrize("order", range(5))
@pytest.mark.parametrize("nu", [1.0625, 1.5, 2.0])
def test_leverage_is_the_largest_derivative_of_a_monomial(order, nu):
    largest = max(math.perm(k, order) / nu**k for k in range(400))
    assert largest <= leverage(order, nu) <= largest * (1 + 1e-6)


@pytest.mark.parametrize("side", [6, 64])
def test_restricted_chebyshev_polynomials(side):
    centre, half = 1 - 2.0**-5, 2.0**-5
    (matrix,), (errors,) = restrictions(np.array([centre]), np.array([half]), side, 64)

    def values(t, count):
        found = [Fraction(1), t]
        while len(found) < count:
            found.append(2 * t * found[-1] - found[-2])
        return np.array(found)

    for t in map(Fraction, (-1, -0.375, 0.25, 1)):
        truth = values(Fraction(centre) + Fraction(half) * t, 64)
        assert (abs(truth - values(t, side) @ exact(matrix)) <= exact(errors)).all()
    assert errors[:side].max() < 1e-10


@given(st.integers(0, 2**32), st.booleans(), st.sampled_from([0, 3e3, 1e7]))
def test_the_search_brackets_a_polynomial_on_any_budget(seed, both, work):
    polynomials = np.random.default_rng(seed).normal(size=(3, 5, 5))
    grid = np.cos(np.linspace(0, np.pi, 301))
    values = np.array([chebyshev.chebgrid2d(grid, grid, p) for p in polynomials])
    largest = (np.abs(values) if both else values).max((1, 2))
    supremum = Supremum(0.01, work)
    uppers = supremum.search(polynomials, np.full(3, 1e-3), both)
    assert (uppers >= largest + 1e-3).all()
    assert supremum.floor <= largest.max() * 1.001
    assert work < 1e7 or uppers.max() <= 1.011 * supremum.floor


@pytest.mark.parametrize("name", ["gelu", "swish", "sigmoid", "softplus"])
def test_the_table_of_slopes_is_above_the_certified_suprema(name):
    suprema = 10 ** mg.derivative_bounds("activation", 4, activation=name).log10
    assert (suprema * (1 - 1e-9) <= majorant.SLOPES[name]).all()  # the slope of softplus tends to 1 from below
    assert (suprema * 1.01 >= majorant.SLOPES[name]).all()


def test_the_dips_are_below_the_minima():
    x = np.linspace(-2, 0, 20001)
    for name, values in (("gelu", x * special.ndtr(x)), ("swish", x * special.expit(x))):
        assert 0 < values.argmin() < len(x) - 1
        assert majorant.DIPS[name] < values.min() - 1e-8  # with curvature below 1, the grid misses less than this


def assert_majorised(bounds, truth):
    assert bounds[0] <= truth[0].mid() <= bounds[1]
    assert all(abs(coefficient) <= bound for coefficient, bound in zip(truth[1:], bounds[2:], strict=True))


@pytest.mark.parametrize("name", [*elementary.FUNCTIONS, "tanh"])
def test_majorants_of_functions(oracle, name):
    checked = 0
    for low, high in [(-9, -3), (-3, 0.5), (-0.9, -0.2), (0.1, 0.4), (1.2, 2), (0.5, 30), (-5e3, 5e3)]:
        with np.errstate(all="ignore"):
            bounds = Majorant.inputs(np.full((1, 1), low), np.full((1, 1), high), 4).activate(name).data.ravel()
        if np.isfinite(bounds).all():
            checked += 1
            for x in np.linspace(low, high, 9):
                assert_majorised(bounds.tolist(), oracle.function(name, float(x), 1, 5))
    assert checked >= 3


@pytest.mark.parametrize("settings", NETWORKS)
@pytest.mark.parametrize("half", [0.5, 1e-3])
def test_majorants_of_networks(oracle, random_network, settings, half):
    task, weights = random_network(depth=1, **settings)
    network, rng = UnrolledNetwork(task, weights), np.random.default_rng(2)
    centre = np.full((network.inputs, 1), 0.5)
    with np.errstate(all="ignore"):
        bounds = network.loss(Majorant.inputs(centre - half, centre + half, 4)).data.ravel()
    assert np.isfinite(bounds).all()
    for axis in np.eye(network.inputs):
        point = 0.5 + half * rng.choice([-1, 1], network.inputs)
        assert_majorised(bounds.tolist(), oracle.loss(task, weights, point, axis, 5))
