"""The quick routes in many dimensions, against the plain ones."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from markovgen.distances import transport
from markovgen.distances.kernels import nearest_sites
from markovgen.distances.measures import Points
from markovgen.distances.nearest import Nearest
from markovgen.distances.witnesses import Cones


@given(st.integers(1, 19), st.integers(3, 300), st.booleans())
def test_the_nearest_sites_are_scipys(dim, count, deep):
    rng = np.random.default_rng(count)
    points, sites, depths = rng.random((20, dim)), rng.random((count, dim)), deep * rng.random(count)
    plain = cdist(points, sites, "cityblock") + depths
    values, places = Nearest(sites, depths)(points)
    np.testing.assert_allclose(values, plain.min(1))
    np.testing.assert_array_equal(places, plain.argmin(1))
    np.testing.assert_array_equal(nearest_sites(points, sites.T.copy(), depths, 3)[1], plain.argsort(1)[:, :3])


def weighted(rng, count, dim, shift):
    at = (rng.random((count, dim)) + shift).round(1 if dim == 3 else 9)  # in three dimensions, with ties
    return Points(at, rng.dirichlet(np.ones(count)))


@pytest.mark.parametrize(("dim", "shift"), [(2, 0), (3, 0), (4, 0.5), (17, 0)])
def test_a_near_solve_costs_no_less_than_the_least_and_hardly_more(dim, shift, monkeypatch):
    rng = np.random.default_rng(dim)
    first, second = weighted(rng, 150, dim, 0), weighted(rng, 400, dim, shift)
    least, _ = transport.solve_transport(first.at, second.at, first.weights, second.weights)
    monkeypatch.setattr(transport, "solve_transport", pytest.fail)
    cost, potential = transport.nearly_solve_transport(first, second)
    assert least * (1 - 1e-9) <= cost <= least * (1 + transport.NEARLY)
    witness = Cones(first.at, potential)
    assert first.weights @ witness(first.at) - second.weights @ witness(second.at) >= least * (1 - transport.NEARLY)


def test_a_near_solve_that_does_not_settle_becomes_an_exact_one(monkeypatch):
    rng = np.random.default_rng(0)
    first, second = weighted(rng, 100, 2, 0), weighted(rng, 100, 2, 0)
    monkeypatch.setattr(transport, "MOST_ROUNDS", 1)
    exact = transport.transport_cost(first.at, second.at, first.weights, second.weights)
    assert transport.nearly_solve_transport(first, second)[0] == exact
