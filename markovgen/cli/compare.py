"""`markovgen compare`: the models of a rolling backtest."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from markovgen.cli.audit import ANSWER, LOSSES, flag, named_loss, print_bullets
from markovgen.cli.reading import reading_flags
from markovgen.cli.terminal import plain_console, progress_bars, warnings_as_notes
from markovgen.common.documents import to_json
from markovgen.common.folder import ERRORS, PAIRS, REPORT
from markovgen.common.strict_json import dumps
from markovgen.common.text import spelled_out
from markovgen.pages import parts

if TYPE_CHECKING:
    from markovgen.comparisons.document import ComparisonDocument

COLUMNS = "The table's columns"
STYLES = {"good": "bold green", "unsure": "bold yellow", "bad": "bold red"}
MOST_ROWS = 24  # of a table on the terminal


@reading_flags(without=("columns", "time", "duplicates"))
def compare(
    file: Annotated[Path, typer.Argument(help="A row for each series, time and cutoff, and a column for each model.")],
    series: Annotated[str | None, flag(COLUMNS, "The series' names; by default unique_id, if any.", "COLUMN")] = None,
    time: Annotated[str | None, flag(COLUMNS, "The time that is forecast; by default ds.", "COLUMN")] = None,
    cutoff: Annotated[str | None, flag(COLUMNS, "The last time that the models saw.", "COLUMN")] = None,
    actual: Annotated[str | None, flag(COLUMNS, "The actual values; by default y.", "COLUMN")] = None,
    model: Annotated[
        list[str] | None, flag(COLUMNS, "A model's forecasts; by default all other numbers. Repeatable.", "COLUMN")
    ] = None,
    history: Annotated[
        Path | None, flag(COLUMNS, "A table of earlier actual values, for the baselines and MASE.", "FILE")
    ] = None,
    loss: Annotated[str, flag(ANSWER, LOSSES)] = "absolute",
    quantile: Annotated[float | None, flag(ANSWER, "For the pinball loss; 0.5 by default.")] = None,
    season: Annotated[int | None, flag(ANSWER, "Steps in a season; by default the calendar's.")] = None,
    horizon: Annotated[
        int | None, flag(ANSWER, "Later forecasts that a range is for; by default as many as were seen.")
    ] = None,
    level: Annotated[float, flag(ANSWER, "The chance that a range, or all the intervals, should hold.")] = 0.95,
    out: Annotated[Path | None, flag(ANSWER, "The folder to write; a new one in runs/ by default.")] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print result.json and nothing else.", rich_help_panel=ANSWER)
    ] = False,
    *,
    reading: dict[str, Any],
) -> None:
    """Compare the models of a rolling backtest: their errors, what those will be, and which model is better.

    Example: markovgen compare backtest.csv --loss rmse
    """
    from markovgen.comparisons.entry import compare_and_save
    from markovgen.comparisons.inputs import read_backtest
    from markovgen.comparisons.settings import ColumnChoice, checked_settings

    settings = checked_settings(named_loss(loss), quantile, season, horizon, level)
    backtest = read_backtest(file, history, ColumnChoice(series, time, cutoff, actual, model), reading)
    with warnings_as_notes():
        document, folder = compare_and_save(backtest, settings, out, progress_bars())
    console = plain_console(stderr=as_json)
    if as_json:
        print(dumps(to_json(document)))
    else:
        _show(console, document)
    for warning in document.warnings:
        print("warning:", warning, file=sys.stderr)
    console.print(f"Every series and lead time: {spelled_out(folder / ERRORS)}, and {PAIRS} beside it", soft_wrap=True)
    console.print(f"Report: {spelled_out(folder / REPORT)}", soft_wrap=True)


def _show(console: Console, document: "ComparisonDocument") -> None:
    from markovgen.comparisons import words
    from markovgen.comparisons.page import tone

    console.print(f"{words.subject(document)}\n", style="dim")
    _print_table(console, words.summary_table(document))
    if document.overall:
        _print_table(console, words.overall_table(document))
    console.print(spelled_out(words.headline(document)), style=STYLES[tone(document)])
    print_bullets(console, words.findings(document))
    console.print("\nHow the table was read", style="bold")
    print_bullets(console, document.notes)
    console.print()


def _print_table(console: Console, source: parts.Table) -> None:
    table = Table(box=None, pad_edge=False)
    for heading, numeric in zip(source.columns, source.numeric(), strict=True):
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    for row in source.rows[:MOST_ROWS]:
        table.add_row(*map(parts.shown, row))
    console.print(table)
    if len(source.rows) > MOST_ROWS:
        console.print(f"The report has all {len(source.rows):,} rows.", style="dim")
    console.print(f"{source.caption}\n", style="dim")
