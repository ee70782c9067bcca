import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from markovgen.cli import invoke
from markovgen.sweeps import runner

ROOT = Path(__file__).resolve().parents[2]
SMALL = '[run]\nn = 64\nreplicas = 2\nsteps = 5\nchecks = "none"\neffort = 0\nadversaries = 0\n'
# sin-bm, with a cell that waits, dies or raises when the test has made a file that says so.
PUPPET = """
import os, signal, time
from multiprocessing.connection import Connection
from pathlib import Path
from simulators.sin_bm import SinBM

class Puppet(SinBM):
    def simulate(self, n, paths=1, seed=0, **more):
        stage = Path({stage!r})
        print("noise on stdout")
        (stage / f"note-{{seed}}").write_text(str(os.getpid()))
        os.replace(stage / f"note-{{seed}}", stage / f"pid-{{seed}}")
        while (stage / f"hold-{{seed}}").exists():
            time.sleep(0.02)
        if (stage / f"die-{{seed}}").exists():
            os.kill(os.getpid(), signal.SIGKILL)
        if (stage / f"choke-{{seed}}").exists():  # die halfway through sending the result
            (stage / f"choke-{{seed}}").rename(stage / f"die-{{seed}}")
            def send(pipe, data):
                os.write(pipe.fileno(), len(data).to_bytes(4, "big") + bytes(data[:100]))
                os.kill(os.getpid(), signal.SIGKILL)
            Connection._send_bytes = send
        if (stage / f"raise-{{seed}}").exists():
            raise ZeroDivisionError("on cue")
        return super().simulate(n, paths, seed, **more)

chain = Puppet()
"""


class Bench:
    """An empty working folder, with a study in it and ways to run that."""

    def __init__(self, folder, capsys):
        self.folder, self.capsys, self.started = folder, capsys, []
        self.out, self.stage = folder / "out", folder / "stage"
        self.environment = os.environ | {"PYTHONPATH": str(ROOT), "OMP_NUM_THREADS": "1"}

    def study(self, grid, run=""):
        (self.folder / "study.toml").write_text(f"{SMALL}{run}\n[grid]\n{grid}\n", encoding="utf-8")

    def puppet_study(self, seeds):
        self.stage.mkdir(exist_ok=True)
        (self.folder / "puppet.py").write_text(PUPPET.format(stage=str(self.stage)))
        self.study(f"seed = {list(seeds)}", 'process = "puppet.py:chain"')

    def arguments(self, *flags):
        return ["sweep", "study.toml", "--out", "out", "--device", "cpu", "--no-report", "--json", *flags]

    def run(self, *flags, status=0):
        """In this process. Returns the document and stderr."""
        returned = invoke(self.arguments("--jobs", "1", *flags))
        captured = self.capsys.readouterr()
        assert returned == status, captured.err
        assert "Traceback" not in captured.err
        return captured.out and json.loads(captured.out, parse_constant=pytest.fail), captured.err

    def start(self, *arguments):
        log = self.folder / f"log-{len(self.started)}"
        with open(f"{log}.out", "w") as out, open(f"{log}.err", "w") as err:
            child = subprocess.Popen([sys.executable, *arguments], env=self.environment, stdout=out, stderr=err)
        child.log = log
        self.started.append(child)
        return child

    def start_sweep(self, *flags):
        return self.start("-m", "markovgen", *self.arguments(*flags))

    def finish(self, child, status=0):
        child.wait(240)
        out, err = (Path(f"{child.log}.{end}").read_text() for end in ("out", "err"))
        assert child.returncode == status, err
        assert "Traceback" not in err
        return out and json.loads(out), err

    def cue(self, *names):
        for name in names:
            (self.stage / name).touch()

    def worker_on(self, seed):
        """The id of the process that next starts that cell."""
        file = self.stage / f"pid-{seed}"
        self.wait_for(file.exists)
        pid = int(file.read_text())
        file.unlink()
        return pid

    def stored(self):
        return {file.name: file.read_bytes() for file in (self.out / "cells").glob("*")}

    @staticmethod
    def wait_for(condition, seconds=240):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.02)


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "run_locally", lambda orders, jobs: runner.run_here(orders))  # torch is loaded here
    made = Bench(tmp_path, capsys)
    yield made
    for child in made.started:
        child.kill()
        child.wait()
