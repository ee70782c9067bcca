"""Nearest neighbours in ℓ1. A tree is quick in a few dimensions, and in many it visits every point, slowly."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from simulators.arrays import Floats

TREE_DIM = 6


class Nearest:
    """For a point z: the least of |z − sites_i|_1 + depths_i, and the i that attains it."""

    def __init__(self, sites: Floats, depths: Floats | None = None) -> None:
        self._sites = sites
        self._depths = np.zeros(len(sites)) if depths is None else depths

    def __call__(self, points: Floats) -> tuple[Floats, NDArray[np.int64]]:
        if self._sites.shape[1] > TREE_DIM:
            from markovgen.distances.kernels import nearest_sites

            values, places = nearest_sites(np.array(points, float, order="C"), self._columns, self._depths, 1)
            return values[:, 0], places[:, 0]
        if self._depths.any():
            points = np.column_stack([points, np.zeros(len(points))])
        return self._tree.query(points, p=1)

    @cached_property
    def _columns(self) -> Floats:
        return np.array(self._sites.T, float, order="C")

    @cached_property
    def _tree(self) -> KDTree:
        """A depth, which is not negative, is one more coordinate."""
        sites = np.column_stack([self._sites, self._depths]) if self._depths.any() else self._sites
        return KDTree(sites, balanced_tree=False)
