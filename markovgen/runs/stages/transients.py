"""How far the law at small t is from the stationary one."""

import functools
import math

import numpy as np

from markovgen.common.seeds import Purpose
from markovgen.distances.line import w1_between_laws
from markovgen.distances.transport import transport_cost
from markovgen.runs.checks.transient import transient_times
from markovgen.runs.records import Transient
from simulators import Process
from simulators.arrays import Floats
from simulators.laws import Quadrature
from simulators.streams import generator

COUPLED_VALUES = 2**15
FEWEST_PAIRS = 2**10
STANDARD_ERRORS = 5  # a mean is this far off once in a million times


def measure_transients(process: Process, kappa: float, seed: int = 0) -> list[Transient]:
    """From the process's start and from the worst one. Empty if it gives neither marginals nor a coupling."""
    starts = {"the run's start": process, "the worst start": process.started_at(process.worst_start())}
    # No path has length 0, so this stream is free.
    curves = [_curve(name, chain, kappa, generator(seed, Purpose.CHECK_PATHS, 0)) for name, chain in starts.items()]
    return [curve for curve in curves if curve]


def _curve(start: str, process: Process, kappa: float, rng: np.random.Generator) -> Transient | None:
    times = transient_times(kappa)
    scale = process.constants.coupling.value * process.start_distance()
    limit = process.law()
    laws = [process.law(t) for t in times]

    def curve(w1: Floats, error: Floats, exact: bool, upper: Floats | None = None) -> Transient:
        sampled = upper is not None or any(law.kind == "estimated" for law in (limit, *laws))
        return Transient(
            start,
            times,
            tuple(w1.tolist()),
            tuple(scale * kappa**t for t in times),
            exact,
            upper=None if upper is None else tuple(upper.tolist()),
            error=tuple(error.tolist()),
            kind="estimated" if sampled else "numerical",
        )

    error = np.array([law.error for law in laws]) + limit.error
    if (support := limit.atoms()) and all(atoms := [law.atoms() for law in laws]):
        return curve(np.array([_w1_between_atoms(each, support) for each in atoms if each]), error, True)
    w1 = None
    if all(law.marginals() for law in (limit, *laws)):
        # In ℓ1, W1 is at least the sum over coordinates, and equals it between product laws.
        between = functools.cache(w1_between_laws)
        w1 = np.array([sum(map(between, law.marginals() or (), limit.marginals() or ())) for law in laws])
        if all(law.independent for law in (limit, *laws)):
            return curve(w1, error, True)
    pairs = max(COUPLED_VALUES // process.dim, FEWEST_PAIRS)
    if (gaps := process.coupled_gaps(times, pairs, rng)) is None:
        return None if w1 is None else curve(w1, error, False)
    # A coupling's cost is an upper end, and the difference of the means is a lower one.
    noise = STANDARD_ERRORS * gaps.std(axis=1, ddof=1).sum(axis=1) / math.sqrt(pairs)
    if w1 is None:
        w1 = np.maximum(np.abs(gaps.mean(axis=1)).sum(axis=1) - noise, 0)
    return curve(w1, error + noise, False, np.abs(gaps).mean(axis=1).sum(axis=1))


def _w1_between_atoms(a: Quadrature, b: Quadrature) -> float:
    """Only the mass that differs is moved, so a tiny distance keeps its relative accuracy."""
    points, index = np.unique(np.r_[a.points, b.points], axis=0, return_inverse=True)
    excess = np.bincount(index.ravel(), np.r_[a.weights, -b.weights])
    if points.shape[1] == 1:
        return float(np.abs(excess.cumsum()[:-1]) @ np.diff(points[:, 0]))
    more = excess[excess > 0]
    less = -excess[excess < 0]
    if not (len(more) and len(less)):
        return 0.0
    cost = transport_cost(points[excess > 0], points[excess < 0], more / more.sum(), less / less.sum())
    return cost * float(more.sum())
