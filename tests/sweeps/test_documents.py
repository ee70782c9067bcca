"""A stored index or cell with a field missing, or of the wrong type."""

import json
import shutil
from pathlib import Path

import pytest

import markovgen as mg
from markovgen.cli import invoke
from markovgen.common.documents import to_json
from markovgen.sweeps.document import seal, typed_cell, typed_index, unseal
from markovgen.sweeps.storage import read_sweep

FIXTURE = Path(__file__).parents[1] / "fixtures" / "sweep-format-1"
CELL = "cells/24145ffcf4d3a1e0.json"
INDEX = json.loads((FIXTURE / "sweep.json").read_text())
RECORD = unseal((FIXTURE / CELL).read_bytes())
INDEX_FIELDS = [
    *([name] for name in INDEX),
    *(["study", name] for name in INDEX["study"]),
    *(["cells", 1, name] for name in INDEX["cells"][1]),
]
CELL_FIELDS = [
    *([name] for name in RECORD),
    *(["document", name] for name in ("process", "checks", "device", "versions")),
    ["document", "rows", 0, "gap"],
]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "old")


def damaged(stored, place, damage):
    copy = json.loads(json.dumps(stored))
    owner = copy
    for step in place[:-1]:
        owner = owner[step]
    if damage == "missing":
        del owner[place[-1]]
    else:
        owner[place[-1]] = True
    return copy


def test_the_records_hold_all_that_was_stored():
    assert to_json(typed_index(INDEX)) == INDEX | {"inputs": None}
    assert to_json(typed_cell((FIXTURE / CELL).read_bytes())) == RECORD


def test_the_public_parts_are_plain_dicts_as_stored(folder):
    with pytest.warns(UserWarning, match="1 failed"):
        sweep = mg.load_sweep(folder)
    assert sweep.study == INDEX["study"]
    assert sweep.cells[0].settings == INDEX["cells"][0]["settings"]
    assert sweep.cells[0].document == RECORD["document"]
    assert RECORD["document"]["rows"][0].items() <= sweep.rows[0].items()


@pytest.mark.parametrize("place", INDEX_FIELDS, ids=str)
def test_an_index_without_a_field_is_refused_in_one_line(folder, refusal, place):
    (folder / "sweep.json").write_text(json.dumps(damaged(INDEX, place, "missing")))
    expected = "not written by markovgen" if place in (["kind"], ["format"]) else f"{place[-1]} is missing"
    assert expected in refusal("sweep", "old")
    assert expected in refusal("report", "old")


@pytest.mark.parametrize("damage", ["missing", "of the wrong type"])
@pytest.mark.parametrize("place", CELL_FIELDS, ids=str)
def test_a_cell_with_a_bad_field_counts_as_damaged(folder, place, damage):
    (folder / CELL).write_bytes(seal(damaged(RECORD, place, damage)))
    cell = read_sweep(folder).cells[0]
    assert (cell.status, cell.document) == ("missing", None)
    assert f"{place[-1]} is " in cell.error.partition("is damaged (")[2]


def test_a_cell_with_neither_rows_nor_an_error_counts_as_damaged(folder, capsys):
    (folder / CELL).write_bytes(seal(RECORD | {"document": None}))
    assert invoke(["sweep", str(folder)]) == 3
    assert "is damaged (document is missing)" in capsys.readouterr().err


def test_the_first_format_has_a_report(folder):
    assert "gaps.csv" in {file.name for file in mg.write_report(folder, formats=["csv"]).files}
