"""Kernel ridge regression: the baseline that learns no features. It needs SciPy only."""

import contextlib
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from markovgen.composition.kernel_search import Setting, search
from simulators.arrays import Floats
from simulators.errors import ComputationError, InputError, check_float, check_int

POLYNOMIALS = {0.5: (1.0,), 1.5: (1.0, 1.0), 2.5: (1 / 3, 1.0, 1.0), 3.5: (1 / 15, 2 / 5, 1.0, 1.0)}
NUS = (*POLYNOMIALS, math.inf)
HELD_OUT = 0.2  # the last part of the training data, on which settings are compared
MOST_SCORED = 1000  # of the held-out points
MOST_TUNED = 8000  # of the others
CHUNK = 2**15  # kernel entries computed at a time


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """f(z) = offset + Σ_i matern(‖z − centres[i]‖/length_scale, nu)·coefficients[i].

    Evaluate it in float64: under a small ridge the coefficients are large and cancel.
    """

    centres: Floats
    coefficients: Floats
    offset: Floats
    nu: float
    length_scale: float
    ridge: float
    """What was added to the kernel matrix's diagonal of ones."""


def matern(r: Any, nu: float, xp: Any = np) -> Any:
    """The kernel at r length scales, for ν in NUS, in scikit-learn's convention. xp is numpy or torch."""
    if nu == math.inf:
        return xp.exp(-0.5 * r * r)
    t = math.sqrt(2 * nu) * r
    factor, *rest = POLYNOMIALS[nu]
    for coefficient in rest:
        factor = factor * t + coefficient
    return factor * xp.exp(-t)


def fit_kernel_ridge(
    z: ArrayLike,
    y: ArrayLike,
    rng: np.random.Generator,
    *,
    nu: float | None = None,
    length_scale: float | None = None,
    ridge: float | None = None,
) -> KernelRidge:
    """Fit y (points, outputs) at z (points, inputs), both in time order.

    Settings left None minimise the mean Euclidean residual on the last fifth of the points, fitted on the rest: a
    random fifth of a path would lie next to fitted points, and favour short length scales. The last fit uses them all.
    """
    z = _table("z", z)
    y = _table("y", y)
    if len(z) != len(y):
        raise InputError(f"z and y must have one row for each point; got {len(z)} and {len(y)} rows")
    check_kernel_size(len(z))
    if nu is not None and nu not in NUS:
        raise InputError(f"the kernel's nu must be one of {', '.join(f'{each:g}' for each in NUS)}; got {nu!r}")
    if length_scale is not None:
        length_scale = check_float("the kernel's length scale", length_scale, 1e-100, 1e100)
    if ridge is not None:
        ridge = check_float("the ridge", ridge, 0, 1e100)
    if nu is None or length_scale is None or ridge is None:
        settings = _tune(z, y, rng, nu, length_scale, ridge)
    else:
        settings = [Setting(nu, length_scale, ridge)]
    for setting in settings:
        record = _fit(z, y, *setting)
        if record is not None and _solves(record, y):
            return record
    raise ComputationError("the kernel matrix is singular to rounding; raise the ridge, or leave it to be tuned")


