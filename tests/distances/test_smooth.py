import math
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import markovgen as mg
from markovgen.distances.transport import transport_cost

quick = settings(derandomize=True, deadline=None, max_examples=20, database=None)


@pytest.mark.parametrize(("dim", "s"), [(1, 1), (1, 2), (1, 30), (3, 1), (3, 2), (3, 9), (12, 3), (256, 2)])
def test_two_point_masses_are_their_l1_distance_apart(dim, s):
    a, b = np.random.default_rng(dim).random((2, 1, dim))
    found, exact = mg.smooth_distance(a, b, s), np.abs(a - b).sum()
    assert exact * (1 - 1e-3) < found.lower <= exact <= found.upper < exact + 1e-9


@pytest.mark.parametrize("dim", [1, 3])
@pytest.mark.parametrize(("j", "s"), [(1, 1), (2, 2), (2, 3), (3, 3), (4, 4), (5, 5)])
@pytest.mark.parametrize("h", [0.15, 0.01])
def test_a_finite_difference_has_its_exact_value(dim, j, s, h):
    points, weights = np.full((j + 1, dim), 0.3), np.array([math.comb(j, i) for i in range(j + 1)]) / 2 ** (j - 1)
    points[:, -1] = 0.2 + h * np.arange(j + 1)
    found = mg.smooth_distance(points[::2], points[1::2], s, weights[::2], weights[1::2])
    exact = h**j / 2 ** (j - 1)
    assert 0.95 * exact < found.lower <= exact <= found.upper < (1.001 if j <= 2 else 2.3) * exact


def test_a_mixed_difference_sees_the_mixed_partial():
    found = mg.smooth_distance([[0.2, 0.2], [0.5, 0.5]], [[0.2, 0.5], [0.5, 0.2]], 2)
    assert 0.99 * 0.045 < found.lower <= 0.045 <= found.upper < 1.1 * 0.045


@pytest.mark.parametrize(("dim", "paths", "most"), [(1, 12, 1.05), (2, 3, 1.25), (3, 2, 1.25)])
def test_the_bracket_is_narrow_for_a_path_against_its_law(dim, paths, most):
    process = mg.process("sin-bm", dim=dim)
    for path in process.simulate(2048, paths):
        found = mg.smooth_distance(path, process.law(), 2)
        assert found.lower <= found.upper <= most * found.lower
        assert found.lower_kind == found.upper_kind == "numerical"


@pytest.mark.parametrize(("dim", "s"), [(1, 1), (1, 2), (1, 4), (1, 7), (2, 2), (2, 3), (3, 2), (2, 7), (7, 1)])
@pytest.mark.parametrize("box", [(0.0, 1.0), (-3.0, 2.0)])
def test_the_witness_has_norm_one_and_attains_the_lower_end(dim, s, box, largest_difference):
    rng = np.random.default_rng(s)
    x, y = (box[0] + (box[1] - box[0]) * rng.beta(a, a, (50, dim)) for a in (0.5, 3))
    found = mg.smooth_distance(x, y, s, box=box)
    assert 0.9 < largest_difference(found.witness, dim, s, *box) <= 1 + 1e-6
    assert found.lower <= found.witness(x).mean() - found.witness(y).mean() < found.lower + 1e-9


@pytest.mark.parametrize("dim", [1, 2])
@pytest.mark.parametrize("s", [1, 2])
def test_every_route_to_a_law_brackets_the_same_distance(laws, dim, s, monkeypatch):
    monkeypatch.setattr("markovgen.distances.smooth.DRAWS", 2**17)
    x = np.random.default_rng(0).random((40, dim))
    best = mg.smooth_distance(x, laws.BetaLaw(dim), s)
    assert best.upper < 1.05 * best.lower
    rule = laws.BetaLaw(dim, "quadrature").quadrature(400)
    for offers in ("sample", "quadrature", "dependent marginals")[: dim + 1]:
        found = mg.smooth_distance(x, laws.BetaLaw(dim, offers), s)
        assert 0.85 * best.lower < found.lower <= best.upper
        assert best.lower <= found.upper < 1.15 * best.upper
        assert found.upper_kind == ("numerical" if offers == "quadrature" and s > 1 else "estimated")
        assert found.witness(x).mean() - rule.weights @ found.witness(rule.points) > found.lower - 1e-5
    assert mg.smooth_distance(x, laws.BetaLaw(dim, "sample", drawn_a=3), s).upper < best.lower  # a wrong sampler


