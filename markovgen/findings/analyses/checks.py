"""The verdicts of each run's own checks."""

from collections import Counter
from collections.abc import Sequence

from markovgen.common.text import count
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, table
from markovgen.findings.pool import Pool
from markovgen.findings.setups import PlacedRun
from markovgen.findings.words import listing
from markovgen.pages.parts import Badge, Table, Value, verdict_badge
from markovgen.runs.checks.verdicts import LEVEL, SEVERITY
from markovgen.runs.records import Check, Verdict

PREDICTED = (
    "A process that meets the assumptions should pass every check. Each single check may still fail by chance, with "
    f"a probability of at most 1 in {1 / LEVEL:,.0f}."
)
UNSETTLED = {"fail": "Failed", "inconclusive": "Inconclusive"}


def answer(pool: Pool) -> Answer | None:
    runs = [run for setup in pool.setups if not setup.control for run in setup.runs]
    checks = [(run, check) for run in runs for check in run.document.checks]
    if not checks:
        return None
    tally = Counter(check.verdict for _, check in checks)
    counts = listing(f"{tally[verdict]:,} {verdict}" for verdict in reversed(SEVERITY) if tally[verdict])
    findings = [f"The verdicts of {count(len(checks), 'check')} in {count(len(runs), 'run')}: {counts}."]
    for verdict, words in UNSETTLED.items():
        names = [f"{check.name} at {run.label}" for run, check in checks if check.verdict == verdict]
        if names:
            findings.append(f"{words}: {listing(names)}.")
    tables = [verdict_table("checks", runs)]
    unsettled = [(run, check) for run, check in checks if check.verdict in UNSETTLED]
    if unsettled:
        tables.append(reason_table("unsettled-checks", unsettled, "Each check that failed or was inconclusive."))
    overall, headline = _conclusion(tally, beside_controls=len(runs) < len(pool.runs))
    return Answer("The runs' own checks", PREDICTED, overall, headline, findings, tables)


def _conclusion(tally: Counter[Verdict], beside_controls: bool) -> tuple[Badge, str]:
    whose = " outside the controls" if beside_controls else ""
    if tally["fail"]:
        return DISAGREES, f"{count(tally['fail'], 'check')} failed{whose}."
    if not tally["pass"]:
        return INCONCLUSIVE, f"No check was decisive{whose}."
    overall = INCONCLUSIVE if tally["inconclusive"] else AGREES
    return overall, f"No check failed{whose}."


def verdict_table(name: str, runs: Sequence[PlacedRun]) -> Table:
    check_names = list(dict.fromkeys(check.name for run in runs for check in run.document.checks))
    rows: list[list[Value]] = []
    for run in runs:
        verdicts = {check.name: verdict_badge(check.verdict) for check in run.document.checks}
        rows.append([run.label, *map(verdicts.get, check_names)])
    return table(name, ("run", *check_names), rows, "The verdict of each check in each run.")


def reason_table(name: str, checks: Sequence[tuple[PlacedRun, Check]], caption: str) -> Table:
    rows: list[list[Value]] = [
        [run.label, check.name, verdict_badge(check.verdict), check.finding] for run, check in checks
    ]
    return table(name, ("run", "check", "verdict", "finding"), rows, caption)


ANALYSIS = Analysis(answer, "a check on a process that is not a control")
