"""A path seen through a window."""

import numpy as np

from simulators.arrays import Floats


def windows(paths: Floats, window: int) -> Floats:
    """(..., n, dim) to (..., n − window + 1, window, dim), oldest state first, without a copy."""
    return np.lib.stride_tricks.sliding_window_view(paths, window, axis=-2).swapaxes(-1, -2)


def window_points(paths: Floats, window: int) -> Floats:
    """Each window as one point of the cube of dimension window·dim."""
    view = windows(paths, window)
    return view.reshape(*view.shape[:-2], -1)
