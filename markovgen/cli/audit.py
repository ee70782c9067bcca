"""`markovgen audit`: your own series and model."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from markovgen.audits.document import AuditDocument, typed_document
from markovgen.audits.page import words
from markovgen.cli.reading import reading_flags
from markovgen.cli.status import CHECK_FAILED
from markovgen.cli.terminal import plain_console, progress_bars, warnings_as_notes
from markovgen.common.folder import REPORT
from markovgen.common.strict_json import dumps
from markovgen.common.text import spelled_out
from markovgen.learning.estimators import is_estimator
from simulators.errors import InputError
from simulators.user_files import load_named

MODEL, ANSWER = "Model", "Answer and output"
COLOURS = {"trust": "bold green", "cannot tell": "bold yellow", "do not trust": "bold red"}


def _flag(panel: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


@reading_flags
def audit(
    file: Annotated[Path | None, typer.Argument(help="Any file that `markovgen read` takes.")] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of a file: sunspots, co2 or gdp.")
    ] = None,
    transform: Annotated[str, _flag(MODEL, "Forecast the values (none), their difference or log-return.")] = "none",
    model: Annotated[
        str | None, _flag(MODEL, "transformer (the default), linear, persistence, or FILE.py:NAME.")
    ] = None,
    predictions: Annotated[
        list[str] | None, _flag(MODEL, "In place of a model: your forecasts of each --column.", "COLUMN")
    ] = None,
    losses: Annotated[str | None, _flag(MODEL, "In place of a model: your losses.", "COLUMN")] = None,
    window: Annotated[int | None, _flag(MODEL, "Past steps that a model sees; by default chosen in training.")] = None,
    train_share: Annotated[
        float | None, _flag(MODEL, "The share of the rows to train on: 0.7, or none for predictions or losses.")
    ] = None,
    steps: Annotated[int | None, _flag(MODEL, "Adam steps; by default 100 to 1500, by the series' length.")] = None,
    seed: Annotated[int, _flag(MODEL, "The root of every random stream.")] = 0,
    loss: Annotated[str, _flag(ANSWER, "squared or absolute.")] = "squared",
    horizon: Annotated[
        int | None, _flag(ANSWER, "Future steps to average over; by default as many as held out.")
    ] = None,
    level: Annotated[float, _flag(ANSWER, "The chance that the range should hold.")] = 0.95,
    out: Annotated[Path | None, _flag(ANSWER, "The folder to write; a new one in runs/ by default.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print result.json and nothing else.", rich_help_panel=ANSWER)
    ] = False,
    *,
    reading: dict[str, Any],
) -> int:
    """Train a forecaster on your series: what will its error be, and can that be trusted?

    The exit status is 1 if the verdict is "do not trust".

    Example: markovgen audit prices.csv --column Close --transform log-return --horizon 250
    """
    if file is None and example is None:
        raise InputError("there is no series to audit; give a FILE with --column NAME, or try --example sunspots")
    from markovgen.audits.entry import audit_and_save, load_subject
    from markovgen.audits.settings import AuditSettings

    own = load_named(model, "model", is_estimator) if model and ".py" in model else model
    settings = AuditSettings(own, transform, loss, window, horizon, level, train_share, steps, seed)
    subject = load_subject(file, example, reading.pop("columns", None), predictions or None, losses, settings, reading)
    with warnings_as_notes():
        result = audit_and_save(subject, settings, out, progress_bars())
    console = plain_console(stderr=as_json)
    if as_json:
        print(dumps(result.result))
    else:
        _show(console, typed_document(result.result))
    for warning in subject.reading.warnings:
        print("warning:", warning, file=sys.stderr)
    console.print(f"Report: {spelled_out(Path(result.folder or '', REPORT))}", soft_wrap=True)
    return CHECK_FAILED if result.verdict == "do not trust" else 0


def _show(console: Console, document: AuditDocument) -> None:
    console.print("\n".join(document.reading_lines), soft_wrap=True)
    console.print(f"\n{spelled_out(words.subject(document))}\n", style="dim")
    table = Table("", box=None, pad_edge=False)
    for heading in ("training error", "held-out error", f"next {document.range.horizon:,} steps"):
        table.add_column(heading, justify="right")
    for row in document.models:
        errors = ("–" if error is None else words.number(error) for error in (row.training_error, row.held_out_error))
        table.add_row(row.name, *errors, f"{words.number(row.lower)} to {words.number(row.upper)}")
    console.print(table)
    console.print(f"\n{words.headline(document)}", style=COLOURS[document.verdict])
    for title, lines in words.sections(document).items():
        console.print(f"\n{title}", style="bold")
        items = Table.grid(padding=(0, 1))
        for line in lines:
            items.add_row("-", spelled_out(line))
        console.print(items)
    console.print()
