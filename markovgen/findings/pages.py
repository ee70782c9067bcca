"""The answers of the analyses, gathered into a page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from markovgen.common.documents import to_json
from markovgen.common.text import count
from markovgen.findings.answer import Answer, table
from markovgen.findings.labels import describe, spell
from markovgen.findings.pool import PATH, Pool
from markovgen.findings.registry import ANALYSES
from markovgen.findings.request import ReportRequest
from markovgen.findings.setups import PlacedRun
from markovgen.findings.words import listing
from markovgen.pages.parts import Badge, Page, Paragraph, Part, Section, Table, Tone, Value
from markovgen.runs.document import RunDocument, typed_document
from markovgen.runs.files import read_path
from markovgen.runs.page.page import run_page
from markovgen.sweeps.storage import SweepCell, SweepContents, machines
from markovgen.sweeps.study import flatten
from simulators.errors import InputError

FOR_A_RUN = ("rates", "coverage", "gaps")  # its own page has the checks and the transient
LONGEST_VALUES = 120  # characters, past which a setting's values are only counted
ABSENT = {"failed": "failed", "stale": "stale", "missing": "not yet run"}


def sweep_page(sweep: SweepContents, request: ReportRequest) -> Page:
    cells = _distinct_cells(sweep)
    pool = sweep_pool(sweep)
    answers, unanswered = analyse(pool, request.analyses)
    cautions = [*_absences(cells), *_divergences(pool), *unanswered]
    headline = "No analysis applies to these cells."
    findings = []
    tone: Tone = "unsure"
    if answers:
        leading = next((answer for answer in answers if answer.verdict.tone == "bad"), answers[0])
        headline = leading.headline
        findings = [*leading.findings[:1], *(answer.headline for answer in answers if answer is not leading)]
        tone = leading.verdict.tone
    if cautions and tone == "good":
        tone = "unsure"
    size = f"{count(len(pool.runs), 'cell')} and {count(len(pool.rows), 'row')}"
    return Page(
        title=request.title or sweep.name or "A sweep",
        headline=headline,
        findings=[*cautions, *findings],
        sections=[*(answer.section() for answer in answers), _method(pool, cells)],
        subject=(
            f"From {size}. A cell is one run of the study, and a scenario is one N, t, s and kind of future. "
            "Every fit and share is an estimate, and square brackets hold its 95% interval."
        ),
        tone=tone,
        question=request.question,
    )


def sweep_pool(sweep: SweepContents) -> Pool:
    runs = []
    for cell in _distinct_cells(sweep):
        stored = cell.document
        if stored is not None:
            # The curves are most of a small document, and no analysis reads them.
            runs.append(PlacedRun(cell.axes, replace(typed_document(stored), curves=None)))
    if not runs:
        reason = next((f" (the first: {cell.error})" for cell in sweep.cells if cell.error), "")
        raise InputError(f"no cell of the sweep in {sweep.folder} is done{reason}; run its study on that folder first")
    return Pool(runs)


def run_report_page(folder: Path, document: RunDocument, request: ReportRequest) -> Page:
    """A run's own page, with the analyses before its last section, which says how it was made."""
    page = run_page(document, read_path(folder, document, 0))
    answers, unanswered = analyse(Pool([PlacedRun({}, document)]), request.analyses or FOR_A_RUN)
    findings = list(page.findings)
    if request.analyses:
        findings += unanswered
    *own_sections, method = page.sections
    sections = [*own_sections, *(answer.section() for answer in answers), method]
    return replace(page, title=request.title or page.title, findings=findings, sections=sections)


def analyse(pool: Pool, names: Sequence[str]) -> tuple[list[Answer], list[str]]:
    """The answers, and a sentence for each analysis that was asked for by name and has none."""
    chosen = []
    for name in names or ANALYSES:
        chosen += [name, *(follower for follower in ANALYSES[name].followed_by if follower not in names)]
    answers = {name: ANALYSES[name].answer(pool) for name in dict.fromkeys(chosen)}
    unanswered = [f"The analysis {name} needs {ANALYSES[name].needs}." for name in names if not answers[name]]
    return [answer for answer in answers.values() if answer], unanswered


def _distinct_cells(sweep: SweepContents) -> list[SweepCell]:
    """Cases with equal settings are one cell."""
    return list({cell.key: cell for cell in sweep.cells}.values())


def _cell_label(cell: SweepCell) -> str:
    return describe(cell.axes) or cell.key


def _absences(cells: list[SweepCell]) -> list[str]:
    by_status = defaultdict(list)
    for cell in cells:
        if cell.status != "done":
            by_status[ABSENT[cell.status]].append(_cell_label(cell))
    return [
        f"Left out as {status}, {len(labels):,} of {count(len(cells), 'cell')}: {listing(labels)}."
        for status, labels in by_status.items()
    ]


def _divergences(pool: Pool) -> list[str]:
    networks = pool.rows.drop_duplicates(["setup", *PATH, "n"])
    diverged = networks[networks["diverged"]]
    if diverged.empty:
        return []
    where = listing(pool.setups[index].label for index in diverged["setup"])
    return [f"{len(diverged):,} of {count(len(networks), 'network')} diverged, and are in no figure: {where}."]


def _method(pool: Pool, cells: list[SweepCell]) -> Section:
    parts: list[Part] = []
    absent = [cell for cell in cells if cell.status != "done"]
    if absent:
        parts.append(_absent_cells(absent))
    parts += _settings(pool)
    versions = ", ".join(f"{name} {' and '.join(values)}" for name, values in machines(cells).items())
    parts.append(Paragraph(f"{versions}.", note=True, lead="Made with:"))
    return Section("How this was made", parts)


def _settings(pool: Pool) -> list[Paragraph]:
    never_used = set.intersection(*(set(run.document.unused_settings) for run in pool.runs))
    values: dict[str, dict[str, None]] = defaultdict(dict)  # a dict keeps the order in which they come
    for run in pool.runs:
        for name, value in flatten(to_json(run.document.settings)).items():
            if name not in never_used:
                values[name][spell(value)] = None
    varied = []
    fixed = []
    for name, seen in values.items():
        shown = name.replace("_", "-")
        if sum(map(len, seen)) > LONGEST_VALUES:
            text = f"{shown}, with {count(len(seen), 'value')}"
        else:
            text = f"{shown} = {', '.join(seen)}"
        if len(seen) > 1:
            varied.append(text)
        elif spell(None) not in seen:
            fixed.append(text)
    leads = {"Varied:": varied, "Fixed:": fixed}
    return [Paragraph("; ".join(texts) + ".", note=True, lead=lead) for lead, texts in leads.items() if texts]


def _absent_cells(absent: list[SweepCell]) -> Table:
    rows: list[list[Value]] = []
    for cell in absent:
        status = Badge(ABSENT[cell.status], "bad" if cell.error else "unsure")
        rows.append([_cell_label(cell), status, cell.error])
    return table("absent-cells", ("cell", "status", "why"), rows, "The cells that this report leaves out.")
