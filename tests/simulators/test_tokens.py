"""The process `tokens`, against a chain that is written out string by string."""

import itertools
import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import markovgen as mg
from simulators import mixing_of
from simulators.mixing import overlaps
from simulators.mixing.overlaps import ContextMixing, bound_forgetting

SIZES = st.sampled_from([(2, 1), (3, 1), (2, 2), (3, 2), (2, 3)])


def square_matrix(rows):
    """The moves between contexts, from their spelling."""
    contexts, symbols = rows.shape
    strings = list(itertools.product(range(symbols), repeat=round(math.log(contexts, symbols))))
    matrix = np.zeros((contexts, contexts))
    for (origin, string), symbol in itertools.product(enumerate(strings), range(symbols)):
        matrix[origin, strings.index((*string[1:], symbol))] = rows[origin, symbol]
    return matrix


def largest_distance(matrix, steps):
    power = np.linalg.matrix_power(matrix, steps)
    return np.abs(power[:, None] - power).sum(axis=2).max() / 2


def futures(rows, past, steps):
    """The chance of each way in which a path of symbols may go on."""
    contexts, symbols = rows.shape
    chances = {tuple(past): 1.0}
    for _ in range(steps):
        chances = {
            (*path, symbol): chance * rows[int("".join(map(str, path)), symbols) % contexts, symbol]
            for path, chance in chances.items()
            for symbol in range(symbols)
        }
    return chances


def window_chances(paths, window):
    chances = {}
    for path, chance in paths.items():
        chances[path[-window:]] = chances.get(path[-window:], 0) + chance
    return chances


def listed_chances(law, symbols):
    atoms = law.atoms()
    strings = atoms.points.reshape(len(atoms.points), -1, symbols).argmax(axis=2)
    chances = {}
    for string, weight in zip(map(tuple, strings.tolist()), atoms.weights, strict=True):
        chances[string] = chances.get(string, 0) + weight
    return chances


def transition_p_value(path, rows):
    contexts, symbols = rows.shape
    counts = np.zeros(rows.shape)
    context = 0
    for symbol in path.argmax(axis=1).tolist():
        counts[context, symbol] += 1
        context = (context * symbols + symbol) % contexts
    expected = counts.sum(axis=1, keepdims=True) * rows
    return stats.chi2.sf(((counts - expected) ** 2 / expected).sum(), contexts * (symbols - 1))


@pytest.mark.parametrize(("symbols", "order"), [(3, 0), (5, 1), (4, 2), (2, 5)])
def test_each_symbol_follows_its_contexts_row(symbols, order):
    process = mg.process("tokens", symbols=symbols, order=order, concentration=3)
    path = process.simulate(50_000)[0]
    assert set(np.unique(path)) == {0, 1}
    assert (path.sum(axis=1) == 1).all()
    assert transition_p_value(path, process.matrix) > 1e-4
    assert transition_p_value(path, 0.8 * process.matrix + 0.2 * process.matrix[::-1, ::-1]) < 1e-4


def test_the_oldest_symbol_is_the_leading_digit():
    rows = np.array([[0.5, 0.5], [0, 1], [1, 0], [0.5, 0.5]])  # 01 goes on with 1, and 10 with 0
    process = mg.process("tokens", matrix=rows, start=1)
    text = "".join(map(str, process.simulate(2000)[0].argmax(axis=1)))
    assert text[0] == "1"
    assert {text[i : i + 3] for i in range(1998)} == {"000", "001", "011", "100", "110", "111"}
    with pytest.raises(mg.InputError, match="never makes the move to row 2"):
        process.check_path(np.eye(2)[[0, 1, 0]])


def test_drawn_rows_follow_the_dirichlet_law_and_their_own_seed():
    rows = mg.process("tokens", symbols=4, order=5, concentration=0.5, seed=3).matrix
    assert stats.kstest(rows[:, 0], stats.beta(0.5, 1.5).cdf).pvalue > 1e-4
    assert stats.kstest(rows[:, 0], stats.beta(1, 3).cdf).pvalue < 1e-4
    assert not np.array_equal(mg.process("tokens", seed=3).matrix, mg.process("tokens", seed=4).matrix)


