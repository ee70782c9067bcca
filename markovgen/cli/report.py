"""`markovgen report`: the findings of a stored run, sweep or audit."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from markovgen.common.strict_json import dumps


def _export(name: str, text: str) -> Any:
    return typer.Option(f"--{name}", help=text, rich_help_panel="Exports")


def report(
    folder: Annotated[Path, typer.Argument(help="The folder of a run, sweep, audit or comparison.", metavar="DIR")],
    out: Annotated[Path | None, typer.Option(help="The folder to write; DIR by default.")] = None,
    analyses: Annotated[
        str | None,
        typer.Option(help="Which analyses, as in rates,coverage; all that apply by default.", metavar="LIST"),
    ] = None,
    title: Annotated[str | None, typer.Option(help="The title, in place of the study's.")] = None,
    html: Annotated[bool, _export("html/--no-html", "report.html, one page that needs no network.")] = True,
    markdown: Annotated[bool, _export("markdown", "README.md, with its figures in figures/.")] = False,
    pdf: Annotated[bool, _export("pdf", "Each figure as PDF, in figures/.")] = False,
    latex: Annotated[bool, _export("latex", "Each table as LaTeX, in tables/.")] = False,
    csv: Annotated[bool, _export("csv", "Each table as CSV, in tables/.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the findings and the files' names as JSON.")] = False,
) -> int:
    """Write the report of a run, a sweep, an audit or a comparison, or export its tables and figures."""
    from markovgen.common.text import printable
    from markovgen.findings.report import location, write_report

    chosen = {"html": html, "markdown": markdown, "pdf": pdf, "latex": latex, "csv": csv}
    names = None if analyses is None else [name.strip() for name in analyses.split(",")]
    written = write_report(folder, out, formats=[name for name in chosen if chosen[name]], analyses=names, title=title)
    if as_json:
        files = [str(file) for file in written.files]
        print(dumps({"headline": written.headline, "findings": written.findings, "files": files}))
    else:
        print(*map(printable, (written.headline, *written.findings)), sep="\n", end="\n\n")
    print(printable(location(written)), file=sys.stderr if as_json else sys.stdout)
    return 0
