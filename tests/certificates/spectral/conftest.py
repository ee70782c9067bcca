import math

import numpy as np
import pytest
from numpy.polynomial import chebyshev

from markovgen.certificates.enclosure import Bracket, Enclosure, Polynomial
from markovgen.certificates.spectral.atoms import atom_windows


@pytest.fixture(scope="session")
def enclosure_of():
    """The enclosure of a Chebyshev series. By default nothing is known of its norms or range."""

    def make(coefficients, remainder=0.0, norm=math.inf, height=math.inf):
        polynomial = None if coefficients is None else Polynomial(np.array(coefficients, float), Bracket(0, remainder))
        return Enclosure((Bracket(0, norm),) * 2, Bracket(0, height), 0.0, True, polynomial)

    return make


@pytest.fixture(scope="session")
def spectral_bound(enclosure_of):
    """The spectral route's bound for a Chebyshev series. A finite chain is given the series' values at its points."""

    def bound(process, event, coefficients):
        at_atoms = None
        if event.atoms:
            windows = atom_windows(process, event.inputs // process.dim)
            evaluate = (chebyshev.chebval, chebyshev.chebval2d, chebyshev.chebval3d)[event.inputs - 1]
            at_atoms = windows.loss(evaluate(*(2 * windows.points.T - 1), coefficients), 0.0)
        return event.certify(enclosure_of(coefficients), at_atoms).spectral

    return bound
