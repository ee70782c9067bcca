"""Whether the checks reject the processes that break an assumption, and spare those that do not."""

from markovgen.findings.analyses.checks import reason_table, verdict_table
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer
from markovgen.findings.pool import Pool
from markovgen.findings.setups import PlacedRun, Setup
from markovgen.findings.words import listing, part_of
from markovgen.pages.numbers import number
from markovgen.pages.parts import Bullets, Part
from markovgen.runs.records import Check

PREDICTED = (
    "The bound needs a Markov chain that contracts at the stated κ. A control is a run that breaks this assumption on "
    "purpose. The checks should reject every control, and no run that meets the assumption."
)


def answer(pool: Pool) -> Answer | None:
    controls = _checked_runs(pool, control=True)
    valid = _checked_runs(pool, control=False)
    if not controls:
        return None
    caught = [run for run in controls if _failures(run)]
    missed = [run for run in controls if not _failures(run)]
    accused = [run for run in valid if _failures(run)]
    headline = f"The checks reject {part_of(len(caught), len(controls), 'control')}"
    if valid:
        headline += f", and {part_of(len(accused), len(valid), 'valid run')}"
    findings = []
    if accused:
        findings.append(f"Valid, yet rejected: {listing(run.label for run in accused)}.")
    if missed:
        findings.append(f"Not rejected by any check: {listing(run.label for run in missed)}.")
    findings += _by_check(controls)
    what_they_break = dict.fromkeys(_what_breaks(setup) for setup in pool.setups if setup.control)
    parts: list[Part] = [verdict_table("controls", [*controls, *valid]), Bullets(list(what_they_break))]
    failures = [(run, check) for run in (*caught, *accused) for check in _failures(run)]
    if failures:
        parts.append(reason_table("rejections", failures, "What each failed check found."))
    verdict = AGREES
    if accused:
        verdict = DISAGREES
    elif missed:  # this shows that the checks lack power there, not that the theory is wrong
        verdict = INCONCLUSIVE
    return Answer("The controls", PREDICTED, verdict, f"{headline}.", findings, parts)


def _checked_runs(pool: Pool, *, control: bool) -> list[PlacedRun]:
    runs = [run for setup in pool.setups if setup.control == control for run in setup.runs]
    return [run for run in runs if run.document.checks]


def _failures(run: PlacedRun) -> list[Check]:
    return [check for check in run.document.checks if check.verdict == "fail"]


def _by_check(controls: list[PlacedRun]) -> list[str]:
    rejects = {check.name: list[str]() for run in controls for check in run.document.checks}
    for run in controls:
        for check in _failures(run):
            rejects[check.name].append(run.label)
    findings = [f"The {name} check rejects {listing(labels)}." for name, labels in rejects.items() if labels]
    idle = [name for name, labels in rejects.items() if not labels]
    if idle:
        findings.append(f"No control fails the {listing(idle, 'or')} check.")
    return findings


def _what_breaks(setup: Setup) -> str:
    if setup.process.breaks:
        return f"{setup.process.name}: {setup.process.breaks}"
    return f"{setup.label}: κ is claimed to be {number(setup.kappa)}, and is {number(setup.process.kappa)}."


ANALYSIS = Analysis(answer, "a control, or an assume-kappa below the process's own, with some checks")
