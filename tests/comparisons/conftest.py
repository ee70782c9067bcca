import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def backtest():
    """A rolling backtest of random walks. `good` adds a little noise to the last value, and `poor` adds much."""

    def table(series=3, cutoffs=60, leads=(1, 2, 3), every=1, times=None, start=30, seed=0):
        rng = np.random.default_rng(seed)
        length = start + cutoffs * every + max(leads)
        times = pd.date_range("2020-01-01", periods=length) if times is None else times[:length]
        walks = 100 + rng.standard_normal((series, length)).cumsum(axis=1)
        which, window, lead = np.indices((series, cutoffs, len(leads))).reshape(3, -1)
        cutoff = start + window * every
        target = cutoff + np.array(leads)[lead]
        names = np.array([f"s{number}" for number in range(series)])
        rows = pd.DataFrame({"unique_id": names[which], "ds": times[target], "cutoff": times[cutoff]})
        rows["y"] = walks[which, target]
        rows["good"] = walks[which, cutoff] + 0.2 * rng.standard_normal(len(rows))
        rows["poor"] = walks[which, cutoff] + 3 * rng.standard_normal(len(rows))
        history = pd.DataFrame({"unique_id": names.repeat(length), "ds": [*times] * series, "y": walks.ravel()})
        return rows, history

    return table
