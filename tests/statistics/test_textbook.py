"""The usual inequalities, against their closed forms for independent data and against an exact tail."""

import math

import numpy as np
import pytest
from scipy import stats

from markovgen.statistics.textbook import bernstein, hoeffding


def test_without_memory_they_are_the_classical_bounds():
    assert hoeffding(0.6, 2, 1000, 1, 0, 0.05) == pytest.approx(0.6 + 2 * math.sqrt(math.log(20) / 2000))
    exact = stats.beta.ppf(0.95, 101, 9900)
    assert exact < bernstein(0.01, 1, 10_000, 1, 0, 0.05) < 0.01 + 1.8 * (exact - 0.01)


@pytest.mark.parametrize("inequality", [hoeffding, bernstein])
def test_they_hold_on_a_sticky_chain_and_fail_if_told_that_it_has_no_memory(inequality):
    count, stay, risk = 2000, 0.8, 0.4
    chances = np.zeros((2, count + 1))  # of the last state, and of the number of ones so far
    chances[0, 0], chances[1, 1] = 1 - risk, risk
    step = stay * np.eye(2) + (1 - stay) * np.array([1 - risk, risk])
    for _ in range(count - 1):
        chances = step.T @ chances
        chances[1] = np.roll(chances[1], 1)

    def failure(norm):
        bounds = np.array([inequality(ones / count, 1, count, 1, norm, 0.05) for ones in range(count + 1)])
        return chances.sum(0)[bounds < risk].sum()

    assert 1e-6 < failure(stay) <= 0.05 < failure(0)
