"""Equally good models are called different no more often than the level."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter

import markovgen as mg
from markovgen.audits.differences import differences


def overlapping(rng, shape, lead):
    """Errors of unit variance, each of which misses the next `lead` shocks."""
    shocks = rng.standard_normal((*shape[:-1], shape[-1] + lead))
    return lfilter(np.ones(lead), [lead**0.5], shocks)[..., lead:]


def as_table(first, second, lead):
    series, cutoff = np.indices(first.shape).reshape(2, -1)
    keys = {"unique_id": series, "ds": cutoff + lead, "cutoff": cutoff, "y": 0.0}
    return pd.DataFrame({**keys, "A": first.ravel(), "B": second.ravel()})


def too_many(rejected, level=0.05):
    return np.sum(rejected) > stats.binom.isf(1e-4, len(rejected), level)


@pytest.mark.parametrize(("lead", "n"), [(1, 15), (1, 200), (12, 60), (12, 300)])
@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_one_test_holds_its_level(lead, n, loss):
    rng = np.random.default_rng(lead + n)
    shared, first, second = overlapping(rng, (3, 600, n), lead)
    pairs = mg.compare(as_table(shared + first, shared + second, lead), loss).pairs().query("rival == 'B'")
    assert not too_many(pairs.p_alone < 0.05)
    ignoring_overlap = stats.ttest_rel((shared + first) ** 2, (shared + second) ** 2, axis=1).pvalue
    assert too_many(ignoring_overlap < 0.05) == (lead > 1)


@pytest.mark.parametrize(("lead", "n"), [(1, 100), (12, 1000)])
def test_it_finds_a_real_difference_and_its_interval_holds_the_true_ratio(lead, n):
    first, second = overlapping(np.random.default_rng(0), (2, 1000, n), lead)
    paired = differences(first**2, 3 * second**2, overlap=lead)
    lower, upper = paired.interval(0.05)
    assert np.mean(paired.p < 0.05) > 0.9
    assert not too_many((lower > 1 / 3) | (upper < 1 / 3))
    assert np.median(upper / lower) < 3


@pytest.mark.parametrize("tables", [40, pytest.param(500, marks=pytest.mark.slow)])
@pytest.mark.parametrize("lead", [1, 12])
def test_a_whole_table_holds_its_level_though_the_series_move_together(lead, tables):
    rng = np.random.default_rng(1)
    anywhere = []
    overall = []
    as_if_independent = []
    for _ in range(tables):
        first, second = 2 * overlapping(rng, (2, 1, 100), lead) + overlapping(rng, (2, 10, 100), lead)
        result = mg.compare(as_table(first, second, lead), "squared", models=["A", "B"])
        anywhere.append(result.pairs().query("rival == 'B'").p.min() < 0.05)
        overall.append(result.overall().p[0] < 0.05)
        as_if_independent.append(stats.ttest_rel((first**2).mean(axis=1), (second**2).mean(axis=1)).pvalue < 0.05)
    assert not too_many(anywhere)
    assert not too_many(overall)
    assert too_many(as_if_independent)
