import csv
import math
from importlib import metadata

import pandas as pd
import pytest

from markovgen import run_sweep
from markovgen.cli import invoke
from markovgen.sweeps.table import csv_bytes

LABELS = ['=HYPERLINK("x", "y")', "inf", 'κ, "slow"\nline']


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    cases = [{"param": {"start": 0.25}}, {"process": "iid"}, {"process": "iid"}]
    study = {
        "run": {"replicas": 1, "steps": 5, "checks": "none", "t": [128, math.inf], "effort": 0, "adversaries": 0},
        "grid": {"n": [32, [32, 64]]},
        "case": [{"label": label, **case} for label, case in zip(LABELS, cases, strict=True)],
    }
    return run_sweep(study, out=tmp_path_factory.mktemp("sweep"), jobs=1, device="cpu")


def test_the_table_has_axes_settings_and_machine_as_columns(sweep):
    table = sweep.table()
    assert len(table) == len(sweep.rows) == 3 * (2 + 4)
    assert list(table["gap"]) == [row["gap"] for row in sweep.rows]
    assert list(table["case"].unique()) == LABELS
    assert list(table["process"]) == ["sin-bm"] * 6 + ["iid"] * 12
    assert set(zip(table["grid.n"], table["n"], strict=True)) == {("32", 32), ("[32, 64]", 32), ("[32, 64]", 64)}
    assert set(table["t"]) == {128, math.inf}
    assert table["param.start"][0] == 0.25
    assert table[["device", "threads", "version.torch"]].drop_duplicates().to_numpy().tolist() == [
        ["cpu", 1, metadata.version("torch")]
    ]
    assert len(list((sweep.folder / "cells").iterdir())) == 4  # two of the cases are the same run


def test_exports_hold_every_bit(sweep, tmp_path):
    files = tmp_path / "rows.csv", tmp_path / "rows.parquet"
    assert invoke(["sweep", str(sweep.folder), "--csv", str(files[0]), "--parquet", str(files[1])]) == 0
    pd.testing.assert_frame_equal(pd.read_parquet(files[1]), sweep.table())
    with open(files[0], newline="", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert [float(row["gap"]) for row in rows] == [row["gap"] for row in sweep.rows]
    assert [row["case"] for row in rows[::6]] == [f"'{LABELS[0]}", *LABELS[1:]]


def test_no_text_in_a_csv_starts_a_formula_and_numbers_keep_their_sign():
    texts = ["=1", "+1", "-1", "@a", "\tb", "\rc", "  =1"]
    table = pd.DataFrame({"=name": texts, "number": -1.5})
    assert list(csv.reader(csv_bytes(table).decode().split("\r\n")[:-1])) == [
        ["'=name", "number"],
        *([f"'{text}", "-1.5"] for text in texts),
    ]
