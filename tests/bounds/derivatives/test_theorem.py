import math

import mpmath
import numpy as np
import pytest

from markovgen.bounds.derivatives import derivative_bounds
from markovgen.bounds.distance import distance_bound
from markovgen.bounds.rates import paper_form, paper_rate
from markovgen.bounds.theorem import _largest_gain, explicit_theorem, paper_theorem
from markovgen.bounds.transitions import explicit_transitions, paper_transitions
from simulators import process
from simulators.errors import InputError


def loss(order, **caps):
    base = {"activation": "gelu", "d_in": 1, "d_k": 2, "d_ff": 8, "d_out": 4, "depth": 2, "c_all": 0.3}
    return derivative_bounds("loss", order, **base | {"loss": "squared", "target": "sine"} | caps)


def test_the_rate_in_each_phase():
    ln = math.log(250)
    assert paper_rate(1000, 0.75, 5, 2) == pytest.approx(ln**1.4 / 250**0.4)
    assert paper_rate(1000, 0.75, 4, 2) == pytest.approx(4 * ln / math.sqrt(1000))
    assert paper_rate(1000, 0.75, 3, 2) == pytest.approx(4 * ln**0.6 / math.sqrt(1000))
    assert paper_form(4, 2, 0.5, 2, 1, math.exp(-2)) == pytest.approx(0.25 + 1 + math.log(2))
    assert paper_form(4, math.inf, 0.0, 2, 1, 1.0) == pytest.approx(math.log(2))
    assert paper_rate(4, 0.75, 1, 1) is None
    assert paper_form(4, 9, 0.75, 1, 1, 0.05) is None


@pytest.mark.parametrize(("t", "window"), [(math.inf, 1), (300, 1), (300, 2)])
def test_the_papers_form_and_its_transitions_agree_with_a_scan_of_every_n(t, window):
    bounds = loss(5, d_in=8 // window, tokens=window, c_all=0.1)
    theorem = paper_theorem(bounds, 200, 0.6, t)

    def value(n, s):
        return 10 ** bounds.log10_norms[s - 1] * paper_form(n - window + 1, t, 0.6, 8, s, 0.05)

    assert [10**row.log10_bound for row in theorem.orders] == pytest.approx([value(200, s) for s in range(1, 6)])
    assert theorem.best_s == min(range(1, 6), key=lambda s: value(200, s))
    expected = [2 + window]
    for s in range(2, 6):
        scan = range(expected[-1], int(min(t, 5000)) + 1) if expected[-1] else ()
        expected.append(next((n for n in scan if value(n, s) <= value(n, s - 1)), None))
    assert [tau.n for tau in theorem.transitions] == expected
    assert len(set(expected)) >= 4
    assert theorem.phase_s == sum(n is not None and n <= 200 for n in expected)
    assert theorem.transitions[-1].status == ("finite" if t == math.inf else "infinite")


@pytest.mark.parametrize("jump", [0.3, 2.0, 500.0, 1e6])
def test_a_transition_past_float64_solves_its_equation(jump):
    tau = paper_transitions(np.array([0.0, jump]), 0.5, 1)[1]
    assert (tau.status, tau.n, tau.log10_n is None) == ("finite", None, jump > 100)
    with mpmath.workdps(40):
        log_cn = mpmath.power(10, tau.log10_log10_n) * mpmath.log(10) - mpmath.log(2)
        first, second = (mpmath.sqrt(2 * mpmath.log(20)) + 2 * mpmath.root(log_cn, k) for k in (3, 5))
        assert float(mpmath.log10(first / second)) == pytest.approx(jump, rel=1e-10)


def test_equal_constants_switch_as_soon_as_the_logarithm_passes_one():
    assert [tau.n for tau in paper_transitions(np.zeros(3), 0.5, 1)] == [3, 6, 6]  # 2e = 5.4


def test_explicit_transitions_on_a_case_solved_by_hand():
    def distance(n, s):
        return n ** -min(s / 4, 0.5)

    constants = np.log10([1, 10.5, 21, 42])
    taus = explicit_transitions(constants, distance, 1, math.inf, largest_gain=math.inf)
    assert [(tau.status, tau.n) for tau in taus] == [("finite", 1), ("finite", 12156), *[("beyond", None)] * 2]
    assert explicit_transitions(constants, distance, 1, math.inf, largest_gain=1.5)[3].status == "infinite"
    assert explicit_transitions(constants, distance, 1, 12155, largest_gain=math.inf)[1].status == "infinite"


def test_the_explicit_form_is_the_constant_times_the_distance_bound():
    chain, bounds = process("sin-bm", dim=2, start=0.0), loss(3, d_in=2, tokens=2)
    theorem = explicit_theorem(bounds, 10**6, chain, t=10**7, delta=0.01)
    expected = [
        10 ** bounds.log10_norms[s - 1] * distance_bound(chain, 10**6, 10**7, s, 0.01, window=2).value
        for s in (1, 2, 3)
    ]
    assert [10**row.log10_bound for row in theorem.orders] == pytest.approx(expected)
    assert (theorem.kind, theorem.best_s) == ("proved", 1 + np.argmin(expected))


@pytest.mark.slow
def test_smoothness_pays_in_high_dimension_and_never_in_one():
    line = explicit_theorem(loss(2), 1000, process("sin-bm"))
    assert (line.best_s, line.transitions[1].status) == (1, "infinite")
    chain, bounds = process("sin-bm", dim=6), loss(2, d_in=6)
    tau = explicit_theorem(bounds, 1000, chain).transitions[1].n
    assert [explicit_theorem(bounds, n, chain, t=n).best_s for n in (tau - 1, tau)] == [1, 2]


@pytest.mark.parametrize("name", ["sin-bm", "reflected-bm", "gibbs-beta", "copula-ar", "iid"])
@pytest.mark.parametrize(("delta", "claim"), [(0.05, None), (0.9, None), (0.05, 0.99)])
def test_no_order_gains_more_than_the_factor_that_rules_out_a_transition(name, delta, claim):
    chain = process(name)
    largest = _largest_gain(chain, 1, claim or chain.kappa, delta, claim is not None)
    for n in (100, 10**15):
        first, third = (distance_bound(chain, n, s=s, delta=delta, assume_kappa=claim).value for s in (1, 3))
        assert 1 <= first / third <= largest < (2.5 if delta < 0.5 else 8)


def test_a_bound_above_the_range_of_the_loss_is_vacuous_and_a_claim_is_labelled():
    short, long = (explicit_theorem(loss(1), n, process("sin-bm"), assume_kappa=0.7) for n in (4, 10**6))
    assert (short.orders[0].vacuous, long.orders[0].vacuous, long.kind, long.kappa) == (True, False, "assumed", 0.7)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: paper_theorem(derivative_bounds("softmax", 2, d_in=2), 100, 0.5), "bounds of the loss"),
        (lambda: paper_theorem(loss(1), 100, 0.5, t=99), "t must be at least n"),
        (lambda: paper_theorem(loss(1), 100, 1.0), "kappa must be"),
        (lambda: paper_theorem(loss(1), 2, 0.5), "take n above 2"),
        (lambda: explicit_theorem(loss(1), 100, process("sin-bm", dim=2)), "d_in 1 but the process has dim 2"),
        (lambda: explicit_theorem(loss(31), 100, process("sin-bm")), "from 1 to 30"),
        (
            lambda: explicit_theorem(
                loss(1, target="no-growth", c_target=1, target_range=1, radius=0.5), 100, process("sin-bm")
            ),
            "does not hold the process's unit cube",
        ),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()
