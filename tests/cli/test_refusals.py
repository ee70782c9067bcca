import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch

from markovgen.common.folder import claim_folder


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--process sinbm", "did you mean 'sin-bm'"),
        ("--param sigm=1", "did you mean 'sigma'"),
        ("--param sigma", "KEY=VALUE"),
        ("--param sigma=nan", "sigma must be a number in"),
        ("--param sigma=0", "sigma must be a number in"),
        ("--param sigma=big", "sigma must be a number in"),
        ("--param sigma=1 --param sigma=2", "twice"),
        ("--param start=1.5", "start must be a number in [0, 1]"),
        ("--param start=0.1,0.2", "one for each"),
        ("--param start=[0.1", "JSON"),
        ("--param dim=2", "--dim"),
        ("--n 0", "--n must be"),
        ("--n 10,x", "--n must be"),
        ("--n 2.5", "--n must be"),
        ("--n 3 --window 4", "--n must be a whole number from 4"),
        ("--n 1e12", "10,000,000"),
        ("--n 1e7", "over the limit"),
        ("--n 256,1024 --t 512", "every t must be ≥ N"),
        ("--t nan", "--t must be"),
        ("--s 9", "--s must be"),
        ("--dim 0", "--dim must be"),
        ("--dim 30 --s 4", "over the limit"),
        ("--dim 64 --window 64", "over the limit"),
        ("--delta 1", "--delta must be"),
        ("--delta nan", "--delta must be"),
        ("--assume-kappa 1", "[0, 1)"),
        ("--replicas many", "--replicas"),
        ("--seed -1", "--seed must be"),
        ("--steps 0", "--steps must be"),
        ("--jobs 0", "--jobs must be"),
        ("--width 4,4,4", "--depth 2"),
        ("--width 4096 --hidden 4096", "over the limit"),
        ("--activation relu", "choose from"),
        ("--future conditonal", "did you mean 'conditional'"),
        ("--device tpu", "choose from"),
        ("--replica 3", "--replicas"),
        ("--config missing.toml", "cannot read"),
    ],
)
def test_bad_flags(refusal, flags, words):
    assert words in refusal("run", *flags.split())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[run", "not valid TOML"),
        ("n = 3", "[run]"),
        ("[run]\nreplica = 3", "'replicas'"),
        ("[run]\nparam = 3", "table"),
    ],
)
def test_bad_config_files(refusal, text, words):
    Path("study.toml").write_text(text)
    assert words in refusal("run", "--config", "study.toml")


def test_cuda_without_a_gpu(refusal, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "--device cpu" in refusal("run", "--device", "cuda")


def test_torch_running_out_of_memory_after_training_is_one_line(refusal, monkeypatch):
    monkeypatch.setattr(
        "markovgen.runs.pipeline.score_networks", lambda *arguments: torch.empty(2**60, dtype=torch.uint8)
    )
    assert "out of memory" in refusal("run", "--n", "64", "--replicas", "1", "--steps", "1", status=3)


def test_a_folder_that_cannot_be_written(refusal):
    Path("file").write_text("mine")
    assert "cannot write to file" in refusal("run", "--out", "file")
    assert "cannot write to file/out" in refusal("run", "--out", "file/out")
    assert Path("file").read_text() == "mine"


def test_a_run_overwrites_nothing(refusal):
    Path("out").mkdir()
    Path("out/report.html").write_text("mine")
    assert "already holds report.html" in refusal("run", "--out", "out")
    with claim_folder(Path("busy"), "name"):
        assert "another run" in refusal("run", "--out", "busy")


def python(folder, *arguments):
    return subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True, check=False)


def test_help_and_refusals_load_no_slow_library(tmp_path):
    script = (
        "import sys; from markovgen.cli import invoke; open('file', 'w');"
        "codes = [invoke(line.split()) for line in ('--help', 'run --help', 'run --t 5', 'run --out file')];"
        "print(codes, {'torch', 'numba', 'ot', 'statsmodels', 'matplotlib'} & sys.modules.keys())"
    )
    assert python(tmp_path, "-c", script).stdout.endswith("[0, 0, 2, 2] set()\n")


def test_a_users_simulators_file_is_named(tmp_path):
    (tmp_path / "simulators.py").write_text("raise SystemExit('must not run')")
    done = python(tmp_path, "-m", "markovgen.run")
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert str(tmp_path / "simulators.py") in done.stderr
    assert "simulators.py hides" in python(tmp_path, "-c", "import markovgen; markovgen.process").stderr


# Says on stdout when training has begun, so that the test need not guess with a clock.
ANNOUNCING = """
import sys
from markovgen.cli import main
from markovgen.runs.stages import networks
train_on = networks.train_on
networks.train_on = lambda *arguments: print("training", flush=True) or train_on(*arguments)
main(["run", "--steps", "1000000", "--jobs", "2", "--out", "new/out"])
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupt_leaves_nothing_behind(tmp_path, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", ANNOUNCING], cwd=tmp_path, text=True, **pipes) as child:
        try:
            assert child.stdout.readline().startswith("training")
            time.sleep(0.3)
            child.send_signal(number)
            errors = re.sub(r"(?m)^(stage:|warning: this run may take) .*\n", "", child.communicate(timeout=60)[1])
        finally:
            child.kill()
    assert (child.returncode, errors) == (3, "error: interrupted; nothing was left half-written\n")
    assert os.listdir(tmp_path) == []
