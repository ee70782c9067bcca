"""The search for a kernel, a length scale and a ridge, which spends few fits at full size."""

import math
from collections.abc import Callable, Sequence
from functools import cache

FIRST_SIZE = 300  # the grid is fitted on at most twice this many points
SMALL = 1200  # up to this many points, every kernel is followed
ENOUGH = 0.005  # a descent stops at a smaller relative gain
# Settings lie on a lattice: the length scale is the data's spread times 2^(i/2), and the ridge is 10^(j/2).
SCALE_STEPS, RIDGE_STEPS = range(-16, 17), range(-20, 7)
GRID = [(i, j) for i in (-6, -3, 0, 3, 6) for j in (-16, -10, -5, -1)]
MOVES = ((0, -1), (0, 1), (1, -1), (-1, 1), (1, 0), (-1, 0))  # a longer scale mostly wants a smaller ridge

Setting = tuple[float, float, float]
"""ν, the length scale and the ridge."""
Site = tuple[float, int, int]
"""ν, i and j."""


def search(
    held_out_error: Callable[[int, Setting], float],
    points: int,
    spread: float,
    nus: Sequence[float],
    length_scale: float | None,
    ridge: float | None,
) -> list[Setting]:
    """The best setting, then the same with larger ridges, in case the whole matrix cannot be factorised.

    A coarse grid on a few points is followed by descents on three times as many each round, up to `points`.
    `held_out_error` takes how many points to fit, and is infinite where the fit fails. What is not None stays fixed.
    """
    known = cache(held_out_error)

    def setting(nu: float, i: int, j: int) -> Setting:
        scale = spread * 2 ** (i / 2) if length_scale is None else length_scale
        return nu, scale, 10 ** (j / 2) if ridge is None else ridge

    def error_at(size: int) -> Callable[[Site], float]:
        return lambda s: known(size, setting(*s)) if s[1] in SCALE_STEPS and s[2] in RIDGE_STEPS else math.inf

    sizes = [points]
    while sizes[0] > 2 * FIRST_SIZE:
        sizes.insert(0, sizes[0] // 3)
    best = [min(((nu, i, j) for i, j in GRID), key=error_at(sizes[0])) for nu in nus]
    for size in sizes:
        error = error_at(size)
        if size > SMALL:  # a fit is now costly: follow the better of the two best kernels
            best = [min(best[:2], key=error)]
        best = sorted((_descend(site, error) for site in best), key=error)
    nu, i, j = best[0]
    return list(dict.fromkeys(setting(nu, i, j + more) for more in (0, 2, 4, 8)))


def _descend(site: Site, error: Callable[[Site], float]) -> Site:
    while True:
        start = error(site)
        for di, dj in MOVES:
            gain = 1.0
            while gain > ENOUGH and error(after := (site[0], site[1] + di, site[2] + dj)) < error(site):
                site, gain = after, 1 - error(after) / error(site)
        if not error(site) < start * (1 - ENOUGH):
            return site
