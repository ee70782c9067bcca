"""The counterexamples of docs/theory/errata.md that take a calculation."""

import math

import pytest
import sympy
from sympy.functions.combinatorial.numbers import stirling

x = sympy.Symbol("x")


@pytest.mark.parametrize("n", range(1, 6))
def test_lemma_8_needs_a_sign(n):
    def formula(sign):
        return sum(
            sign ** (n - k) * sympy.binomial(n, 2 * k) * sympy.factorial2(2 * k - 1) * x ** (n - 2 * k)
            for k in range(n // 2 + 1)
        )

    true = sympy.expand(sympy.exp(-(x**2) / 2).diff(x, n) * sympy.exp(x**2 / 2))
    assert formula(-1) == true != formula(1)


@pytest.mark.parametrize("n", range(1, 6))
def test_lemma_9_needs_stirling_numbers(n):
    def formula(count):
        terms = (sympy.factorial(k) / 2**k * count(n, k) * (x - 1) ** k for k in range(n + 1))
        return sympy.expand((-2) ** n * (x + 1) * sum(terms))

    true = sympy.expand(sympy.tanh(x).diff(x, n).subs(sympy.tanh(x), x))
    assert formula(stirling) == true != formula(sympy.binomial)


def test_lemma_11_is_too_small_at_order_3():
    true = abs(((1 + x) ** sympy.Rational(-1, 2)).diff(x, 3).subs(x, 0))
    assert true == sympy.factorial2(5) / 8 == sympy.Rational(15, 8) > sympy.factorial2(7) / 4**3


def test_equation_29_is_false():
    ratios = [float(sympy.factorial2(2 * n + 1)) / (math.sqrt(2 * n) * (n / math.e) ** (n / 2)) for n in (10, 20)]
    assert ratios == pytest.approx([4.6e6, 4.5e15], rel=0.02)
