"""A file named as FILE.py:NAME gets its own helpers as they are now, and a table is read as it is now."""

import importlib
import os
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import markovgen as mg
from markovgen.common import digests
from markovgen.runs.data.labelled_table import load_table
from simulators.user_files import load_named

# For each way to import: the main file, and the helper that holds VALUE, with any other files.
FORMS = {
    "import": ("import consts\ndef get(): return consts.VALUE", "consts.py", {}),
    "inside a function": ("def get():\n    from consts import VALUE\n    return VALUE", "consts.py", {}),
    "by name": ("import importlib\nc = importlib.import_module('consts')\ndef get(): return c.VALUE", "consts.py", {}),
    "through a helper": (
        "from middle import get",
        "consts.py",
        {"middle.py": "def get():\n    import consts\n    return consts.VALUE"},
    ),
    "a package": (
        "from consts import get",
        "consts/values.py",
        {"consts/__init__.py": "def get():\n    from . import values\n    return values.VALUE"},
    ),
    "a bare folder": ("from parts.values import VALUE\ndef get(): return VALUE", "parts/values.py", {}),
    "an added folder": (
        "import os, sys\nsys.path.insert(0, os.path.dirname(__file__) + '/lib')\n"
        "def get():\n    import consts\n    return consts.VALUE",
        "lib/consts.py",
        {},
    ),
}


@pytest.fixture(autouse=True)
def own_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield
    sys.modules.pop("consts", None)


def write(file, text):
    """Always with the same time of modification, as `cp -p` and archives leave it."""
    file = Path(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    os.utime(file, (10**9, 10**9))


def load(folder, form, value):
    main, helper, others = FORMS[form]
    for name, text in {"mine.py": main, helper: f"VALUE = {value}", **others}.items():
        write(f"{folder}/{name}", text)
    return load_named(f"{Path(folder).absolute()}/mine.py:get", "model", callable)


@pytest.mark.parametrize("form", FORMS)
def test_two_files_each_get_their_own_helpers_and_an_edit_is_seen(form):
    first, second = load("a", form, 1), load("b", form, 2)
    assert (first(), second(), first()) == (1, 2, 1)
    assert load("a", form, 3)() == 3
    assert first() == 1
    assert not {"consts", "middle", "parts"} & sys.modules.keys()


@pytest.mark.parametrize("form", [form for form in FORMS if form != "a bare folder"])
def test_the_callers_module_of_the_same_name_is_neither_used_nor_replaced(form, tmp_path):
    write("consts.py", "VALUE = 7")
    sys.path.insert(0, str(tmp_path))
    assert load("a", form, 1)() == 1
    callers = importlib.import_module("consts")
    assert load("b", form, 2)() == 2
    assert (callers.VALUE, sys.modules["consts"]) == (7, callers)


def test_a_file_does_not_get_a_helper_that_only_an_earlier_one_has():
    load("a", "import", 1)
    importlib.import_module("consts")
    write("b/mine.py", FORMS["import"][0])
    with pytest.raises(mg.InputError, match="No module named 'consts'"):
        load_named("b/mine.py:get", "model", callable)


def test_a_helper_hides_no_library():
    for name in ("numpy", "json", "simulators"):
        write(f"a/{name}.py", "raise SystemExit('must not run')")
    write("a/mine.py", "import json, numpy, simulators\ndef get(): return numpy")
    assert load_named("a/mine.py:get", "model", callable)() is np


def test_a_function_can_unpickle_a_helpers_class_later():
    write("a/consts.py", "import dataclasses\n@dataclasses.dataclass\nclass Net:\n    size: 'int' = 4")
    write(
        "a/mine.py", "import pickle, consts\nsaved = pickle.dumps(consts.Net())\ndef get(): return pickle.loads(saved)"
    )
    assert load_named("a/mine.py:get", "model", callable)().size == 4


@pytest.mark.slow
def test_a_sweep_stores_each_process_with_its_own_constants():
    source = "import markovgen as mg\nfrom consts import SIGMA\nchain = mg.process('sin-bm', sigma=SIGMA)\n"
    for folder, sigma in (("a", 1.0), ("b", 0.5), ("earlier", 2.0)):
        write(f"{folder}/mine.py", source)
        write(f"{folder}/consts.py", f"SIGMA = {sigma}")
    small = {"n": 32, "replicas": 1, "steps": 2, "checks": "none", "effort": 0, "adversaries": 0}
    mg.run_job("earlier/mine.py:chain", **small, device="cpu")
    study = {"run": small, "grid": {"process": ["a/mine.py:chain", "b/mine.py:chain"]}}
    kappas = mg.run_sweep(study, jobs=1, device="cpu").table()["kappa"]
    assert list(kappas) == pytest.approx([np.exp(-1 / 2), np.exp(-0.25 / 2)])


def table_text(classes):
    return "x,kind\n" + "".join(f"{x * x},{classes[x > 20]}\n" for x in range(40))


@pytest.mark.parametrize("pause", [0, 2 * digests.FINE_TICK / digests.SECOND])
def test_a_table_is_known_by_its_content(pause):
    for classes in ("ab", "cd"):
        write("data.csv", table_text(classes))
        time.sleep(pause)
        assert load_table("data.csv", "kind").classes == tuple(classes)
    assert load_table("data.csv", "kind") is load_table("data.csv", "kind")


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_table_in_a_pipe_is_not_used_up_by_its_digest():
    os.mkfifo("pipe")
    threading.Thread(target=Path("pipe").write_text, args=(table_text("ab"),), daemon=True).start()
    assert len(load_table("pipe", "kind").codes) == 40
