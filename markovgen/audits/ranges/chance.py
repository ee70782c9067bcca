"""The chance that the later error is far from the held-out one. docs/theory/future-loss-range.md gives the reasoning.

The weights were set on the development and validation series of benchmarks/ranges/real_series.py.
"""

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from markovgen.audits.ranges.drift import LEAST_RECENT, DriftingLaw
from markovgen.audits.ranges.stationary import Ends
from simulators.arrays import Floats

GAUGE_LEVEL = 0.8  # of the stationary range from which the noise is read
LEAST_END = 0.01  # of the mean, for that range's ends
NOISE_WEIGHT = 0.5
HELD_OUT_WEIGHT = 0.25  # of the level's movement within the held-out losses
EARLIER_WEIGHT = 0.75  # of its movement before them
MOST_EARLIER = 0.7  # so that a change long past gives a chance under a half by itself
DEGREES = 4


def chance_off(drifting: DriftingLaw, horizon: int, factor: float, earlier_movement: float | None) -> Floats:
    """That the later mean is over `factor` times the held-out one, or under its share."""
    limit = np.log(factor)
    low, high = _stationary_log_ends(drifting, horizon)
    middle = (low + high) / 2
    noise = np.maximum((high - low) / 2 / ndtri((1 + GAUGE_LEVEL) / 2), 1e-12)
    if_stationary = ndtr((-limit - middle) / noise) + ndtr((middle - limit) / noise)

    earlier = drifting.movement if earlier_movement is None else min(earlier_movement, MOST_EARLIER)
    movement = np.hypot(HELD_OUT_WEIGHT * drifting.movement, EARLIER_WEIGHT * earlier)
    scale = np.hypot(NOISE_WEIGHT * noise, movement)
    centre = np.log(np.maximum(drifting.recent, LEAST_RECENT))
    if_moving = stdtr(DEGREES, (-limit - centre) / scale) + stdtr(DEGREES, (centre - limit) / scale)
    return np.maximum(if_moving, if_stationary)


def _stationary_log_ends(drifting: DriftingLaw, horizon: int) -> Ends:
    """Of the later mean over the held-out one."""
    ends = np.array(drifting.law.range(horizon, GAUGE_LEVEL))
    low, high = np.log(np.maximum((ends - drifting.floor) / drifting.height, LEAST_END))
    return low, high
