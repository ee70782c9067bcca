"""What a command prints: to a pipe that closes, in a narrow encoding, and with escapes in a user's names."""

import errno
import io
import os
import re
import subprocess
import sys
import warnings
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from markovgen.cli import invoke, streams
from markovgen.cli.terminal import progress_bars, warnings_as_notes
from markovgen.common.text import encodable, without_controls
from markovgen.sweeps import runner
from markovgen.sweeps.table import csv_bytes

ROOT = Path(__file__).parents[2]
SMALL = {"n": 32, "replicas": 1, "steps": 2, "checks": "none", "effort": 0, "adversaries": 0}
FLAGS = [word for name, value in SMALL.items() for word in (f"--{name}", str(value))]
NAME = "a\x1b]0;title\x07\x1b[41m\x9b2J\u202eb"
CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


class Terminal(io.StringIO):
    def isatty(self):
        return True


class Broken(io.StringIO):
    def __init__(self, number):
        super().__init__()
        self.number = number

    def write(self, text):
        raise OSError(self.number, os.strerror(self.number))


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(runner, "run_locally", lambda orders, jobs: runner.run_here(orders))


@pytest.mark.parametrize(
    ("arguments", "status"), [("--help", 0), ("processes", 0), ("processes --json", 0), ("processes nothing", 2)]
)
def test_a_closed_pipe_changes_no_exit_status(arguments, status):
    read, write = os.pipe()
    os.close(read)
    command = [sys.executable, "-m", "markovgen", *arguments.split()]
    errors = write if status else subprocess.PIPE
    done = subprocess.run(command, cwd=ROOT, stdout=write, stderr=errors, check=False)
    os.close(write)
    assert (done.returncode, done.stderr or b"") == (status, b"")


@pytest.mark.parametrize("number", [errno.EPIPE, errno.EINVAL])
@pytest.mark.parametrize(("kappa", "status"), [("0.999", 0), ("0.1", 1)])
def test_a_run_without_a_reader_is_stored_and_keeps_its_verdict(monkeypatch, number, kappa, status):
    monkeypatch.setattr(sys, "stdout", Broken(number))
    flags = "--checks", "transient", "--param", "sigma=0.1", "--assume-kappa", kappa, "--out", "out"
    monkeypatch.setattr("markovgen.pages.formats.html.to_html", lambda *arguments: "")
    assert invoke(["run", *FLAGS, *flags]) == status
    assert Path("out/result.json").exists()


def test_output_that_cannot_be_saved_is_an_error(capsys, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", Broken(errno.ENOSPC))
        assert invoke(["processes", "iid"]) == 3
    assert capsys.readouterr().err == "error: could not write the output (No space left on device); send it elsewhere\n"


@pytest.mark.parametrize("encoding", ["cp1252", "cp437", "ascii"])
def test_a_narrow_encoding_loses_no_sign_and_no_letter(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), encoding))
    for arguments in ("processes", "run --help", "bounds activation activation=gelu"):
        assert invoke(arguments.split()) == 0
    text = sys.stdout.buffer.getvalue().decode(encoding)
    assert not re.search(r"\?|\\[ux]", text)
    assert "like D kappa^n" in text
    head, row = text[re.search("^process +D ", text, re.MULTILINE).start() :].splitlines()[:2]
    assert row[head.index(" v ") :].startswith(" ")
    assert row[head.index(" v ") + 1].isdigit()


@pytest.mark.parametrize(
    ("text", "encoding", "spelled"),
    [
        ("−0.5 ≤ ‖g‖_1, δ = 10⁻², Σλ", "cp1252", "-0.5 <= ||g||_1, delta = 10^-2, Sigmalambda"),
        ("é ± x² ½ …", "cp1252", "é ± x² ½ …"),
        ("é ± x² ½ … ≠ 中", "ascii", "e +/- x^2 1/2 ... != \\u4e2d"),
    ],
)
def test_spellings(text, encoding, spelled):
    assert encodable(text, encoding) == spelled


@given(st.text(st.characters(exclude_categories=())), st.sampled_from(["ascii", "cp1252", "utf-8"]))
def test_any_text_can_be_shown(text, encoding):
    shown = encodable(without_controls(text, kept=""), encoding)
    assert not CONTROLS.search(shown.encode(encoding).decode(encoding))


@pytest.mark.parametrize("terminal", [False, True])
def test_no_escape_in_a_name_reaches_the_screen_or_a_csv(monkeypatch, terminal):
    screen = Terminal() if terminal else io.StringIO()
    for name in ("stdout", "stderr"):
        monkeypatch.setattr(sys, name, screen)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr("markovgen.pages.formats.html.to_html", lambda *arguments: "")
    process = f"from simulators.sin_bm import SinBM\nclass Own(SinBM):\n    name = {NAME!r}\nchain = Own()\n"
    Path(f"{NAME}.py").write_text(process)
    Path(f"{NAME}.csv").write_text("id,x,kind\n" + "".join(f"{x},{x * x},{'ab'[x > 20]}\n" for x in range(40)))
    escaped = "".join(f"\\u{ord(each):04x}" for each in NAME)
    settings = "".join(f"{name} = {value!r}\n" for name, value in SMALL.items())
    Path("study.toml").write_text(f'[run]\n{settings}[[case]]\nlabel = "{escaped}"\nprocess = "{escaped}.py:chain"')
    table = "--table", f"{NAME}.csv", "--label", "kind", "--model", "shallow", "--n", "20", "--steps", "2"
    commands = [
        (0, "run", *FLAGS, "--process", f"{NAME}.py:chain", "--out", NAME),
        (0, "run", *table),
        (0, "sweep", "study.toml", "--dry-run"),
        (0, "sweep", "study.toml", "--out", f"{NAME}-sweep", "--no-report", "--csv", "rows.csv"),
        (2, "run", "--process", f"{NAME}-absent.py:step"),
        (2, "certify", f"{NAME}-absent"),
        (2, "run", f"--{NAME}"),
    ]
    for status, *arguments in commands:
        start = screen.tell()
        assert invoke(arguments) == status
        shown = screen.getvalue()[start:]
        assert "]0;title" in shown
        assert not re.search("\x1b]|\x1b\\[41m|[\x07\x9b\u202e]", shown)
    assert bool(CONTROLS.search(screen.getvalue())) == terminal  # our own colours
    rows = Path("rows.csv").read_text(encoding="utf-8")
    assert "]0;title" in rows
    assert not CONTROLS.search(rows)


def test_a_warning_under_a_progress_bar_is_cleaned(monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setenv("TERM", "xterm")
    with streams.cleaned(), warnings_as_notes(), progress_bars():
        warnings.simplefilter("always")
        warnings.warn(NAME, stacklevel=1)
    assert "warning: a�]0;title��[41m�2J�b" in sys.stderr.getvalue()


def test_a_csvs_column_names_are_cleaned_too():
    assert csv_bytes(pd.DataFrame({"\x1b[2J": ["\x0b=1"]})).decode() == "�[2J\r\n' =1\r\n"
