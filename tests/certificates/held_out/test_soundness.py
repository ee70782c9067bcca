"""The certificate where it is hardest: two cases that nearly attain δ, each with a planted fault."""

import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

import markovgen as mg
from markovgen.certificates.held_out.bets import Planner
from markovgen.certificates.held_out.lags import LagTable
from markovgen.certificates.held_out.wealth import Bet, upper_end
from simulators import mixing_of
from simulators.mixing.base import Independent, Mixing, StatedMixing

DELTA = 0.05
LEVEL = 1e-4
COUNT = 1000
ALL_IN = [Bet(lag=1, block=1, stake=0.999)]
PATHS = pytest.mark.parametrize("paths", [1000, pytest.param(10_000, marks=pytest.mark.slow)])


@dataclass(frozen=True)
class OneLagTooKind(Mixing):
    true: Mixing

    def total_variation(self, lags):
        return self.true.total_variation(lags + 1)

    def separation(self, lags):
        return self.true.separation(lags + 1)


def sticky(risk):
    """Two states, P = 0.9·I + 0.1·1π. The loss is the state, and the path starts at 0."""
    return mg.process("finite", matrix=0.9 * np.eye(2) + 0.1 * np.array([1 - risk, risk]))


def any_one(p, paths):
    bits = np.random.default_rng(1).random((paths, COUNT + 1)) < p
    return (bits[:, 1:] | bits[:, :-1]).astype(float), 1 - (1 - p) ** 2


def failures(losses, risk, mixing, span):
    table = LagTable(mixing, COUNT)
    return sum(upper_end(each, ALL_IN, table, span, DELTA) < risk for each in losses)


def p_value(failed, paths, alternative):
    return stats.binomtest(int(failed), paths, DELTA, alternative=alternative).pvalue


@PATHS
def test_a_sticky_chain_fails_on_a_share_delta(paths):
    process = sticky(0.03005)
    failed = failures(process.simulate(COUNT, paths)[..., 0], 0.03005, mixing_of(process), span=1)
    assert p_value(failed, paths, "two-sided") > LEVEL


@PATHS
def test_overlapping_windows_fail_on_a_share_delta(paths):
    assert p_value(failures(*any_one(0.003, paths), Independent(), span=2), paths, "two-sided") > LEVEL


def test_a_mixing_bound_one_lag_too_kind_is_caught():
    process = sticky(0.01585)
    failed = failures(process.simulate(COUNT, 300)[..., 0], 0.01585, OneLagTooKind(mixing_of(process)), span=1)
    assert p_value(failed, 300, "greater") < LEVEL


def test_a_period_one_short_is_caught():
    assert p_value(failures(*any_one(0.0015, 300), Independent(), span=1), 300, "greater") < LEVEL


@pytest.mark.slow
@pytest.mark.parametrize("trained", [True, False])
def test_the_chosen_bets_hold_at_the_risk_that_is_worst_for_them(trained):
    """That is the risk just above the bound for a stretch with no loss, which then fails."""
    training = np.zeros(COUNT) if trained else None

    def bound(losses, risk):
        return mg.certify_losses(losses, 1, sticky(risk), training_losses=training).upper

    risk = 1.001 * optimize.brentq(lambda risk: bound(np.zeros(COUNT), risk) - risk, 1e-3, 0.5)
    failed = sum(bound(path, risk) < risk for path in sticky(risk).simulate(COUNT, 1500)[..., 0])
    assert failed > 0
    assert p_value(failed, 1500, "greater") > LEVEL


def wealth(shares, bets, span, variation, mean):
    """Straight from the definition, one block at a time."""
    total = 0.0
    for bet in bets:
        period = bet.lag + bet.block + span - 2
        least = max(mean - np.mean([variation(bet.lag + i) for i in range(bet.block)]), 0)
        for offset in range(period):
            starts = range(bet.lag - 1 + offset, len(shares) - bet.block + 1, period)
            factors = [(1 - bet.stake * shares[i : i + bet.block].mean()) / (1 - bet.stake * least) for i in starts]
            total += bet.weight / period * math.prod(factors)
    return total


@given(
    st.lists(st.builds(Bet, st.integers(1, 9), st.integers(1, 6), st.floats(0.05, 0.95), st.just(0.5)), max_size=2),
    st.integers(1, 5),
    st.integers(20, 150),
    st.floats(0, 0.6),
)
def test_the_upper_end_is_where_the_wealth_reaches_one_over_delta(bets, span, count, rate):
    shares = np.random.default_rng(count).random(count) ** 4
    upper = upper_end(shares, bets, LagTable(StatedMixing(lambda lag: rate**lag), count), span, DELTA)
    at_upper, below = (wealth(shares, bets, span, lambda lag: rate**lag, each) for each in (upper, upper - 1e-6))
    assert below < 1 / DELTA
    assert upper == 1 or at_upper == pytest.approx(1 / DELTA, rel=1e-6)


@given(st.integers(1, 10**6), st.integers(1, 70), st.floats(0, 0.999), st.floats(0, 1), st.booleans())
def test_the_bets_spend_at_most_one_unit(count, span, rate, level, trained):
    planner = Planner(LagTable(StatedMixing(lambda lag: rate**lag), count), count, span, DELTA)
    training = level * np.random.default_rng(0).random(200) if trained else None
    for bets in (planner.bets(training), planner.bets_at_every_lag(training)):
        assert sum(bet.weight for bet in bets) <= 1 + 1e-12
        assert all(bet.lag >= 1 and bet.block >= 1 and 0 < bet.stake < 1 for bet in bets)


def test_the_table_never_gives_less_than_a_falling_function():
    lags = np.arange(1, 20_000)
    table = LagTable(StatedMixing(lambda lag: 1 / lag), 10_000)
    assert (table.total_variation(lags) >= 1 / lags).all()
    assert (table.total_variation(lags[:10_000]) <= 1.07 / lags[:10_000]).all()
