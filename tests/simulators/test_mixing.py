"""Each mixing bound against the total variation of its chain, discretised here with SciPy."""

import numpy as np
import pytest
from scipy import special, stats

import markovgen as mg
from simulators import PROCESSES, mixing_of
from simulators.mixing.base import StatedMixing

CELLS = 250
EDGES = np.linspace(0, 1, CELLS + 1)
MIDDLES = (EDGES[1:] + EDGES[:-1]) / 2
LAGS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512], dtype=float)
GRID_ERROR = 0.01  # relative, of the discretised operator


def folded(centres, sigma):
    images = [sign * centres[:, None] + shift for sign in (1, -1) for shift in range(-8, 9, 2)]
    return sum(np.diff(stats.norm.cdf(EDGES, image, sigma)) for image in images)


def tanh_step(a, sigma):
    with np.errstate(divide="ignore"):
        return np.diff(stats.norm.cdf(np.arctanh(2 * EDGES - 1), a * (2 * MIDDLES[:, None] - 1), sigma))


def gibbs_step(n, a, b):
    k = np.arange(n + 1)
    return stats.binom.pmf(k, n, MIDDLES[:, None]) @ np.diff(stats.beta.cdf(EDGES, a + k[:, None], b + n - k[:, None]))


def well(sigma, barrier):
    return folded(MIDDLES + np.pi * barrier * sigma**2 * np.sin(4 * np.pi * MIDDLES), sigma)


TRAP = [[0.98, 0.02, 0], [0.3, 0.3, 0.4], [0.001, 0, 0.999]]
CYCLE = [[0.02, 0.98, 0], [0, 0.02, 0.98], [0.98, 0, 0.02]]
CHAINS = {
    "sin-bm": ({"sigma": 0.5}, lambda: folded(MIDDLES, 0.5 / np.pi)),  # in the angle, of which X is a function
    "reflected-bm": ({"sigma": 0.1}, lambda: folded(MIDDLES, 0.1)),
    "tanh-ar": ({}, lambda: tanh_step(0.8, 0.5)),
    "tanh-ar, negative": ({"a": -1.2, "sigma": 1.0}, lambda: tanh_step(-1.2, 1.0)),
    "gibbs-beta": ({}, lambda: gibbs_step(10, 2, 2)),
    "gibbs-beta, skew": ({"n": 30, "a": 1.0, "b": 6.0}, lambda: gibbs_step(30, 1, 6)),
    "double-well": ({}, lambda: well(0.1, 2.0)),
    "double-well, deep": ({"sigma": 0.06, "barrier": 4.0}, lambda: well(0.06, 4.0)),
    "finite, trap": ({"matrix": TRAP}, lambda: np.array(TRAP)),
    "finite, cycle": ({"matrix": CYCLE}, lambda: np.array(CYCLE)),
}


def exact(matrix):
    """The total variation and the separation from the worst state, at each lag."""
    limit = np.linalg.matrix_power(matrix, 2**20)[0]
    limit /= limit.sum()
    held = limit > 1e-9
    powers = [np.linalg.matrix_power(matrix, int(lag)) for lag in LAGS]
    variation = [np.abs(power - limit).sum(1).max() / 2 for power in powers]
    separation = [1 - (power[:, held] / limit[held]).min() for power in powers]
    return np.array(variation), np.array(separation)


@pytest.mark.parametrize("case", CHAINS)
def test_a_bound_is_above_the_total_variation_and_near_it(case):
    parameters, matrix = CHAINS[case]
    mixing = mixing_of(mg.process(case.partition(",")[0], **parameters))
    variation, separation = exact(matrix())
    bound = mixing.total_variation(LAGS)
    assert mixing.kind == "proved"
    assert (bound >= (1 - GRID_ERROR) * variation - 1e-11).all()
    assert (mixing.separation(LAGS) >= (1 - GRID_ERROR) * separation - 1e-9).all()
    # What a certificate pays for is the lag, so that is where the bound must be near the truth.
    assert (bound[3 * LAGS[variation < 0.2][0] <= LAGS] < 0.2).all() if (variation < 0.2).any() else bound[-1] < 1
    assert (mixing.total_variation(LAGS + 1000) < variation).any(), "the comparison could not fail"


