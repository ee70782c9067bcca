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
    rows, complete = np.arange(len(values)), np.isfinite(values.reshape(len(values), -1)).all(axis=1)
    starts = np.where(complete, np.where(gaps, rows, 0), rows + 1)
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
    order, pairs = 1, np.count_nonzero(runs > 1)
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
    rows, values = np.flatnonzero(runs > longest)[-ORDER_WINDOWS:], standardised(values)
    table, orders = np.c_[with_constant(lagged(values, rows, longest)), values[rows]], np.arange(1, longest + 1)
    # In a triangular factor, the rows below the first k hold what the first k columns leave of the targets.
    targets = np.asarray(np.linalg.qr(table, mode="r"))[:, -columns:]
    left = (targets[1 + order * columns :] for order in orders)
    fits = len(rows) * np.linalg.slogdet([each.T @ each / len(rows) + 1e-14 * np.eye(columns) for each in left])[1]
    return Orders(*(int(orders[np.argmin(fits + cost * orders * columns**2)]) for cost in (2, np.log(len(rows)))))


def residuals(column: Floats, runs: Rows, order: int) -> Floats:
    """Of an autoregression fitted on the whole column, and NaN where there is no window."""
    rows, column, errors = np.flatnonzero(runs > order), standardised(column), np.full(len(column), np.nan)
    x = with_constant(lagged(column, rows, order))
    errors[rows] = column[rows] - x @ least_squares(x, column[rows])
    return errors
