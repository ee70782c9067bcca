"""How often `compare` calls two equally good models different, beside statsmodels' Diebold–Mariano test."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import markovgen as mg
from simulators.arrays import Floats

SERIES = 2000
SIZES = ((1, 20), (1, 100), (1, 500), (12, 48), (12, 100), (12, 500))  # the lead, and the number of cutoffs
ERRORS = ("normal", "heavy-tailed", "persistent", "unlike")
TABLES = 200
SERIES_IN_A_TABLE = 10
WORSE = 1.5  # times the RMSE, for the test's power
BURN_IN = 100
SEED = 52_000


def equal_errors(kind: str, count: int, n: int, lead: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Two models' errors, as (count, n), with one variance. Both miss the next `lead` shocks of the series."""

    def shocks() -> Floats:
        shape = (count, n + BURN_IN)
        return rng.standard_t(4, shape) if kind == "heavy-tailed" else rng.standard_normal(shape)

    def overlapping() -> Floats:
        return lfilter(np.ones(lead), [np.sqrt(lead)], shocks())[:, -n:]

    shared = overlapping()
    if kind == "unlike":  # the second's errors are bounded, and independent in time
        return shared, rng.uniform(-np.sqrt(3), np.sqrt(3), (count, n))
    if kind == "persistent":
        first, second = (shared + lfilter([0.3], [1, -0.9], shocks())[:, -n:] for _ in range(2))
        return first, second
    return shared + 0.7 * overlapping(), shared + 0.7 * overlapping()


def as_table(first: Floats, second: Floats, lead: int) -> pd.DataFrame:
    """The actual values are never known at a cutoff, so there is no baseline and only one pair."""
    series, cutoff = np.indices(first.shape).reshape(2, -1)
    columns = {"unique_id": series, "ds": 2 * (cutoff + lead) - 1, "cutoff": 2 * cutoff, "y": 0.0}
    return pd.DataFrame({**columns, "first": first.ravel(), "second": second.ravel()})


def false_differences() -> list[dict[str, Any]]:
    from statsmodels.tsa.stattools import diebold_mariano_test

    rng = np.random.default_rng(SEED)
    rows = []
    for lead, n in SIZES:
        row: dict[str, Any] = {"lead": lead, "cutoffs": n}
        peer = []
        for kind in ERRORS:
            first, second = equal_errors(kind, SERIES, n, lead, rng)
            row[kind] = _share_called_different(first, second, lead)
            tests = (
                diebold_mariano_test(np.zeros(n), one, other, harvey_adj=True, horizon=lead)
                for one, other in zip(first, second, strict=True)
            )
            peer.append(float(np.mean([test.pvalue < 0.05 for test in tests])))
        row["statsmodels"] = max(peer)
        first, second = equal_errors("normal", SERIES, n, lead, rng)
        row["power"] = _share_called_different(first, WORSE * second, lead)
        tables = (as_table(*equal_errors("normal", SERIES_IN_A_TABLE, n, lead, rng), lead) for _ in range(TABLES))
        results = [mg.compare(table, "squared") for table in tables]
        row["any in a table"] = float(np.mean([result.pairs().p.min() < 0.05 for result in results]))
        row["overall"] = float(np.mean([result.overall().p[0] < 0.05 for result in results]))
        rows.append(row)
    return rows


def _share_called_different(first: Floats, second: Floats, lead: int) -> float:
    return float(np.mean(mg.compare(as_table(first, second, lead), "squared").pairs().p_alone < 0.05))
