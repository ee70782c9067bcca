"""Check what a user hands to `smooth_distance`."""

import numpy as np

from markovgen.distances.measures import Box, Points
from simulators.arrays import Floats
from simulators.base import MAX_INPUTS
from simulators.errors import InputError
from simulators.labels import Labels, column_labels, column_order, row_labels, row_order

WEIGHT_TOLERANCE = 1e-6  # float32 weights sum to 1 this nearly
MIN_WIDTH = 1e-12
MAX_WIDTH = 1e12


def check_points(name: str, value: object, coordinates: Labels = None) -> Floats:
    """If x has named `coordinates`, a frame's columns are put in their order."""
    points = _numbers(name, value)
    if points.size == 0:
        raise InputError(f"{name} is empty; give at least one point")
    if points.ndim not in (1, 2):
        hint = "; for one path of simulate(), take x[0]" if points.ndim == 3 else ""
        raise InputError(f"{name} must have shape (points,) or (points, dim); got {points.shape}{hint}")
    points = points.reshape(len(points), -1)
    if points.shape[1] > MAX_INPUTS:
        raise InputError(f"{name} has {points.shape[1]:,} coordinates, over the limit of {MAX_INPUTS}; rows are points")
    if coordinates is None:
        return points
    return points[:, column_order(column_labels(value), coordinates, f"the columns of {name}", "those of x")]


def check_weighted(sample: str, points: Floats, value: object, rows: Labels = None) -> Points:
    """`rows` are the labels of the points."""
    if value is None:
        return Points.equal(points)
    name = f"{sample}_weights"
    weights = _numbers(name, value)
    if weights.shape != (len(points),):
        raise InputError(f"{name} must have one entry for each of {len(points):,} points; got shape {weights.shape}")
    if weights.min() < 0:
        raise InputError(f"{name}[{weights.argmin()}] is negative; move a negative part to the other sample")
    with np.errstate(over="ignore"):
        total = weights.sum()
    if abs(total - 1) > WEIGHT_TOLERANCE:
        raise InputError(f"{name} must sum to 1; got {total:.9g}, so divide them by their sum")
    weights = weights[row_order(row_labels(value), rows, name, sample)]
    return Points(points[weights > 0], weights[weights > 0] / total)


def check_box(value: object, dim: int, coordinates: Labels = None) -> Box:
    if value is None:
        return Box.cube(dim)
    shape = f"box must be (low, high), each a number or one for each of {dim} coordinates"
    if not isinstance(value, tuple | list | np.ndarray) or not np.iterable(value):
        raise InputError(f"{shape}; got {type(value).__name__}")
    ends = [_numbers("box", end) for end in value]
    if len(ends) != 2 or any(end.shape not in ((), (1,), (dim,)) for end in ends):
        raise InputError(f"{shape}; got shapes {[end.shape for end in ends[:3]]}")
    corners = []
    for given, end in zip(value, ends, strict=True):
        order = column_order(row_labels(given), coordinates, "the ends of box", "the points' columns")
        corners.append(np.broadcast_to(end, dim)[order].copy())
    box = Box(*corners)
    with np.errstate(over="ignore"):
        if not ((box.widths >= MIN_WIDTH) & (box.widths <= MAX_WIDTH)).all():
            raise InputError(f"each side of box must have high − low from {MIN_WIDTH:g} to {MAX_WIDTH:g}; rescale it")
    return box


def check_inside(name: str, points: Floats, box: Box, remedy: str) -> None:
    outside = (points < box.low) | (points > box.high)
    if outside.any():
        row, axis = np.argwhere(outside)[0]
        side = f"[{box.low[axis]:g}, {box.high[axis]:g}]"
        raise InputError(f"{name}[{row}] has a coordinate {float(points[row, axis])!r}, outside {side}; {remedy}")


def _numbers(name: str, value: object) -> Floats:
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries; remove them")
    try:
        array = np.asarray(value)
        if array.dtype.kind not in "biufO":
            raise TypeError
        array = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} must be an array of real numbers with rows of equal length") from None
    if not np.isfinite(array).all():
        where = f"[{np.argwhere(~np.isfinite(array))[0, 0]}]" if array.ndim else ""
        raise InputError(f"{name}{where} is not finite; remove NaN and infinite values")
    return array
