"""A known chain of symbols: its stationary law, its constants, and the laws of its windows."""

import functools
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr

from simulators.arrays import Floats
from simulators.contexts import Codes, context_numbers, context_symbols, lifted, successors
from simulators.errors import InputError
from simulators.laws import Law, LineLaw, Quadrature
from simulators.mixing.overlaps import Forgetting, bound_forgetting
from simulators.transitions.finite import MAX_ATOMS, MAX_DOUBLINGS
from simulators.transitions.lines import AtomLine

STATIONARY = 1e-15  # a law this near the stationary one is taken for it
DIAMETER = 2.0  # the ℓ1 distance between two one-hot states
MOST_LISTED_ENTRIES = 2**25  # of the one-hot windows in a list of them
REMEDY = "give every symbol some chance after every context"


class TokenChain:
    """`rows` is stochastic, (symbols^order, symbols), and the order is at least 1."""

    def __init__(self, rows: Floats, order: int) -> None:
        self.rows = rows
        self.order = order
        self.contexts, self.symbols = rows.shape
        _refuse_if_it_never_mixes(rows)

    @functools.cached_property
    def forgetting(self) -> Forgetting:
        forgetting = bound_forgetting(self.rows, 2**MAX_DOUBLINGS)
        if forgetting.steps_until(0.5) > 2**MAX_DOUBLINGS:
            raise InputError(
                f"the chain does not mix within 2^{MAX_DOUBLINGS} steps, as it has parts that almost never reach each "
                f"other; {REMEDY}"
            )
        return forgetting

    @functools.cached_property
    def mixing_time(self) -> int:
        """From this time on, every law is stationary to rounding."""
        return int(self.forgetting.steps_until(STATIONARY))

    @functools.cached_property
    def stationary(self) -> Floats:
        """The law of a context."""
        return self._advanced(0, self.mixing_time)

    @functools.cached_property
    def entropies(self) -> Floats:
        """Of the next symbol after each context, in nats."""
        return entr(self.rows).sum(axis=1)

    @functools.cached_property
    def aliases(self) -> tuple[Floats, NDArray[np.int32]]:
        from simulators.catalogue.kernels import alias_tables

        return alias_tables(self.rows)

    @functools.cached_property
    def reversible(self) -> bool:
        if self.order > 1:
            return False
        flow = self.stationary[:, None] * self.rows
        return bool(np.allclose(flow, flow.T, rtol=1e-11, atol=0))

    @functools.cached_property
    def contraction(self) -> tuple[float, float]:
        """D and κ, as docs/theory/process-constants.md derives them. Of the pairs tried, it has the least D/(1 − κ)."""
        steps = self.forgetting.steps
        log_distances = np.log(self.forgetting.distances)
        pairs = []
        for last in np.flatnonzero(log_distances < 0):
            least = math.exp(log_distances[last] / steps[last])
            for kappa in least + (1 - least) * np.arange(16) / 16:
                excess = log_distances[:last] - (steps[1 : last + 1] - 1) * math.log(kappa)
                pairs.append((DIAMETER * math.exp(excess.max()), float(kappa)))
        return min((pair for pair in pairs if pair[1] < 1), key=lambda pair: pair[0] / (1 - pair[1]))

    def weights(self, start: int, steps: float) -> Floats:
        """The law of the context that comes so many steps after `start`."""
        return self.stationary if steps >= self.mixing_time else self._advanced(start, int(steps))

    def stationary_strings(self, length: int) -> Floats:
        """The stationary chance of each string of this length, numbered as a context is."""
        weights = self.stationary
        for _ in range(length - self.order):
            weights = (weights.reshape(-1, self.contexts, 1) * self.rows).ravel()
        return weights.reshape(-1, self.symbols**length).sum(axis=0)

    def _advanced(self, start: int, steps: int) -> Floats:
        weights = np.eye(1, self.contexts, start)[0]
        if steps * self.symbols <= self.contexts**2 // 8:  # then single steps cost less than squares of the matrix
            for _ in range(steps):
                weights = (weights[:, None] * self.rows).reshape(self.symbols, self.contexts).sum(axis=0)
            return weights / weights.sum()
        power = lifted(self.rows)
        for bit in range(steps.bit_length()):
            if steps >> bit & 1:
                weights = weights @ power
            power = power @ power
            power /= power.sum(axis=1, keepdims=True)
        return weights / weights.sum()


