"""Test a mixing bound that a user has stated. These cases are part of the check `transient`."""

import numpy as np

from markovgen.common.seeds import Purpose
from markovgen.runs.records import Case
from simulators import Process
from simulators.custom.burn_in import distribution_gap, sampling_margin
from simulators.custom.simulated import SimulatedProcess
from simulators.mixing.base import Mixing
from simulators.streams import generator

CLAIM = "the law at t approaches the stationary one as fast as the stated mixing bound says"
DRAWS = 2**14
LAGS = 8
UNSEEN = 0.01  # a total variation that these draws cannot tell from 0


def mixing_cases(process: Process, seed: int) -> list[Case]:
    """From the run's start and from a far one. There are none unless a user has stated the bound."""
    mixing = process.mixing_bound()
    if mixing is None or not isinstance(process, SimulatedProcess):
        return []
    rng = generator(seed, Purpose.CHECK_PATHS, 0, 1)  # no path has length 0
    starts = {"the run's start": process, "a far start": process.started_at(process.worst_start())}
    # The sampled stationary law is itself only as near the true one as the bound says.
    pool_error = float(_from_its_start(process, mixing).total_variation(np.array([float(process.burn_in)]))[0])
    margin = 2 * sampling_margin(DRAWS, len(starts) * LAGS * process.dim)
    return [
        _case(name, chain, _from_its_start(chain, mixing), margin + pool_error, rng) for name, chain in starts.items()
    ]


def _from_its_start(process: SimulatedProcess, mixing: Mixing) -> Mixing:
    return mixing.given(process._start()[None])


def _case(start: str, process: SimulatedProcess, mixing: Mixing, error: float, rng: np.random.Generator) -> Case:
    label = f"mixing from {start}"
    candidates = np.unique(np.geomspace(1, process.burn_in, 64).round())
    bounds = mixing.total_variation(candidates)
    refutable = np.flatnonzero(bounds + error < 1)
    if not len(refutable):
        return Case(label, "vacuous", None, None, None, f"the stated bound says nothing up to t = {process.burn_in}")
    # A later lag than the first whose bound is as good as 0 would add nothing.
    first = int(refutable[0])
    last = int(np.clip(np.count_nonzero(bounds > UNSEEN), first, len(bounds) - 1))
    places = np.unique(np.linspace(first, last, LAGS).round().astype(int))
    stationary = process.law().sample(DRAWS, rng)
    gaps = np.array([distribution_gap(process.law(int(t)).sample(DRAWS, rng), stationary) for t in candidates[places]])
    worst = int((gaps - bounds[places]).argmax())
    gap = float(gaps[worst])
    bound = float(bounds[places[worst]])
    finding = (
        f"at t = {candidates[places[worst]]:.0f} a coordinate's distribution function is {gap:.2g} ± {error:.2g} "
        f"from the stationary one, against a stated bound of {bound:.2g}"
    )
    interval = max(gap - error, 0.0), min(gap + error, 1.0)
    return Case(label, "fail" if gap - error > bound else "pass", gap, interval, bound, finding)
