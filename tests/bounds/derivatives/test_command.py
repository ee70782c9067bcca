import json
import math
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from markovgen.bounds.derivatives import derivative_bounds
from markovgen.cli.bounds import bounds
from markovgen.pages.numbers import power_rounded_up
from simulators.errors import InputError

LOSS = "loss activation=gelu d_in=1 d_k=2 d_ff=8,4 d_out=4 depth=2 c_all=0.3 loss=squared target=sine"


def run(line):
    app = typer.Typer()
    app.command()(bounds)
    return CliRunner().invoke(app, line.split(), catch_exceptions=False).stdout


def strict(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_json_is_strict_and_holds_the_librarys_numbers():
    document = strict(run("attention d_in=2 d_k=3 heads=2 c_all=0.5 --order 2 --method type --json"))
    result = derivative_bounds("attention", 2, d_in=2, d_k=3, heads=2, c_all=0.5)
    assert document["log10"] == [result.log10[0], "-inf"]
    assert [each["type"] for each in document["by_type"]] == [[1], [2], [1, 1]]
    assert (document["kind"], document["caps"]) == ("proved", result.caps)


def test_theorem_1_comes_in_both_forms_for_a_process():
    document = strict(run(f"{LOSS} --order 6 --n 4096 --t 8192 --process sin-bm --param sigma=2 --json"))
    assert document["caps"]["d_ff"] == [8, 4]
    assert {form: each["kind"] for form, each in document["theorem"].items()} == {
        "explicit": "proved",
        "paper": "paper",
    }
    assert document["theorem"]["paper"]["kappa"] == pytest.approx(math.exp(-2))


def test_the_table_marks_what_is_vacuous_and_what_is_no_guarantee():
    text = run(f"{LOSS} --order 30 --n 1000 --kappa 0.5")
    assert all(words in text for words in ("no guarantee", "* Vacuous", "10^10^", "The best order is s = 1"))


@pytest.mark.parametrize(
    ("log10", "text"),
    [
        (math.log10(1.23401), "1.235"),
        (math.log10(999.99), "1000"),
        (math.log10(0.0012341), "0.001235"),
        (-400.5, "3.163e-401"),
        (2e9 + 0.5, "10^2000000001"),
        (-math.inf, "0"),
    ],
)
def test_printed_bounds_are_rounded_up(log10, text):
    assert power_rounded_up(log10) == text


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("softmax d_in", "KEY=VALUE"),
        ("softmax d_in=2 d_in=3", "given twice"),
        ("softmax d_in=2 order=3", "--order"),
        ("softmax d_in=2 radius=nan", "radius must be a number"),
        ("softmax d_in=2 --n 100 --kappa 0.5", "about a loss"),
        (f"{LOSS} --kappa 0.5", "add --n"),
        (f"{LOSS} --n 100", "--process NAME, or --kappa"),
    ],
)
def test_bad_requests_are_refused(line, message):
    with pytest.raises(InputError, match=message):
        run(line)


def test_the_installed_command_does_not_import_torch():
    command = [sys.executable, "-X", "importtime", "-m", "markovgen", "bounds", *LOSS.split()]
    done = subprocess.run([*command, "--n", "999", "--process", "sin-bm", "--json"], capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "numpy" in imported, "torch" in imported) == (0, True, False)
    assert strict(done.stdout)["layer"] == "loss"
