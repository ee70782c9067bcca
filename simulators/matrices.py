"""A user's matrix as a float64 array: from lists, arrays, tensors, sparse matrices or labelled frames."""

import math
from typing import Any

import numpy as np

from simulators.arrays import Floats
from simulators.errors import InputError
from simulators.labels import as_pandas, column_labels, column_order, row_labels, warn_caller

MAX_SPARSE_ENTRIES = 2**24  # when written out
EXACT = 1e-9  # rows that sum to 1 this nearly are kept as they are
FLOAT_ERROR = 1e-5  # of a row's sum, and of an entry below 0. It covers arithmetic in float32
MOST_ROUNDED = 0.0101  # of a row's sum, for entries that were written with few decimals


def read_numbers(name: str, value: Any, example: str) -> Floats:
    """A copy of a list, or of equally long rows, of finite numbers. Labels are not looked at."""
    if hasattr(value, "toarray"):  # SciPy's sparse matrices
        if math.prod(value.shape) > MAX_SPARSE_ENTRIES:
            raise InputError(f"{name} is too large, with the shape {value.shape}; give a smaller one")
        value = value.toarray()
    elif hasattr(value, "detach"):
        value = value.detach().cpu().to_dense().tolist()
    else:
        labelled = as_pandas(value)
        if labelled is not None:
            value = labelled.to_numpy().tolist()  # pandas' nullable numbers would stay objects
    try:
        table = np.array(value)
    except ValueError:
        table = np.array(None)
    if table.dtype.kind not in "iuf" or not np.isfinite(table).all():
        raise InputError(f"{name} must hold finite numbers in rows of equal length, as in {example}")
    return table.astype(float, order="C")


def read_square(name: str, value: Any, example: str) -> Floats:
    """A matrix whose rows and columns are the same things. A frame's columns are put in the order of its rows."""
    matrix = read_numbers(name, value, example)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"{name} must be square, as in {example}; got the shape {matrix.shape}")
    order = column_order(column_labels(value), row_labels(value), f"the columns of {name}", "its rows")
    return np.ascontiguousarray(matrix[:, order])


def stochastic(name: str, matrix: Floats) -> Floats:
    """Rows of chances, of any length, with their rounding errors taken out. Any larger error is refused."""
    if matrix.min() < -FLOAT_ERROR or matrix.max() > 1 + FLOAT_ERROR:
        raise InputError(f"{name} must hold chances in [0, 1]; got entries from {matrix.min():g} to {matrix.max():g}")
    sums = matrix.sum(axis=1)
    errors = np.abs(sums - 1)
    if matrix.min() >= 0 and errors.max() <= EXACT:
        return matrix
    wrong = errors > np.maximum(_decimal_error(matrix), FLOAT_ERROR)
    if wrong.any():
        row = int(np.argmax(np.where(wrong, errors, 0)))
        by_columns = np.allclose(matrix.sum(axis=0), 1, rtol=0, atol=FLOAT_ERROR)
        remedy = "its columns do, so transpose it" if by_columns else "mend it, or divide each row by its sum"
        raise InputError(
            f"row {row} of {name} sums to {sums[row]:.12g}; each row, counted from 0, must sum to 1: {remedy}"
        )
    if errors.max() > FLOAT_ERROR:
        row = int(errors.argmax())
        warn_caller(
            f"row {row} of {name} sums to {sums[row]:.6g}, which rounded entries explain, so each row was divided by "
            "its sum; give more decimals to avoid that"
        )
    chances = np.maximum(matrix, 0)
    return chances / chances.sum(axis=1, keepdims=True)


def _decimal_error(matrix: Floats) -> Floats:
    """How far each row's sum may be from 1, if the entries were rounded to the decimals that they show."""
    for decimals in range(2, 8):
        if np.allclose(matrix, matrix.round(decimals), rtol=2e-7, atol=0):
            # Each is off by under half a unit, so two entries cannot be off by a whole one.
            halves = np.count_nonzero(matrix, axis=1) - 0.5
            return np.minimum(halves * 10.0**-decimals / 2, MOST_ROUNDED)
    return np.zeros(len(matrix))
