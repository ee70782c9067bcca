"""How δ is shared among the modes."""

import math

import numpy as np

from markovgen.certificates.spectral.series import Degrees, degrees
from simulators.arrays import Floats

USUAL_DEGREE = 8  # half of an input's share of δ goes to the degrees below this


def mode_log_odds(shape: Degrees, delta: float) -> Floats:
    """ln(2/δ_k), where the δ_k of all k ≠ 0 sum to δ. They depend on no shape, so one event serves every degree."""
    c = USUAL_DEGREE
    odds = sum(np.log((k + c) * (k + c + 1) / c) for k in degrees(shape))
    return np.asarray(odds + math.log(2 * (1 - (c + 1) ** -len(shape))) - math.log(delta))
