"""A finite chain's certificate, which rests on the loss at its points alone."""

import math

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebval2d

import markovgen as mg
from markovgen.certificates.spectral.atoms import atom_windows
from markovgen.certificates.spectral.event import path_event, path_length

SMALL = {"process": "finite", "n": 2048, "replicas": 2, "distances": False}
TRANSFORMER = {"steps": 100, "adversaries": 0}


def test_the_series_takes_the_losses_at_the_nodes_of_the_possible_windows():
    process = mg.process("finite", matrix=[[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]], points=[0.9, 0.1, 0.4])
    windows = atom_windows(process, 2)
    assert windows.points.tolist() == [[0.1, 0.1], [0.1, 0.4], [0.4, 0.4], [0.4, 0.9], [0.9, 0.1], [0.9, 0.9]]
    values = np.random.default_rng(0).random(6)
    loss = windows.loss(values, 0.01)
    nodes = np.cos(math.pi * (np.argwhere(windows.possible) + 0.5) / 3)
    np.testing.assert_allclose(chebval2d(*nodes.T, loss.coefficients), values)
    assert loss.height == pytest.approx(np.ptp(values) + 0.02)
    assert windows.loss(np.r_[values[:5], math.inf], 0.0) is None


def test_two_states_have_the_variance_of_the_closed_form():
    leave, back, n = 0.1, 0.3, 10**10
    process = mg.process("finite", matrix=[[1 - leave, leave], [back, 1 - back]])
    share = leave / (leave + back)
    variance = share * (1 - share) * (2 - leave - back) / (leave + back)
    odds = math.log(2 / (0.05 * 0.75 * 0.4 * 0.1))
    loss = atom_windows(process, 1).loss(np.array([0.0, 1.0]), 0.0)
    bound = path_event(process, n).certify_norm(math.inf, at_atoms=loss)
    assert 0.9 < bound.value / math.sqrt(2 * variance * odds / n) < 1.001
    assert (bound.route, bound.kind) == ("spectral", "numerical")


def test_a_path_length_uses_the_atoms(enclosure_of):
    process = mg.process("finite")
    at_atoms = atom_windows(process, 1).loss(np.arange(5.0), 0.0)
    between_the_atoms = enclosure_of([0, 1], remainder=1e6)
    n = path_length(process, between_the_atoms, 0.1, at_atoms=at_atoms)
    shorter, enough = (path_event(process, each).certify(between_the_atoms, at_atoms).value for each in (n - 1, n))
    assert enough <= 0.1 < shorter


def test_too_many_windows_are_not_listed():
    process = mg.process("finite")
    assert atom_windows(process, 7) is not None
    assert atom_windows(process, 8) is None
    assert path_event(process, 100, window=8).atoms is None


@pytest.mark.parametrize(
    "settings",
    [
        TRANSFORMER | {"effort": 0, "dim": 5},
        pytest.param(TRANSFORMER, marks=pytest.mark.slow),
        pytest.param(TRANSFORMER | {"task": "forecast", "window": 2, "effort": 0}, marks=pytest.mark.slow),
        pytest.param({"model": "shallow", "steps": 100}, marks=pytest.mark.slow),
    ],
)
def test_a_run_is_not_vacuous_whatever_its_model_and_dimension(tmp_path, settings):
    for row in mg.run_job(out=tmp_path / "run", checks="gap", **SMALL, **settings).rows:
        assert (row["bound_route"], row["bound_kind"], row["vacuous"]) == ("spectral", "numerical", False)
        assert row["gap"] < row["bound"] < 0.5 * row["trivial_bound"]


def test_a_loss_that_is_all_rounding_is_not_bounded_below_its_noise(tmp_path):
    class Exact:
        """It knows the target, but its rounding depends on how many windows it is given at once."""

        def fit(self, x, y):
            return self

        def predict(self, x):
            return np.reshape(x, -1) ** 2 / 2 + 1e-16 * (len(x) % 7)

    for row in mg.run_job(out=tmp_path / "run", model=Exact(), target="square", checks="gap", **SMALL).rows:
        assert 0 < row["gap"] <= row["bound"]
