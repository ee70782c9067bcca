"""`certify_losses`: how tight it is, what it is labelled, and what it refuses."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import markovgen as mg
from markovgen.certificates.held_out.bounded import bound_loss
from markovgen.learning.losses import ALL_LOSSES
from markovgen.learning.targets import LabelRange

UNIFORM = np.random.default_rng(0).random(2000)


@pytest.mark.parametrize("p", [0.0, 0.01, 0.3])
def test_on_independent_bits_it_is_near_the_exact_binomial_bound(p):
    training, bits = np.random.default_rng(2).random((2, 5000)) < p
    exact = stats.beta.ppf(0.95, bits.sum() + 1, 5000 - bits.sum())
    upper = mg.certify_losses(bits, 1, mg.process("iid"), training_losses=training).upper
    assert exact <= upper <= bits.mean() + 1.7 * (exact - bits.mean())


def test_misleading_training_losses_cost_little():
    margins = [mg.certify_losses(UNIFORM, 1, lambda k: 0, 1, each).upper - 0.5 for each in (UNIFORM, 0 * UNIFORM)]
    assert margins[0] <= margins[1] < 2 * margins[0]


def test_it_widens_with_the_span_the_memory_and_the_confidence():
    def upper(rate=0.5, span=1, delta=0.05):
        return mg.certify_losses(UNIFORM, 1, lambda k: rate**k, span, UNIFORM, delta).upper

    assert UNIFORM.mean() < upper() < min(upper(rate=0.9), upper(span=20), upper(delta=1e-6))
    assert mg.certify_losses(7 * UNIFORM, 7, lambda k: 0.5**k, 1, 7 * UNIFORM).upper == pytest.approx(7 * upper())


def test_only_a_proved_mixing_bound_gives_the_word_certified():
    assert mg.certify_losses(UNIFORM, 1, mg.process("copula-ar")).kind == "certified"
    assert "Certified: with probability 0.95" in str(mg.certify_losses(UNIFORM, 1, mg.process("finite")))
    for mixing in (lambda k: 0.5**k, *map(mg.process, ("rotation", "fgn", "sigmoid-bm"))):
        certificate = mg.certify_losses(UNIFORM, 1, mixing)
        assert certificate.kind == "assumed"
        assert "certified" not in (str(certificate) + certificate._repr_html_()).lower()


@pytest.mark.parametrize(
    ("count", "mixing", "reason"),
    [(5, lambda k: 0, "too short"), (2000, lambda k: 1, "does not fall"), (2000, mg.process("rotation"), "a control")],
)
def test_a_stretch_that_cannot_help_is_vacuous(count, mixing, reason):
    certificate = mg.certify_losses(2 * UNIFORM[:count], 2, mixing, span=9)
    assert (certificate.vacuous, certificate.upper) == (True, 2)
    assert reason in certificate.reason
    assert "vacuous" in str(certificate)


def test_dated_losses_are_put_in_time_order():
    dated = pd.Series(np.sort(UNIFORM), pd.date_range("2000-01-01", periods=len(UNIFORM)))
    in_order, newest_first = (mg.certify_losses(each, 1, lambda k: 0.8**k) for each in (dated.to_numpy(), dated[::-1]))
    assert in_order == newest_first


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"losses": [0.1, 1.5]}, r"losses\[1\] is 1.5, outside"),
        ({"losses": [-1e-9]}, "outside"),
        ({"losses": [0.1, math.nan]}, "NaN"),
        ({"losses": np.ma.array([0.1, 0.2], mask=[0, 1])}, "NaN"),
        ({"losses": [math.inf]}, "outside"),
        ({"losses": []}, "at least one"),
        ({"losses": [[0.1, 0.2]] * 2}, "one loss for each window"),
        ({"losses": ["a"]}, "at least one number"),
        ({"training_losses": [2.0]}, "training_losses"),
        ({"loss_max": 0}, "loss_max"),
        ({"loss_max": math.inf}, "loss_max"),
        ({"span": 0}, "span"),
        ({"delta": 1}, "delta"),
        ({"mixing": 0.5}, "mixing must be"),
        ({"mixing": lambda k: math.nan}, "mixing function"),
    ],
)
def test_bad_input_is_refused(change, words):
    with pytest.raises(mg.InputError, match=words):
        mg.certify_losses(**{"losses": [0.5], "loss_max": 1, "mixing": lambda k: 0} | change)


@pytest.mark.parametrize("name", ALL_LOSSES)
@given(outputs=st.integers(2, 5), scale=st.floats(0.01, 100), seed=st.integers(0, 99))
def test_no_output_takes_a_bounded_loss_past_its_maximum_and_one_reaches_it(name, outputs, scale, seed):
    loss = ALL_LOSSES[name]
    rng = np.random.default_rng(seed)
    bounded = bound_loss(loss, rng.normal(0.3, scale, (20, outputs)), LabelRange(-0.5, 1), None)
    wild = 1e4 * rng.choice([-1.0, 1.0], (3000, outputs))
    labels = np.eye(outputs)[rng.integers(outputs, size=3000)] if loss.classifies else np.where(wild > 0, -0.5, 1.0)
    largest = loss.of(bounded.outputs(wild), labels, np).max()
    assert 0.5 * bounded.maximum <= largest <= bounded.maximum


def test_a_bound_apart_from_its_process_is_only_assumed():
    assert mg.certify_losses(UNIFORM, 1, mg.process("iid").mixing_bound()).kind == "assumed"
