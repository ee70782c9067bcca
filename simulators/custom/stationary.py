"""The stationary law of a process that is known only by running it, as a pool of independent states."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from simulators.arrays import Floats
from simulators.custom.burn_in import BurnIn, burn_in, sampling_margin
from simulators.custom.contraction import PATIENCE, TIMES
from simulators.custom.function import UserFunction
from simulators.custom.statements import Statements

STATIONARY = 1e-4  # the law counts as stationary once no more than this share of the start is left
MAX_BURN_IN = 2 * TIMES[-1]
MAX_WATCHED_BURN_IN = 2**15  # for compiled code
SMALLEST_POOL = 2**15  # states
LARGEST_POOL = 2**20  # numbers


class Chain(Protocol):
    """What a pool asks of its process."""

    name: str
    dim: int
    bounded: bool
    statements: Statements
    _function: UserFunction
    _latent: Floats

    def _advance(self, latent: Floats, steps: int, rng: np.random.Generator) -> Floats: ...

    def _observe(self, latent: Floats) -> Floats: ...

    def _start(self) -> Floats: ...

    def _note(self, text: str) -> None: ...


@dataclass(frozen=True)
class Pool:
    latent: Floats  # (count, dim)
    burn_in: int
    remembered: float  # an estimate of the share of the start that is left in it


def estimated_burn_in(coupling: float, kappa: float) -> int:
    if kappa == 0:
        return 1
    if kappa**MAX_BURN_IN > 1 / 2:  # no burn-in would do, and the law's error says so
        return PATIENCE
    steps = math.ceil(math.log(STATIONARY / coupling) / math.log(kappa))
    return min(max(1, steps), MAX_BURN_IN)


def estimated_pool(chain: Chain, coupling: float, kappa: float, rng: np.random.Generator) -> Pool:
    steps = estimated_burn_in(coupling, kappa)
    latent = chain._advance(np.tile(chain._latent, (_pool_size(chain, steps), 1)), steps, rng)
    return Pool(latent, steps, min(coupling * kappa**steps, 1.0))


def watched_pool(chain: Chain, rng: np.random.Generator) -> Pool:
    """Without an estimate of κ. The burn-in is as long as the statements ask, and longer if the law still moves."""
    statements = chain.statements
    longest = MAX_BURN_IN if chain._function.slow_because else MAX_WATCHED_BURN_IN
    stated = statements.lag_to_forget(chain._start(), STATIONARY, longest) if statements.of_forgetting else None
    watched = burn_in(
        np.tile(chain._latent, (SMALLEST_POOL, 1)),
        lambda latent, steps: chain._advance(latent, steps, rng),
        chain._observe,
        least=stated or PATIENCE,
        longest=longest,
        resolution=STATIONARY if chain.bounded else 0.0,
    )
    _note_a_false_mixing_bound(chain, watched)
    remembered = float(statements.remembered(chain._start(), np.array([float(watched.steps)]))[0])
    if not watched.settled:
        remembered = 1.0
        chain._note(
            f"the law of {chain.name} is still moving after {watched.steps:,} steps, so its future risks at t = ∞ may "
            "be far off; it may have no stationary law"
        )
    elif statements.of_forgetting and stated is None:
        chain._note(
            f"by what is stated of {chain.name}, it may remember its start for over {longest:,} steps; its stationary "
            f"law is sampled after {watched.steps:,}, when it seemed to have settled"
        )
    latent = watched.latent
    if more := _pool_size(chain, watched.steps) - len(latent):
        latent = np.vstack([latent, chain._advance(np.tile(chain._latent, (more, 1)), watched.steps, rng)])
    return Pool(latent, watched.steps, remembered)


def _pool_size(chain: Chain, steps: int) -> int:
    """As many states as a few seconds buy. Only distances need so many, and only on the cube are they measured."""
    if not chain.bounded:
        return SMALLEST_POOL
    affordable = chain._function.affordable_steps // (steps * chain.dim)
    return max(SMALLEST_POOL, min(affordable, LARGEST_POOL // chain.dim))


def _note_a_false_mixing_bound(chain: Chain, watched: BurnIn) -> None:
    """Two laws that are each near the stationary one are near each other."""
    if chain.statements.mixing is None:
        return
    mixing = chain.statements.mixing.given(chain._start()[None])
    margin = 2 * sampling_margin(len(watched.latent), len(watched.drifts) * chain.dim)
    for drift in watched.drifts:
        allowed = mixing.total_variation(np.array([drift.earlier, drift.later], dtype=float)).sum()
        if drift.size > allowed + margin:
            chain._note(
                f"the stated mixing bound of {chain.name} is false: its laws at t = {drift.earlier} and {drift.later} "
                f"differ by {drift.size:.2g} in one event's chance, and the bound allows {allowed:.2g}"
            )
            return
