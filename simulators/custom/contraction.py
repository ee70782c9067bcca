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


@dataclass(frozen=True)
class Contraction:
    kappa: float
    interval: tuple[float, float]  # about 95%
    coupling: float  # D, for the interval's upper end
    forgot: bool  # whether the paths came together in time


def estimate_contraction(starts: Floats, clouds_at: Callable[[int], Floats]) -> Contraction:
    """`clouds_at(n)` gives X_n as (start, batch, path, dim), for rising n, with noise shared among the starts."""
    pairs = list(combinations(range(len(starts)), 2))
    apart = np.array([np.abs(starts[a] - starts[b]).sum() for a, b in pairs])
    times, history = [0], []
    for n in TIMES:
        clouds = clouds_at(n)
        if clouds.shape[-1] == 1:  # on the line, pairing by rank is the best coupling there is
            clouds = np.sort(clouds, axis=2)
        history.append(np.array([np.abs(clouds[a] - clouds[b]).sum(-1).mean(-1) for a, b in pairs]))
        times.append(n)
        left = history[-1].mean(axis=1).max() / max(apart.max(), 1e-300)
        forgot = bool(left <= FORGOTTEN)
        if forgot or (n >= PATIENCE and left > 1 - FORGOTTEN):
            break
    distances = np.array([np.broadcast_to(apart[:, None], history[0].shape), *history])  # (time, pair, batch)

    def decay_since(first: int) -> Floats:
        """Of the pair that is furthest apart, as (low, estimate, high). Each batch gives its own estimate."""
        early, late = (distances[i, distances[i].mean(axis=1).argmax()] for i in (first, -1))
        rates = (late / np.maximum(early, 1e-300)) ** (1 / (times[-1] - times[first]))
        margin = stdtrit(len(rates) - 1, 0.975) * rates.std(ddof=1) / math.sqrt(len(rates))
        return np.clip(rates.mean() + margin * np.array([-1, 0, 1]), 0, NO_CONTRACTION)

    # The second half is the steadier. The last stretch widens the interval if faster modes had not yet died out.
    half, last = decay_since(max(i for i, n in enumerate(times) if n <= times[-1] // 2)), decay_since(-2)
    low, kappa, high = float(min(half[0], last[0])), float(half[1]), float(max(half[2], last[2]))

    means = distances.mean(axis=2)
    ratios = means / np.maximum(apart, 1e-300) / np.maximum(high ** np.array(times), 1e-300)[:, None]
    return Contraction(kappa, (low, high), float(ratios[means > FORGOTTEN * apart.max()].max(initial=1.0)), forgot)


def estimate_variance_proxy(clouds: Floats, independent: bool) -> float:
    """From one step out of each start, as (start, path, dim): the largest proxy that any coordinate shows."""
    centred = clouds - clouds.mean(axis=1, keepdims=True)
    proxies, spread = centred.var(axis=1), np.maximum(centred.std(axis=1), 1e-150)
    for tilt in (-4, -2, -1, -0.5, 0.5, 1, 2, 4):  # in units of 1/spread
        log_mean = logsumexp(tilt * centred / spread[:, None], axis=1) - math.log(clouds.shape[1])
        proxies = np.maximum(proxies, 2 * log_mean * (spread / tilt) ** 2)
    worst = np.minimum(proxies.max(axis=0), 0.25)  # Hoeffding's lemma
    return float(worst.sum() if independent else np.sqrt(worst).sum() ** 2)
