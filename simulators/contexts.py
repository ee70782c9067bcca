"""The contexts of a chain of symbols. One of order r is r symbols in a row, numbered with the oldest as leading digit.

With K symbols and S = K^r contexts, the symbol a takes the context x to (K·x + a) mod S.
"""

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats
from simulators.errors import InputError

Codes = NDArray[np.intp]  # symbols or contexts, numbered from 0

MAX_CONTEXTS = 4096  # a mixing bound works on a square matrix of this side
MAX_ORDER = 64


def count_contexts(symbols: int, order: int) -> int:
    contexts = symbols**order
    if contexts > MAX_CONTEXTS:
        highest = max(each for each in range(order) if symbols**each <= MAX_CONTEXTS)
        raise InputError(
            f"{symbols} symbols at order {order} make {symbols}^{order} contexts, over the limit of {MAX_CONTEXTS}; "
            f"lower the order to {highest}, or use fewer symbols"
        )
    return contexts


def context_numbers(strings: Codes, symbols: int) -> Codes:
    """From (..., order) symbols to (...) contexts."""
    return strings @ symbols ** np.arange(strings.shape[-1])[::-1]


def context_symbols(contexts: Codes, symbols: int, order: int) -> Codes:
    """From (...) contexts to (..., order) symbols."""
    return contexts[..., None] // symbols ** np.arange(order)[::-1] % symbols


def contexts_along(codes: Codes, symbols: int, order: int) -> Codes:
    """The context before each of codes[order:]."""
    moves = max(len(codes) - order, 0)
    contexts = np.zeros(moves, np.intp)
    for age in range(order):
        contexts *= symbols
        contexts += codes[age : age + moves]
    return contexts


def count_moves(codes: Codes, symbols: int, order: int) -> Floats:
    """How often each symbol follows each context, as (contexts, symbols)."""
    moves = contexts_along(codes, symbols, order) * symbols + codes[order:]
    return np.bincount(moves, minlength=symbols ** (order + 1)).reshape(-1, symbols).astype(float)


def successors(contexts: int, symbols: int) -> Codes:
    """Where each symbol takes each context, as (contexts, symbols)."""
    return np.arange(contexts * symbols).reshape(contexts, symbols) % contexts


def lifted(rows: Floats) -> Floats:
    """The square matrix of the moves between contexts, from rows (contexts, symbols) of an order of at least 1."""
    matrix = np.zeros((len(rows), len(rows)))
    np.put_along_axis(matrix, successors(*rows.shape), rows, axis=1)
    return matrix
