"""`markovgen bounds`: derivative bounds for a class of layers, and Theorem 1 for a loss."""

import dataclasses
import math
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.table import Table

from markovgen.cli.parsing import parse_pairs
from markovgen.cli.terminal import plain_console
from markovgen.common.strict_json import Json, dumps
from markovgen.pages.numbers import power_rounded_up
from simulators.errors import InputError

if TYPE_CHECKING:
    from markovgen.bounds.derivatives import DerivativeBounds
    from markovgen.bounds.theorem import Theorem
    from markovgen.bounds.transitions import Transition

_THEOREM = "Theorem 1 (with the layer `loss`)"
_KINDS = {
    "certified": "certified, and printed rounded up",
    "proved": "proved, evaluated with an allowance for rounding, and printed rounded up",
}


def bounds(
    layer: Annotated[
        str, typer.Argument(help="activation, softmax, attention, layernorm, perceptron, block, transformer or loss.")
    ],
    caps: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="CAP=VALUE",
            help="Sizes and entrywise weight caps. c_all sets every weight cap left out; 1,2 is one value a block.",
            show_default=False,
        ),
    ] = None,
    order: Annotated[int, typer.Option(help="The highest order of derivative.")] = 4,
    method: Annotated[
        str, typer.Option(help="level, or type to add a bound for each kind of mixed partial.")
    ] = "level",
    n: Annotated[int | None, typer.Option("--n", help="The path's length.", rich_help_panel=_THEOREM)] = None,
    process: Annotated[
        str | None, typer.Option(help="Use this process's explicit constants.", rich_help_panel=_THEOREM)
    ] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A process parameter.", rich_help_panel=_THEOREM)
    ] = None,
    kappa: Annotated[
        float | None,
        typer.Option(help="Alone: the paper's form. With --process: a claimed κ.", rich_help_panel=_THEOREM),
    ] = None,
    t: Annotated[float, typer.Option("--t", help="The future time.", rich_help_panel=_THEOREM)] = math.inf,
    delta: Annotated[float, typer.Option(help="The chance of failure.", rich_help_panel=_THEOREM)] = 0.05,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")] = False,
) -> None:
    """Bound every derivative of a class of layers, and assemble Theorem 1.

    Example: markovgen bounds block activation=gelu d_in=5 d_k=3 d_ff=64 d_out=5 radius=1 c_all=0.1
    """
    from markovgen.bounds.derivatives import derivative_bounds

    given = parse_pairs("cap", caps)
    clash = given.keys() & {"layer", "order", "method"}
    if clash:
        raise InputError(f"{min(clash)} is not a cap; write `markovgen bounds LAYER --order N --method NAME`")
    if n is None and (process or param or kappa is not None or t != math.inf or delta != 0.05):
        raise InputError("Theorem 1 needs the path's length; add --n")
    result = derivative_bounds(layer, order, method=method, **given)
    theorems = [] if n is None else _theorems(result, n, process, parse_pairs("--param", param), kappa, t, delta)
    if as_json:
        print(dumps(_document(result, theorems)))
        return
    console = plain_console()
    _show_bounds(console, result)
    for theorem in theorems:
        _show_theorem(console, theorem)


def _theorems(
    result: "DerivativeBounds",
    n: int,
    name: str | None,
    parameters: dict[str, Any],
    kappa: float | None,
    t: float,
    delta: float,
) -> list["Theorem"]:
    from markovgen.bounds.theorem import explicit_theorem, paper_theorem

    if result.layer != "loss":
        raise InputError(f"Theorem 1 is about a loss, not a {result.layer}; use `markovgen bounds loss`, or drop --n")
    if name is None:
        if kappa is None or parameters:
            raise InputError("Theorem 1 needs --process NAME, or --kappa K (and no --param) for the paper's form")
        return [paper_theorem(result, n, kappa, t, delta)]
    from simulators import process

    chain = process(name, **{"dim": result.caps["d_in"], **parameters})
    explicit = explicit_theorem(result, n, chain, t, delta, assume_kappa=kappa)
    has_rate = (1 - explicit.kappa) * (n - result.caps["tokens"] + 1) > 1
    return [explicit, paper_theorem(result, n, explicit.kappa, t, delta)] if has_rate else [explicit]


