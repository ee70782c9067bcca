"""Kernels for the test of the order. A *move* is a context and the symbol after it, as context·symbols + symbol."""

import numpy as np
from numpy.typing import NDArray

from simulators.contexts import Codes
from simulators.kernel import kernel


@kernel
def shuffle(
    moves: Codes, exits: NDArray[np.uint8], ends: Codes, first: int, last: int, symbols: int, rng: np.random.Generator
) -> None:
    """Fill `moves` with a uniformly drawn path from the context `first` to `last` that takes every exit once.

    exits[ends[x]:ends[x + 1]] are the symbols that follow the context x, and are left in another order. By the BEST
    theorem such a path is a tree of last exits that leads to `last`, with any order of the other exits.
    """
    contexts = len(ends) - 1
    free_ends = ends[1:].copy()
    chosen = np.zeros(contexts, np.intp)
    in_tree = ends[1:] == ends[:-1]
    in_tree[last] = True
    for origin in range(contexts):  # Wilson's algorithm: walk to the tree, and keep the walk without its loops
        here = origin
        while not in_tree[here]:
            chosen[here] = ends[here] + int(rng.random() * (ends[here + 1] - ends[here]))
            here = (here * symbols + exits[chosen[here]]) % contexts
        here = origin
        while not in_tree[here]:
            in_tree[here] = True
            free_ends[here] -= 1
            _swap(exits, chosen[here], free_ends[here])
            here = (here * symbols + exits[free_ends[here]]) % contexts

    for origin in range(contexts):
        for place in range(ends[origin], free_ends[origin]):
            _swap(exits, place, place + int(rng.random() * (free_ends[origin] - place)))

    shifted = np.arange(contexts) * symbols % contexts
    untaken = ends[:-1].copy()
    here = first
    for step in range(len(moves)):
        symbol = exits[untaken[here]]
        untaken[here] += 1
        moves[step] = here * symbols + symbol
        if contexts > 1:
            here = shifted[here] + symbol


@kernel
def _swap(exits: NDArray[np.uint8], one: int, other: int) -> None:
    exits[one], exits[other] = exits[other], exits[one]


@kernel
def score(moves: Codes, symbols: int, gains: NDArray[np.int64], table: NDArray[np.int32]) -> int:
    """Count each move with the symbol after it, and add gains[c] whenever a count passes c. `table` is left all 0."""
    total = 0
    for step in range(len(moves) - 1):
        string = moves[step] * symbols + np.uint32(moves[step + 1]) % np.uint32(symbols)
        total += gains[table[string]]
        table[string] += 1
    if len(table) <= len(moves):
        table[:] = 0
    else:
        for step in range(len(moves) - 1):
            table[moves[step] * symbols + moves[step + 1] % symbols] = 0
    return total
