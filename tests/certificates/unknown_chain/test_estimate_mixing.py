"""`estimate_mixing`: its coverage, its tightness, and what it says when it can say nothing."""

import math

import numpy as np
import pytest
from scipy import integrate, stats

import markovgen as mg
from markovgen.certificates.unknown_chain import estimate
from markovgen.certificates.unknown_chain.chances import lower_chances
from simulators import mixing_of
from simulators.contexts import contexts_along

BLOCKS = np.kron([[0.99, 0.01], [0.02, 0.98]], np.full((2, 2), 0.5))
CHAINS = {
    "slow": [[0.99, 0.01], [0.02, 0.98]],
    "nearly periodic": 0.95 * np.roll(np.eye(3), 1, axis=1) + 0.05 / 3,
    "nearly reducible": BLOCKS,
    "of order 2": mg.process("tokens", symbols=3, order=2, concentration=3, stay=0.5).matrix,
    "with a rare trap": [[0.5, 0.5, 0], [0.5, 0.4999, 0.0001], [0.00001, 0, 0.99999]],
}
LAGS = np.array([1.0, 2, 3, 5, 10, 20, 50, 100, 300, 1000])
LENGTH = 8192


def outcomes(matrix, count):
    """How many bounds fail, how many certificates fail, and how many are vacuous. The loss is 1 at the last symbol."""
    process = mg.process("tokens", matrix=matrix)
    true_distances = mixing_of(process).total_variation(LAGS) - 1e-7
    risk = process.law().atoms().weights @ process.law().atoms().points[:, -1]
    tally = np.zeros(3, int)
    for seed in range(count):
        path = process.simulate(LENGTH, seed=seed)[0]
        mixing = mg.estimate_mixing(path, process.dim, process.order, delta=0.01)
        training, held_out = np.split(path[:, -1], 2)
        certificate = mg.certify_losses(held_out, 1, mixing, training_losses=training)
        tally += [(mixing.total_variation(LAGS) < true_distances).any(), certificate.upper < risk, certificate.vacuous]
    return tally.tolist()


def is_too_often(failures, trials, share):
    return stats.binomtest(failures, trials, share, alternative="greater").pvalue < 1e-4


def observed_shares(counts, delta):
    """A wrong estimator. It takes the shares for the chances, and a context never seen for an ordinary one."""
    return (counts + 1e-9) / (counts + 1e-9).sum(axis=1, keepdims=True)


