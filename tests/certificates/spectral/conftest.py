import math

import numpy as np
import pytest

from markovgen.certificates.enclosure import Bracket, Enclosure, Polynomial


@pytest.fixture(scope="session")
def enclosure_of():
    """The enclosure of a Chebyshev series. By default nothing is known of its norms or range."""

    def make(coefficients, remainder=0.0, norm=math.inf, height=math.inf):
        polynomial = None if coefficients is None else Polynomial(np.array(coefficients, float), Bracket(0, remainder))
        return Enclosure((Bracket(0, norm),) * 2, Bracket(0, height), 0.0, True, polynomial)

    return make
