"""Linear autoregressions on the windows that span no missing value and no gap."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from simulators.arrays import Floats

Rows = NDArray[np.intp]
MAX_ORDER = 24
WINDOWS_PER_WEIGHT = 15
KEPT_SHARE = 0.6  # an order is only tried if it leaves this share of the pairs
ORDER_WINDOWS = 20_000  # the latest, on which an order is chosen


def run_lengths(values: Floats, gaps: NDArray[np.bool_]) -> Rows:
    """For each row, how many rows up to and including it are complete, with no gap between them."""
    rows = np.arange(len(values))
    complete = np.isfinite(values.reshape(len(values), -1)).all(axis=1)
    starts = np.where(gaps, rows, 0)  # the earliest row at which each row's run can start
    starts[~complete] = rows[~complete] + 1
    return rows + 1 - np.maximum.accumulate(starts)


def lagged(values: Floats, rows: Rows, order: int) -> Floats:
    """The `order` rows before each of `rows`, flattened with the newest first."""
    return values[rows[:, None] - np.arange(1, order + 1)].reshape(len(rows), -1)


def with_constant(x: Floats) -> Floats:
    return np.column_stack([np.ones(len(x)), x])


def least_squares(x: Floats, y: Floats) -> Floats:
    """For columns of about unit size. Where they are collinear, the smallest weights."""
    return np.linalg.pinv(x.T @ x, rcond=1e-12, hermitian=True) @ (x.T @ y)


def standardised(values: Floats) -> Floats:
    centred = values - np.nanmean(values, axis=0)
    deviation = np.nanstd(centred, axis=0)
    return centred / np.where(deviation > 0, deviation, 1.0)


def longest_order(runs: Rows, columns: int, limit: int = MAX_ORDER) -> int:
    """The largest order that the data can bear."""
    pairs = np.count_nonzero(runs > 1)
    order = 1
    while order < limit:
        if np.count_nonzero(runs > order + 1) < max(KEPT_SHARE * pairs, WINDOWS_PER_WEIGHT * (order + 1) * columns):
            break
        order += 1
    return order


@dataclass(frozen=True)
class Orders:
    akaike: int  # the better for forecasts
    schwarz: int  # the sparer


def choose_orders(values: Floats, runs: Rows, limit: int = MAX_ORDER) -> Orders:
    """For values of shape (rows, columns). Every order is scored on the same windows."""
    columns = values.shape[1]
    longest = longest_order(runs, columns, limit)
    rows = np.flatnonzero(runs > longest)[-ORDER_WINDOWS:]
    values = standardised(values)
    table = np.c_[with_constant(lagged(values, rows, longest)), values[rows]]
    # In a triangular factor, the rows below the first k hold what the first k columns leave of the targets.
    targets = np.asarray(np.linalg.qr(table, mode="r"))[:, -columns:]
    orders = np.arange(1, longest + 1)
    covariances = []
    for order in orders:
        left = targets[1 + order * columns :]
        covariances.append(left.T @ left / len(rows) + 1e-14 * np.eye(columns))
    misfits = len(rows) * np.linalg.slogdet(covariances)[1]

    def best(cost_of_a_weight: float) -> int:
        return int(orders[np.argmin(misfits + cost_of_a_weight * orders * columns**2)])

    return Orders(akaike=best(2), schwarz=best(np.log(len(rows))))


def residuals(column: Floats, runs: Rows, order: int) -> Floats:
    """Of an autoregression fitted on the whole column, and NaN where there is no window."""
    rows = np.flatnonzero(runs > order)
    column = standardised(column)
    errors = np.full(len(column), np.nan)
    x = with_constant(lagged(column, rows, order))
    errors[rows] = column[rows] - x @ least_squares(x, column[rows])
    return errors
