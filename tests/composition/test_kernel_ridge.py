import math
from itertools import product

import numpy as np
import pytest
import torch
from sklearn.gaussian_process.kernels import Matern
from sklearn.kernel_ridge import KernelRidge

from markovgen.composition import kernel_ridge
from markovgen.composition.kernel_ridge import NUS, check_kernel_size, fit_kernel_ridge, matern, predict
from markovgen.composition.matern import matern_function
from simulators.errors import ComputationError, InputError

Z = np.random.default_rng(0).standard_normal((1300, 3))
Y = np.sin(Z[:, :2]) + Z[:, 2:] + 5


def fit(z, y, **settings):
    return fit_kernel_ridge(z, y, np.random.default_rng(0), **settings)


def error(record, z, y):
    return np.linalg.norm(predict(record, z) - y, axis=1).mean()


@pytest.mark.parametrize("nu", NUS)
def test_it_agrees_with_scikit_learn(nu):
    z, y, kernel = Z[:250], Y[:250], Matern(1.3, nu=nu)
    theirs = KernelRidge(alpha=1e-3, kernel="precomputed").fit(kernel(z), y - y.mean(0))
    ours = fit(z, y, nu=nu, length_scale=1.3, ridge=1e-3)
    np.testing.assert_allclose(predict(ours, Z[:600]), theirs.predict(kernel(Z[:600], z)) + y.mean(0), atol=1e-8)
    r = np.linspace(0, 9, 50)
    np.testing.assert_allclose(matern(torch.tensor(r), nu, torch).numpy(), matern(r, nu), rtol=1e-13)


@pytest.mark.parametrize(("nu", "noise"), [(0.5, 0), (2.5, 0), (math.inf, 0.3)])
def test_tuning_nearly_matches_the_best_of_a_grid_chosen_on_the_test_set(nu, noise):
    clean = matern_function(3, 8, nu, 2.0, seed=1)(Z)
    y = (clean + noise * np.random.default_rng(1).standard_normal(clean.shape))[:300]
    best = min(
        error(fit(Z[:300], y, nu=each, length_scale=scale, ridge=ridge), Z[300:], clean[300:])
        for each, scale, ridge in product((0.5, 2.5, math.inf), (1, 2, 4), (1e-6, 1e-3, 0.09))
    )
    assert error(fit(Z[:300], y), Z[300:], clean[300:]) < 1.1 * best


def test_given_settings_are_kept_and_the_last_fit_uses_every_point():
    for name, value in {"nu": 1.5, "length_scale": 0.77, "ridge": 0.123}.items():
        record = fit(Z[:60], Y[:60], **{name: value})
        assert (getattr(record, name), len(record.centres)) == (value, 60)


def test_tuning_never_fits_the_last_fifth_and_grows_to_the_rest(monkeypatch):
    seen, real = [], kernel_ridge._fit
    monkeypatch.setattr(kernel_ridge, "_fit", lambda z, *rest: seen.append(z[:, 0]) or real(z, *rest))
    fit(np.arange(800.0)[:, None], Y[:800], nu=0.5)
    assert max(times.max() for times in seen[:-1]) == 639
    assert sorted({len(times) for times in seen}) == [213, 640, 800]


def test_repeated_points_and_constant_data_are_fitted():
    z, y = np.tile(Z[:2], (40, 1)), np.tile(Y[:2], (40, 1))  # the path of a chain with two states
    assert error(fit(z, y), z, y) < 1e-6
    assert error(fit(np.zeros((9, 1)), np.full((9, 1), 0.1)), np.ones((1, 1)), 0.1) < 1e-9


def test_a_singular_matrix_never_becomes_a_number():
    with pytest.raises(ComputationError, match="raise the ridge"):
        fit(np.zeros((3, 1)), Y[:3], nu=0.5, length_scale=1, ridge=0)
    with pytest.raises(ComputationError, match="raise the ridge"):  # this one factorises, into rounding errors
        fit([[0], [1.5e-8], [1]], Y[:3], nu=math.inf, length_scale=1, ridge=0)


def test_a_matrix_too_large_is_refused_before_any_work(monkeypatch):
    with pytest.raises(InputError, match=r"80,000,000\.0 GB.*use at most"):
        check_kernel_size(10**8)
    monkeypatch.setattr(kernel_ridge, "_memory", lambda: 16 * 100**2)
    monkeypatch.setattr(kernel_ridge, "_fit", pytest.fail)
    check_kernel_size(100)
    with pytest.raises(InputError, match="at most 100 points"):
        fit(Z[:101], Y[:101])


@pytest.mark.parametrize(
    ("z", "y", "settings", "words"),
    [
        (Z[:9], Y[:8], {}, "one row for each"),
        (Z[:9], Y[:9, 0], {}, "y must have shape"),
        (Z[:9] * math.nan, Y[:9], {}, "z must be finite"),
        (Z[:1], Y[:1], {}, "at least 2 points"),
        (Z[:9], Y[:9], {"nu": 2}, "one of 0.5, 1.5"),
        (Z[:9], Y[:9], {"length_scale": 0}, "length scale"),
        (Z[:9], Y[:9], {"ridge": -1}, "ridge"),
    ],
)
def test_bad_input_is_refused(z, y, settings, words):
    with pytest.raises(InputError, match=words):
        fit(z, y, **settings)
