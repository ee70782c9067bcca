"""The laws at time t, against simulated paths, SciPy and brute force."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from scipy.special import ndtr

import markovgen as mg
from markovgen.distances.line import w1_between_laws

LEVEL = 1e-4 / 500  # shared among the comparisons of this file
ERRORS = 5.5
TWIST = [[0.6, -0.5], [0.3, 0.4]]
SMOOTH = [
    ("reflected-bm", {"start": 0.1}),
    ("reflected-bm", {"start": 0.97, "sigma": 0.04}),
    ("double-well", {"start": 0.45}),
    ("tanh-ar", {"start": 0.05}),
    ("copula-ar", {"start": 0.1, "a": -0.8}),
    ("gibbs-beta", {"start": 0.9, "a": 0.7, "b": 3}),
    ("iid", {"a": 2, "b": 5}),
    ("sigmoid-bm", {"start": 0.2}),
    ("fgn", {"start": 0.1}),
]
CASES = [
    *[(name, parameters, 3) for name, parameters in SMOOTH],
    ("finite", {"dim": 2, "start": 1}, 2),
    ("tanh-ar", {"dim": 2, "matrix": TWIST, "start": [0, 1]}, 1),
    ("tanh-ar", {"dim": 3, "start": [0, 1, 0.3]}, 2),
    ("gibbs-beta", {"dim": 2, "start": [0, 1]}, 2),
    ("copula-ar", {"dim": 2, "start": [0.1, 0.8]}, 2),
]


def features(points):
    """Every first and second moment."""
    rows, columns = np.triu_indices(points.shape[1])
    return np.hstack([points, (points[:, rows] - 0.5) * (points[:, columns] - 0.5)])


def agree(law, points):
    """Whether the sample, the rule and the marginals of a law all fit these independent points."""
    seen = features(points)
    allowed = ERRORS * seen.std(axis=0) / math.sqrt(len(points)) + 1e-9
    drawn = features(law.sample(10 * len(points), np.random.default_rng(1)))
    verdicts = [(np.abs(drawn.mean(axis=0) - seen.mean(axis=0)) < 1.05 * allowed).all()]
    if law.random_dim <= 4 and (rule := law.quadrature(32 if law.random_dim < 4 else 16)):
        verdicts.append((np.abs(rule.weights @ features(rule.points) - seen.mean(axis=0)) < allowed).all())
    if lines := law.marginals():
        x, band = np.linspace(0.013, 0.987, 50), math.sqrt(math.log(2 / LEVEL) / (2 * len(points)))
        gaps = [(column[:, None] <= x).mean(axis=0) - line.cdf(x) for column, line in zip(points.T, lines, strict=True)]
        verdicts.append(np.abs(gaps).max() < band)
    assert len(verdicts) > 1 or law.dim > 4
    return verdicts


@pytest.mark.parametrize(("name", "parameters", "window"), CASES)
def test_the_law_at_t_is_that_of_the_paths(name, parameters, window):
    process = mg.process(name, **parameters)
    paths = process.simulate(window + 2, 3000)
    first, later = (paths[:, skip : skip + window].reshape(len(paths), -1) for skip in (0, 2))
    assert all(agree(process.law(window, window), first))
    assert all(agree(process.law(window + 2, window), later))
    if name != "iid":
        assert not any(agree(process.law(window + 2, window), first))


@pytest.mark.parametrize(("name", "parameters", "window"), [c for c in CASES if c[0] not in ("sigmoid-bm", "fgn")])
def test_the_stationary_law_is_that_of_a_long_path(name, parameters, window):
    process = mg.process(name, **parameters)
    stride = window + math.ceil(6 / (1 - process.kappa))
    points = process.simulate(2000 * stride).reshape(2000, stride, -1)[:, -window:].reshape(2000, -1)
    assert all(agree(process.law(math.inf, window), points))
    assert process.law(10**15, window) == process.started_at(process.worst_start()).law(math.inf, window)


@pytest.mark.parametrize(("name", "parameters"), SMOOTH)
@pytest.mark.parametrize("t", [1, 3, math.inf])
def test_a_marginal_and_the_rule_agree_with_the_distribution_function(name, parameters, t):
    law = mg.process(name, **parameters).law(t)
    (line,), x = law.marginals(), np.array([0.0, 0.03, 0.5, 0.93, 1.0])
    under = [integrate.tanhsinh(line.cdf, 0, end, atol=1e-10, minlevel=6, maxlevel=11).integral for end in x]
    np.testing.assert_allclose(line.partial_mean(x), x * line.cdf(x) - under, atol=1e-8)
    levels = np.linspace(0, 1, 41)
    np.testing.assert_allclose(line.cdf(line.quantile(levels)), levels, atol=1e-6)

    # E f(X) = f(1) − ∫ f′ F, and f = sin 9x has a slope of 9
    exact = math.sin(9) - integrate.tanhsinh(lambda x: 9 * np.cos(9 * x) * line.cdf(x), 0, 1, minlevel=8).integral
    coarse, fine = (abs(r.weights @ np.sin(9 * r.points[:, 0]) - exact) for r in map(law.quadrature, (3, 256)))
    assert fine < 1e-9 + 9 * law.error < coarse


@pytest.mark.parametrize(
    ("name", "parameters", "t", "known"),
    [
        ("reflected-bm", {}, math.inf, stats.uniform()),
        ("reflected-bm", {"sigma": 0.01, "start": 0}, 4, stats.halfnorm(scale=0.02)),
        ("copula-ar", {}, math.inf, stats.uniform()),
        ("gibbs-beta", {"a": 0.5, "b": 3}, math.inf, stats.beta(0.5, 3)),
        ("gibbs-beta", {"a": 0.5, "b": 3, "start": 1}, 1, stats.beta(10.5, 3)),
        ("gibbs-beta", {"a": 0.5, "b": 3, "start": 1}, 100, stats.beta(0.5, 3)),
    ],
)
def test_closed_forms(name, parameters, t, known):
    x = np.linspace(0, 1, 101)
    np.testing.assert_allclose(mg.process(name, **parameters).law(t).marginals()[0].cdf(x), known.cdf(x), atol=1e-11)


@pytest.mark.parametrize("name", ["double-well", "tanh-ar"])
@pytest.mark.parametrize("t", [2, 9, math.inf])
def test_a_transfer_operator_is_within_its_error_of_another_discretisation(name, t):
    if name == "double-well":
        y, weights = np.polynomial.legendre.leggauss(150)
        y, weights, sigma, start = (y + 1) / 2, weights / 2, 0.1, 0.1

        def images(y):
            centres = np.atleast_1d(y + 0.02 * np.pi * np.sin(4 * np.pi * y))[:, None]
            return centres, -centres, 2 - centres

        at, low = np.linspace(0, 1, 1001), 0.0
    else:
        y, weights = (6 * part for part in np.polynomial.legendre.leggauss(150))
        sigma, start = 0.5, np.arctanh(-0.8)

        def images(y):
            return (0.8 * np.tanh(np.atleast_1d(y))[:, None],)

        at, low = np.arctanh(np.linspace(-1, 1, 1001)[1:-1]), -np.inf

    def step(origins):
        return sum(stats.norm.pdf(y, centre, sigma) for centre in images(origins)) * weights

    mass = step(start)[0] @ np.linalg.matrix_power(step(y), min(t, 2000) - 2)
    cdf = mass @ sum(ndtr((at - c) / sigma) - ndtr((low - c) / sigma) for c in images(y)) / mass.sum()
    law = mg.process(name, start=0.1).law(t)
    x = at if name == "double-well" else (np.tanh(at) + 1) / 2
    assert np.abs(law.marginals()[0].cdf(x) - cdf).mean() <= law.error + 1e-14
    assert 0 < law.error < 1e-6


def test_uncoupled_tanh_coordinates_have_the_law_of_one():
    pair, one = mg.process("tanh-ar", dim=2, matrix=np.eye(2), start=[0, 0.7]).law(5), mg.process("tanh-ar", start=0.7)
    assert w1_between_laws(pair.marginals()[1], one.law(5).marginals()[0]) <= pair.error


@given(
    st.sampled_from(["reflected-bm", "copula-ar", "gibbs-beta", "double-well"]),
    st.floats(1e-9, 1 - 1e-9),
    st.floats(0, 1),
    st.sampled_from([1, 2, 7, 10**4, 10**15]),
)
def test_any_law_is_a_probability_law(name, start, level, t):
    parameters = {
        "reflected-bm": {"sigma": 10 ** (4 * level - 3)},
        "copula-ar": {"a": 1.999998 * (level - 0.5)},
        "gibbs-beta": {"n": 1 + int(199 * level), "a": 0.25 + 29.75 * level, "b": 0.25},
        "double-well": {"sigma": 0.03 + 0.47 * level, "barrier": min(0.025 / (0.03 + 0.47 * level) ** 2, 10)},
    }[name]
    law = mg.process(name, start=start, **parameters).law(t)
    (line,), rule = law.marginals(), law.quadrature(256)
    levels = line.cdf(np.linspace(0, 1, 200))
    np.testing.assert_allclose([levels[0], levels[-1], rule.weights.sum()], [0, 1, 1], atol=1e-9)
    assert np.diff(levels).min() > -1e-9
    assert rule.weights.min() >= 0
    assert rule.weights @ rule.points[:, 0] == pytest.approx(line.partial_mean(np.ones(1))[0], abs=1e-8)


@pytest.mark.parametrize("name", ["reflected-bm", "tanh-ar", "copula-ar", "gibbs-beta", "double-well", "finite"])
def test_the_conditional_law_is_that_of_what_follows(name):
    process = mg.process(name)
    paths = process.simulate(6, 300)
    laws = [process.conditional_law(path[:5], 1, 2) for path in paths]
    assert [law.observed[0] for law in laws] == paths[:, 4, 0].tolist()
    means = np.array([law.marginals()[1].partial_mean(np.ones(1))[0] for law in laws])
    scores = (paths[:, 5, 0] - means) * (means - means.mean())
    assert abs(scores.mean()) < ERRORS * scores.std() / math.sqrt(300)
    assert np.corrcoef(means, paths[:, 5, 0])[0, 1] > 0.4


@pytest.mark.parametrize("name", ["reflected-bm", "tanh-ar", "copula-ar", "gibbs-beta", "double-well", "finite", "iid"])
def test_a_chain_can_go_on_from_the_outermost_points_of_a_rule(name):
    process = mg.process(name)
    points = process.law().quadrature(128).points
    for state in (points.min(axis=0), points.max(axis=0)):
        assert process.conditional_law(state[None], 0).observed == tuple(state)


def test_a_copula_path_near_a_face_can_be_continued():
    process = mg.process("copula-ar", dim=2, a=0.999).started_at(np.array([1e-300, 1 - 2**-53]))
    for path in process.simulate(30, 20):
        assert process.conditional_law(path, 1).marginals()[1].mean > 7


@pytest.mark.parametrize("name", ["sigmoid-bm", "fgn"])
def test_no_conditional_law_is_given_where_the_last_state_is_not_enough(name):
    process = mg.process(name)
    assert not process.markov
    with pytest.raises(mg.InputError, match="marginal"):
        process.conditional_law(process.simulate(3)[0], 1)


def test_a_finite_chain_has_its_matrix_powers_and_left_eigenvector():
    matrix = np.array([[0.9, 0.1], [0.2, 0.8]])
    process = mg.process("finite", matrix=matrix, points=[0.75, 0.25], start=1)
    np.testing.assert_allclose(process.law(13).atoms().weights, np.linalg.matrix_power(matrix, 13)[1], rtol=1e-13)
    pairs = process.law(math.inf, 2).atoms()
    assert pairs.points.tolist() == [[0.75, 0.75], [0.75, 0.25], [0.25, 0.75], [0.25, 0.25]]
    np.testing.assert_allclose(pairs.weights, [0.6, 0.2 / 3, 0.2 / 3, 0.8 / 3], rtol=1e-13)
    assert process.law(math.inf, 30).quadrature(8) is None


@pytest.mark.parametrize("past", [[[math.nan], [0.5]], [[7.0], [0.5]], [[0.5], [0.1, 0.2]]])
def test_a_past_that_cannot_give_the_future_is_refused(past):
    with pytest.raises(mg.InputError):
        mg.process("copula-ar").conditional_law(past, 1, window=2)
