"""Which contexts a path shows too little of, and how to say so."""

from collections.abc import Mapping, Sequence

import numpy as np

from markovgen.common.text import count
from simulators.arrays import Floats
from simulators.contexts import successors
from simulators.symbols import context_name, listed, shown

OFTEN = 10  # times that a move is seen. Below that, the lower end of its chance is next to nothing
MOST_NAMED = 8


def seldom_contexts(counts: Floats, alphabet: Sequence[str], order: int) -> dict[str, int]:
    """The visits to each context outside the largest group that frequent moves connect, the rarest first."""
    from scipy.sparse import csgraph, csr_matrix

    origins, symbols = np.nonzero(counts >= OFTEN)
    ends = successors(*counts.shape)[origins, symbols]
    moves = csr_matrix((np.ones(len(ends)), (origins, ends)), shape=(len(counts), len(counts)))
    _, groups = csgraph.connected_components(moves, connection="strong")
    visits = counts.sum(axis=1)
    largest = np.lexsort((np.bincount(groups, visits), np.bincount(groups)))[-1]
    seldom = (groups != largest) | (visits < OFTEN)
    rarest_first = (context for context in np.argsort(visits, kind="stable") if seldom[context])
    return {context_name(context, alphabet, order): int(visits[context]) for context in rarest_first}


def seldom_words(seldom: Mapping[str, int], counts: Floats, alphabet: Sequence[str]) -> str:
    named = ", ".join(f"{shown(name)} ({count(visits, 'visit')})" for name, visits in list(seldom.items())[:MOST_NAMED])
    if len(seldom) > MOST_NAMED:
        named += f" and {len(seldom) - MOST_NAMED:,} more"
    words = f"these states are seen too seldom, or too seldom entered and left, to rule out a trap: {named}"
    unseen = [alphabet[code] for code in np.flatnonzero(counts.sum(axis=0) == 0).tolist()]
    if unseen:
        words += f"; the path never moves to the {'symbol' if len(unseen) == 1 else 'symbols'} {listed(unseen)}"
    return words
