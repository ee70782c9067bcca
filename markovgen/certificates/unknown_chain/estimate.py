"""`estimate_mixing`: a mixing bound that rests on one sequence of symbols and its order, and on nothing else."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from markovgen.certificates.unknown_chain.chances import lower_chances
from markovgen.certificates.unknown_chain.order import LEVEL, order_p_value
from markovgen.certificates.unknown_chain.seldom import seldom_contexts, seldom_words
from markovgen.common.text import count
from markovgen.pages.numbers import confidence, rounded_up
from markovgen.pages.views import View, Viewable, view
from simulators.arrays import Floats
from simulators.contexts import MAX_ORDER, count_contexts, count_moves
from simulators.errors import MAX_TIME, InputError, check_float, check_int
from simulators.mixing.base import Independent, Mixing, NoMixing
from simulators.mixing.overlaps import ContextMixing, bound_forgetting
from simulators.symbols import Symbols, as_symbols, listed

ORDER_ASSUMED = "order-assumed"
ALPHABET_ASSUMED = "order-and-alphabet-assumed"
# What a result of each kind rests on, as the start of a sentence.
_A_CHAIN = "If the symbols form a time-homogeneous Markov chain of at most the stated order"
PREMISES = {
    ORDER_ASSUMED: f"{_A_CHAIN}, over the stated alphabet, then",
    ALPHABET_ASSUMED: f"{_A_CHAIN}, and no symbol can occur but those seen, then",
}
SLOW_SHARE = 1 / 64  # of the sequence. A longer mixing time leaves a certificate few blocks
PLANNED_SHARE = 1 / 16  # of the sequence. If the training part foretells a longer one, the bets try every lag
LONGEST_PATH = 256  # characters of a text that might be meant as a file's name
SHOWN_MULTIPLES = (1, 2, 4, 8)  # of the mixing time


@dataclass(frozen=True, repr=False, eq=False)
class EstimatedMixing(Mixing, Viewable):
    """Call it with a lag. With probability at least 1 − `delta` it bounds the total variation at all lags at once."""

    alphabet: tuple[str, ...]
    order: int
    n: int  # symbols
    order_p_value: float  # against the next order
    _codes: bytes  # the symbols, one to a byte
    _counts: Floats
    _bound: Mixing
    kind: str = ORDER_ASSUMED
    delta: float = 0.01

    from_the_path = True

    def __call__(self, lag: int) -> float:
        return float(self.total_variation(np.array([float(check_int("lag", lag, 1, MAX_TIME))]))[0])

    @property
    def order_rejected(self) -> bool:
        return self.order_p_value <= LEVEL

    @cached_property
    def mixing_time(self) -> int | None:
        """The first lag at which the bound is at most 1/4, or None if that is beyond the sequence's length."""
        return self._bound.mixing_time_within(self.n)

    @property
    def vacuous(self) -> bool:
        return self.mixing_time is None

    @cached_property
    def seldom(self) -> dict[str, int]:
        """The visits to each context that is seen too seldom, or too seldom entered and left."""
        return seldom_contexts(self._counts, self.alphabet, self.order) if self.order else {}

    @property
    def reason(self) -> str:
        """Why it is vacuous."""
        return self.doubts() if self.vacuous else ""

    def one_hot(self, symbols: Any) -> Floats:
        """Symbols as states over this alphabet, (n, len(alphabet)): the form that a model and `evaluate` take."""
        return as_symbols(symbols, self.alphabet).one_hot()

    def came_from(self, states: Floats) -> bool:
        """Whether these states and its own symbols are one path, of which one may be only a part."""
        codes = _as_bytes(as_symbols(states, len(self.alphabet), "the path")) if states.shape[1] > 1 else b""
        return bool(codes) and (codes in self._codes or self._codes in codes)

    def total_variation(self, lags: Floats) -> Floats:
        return self._bound.total_variation(np.asarray(lags, dtype=float))

    def doubts(self) -> str:
        if self.order_rejected:
            return self._bound.doubts()
        if self.mixing_time is not None and self.mixing_time <= max(SLOW_SHARE * self.n, 1):
            return ""
        if self.seldom:
            return seldom_words(self.seldom, self._counts, self.alphabet)
        return "the path is too short to show that the chain mixes, as it is slow, nearly periodic or has many states"

    def for_planning(self, training_states: Floats) -> Mixing | None:
        """What the training part foretells of this bound: that of its own counts, scaled to the whole length."""
        counts = count_moves(training_states.argmax(axis=1), len(self.alphabet), self.order)
        foretold = _bound_from(counts * self.n / len(training_states), self.order, self.delta)
        return foretold if foretold.mixing_time_within(math.ceil(PLANNED_SHARE * self.n)) else None

    def _view(self) -> View:
        title = f"Mixing bound from {count(self.n, 'symbol')}, at order {self.order}"
        note = f"Alphabet: {listed(self.alphabet)}."
        if not self.order_rejected:
            note += f" The test against order {self.order + 1} does not reject (p = {self.order_p_value:.2g})."
        if self.mixing_time is None:
            return view(title, f"The bound is vacuous: {self.reason}.", note=note)
        lags = [multiple * self.mixing_time for multiple in SHOWN_MULTIPLES]
        return view(
            title,
            f"{PREMISES[self.kind]} with probability {confidence(self.delta)}, its mixing time is at most {lags[0]:,}.",
            columns=("lag", "total variation, at most"),
            rows=[(lag, rounded_up(self(lag))) for lag in lags],
            note=note,
        )


