"""`markovgen processes`: the catalogue, with each process's constants and the assumptions that it meets."""

import inspect
import json
from dataclasses import asdict
from typing import Annotated, Any

import typer
from rich.table import Table

import simulators
from markovgen.cli.parsing import parse_pairs
from markovgen.cli.terminal import plain_console
from markovgen.common.strict_json import Json
from simulators.base import Constant
from simulators.errors import InputError

_ANSWERS = {True: "yes", False: "no", None: "unknown"}
_ASSUMPTIONS = {
    "markov": "Markov",
    "log_sobolev": "1: LSI",
    "bounded": "2, 3: bounded",
    "smooth_brownian": "4: g(W)",
    "contracts": "contracts",
}
_LEGEND = (
    "Two copies come together like D κ^n, and v is the variance proxy of one step. C is a step's log-Sobolev constant. "
    "Columns 1 to 4 are the paper's assumptions. Its proof also needs contraction, which they do not imply. "
    "Set a parameter with --param KEY=VALUE."
)


def processes(
    name: Annotated[str | None, typer.Argument(help="Show only this process.", show_default=False)] = None,
    dim: Annotated[int | None, typer.Option(help="The dimension of one state; 1 by default, where it is free.")] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A parameter of the named process.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON document and nothing else.")] = False,
) -> None:
    """List the processes, their constants, and which of the paper's assumptions each meets.

    Example: markovgen processes double-well --param barrier=1.5
    """
    parameters = parse_pairs("--param", param)
    if parameters and name is None:
        raise InputError("--param needs a process, as in: markovgen processes sin-bm --param sigma=0.5")
    if "dim" in parameters:
        raise InputError("the dimension is not a --param; set it with --dim")
    sized = {} if dim is None else {"dim": dim}
    if name is None:
        chosen = [kind(**sized) if kind.free_dim else kind() for kind in simulators.PROCESSES.values()]
    else:
        chosen = [simulators.process(name, **sized, **parameters)]
    if as_json:
        print(json.dumps({"format": 1, "processes": [_as_json(each) for each in chosen]}, allow_nan=False))
    else:
        _show(chosen)


def _as_json(process: simulators.Process) -> Json:
    return {
        "name": process.name,
        "summary": _summary(process),
        "dim": process.dim,
        "parameters": process.parameters,
        "constants": {name: asdict(each) if each else None for name, each in _constants(process).items()},
        "reversible": None if process.breaks else process.constants.reversible,
        "assumptions": _assumptions(process),
        "conditional_future": process.markov or process.name == "tokens",  # which reads a whole context
        "breaks": process.breaks,
    }


def _summary(process: simulators.Process) -> str:
    first_line = (inspect.getdoc(process) or "").partition("\n")[0]
    return first_line.replace("`", "")


def _constants(process: simulators.Process) -> dict[str, Constant | None]:
    stated = process.constants
    return {"D": stated.coupling, "kappa": stated.kappa, "v": stated.variance_proxy, "C": stated.log_sobolev}


def _assumptions(process: simulators.Process) -> dict[str, bool | None]:
    known = asdict(process.assumptions) if process.assumptions else {}
    return {"bounded": True, **known}


def _show(chosen: list[simulators.Process]) -> None:
    about = _table("step and parameters")
    numbers = _table("D", "κ", "v", "C", "provenance")
    meets = _table(*_ASSUMPTIONS.values())
    for process in chosen:
        settings = " ".join(f"{key}={_setting(value)}" for key, value in process.parameters.items())
        control = f"\nA control. {process.breaks}" if process.breaks else ""
        about.add_row(process.name, f"{_summary(process)}{control}\n  {settings}")
        constants = _constants(process)
        values = (f"{each.value:.6g}" if each else "none" for each in constants.values())
        numbers.add_row(process.name, *values, _provenances(constants))
        assumptions = _assumptions(process)
        meets.add_row(process.name, *(_ANSWERS[assumptions.get(key)] for key in _ASSUMPTIONS))
    console = plain_console()
    for table in (about, numbers, meets):
        console.print(table)
        console.print()
    console.print(_LEGEND, style="dim")


def _table(*headings: str) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("process", no_wrap=True)
    for heading in headings:
        table.add_column(heading, overflow="fold")
    return table


def _setting(value: Any) -> str:
    if isinstance(value, list) and isinstance(value[0], list):
        return f"({len(value)} × {len(value[0])})"
    return "(default)" if value is None else json.dumps(value, separators=(",", ":"))


def _provenances(constants: dict[str, Constant | None]) -> str:
    """As in "proved", or "D, κ proved; v numerical"."""
    symbols: dict[str, list[str]] = {}
    for name, each in constants.items():
        if each:
            symbols.setdefault(each.provenance, []).append("κ" if name == "kappa" else name)
    if len(symbols) == 1:
        return next(iter(symbols))
    return "; ".join(f"{', '.join(names)} {provenance}" for provenance, names in symbols.items())
