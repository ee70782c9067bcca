import math
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import linalg, stats
from sklearn.gaussian_process.kernels import Matern

from markovgen.composition.matern import WAVES, MaternFunction, matern_function
from simulators.errors import InputError


def student_function(d_in, d_out, nu, length_scale, seed):
    """The textbook sampler: right on average, but a draw has none of the tail."""
    rng = np.random.default_rng(seed)
    frequencies = rng.standard_normal((WAVES, d_in)) / np.sqrt(rng.chisquare(2 * nu, (WAVES, 1)) / (2 * nu))
    return MaternFunction(frequencies / length_scale, rng.standard_normal((WAVES, 2, d_out)) / math.sqrt(WAVES))


def test_the_kernel_is_the_sum_of_waves():
    f = matern_function(5, 3, 0.5, 0.7, seed=1)
    x = np.random.default_rng(0).standard_normal((131, 5))
    phases = x @ f.frequencies.T
    expected = np.cos(phases) @ f.amplitudes[:, 0] + np.sin(phases) @ f.amplitudes[:, 1]
    np.testing.assert_allclose(f(x), expected, rtol=0, atol=1e-11)


@pytest.mark.parametrize("nu", [0.2, 0.5, 2, 8, math.inf])
@pytest.mark.parametrize("dim", [1, 15])
def test_increments_have_the_matern_variance_at_every_scale(nu, dim):
    outputs, length_scale = 200, 1.7
    f = matern_function(dim, outputs, nu, length_scale, seed=2)
    variances = (f.amplitudes**2).mean((1, 2))
    assert variances.sum() == pytest.approx(1, abs=0.01)
    lags = np.array([1e-3, 1e-2, 0.1, 1, 3, 10])[:, None] * np.full(dim, dim**-0.5)
    drawn = (1 - np.cos(lags @ f.frequencies.T)) @ variances
    exact = 1 - Matern(length_scale, nu=nu)(lags, np.zeros((1, dim)))[:, 0]
    np.testing.assert_allclose(drawn, exact, rtol=0.15)  # the directions' sampling error is up to 0.035


def test_a_value_is_standard_normal():
    values = matern_function(3, 2000, 1.5, 1.0, seed=3)([[0.3, -2.0, 5.0]])[0]
    assert stats.kstest(values, "norm").pvalue > 1e-4
    assert stats.kstest(values * math.sqrt(2), "norm").pvalue < 1e-4


@pytest.mark.parametrize("nu", [0.5, 1, 2])
def test_kernel_regression_cannot_tell_a_draw_from_an_exact_one(nu):
    n, outputs, rng = 1000, 40, np.random.default_rng(4)
    x = rng.random((n + 400, 3))
    factor = linalg.cholesky(Matern(math.sqrt(3), nu=nu)(x), lower=True)

    def error(y):
        predicted = factor[n:, :n] @ linalg.solve_triangular(factor[:n, :n], y[:n], lower=True)
        return math.sqrt(np.mean((predicted - y[n:]) ** 2))

    def ratios(sampler):
        return np.array([error(sampler(3, outputs, nu, math.sqrt(3), seed)(x)) for seed in range(3)]) / exact

    exact = error(factor @ rng.standard_normal((len(x), 400)))
    assert np.abs(ratios(matern_function) - 1).max() < 0.1
    if nu == 2:  # a plain sample is erratic at ν = 1, and at ν = 0.5 it reaches the heavy tail
        assert np.median(ratios(student_function)) < 0.5


@given(st.integers(0, 300), st.integers(0, 300))
def test_a_value_does_not_depend_on_its_batch(first, last):
    f, x = matern_function(4, 2, 0.5, 1.0, seed=5), np.random.default_rng(0).standard_normal((300, 4))
    np.testing.assert_array_equal(f(x[first:last]), f(x)[first:last])


def test_it_is_fixed_by_its_seed_and_survives_pickling():
    x = np.random.default_rng(0).random((5, 2))
    f = matern_function(2, 2, 1, 1, seed=0)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(f))(x), matern_function(2, 2, 1, 1, seed=0)(x))
    assert (f(x) != matern_function(2, 2, 1, 1, seed=1)(x)).all()


def test_the_bounds_are_attained_by_one_wave():
    amplitudes = np.zeros((4, 2, 2))
    amplitudes[0] = 3 * np.eye(2)
    f = MaternFunction(np.tile([3.0, 4.0], (4, 1)), amplitudes)  # goes round a circle of radius 3
    assert (f.sup, f.lipschitz) == pytest.approx((3, 15))


@given(st.integers(1, 4), st.integers(1, 4), st.sampled_from([0.5, 2, math.inf]), st.integers(0, 99))
def test_the_bounds_hold_when_waves_line_up(d_in, d_out, nu, seed):
    drawn = matern_function(d_in, d_out, nu, 1.0, seed)
    # Every cosine peaks at 0, and every sine rises along the first axis: nearly the worst case.
    f = MaternFunction(np.abs(drawn.frequencies), np.abs(drawn.amplitudes))
    assert f.sup / 2 < np.linalg.norm(f(np.zeros((1, d_in)))) <= f.sup
    assert f.lipschitz / 3 < np.linalg.norm(f.amplitudes[:, 1].T @ f.frequencies, 2) <= f.lipschitz


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ((3, 1, 0, 1, 0), "nu must be positive"),
        ((3, 1, -1.5, 1, 0), "nu must be positive"),
        ((3, 1, math.nan, 1, 0), "nu must be positive"),
        ((3, 1, "2", 1, 0), "nu must be positive"),
        ((0, 1, 1, 1, 0), "d_in"),
        ((3, 1.5, 1, 1, 0), "d_out"),
        ((3, 1, 1, 0, 0), "length_scale"),
        ((3, 1, 1, math.inf, 0), "length_scale"),
        ((3, 1, 1, 1, -1), "seed"),
    ],
)
def test_bad_arguments_are_refused(arguments, word):
    with pytest.raises(InputError, match=word):
        matern_function(*arguments)


@pytest.mark.parametrize("points", [[1, 2], [[1, 2, 3]], [[1, math.nan]], [["a", "b"]], [[1, 2], [3]], [[1j, 0]]])
def test_bad_points_are_refused(points):
    with pytest.raises(InputError, match="points must"):
        matern_function(2, 1, 1, 1, 0)(points)
