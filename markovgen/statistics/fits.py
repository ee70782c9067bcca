"""The slope of a straight line, with its uncertainty."""

from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from simulators.arrays import Floats


@dataclass(frozen=True)
class Slope:
    value: float
    interval: tuple[float, float]  # 95%
    at_least: float  # a one-sided lower limit, at the level asked for


def fit_slope(x: Floats, y: Floats, level: float) -> Slope:
    """Least squares, with errors that allow the spread of y to change with x (MacKinnon and White's HC1).

    Every run fits one, and statsmodels would take over a second to load.
    """
    centred = x - x.mean()
    squares = centred @ centred
    slope = float(centred @ y / squares)
    residuals = y - y.mean() - slope * centred
    freedom = len(x) - 2
    error = float(np.sqrt(len(x) / freedom * np.sum((centred * residuals) ** 2)) / squares)
    reach = float(stdtrit(freedom, 0.975)) * error
    return Slope(slope, (slope - reach, slope + reach), slope + float(stdtrit(freedom, level)) * error)
