"""Install the package as a user would, and run the main job from an empty folder."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
SMALL = ["--process", "sin-bm", "--n", "64,256", "--replicas", "2", "--steps", "20", "--json"]
# Without this capability even root must respect a folder's permissions.
UNPRIVILEGED = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"] if os.geteuid() == 0 else []


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    leftovers = shutil.ignore_patterns(".git", ".venv*", "*_cache", ".hypothesis", "__pycache__")

    def skipped(folder, names):
        return leftovers(folder, names) | ({"runs"} if Path(folder) == ROOT else set())

    return shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)


@pytest.mark.parametrize("origin", ["wheel", "git"])
@pytest.mark.slow
def test_an_installed_copy_runs_the_main_job_from_a_read_only_folder(tmp_path, monkeypatch, source, origin):
    # The dependencies are borrowed by path. That does not read the .pth file of the editable install.
    venv.create(tmp_path / "env")
    python, empty = tmp_path / "env/bin/python", tmp_path / "empty"
    (next((tmp_path / "env").glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    if origin == "wheel":
        call(sys.executable, "-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("markovgen_bounds-*.whl")
        tops = {name.split("/")[0] for name in zipfile.ZipFile(package).namelist() if ".dist-info/" not in name}
        assert tops == {"markovgen", "simulators"}
        command = [python, "-m", "markovgen.run"]
    else:
        git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgsign=false"]
        for step in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
            call(*git, *step, cwd=source)
        package, command = f"git+{source.as_uri()}", [python.with_name("markovgen"), "run"]
    call(python, "-m", "pip", "install", *OFFLINE, "--ignore-installed", package)
    shutil.rmtree(source)
    empty.mkdir()
    assert str(tmp_path / "env") in call(python, "-c", "import markovgen; print(markovgen.__file__)", cwd=empty)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    call("chmod", "-R", "a-w", *(tmp_path / "env").glob("lib/*/site-packages"))
    try:
        writable = "import os, markovgen; print(os.access(markovgen.__path__[0], os.W_OK))"
        assert call(*UNPRIVILEGED, python, "-c", writable, cwd=empty) == "False\n"
        rows = json.loads(call(*UNPRIVILEGED, *command, *SMALL, cwd=empty))["rows"]
    finally:
        call("chmod", "-R", "u+w", tmp_path / "env")
    assert [row["bound_kind"] for row in rows] == ["certified"] * 4
    assert len(list(empty.glob("runs/*/report.html"))) == 1


@pytest.mark.slow
def test_a_checkout_runs_in_one_dimension_without_pot(source):
    script = "import sys; sys.modules['ot'] = None; from markovgen.cli import invoke; import markovgen\n"
    script += "assert invoke(['run', '--dim', '2']) == 2\n"
    script += f"invoke(['run', '--effort', '0', *{SMALL}]); print(markovgen.__file__)"
    document, origin = call(sys.executable, "-c", script, cwd=source).splitlines()
    assert len(json.loads(document)["rows"]) == 4
    assert origin.startswith(str(source))
