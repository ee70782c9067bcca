"""The grid's two certificates, each against an independent computation."""

import functools
import itertools

import numpy as np
import pytest
from scipy import sparse
from scipy.interpolate import BSpline
from scipy.optimize import linprog

import markovgen as mg
from markovgen.distances.effort import FULL, QUICK
from markovgen.distances.grid import GridLower, GridUpper, deposit
from markovgen.distances.measures import Box, Points, StandIn
from markovgen.distances.transport import transport_cost
from markovgen.distances.witnesses import clamped_knots


def lattice_programme(masses, s):
    """By HiGHS: the largest masses·f when f's divided differences of order 1 to s lie in [−1, 1]. It is ≥ d_s."""
    side, dim = len(masses), masses.ndim
    along = [sparse.csr_array(np.diff(np.eye(side), j, axis=0) * (side - 1) ** j) for j in range(s + 1)]
    alphas = [alpha for alpha in itertools.product(range(s + 1), repeat=dim) if 0 < sum(alpha) <= s]
    rows = sparse.vstack([functools.reduce(sparse.kron, [along[j] for j in alpha]) for alpha in alphas])
    limits = np.ones(2 * rows.shape[0])
    solved = linprog(-masses.ravel(), sparse.vstack([rows, -rows]), limits, bounds=(-dim, dim))
    assert solved.success
    return -solved.fun


def on_lattice(side, dim, seed):
    at = np.array(list(itertools.product(np.linspace(0, 1, side), repeat=dim)))
    first, second = np.random.default_rng(seed).dirichlet(np.full(len(at), 0.3), 2)
    return Points(at, first), Points(at, second), (first - second).reshape([side] * dim)


@pytest.mark.parametrize(("dim", "side", "s"), [(1, 301, 2), (1, 81, 3), (2, 21, 2)])
def test_the_bracket_is_close_around_a_fine_programme(dim, side, s):
    """On the line these points are closer together than the knots."""
    x, y, masses = on_lattice(side, dim, 0)
    found, reference = mg.smooth_distance(x.at, y.at, s, x.weights, y.weights), lattice_programme(masses, s)
    assert 0.94 * reference < found.lower <= reference + 1e-6  # HiGHS's tolerance
    assert 0.99 * reference < found.upper < 1.05 * reference


@pytest.mark.parametrize(("dim", "s"), [(1, 3), (2, 1), (2, 2), (3, 2)])
def test_any_flows_bound_the_programme_and_the_proposed_ones_nearly_solve_it(dim, s):
    x, y, masses = on_lattice(6, dim, 1)
    exact, grid = lattice_programme(masses, s), GridUpper(StandIn((y,)), Box.cube(dim), s, 5, FULL)
    assert exact - 1e-9 <= grid(x) < 1.03 * exact
    flows, rng = grid.programme.propose(masses.ravel(), 200)[1], np.random.default_rng(0)
    for spoilt in (0 * flows, 0.9 * flows, flows * rng.random(flows.shape), flows * (np.abs(flows) > 1e-3)):
        assert grid.programme.cost(masses.ravel(), spoilt) >= exact - 1e-9


@pytest.mark.parametrize("dim", [2, 3])
def test_at_s_1_the_grid_brackets_pot(dim):
    x, y = map(Points.equal, mg.process("sin-bm", dim=dim).simulate(400, 2))
    box, exact, intervals = Box.cube(dim), transport_cost(x.at, y.at), 96 if dim == 2 else 24
    lower = GridLower(StandIn((y,)), box, 1, 1, intervals, QUICK)(x).value
    assert 0.7 * exact < lower <= exact <= GridUpper(StandIn((y,)), box, 1, intervals, QUICK)(x) < 1.5 * exact


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_spline_masses_are_scipy_s(degree):
    x = np.r_[0, 1, 0.25, np.random.default_rng(0).random(20)]
    masses = deposit((Points.equal(x[:, None]),), Box.cube(1), 4, degree + 1, spline=True)[0]
    assert masses == pytest.approx(BSpline.design_matrix(x, clamped_knots(4, degree), degree).toarray().mean(axis=0))


@pytest.mark.parametrize("order", [1, 2, 3, 4])
def test_the_interpolation_remainder_is_attained_by_a_power(order):
    box, nodes = Box(np.array([-1.0]), np.array([2.0])), np.linspace(-1, 2, 8)
    for x in np.linspace(-1, 2, 30):
        masses, remainder, _ = deposit((Points.equal(np.array([[x]])),), box, 7, order, spline=False)
        assert abs(masses @ nodes**order - x**order) / np.prod(np.arange(1, order + 1)) == pytest.approx(remainder)


@pytest.mark.parametrize("spline", [False, True])
def test_a_product_is_deposited_like_its_points(spline):
    rng = np.random.default_rng(0)
    factors = tuple(Points(rng.random((4, 1)), rng.dirichlet(np.ones(4))) for _ in range(3))
    at = np.array(list(itertools.product(*(factor.at[:, 0] for factor in factors))))
    whole = Points(at, np.einsum("i,j,k", *(factor.weights for factor in factors)).ravel())
    box = Box(np.zeros(3), np.array([1, 2, 1.5]))
    for by_factor, by_point in zip(*(deposit(f, box, 5, 3, spline=spline) for f in (factors, (whole,))), strict=True):
        assert by_factor == pytest.approx(by_point)
