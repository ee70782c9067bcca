"""The search for a kernel, a length scale and a ridge, which spends few fits at full size."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

FIRST_SIZE = 300  # the grid is fitted on at most twice this many points
SMALL = 1200  # up to this many points, every kernel is followed
ENOUGH = 0.005  # a descent stops at a smaller relative gain
# Settings lie on a lattice, whose steps are factors of √2 in the length scale and of √10 in the ridge.
SCALE_STEPS = range(-16, 17)
RIDGE_STEPS = range(-20, 7)
GRID = [(scale_step, ridge_step) for scale_step in (-6, -3, 0, 3, 6) for ridge_step in (-16, -10, -5, -1)]
MOVES = ((0, -1), (0, 1), (1, -1), (-1, 1), (1, 0), (-1, 0))  # a longer scale mostly wants a smaller ridge
SPARE_RIDGE_STEPS = (0, 2, 4, 8)


class Setting(NamedTuple):
    nu: float
    length_scale: float
    ridge: float


class Site(NamedTuple):
    """A setting's place on the lattice. At (0, 0) the length scale is the data's spread, and the ridge is 1."""

    nu: float
    scale_step: int
    ridge_step: int

    def moved(self, scale_steps: int, ridge_steps: int) -> "Site":
        return Site(self.nu, self.scale_step + scale_steps, self.ridge_step + ridge_steps)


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
    cached_error = cache(held_out_error)

    def setting_at(site: Site) -> Setting:
        return Setting(
            site.nu,
            spread * 2 ** (site.scale_step / 2) if length_scale is None else length_scale,
            10 ** (site.ridge_step / 2) if ridge is None else ridge,
        )

    def error_at(size: int, site: Site) -> float:
        if site.scale_step in SCALE_STEPS and site.ridge_step in RIDGE_STEPS:
            return cached_error(size, setting_at(site))
        return math.inf

    sizes = [points]
    while sizes[0] > 2 * FIRST_SIZE:
        sizes.insert(0, sizes[0] // 3)
    best = []
    for nu in nus:
        grid = [Site(nu, scale_step, ridge_step) for scale_step, ridge_step in GRID]
        best.append(min(grid, key=partial(error_at, sizes[0])))
    for size in sizes:
        error = partial(error_at, size)
        if size > SMALL:  # a fit is now costly: follow the better of the two best kernels
            best = [min(best[:2], key=error)]
        best = sorted((_descend(site, error) for site in best), key=error)
    settings = [setting_at(best[0].moved(0, steps)) for steps in SPARE_RIDGE_STEPS]
    return list(dict.fromkeys(settings))


def _descend(site: Site, error: Callable[[Site], float]) -> Site:
    while True:
        start = error(site)
        for move in MOVES:
            site = _follow(site, move, error)
        if not error(site) < start * (1 - ENOUGH):
            return site


def _follow(site: Site, move: tuple[int, int], error: Callable[[Site], float]) -> Site:
    """Repeat one move for as long as it gains enough."""
    while True:
        after = site.moved(*move)
        if not error(after) < error(site):
            return site
        gain = 1 - error(after) / error(site)
        if gain <= ENOUGH:
            return after
        site = after
