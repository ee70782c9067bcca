"""A mixing bound at every lag, from its values at a few hundred."""

import numpy as np
from numpy.typing import ArrayLike

from simulators.arrays import Floats
from simulators.mixing.base import Mixing

EVERY_LAG = 48  # up to this. Beyond, the known lags are a factor GROWTH apart
GROWTH = 1.05


class LagTable:
    """The true total variation and separation never rise with the lag, so an earlier lag's bound serves a later one."""

    def __init__(self, mixing: Mixing, longest: int) -> None:
        spread = EVERY_LAG * GROWTH ** np.arange(np.log(max(longest / EVERY_LAG, 1)) / np.log(GROWTH))
        self.lags: Floats = np.union1d(np.arange(1.0, EVERY_LAG + 1), spread.round())
        self._variation = np.minimum.accumulate(mixing.total_variation(self.lags))
        self._separation = np.minimum.accumulate(mixing.separation(self.lags))

    def total_variation(self, lags: ArrayLike) -> Floats:
        return self._variation[self._places(lags)]

    def separation(self, lags: ArrayLike) -> Floats:
        return self._separation[self._places(lags)]

    def _places(self, lags: ArrayLike) -> np.ndarray:
        return np.searchsorted(self.lags, lags, side="right") - 1
