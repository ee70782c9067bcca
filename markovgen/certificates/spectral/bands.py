"""Bands of modes, whose martingales are bounded together, and the largest combination that the event then allows."""

import functools
import itertools

import numpy as np

from markovgen.certificates.spectral.series import degrees
from simulators.arrays import Floats

EDGES = (8, 12, 16, 20, 24, 30, 38, 48, 64, 96, 128)

Band = tuple[int, int]  # it holds the modes k with low < |k|_1 ≤ high


def band_edges(highest_degree: int) -> list[int]:
    """Up to the first that leaves out no mode."""
    edges = []
    for edge in EDGES:
        edges.append(edge)
        if edge >= highest_degree:
            break
    return edges


def bands_between(edges: list[int]) -> list[Band]:
    """From the first mode to each edge, and from each edge to the next."""
    return [(0, edge) for edge in edges] + list(itertools.pairwise(edges))


def band_sums(factors: list[Floats], bands: list[Band]) -> Floats:
    """For each band, the sum over its modes of Π_i factors[i][k_i]."""
    by_total_degree = functools.reduce(np.convolve, [factor[: EDGES[-1] + 1] for factor in factors])
    return np.array([by_total_degree[low + 1 : high + 1].sum() for low, high in bands])


def largest_combination(weights: Floats, radii: Floats, band_radii: dict[Band, float]) -> float:
    """Bounds Σ_{k≠0} weights_k z_k over the z with each |z_k| ≤ radii_k, and each band's ℓ2 norm within its radius."""
    sizes = np.abs(weights).ravel()
    radii = radii.ravel()
    total_degrees = np.ravel(sum(degrees(weights.shape)))

    def in_band(low: int, high: int) -> float:
        inside = (low < total_degrees) & (total_degrees <= high)
        return largest_in_box_and_ball(sizes[inside], radii[inside], band_radii[low, high])

    best = 0.0  # for the modes up to `reached`
    reached = 0
    for edge in sorted({high for _, high in band_radii}):
        if reached >= total_degrees.max():
            break
        best = min(best + in_band(reached, edge), in_band(0, edge))
        reached = edge
    beyond = total_degrees > reached
    return best + float(sizes[beyond] @ radii[beyond])


def largest_in_box_and_ball(sizes: Floats, radii: Floats, radius: float) -> float:
    """Bounds Σ sizes_k z_k over the z with each |z_k| ≤ radii_k and ‖z‖ ≤ radius.

    Any split of the sizes between the box and the ball gives a bound. The best cuts sizes/radii off at some level: the
    ball takes what is below it.
    """
    box = float(sizes @ radii)
    if box == 0:
        return box
    scale = sizes.max()  # so that no square underflows unless it is negligible
    order = np.argsort(-sizes / radii)
    sizes = sizes[order] / scale
    radii = radii[order]
    levels = sizes / radii
    squares_above = np.cumsum(radii**2)
    squares_below = np.r_[np.cumsum(sizes[:0:-1] ** 2)[::-1], 0]
    for_the_box = np.cumsum(sizes * radii) - levels * squares_above
    for_the_ball = radius * np.sqrt(levels**2 * squares_above + squares_below)
    return min(box, float(scale * (for_the_box + for_the_ball).min()))