def test_stay_makes_the_lazy_chain():
    process = mg.process("tokens", matrix=[[0.5, 0.5], [0.5, 0.5]], stay=0.9)
    lags = np.array([1.0, 7, 40])
    assert mixing_of(process).total_variation(lags) == pytest.approx(0.9**lags / 2)
    assert process.entropy_rate == pytest.approx(stats.entropy([0.95, 0.05]))
    assert (process.kappa, process.constants.coupling.value) == pytest.approx((0.9, 2))


@given(SIZES, st.integers(0, 1000), st.integers(1, 4), st.integers(0, 5))
def test_a_windows_law_is_the_sum_over_all_paths(size, seed, window, ahead):
    symbols, order = size
    process = mg.process("tokens", symbols=symbols, order=order, seed=seed, start=1)
    past = process.simulate(4, seed=seed)[0]
    t = max(window - 1 + min(ahead, 3), 1)
    pairs = [
        (process.conditional_law(past, ahead, window), futures(process.matrix, past.argmax(axis=1).tolist(), ahead)),
        (process.law(t, window), futures(process.matrix, [0] * (order - 1) + [1], t)),
    ]
    for law, paths in pairs:
        assert listed_chances(law, symbols) == pytest.approx(window_chances(paths, window))
    law = pairs[0][0]
    atoms = law.atoms()
    means = [1 - marginal.cdf(np.array([0.5]))[0] for marginal in law.marginals()]
    assert means == pytest.approx(atoms.weights @ atoms.points)


@pytest.mark.parametrize(("order", "window"), [(2, 1), (2, 3), (7, 2)])
def test_the_stationary_law_is_the_eigenvector_and_its_samples_follow_it(order, window):
    process = mg.process("tokens", symbols=2, order=order, concentration=3)
    values, vectors = np.linalg.eig(square_matrix(process.matrix).T)
    stationary = vectors[:, values.real.argmax()].real
    stationary /= stationary.sum()
    assert process.entropy_rate == pytest.approx(stationary @ stats.entropy(process.matrix, axis=1), rel=1e-12)
    strings = itertools.product(range(2), repeat=order)
    paths = {}
    for string, weight in zip(strings, stationary, strict=True):
        paths |= {path: weight * chance for path, chance in futures(process.matrix, string, window).items()}
    expected = window_chances(paths, window)
    law = process.law(window=window)
    assert listed_chances(law, 2) == pytest.approx(expected)
    drawn = law.sample(20_000, np.random.default_rng(0)).reshape(-1, window, 2).argmax(axis=2)
    counts = [(drawn == string).all(axis=1).sum() for string in expected]
    assert stats.chisquare(counts, 20_000 * np.array(list(expected.values()))).pvalue > 1e-4


@pytest.mark.parametrize("order", [1, 2, 3])
def test_both_mixing_bounds_cover_the_law_of_the_whole_future(order):
    process = mg.process("tokens", symbols=2, order=order, stay=0.3, seed=order)
    stationary = listed_chances(process.law(window=order + 1), 2)
    for lag in (1, 2, 5):
        distances = []
        for past in itertools.product(range(2), repeat=order):
            chances = window_chances(futures(process.matrix, past, lag + order), order + 1)
            distances.append(sum(abs(chances[string] - stationary[string]) for string in stationary) / 2)
        lags = np.array([float(lag)])
        assert mixing_of(process).total_variation(lags)[0] == pytest.approx(max(distances), abs=1e-9)
        by_overlaps = ContextMixing(process.chain.forgetting, order).total_variation(lags)[0]
        assert max(distances) <= by_overlaps <= 2 * max(distances) + 1e-9


@given(SIZES, st.integers(0, 1000), st.sampled_from([0, 0.9, 0.995]), st.floats(0, 0.5), st.booleans())
def test_lower_bounds_on_the_rows_bound_every_chain_above_them(size, seed, stay, lost, by_pairs):
    symbols, order = size
    rng = np.random.default_rng(seed)
    rows = mg.process("tokens", symbols=symbols, order=order, seed=seed, stay=stay).matrix
    lower = rows * (1 - lost * (1 - stay) * rng.random(rows.shape))
    lower[rng.random(len(rows)) < lost / 2] = 0
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(overlaps, "MOST_PAIRED", 256 if by_pairs else 0)
        forgetting = bound_forgetting(lower, 4096)
    steps = [0, 1, 2, 3, 5, 17, 64, 96, 100, 128, 200, 700, 5000]
    bounds = forgetting.after(np.array(steps, dtype=float))
    for _ in range(4):  # the worst chains put all that is unknown on one symbol
        extreme = (
            lower + (1 - lower.sum(axis=1, keepdims=True)) * np.eye(symbols)[rng.integers(symbols, size=len(rows))]
        )
        distances = [largest_distance(square_matrix(extreme), each) for each in steps]
        assert (distances <= bounds + 1e-12).all()


