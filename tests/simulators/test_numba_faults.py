"""Faults that numba's users report, and that the kernels must not have."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest

import markovgen as mg
import simulators

MODULES = [
    importlib.import_module(".".join(path.relative_to(Path(simulators.__file__).parents[1]).with_suffix("").parts))
    for path in sorted(Path(simulators.__file__).parent.rglob("*.py"))
    if "\n@kernel\n" in path.read_text(encoding="utf-8")
]
KERNELS = [each for module in MODULES for each in vars(module).values() if numba.extending.is_jitted(each)]


def python(code, **environment):
    return subprocess.run([sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True)


def test_kernels_run_when_no_cache_folder_is_writable():
    code = """
import tempfile

def refuse(*arguments, **options):
    raise PermissionError("read-only")

tempfile.TemporaryFile = refuse  # how numba tries each folder; file modes would not stop root
import numba, markovgen
from simulators.catalogue.kernels import rotation_path
try:
    numba.njit(cache=True)(rotation_path.py_func)
except RuntimeError:
    print("numba alone fails;", markovgen.process("rotation", alpha=0.25).simulate(1).item())
"""
    done = python(code)
    assert done.stdout == "numba alone fails; 0.75\n", done.stderr


def test_no_kernel_calls_one_from_another_file_or_starts_threads():
    assert len(KERNELS) > 10
    for each in KERNELS:
        function = each.py_func
        used = [function.__globals__.get(name) for name in function.__code__.co_names]
        assert {callee.py_func.__module__ for callee in used if numba.extending.is_jitted(callee)} <= {
            function.__module__
        }
        assert each.targetoptions["nogil"]
        assert not each.targetoptions.get("parallel")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_after_a_threaded_simulation_survives():
    code = """
import os, markovgen
process = markovgen.process("reflected-bm")
before = process.simulate(1000, 4, jobs=2)
if not (child := os.fork()):
    os._exit(int((process.simulate(1000, 4, jobs=2) != before).any()))
raise SystemExit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""
    done = python(code)
    assert done.returncode == 0, done.stderr


@numba.njit
def seed_numba(seed):
    np.random.seed(seed)  # noqa: NPY002


@pytest.mark.parametrize("name", simulators.PROCESSES)
def test_global_seeds_neither_matter_nor_move(name):
    paths = []
    for seed in (1, 2):
        seed_numba(seed)
        np.random.seed(seed)  # noqa: NPY002
        paths.append(mg.process(name).simulate(50))
        assert np.random.random() == np.random.RandomState(seed).random()  # noqa: NPY002
    np.testing.assert_array_equal(*paths)
