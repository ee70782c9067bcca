"""`markovgen sweep`: a run for each point of a grid."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from markovgen.cli import interrupts
from markovgen.cli.status import CHECK_FAILED
from markovgen.cli.terminal import warnings_as_notes
from markovgen.common.text import printable
from simulators.errors import ComputationError, InputError

if TYPE_CHECKING:
    from markovgen.findings.report import Report
    from markovgen.sweeps.storage import SweepCell
    from markovgen.sweeps.study import Study


def sweep(
    study: Annotated[
        Path,
        typer.Argument(help="A TOML file with \\[run] and \\[grid] tables; or a sweep's folder, to show or export it."),
    ],
    out: Annotated[
        Path | None, typer.Option(help="The folder to fill, or to resume; runs/ and the study's name by default.")
    ] = None,
    jobs: Annotated[
        int | None, typer.Option(help="Cells at once; one for each core or GPU by default. It changes no number.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a dask cluster, as in tcp://HOST:8786.")
    ] = None,
    device: Annotated[str, typer.Option(help="auto, cpu or cuda.")] = "auto",
    keep_weights: Annotated[bool, typer.Option("--keep-weights", help="Store paths and weights too.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="List the cells, with estimated time and memory.")] = False,
    csv: Annotated[Path | None, typer.Option(help="Write the table of all rows to this CSV file.")] = None,
    parquet: Annotated[Path | None, typer.Option(help="Write it to this parquet file.")] = None,
    report: Annotated[bool, typer.Option(help="End by writing report.html.")] = True,
    as_json: Annotated[bool, typer.Option("--json", help="Print the cells, rows and checks as JSON only.")] = False,
) -> int:
    """Run every cell of a study, storing each as it ends. Running it again resumes."""
    from markovgen.cli import sweep_display as display
    from markovgen.findings.request import read_request
    from markovgen.sweeps import runner
    from markovgen.sweeps.saved import SavedSweep
    from markovgen.sweeps.study import read_study

    execution = runner.Execution(jobs, scheduler, device, keep_weights)
    study = study.expanduser()
    if os.path.isdir(study):
        if out or scheduler or keep_weights or dry_run:
            raise InputError(
                f"{study} is a folder, which is only shown or exported; give the study's TOML file to run it"
            )
        parsed = None
        folder = study
    else:
        parsed = read_study(study)
        read_request(parsed.report)  # a mistake there should not wait for the last cell
        folder = out.expanduser() if out else runner.default_folder(parsed)
    exports = [file.expanduser() for file in (csv, parquet) if file]
    if exports:
        _check_exports(exports, folder, parsed)
    if parsed and dry_run:
        with warnings_as_notes(), redirect_stdout(sys.stderr):
            cells = runner.survey(parsed, folder)
        display.show_plan(cells, execution, as_json)
        return 0
    computed = None
    if parsed:
        # A user's process may print, and stdout is for the results.
        with warnings_as_notes(), redirect_stdout(sys.stderr), display.progress() as watch:
            computed = runner.execute(parsed, folder, execution, watch)
    saved = SavedSweep(folder)
    if csv:
        saved.to_csv(csv)
    if parquet:
        saved.to_parquet(parquet)
    for file in exports:
        print(f"Wrote {printable(str(file))}", file=sys.stderr if as_json else sys.stdout)
    written = None
    if parsed and report and any(cell.status == "done" for cell in saved.cells):
        written = _write_report(folder)
    if as_json:
        display.print_json(saved, computed)
    display.show_summary(saved, folder, computed, written, as_json)
    return _exit_status(saved.cells)


def _exit_status(cells: "list[SweepCell]") -> int:
    lacking = sum(cell.status != "done" for cell in cells)
    if lacking:
        raise ComputationError(
            f"no rows for {lacking} of {len(cells)} cells; running the study again computes only those"
        )
    return CHECK_FAILED if any("fail" in cell.verdicts.values() for cell in cells) else 0


def _write_report(folder: Path) -> "Report | None":
    """The cells are stored by now, and the rows must still be printed if this fails."""
    from markovgen.findings.report import write_report

    try:
        with warnings_as_notes():
            return write_report(folder)
    except Exception as error:
        interrupts.stop_if_seen()
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        print(f"warning: no new report ({cause}); the cells are stored, so try `markovgen report`", file=sys.stderr)
        return None


def _check_exports(files: list[Path], folder: Path, study: "Study | None") -> None:
    """Before any work, and before the first of them is written."""
    from markovgen.common.inputs import Inputs
    from markovgen.sweeps.inputs import sweep_files, sweep_inputs
    from markovgen.sweeps.sources import input_files

    if len(set(map(os.path.realpath, files))) < len(files):
        raise InputError(f"--csv and --parquet both name {files[0]}; give each its own file")
    for file in files:
        if os.path.isdir(file) or file.suffix.lower() in (".toml", ".json", ".py", ".html"):
            raise InputError(f"will not write a table over {file}; give a file that ends in .csv or .parquet")
        if not os.path.isdir(file.parent) and file.parent.resolve() != folder.resolve():
            raise InputError(f"there is no folder {file.parent} for {file.name}; make it, or give another path")
    inputs = Inputs([*input_files(study), *sweep_files(folder)]) if study else sweep_inputs(folder)
    for file in files:
        inputs.protect(file, "give another file")
