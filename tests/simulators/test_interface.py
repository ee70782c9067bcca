"""What every process promises its callers, and `markovgen processes`."""

import json
import math
import pickle
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import markovgen as mg
from markovgen.cli import invoke
from simulators import PROCESSES


@pytest.mark.parametrize("name", PROCESSES)
def test_more_paths_longer_paths_and_threads_change_no_draw(name):
    process = mg.process(name, dim=3)
    paths = process.simulate(34_000, 3, seed=5, jobs=2)
    assert (paths.shape, paths.dtype) == ((3, 34_000, 3), np.float64)
    assert 0 <= paths.min() < paths.max() <= 1
    for n in (1, 777, 11_000):
        np.testing.assert_array_equal(process.simulate(n, 2, seed=5, first_path=1), paths[1:, :n])
    if name != "rotation":
        assert not np.array_equal(paths[0], paths[1])
        assert not np.array_equal(process.simulate(100, seed=6)[0], paths[0, :100])


@given(st.sampled_from(list(PROCESSES)), st.integers(1, 3), st.integers(0, 2**63 - 1))
def test_parameters_make_the_process_again(name, dim, seed):
    if not PROCESSES[name].free_dim:
        dim += 1  # there are at least two symbols
    process = mg.process(name, dim=dim)
    process = process.started_at(process.simulate(3, seed=seed)[0, -1])
    through_json = mg.process(name, dim=dim, **json.loads(json.dumps(process.parameters, allow_nan=False)))
    for again in (through_json, pickle.loads(pickle.dumps(process))):
        assert again.constants == process.constants
        np.testing.assert_array_equal(again.simulate(20), process.simulate(20))


def test_a_matrix_of_whole_numbers_is_taken_and_copied():
    matrix = np.array([[0, 1], [0, 1]])
    process = mg.process("finite", dim=2, matrix=matrix, points=[[0, 1], [1, 0]])
    matrix[:] = 7
    assert process.parameters == {"matrix": [[0, 1], [0, 1]], "points": [[0, 1], [1, 0]], "start": 0}
    assert process.simulate(2)[0].tolist() == [[1, 0], [1, 0]]


@pytest.mark.parametrize("name", PROCESSES)
@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e9, "fast", True, [], [[0.1], [0.2, 0.3]], {"a": 1}])
def test_nonsense_in_any_parameter_is_refused_in_one_line(name, bad):
    for key in ("dim", *mg.process(name).parameters):
        with pytest.raises(mg.InputError, match=key) as refusal:
            mg.process(name, **{key: bad})
        assert "\n" not in str(refusal.value)


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("finite", {"matrix": [[0.5, 0.4], [0.5, 0.5]]}, "row 0 of matrix sums to 0.9"),
        ("finite", {"matrix": [[1.5, -0.5], [0.5, 0.5]]}, "chances"),
        ("finite", {"matrix": [[math.nan, 1], [0.5, 0.5]]}, "finite numbers"),
        ("finite", {"matrix": [[0, 1], [1, 0]]}, "does not mix"),
        ("finite", {"matrix": [[1, 0], [0, 1]]}, "does not mix"),
        ("copula-ar", {"start": 1e-300}, "distance from 0 and 1"),
        ("finite", {"matrix": [[1, 1e-300], [1e-300, 1]]}, "does not mix"),
        ("finite", {"matrix": [[0.5, 0.5]]}, "square"),
        ("finite", {"matrix": np.full((513, 513), 1 / 513)}, "2 to 512 states"),
        ("finite", {"points": [0, 0, 0.5, 0.7, 1]}, "distinct"),
        ("finite", {"points": [0, 1, 2, 3, 4]}, "rescale"),
        ("finite", {"dim": 2, "points": [0, 0.1, 0.2, 0.3, 1]}, "dim = 2"),
        ("finite", {"start": 0.5}, "number of a state"),
        ("tanh-ar", {"a": 2}, "κ is 1.65"),
        ("tanh-ar", {"dim": 2, "matrix": [[1]]}, "2 × 2"),
        ("double-well", {"barrier": 3}, "overshoots"),
        ("copula-ar", {"a": 1}, "a must be"),
        ("copula-ar", {"start": 0}, r"\(0, 1\)"),
        ("reflected-bm", {"dim": 3, "start": [0, 1]}, "each of 3"),
        ("gibbs-beta", {"n": 2.5}, "whole number"),
    ],
)
def test_a_refusal_names_its_cause(name, parameters, words):
    with pytest.raises(mg.InputError, match=words):
        mg.process(name, **parameters)


def test_a_finite_chain_cannot_go_on_from_a_foreign_point():
    with pytest.raises(mg.InputError, match="not a state"):
        mg.process("finite").conditional_law(np.array([[0.3]]), 1)


def test_the_listing_is_complete_and_loads_neither_torch_nor_numba():
    code = (
        "import sys; from markovgen.cli import invoke; "
        "sys.exit(invoke(['processes', '--json']) or bool({'torch', 'numba'} & set(sys.modules)))"
    )
    listed = json.loads(subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout)
    entries = {entry["name"]: entry for entry in listed["processes"]}
    assert list(entries) == list(PROCESSES)
    for name, entry in entries.items():
        assert entry["constants"]["kappa"]["value"] == mg.process(name).kappa
        control = entry["constants"]["kappa"]["provenance"] == "assumed"
        assert control == bool(entry["breaks"]) != entry["assumptions"]["contracts"]
    assert entries["finite"]["constants"]["C"] is None
    assert not entries["fgn"]["assumptions"]["markov"]


def test_the_table_shows_a_process_with_its_parameters(capsys):
    assert invoke(["processes", "finite", "--param", "matrix=[[0.9,0.1],[0.2,0.8]]"]) == 0
    assert {"0.7", "none", "numerical;"} <= set(capsys.readouterr().out.split())
    assert invoke(["processes", "--dim", "2"]) == 0
    assert set(PROCESSES) <= set(capsys.readouterr().out.split())


def test_a_process_whose_dimension_is_not_free_is_listed_with_its_own(capsys):
    def dims(*arguments):
        assert invoke(["processes", "--json", *arguments]) == 0
        return {entry["name"]: entry["dim"] for entry in json.loads(capsys.readouterr().out)["processes"]}

    assert dims("--dim", "1") == dims() == dict.fromkeys(PROCESSES, 1) | {"tokens": 4}
    assert dims("tokens", "--dim", "3") == dims("tokens", "--param", "symbols=3") == {"tokens": 3}


def test_the_listing_refuses_bad_input(refusal):
    assert "did you mean 'double-well'" in refusal("processes", "doublewell")
    assert "needs a process" in refusal("processes", "--param", "sigma=1")
    assert "--dim" in refusal("processes", "iid", "--param", "dim=2")
