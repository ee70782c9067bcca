"""The law of a process that is known only by running it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Protocol

import numpy as np

from simulators.arrays import Floats
from simulators.laws import Law, LineLaw
from simulators.transitions.lines import AtomLine


class Sampler(Protocol):
    """What a law asks of its process. A `first` of None stands for the stationary law."""

    dim: int
    independent: bool
    bounded: bool

    def _sample_windows(self, first: int | None, states: int, count: int, rng: np.random.Generator) -> Floats:
        """Independent windows, as (count, states·dim)."""

    def _fixed_windows(self, first: int | None, states: int) -> Floats:
        """Many draws of each coordinate of a window, as columns, and the same on every call."""

    def _burn_in_error(self) -> float:
        """An estimate of W1 between the law at the end of the burn-in and the stationary one."""


@dataclass(frozen=True)
class SampledLaw(Law):
    """`states` states in a row from time `first`, or from the stationary law if that is None."""

    process: Sampler
    first: int | None
    states: int

    @property
    def dim(self) -> int:
        return self.process.dim * self.states

    @property
    def independent(self) -> bool:
        return self.dim == 1 or (self.states == 1 and self.process.independent)

    @property
    def bounded(self) -> bool:
        return self.process.bounded

    @property
    def kind(self) -> Literal["numerical", "estimated"]:
        return "estimated"

    @property
    def error(self) -> float:
        if self.first is None:
            return self._sampling_error + self.states * self.process._burn_in_error()
        return self._sampling_error

    def sample(self, count: int, rng: np.random.Generator) -> Floats:
        return self.process._sample_windows(self.first, self.states, count, rng)

    def marginals(self) -> tuple[LineLaw, ...]:
        return self._marginals

    @cached_property
    def _sampling_error(self) -> float:
        return sum(map(_sampling_error, self._marginals))

    @cached_property
    def _marginals(self) -> tuple[AtomLine, ...]:
        if self.first is None:  # each state of a stationary window has the same law
            return _empirical_lines(self.process._fixed_windows(None, 1)) * self.states
        return _empirical_lines(self.process._fixed_windows(self.first, self.states))


def _empirical_lines(draws: Floats) -> tuple[AtomLine, ...]:
    return tuple(AtomLine(np.sort(column), np.full(len(column), 1 / len(column))) for column in draws.T)


def _sampling_error(line: AtomLine) -> float:
    """Three standard errors of the distribution function, integrated."""
    count = len(line.points)
    levels = np.arange(1, count) / count
    return float(3 * (np.sqrt(levels * (1 - levels) / count) * np.diff(line.points)).sum())
