"""The slope of a straight line, with its uncertainty."""

from dataclasses import dataclass

import numpy as np

from simulators.arrays import Floats


@dataclass(frozen=True)
class Slope:
    value: float
    interval: tuple[float, float]  # 95%
    at_least: float  # a one-sided lower limit, at the level asked for


def fit_slope(x: Floats, y: Floats, level: float) -> Slope:
    """Least squares, with errors that allow the spread of y to change with x."""
    from statsmodels.regression.linear_model import OLS

    spread = x.std()
    design = np.column_stack([np.ones(len(x)), (x - x.mean()) / spread])
    fit = OLS(y, design).fit(cov_type="HC1", use_t=True)
    low, high = fit.conf_int(0.05)[1] / spread
    at_least = fit.conf_int(2 * level)[1, 0] / spread
    return Slope(float(fit.params[1] / spread), (float(low), float(high)), at_least)
