"""Matrices as people hold them: in float32, rounded, sparse, or labelled."""

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import markovgen as mg
from simulators.matrices import stochastic

MATRIX = np.array([[0.9, 0.1, 0], [0.2, 0.7, 0.1], [0, 0.4, 0.6]])
STATIONARY = np.array([8, 4, 1]) / 13  # by detailed balance
NAMES = ["sun", "cloud", "rain"]
FRAME = pd.DataFrame(MATRIX, NAMES, NAMES)
FORMS = {
    "float32": MATRIX.astype(np.float32),
    "float32 in a list": MATRIX.astype(np.float32).tolist(),
    "tensor": torch.tensor(MATRIX, dtype=torch.float32, requires_grad=True),
    "just below zero": [[0.9, 0.1, 1 - 0.9 - 0.1], *MATRIX[1:].tolist()],
    "sparse matrix": sparse.csr_matrix(MATRIX),
    "sparse array": sparse.coo_array(MATRIX.astype(np.float32)),
    "nullable": FRAME.convert_dtypes(),
    "columns in another order": FRAME.sort_index(axis=1),
    "numbers read back as text": pd.DataFrame(MATRIX[:, ::-1], columns=["2", "1", "0"]),
}
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.mark.parametrize("matrix", FORMS.values(), ids=FORMS)
def test_every_form_gives_the_same_chain_and_is_stored_exactly(matrix):
    process = mg.process("finite", matrix=matrix)
    assert_allclose(process.law().atoms().weights, STATIONARY, rtol=1e-6)
    assert process.chain.matrix.min() == 0
    assert mg.process("finite", **process.parameters).parameters == process.parameters


def test_a_matrix_within_1e_9_is_kept_to_the_last_bit():
    matrix = MATRIX + np.diag([5e-10, -5e-10, 0])
    assert_array_equal(mg.process("finite", matrix=matrix).parameters["matrix"], matrix)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(seed=st.integers(0, 1000), symbols=st.integers(2, 40), order=st.integers(1, 2))
def test_a_softmax_in_float32_is_taken_in_any_shape(seed, symbols, order):
    scores = torch.tensor(np.random.default_rng(seed).normal(0, 3, (symbols**order, symbols)))
    chances = stochastic("matrix", scores.float().softmax(dim=1).double().numpy())
    assert_allclose(chances, scores.softmax(dim=1), atol=1e-6)
    assert_allclose(chances.sum(axis=1), 1, rtol=1e-14)


@pytest.mark.parametrize("third", [0.33, 0.333, 0.3333])
def test_entries_with_few_decimals_are_rescaled_with_a_warning(third):
    with pytest.warns(UserWarning, match="divided by its sum"):
        assert_allclose(mg.process("finite", matrix=[[third] * 3] * 3).parameters["matrix"], 1 / 3)


@pytest.mark.parametrize(
    ("matrix", "cause"),
    [
        ([[0.5, 0.49], [0.5, 0.5]], "sums to 0.99"),  # two rounded entries cannot lose a whole hundredth
        ([[0.331, 0.331, 0.331]] * 3, "sums to 0.993"),
        ([[1.001, -0.001], [0.5, 0.5]], "chances"),
        (MATRIX.T, "transpose"),
        (sparse.eye(10**6), "too large"),
        (FRAME.set_axis(["cloud", "sun", "snow"], axis=1), "'snow'"),
        (FRAME.set_axis(["sun", "sun", "rain"]), "'sun' is repeated"),
    ],
)
def test_what_rounding_and_order_cannot_explain_is_refused(matrix, cause):
    with pytest.raises(mg.InputError, match=cause):
        mg.process("finite", matrix=matrix)


def test_points_go_with_the_states_of_the_same_name():
    points = pd.Series({"rain": 1, "sun": 0, "cloud": 0.25})
    assert mg.process("finite", matrix=FRAME, points=points).parameters["points"] == [[0], [0.25], [1]]
    with pytest.raises(mg.InputError, match="'fog'"):
        mg.process("finite", matrix=FRAME, points=points.rename({"cloud": "fog"}))


def test_a_start_that_could_be_a_label_is_pointed_out():
    numbered = pd.DataFrame(MATRIX, [1, 2, 3], [1, 2, 3])
    assert mg.process("finite", matrix=numbered).start == 0
    with pytest.warns(UserWarning, match="for the state labelled 1, give start=0"):
        mg.process("finite", matrix=numbered, start=1)


def test_an_autoregression_matches_its_columns_and_its_start_to_its_rows():
    start = pd.Series({"rain": 1, "sun": 0, "cloud": 0.25})
    labelled = mg.process("tanh-ar", dim=3, matrix=FRAME.sort_index(axis=1), start=start)
    assert labelled.parameters == mg.process("tanh-ar", dim=3, matrix=MATRIX, start=[0, 0.25, 1]).parameters
