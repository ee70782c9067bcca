import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy

from markovgen.bounds.derivatives import derivative_bounds
from markovgen.bounds.derivatives.entry import ROUNDING
from markovgen.bounds.derivatives.series import by_level, by_type


def test_exp_of_exp_gives_the_bell_numbers():
    composed = by_level(30).compose(np.zeros(31), np.zeros(31))
    assert np.exp(composed[1:]) == pytest.approx([float(sympy.bell(n)) for n in range(1, 31)], rel=1e-12)


def test_types_are_partitions_with_no_more_parts_than_variables():
    assert by_type(3, 2).kinds == ((), (1,), (2,), (1, 1), (3,), (2, 1))
    assert np.sum(by_type(10, 99).orders == 10) == 42


def test_composition_by_type_is_exact_for_a_symmetric_function_with_positive_coefficients():
    variables = x, y, z = sympy.symbols("x y z")
    inner = x + y + z + 3 * (x * y + y * z + x * z) + x**2 + y**2 + z**2 + 5 * x * y * z
    outer = 2 * inner + 7 * inner**2 + inner**3 + inner**4
    algebra = by_type(6, 3)

    def series(expression):
        polynomial = sympy.Poly(expression, *variables)
        powers = [(*alpha, 0, 0, 0)[:3] for alpha in algebra.kinds]
        return np.array([float(polynomial.coeff_monomial(p)) * math.prod(map(math.factorial, p)) for p in powers])

    with np.errstate(divide="ignore"):
        composed = algebra.compose(np.log([0.0, 2, 14, 6, 24, 0, 0]), np.log(series(inner)))
    assert np.exp(composed) == pytest.approx(series(outer), rel=1e-12)


def test_rounding_in_a_long_chain_is_far_inside_the_allowance():
    order, links = 30, 6
    outer = [Fraction(0)] + [Fraction(math.factorial(k) * (k + 2), 3) for k in range(1, order + 1)]
    with mpmath.workdps(50):
        taylor = [mpmath.mpf(a.numerator) / a.denominator / math.factorial(k) for k, a in enumerate(outer)]
        exact = [mpmath.mpf(0), mpmath.mpf(10) ** 9] + [mpmath.mpf(0)] * (order - 1)
        for _ in range(links):
            total = [mpmath.mpf(0)] * (order + 1)
            for coefficient in reversed(taylor):
                total = [mpmath.fdot(total[: n + 1], exact[n::-1]) for n in range(order + 1)]
                total[0] += coefficient
            exact = total
        exact = np.array([float(mpmath.log(c * math.factorial(n))) for n, c in enumerate(exact) if n])
    logs = by_level(order).zeros()
    logs[1] = math.log(1e9)
    for _ in range(links):
        logs = by_level(order).compose(np.array([-math.inf] + [math.log(a) for a in outer[1:]]), logs)
    assert np.all(np.abs(logs[1:] - exact) < 1e-3 * ROUNDING * (1 + np.abs(exact)))


def test_the_deepest_linear_network_with_cancelling_caps_is_bounded_from_above():
    # With w = 0, no attention and no hidden layer, the largest slope is a plain product.
    caps = {"activation": "tanh", "d_in": 3, "d_k": 1, "d_ff": 1, "d_out": 3, "w1": 0, "w2": 0, "c_all": 0}
    result = derivative_bounds(
        "transformer", 2, depth=256, gamma1=1e300, c_b1=1e-300, gamma2=0.37, c_readout=1, **caps
    ).log10
    with mpmath.workdps(50):
        exact = float(256 * mpmath.log10(3 * mpmath.mpf(1e300) * mpmath.mpf(1e-300) * mpmath.mpf(0.37)))
    assert exact <= result[0] <= exact + 1e-7
    assert result[1] == -math.inf
