"""The verdicts of each run's own checks."""

from collections import Counter
from collections.abc import Sequence

from markovgen.common.text import count
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, listing, table
from markovgen.findings.evidence import Evidence, Run
from markovgen.pages.parts import Table, Value, verdict_badge
from markovgen.runs.checks.verdicts import LEVEL, SEVERITY

PREDICTED = f"A run of a valid process fails no check, except by chance: at most once in {1 / LEVEL:,.0f} for each."


def answer(evidence: Evidence) -> Answer | None:
    runs = [run for setup in evidence.setups if not setup.control for run in setup.runs]
    if not (checks := [(run, check) for run in runs for check in run.document["checks"]]):
        return None
    tally = Counter(check["verdict"] for _, check in checks)
    counts = listing(f"{tally[verdict]:,} {verdict}" for verdict in reversed(SEVERITY) if tally[verdict])
    findings = [f"The verdicts of {count(len(checks), 'check')} in {count(len(runs), 'run')}: {counts}."]
    for verdict, words in (("fail", "Failed"), ("inconclusive", "Inconclusive")):
        if names := [f"{check['name']} at {run.label}" for run, check in checks if check["verdict"] == verdict]:
            findings.append(f"{words}: {listing(names)}.")
    whose = " outside the controls" * (len(runs) < len(evidence.runs))
    headline = f"{count(tally['fail'], 'check') if tally['fail'] else 'No check'} failed{whose}."
    if not tally["fail"] and not tally["pass"]:
        headline = f"No check was decisive{whose}."
    overall = DISAGREES if tally["fail"] else AGREES if tally["pass"] and not tally["inconclusive"] else INCONCLUSIVE
    blocks = [verdict_table("checks", runs)]
    if unsettled := [(run, check) for run, check in checks if check["verdict"] in ("fail", "inconclusive")]:
        blocks.append(reason_table("unsettled-checks", unsettled, "Each check that failed or was inconclusive."))
    return Answer("The runs' own checks", PREDICTED, overall, headline, findings, blocks)


def verdict_table(name: str, runs: Sequence[Run]) -> Table:
    verdicts = [{check["name"]: verdict_badge(check["verdict"]) for check in run.document["checks"]} for run in runs]
    names = list(dict.fromkeys(name for found in verdicts for name in found))
    rows: list[list[Value]] = [[run.label, *map(found.get, names)] for run, found in zip(runs, verdicts, strict=True)]
    return table(name, ("run", *names), rows, "The verdict of each check in each run.")


def reason_table(name: str, checks: Sequence[tuple[Run, dict[str, str]]], caption: str) -> Table:
    rows: list[list[Value]] = [[run.label, c["name"], verdict_badge(c["verdict"]), c["finding"]] for run, c in checks]
    return table(name, ("run", "check", "verdict", "finding"), rows, caption)


ANALYSIS = Analysis(answer, "a check on a process that is not a control")
