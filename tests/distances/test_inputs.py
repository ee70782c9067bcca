import numpy as np
import pytest

import markovgen as mg
from simulators.laws import Law, PointMass, Quadrature

LINE = mg.process("sin-bm")
REFUSALS = [
    ({"x": []}, "x is empty"),
    ({"y": np.empty((0, 1))}, "y is empty"),
    ({"x": 0.5}, "must have shape"),
    ({"x": np.zeros((1, 4, 1))}, r"take x\[0\]"),
    ({"x": np.zeros((1, 300))}, "rows are points"),
    ({"x": [0.1, np.nan]}, r"x\[1\] is not finite"),
    ({"y": [np.inf]}, r"y\[0\] is not finite"),
    ({"x": [0.1, None]}, "not finite"),
    ({"x": np.ma.masked_array([0.1, 0.2], [0, 1])}, "masked"),
    ({"x": ["0.1"]}, "real numbers"),
    ({"x": [0.1j]}, "real numbers"),
    ({"x": [[0.1], [0.1, 0.2]]}, "equal length"),
    ({"y": [[0.1, 0.2]]}, "x has 1 coordinates and y has 2"),
    ({"y": LINE}, r"pass p.law\(t\)"),
    ({"y": LINE.law(window=2)}, "the law has 2"),
    ({"y": LINE.law(), "y_weights": [1]}, "y is a law"),
    ({"y": LINE.law(), "box": (0.1, 1)}, "widen box"),
    ({"x": [0.1, 1 + 1e-12]}, r"x\[1\] has a coordinate 1.000000000001, outside \[0, 1\].*box="),
    ({"y": [-0.5]}, "box="),
    ({"y": [3], "box": (0, 2)}, "widen box"),
    ({"x_weights": [1]}, "one entry for each of 2"),
    ({"x_weights": [1.5, -0.5]}, r"x_weights\[1\] is negative"),
    ({"x_weights": [0, 0]}, "sum to 1"),
    ({"x_weights": [1e308, 1e308]}, "sum to 1"),
    ({"y_weights": [2]}, "y_weights must sum to 1"),
    ({"x_weights": [np.nan, 1]}, "not finite"),
    *[({"s": s}, "s must be a whole number") for s in (0, -1, 1.5, True, "2", None)],
    ({"seed": -1}, "seed must be"),
    *[({"box": box}, r"must be \(low, high\)") for box in (1, "01", np.array(1), (0, 1, 2), ([0, 0], [1, 1]))],
    *[({"box": box}, "high − low") for box in ((1, 0), (0.5, 0.5), (-1e308, 1e308))],
    ({"box": (0, np.inf)}, "not finite"),
]


@pytest.mark.parametrize(("change", "message"), REFUSALS)
def test_bad_input_gets_one_line(change, message):
    with pytest.raises(mg.InputError, match=message) as caught:
        mg.smooth_distance(**{"x": [0.1, 0.2], "y": [0.5]} | change)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(("draw", "message"), [(2.0, "outside the unit cube"), (np.nan, "NaN"), ([0, 0], "shape")])
def test_a_law_that_draws_wrongly_is_named(draw, message):
    class Broken(Law):
        dim = 1

        def sample(self, count, rng):
            return np.tile(draw, (count, 1))

    with pytest.raises(mg.InputError, match=f"Broken.*{message}"):
        mg.smooth_distance([0.5], Broken())


def test_a_law_that_contradicts_itself_gives_no_number(laws, monkeypatch):
    monkeypatch.setattr("markovgen.distances.smooth.DRAWS", 2**14)
    with pytest.raises(mg.ComputationError, match="ends cross"):
        mg.smooth_distance([[1.0, 1.0]], laws.BetaLaw(2, "dependent marginals", drawn_a=8), 2)


def test_the_witness_refuses_points_that_it_does_not_cover():
    witness = mg.smooth_distance([[0.1, 0.2]], [[0.5, 0.5]], 2).witness
    with pytest.raises(mg.InputError, match="only inside the box"):
        witness([[0.5, 1.5]])
    with pytest.raises(mg.InputError, match=r"\(count, 2\)"):
        witness([0.5, 0.5])


def test_arrays_are_left_alone_whatever_their_layout():
    x, weights = np.asfortranarray(np.random.default_rng(0).random((20, 2))), np.full(20, 0.05, np.float32)
    x.flags.writeable = weights.flags.writeable = False
    found, plain = (mg.smooth_distance(at, LINE.law(window=2), 2, w) for at, w in ((x, weights), (x.tolist(), None)))
    assert (found.lower, found.upper) == pytest.approx((plain.lower, plain.upper))


class NotANumber(PointMass):
    def cdf(self, x):
        return x * np.nan


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ({"atoms": lambda self: Quadrature(np.eye(2), np.array([0.1, 0.1]))}, "sum to 0.2"),
        ({"marginals": lambda self: (PointMass(0.5),)}, "1 marginals"),
        ({"marginals": lambda self: (NotANumber(0.5),) * 2}, "not a law"),
        ({"error": -1.0}, "error of -1"),
    ],
)
def test_a_faulty_law_is_named(fault, words):
    law = type("Faulty", (Law,), {"dim": 2, "sample": lambda self, count, rng: rng.random((count, 2)), **fault})()
    with pytest.raises(mg.InputError, match=words):
        mg.smooth_distance([[0.2, 0.3]], law)


def test_w1_is_as_exact_in_a_tiny_box():
    x, y = np.random.default_rng(0).random((2, 200, 2))
    found = mg.smooth_distance(1e-12 * x, 1e-12 * y, box=(0, 1e-12))
    assert [1e12 * found.lower, 1e12 * found.upper] == pytest.approx([mg.smooth_distance(x, y).upper] * 2, rel=1e-8)
