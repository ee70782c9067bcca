"""The answers of the analyses, gathered into a page."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from markovgen.common.strict_json import Json
from markovgen.common.text import count
from markovgen.findings.analyses import ANALYSES
from markovgen.findings.answer import Answer, listing, table
from markovgen.findings.evidence import PATH, Evidence, Run, describe, spell, varying
from markovgen.findings.options import Options
from markovgen.pages.parts import Badge, Page, Paragraph, Part, Section, Tone, Value
from markovgen.sweeps.storage import SweepCell, SweepRecord, machines
from simulators.errors import InputError

FOR_A_RUN = ("rates", "coverage", "gaps")  # its own page has the checks and the transient
NOT_READ = ("curves", "architecture")  # most of a small document, which a large sweep need not hold in memory
ABSENT = {"failed": "failed", "stale": "stale", "missing": "not yet run"}


def sweep_page(sweep: SweepRecord, options: Options) -> Page:
    cells = list({cell.key: cell for cell in sweep.cells}.values())  # cases with equal settings are one cell
    runs = [
        Run(cell.axes, {name: part for name, part in document.items() if name not in NOT_READ})
        for cell in cells
        if (document := cell.document)
    ]
    if not runs:
        reason = next((f" (the first: {cell.error})" for cell in cells if cell.error), "")
        raise InputError(f"no cell of the sweep in {sweep.folder} is done{reason}; run its study on that folder first")
    evidence = Evidence(runs)
    answers, unanswered = analyse(evidence, options.analyses)
    absent = [cell for cell in cells if cell.status != "done"]
    warnings = [*_absences(absent, len(cells)), *_divergences(evidence), *unanswered]
    first = next((answer for answer in answers if answer.verdict.tone == "bad"), answers[0] if answers else None)
    findings = [*(first.findings[:1] if first else []), *(each.headline for each in answers if each is not first)]
    tone: Tone = first.verdict.tone if first else "unsure"
    return Page(
        options.title or sweep.name or "A sweep",
        first.headline if first else "No analysis applies to these cells.",
        [*warnings, *findings],
        [*(answer.section() for answer in answers), _method(evidence, cells)],
        f"{count(len(runs), 'cell')} and {count(len(evidence.rows), 'row')}. Every fit and share is an estimate.",
        "unsure" if warnings and tone == "good" else tone,
        options.question,
    )


def with_analyses(page: Page, document: Json, options: Options) -> Page:
    """A run's own page, with the analyses before its last section, which says how it was made."""
    answers, unanswered = analyse(Evidence([Run({}, document)]), options.analyses or FOR_A_RUN)
    return replace(
        page,
        title=options.title or page.title,
        findings=[*page.findings, *(unanswered if options.analyses else [])],
        sections=[*page.sections[:-1], *(answer.section() for answer in answers), page.sections[-1]],
    )


def analyse(evidence: Evidence, names: Sequence[str]) -> tuple[list[Answer], list[str]]:
    """The answers, and a sentence for each analysis that was asked for by name and has none."""
    answers = {name: ANALYSES[name].answer(evidence) for name in names or ANALYSES}
    unanswered = [f"The analysis {name} needs {ANALYSES[name].needs}." for name in names if not answers[name]]
    return [answer for answer in answers.values() if answer], unanswered


def _absences(absent: list[SweepCell], cells: int) -> list[str]:
    by_status = defaultdict(list)
    for cell in absent:
        by_status[ABSENT[cell.status]].append(describe(cell.axes) or cell.key)
    return [
        f"Left out as {status}, {len(labels):,} of {count(cells, 'cell')}: {listing(labels)}."
        for status, labels in by_status.items()
    ]


def _divergences(evidence: Evidence) -> list[str]:
    networks = evidence.rows.drop_duplicates(["setup", *PATH, "n"])
    if (diverged := networks[networks["diverged"].eq(True)]).empty:
        return []
    where = listing(evidence.setups[index].label for index in diverged["setup"])
    return [f"{len(diverged):,} of {count(len(networks), 'network')} diverged, and are in no figure: {where}."]


def _method(evidence: Evidence, cells: list[SweepCell]) -> Section:
    blocks: list[Part] = []
    if absent := [cell for cell in cells if cell.status != "done"]:
        rows: list[list[Value]] = [
            [describe(cell.axes) or cell.key, Badge(ABSENT[cell.status], "bad" if cell.error else "unsure"), cell.error]
            for cell in absent
        ]
        blocks.append(table("absent-cells", ("cell", "status", "why"), rows, "The cells that this report leaves out."))
    settings = [run.document["settings"] for run in evidence.runs]
    varied = varying(settings)
    unused = set.intersection(*({*run.document.get("unused_settings", ())} for run in evidence.runs))
    fixed = {name: value for name, value in settings[0].items() if name not in {*varied, *unused}}
    listed = "; ".join(
        f"{name.replace('_', '-')} = {spell(value)}" for name, value in fixed.items() if value not in (None, {})
    )
    if varied:
        blocks.append(Paragraph(", ".join(varied).replace("_", "-") + ".", note=True, lead="Varied:"))
    blocks.append(Paragraph(f"{listed}.", note=True, lead="Fixed:"))
    versions = ", ".join(f"{name} {' and '.join(values)}" for name, values in machines(cells).items())
    blocks.append(Paragraph(f"{versions}.", True, "Made with:"))
    return Section("How this was made", blocks)
