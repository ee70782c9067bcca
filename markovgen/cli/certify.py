"""`markovgen certify`: one stored network's certificate."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from markovgen.common.strict_json import dumps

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

    certificate = make(folder, n, replica, s=s, t=t, delta=delta, epsilon=epsilon, effort=effort, seconds=seconds)
    print(dumps(asdict(certificate)) if as_json else "\n".join(_lines(certificate)))
    return 0


def _lines(certificate: "Certificate") -> Iterator[str]:
    from markovgen.runs.certify import NOT_CLOSED, bracket_ends, risk_sentences

    yield from risk_sentences(certificate)
    for order, norm in enumerate(certificate.norms, 1):
        lower, upper = bracket_ends(norm)
        yield f"{lower} ≤ ‖g‖_{order} ≤ {upper}"
    if not certificate.converged:
        yield NOT_CLOSED