def test_the_bound_is_attained_by_the_slowest_chain_above_the_rows():
    forgetting = bound_forgetting(np.array([[0.9, 0.001], [0.002, 0.95]]), 10**6)
    steps = np.array([1.0, 50, 1000])
    assert forgetting.after(steps) == pytest.approx(0.997**steps)
    assert forgetting.steps_until(0.25) == math.ceil(math.log(0.25) / math.log(0.997))


def test_an_unknown_context_makes_the_bound_vacuous_only_if_it_could_be_a_trap():
    for context, could_be_a_trap in [(0b00, True), (0b01, False)]:
        lower = np.full((4, 2), 0.49)
        lower[context] = 0
        assert (bound_forgetting(lower, 10**6).steps_until(0.25) == math.inf) == could_be_a_trap


def test_a_large_chain_has_a_bound_near_its_true_mixing_time():
    process = mg.process("tokens", symbols=7, order=3)
    lag = mixing_of(process).mixing_time_within(1000)
    power = np.linalg.matrix_power(square_matrix(process.matrix), lag + 2)
    assert np.abs(power - process.chain.stationary).sum(axis=1).max() / 2 <= 0.25
    assert lag <= 5


@given(SIZES, st.integers(0, 1000), st.sampled_from([0, 0.99]))
def test_the_constants_bound_the_distance_between_two_copies(size, seed, stay):
    process = mg.process("tokens", symbols=size[0], order=size[1], seed=seed, stay=stay)
    matrix = square_matrix(process.matrix)
    for steps in (0, 1, 2, 3, 10, 95, 127, 1000):
        assert 2 * largest_distance(matrix, steps) <= process.constants.coupling.value * process.kappa**steps + 1e-12


def test_a_square_frame_is_matched_by_its_labels():
    frame = pd.DataFrame([[0.1, 0.9], [0.8, 0.2]], index=["sun", "rain"], columns=["rain", "sun"])
    assert mg.process("tokens", matrix=frame).matrix.tolist() == [[0.9, 0.1], [0.2, 0.8]]


@pytest.mark.parametrize(
    ("parameters", "words"),
    [
        ({"symbols": 4, "order": 7}, "over the limit of 4096; lower the order to 6"),
        ({"matrix": np.full((2**13, 2), 0.5)}, "over the limit of 4096"),
        ({"matrix": [[0.5, 0.4], [0.5, 0.5]]}, "row 0 of matrix sums to 0.9"),
        ({"matrix": np.full((3, 2), 0.5)}, "a power of 2"),
        ({"matrix": np.full((4, 2), 0.5), "order": 1}, "rows of order 2"),
        ({"matrix": np.full((4, 2), 0.5), "symbols": 4}, "must agree"),
        ({"matrix": np.full((4, 2), 0.5), "seed": 4}, "for drawing a matrix"),
        ({"matrix": pd.DataFrame(np.full((4, 2), 0.5), index=["aa", "ba", "ab", "bb"])}, "not sorted"),
        ({"matrix": [[1, 0], [0, 1]]}, "never reach each other"),
        ({"matrix": [[0, 1, 0], [0.5, 0, 0.5], [0, 1, 0]]}, "period 2"),
        ({"dim": 1}, "number of symbols"),
        ({"order": 0, "stay": 0.5}, "order of at least 1"),
        ({"start": 16}, "number of a context"),
    ],
)
def test_a_refusal_names_its_cause(parameters, words):
    with pytest.raises(mg.InputError, match=words):
        mg.process("tokens", **parameters)


def test_a_chain_that_almost_never_mixes_has_no_stationary_law():
    with pytest.raises(mg.InputError, match="does not mix within"):
        mg.process("tokens", matrix=[[1, 1e-300], [1e-300, 1]]).law()


def test_a_bound_on_the_distance_above_that_of_two_symbols_is_vacuous():
    bound = mg.distance_bound(mg.process("tokens"), 3000)
    assert 2 < bound.value < 4
    assert bound.vacuous