@pytest.mark.parametrize("name", ["sin-bm", "reflected-bm", "gibbs-beta", "double-well"])
def test_independent_coordinates_are_covered_together(name):
    parameters, matrix = CHAINS[name]
    step = matrix()
    limit = np.linalg.matrix_power(step, 2**20)[0]
    bound = mixing_of(mg.process(name, dim=2, **parameters)).total_variation(LAGS[:10])
    for lag, most in zip(LAGS[:10], bound, strict=True):
        corner = np.linalg.matrix_power(step, int(lag))[0]
        assert np.abs(np.outer(corner, corner) - np.outer(limit, limit)).sum() / 2 <= most + 1e-9


def test_coordinates_that_feed_each_other_are_covered():
    feedback = np.array([[0.6, 0.5], [-0.4, 0.3]])
    edges = np.r_[-np.inf, np.linspace(-3, 3, 39), np.inf]
    nodes = np.tanh(np.linspace(-3.08, 3.08, 40))
    means = np.stack(np.meshgrid(nodes, nodes, indexing="ij"), -1).reshape(-1, 2) @ feedback.T
    first, second = (np.diff(stats.norm.cdf(edges, means[:, [i]], 0.6)) for i in (0, 1))
    step = (first[:, :, None] * second[:, None]).reshape(len(means), -1)
    laws = [step[[0, 39, 820, 1599]]]
    for _ in range(60):
        laws.append(laws[-1] @ step)
    variation = np.array([np.abs(law - laws[-1][0]).sum(1).max() / 2 for law in laws[:12]])
    process = mg.process("tanh-ar", dim=2, a=1.0, sigma=0.6, matrix=feedback)
    assert (variation <= mixing_of(process).total_variation(np.arange(1.0, 13))).all()


@pytest.mark.parametrize(("a", "z"), [(0.7, 0.0), (0.7, 3.0), (-0.95, -5.0)])
def test_the_gaussian_bound_covers_the_states_that_it_is_given(a, z):
    mixing = mixing_of(mg.process("copula-ar", a=a))
    bound = mixing.given(special.ndtr([[0.0], [z]])).total_variation(LAGS[:8])
    y = np.linspace(-12, 12, 48001)
    for lag, most in zip(LAGS[:8], bound, strict=True):
        law = stats.norm.pdf(y, a**lag * z, np.sqrt(1 - a ** (2 * lag)))
        variation = np.abs(law - stats.norm.pdf(y)).sum() * (y[1] - y[0]) / 2
        assert most / 2.5 <= variation <= most
    assert (mixing.total_variation(LAGS) == 1).all(), "no bound holds from every state"


def test_the_likely_radius_is_exceeded_on_at_most_its_share_of_paths():
    process = mg.process("copula-ar", dim=3, a=0.2)
    radii = np.linalg.norm(special.ndtri(process.simulate(20, 4000)), axis=2).max(1)
    radius = mixing_of(process).likely(20, 0.05).radius
    assert stats.binomtest(int((radii > radius).sum()), 4000, 0.05, alternative="greater").pvalue > 1e-4
    assert stats.binomtest(int((radii > 0.9 * radius).sum()), 4000, 0.05, alternative="greater").pvalue < 1e-4


@pytest.mark.parametrize("name", PROCESSES)
def test_every_valid_process_has_a_proved_bound_in_any_dimension_and_no_control_has_one(name):
    process = mg.process(name) if name == "tokens" else mg.process(name, dim=64)
    mixing = mixing_of(process)
    if process.breaks:
        assert (mixing.kind, mixing.total_variation(LAGS).min()) == ("assumed", 1)
        return
    bound = mixing.likely(10**7, 1e-4).total_variation(np.array([1, 1e3, 1e15]))
    assert mixing.kind == "proved"
    assert 0 <= bound.min() <= bound[1:].max() < 0.01
    assert bound[0] <= 1


def test_a_subclass_only_assumes_its_parents_bound():
    class Mine(type(mg.process("copula-ar"))):
        pass

    assert mixing_of(Mine()).likely(10, 0.01).kind == "assumed"
    assert mixing_of(Mine()).likely(10, 0.01).delta == 0.01


@pytest.mark.parametrize("function", [lambda k: -0.1, lambda k: np.nan, lambda k: None, lambda: 0, lambda k: [0.1]])
def test_a_stated_function_that_gives_no_bound_is_refused(function):
    with pytest.raises(mg.InputError, match="the mixing function"):
        StatedMixing(function).total_variation(LAGS)
