"""A user's symbols, in each form in which they may come."""

import numpy as np
import pandas as pd
import pytest
import torch

import markovgen as mg
from simulators.symbols import as_symbols

CODES = [2, 0, 1, 1, 2]
DAYS = pd.date_range("2020-01-01", periods=5)


@pytest.mark.parametrize(
    "data",
    [
        CODES,
        "20112",
        "cabbc",
        b"cabbc",
        ["sun", "fog", "rain", "rain", "sun"],
        [10, 2, "9", 9.0, 10],
        np.array(CODES, dtype=float),
        np.array(CODES)[:, None],
        np.eye(3, dtype=np.float32)[CODES],
        np.eye(3)[CODES][None],
        torch.tensor(CODES),
        pd.Series(list("cabbc"), dtype="category"),
        pd.Series(list("cabbc"), index=DAYS).iloc[::-1],
        pd.get_dummies(list("cabbc")),
    ],
    ids=lambda data: type(data).__name__,
)
def test_every_form_gives_the_same_codes(data):
    assert as_symbols(data).codes.tolist() == CODES
    assert as_symbols(data, None).one_hot().tolist() == np.eye(3)[CODES].tolist()


def test_a_stated_alphabet_sets_the_codes_and_may_hold_unseen_symbols():
    symbols = as_symbols("GAT", "TGCA")
    assert (symbols.codes.tolist(), symbols.alphabet, symbols.stated) == ([1, 3, 0], tuple("TGCA"), True)
    assert as_symbols([3, 1], 5).codes.tolist() == [3, 1]
    assert as_symbols("GAT", 4).alphabet == ("A", "G", "T", "(unseen 1)")
    assert not as_symbols("GAT").stated


@pytest.mark.parametrize(
    ("data", "alphabet", "words"),
    [
        ([0, 1, 4, 2], 4, "symbol '4' at position 2.*outside the alphabet"),
        ([0, -1], 4, "symbol '-1' at position 1"),
        ([0, 0.5], 4, "symbol '0.5' at position 1"),
        ("ACNGT", "ACGT", "symbol 'N' at position 2"),
        ("ACNGT", 4, "outside an alphabet of 4"),
        ([0, np.nan, 1], None, "no symbol at position 1"),
        (["a", "b", np.nan], None, "no symbol at position 2"),
        (pd.Series(["a", pd.NA, "b"], dtype="string"), None, "no symbol at position 1"),
        (np.ma.array([0, 1, 1], mask=[0, 1, 0]), None, "no symbol at position 1"),
        ([[0.5, 0.5], [1, 0]], None, "row 0 of the sequence is not one-hot"),
        (np.eye(3), 4, "not states of 4 symbols"),
        (np.arange(300), None, "300 distinct symbols"),
        ("aaaa", None, "state its alphabet"),
        ("", None, "not empty"),
        ([[0, 1], [1]], None, "one list of symbols"),
        ("ab", "aba", "'a' twice"),
        ("ab", True, "whole number"),
        ("ab", object(), "alphabet must be"),
    ],
)
def test_a_refusal_names_its_cause(data, alphabet, words):
    with pytest.raises(mg.InputError, match=words):
        as_symbols(data, alphabet)