def predict(record: KernelRidge, z: ArrayLike) -> Floats:
    z = _table("z", z, allow_empty=True)
    if z.shape[1] != record.centres.shape[1]:
        raise InputError(f"z must have the {record.centres.shape[1]} columns that were fitted; got {z.shape[1]}")
    values = np.empty((len(z), len(record.offset)))
    rows = max(CHUNK // len(record.centres), 8)
    for first in range(0, len(z), rows):
        block = _kernel(z[first : first + rows], record.centres, record.nu, record.length_scale)
        values[first : first + rows] = block @ record.coefficients
    return values + record.offset


def check_kernel_size(n: int) -> None:
    """Refuse n points if their kernel matrix, which is factorised in place, would take over half the memory."""
    needed = 8 * check_int("the number of points", n, 1, 2**62) ** 2
    memory = _memory()
    if needed > memory / 2:
        raise InputError(
            f"kernel ridge on {n:,} points needs a matrix of {needed / 1e9:,.1f} GB, over half of this machine's "
            f"{memory / 1e9:,.1f} GB of memory; use at most {math.isqrt(memory // 16):,} points, or a network"
        )


def _memory() -> int:
    """Bytes of physical memory, or a container's lower limit; 8 GB where the system does not say."""
    sizes = []
    with contextlib.suppress(AttributeError, ValueError, OSError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(ValueError, OSError):
            sizes.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min((size for size in sizes if size > 0), default=8 * 10**9)


def _kernel(left: Floats, right: Floats, nu: float, length_scale: float) -> Floats:
    from scipy.spatial.distance import cdist

    # The kernel is below 1e-50 at the cap. Smaller entries would breed subnormal numbers, which are slow.
    cap = 16 if nu == math.inf else 120
    return matern(np.minimum(cdist(left, right) / length_scale, cap), nu)


def _fit(z: Floats, y: Floats, nu: float, length_scale: float, ridge: float) -> KernelRidge | None:
    """None if the factorisation fails."""
    from scipy.linalg import cho_factor, cho_solve

    n = len(z)
    try:
        matrix = np.zeros((n, n))
    except MemoryError:
        raise ComputationError(f"no memory is free for the kernel matrix of {n:,} points; use fewer") from None
    rows = max(CHUNK // n, 8)
    for first in range(0, n, rows):  # only one triangle is read
        matrix[first : first + rows, first:] = _kernel(z[first : first + rows], z[first:], nu, length_scale)
    matrix.flat[:: n + 1] += ridge
    try:
        factor = cho_factor(matrix.T, lower=True, overwrite_a=True, check_finite=False)
    except np.linalg.LinAlgError:
        return None
    offset = y.mean(0)
    coefficients = np.ascontiguousarray(cho_solve(factor, y - offset, check_finite=False))
    if not np.isfinite(coefficients).all():
        return None
    return KernelRidge(z.copy(), coefficients, offset, float(nu), length_scale, ridge)


def _solves(record: KernelRidge, y: Floats) -> bool:
    """A matrix that is singular to rounding can factorise by luck, and then the equations do not hold."""
    residual = predict(record, record.centres) + record.ridge * record.coefficients - y
    return bool(np.linalg.norm(residual) <= 1e-3 * np.linalg.norm(y - record.offset) + 1e-12 * np.linalg.norm(y))


def _tune(
    z: Floats, y: Floats, rng: np.random.Generator, nu: float | None, length_scale: float | None, ridge: float | None
) -> list[Setting]:
    if len(z) < 2:
        raise InputError("tuning needs at least 2 points; give more, or set nu, the length scale and the ridge")
    split = len(z) - math.ceil(HELD_OUT * len(z))
    fitted = rng.permutation(split)[:MOST_TUNED]
    scored = split + rng.permutation(len(z) - split)[:MOST_SCORED]

    def held_out_error(size: int, setting: Setting) -> float:
        record = _fit(z[fitted[:size]], y[fitted[:size]], *setting)
        if record is None:
            return math.inf
        rows = scored[:size]
        return float(np.linalg.norm(predict(record, z[rows]) - y[rows], axis=1).mean())

    spread = math.sqrt(z.var(0).sum()) or 1.0
    nus = NUS if nu is None else (nu,)
    return search(held_out_error, len(fitted), spread, nus, length_scale, ridge)


def _table(name: str, values: ArrayLike, *, allow_empty: bool = False) -> Floats:
    table = np.ascontiguousarray(values, dtype=np.float64)
    if table.ndim != 2 or table.shape[1] == 0 or not (len(table) or allow_empty):
        raise InputError(f"{name} must have shape (points, columns), with at least one of each; got {table.shape}")
    if not np.isfinite(table).all():
        raise InputError(f"{name} must be finite; remove the rows that hold NaN or infinity")
    return table
