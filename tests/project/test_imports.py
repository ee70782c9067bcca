"""No import cycle, counting imports inside functions and behind TYPE_CHECKING; and no slow import before work."""

import graphlib
import subprocess
import sys

import grimp
import pytest


def cycle_in(graph):
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    try:
        graphlib.TopologicalSorter(imports).prepare()
    except graphlib.CycleError as error:
        return error.args[1]
    return None


@pytest.fixture
def graph():
    return grimp.build_graph("markovgen", "simulators", cache_dir=None)


def test_there_is_no_cycle(graph):
    assert cycle_in(graph) is None


def test_a_cycle_through_an_import_inside_a_function_is_noticed(graph):
    graph.add_import(importer="markovgen.transformer.trainer", imported="markovgen.transformer.family")
    assert cycle_in(graph)


@pytest.mark.parametrize("command", ["--help", "run --help", "run --replicas 0", "run --model accordion --loss x"])
def test_help_and_refusals_load_no_heavy_library(command, tmp_path):
    code = f"import sys; from markovgen.cli import invoke; invoke({command.split()}); print('\\n', *sys.modules)"
    printed = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True).stdout
    loaded = printed.splitlines()[-1].split()
    assert "typer" in loaded
    assert not {"torch", "numba", "scipy", "pandas", "pyarrow", "matplotlib", "statsmodels", "ot"}.intersection(loaded)
