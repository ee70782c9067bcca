"""A process that is known only by running it."""

import copy
import math
import warnings
from abc import abstractmethod
from functools import cached_property
from typing import Self

import numpy as np

from simulators.arrays import Floats
from simulators.base import Constants, Process
from simulators.catalogue.common import constants
from simulators.custom.contraction import PATIENCE, TIMES, Contraction, estimate_contraction, estimate_variance_proxy
from simulators.custom.function import UserFunction
from simulators.custom.sampled_law import SampledLaw
from simulators.laws import Law
from simulators.streams import generator

BATCHES = 16
STATIONARY = 1e-4  # the law counts as stationary once D κ^t is below this
MAX_BURN_IN = 2 * TIMES[-1]
SMALLEST_POOL = 2**15  # states
LARGEST_POOL = 2**20  # numbers

# The estimates belong to the process, so they do not change with a run's seed. Each has a stream of its own.
SEED = 0
TRIAL_STREAM = 0
CONTRACTION_STREAM = 1
PROXY_STREAM = 2
POOL_STREAM = 3
MARGINALS_STREAM = 4


class ProcessWarning(UserWarning):
    """Something that a user should know about their own process."""


class SimulatedProcess(Process):
    """A subclass moves a latent Markov state, and says how X is seen from it."""

    independent = False  # whether the coordinates are known to be

    def __init__(self, function: UserFunction, latent: Floats) -> None:
        self.name = function.name
        self.dim = len(latent)
        self.notes: list[str] = []
        self._function = function
        self._latent = latent
        self._origin = self  # copies with other starts share its estimates and its stationary laws
        self._stationary_laws: dict[int, Law] = {}  # by the number of states
        if function.slow_because:
            self._note(f"numba cannot compile {self.name}, so it runs slowly, in Python ({function.slow_because})")

    @abstractmethod
    def _advance(self, latent: Floats, steps: int, rng: np.random.Generator) -> Floats:
        """Each row, `steps` later. The noise must depend on `rng` and the shape alone, which couples the paths."""

    @abstractmethod
    def _observe(self, latent: Floats) -> Floats: ...

    @abstractmethod
    def _latent_of(self, state: Floats) -> Floats: ...

    @abstractmethod
    def _trial_starts(self) -> Floats:
        """Latent states whose X are spread over the cube."""

    @cached_property
    def contraction(self) -> Contraction:
        """The estimate of κ, with its interval. The bounds use the interval's upper end."""
        if self._origin is not self:
            return self._origin.contraction
        starts = self._trial_starts()
        size = self._batch_size()
        clouds = [np.tile(start, (BATCHES * size, 1)) for start in starts]
        now = 0

        def clouds_at(time: int) -> Floats:
            nonlocal clouds, now
            clouds = [self._advance(cloud, time - now, generator(SEED, CONTRACTION_STREAM, time)) for cloud in clouds]
            now = time
            return np.array([self._observe(cloud) for cloud in clouds]).reshape(len(starts), BATCHES, size, -1)

        contraction = estimate_contraction(self._observe(starts), clouds_at)
        if not contraction.forgot:
            self._note(f"coupled paths of {self.name} are still apart after {now} steps; it may not contract at all")
        return contraction

    @cached_property
    def constants(self) -> Constants:
        if self._origin is not self:
            return self._origin.constants
        proxy = self._estimate_variance_proxy()
        contraction = self.contraction
        if not contraction.forgot:  # then the starts say little of where paths go, so take what holds for any step
            proxy = self.dim**2 / 4
        _, kappa = contraction.interval
        return constants("estimated", contraction.coupling, kappa, proxy, None, reversible=False)

    def start_distance(self) -> float:
        return self._distance_from(self._start())

    def started_at(self, state: Floats) -> Self:
        other = copy.copy(self)
        other._latent = self._latent_of(np.asarray(state, dtype=float))
        return other

    def worst_start(self) -> Floats:
        return max(self._observe(self._trial_starts()), key=self._distance_from)

    def _batch_size(self) -> int:
        """The paths from each start, in each batch of the estimate of κ."""
        size = 512 if self._function.slow_because else 4096
        if self.dim > 1 and not self.independent:
            return size // 16  # paths that share their noise have no noise floor to stay above
        return size

    def _estimate_variance_proxy(self) -> float:
        clouds = []
        for start in self._trial_starts():
            moved = self._advance(np.tile(start, (4096, 1)), 1, generator(SEED, PROXY_STREAM))
            clouds.append(self._observe(moved))
        return estimate_variance_proxy(np.array(clouds), self.independent)

    def _distance_from(self, state: Floats) -> float:
        return float(np.abs(self._origin._stationary_states - state).sum(axis=1).mean())

    def _start(self) -> Floats:
        return self._observe(self._latent[None])[0]

    def _law(self, first: float, states: int) -> Law:
        if first < self._burn_in:
            return SampledLaw(self, int(first), states)
        return self._stationary_laws.setdefault(states, SampledLaw(self._origin, None, states))

    def _sample_windows(self, first: int | None, states: int, count: int, rng: np.random.Generator) -> Floats:
        if first is None and count <= len(self._stationary_pool):
            latent = rng.choice(self._stationary_pool, count, replace=False)  # so still independent draws
        else:
            latent = self._advance(np.tile(self._latent, (count, 1)), first or self._burn_in, rng)
        window = [self._observe(latent)]
        for _ in range(states - 1):
            latent = self._advance(latent, 1, rng)
            window.append(self._observe(latent))
        return np.hstack(window)

    def _fixed_windows(self, first: int | None, states: int) -> Floats:
        if first is None:
            return np.tile(self._stationary_states, states)
        count = 2**13 if self._function.slow_because else 2**15
        return self._sample_windows(first, states, count, generator(SEED, MARGINALS_STREAM, first))

    def _burn_in_error(self) -> float:
        return self.dim * min(self.constants.coupling.value * self.kappa**self._burn_in, 1.0)

    @property
    def _burn_in(self) -> int:
        kappa = self.kappa
        if kappa == 0:
            return 1
        if kappa**MAX_BURN_IN > 1 / 2:  # no burn-in would do, and the law's error says so
            return PATIENCE
        steps = math.ceil(math.log(STATIONARY / self.constants.coupling.value) / math.log(kappa))
        return min(max(1, steps), MAX_BURN_IN)

    @cached_property
    def _stationary_pool(self) -> Floats:
        """Independent latent states from the end of the burn-in: as many as a few seconds buy."""
        affordable = self._function.affordable_steps // (self._burn_in * self.dim)
        size = max(SMALLEST_POOL, min(affordable, LARGEST_POOL // self.dim))
        return self._advance(np.tile(self._latent, (size, 1)), self._burn_in, generator(SEED, POOL_STREAM))

    @cached_property
    def _stationary_states(self) -> Floats:
        return self._observe(self._stationary_pool)

    def _note(self, text: str) -> None:
        self.notes.append(text)
        warnings.warn(text, ProcessWarning, stacklevel=3)
