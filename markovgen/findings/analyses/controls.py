"""Whether the checks reject the processes that break an assumption, and spare those that do not."""

from markovgen.findings.analyses.checks import reason_table, verdict_table
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, listing, part_of
from markovgen.findings.evidence import Evidence, Run, Setup
from markovgen.pages.numbers import number
from markovgen.pages.parts import Bullets, Part

PREDICTED = (
    "The bound needs a Markov chain that contracts at the stated κ. A control breaks that, so a check that can tell "
    "truth from error should reject it, and should reject no valid process."
)


def answer(evidence: Evidence) -> Answer | None:
    controls, valid = (
        [run for setup in evidence.setups if setup.control == kind for run in setup.runs if run.document["checks"]]
        for kind in (True, False)
    )
    if not controls:
        return None
    caught, accused = ([run for run in runs if _failed(run)] for runs in (controls, valid))
    headline = f"The checks reject {part_of(len(caught), len(controls), 'control')}"
    headline += f", and {part_of(len(accused), len(valid), 'valid run')}." if valid else "."
    by_check = {check["name"]: list[str]() for run in controls for check in run.document["checks"]}
    for run in caught:
        for name in _failed(run):
            by_check[name].append(run.label)
    findings = [f"The {name} check rejects {listing(labels)}." for name, labels in by_check.items() if labels]
    if idle := [name for name, labels in by_check.items() if not labels]:
        findings.append(f"No control fails {listing(idle, 'or')}.")
    if missed := [run.label for run in controls if not _failed(run)]:
        findings.insert(0, f"Not rejected by any check: {listing(missed)}.")
    if accused:
        findings.insert(0, f"Valid, yet rejected: {listing(run.label for run in accused)}.")
    blocks: list[Part] = [verdict_table("controls", [*controls, *valid])]
    blocks.append(Bullets(list(dict.fromkeys(_what_breaks(setup) for setup in evidence.setups if setup.control))))
    runs = (*caught, *accused)
    if failures := [(run, check) for run in runs for check in run.document["checks"] if check["verdict"] == "fail"]:
        blocks.append(reason_table("rejections", failures, "What each failed check found."))
    # A control that slips through shows that the checks lack power there, not that the theory is wrong.
    verdict = DISAGREES if accused else INCONCLUSIVE if missed else AGREES
    return Answer("The controls", PREDICTED, verdict, headline, findings, blocks)


def _failed(run: Run) -> list[str]:
    return [check["name"] for check in run.document["checks"] if check["verdict"] == "fail"]


def _what_breaks(setup: Setup) -> str:
    if breaks := setup.process.get("breaks"):
        return f"{setup.process['name']}: {breaks}"
    return f"{setup.label}: κ is claimed to be {number(setup.kappa)}, and is {number(setup.process['kappa'])}."


ANALYSIS = Analysis(answer, "a control, or an assume-kappa below the process's own, with some checks")
