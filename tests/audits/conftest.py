import numpy as np
import pytest
from scipy.signal import lfilter


@pytest.fixture(scope="session")
def ar():
    """Stationary autoregressions with unit noise: one path, or `paths` of them."""

    def simulate(coefficients, n, seed=0, paths=None):
        noise = np.random.default_rng(seed).standard_normal((paths or 1, n + 200))
        values = lfilter([1], np.r_[1, -np.atleast_1d(coefficients)], noise)[:, 200:]
        return values if paths else values[0]

    return simulate
