"""A process that is known only by running it."""

import copy
import warnings
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from simulators.arrays import Floats
from simulators.base import Constant, Constants, Process
from simulators.custom.contraction import Contraction, estimate_contraction, estimate_variance_proxy
from simulators.custom.function import UserFunction
from simulators.custom.sampled_law import SampledLaw
from simulators.custom.statements import Statements, with_more
from simulators.custom.stationary import Pool, estimated_burn_in, estimated_pool, watched_pool
from simulators.errors import InputError
from simulators.laws import Law
from simulators.mixing.base import Mixing
from simulators.mixing.stated import RadialMixing
from simulators.streams import generator

BATCHES = 16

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
        self.statements = Statements()
        self._function_notes: list[str] = []
        self._sampling_notes: list[str] = []  # these depend on what is stated
        self._function = function
        self._latent = latent
        self._origin = self  # copies with other starts share its estimates and its stationary laws
        self._stationary_laws: dict[int, Law] = {}  # by the number of states
        if function.slow_because:
            self._note_of_function(
                f"numba cannot compile {self.name}, so it runs slowly, in Python ({function.slow_because})"
            )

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

    @property
    def notes(self) -> list[str]:
        """The warnings that it has given."""
        return [*self._function_notes, *self._sampling_notes]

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
        stated = self.statements
        if stated.kappa is None:
            _, upper_end = self.contraction.interval
            coupling = Constant(self.contraction.coupling, "estimated")
            kappa = Constant(upper_end, "estimated")
        else:
            coupling = Constant(stated.coupling, "assumed")
            kappa = Constant(stated.kappa, "assumed")
        return Constants(coupling, kappa, self._variance_proxy(), log_sobolev=None, reversible=False)

    @property
    def burn_in(self) -> int:
        """The steps after which its law counts as stationary."""
        if self._estimates_its_burn_in:
            return estimated_burn_in(self.constants.coupling.value, self.kappa)
        return self._pool.burn_in

    def assuming(
        self,
        *,
        kappa: float | None = None,
        coupling: float | None = None,
        variance_proxy: float | None = None,
        mixing: Callable[..., Any] | None = None,
    ) -> Self:
        """The same process, with these taken on trust. Whatever rests on them is labelled "assumed".

        Two copies come together like `coupling`·`kappa`^n, where `coupling` is 1 unless it is stated. `mixing(lag)`
        bounds the total variation between the law that many steps after any state and the stationary law.
        `mixing(lag, radius)` does so for the states whose Euclidean norm is at most `radius`.
        """
        if not self.bounded and any(each is not None for each in (kappa, coupling, variance_proxy)):
            raise InputError(
                f"kappa, coupling and variance_proxy serve only the bounds on the cube, and the states of {self.name} "
                "are unbounded; state mixing alone"
            )
        other = copy.copy(self)
        for derived in ("contraction", "constants", "_pool", "_stationary_states"):
            vars(other).pop(derived, None)
        other.statements = with_more(self.statements, kappa, coupling, variance_proxy, mixing)
        if self.bounded and isinstance(other.statements.mixing, RadialMixing):
            other.statements = replace(other.statements, mixing=other.statements.mixing.up_to(self.dim**0.5))
        other._sampling_notes = []
        other._origin = other
        other._stationary_laws = {}
        other.statements.remembered(other._start(), np.ones(1))  # a faulty function is refused here
        return other

    def mixing_bound(self) -> Mixing | None:
        return self.statements.mixing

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

    def _variance_proxy(self) -> Constant:
        if self.statements.variance_proxy is not None:
            return Constant(self.statements.variance_proxy, "assumed")
        if self.statements.kappa is None and not self.contraction.forgot:
            # The starts say little of where paths go, so take what holds for any step.
            return Constant(self.dim**2 / 4, "estimated")
        clouds = []
        for start in self._trial_starts():
            moved = self._advance(np.tile(start, (4096, 1)), 1, generator(SEED, PROXY_STREAM))
            clouds.append(self._observe(moved))
        return Constant(estimate_variance_proxy(np.array(clouds), self.independent), "estimated")

    def _distance_from(self, state: Floats) -> float:
        return float(np.abs(self._origin._stationary_states - state).sum(axis=1).mean())

    def _start(self) -> Floats:
        return self._observe(self._latent[None])[0]

    def _law(self, first: float, states: int) -> Law:
        if first < self.burn_in:
            return SampledLaw(self, int(first), states)
        return self._stationary_laws.setdefault(states, SampledLaw(self._origin, None, states))

    def _sample_windows(self, first: int | None, states: int, count: int, rng: np.random.Generator) -> Floats:
        if first is None and count <= len(self._pool.latent):
            latent = rng.choice(self._pool.latent, count, replace=False)  # so still independent draws
        else:
            latent = self._advance(np.tile(self._latent, (count, 1)), first or self.burn_in, rng)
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
        return self.dim * self._pool.remembered

    @property
    def _estimates_its_burn_in(self) -> bool:
        return self.bounded and not self.statements.of_forgetting

    @cached_property
    def _pool(self) -> Pool:
        if self._origin is not self:
            return self._origin._pool
        rng = generator(SEED, POOL_STREAM)
        if self._estimates_its_burn_in:
            return estimated_pool(self, self.constants.coupling.value, self.kappa, rng)
        return watched_pool(self, rng)

    @cached_property
    def _stationary_states(self) -> Floats:
        return self._observe(self._pool.latent)

    def _note_of_function(self, text: str) -> None:
        self._function_notes.append(text)
        warnings.warn(text, ProcessWarning, stacklevel=3)

    def _note(self, text: str) -> None:
        self._sampling_notes.append(text)
        warnings.warn(text, ProcessWarning, stacklevel=3)