@pytest.mark.parametrize("count", [10, pytest.param(300, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", CHAINS)
def test_the_bound_and_the_certificate_each_fail_on_at_most_their_share(name, count):
    wrong_bounds, wrong_certificates, vacuous = outcomes(CHAINS[name], count)
    assert wrong_bounds <= 0.01 * count
    assert wrong_certificates <= 0.05 * count
    if name == "with a rare trap":
        assert vacuous == count
    else:
        assert vacuous <= count / 10


@pytest.mark.parametrize("count", [20, pytest.param(100, marks=pytest.mark.slow)])
def test_the_observed_shares_fail_both(monkeypatch, count):
    monkeypatch.setattr(estimate, "lower_chances", observed_shares)
    assert is_too_often(outcomes(BLOCKS, count)[0], count, 0.01)
    assert is_too_often(outcomes(CHAINS["with a rare trap"], count)[1], count, 0.05)


@pytest.mark.parametrize(("hits", "misses"), [(1, 0), (1, 50), (7, 3), (300, 0), (40, 160)])
def test_a_lower_end_is_where_the_martingale_reaches_its_threshold(hits, misses):
    lower = lower_chances(np.array([[hits, misses], [0.0, 0]]), 0.02)
    chance = lower[0, 0]

    def ratio(angle):
        other = math.sin(angle) ** 2  # this has the law Beta(1/2, 1/2), for a uniform angle
        return (other / chance) ** hits * ((1 - other) / (1 - chance)) ** misses * 2 / math.pi

    assert 4 / 0.02 <= integrate.quad(ratio, 0, math.pi / 2)[0] <= 1.001 * 4 / 0.02
    assert 0 < chance < hits / (hits + misses)
    assert lower[1].tolist() == [0, 0]


def test_not_knowing_the_chain_costs_the_certificate_little_on_a_long_path():
    process = mg.process("tokens")
    codes = process.simulate(32768)[0].argmax(axis=1)
    all_losses = -np.log(0.99 * process.matrix + 0.0025)
    risk = process.chain.stationary @ (process.matrix * all_losses).sum(axis=1)
    losses = all_losses[contexts_along(codes, 4, 2), codes[2:]]
    mixing = mg.estimate_mixing(codes, alphabet=4, order=2, delta=0.01)
    known, unknown = (
        mg.certify_losses(losses[16384 + 14 :], math.log(400), each, 17, losses[:16382]) for each in (process, mixing)
    )
    assert risk < known.upper < unknown.upper < 1.2 * risk
    assert (known.kind, unknown.kind) == ("certified", "order-assumed")
    assert unknown.sentence().startswith("If the symbols form a time-homogeneous Markov chain")
    assert mixing(mixing.mixing_time) <= 0.25 < mixing(mixing.mixing_time - 1)
    assert f"mixing time is at most {mixing.mixing_time}." in " ".join(str(mixing).split())
    assert (mixing.vacuous, mixing.reason, mixing.seldom) == (False, "", {})


def test_what_the_bets_are_planned_on_ignores_the_held_out_stretch():
    path = mg.process("tokens").simulate(16384)[0]
    other = np.vstack([path[:8192], mg.process("tokens", seed=1).simulate(8192)[0]])
    mixings = [mg.estimate_mixing(each, order=2) for each in (path, other)]
    planned, planned_on_the_other = (each.for_planning(path[:8192]).total_variation(LAGS) for each in mixings)
    assert planned.tolist() == planned_on_the_other.tolist()
    assert planned[:5] == pytest.approx(mixings[0].total_variation(LAGS[:5]), rel=0.2)
    assert mixings[0].for_planning(path[:5]) is None


COIN = "".join(np.random.default_rng(0).choice(list("ab"), 4000))


@pytest.mark.parametrize(
    ("symbols", "alphabet", "order", "seldom", "words"),
    [
        (COIN, "abc", 1, ["c"], "'c' (0 visits); the path never moves to the symbol 'c'"),
        (COIN, "abc", 2, ["ac", "bc", "ca", "cb", "cc"], "'cc' (0 visits)"),
        (COIN + "c" * 5000, "abc", 1, ["c"], "'c' (4,999 visits)"),
        (COIN + COIN.upper()[:3000], 4, 1, ["A", "B"], "too seldom entered and left"),
        ("abc" * 1000, 3, 1, [], "nearly periodic"),
        ("a", "ab", 2, ["aa", "ab", "ba", "bb"], "seen too seldom"),
    ],
    ids=["unseen", "unseen at order 2", "a trap", "two parts", "periodic", "too short"],
)
def test_a_vacuous_result_names_the_states_seen_too_seldom(symbols, alphabet, order, seldom, words):
    mixing = mg.estimate_mixing(symbols, alphabet, order)
    assert (mixing.vacuous, mixing.mixing_time, sorted(mixing.seldom)) == (True, None, seldom)
    certificate = mg.certify_losses(np.zeros(2000), 1, mixing)
    assert certificate.vacuous
    assert words in certificate.reason
    assert words in " ".join(str(mixing).split())


def test_an_alphabet_that_is_taken_from_the_sequence_is_called_an_assumption():
    certificate = mg.certify_losses(np.zeros(2000), 1, mg.estimate_mixing(COIN))
    assert (certificate.kind, certificate.vacuous) == ("order-and-alphabet-assumed", False)
    assert "no symbol can occur but those seen" in certificate.sentence()


def test_at_order_0_nothing_is_remembered():
    assert mg.estimate_mixing(COIN, "abc", order=0)(1) == 0


@pytest.mark.parametrize("order", [0, 1])
def test_a_rejected_order_withholds_the_certificate(order):
    mixing = mg.estimate_mixing(mg.process("tokens").simulate(4000), order=order)
    certificate = mg.certify_losses(np.zeros(2000), 1, mixing)
    assert (mixing.order_rejected, mixing(10**6), certificate.upper) == (True, 1, 1)
    assert f"order {order} is rejected" in certificate.reason


def test_a_model_trained_on_a_text_is_certified_through_evaluate():
    process = mg.process("tokens", order=1)
    text = "".join("ACGT"[code] for code in process.simulate(20_000)[0].argmax(axis=1))
    mixing = mg.estimate_mixing(text, "ACGT")

    def model(x):
        return x[:, -1] @ np.log(process.matrix)

    result = mg.evaluate(model, None, mixing.one_hot(text), 10_000, loss="cross-entropy", mixing=mixing)
    assert process.entropy_rate < result.risk_bound < 1.1 * process.entropy_rate
    assert result.kind == "order-assumed"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"alphabet": 27, "order": 3}, "over the limit of 4096"),
        ({"alphabet": "ac"}, "outside the alphabet"),
        ({"order": -1}, "order must be"),
        ({"delta": 1}, "delta must be"),
    ],
)
def test_a_refusal_names_its_cause(arguments, words):
    with pytest.raises(mg.InputError, match=words):
        mg.estimate_mixing(COIN, **arguments)


def test_its_delta_is_part_of_the_certificates():
    with pytest.raises(mg.InputError, match="spends a δ"):
        mg.certify_losses(np.zeros(100), 1, mg.estimate_mixing(COIN, delta=0.05))


def test_the_width_of_one_hot_states_states_no_alphabet():
    states = mg.process("tokens", order=1).simulate(2000)[0]
    assert mg.estimate_mixing(states).kind == "order-and-alphabet-assumed"
    assert mg.estimate_mixing(states, alphabet=4).kind == "order-assumed"


def test_an_estimate_serves_only_the_path_that_it_came_from():
    states, other = mg.process("tokens", order=1).simulate(2000, 2)
    mixing = mg.estimate_mixing(states, alphabet=4, order=2)

    def evaluate(path, trained_on=500):
        return mg.evaluate(lambda x: x[:, -1], None, path, trained_on, loss="cross-entropy", mixing=mixing)

    assert evaluate(states[100:1500]).kind == "order-assumed"
    with pytest.raises(mg.InputError, match="another sequence"):
        evaluate(other)
    with pytest.raises(mg.InputError, match="not one-hot"):
        evaluate(0.5 * states)


def test_a_files_name_is_not_taken_for_symbols(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "genome.txt").write_text("ACGT")
    with pytest.raises(mg.InputError, match="is a file"):
        mg.estimate_mixing("genome.txt")