def estimate_mixing(symbols: Any, alphabet: Any = None, order: int = 1, delta: float = 0.01) -> EstimatedMixing:
    """A mixing bound for `evaluate` or `certify_losses`, if the symbols form a Markov chain of at most this order.

    `symbols` is a text, a list or an array, or one-hot states. It may include the held-out stretch. `alphabet` is the
    number of symbols, or the symbols themselves; by default it is assumed to be those that occur. `delta` is part of
    the certificate's. The order is tested against the next one, and if it is rejected the bound is vacuous.
    """
    order = check_int("order", order, 0, MAX_ORDER)
    delta = check_float("delta", delta, 0, 1, open_low=True, open_high=True)
    if isinstance(symbols, str) and len(symbols) < LONGEST_PATH and os.path.isfile(symbols):
        raise InputError(f"{symbols} is a file; give the symbols themselves, as in Path({symbols!r}).read_text()")
    return mixing_from(as_symbols(symbols, alphabet), order, delta)


def mixing_from(symbols: Symbols, order: int, delta: float) -> EstimatedMixing:
    size = len(symbols.alphabet)
    count_contexts(size, order)
    counts = count_moves(symbols.codes, size, order)
    p_value = order_p_value(symbols.codes, size, order)
    bound = _bound_from(counts, order, delta) if p_value > LEVEL else NoMixing(_rejection(order, p_value))
    kind = ORDER_ASSUMED if symbols.stated else ALPHABET_ASSUMED
    codes = _as_bytes(symbols)
    return EstimatedMixing(symbols.alphabet, order, len(codes), p_value, codes, counts, bound, kind, delta)


def _as_bytes(symbols: Symbols) -> bytes:
    return symbols.codes.astype(np.uint8).tobytes()


def _bound_from(counts: Floats, order: int, delta: float) -> Mixing:
    if not order:
        return Independent()
    return ContextMixing(bound_forgetting(lower_chances(counts, delta), math.ceil(counts.sum())), order)


def _rejection(order: int, p_value: float) -> str:
    size = "p < 1e-100" if p_value < 1e-100 else f"p = {p_value:.2g}"
    return (
        f"the order {order} is rejected in favour of {order + 1} ({size}), so the certificate is withheld; a higher "
        "order may fit"
    )
