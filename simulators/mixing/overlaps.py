"""How fast a chain of contexts forgets, from lower bounds on its chances, or from the chances themselves.

docs/theory/unknown-chains.md proves each step.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from simulators.arrays import Floats
from simulators.mixing.base import Mixing

EPSILON = 2.0**-52
SINGLE_STEPS = 64  # a power of two. Longer products grow by halves
MOST_PAIRED = 256  # contexts. With more, only what all rows share is counted
FORGOTTEN = 1e-6  # powers of so small a distance lose little
PAST_THE_BEST = 0.45  # stop once the rate of forgetting falls to this share of its best. A true rate stays above half
HOPELESS_STEPS = 32  # after this many, a context of whose future next to nothing is known may well be a trap
NEGLIGIBLE = 1e-100  # smaller entries are dropped, since products near underflow are slow


@dataclass(frozen=True, eq=False)
class Forgetting:
    """After steps[i] steps from any two contexts, the two laws are within distances[i] in total variation.

    The steps rise from 0, and the distances do not rise.
    """

    steps: Floats
    distances: Floats

    def after(self, steps: Floats) -> Floats:
        """The same for any numbers of steps, since the true distances are submultiplicative."""
        rounds, rest = np.divmod(steps[:, None], self.steps[1:])
        in_the_rest = self.distances[np.searchsorted(self.steps, rest, side="right") - 1]
        return (self.distances[1:] ** rounds * in_the_rest).min(axis=1)

    def steps_until(self, distance: float) -> float:
        """The fewest steps after which the bound is at most this distance, or infinity."""
        useful = self.distances < 1
        if not useful.any():
            return math.inf
        rounds = np.ceil(math.log(distance) / np.log(self.distances[useful]))
        too_few = 0.0
        enough = float((rounds * self.steps[useful]).min())
        while too_few < (middle := (too_few + enough) // 2) < enough:
            if self.after(np.array([middle]))[0] <= distance:
                enough = middle
            else:
                too_few = middle
        return enough


@dataclass(frozen=True, eq=False)
class ContextMixing(Mixing):
    """The symbols from k steps on depend on the past only through the context that is k + order − 1 steps on."""

    forgetting: Forgetting
    order: int

    def total_variation(self, lags: Floats) -> Floats:
        return self.forgetting.after(lags + self.order - 1)


def bound_forgetting(lower_rows: Floats, longest: int) -> Forgetting:
    """For every chain whose rows are at least these, (contexts, symbols). It looks at up to `longest` steps.

    Wherever it stops the result is valid, so the rules for stopping only save time.
    """
    steps = [0]
    distances = [1.0]
    best_rate = 0.0
    for step, power in _lower_powers(lower_rows):
        distance = min(_distance(power), distances[-1])
        steps.append(step)
        distances.append(distance)
        rate = -math.log(distance) / step
        best_rate = max(best_rate, rate)
        hopeless = step >= HOPELESS_STEPS and power.sum(axis=1).min() * longest < 1
        if distance <= FORGOTTEN or rate < PAST_THE_BEST * best_rate or step >= longest or hopeless:
            break
    return Forgetting(np.array(steps, dtype=float), np.array(distances))


def _lower_powers(lower_rows: Floats) -> Iterator[tuple[int, Floats]]:
    """Rising j without end, each with a matrix that is at most P^j in every entry."""
    power = np.eye(len(lower_rows))
    for step in range(1, SINGLE_STEPS + 1):
        power = _after_one_step(lower_rows, power)
        if 2 * step == SINGLE_STEPS:
            half = power
        yield step, power
    while True:
        yield step + step // 2, _product(power, half)
        half = power
        power = _product(power, power)
        step *= 2
        yield step, power


def _after_one_step(lower_rows: Floats, power: Floats) -> Floats:
    """One step, and then those of `power`. The chance that a row leaves unknown still goes to one of its successors."""
    contexts, symbols = lower_rows.shape
    # A context is its oldest symbol and its newer ones, and its successors depend only on the newer ones.
    of_successors = power.reshape(-1, symbols, contexts)
    product = np.empty((symbols, contexts // symbols, contexts))
    by_newer = lower_rows.reshape(symbols, -1, symbols).swapaxes(0, 1)
    np.matmul(by_newer * _shrinkage(symbols), of_successors, out=product.swapaxes(0, 1))
    least = of_successors.min(axis=1)
    for oldest, unknown in enumerate(_unknown(lower_rows).reshape(symbols, -1, 1)):
        if unknown.any():
            product[oldest] += unknown * least
    return product.reshape(contexts, contexts)


def _product(first: Floats, second: Floats) -> Floats:
    """The steps of `first`, and then those of `second`. The chance that is left unknown may go anywhere."""
    product = first @ second
    product *= _shrinkage(len(first))
    product += _unknown(first)[:, None] * second.min(axis=0)
    product[product < NEGLIGIBLE] = 0
    return product


def _unknown(lower: Floats) -> Floats:
    """What each row lacks of 1, rounded down."""
    terms = lower.shape[1]
    return np.maximum(1 - lower.sum(axis=1) - (terms + 4) * EPSILON, 0)


def _shrinkage(terms: int) -> float:
    """It outweighs the rounding of a sum of so many products of non-negative numbers."""
    return 1 - (terms + 4) * EPSILON


def _distance(power: Floats) -> float:
    """One minus the least overlap of two rows, rounded up."""
    if len(power) > MOST_PAIRED:
        overlap = power.min(axis=0).sum()
    else:
        from scipy.spatial.distance import cdist

        masses = power.sum(axis=1)
        overlap = (masses[:, None] + masses - cdist(power, power, "cityblock")).min() / 2
    return min(1 - float(overlap) + 4 * (len(power) + 4) * EPSILON, 1.0)
