"""Estimate (D, κ) and v from clouds of coupled paths."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.special import logsumexp, stdtrit

from simulators.arrays import Floats

TIMES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768, 1024, 1536, 2048)
FORGOTTEN = 0.05  # the share of the first distance at which to stop; well above the clouds' sampling noise
PATIENCE = 128  # paths that have hardly come closer by this time will not meet by the last
NO_CONTRACTION = 1 - 1e-9  # stands for κ = 1, and makes every bound vacuous
TINY = 1e-300  # in place of a divisor of 0
TILTS = (-4, -2, -1, -0.5, 0.5, 1, 2, 4)  # in units of one over the standard deviation


@dataclass(frozen=True)
class Contraction:
    kappa: float
    interval: tuple[float, float]  # about 95%
    coupling: float  # D, for the interval's upper end
    forgot: bool  # whether the paths came together in time


@dataclass(frozen=True)
class _History:
    """How far apart the clouds of each pair of starts were."""

    times: list[int]  # from 0
    distances: Floats  # (time, pair, batch)
    forgot: bool


def estimate_contraction(starts: Floats, clouds_at: Callable[[int], Floats]) -> Contraction:
    """`clouds_at(n)` gives X_n as (start, batch, path, dim), for rising n, with noise shared among the starts."""
    history = _follow(starts, clouds_at)
    times = history.times
    middle = max(place for place, time in enumerate(times) if time <= times[-1] // 2)
    # The second half is the steadier. The last stretch widens the interval if faster modes had not yet died out.
    half_low, kappa, half_high = _decay_since(history, middle)
    last_low, _, last_high = _decay_since(history, -2)
    low = min(half_low, last_low)
    high = max(half_high, last_high)
    return Contraction(kappa, (low, high), _least_coupling(history, high), history.forgot)


def _follow(starts: Floats, clouds_at: Callable[[int], Floats]) -> _History:
    pairs = list(combinations(range(len(starts)), 2))
    at_first = np.array([np.abs(starts[a] - starts[b]).sum() for a, b in pairs])
    times = [0]
    later = []
    for time in TIMES:
        clouds = clouds_at(time)
        if clouds.shape[-1] == 1:  # on the line, pairing by rank is the best coupling there is
            clouds = np.sort(clouds, axis=2)
        distances = np.array([np.abs(clouds[a] - clouds[b]).sum(-1).mean(-1) for a, b in pairs])
        later.append(distances)
        times.append(time)
        share_left = distances.mean(axis=1).max() / max(at_first.max(), TINY)
        forgot = bool(share_left <= FORGOTTEN)
        hopeless = time >= PATIENCE and share_left > 1 - FORGOTTEN
        if forgot or hopeless:
            break
    first = np.broadcast_to(at_first[:, None], later[0].shape)
    return _History(times, np.array([first, *later]), forgot)


def _decay_since(history: _History, place: int) -> list[float]:
    """The factor per step from that place in the history to its end, as low, estimate and high."""
    early = _furthest_pair(history.distances[place])
    late = _furthest_pair(history.distances[-1])
    steps = history.times[-1] - history.times[place]
    by_batch = (late / np.maximum(early, TINY)) ** (1 / steps)
    margin = stdtrit(len(by_batch) - 1, 0.975) * by_batch.std(ddof=1) / math.sqrt(len(by_batch))
    return np.clip(by_batch.mean() + margin * np.array([-1, 0, 1]), 0, NO_CONTRACTION).tolist()


def _furthest_pair(distances: Floats) -> Floats:
    """From (pair, batch) to (batch,)."""
    return distances[distances.mean(axis=1).argmax()]


def _least_coupling(history: _History, kappa: float) -> float:
    """The least D ≥ 1 for which D κ^t covers every distance that stands clear of the noise."""
    at_first = history.distances[0, :, 0]
    means = history.distances.mean(axis=2)
    decay = np.maximum(kappa ** np.array(history.times), TINY)
    needed = means / np.maximum(at_first, TINY) / decay[:, None]
    clear = means > FORGOTTEN * at_first.max()
    return float(needed[clear].max(initial=1.0))


def estimate_variance_proxy(clouds: Floats, independent: bool) -> float:
    """From one step out of each start, as (start, path, dim): the largest proxy that any coordinate shows."""
    centred = clouds - clouds.mean(axis=1, keepdims=True)
    deviations = np.maximum(centred.std(axis=1), 1e-150)
    proxies = centred.var(axis=1)
    for tilt in TILTS:
        log_mean = logsumexp(tilt * centred / deviations[:, None], axis=1) - math.log(clouds.shape[1])
        proxies = np.maximum(proxies, 2 * log_mean * (deviations / tilt) ** 2)
    by_coordinate = np.minimum(proxies.max(axis=0), 0.25)  # Hoeffding's lemma
    if independent:
        return float(by_coordinate.sum())
    return float(np.sqrt(by_coordinate).sum() ** 2)
