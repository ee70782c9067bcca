"""The figures that `plot` offers: those of a result's report, under the names of their exported files."""

from pathlib import Path

from markovgen.findings.pages import analyse, run_report_page, sweep_pool
from markovgen.findings.registry import ANALYSES
from markovgen.findings.request import ReportRequest, read_request
from markovgen.pages.parts import Page, Panel
from markovgen.runs.document import RunDocument
from markovgen.sweeps.storage import SweepContents


def run_panels(folder: Path, document: RunDocument) -> dict[str, Panel]:
    return run_report_page(folder, document, ReportRequest()).panels()


def sweep_panels(sweep: SweepContents) -> dict[str, Panel]:
    """Of the analyses that its study names, and then of every other that applies."""
    named = read_request(sweep.study.report).analyses
    answers, _ = analyse(sweep_pool(sweep), list(dict.fromkeys([*named, *ANALYSES])))
    return Page(title="", headline="", findings=[], sections=[answer.section() for answer in answers]).panels()