@pytest.mark.parametrize("s", [1, 2])
def test_sampling_never_puts_the_lower_end_above_a_tiny_distance(laws, s, monkeypatch):
    monkeypatch.setattr("markovgen.distances.smooth.DRAWS", 2**10)
    x = stats.beta(2, 3).ppf((np.arange(2000) + 0.5) / 2000)
    assert all(mg.smooth_distance(x, laws.BetaLaw(1, "sample"), s, seed=seed).lower < 2e-4 for seed in range(10))
    assert mg.smooth_distance(x, laws.BetaLaw(1, "sample", drawn_a=4), s).lower > 0.05


@pytest.mark.parametrize(("dim", "s"), [(1, 1), (1, 2), (2, 2)])
def test_a_law_s_own_error_and_kind_reach_both_ends(laws, dim, s):
    x = np.random.default_rng(0).random((30, dim))
    plain, found = (mg.smooth_distance(x, laws.BetaLaw(dim, "marginals", *e), s) for e in ((), (0.01, "estimated")))
    assert (found.lower, found.upper) == pytest.approx((plain.lower - 0.01, plain.upper + 0.01))
    assert found.lower_kind == found.upper_kind == "estimated"


@pytest.mark.parametrize("s", [1, 2])
def test_a_law_of_atoms_is_its_points(s):
    process = mg.process("finite")
    law, x = process.law(window=2), process.simulate(200)[0].reshape(100, 2)
    atoms = law.atoms()
    found, listed = mg.smooth_distance(x, law, s), mg.smooth_distance(x, atoms.points, s, None, atoms.weights)
    assert (found.lower, found.upper) == pytest.approx((listed.lower, listed.upper), rel=0.02)
    assert found.upper_kind == "numerical"


@pytest.mark.parametrize(("dim", "s"), [(1, 1), (1, 2), (2, 1), (3, 2)])
def test_a_sample_is_at_no_distance_from_itself(dim, s):
    x = np.random.default_rng(0).random((400, dim))
    found = mg.smooth_distance(x, x, s)
    assert found.lower == 0 <= found.upper < 1e-11
    assert not found.witness(x).any()


def test_many_points_need_no_matrix_of_pairs():
    x, y = np.random.default_rng(0).random((2, 10**5, 2))
    mg.smooth_distance(x[:300], y[:300], 2)  # so that loading the kernels is not counted
    tracemalloc.start()
    found = mg.smooth_distance(x, y, 2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * x.nbytes
    assert found.upper < 1.25 * found.lower


@st.composite
def measures(draw, dim):
    coordinate = st.one_of(st.floats(0, 1), st.sampled_from([0, 0.5, 0.5 + 1e-9, 1]))
    points = draw(st.lists(st.lists(coordinate, min_size=dim, max_size=dim), min_size=1, max_size=6))
    weights = np.array([1.0] + [draw(st.floats(0, 10)) for _ in points[1:]])
    return np.array(points, dtype=float), weights / weights.sum()


@quick
@given(st.integers(1, 2).flatmap(lambda dim: st.tuples(measures(dim), measures(dim))), st.integers(2, 4))
def test_the_distance_is_symmetric_falls_with_s_and_lies_between_the_means_and_w1(pair, s):
    (x, a), (y, b) = pair
    found, back = mg.smooth_distance(x, y, s, a, b), mg.smooth_distance(y, x, s - 1, b, a)
    assert 0 <= found.lower <= min(found.upper, back.upper)
    assert found.lower >= np.abs(a @ x - b @ y).sum() * (1 - 1e-3) - 1e-9
    assert found.upper <= transport_cost(x, y, a, b) + 1e-9


@quick
@given(measures(1), measures(1), st.floats(-1e6, 1e6), st.floats(1e-3, 1e3))
def test_on_the_line_w1_is_scipy_s_in_any_box(first, second, low, width):
    (x, a), (y, b) = first, second
    x, y = low + width * x[:, 0], low + width * y[:, 0]
    found = mg.smooth_distance(x, y, 1, a, b, box=(low, low + width))
    assert found.lower <= stats.wasserstein_distance(x, y, a, b) <= found.upper < found.lower + 1e-12 * width
