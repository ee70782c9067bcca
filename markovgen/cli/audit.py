"""`markovgen audit`: your own series and model."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from markovgen.cli.reading import reading_flags
from markovgen.cli.status import CHECK_FAILED
from markovgen.cli.terminal import plain_console, progress_bars, warnings_as_notes
from markovgen.common.folder import REPORT
from markovgen.common.strict_json import dumps
from markovgen.common.text import spelled_out
from markovgen.learning.estimators import is_estimator
from simulators.errors import InputError
from simulators.user_files import load_named, names_a_file

if TYPE_CHECKING:
    from markovgen.audits.document import AuditDocument

MODEL = "Model"
ANSWER = "Answer and output"
COLOURS = {"trust": "bold green", "cannot tell": "bold yellow", "do not trust": "bold red"}
LOSSES = "squared (mse), absolute (mae), rmse, mape, smape, mase, pinball, or FILE.py:NAME."


def flag(panel: str, text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=text, metavar=metavar, rich_help_panel=panel)


@reading_flags()
def audit(
    file: Annotated[Path | None, typer.Argument(help="Any file that `markovgen read` takes.")] = None,
    example: Annotated[
        str | None, typer.Option(metavar="NAME", help="In place of a file: sunspots, co2 or gdp.")
    ] = None,
    transform: Annotated[str, flag(MODEL, "Forecast the values (none), their difference or log-return.")] = "none",
    model: Annotated[
        str | None, flag(MODEL, "transformer (the default), linear, persistence, or FILE.py:NAME.")
    ] = None,
    predictions: Annotated[
        list[str] | None, flag(MODEL, "In place of a model: your forecasts of each --column.", "COLUMN")
    ] = None,
    losses: Annotated[str | None, flag(MODEL, "In place of a model: your losses.", "COLUMN")] = None,
    lead: Annotated[int | None, flag(MODEL, "How many steps ahead the forecasts look; 1 by default.")] = None,
    season: Annotated[int | None, flag(MODEL, "Steps in a season; by default the calendar's.")] = None,
    window: Annotated[int | None, flag(MODEL, "Past steps that a model sees; by default chosen in training.")] = None,
    train_share: Annotated[
        float | None, flag(MODEL, "The share of the rows to train on: 0.7, or none for predictions or losses.")
    ] = None,
    steps: Annotated[int | None, flag(MODEL, "Adam steps; by default 100 to 1500, by the series' length.")] = None,
    seed: Annotated[int, flag(MODEL, "The root of every random stream.")] = 0,
    loss: Annotated[str, flag(ANSWER, LOSSES)] = "squared",
    quantile: Annotated[float | None, flag(ANSWER, "For the pinball loss; 0.5 by default.")] = None,
    horizon: Annotated[
        int | None, flag(ANSWER, "Future steps to average over; by default as many as held out.")
    ] = None,
    level: Annotated[float, flag(ANSWER, "The chance that the range should hold.")] = 0.95,
    loss_max: Annotated[
        float | None, flag(ANSWER, "A cap on each loss, for a certificate against the assumed mixing time.")
    ] = None,
    out: Annotated[Path | None, flag(ANSWER, "The folder to write; a new one in runs/ by default.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print result.json and nothing else.", rich_help_panel=ANSWER)
    ] = False,
    *,
    reading: dict[str, Any],
) -> int:
    """Train a forecaster on your series: what will its error be, and is the error seen so far a good guide?

    The exit status is 1 if the verdict is "do not trust".

    Example: markovgen audit prices.csv --column Close --transform log-return --horizon 250
    """
    if file is None and example is None:
        raise InputError("there is no series to audit; give a FILE with --column NAME, or try --example sunspots")
    from markovgen.audits.document import typed_document
    from markovgen.audits.entry import audit_and_save, load_subject
    from markovgen.audits.settings import AuditSettings

    settings = AuditSettings(
        model=load_named(model, "model", is_estimator) if model and names_a_file(model) else model,
        transform=transform,
        loss=named_loss(loss),
        quantile=quantile,
        window=window,
        lead=lead,
        season=season,
        horizon=horizon,
        level=level,
        train_share=train_share,
        loss_max=loss_max,
        steps=steps,
        seed=seed,
    )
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


def named_loss(loss: str) -> Any:
    return load_named(loss, "loss", callable) if names_a_file(loss) else loss


def print_bullets(console: Console, lines: list[str]) -> None:
    items = Table.grid(padding=(0, 1))
    for line in lines:
        items.add_row("-", spelled_out(line))
    console.print(items)


def _show(console: Console, document: "AuditDocument") -> None:
    from markovgen.audits.page import words

    console.print("\n".join(document.reading_lines), soft_wrap=True)
    console.print(f"\n{spelled_out(words.subject(document))}\n", style="dim")
    table = Table("", box=None, pad_edge=False)
    for heading in ("training", "held out", "steps", f"next {document.range.horizon:,}"):
        table.add_column(heading, justify="right")
    for row in document.models:
        training = "–" if row.training_error is None else words.number(row.training_error)
        ends = f"{words.number(row.lower)} to {words.number(row.upper)}"
        table.add_row(row.name, training, words.number(row.held_out_error), f"{row.held_out:,}", ends)
    table.columns[0].header = words.error_name(document)
    console.print(table)
    console.print(f"\n{words.headline(document)}", style=COLOURS[document.verdict])
    if words.winning_baseline(document):
        console.print(words.winning_baseline(document), style="bold")
    for title, lines in words.sections(document).items():
        console.print(f"\n{title}", style="bold")
        print_bullets(console, lines)
    console.print()
