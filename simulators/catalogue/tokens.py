"""tokens: a chain of any order over a finite alphabet, with one-hot states."""

import copy
import functools
import math
from typing import Any, Self

import numpy as np

from simulators.arrays import Floats
from simulators.base import MAX_DIM, MAX_WINDOW, Assumptions, Constant, Constants
from simulators.catalogue.common import Parametric, walk_states
from simulators.contexts import (
    MAX_ORDER,
    Codes,
    context_numbers,
    context_symbols,
    contexts_along,
    count_contexts,
    lifted,
)
from simulators.errors import InputError, check_float, check_int, check_time
from simulators.labels import column_labels, row_labels
from simulators.matrices import read_numbers, read_square, stochastic
from simulators.mixing.base import Mixing
from simulators.mixing.matrices import FiniteMixing
from simulators.mixing.overlaps import MOST_PAIRED, ContextMixing
from simulators.streams import MAX_SEED, generator
from simulators.symbols import as_symbols
from simulators.transitions.tokens import TokenChain, TokenLaw

USUAL_SYMBOLS = 4
USUAL_ORDER = 2
EXAMPLE = "[[0.9,0.1],[0.2,0.8]]"


class Tokens(Parametric):
    """One-hot `symbols`, each drawn from the row of `matrix` for the `order` symbols before it.

    A row is a context, with the oldest symbol as the leading digit, and `start` is the context that ends with X_0.
    Without a matrix, the rows are drawn from the Dirichlet law of this `concentration`, by `seed`. With the chance
    `stay` the last symbol is repeated instead, which slows the mixing. The attribute `matrix` includes that.
    """

    name = "tokens"
    free_dim = False

    def __init__(
        self,
        dim: int | None = None,
        matrix: Any = None,
        symbols: int | None = None,
        order: int | None = None,
        concentration: float = 1.0,
        seed: int = 0,
        stay: float = 0.0,
        start: int = 0,
    ) -> None:
        self.concentration = check_float("concentration", concentration, 0.01, 10**6)
        self.seed = check_int("seed", seed, 0, MAX_SEED)
        self.stay = check_float("stay", stay, 0, 0.999999)
        if matrix is not None and (self.concentration, self.seed) != (1, 0):
            raise InputError("concentration and seed are for drawing a matrix; leave them out, or leave out matrix")
        self._given = None if matrix is None else _check_matrix(matrix)
        self.symbols, self.order = _check_sizes(self._given, dim, symbols, order)
        self.dim = self.symbols
        self.markov = self.order <= 1

        rows = self._drawn_rows() if self._given is None else self._given
        if self.stay:
            if not self.order:
                raise InputError("stay repeats the last symbol, so it needs an order of at least 1; raise the order")
            rows = (1 - self.stay) * rows + self.stay * np.eye(self.symbols)[np.arange(len(rows)) % self.symbols]
        self.chain = _chain(rows.tobytes(), self.symbols, self.order)
        self.start = check_int("start, the number of a context,", start, 0, self.chain.contexts - 1)

    @property
    def parameters(self) -> dict[str, Any]:
        origin: dict[str, Any] = {"concentration": self.concentration, "seed": self.seed}
        if self._given is not None:
            origin = {"matrix": self._given.tolist()}
        return {"symbols": self.symbols, "order": self.order, **origin, "stay": self.stay, "start": self.start}

    @property
    def matrix(self) -> Floats:
        """The chances of the next symbol after each context, as (symbols^order, symbols)."""
        return self.chain.rows[: self.symbols**self.order].copy()

    @property
    def entropy_rate(self) -> float:
        """In nats: the least stationary cross-entropy that any predictor has."""
        return float(self.chain.stationary @ self.chain.entropies)

    @property
    def start_symbols(self) -> Codes:
        return context_symbols(np.array(self.start), self.symbols, self.chain.order)

    @property
    def constants(self) -> Constants:
        coupling, kappa = self.chain.contraction
        return Constants(
            coupling=Constant(coupling, "numerical"),
            kappa=Constant(kappa, "numerical"),
            variance_proxy=Constant(0.25, "proved"),
            log_sobolev=None,
            reversible=self.chain.reversible,
        )

    @property
    def assumptions(self) -> Assumptions:
        every_step_is_certain = bool(self.chain.entropies.max() == 0)
        return Assumptions(markov=self.markov, log_sobolev=every_step_is_certain, contracts=True)

    def mixing_bound(self) -> Mixing:
        chain = self.chain
        if chain.contexts <= MOST_PAIRED:
            return FiniteMixing(lifted(chain.rows), shift=chain.order - 1)
        return ContextMixing(chain.forgetting, chain.order)

    def check_path(self, path: Floats) -> None:
        codes = self._codes(path, "the path")
        contexts = contexts_along(codes, self.symbols, self.order)
        impossible = self.chain.rows[contexts, codes[self.order :]] == 0
        if impossible.any():
            raise InputError(
                f"the chain never makes the move to row {impossible.argmax() + self.order} of the path; give a path "
                "of this chain, or the chain that made the path"
            )

    def start_distance(self) -> float:
        return 1 - float(self.chain.stationary[self.start])

    def started_at(self, state: Floats) -> Self:
        """One state, or several in time order. They follow this process's own start."""
        known = self._after_the_start(self._codes(np.atleast_2d(state), "the state"))
        other = copy.copy(self)
        other.start = int(context_numbers(np.array(known[-self.chain.order :]), self.symbols))
        return other

    def worst_start(self) -> Floats:
        """The states of a whole context."""
        rarest = np.array(self.chain.stationary.argmin())
        return np.eye(self.symbols)[context_symbols(rarest, self.symbols, self.chain.order)]

    def conditional_law(self, past: Floats, ahead: float, window: int = 1) -> TokenLaw:
        ahead = check_time("ahead", ahead)
        window = check_int("window", window, 1, MAX_WINDOW)
        codes = self._codes(past, "past")
        if len(codes) < window:
            raise InputError(f"past must have at least {window} states; got {len(codes)}")
        return self.law_after(codes, ahead, window)

    def law_after(self, codes: Codes, ahead: float, window: int) -> TokenLaw:
        """Of the window that ends `ahead` steps after a path with these symbols, which may be none."""
        chain = self.chain
        if ahead - window >= chain.mixing_time:
            return TokenLaw(chain, (0,) * chain.order, math.inf, window)
        needed = max(window, chain.order)
        return TokenLaw(chain, self._after_the_start(codes[-needed:])[-needed:], ahead, window)

    def _law(self, first: float, states: int) -> TokenLaw:
        return self.law_after(np.zeros(0, np.intp), first + states - 1, states)

    def _start(self) -> Floats:
        return np.eye(self.symbols)[self.start % self.symbols]

    @property
    def diameter(self) -> float:
        return 2.0

    def _fill_paths(self, paths: Floats, seed: int, stream: tuple[int, ...], first: int) -> None:
        from simulators.catalogue.kernels import token_paths
        from simulators.noise import path_words

        words = path_words(seed, stream, first, len(paths))
        walk_states(paths, words, self.start, token_paths, *self.chain.aliases)

    def _drawn_rows(self) -> Floats:
        return generator(self.seed).dirichlet(np.full(self.symbols, self.concentration), self.symbols**self.order)

    def _codes(self, states: Any, name: str) -> Codes:
        return as_symbols(states, self.symbols, name).codes

    def _after_the_start(self, codes: Codes) -> tuple[int, ...]:
        return (*self.start_symbols.tolist(), *codes.tolist())


