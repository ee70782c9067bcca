"""Add-β counts: predict each symbol in proportion to β plus the number of times that it has followed the context."""

from collections.abc import Callable, Iterator

import numpy as np

from markovgen.runs.tokens.records import Baseline
from simulators.arrays import Floats
from simulators.contexts import Codes, count_moves

ORDERS_ABOVE = 2  # the chain's own
MOST_COUNTS = 2**20  # in one table


def count_baselines(
    training: Codes, replica: int, symbols: int, chain_order: int, beta: float, future_moves: Callable[[int], Floats]
) -> Iterator[Baseline]:
    """`future_moves` takes an order to the chances or the counts of its moves, as (contexts, symbols)."""
    for order in range(min(chain_order + ORDERS_ABOVE + 1, len(training))):
        if symbols ** (order + 1) > MOST_COUNTS:
            return
        counts = count_moves(training, symbols, order)
        losses = np.log(counts.sum(axis=1, keepdims=True) + symbols * beta) - np.log(counts + beta)
        future = future_moves(order)
        if future.any():
            empirical_risk = float(np.average(losses, weights=counts))
            yield Baseline(len(training), replica, order, empirical_risk, float(np.average(losses, weights=future)))
