import json
import re

import pytest
from hypothesis import settings

from markovgen.cli import invoke

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")


@pytest.fixture
def run_cli(tmp_path, monkeypatch, capsys):
    """Run a small main job in an empty folder; later flags override earlier ones. Returns (status, document)."""
    monkeypatch.chdir(tmp_path)

    def run(*flags):
        status = invoke(
            ["run", "--n", "64,256", "--replicas", "2", "--steps", "20", "--adversaries", "0", "--json", *flags]
        )
        captured = capsys.readouterr()
        assert status in (0, 1), captured.err
        return status, json.loads(captured.out, parse_constant=pytest.fail)

    return run


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """Run a command that must be refused, and return its one line."""
    monkeypatch.chdir(tmp_path)

    def refuse(*arguments, status=2):
        before = sorted(tmp_path.rglob("*"))
        assert invoke(arguments) == status
        captured = capsys.readouterr()
        assert captured.out == ""
        error = captured.err
        if status == 3:  # the work had begun
            error = re.sub(r"(?m)^stage: .*\n", "", error)
        assert error.count("\n") == 1
        assert sorted(tmp_path.rglob("*")) == before
        return error

    return refuse


@pytest.fixture(scope="session")
def hostile():
    """Text that some format would take for markup."""
    return r'_<script>window.ran=1</script><img src=x> $\frac{$ & 100% #1 {~^} | *a* [b](c) `d` "é" κ --'


@pytest.fixture
def blank_figures(monkeypatch):
    """For a test of a report's text or files, since drawing takes most of a report's time."""
    from matplotlib.figure import Figure

    monkeypatch.setattr("markovgen.pages.formats.images._figure", lambda panel: Figure(figsize=(1, 1)))


@pytest.fixture
def quick_keys(monkeypatch):
    """For a test that only plans a large study: a true key takes dozens of plans for each cell."""
    monkeypatch.setattr("markovgen.sweeps.plan._Planner._key", lambda self, given, settings: f"{hash(repr(given)):x}")