def _refuse_if_it_never_mixes(rows: Floats) -> None:
    """It mixes if exactly one class of contexts is never left, and that class is aperiodic."""
    if rows.min() > 0:
        return
    from scipy.sparse import csgraph, csr_matrix

    origins, symbols = np.nonzero(rows)
    ends = successors(*rows.shape)[origins, symbols]
    moves = csr_matrix((np.ones(len(ends)), (origins, ends)), shape=(len(rows), len(rows)))
    _, classes = csgraph.connected_components(moves, connection="strong")
    closed = np.setdiff1d(classes, classes[origins[classes[origins] != classes[ends]]])
    if len(closed) > 1:
        raise InputError(f"the chain does not mix, as it has parts that never reach each other; {REMEDY}")
    inside = classes[origins] == closed[0]
    depths = csgraph.dijkstra(moves, indices=origins[inside][0], unweighted=True)
    period = np.gcd.reduce((depths[origins[inside]] + 1 - depths[ends[inside]]).astype(int))
    if period > 1:
        raise InputError(f"the chain does not mix, as it has the period {period}; {REMEDY}")


@dataclass(frozen=True)
class TokenLaw(Law):
    """The `states` symbols that end `ahead` steps after the `known` ones, as one-hot states.

    The known symbols must fill a context, and reach back to the first of the states. A *string* is the states' symbols,
    with enough earlier ones to fill a context.
    """

    chain: TokenChain
    known: tuple[int, ...]
    ahead: float
    states: int

    @property
    def dim(self) -> int:
        return self.chain.symbols * self.states

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self._points(self.sample_strings(count, rng))

    def quadrature(self, nodes: int) -> Quadrature | None:
        """Exact, whatever the number of nodes."""
        return self.atoms()

    def atoms(self) -> Quadrature | None:
        listed = self.list_strings(min(MAX_ATOMS, MOST_LISTED_ENTRIES // self.dim))
        if listed is None:
            return None
        strings, weights = listed
        return Quadrature(self._points(strings), weights)

    def marginals(self) -> tuple[LineLaw, ...]:
        chances: list[float] = []
        for age in reversed(range(self.states)):
            known = self.known[: len(self.known) + int(min(self.ahead - age, 0))]
            strings, weights, _ = TokenLaw(self.chain, known, max(self.ahead - age, 0), 1)._beginnings(length=1)
            chances += np.bincount(strings[:, -1], weights, self.chain.symbols).clip(max=1).tolist()
        return tuple(AtomLine(np.array([0.0, 1.0]), np.array([1 - chance, chance])) for chance in chances)

    def sample_strings(self, count: int, rng: np.random.Generator) -> Codes:
        keep, alias = self.chain.aliases
        beginnings, weights, steps = self._beginnings(self._length)
        strings = beginnings[rng.choice(len(weights), count, p=weights)]
        for _ in range(steps):
            contexts = self.last_contexts(strings)
            slots = rng.integers(self.chain.symbols, size=count)
            drawn = np.where(rng.random(count) < keep[contexts, slots], slots, alias[contexts, slots])
            strings = np.column_stack([strings, drawn])
        return strings[:, -self._length :]

    def list_strings(self, most: int) -> tuple[Codes, Floats] | None:
        """Those that can occur, and their chances. None if there are more than `most`."""
        strings, weights, steps = self._beginnings(self._length)
        for _ in range(steps):
            contexts = self.last_contexts(strings)
            if np.count_nonzero(self.chain.rows, axis=1)[contexts].sum() > most:
                return None
            onward = self.chain.rows[contexts]
            extended, symbols = np.nonzero(onward)
            strings = np.column_stack([strings[extended], symbols])
            weights = weights[extended] * onward[extended, symbols]
        return (strings[:, -self._length :], weights) if len(weights) <= most else None

    def last_contexts(self, strings: Codes) -> Codes:
        return context_numbers(strings[:, -self.chain.order :], self.chain.symbols)

    def context_weights(self) -> Floats:
        """The law of the context that ends with the last state."""
        return self.chain.weights(self._known_context, self.ahead)

    @property
    def _length(self) -> int:
        return max(self.states, self.chain.order)

    @property
    def _known_context(self) -> int:
        return int(self.last_contexts(np.array([self.known]))[0])

    def _beginnings(self, length: int) -> tuple[Codes, Floats, int]:
        """How a string of this length may begin, the chances of that, and the number of steps that complete it."""
        chain = self.chain
        steps = max(length - chain.order, 0)
        if self.ahead <= steps:
            return np.array([self.known]), np.ones(1), int(self.ahead)
        weights = chain.weights(self._known_context, self.ahead - steps)
        possible = np.flatnonzero(weights)
        return context_symbols(possible, chain.symbols, chain.order), weights[possible], steps

    def _points(self, strings: Codes) -> Floats:
        return np.eye(self.chain.symbols)[strings[:, -self.states :]].reshape(len(strings), self.dim)
