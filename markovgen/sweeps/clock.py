"""How long a sweep has left."""

from collections.abc import Callable, Collection, Mapping

from markovgen.runs.estimate import START_SECONDS
from markovgen.sweeps.worker import Outcome

Watcher = Callable[[int, int, float], None]
"""Told of the cells ended so far, of the number to compute, and of the estimated seconds left."""


def wall_seconds(seconds: Collection[float], workers: int) -> float:
    """For cells of these lengths: the workers share the total, but no two share a cell."""
    return max(sum(seconds) / workers, max(seconds, default=0.0))


class Clock:
    """It scales the estimates of the cells to come by how those of the finished ones turned out."""

    def __init__(self, estimates: Mapping[str, float], workers: int, watch: Watcher) -> None:
        self._left = dict(estimates)  # seconds, by key
        self._total = len(estimates)
        self._workers = workers
        self._watch = watch
        self._estimated = 0.0  # for the finished cells
        self._taken = 0.0
        watch(0, self._total, START_SECONDS + self._seconds_left())

    def tick(self, outcome: Outcome) -> None:
        estimated = self._left.pop(outcome.key, 0.0)
        ended = self._total - len(self._left)
        taken = outcome.seconds
        if ended <= self._workers:  # a worker's first cell also loads the kernels
            taken = max(taken - START_SECONDS, min(taken, estimated))
        if not outcome.error:
            self._estimated += estimated
            self._taken += taken
        self._watch(ended, self._total, self._seconds_left())

    def _seconds_left(self) -> float:
        pace = self._taken / self._estimated if self._estimated else 1.0
        return pace * wall_seconds(self._left.values(), self._workers)