@functools.lru_cache(maxsize=4)
def _chain(matrix: bytes, symbols: int, order: int) -> TokenChain:
    """A run makes its process several times, and the matrix's powers are costly."""
    rows = np.frombuffer(matrix).reshape(-1, symbols)
    if not order:  # as a chain of order 1 with equal rows
        rows = np.repeat(rows, symbols, axis=0)
    return TokenChain(rows / rows.sum(axis=1, keepdims=True), max(order, 1))


def _check_matrix(value: Any) -> Floats:
    matrix = read_numbers("matrix", value, EXAMPLE)
    if matrix.ndim != 2 or not len(matrix) or not 2 <= matrix.shape[1] <= MAX_DIM:
        raise InputError(
            f"matrix must have a row for each context, and a column for each of 2 to {MAX_DIM} symbols, as in "
            f"{EXAMPLE}; got the shape {matrix.shape}"
        )
    if len(matrix) == matrix.shape[1]:
        matrix = read_square("matrix", value, EXAMPLE)
    elif column_labels(value) is not None:
        _check_labels_are_sorted(value)
    _order_of(matrix)
    return stochastic("matrix", matrix)


def _check_labels_are_sorted(frame: Any) -> None:
    """How a label spells its context is not known, so only sorted ones can be taken by position."""
    if not (row_labels(frame).is_monotonic_increasing and column_labels(frame).is_monotonic_increasing):
        raise InputError(
            "the labels of matrix are not sorted, so its rows may not be the contexts in order; sort its rows and "
            "columns, or pass an array to match by position"
        )


def _order_of(matrix: Floats) -> int:
    contexts, symbols = matrix.shape
    order = round(math.log(contexts, symbols))
    if symbols**order != contexts:
        raise InputError(
            f"matrix has {symbols} columns, so its number of rows must be a power of {symbols}, one for each context; "
            f"got {contexts:,}"
        )
    return order


def _check_sizes(matrix: Floats | None, dim: Any, symbols: Any, order: Any) -> tuple[int, int]:
    """The number of symbols and the order, on which all that is given must agree."""
    counts = {}
    if symbols is not None:
        counts["symbols"] = check_int("symbols", symbols, 2, MAX_DIM)
    if dim is not None:
        counts["dim"] = check_int("dim, which for tokens is the number of symbols,", dim, 2, MAX_DIM)
    if order is not None:
        order = check_int("order", order, 0, MAX_ORDER)
    if matrix is not None:
        counts["the number of columns of matrix"] = matrix.shape[1]
        if order not in (None, _order_of(matrix)):
            raise InputError(f"matrix has the rows of order {_order_of(matrix)}, and order is {order}; leave order out")
        order = _order_of(matrix)
    if len(set(counts.values())) > 1:
        stated = " and ".join(f"{name} is {count}" for name, count in counts.items())
        raise InputError(f"{stated}, but states are one-hot, so these must agree; give only one of them")
    symbols = next(iter(counts.values()), USUAL_SYMBOLS)
    order = USUAL_ORDER if order is None else order
    count_contexts(symbols, order)
    return symbols, order
