"""Test an order against the next one. The level is exact, however sparse the counts."""

import math

import numpy as np
from scipy.special import gammaln, xlogy

from simulators.contexts import Codes, contexts_along, count_moves
from simulators.streams import generator

LEVEL = 0.001
SHUFFLES = 1999  # so that the least p-value from them is half the level
ENOUGH_AS_LARGE = 3  # shuffles whose statistic reaches the sequence's own. Then the test stops
MOST_SHUFFLED = 2**19  # symbols
SCORE_UNIT = 2**20  # scores are whole numbers, so that equal tables of counts tie exactly


def order_p_value(codes: Codes, symbols: int, order: int) -> float:
    """For the claim that the symbols form a chain of this order. It is twice the smaller of two valid p-values."""
    if len(codes) < order + 3:
        return 1.0
    p_value = likelihood_p_value(codes, symbols, order)
    if 2 * p_value > LEVEL:
        p_value = min(p_value, shuffle_p_value(codes[:MOST_SHUFFLED], symbols, order))
    return min(2 * p_value, 1.0)


def likelihood_p_value(codes: Codes, symbols: int, order: int) -> float:
    """The largest likelihood at this order, over a mixture of those at the next. It settles a clear case at once."""
    longer = count_moves(codes, symbols, order + 1)
    shorter = longer.reshape(symbols, -1, symbols).sum(axis=0)
    log_largest = xlogy(shorter, shorter / np.maximum(shorter.sum(axis=1, keepdims=True), 1)).sum()
    of_entries = (gammaln(longer[longer > 0] + 0.5) - gammaln(0.5)).sum()
    of_rows = (gammaln(longer.sum(axis=1) + symbols / 2) - gammaln(symbols / 2)).sum()
    return math.exp(min(log_largest - (of_entries - of_rows), 0.0))


def shuffle_p_value(codes: Codes, symbols: int, order: int) -> float:
    """Whittle's exact test, by Besag and Clifford's sequential Monte Carlo.

    Under the claim, all sequences with this one's first context and counts of moves are equally likely. The statistic
    is Σ c ln c over the counts c of the strings of order + 2 symbols.
    """
    from markovgen.certificates.unknown_chain.shuffles import score, shuffle

    contexts = contexts_along(np.r_[codes, 0], symbols, order)  # the last one too
    origins = contexts[:-1]
    exits = codes[order:][np.argsort(origins, kind="stable")].astype(np.uint8)
    ends = np.r_[0, np.cumsum(np.bincount(origins, minlength=symbols**order))]
    counts = np.arange(len(origins) + 1)
    gains = np.diff(np.round(SCORE_UNIT * xlogy(counts, counts))).astype(np.int64)
    table = np.zeros(symbols ** (order + 2), np.int32)

    moves = origins * symbols + codes[order:]
    observed = score(moves, symbols, gains, table)
    rng = generator(0)
    as_large = 0
    for drawn in range(1, SHUFFLES + 1):
        shuffle(moves, exits, ends, contexts[0], contexts[-1], symbols, rng)
        if score(moves, symbols, gains, table) >= observed:
            as_large += 1
        if as_large == ENOUGH_AS_LARGE:
            return as_large / drawn
    return (as_large + 1) / (SHUFFLES + 1)
