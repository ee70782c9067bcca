"""Labelled points, weights and boxes. On the line, and between two points, W1 is known in closed form."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import markovgen as mg

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.random(20) / 10, "b": 0.9 + RNG.random(20) / 10})
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("kind", [pd.DataFrame, pa.Table.from_pandas])
def test_columns_are_matched_by_name(kind):
    assert mg.smooth_distance(kind(FRAME), kind(FRAME[["b", "a"]])).upper < 1e-9
    assert mg.smooth_distance(kind(FRAME), FRAME[["b", "a"]].to_numpy()).lower > 1.6


def test_the_witness_and_the_box_go_by_the_same_names():
    x, y = pd.DataFrame({"a": [1.0], "b": [100.0]}), pd.DataFrame({"b": [104.0], "a": [0.0]})
    box = pd.Series({"b": 90, "a": -1}), pd.Series({"a": 2, "b": 110})
    distance = mg.smooth_distance(x, y, box=box)
    assert (distance.lower, distance.upper) == pytest.approx((5, 5))
    assert distance.witness(x) - distance.witness(y) == pytest.approx(5)
    assert mg.smooth_distance([[104, 0]], y, box=box).upper < 1e-9


def test_other_names_are_paired_with_a_warning_unless_one_is_out_of_place():
    with pytest.warns(UserWarning, match="'u' with 'a', 'v' with 'b'"):
        assert mg.smooth_distance(FRAME, FRAME.set_axis(["u", "v"], axis=1)).upper < 1e-9
    assert mg.smooth_distance(FRAME[["a"]], FRAME[["a"]].set_axis(["u"], axis=1)).upper < 1e-9
    with pytest.raises(mg.InputError, match="'c' of the columns of y is not among"):
        mg.smooth_distance(FRAME, FRAME.set_axis(["b", "c"], axis=1))


@pytest.mark.parametrize("index", [None, list("pqr"), pd.date_range("2024-01-01", periods=3)])
def test_weights_are_matched_by_index(index):
    points, weights = pd.Series([0.9, 0.1, 0.4], index), pd.Series([0.7, 0.2, 0.1], index)
    mean = 0.9 * 0.7 + 0.1 * 0.2 + 0.4 * 0.1
    assert mg.smooth_distance(points, [0], x_weights=weights.sort_values()).upper == pytest.approx(mean)
    assert mg.smooth_distance([0], points.sort_values().to_frame(), y_weights=weights).upper == pytest.approx(mean)


def test_weights_with_other_labels_are_refused_or_pointed_out():
    points, weights = pd.Series([0.9, 0.1], ["p", "q"]), pd.Series([0.75, 0.25])
    with pytest.raises(mg.InputError, match="'r' of x_weights is not among those of x"):
        mg.smooth_distance(points, [0], x_weights=weights.set_axis(["p", "r"]))
    with pytest.raises(mg.InputError, match="'p' is repeated"):
        mg.smooth_distance(points, [0], x_weights=weights.set_axis(["p", "p"]))
    with pytest.warns(UserWarning, match="position was used"):
        assert mg.smooth_distance(points, [0], x_weights=weights).upper == pytest.approx(0.7)
    with pytest.warns(UserWarning, match="position was used"):
        mg.smooth_distance([0.9, 0.1], [0], x_weights=weights.sort_values())


def test_arrays_do_not_import_pandas():
    script = (
        "import sys, markovgen as mg; mg.smooth_distance([0.5], [0.25], x_weights=[1], box=(0, 1)); "
        "mg.future_loss_range(range(20), 5); mg.process('finite'); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
