import json
import math
import pickle

import numpy as np
import pytest
from scipy import stats

from markovgen.composition import composed
from markovgen.composition.composed import centred, composed_target, symmetric_target
from markovgen.composition.symmetries import GROUPS
from simulators.errors import InputError

POINTS = np.random.default_rng(0).random((3000, 6))
TARGETS = {
    "deep": composed_target(6, 0, dims=(4, 2, 3), nu=(8, math.inf, 1)),
    "single": composed_target(6, 0, dims=2, nu=3),
    **{group: symmetric_target(6, 0, group, dims=(2, 3)) for group in GROUPS},
}


def jacobians(function, z, step=1e-6):
    return np.stack([(function(z + move) - function(z - move)) / (2 * step) for move in step * np.eye(6)], axis=2)


def test_the_defaults_are_the_papers():
    f = composed_target(15, 0)
    assert (f.dims, f.nu, f.outputs) == ((15, 3, 20), (8, 8), 20)
    assert f.parameters == {"dims": [3, 20], "nu": [8, 8], "length_scale": [math.sqrt(15), math.sqrt(3)]}
    assert f == composed_target(15, 0, dims=[(15, 3), (3, 20)], nu=(8, 8))
    assert "15 → 3 → 20" in f.formula
    assert f.act(np.zeros((1, 15)), np.random.default_rng(0)) is None


def test_nothing_is_drawn_until_it_is_needed(monkeypatch):
    monkeypatch.setattr(composed, "draw", pytest.fail)
    assert len(pickle.dumps(composed_target(15, 123))) < 500


@pytest.mark.parametrize("name", TARGETS)
def test_parameters_make_the_same_function_again(name):
    f = TARGETS[name]
    make = symmetric_target if name in GROUPS else composed_target
    parameters = json.loads(json.dumps(f.parameters, allow_nan=False))
    before = f(POINTS[:5])
    composed._layers.cache_clear()
    np.testing.assert_array_equal(make(6, 0, **parameters)(POINTS[:5]), before)
    assert len(f.nu) == len(f.dims) - 1


def test_seeds_differ():
    assert (composed_target(6, 1, dims=2, nu=3)(POINTS[:5]) != TARGETS["single"](POINTS[:5])).all()


@pytest.mark.parametrize("name", TARGETS)
def test_middle_layers_are_standardised_and_the_output_is_centred(name):
    z = centred(POINTS)
    for layer, mean in composed._layers(TARGETS[name]):
        np.testing.assert_allclose(z.std(0), 1, atol=0.08)
        z = layer(z) - mean
        assert np.abs(z.mean(0) / z.std(0)).max() < 0.11  # 4.5 standard errors of the two samples


@pytest.mark.parametrize("name", TARGETS)
def test_the_bounds_lie_above_what_sampling_attains(name):
    f = TARGETS[name]
    slopes = np.linalg.norm(jacobians(f, POINTS[:100]), 2, axis=(1, 2)) / math.sqrt(12)
    assert 0 < slopes.max() < f.lipschitz < math.inf
    assert f.sup / 100 < np.linalg.norm(f(POINTS), axis=1).max() < f.sup


@pytest.mark.parametrize("group", GROUPS)
def test_the_invariants_lipschitz_bound_is_nearly_attained_at_a_corner(group):
    invariants, _ = composed._layers(TARGETS[group])[0]
    z = centred(np.vstack([np.ones(6), POINTS[:200]]))
    slopes = np.linalg.norm(jacobians(invariants, z), 2, axis=(1, 2))
    assert slopes.max() == pytest.approx(invariants.lipschitz, rel=1e-6)


@pytest.mark.parametrize("group", GROUPS)
def test_the_group_keeps_the_function_the_cube_and_the_uniform_law(group):
    f = TARGETS[group]
    moved = f.act(POINTS, np.random.default_rng(1))
    np.testing.assert_allclose(f(moved), f(POINTS), atol=1e-9)
    assert min(stats.kstest(column, "uniform").pvalue for column in moved.T) > 1e-4 / 18
    other = TARGETS["single"]
    assert (other(moved) - other(POINTS)).std() > 0.5 * other(POINTS).std()
    corners = np.array([[0.0] * 6, [1.0] * 6, [0.5] * 6])
    np.testing.assert_allclose(f(f.act(corners, np.random.default_rng(1))), f(corners), atol=1e-9)


def test_a_rotation_is_more_than_a_signed_permutation():
    moved = TARGETS["rotation"].act(POINTS, np.random.default_rng(1))
    before, after = (np.sort(np.abs(x - 0.5), axis=1) for x in (POINTS, moved))
    assert np.median(np.abs(before - after).max(1)) > 0.02


@pytest.mark.parametrize(
    ("make", "keywords", "words"),
    [
        (composed_target, {"dims": [(15, 3), (4, 20)]}, "do not chain: layer 2 takes 4 inputs but is given 3"),
        (composed_target, {"dims": [(14, 3)]}, "do not chain: layer 1"),
        (composed_target, {"dims": [(15, 3, 2)]}, "each entry of dims"),
        (composed_target, {"dims": ()}, "number of layers"),
        (composed_target, {"dims": (3, 0)}, "each of dims"),
        (composed_target, {"dims": "3,20"}, "each of dims"),
        (composed_target, {"nu": (1, 2, 3)}, "nu has 3 values, but dims gives 2 Matérn layers"),
        (composed_target, {"nu": (1, 0)}, "nu must be positive"),
        (composed_target, {"length_scale": (1, 2, 3)}, "length_scale has 3 values"),
        (composed_target, {"length_scale": -1}, "length_scale"),
        (symmetric_target, {"group": "rotations"}, "did you mean 'rotation'"),
        (symmetric_target, {"dims": (15, 2)}, "fewer than the 15 inputs"),
        (symmetric_target, {"dims": (3,)}, "number of invariants"),
        (symmetric_target, {"inputs": 1}, "at least 2 inputs"),
    ],
)
def test_bad_settings_are_refused(make, keywords, words):
    with pytest.raises(InputError, match=words):
        make(**{"inputs": 15, "seed": 0, **keywords})


def test_the_group_acts_only_on_the_cube():
    with pytest.raises(InputError, match="unit cube"):
        TARGETS["rotation"].act(POINTS + 1, np.random.default_rng(0))
