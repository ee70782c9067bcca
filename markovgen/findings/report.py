"""The report of a stored run, sweep or audit. docs/reference/reports.md describes it."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from markovgen.audits.document import is_audit, read_audit
from markovgen.common.folder import RESULT
from markovgen.common.inputs import Inputs, document_inputs
from markovgen.common.strict_json import Json
from markovgen.common.text import count
from markovgen.comparisons.document import is_comparison, read_comparison
from markovgen.findings.request import read_request
from markovgen.pages.views import View, Viewable, view
from markovgen.sweeps.inputs import sweep_inputs
from markovgen.sweeps.storage import INDEX, is_sweep, read_sweep
from simulators.errors import InputError, check_choice

if TYPE_CHECKING:
    from markovgen.pages.parts import Page

FORMATS = ("html", "markdown", "pdf", "latex", "csv")


@dataclass(frozen=True, repr=False)
class Report(Viewable):
    """As a path, it is the page: the last file written."""

    headline: str
    findings: list[str]
    files: list[Path]

    def __fspath__(self) -> str:
        return os.fspath(self.files[-1] if self.files else "")

    def __str__(self) -> str:
        return self.__fspath__()

    def _view(self) -> View:
        return view(location(self), self.headline, *self.findings)


def location(report: Report) -> str:
    others = len(report.files) - 1
    more = f", and {count(others, 'more file')}" if others > 0 else ""
    return f"Report: {report}{more}"


def write_report(
    folder: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    *,
    formats: Sequence[str] = ("html",),
    analyses: Sequence[str] | None = None,
    title: str | None = None,
) -> Report:
    """Write the report of the run, sweep or audit in `folder`, into `out` or else beside its results.

    `formats` are among html, markdown, pdf (figures), latex and csv (tables). `analyses` and `title` replace those of
    the study's [report] table.
    """
    from markovgen.findings.output import check_output, write_files
    from markovgen.pages.formats.files import page_files

    folder = Path(folder).expanduser()
    if isinstance(formats, str):
        formats = [formats]
    formats = [check_choice("format", name, FORMATS) for name in formats]
    if not formats:
        raise InputError(f"no format is asked for; choose from: {', '.join(FORMATS)}")
    asked: Json = {}
    if analyses is not None:
        asked["analyses"] = analyses
    if title is not None:
        asked["title"] = title
    if not (is_sweep(folder) or os.path.isfile(folder / RESULT)):
        raise InputError(
            f"{folder} holds neither {RESULT} nor {INDEX}; give the folder of a finished run, sweep or audit"
        )
    target = folder if out is None else Path(out).expanduser()
    check_output(target, formats)
    if is_sweep(folder):
        page, inputs = _of_a_sweep(folder, asked)
    elif is_comparison(folder):
        page, inputs = _of_a_comparison(folder, asked)
    elif is_audit(folder):
        page, inputs = _of_an_audit(folder, asked)
    else:
        page, inputs = _of_a_run(folder, asked)
    files = write_files(target, page_files(page, formats), inputs)
    return Report(page.headline, list(page.findings), files)


def _of_a_sweep(folder: Path, asked: Json) -> tuple["Page", Inputs]:
    from markovgen.findings.pages import sweep_page

    sweep = read_sweep(folder)
    request = read_request(sweep.study.report | asked)
    return sweep_page(sweep, request), sweep_inputs(folder)


def _of_a_run(folder: Path, asked: Json) -> tuple["Page", Inputs]:
    from markovgen.findings.pages import run_report_page
    from markovgen.runs.files import read_result

    request = read_request(asked)
    stored, document = read_result(folder)
    return run_report_page(folder, document, request), document_inputs(stored)


def _of_a_comparison(folder: Path, asked: Json) -> tuple["Page", Inputs]:
    from markovgen.comparisons.page import comparison_page

    request = read_request(asked)
    if request.analyses:
        raise InputError(f"{folder} holds a comparison, and the analyses are for runs and sweeps; leave out --analyses")
    document = read_comparison(folder)
    page = comparison_page(document)
    return replace(page, title=request.title or page.title), Inputs(names=[document.source])


def _of_an_audit(folder: Path, asked: Json) -> tuple["Page", Inputs]:
    from markovgen.audits.page.page import audit_page

    request = read_request(asked)
    if request.analyses:
        raise InputError(f"{folder} holds an audit, and the analyses are for runs and sweeps; leave out --analyses")
    stored, document = read_audit(folder)
    page = audit_page(document)
    return replace(page, title=request.title or page.title), document_inputs(stored)
