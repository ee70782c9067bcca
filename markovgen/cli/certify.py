"""`markovgen certify`: one stored network's certificate."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from markovgen.common.strict_json import dumps
from markovgen.pages.numbers import confidence, number, rounded

if TYPE_CHECKING:
    from markovgen.runs.certify import Certificate


def certify(
    folder: Annotated[Path, typer.Argument(help="The folder of a finished run.", show_default=False)],
    n: Annotated[int | None, typer.Option("--n", help="The path length; the longest by default.")] = None,
    replica: Annotated[int, typer.Option(help="Which path's network.")] = 0,
    s: Annotated[int | None, typer.Option("--s", help="The norm's order, up to 4; the run's first by default.")] = None,
    t: Annotated[float | None, typer.Option("--t", help="The future time; the run's first by default.")] = None,
    delta: Annotated[float | None, typer.Option(help="The chance of failure; the run's by default.")] = None,
    epsilon: Annotated[float | None, typer.Option(help="Say how long a path bounds the gap by this.")] = None,
    effort: Annotated[float, typer.Option(help="The work to spend on closing the brackets.")] = 4.0,
    seconds: Annotated[float | None, typer.Option(help="Stop then, with wider brackets that are still sound.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the certificate as JSON, and nothing else.")] = False,
) -> int:
    """Certify the norms and the future risk of one network of a run."""
    from markovgen.runs.certify import certify as make

    found = make(folder, n, replica, s=s, t=t, delta=delta, epsilon=epsilon, effort=effort, seconds=seconds)
    print(dumps(asdict(found)) if as_json else "\n".join(_lines(found)))
    return 0


def _lines(found: "Certificate") -> list[str]:
    lines = [f"Replica {found.replica} at N = {found.n} has a training risk of {number(found.empirical_risk)}."]
    if found.bound is None:
        lines.append("The run's process is your own. For a bound on the risk, pass it to markovgen.certify in Python.")
    else:
        lines.append(
            f"With probability {confidence(found.delta)}, its {found.future} risk at t = {found.t:g} is within "
            f"{rounded(found.bound, 3, up=True):g} of that "
            f"({found.kind}, by the {found.route} route{', vacuous' * bool(found.vacuous)})."
        )
    if found.epsilon is not None:
        answer = f"takes N ≥ {found.path_length:,}" if found.path_length else "needs a higher --effort, if any will do"
        lines.append(f"For this loss, a bound of {found.epsilon:g} on the gap {answer}.")
    for order, norm in enumerate(found.norms, 1):
        lines.append(f"{rounded(norm.lower, 4, up=False):g} ≤ ‖g‖_{order} ≤ {rounded(norm.upper, 4, up=True):g}")
    return lines + ["The brackets are sound, but did not close."] * (not found.converged)
