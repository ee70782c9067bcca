"""The test of a stated order against the next one."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import markovgen as mg
from markovgen.certificates.unknown_chain.order import LEVEL, likelihood_p_value, order_p_value, shuffle_p_value
from markovgen.certificates.unknown_chain.shuffles import shuffle
from simulators.contexts import contexts_along, count_moves


def paths(n, count, **parameters):
    return mg.process("tokens", **parameters).simulate(n, count).argmax(axis=2)


def strings_in(text, length):
    return Counter(text[first : first + length] for first in range(len(text) - length + 1))


@pytest.mark.parametrize(("text", "symbols", "order"), [("0120021", 3, 1), ("00101100011", 2, 2), ("01120", 3, 0)])
def test_a_shuffle_is_uniform_on_the_sequences_with_the_same_start_and_moves(text, symbols, order):
    everything = (text[:order] + "".join(rest) for rest in itertools.product("012"[:symbols], repeat=len(text) - order))
    alike = [other for other in everything if strings_in(other, order + 1) == strings_in(text, order + 1)]
    codes = np.array(list(map(int, text)))
    contexts = contexts_along(np.r_[codes, 0], symbols, order)
    exits = codes[order:][np.argsort(contexts[:-1], kind="stable")].astype(np.uint8)
    ends = np.r_[0, np.cumsum(np.bincount(contexts[:-1], minlength=symbols**order))]
    moves = np.empty(len(exits), np.intp)
    rng = np.random.default_rng(0)
    drawn = Counter()
    for _ in range(4000):
        shuffle(moves, exits, ends, contexts[0], contexts[-1], symbols, rng)
        drawn[text[:order] + "".join(map(str, moves % symbols))] += 1
    assert len(alike) > 4
    assert sorted(drawn) == alike
    assert stats.chisquare(list(drawn.values())).pvalue > 1e-4


def chi_square_p_value(codes, symbols, order):
    """The usual likelihood-ratio test, which needs large counts."""
    longer = count_moves(codes, symbols, order + 1).reshape(symbols, -1, symbols)
    totals = np.maximum(longer.sum(axis=(0, 2), keepdims=True), 1)
    expected = longer.sum(axis=0) * longer.sum(axis=2, keepdims=True) / totals
    statistic = 2 * (longer[longer > 0] * np.log(longer[longer > 0] / expected[longer > 0])).sum()
    return stats.chi2.sf(statistic, symbols**order * (symbols - 1) ** 2)


def test_the_level_holds_on_sparse_counts_where_that_of_the_usual_test_does_not():
    sample = paths(600, 600, symbols=4, order=2, concentration=30)

    def is_too_often(p_value, alternative="greater"):
        rejections = sum(p_value(codes, 4, 2) <= 0.1 for codes in sample)
        return stats.binomtest(rejections, len(sample), 0.1, alternative).pvalue < 1e-4

    assert not is_too_often(shuffle_p_value, "two-sided")
    assert not is_too_often(likelihood_p_value)
    assert is_too_often(chi_square_p_value)


def test_a_faint_dependence_is_found_by_the_shuffles_and_a_clear_one_without_them():
    faint = paths(4000, 1, symbols=4, order=2, concentration=30)[0]
    assert likelihood_p_value(faint, 4, 1) > LEVEL
    assert order_p_value(faint, 4, 1) <= LEVEL < order_p_value(faint, 4, 2)
    assert order_p_value(paths(4000, 1)[0], 4, 1) < 1e-100
