"""The Markov order: how many past steps tell anything of the next value's level or spread."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import legvander
from scipy.special import chdtrc

from markovgen.audits.diagnostics.autoregression import (
    Rows,
    lagged,
    least_squares,
    longest_order,
    standardised,
    with_constant,
)
from markovgen.audits.diagnostics.changes import size_scores
from markovgen.audits.diagnostics.spectrum import uniform_scores
from simulators.arrays import Floats

OLDER = 8  # steps beyond the order, whose help is tested
LATEST = 5000  # windows used
DEGREE = 5  # of the polynomials in the newest step's rank; earlier steps get 2
ROWS_PER_TERM = 4
LEVEL = 0.01  # for the estimate of the order
LEAST_GAIN = 0.005  # of the variance left; the polynomials' own misfit can gain this much


@dataclass(frozen=True)
class OrderTest:
    p: float  # for the claim that the window is long enough
    order: int | None  # the least that passes; None if the window does not
    through_spread: bool  # whether it is the size of the errors, not their sign, that older steps foretell


def markov_order(values: Floats, column: int, runs: Rows, window: int) -> OrderTest | None:
    """For one column, given the past of all of them. None if the data are too few."""
    values = standardised(values)
    ranks = np.full(len(values), np.nan)
    ranks[runs > 0] = 2 * uniform_scores(values[runs > 0, column]) - 1
    whole = _test(values, column, ranks, runs, window)
    if whole is None or whole.order is None:
        return whole
    for order in range(1, window):
        shorter = _test(values, column, ranks, runs, order)
        if shorter is None or shorter.order is not None:
            return OrderTest(whole.p, order, False)
    return whole


def _test(values: Floats, column: int, ranks: Floats, runs: Rows, order: int) -> OrderTest | None:
    """Of this one order."""
    reach = max(order + 1, longest_order(runs, 1, order + OLDER))
    rows = np.flatnonzero(runs > reach)[-LATEST:]
    if len(rows) < ROWS_PER_TERM * (order * (values.shape[1] + 2) + DEGREE):
        return None
    curves = [legvander(ranks[rows - lag], DEGREE if lag == 1 else 2)[:, 1:] for lag in range(1, order + 1)]
    recent = with_constant(np.column_stack([lagged(values, rows, order), *curves]))

    def unexplained(y: Floats) -> Floats:
        return y - recent @ least_squares(recent, y)

    past = lagged(values[:, column], rows, reach)
    errors = unexplained(values[rows, column])
    if errors.var() < 1e-12:
        return OrderTest(1.0, order, False)
    older = past[:, order:]
    moves = np.abs(np.diff(past[:, order - 1 :], axis=1)).mean(axis=1)
    level = _helps(unexplained(older), errors)
    spread = _helps(unexplained(size_scores(moves)[:, None]), unexplained(size_scores(np.abs(errors))))
    p = min(1.0, 2 * min(level, spread))
    return OrderTest(p, None, spread < level) if p < LEVEL else OrderTest(p, order, False)


def _helps(extra: Floats, errors: Floats) -> float:
    """A score test that allows the errors' variance to differ from row to row."""
    left = errors - extra @ least_squares(extra, errors)
    if left @ left > (1 - LEAST_GAIN) * (errors @ errors):
        return 1.0
    scores = extra * errors[:, None]
    return float(chdtrc(extra.shape[1], scores.sum(axis=0) @ least_squares(scores, np.ones(len(scores)))))