def _document(result: "DerivativeBounds", theorems: list["Theorem"]) -> Json:
    by_type = None
    if result.log10_by_type is not None:
        by_type = [{"type": pattern, "log10": log10} for pattern, log10 in result.log10_by_type.items()]
    return {
        "format": 1,
        "layer": result.layer,
        "method": result.method,
        "kind": result.kind,
        "caps": result.caps,
        "log10": result.log10.tolist(),
        "log10_norms": result.log10_norms.tolist(),
        "log10_value": result.log10_value,
        "by_type": by_type,
        "theorem": {
            each.form: {**dataclasses.asdict(each), "best_s": each.best_s, "phase_s": each.phase_s} for each in theorems
        },
    }


def _table(*columns: str) -> Table:
    table = Table(box=None)
    for column in columns:
        table.add_column(column, justify="right", overflow="fold")
    return table


def _show_bounds(console: Console, result: "DerivativeBounds") -> None:
    console.print(f"Largest partial derivative of the {result.layer}, over {_domain(result.caps['radius'])}")
    caps = (f"{name}={value}".replace(" ", "") for name, value in result.caps.items() if value is not None)
    console.print(" ".join(caps), style="dim")
    if result.log10_by_type:
        table = _table("order", "type", "at most", "log10")
        for pattern, log10 in result.log10_by_type.items():
            table.add_row(str(sum(pattern)), "+".join(map(str, pattern)), power_rounded_up(log10), _rounded_log(log10))
    else:
        table = _table("order", "at most", "log10")
        for order, log10 in enumerate(result.log10, start=1):
            table.add_row(str(order), power_rounded_up(log10), _rounded_log(log10))
    console.print(table)
    console.print(f"Each bound is {_KINDS[result.kind]}.")


def _domain(radius: float | None) -> str:
    if radius is None:
        return "the unit cube"
    return "all inputs" if radius == math.inf else f"|x| ≤ {radius:g}"


def _rounded_log(log10: float) -> str:
    """Upwards, to four decimals, unless float64 no longer holds that many."""
    if abs(log10) < 1e11:
        log10 = math.ceil(log10 * 1e4) / 1e4
    return f"{log10:z.4f}"


def _time(tau: "Transition") -> str:
    if tau.status != "finite":
        return "never" if tau.status == "infinite" else "> 1e15"
    if tau.n is not None:
        return f"{tau.n:,}"
    if tau.log10_n and tau.log10_n < 1e4:
        return f"10^{tau.log10_n:.2f}"
    return f"10^10^{tau.log10_log10_n:.5g}"


def _show_theorem(console: Console, theorem: "Theorem") -> None:
    if theorem.form == "paper":
        title = "in the paper's form (its hidden constant set to 1, so no guarantee)"
    else:
        title = f"with explicit constants ({theorem.kind})"
    console.print(f"\nTheorem 1 {title}")
    console.print(f"N = {theorem.n:,}, t = {theorem.t:g}, δ = {theorem.delta:g}, κ = {theorem.kappa:.6g}", style="dim")
    table = _table("s", "constant", "transient", "confidence", "rate", "gap bound", "τ_s")
    for row, tau in zip(theorem.orders, theorem.transitions, strict=True):
        logs = (row.log10_constant, row.log10_transient, row.log10_confidence, row.log10_rate)
        mark = "*" if row.vacuous else " "
        table.add_row(str(row.s), *map(power_rounded_up, logs), power_rounded_up(row.log10_bound) + mark, _time(tau))
    console.print(table)
    console.print(f"The best order is s = {theorem.best_s}. Transition times τ_s are numerical.")
    if any(row.vacuous for row in theorem.orders):
        console.print(f"* Vacuous: with no data, the gap is at most {power_rounded_up(theorem.log10_trivial)}.")
