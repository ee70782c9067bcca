"""Install the package as a user would, and run the main job from an empty folder."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
OFFLINE = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"]
SMALL = ["--process", "sin-bm", "--n", "64,256", "--replicas", "2", "--steps", "20", "--json"]


def call(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    skipped = shutil.ignore_patterns(".git", ".venv", "*_cache", ".hypothesis", "__pycache__", "runs")
    return shutil.copytree(ROOT, tmp_path / "source", ignore=skipped)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(tmp_path, source, origin):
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
    assert len(json.loads(call(*command, *SMALL, cwd=empty))["rows"]) == 4
    assert len(list(empty.glob("runs/*/report.html"))) == 1


def test_a_checkout_runs_in_one_dimension_without_pot(source):
    script = "import sys; sys.modules['ot'] = None; from markovgen.cli import invoke; import markovgen\n"
    script += f"assert invoke(['run', '--dim', '2']) == 2; invoke(['run', *{SMALL}]); print(markovgen.__file__)"
    document, origin = call(sys.executable, "-c", script, cwd=source).splitlines()
    assert len(json.loads(document)["rows"]) == 4
    assert origin.startswith(str(source))
