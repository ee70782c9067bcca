"""The rows of the paper's Tables 3 to 6, against values that were computed apart from this package."""

import numpy as np
import pytest

from benchmarks.paper_tables.reference import ACTIVATION_ROWS, LAYER_ROWS
from markovgen.bounds.derivatives import derivative_bounds

SUPREMA = {row["activation"]: np.array(row["sup"]) for row in ACTIVATION_ROWS}


def rows(keep):
    return pytest.mark.parametrize("row", [*filter(keep, LAYER_ROWS)], ids=lambda row: f"{row['table']}.{row['row']}")


def ours(row, order=5, method="level"):
    return 10 ** derivative_bounds(row["layer"], order, method=method, **row["caps"]).log10


def supremum(row):
    """The exact answer, where it has a closed form."""
    caps = row["caps"]
    if row["layer"] == "perceptron":
        hidden = caps["d_ff"] * SUPREMA[caps["activation"]][:5] * caps["c_a"] ** np.arange(1, 6)
        return caps["c_b"] * (hidden + np.eye(5)[0])
    if row["layer"] == "attention" and caps["tokens"] == 1:
        return caps["heads"] * caps["d_k"] * caps["c_v"] * caps["c_w"] * np.eye(5)[0]
    return None


@rows(lambda row: row["attained"])
@pytest.mark.parametrize("method", ["level", "type"])
def test_no_bound_is_below_an_attained_value(row, method):
    # The reference has six digits, and one entry is rounded up: 32.6871 for 256 × 0.127683921968 = 32.687084.
    bounds = [float(f"{bound:.6g}") for bound in ours(row, len(row["attained"]), method)]
    assert np.all(np.array(bounds) >= row["attained"])


@rows(lambda row: supremum(row) is not None)
def test_the_perceptron_and_one_token_attention_are_exact(row):
    assert ours(row) == pytest.approx(supremum(row), rel=1e-9, abs=0)


@rows(lambda row: row["layer"] == "layernorm" and row["attained"])
def test_the_layer_norm_is_within_a_third(row):
    assert np.all(ours(row, 4) <= 1.33 * np.array(row["attained"]))


@rows(lambda row: row["layer"] == "block" and row["attained"])
def test_the_block_is_within_a_small_factor(row):
    assert np.all(ours(row, 4) <= np.array([1.5, 4, 4, 4]) * row["attained"])


@rows(lambda row: True)
def test_no_bound_is_above_a_sound_printed_value(row):
    printed, exact = np.array(row["printed"]), supremum(row)
    sound = np.full(5, True) if exact is None else printed >= exact
    assert sound.any()
    assert np.all(ours(row)[sound] <= printed[sound])


@pytest.mark.parametrize("row", [row for row in ACTIVATION_ROWS if row["printed"]], ids=lambda row: row["activation"])
def test_no_activation_bound_is_above_a_sound_printed_value(row):
    printed = np.array(row["printed"])
    sound = printed >= row["sup"][:10]
    bounds = 10 ** derivative_bounds("activation", 10, activation=row["activation"]).log10
    # Some printed values are the supremum itself, and ours carry their allowance for rounding.
    assert np.all(bounds[sound] <= printed[sound] * (1 + 1e-10))
