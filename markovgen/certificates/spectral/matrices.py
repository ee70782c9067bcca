"""The largest eigenvalue of a band's covariance matrix, averaged along the path.

The matrix is a function of the present state. It decomposes as any function does, with matrices as the weights.
"""

from dataclasses import dataclass

import numpy as np

from markovgen.certificates.spectral.averages import AverageBounds, Decomposition
from markovgen.certificates.spectral.series import PRODUCT_ROUNDING, product_means
from simulators.arrays import Floats

EXACT_NORMS = 16  # weights whose norm is computed. Later ones are small, and their largest row sum stands in for it


@dataclass(frozen=True, eq=False)
class ProductMatrix:
    """sign · L(f_k f_l), where f_k is within row_errors[k] of the series rows[k], and L is a step or the identity.

    L takes T_i to within image_errors[i] of the series images[i].
    """

    sign: float
    rows: Floats
    row_errors: Floats
    images: Floats
    image_errors: Floats

    def peaks(self, edges: list[int]) -> Floats:
        """For each edge, at least the norm at any state of the block up to that edge."""
        total = self.errors(self.image_errors, np.abs(self.images).sum(axis=1), edges)
        for index, column in enumerate(self.images.T):
            total += _block_norms(product_means(self.rows, column), edges, exact=index < EXACT_NORMS)
        return total

    def errors(self, image_errors: Floats, image_sizes: Floats, edges: list[int]) -> Floats:
        """How far each block's norm can move with these errors, and with the rounding of images of these sizes.

        The coefficients of a product of two series sum to at most the product of their sizes.
        """
        sizes = np.abs(self.rows).sum(axis=1)
        squared_sizes = np.array([(sizes[: edge + 1] ** 2).sum() for edge in edges])
        misses = np.array([np.linalg.norm(self.row_errors[: edge + 1]) for edge in edges])
        each = (image_errors + PRODUCT_ROUNDING * image_sizes).max()
        return squared_sizes * each + misses * (2 * np.sqrt(squared_sizes) + misses)


def average_norms(
    terms: list[ProductMatrix], chebyshev: Decomposition, edges: list[int], peaks: Floats
) -> AverageBounds:
    """For each edge, the norm of the path's average of the block up to that edge, in the sum of these matrices."""
    parts = [chebyshev.of_series(term.images, term.image_errors) for term in terms]
    constant = sum(
        term.sign * product_means(term.rows, part.constants) for term, part in zip(terms, parts, strict=True)
    )
    constants = _block_norms(np.asarray(constant), edges, exact=True)
    for term, part in zip(terms, parts, strict=True):
        constants += term.errors(part.errors, np.abs(part.constants), edges)
    weights = np.zeros((len(edges), max(part.weights.shape[1] for part in parts)))
    for mode in range(1, weights.shape[1]):
        matrix = np.zeros(np.shape(constant))
        for term, part in zip(terms, parts, strict=True):
            if mode < part.weights.shape[1]:
                matrix += term.sign * product_means(term.rows, part.weights[:, mode])
        weights[:, mode] = _block_norms(matrix, edges, exact=mode < EXACT_NORMS)
    return AverageBounds(constants, weights, peaks)


def _block_norms(matrix: Floats, edges: list[int], *, exact: bool) -> Floats:
    """Bounds the norm of each leading block of a symmetric matrix."""
    blocks = [matrix[: edge + 1, : edge + 1] for edge in edges]
    if exact:
        return np.array([np.abs(np.linalg.eigvalsh(block)).max() for block in blocks])
    return np.array([np.abs(block).sum(axis=1).max() for block in blocks])
