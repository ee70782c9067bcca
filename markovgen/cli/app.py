"""The list of commands."""

from typing import Annotated

import typer

import markovgen
from markovgen.cli import streams
from markovgen.cli.audit import audit
from markovgen.cli.bounds import bounds
from markovgen.cli.certify import certify
from markovgen.cli.compare import compare
from markovgen.cli.processes import processes
from markovgen.cli.read import read
from markovgen.cli.report import report
from markovgen.cli.run import run
from markovgen.cli.sweep import sweep

app = typer.Typer(
    help=markovgen.__doc__, add_completion=False, context_settings={"help_option_names": ["-h", "--help"]}
)
for command in (run, certify, sweep, report, audit, compare, read, processes, bounds):
    app.command()(streams.cleaned()(command))  # typer's own help keeps its colours


def _print_version(asked: bool) -> None:
    if asked:
        print(markovgen.__version__)
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass
