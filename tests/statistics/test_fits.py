import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from markovgen.statistics.fits import fit_slope


def test_a_slope_and_its_limits_are_those_of_statsmodels():
    rng = np.random.default_rng(0)
    x = np.repeat([5.0, 7.0, 9.0], 6)
    y = -0.5 * x + x * rng.standard_normal(len(x))
    fit = OLS(y, np.column_stack([np.ones(len(x)), x])).fit(cov_type="HC1", use_t=True)
    slope = fit_slope(x, y, 1e-3)
    assert (slope.value, *slope.interval) == pytest.approx((fit.params[1], *fit.conf_int(0.05)[1]))
    assert slope.at_least == pytest.approx(fit.conf_int(2e-3)[1, 0])
