"""Processes on the unit cube, with their laws and constants."""

import inspect
from typing import Any

from simulators.base import Process
from simulators.errors import check_choice
from simulators.mixing.base import AssumedMixing, Mixing, NoMixing
from simulators.registry import Registry

__all__ = ["PROCESSES", "Process", "mixing_of", "process"]

PROCESSES: Registry[type[Process]] = Registry(
    {
        "sin-bm": "simulators.sin_bm:SinBM",
        "reflected-bm": "simulators.catalogue.folded:ReflectedBM",
        "tanh-ar": "simulators.catalogue.tanh_ar:TanhAR",
        "copula-ar": "simulators.catalogue.copula_ar:CopulaAR",
        "gibbs-beta": "simulators.catalogue.beta:GibbsBeta",
        "double-well": "simulators.catalogue.folded:DoubleWell",
        "finite": "simulators.catalogue.finite:Finite",
        "tokens": "simulators.catalogue.tokens:Tokens",
        "iid": "simulators.catalogue.beta:IID",
        "sigmoid-bm": "simulators.catalogue.sigmoid_bm:SigmoidBM",
        "rotation": "simulators.catalogue.rotation:Rotation",
        "fgn": "simulators.catalogue.fgn:FractionalNoise",
    }
)


def process(name: str, /, **parameters: Any) -> Process:
    """Make a process by name, as in `process("sin-bm", dim=1, sigma=1.0, start=0.5)`."""
    kind = PROCESSES[check_choice("process", name, PROCESSES)]
    for key in parameters:
        check_choice(f"{name} parameter", key, inspect.signature(kind).parameters)
    return kind(**parameters)


def mixing_of(process: Process) -> Mixing:
    """Its mixing bound, which counts as proved only for the catalogue's own classes. A subclass may step otherwise."""
    mixing = process.mixing_bound()
    if mixing is None:
        cause = "is a control, with no mixing bound" if process.breaks else "has no stated mixing bound"
        if hasattr(process, "assuming"):
            cause += "; state one with .assuming(mixing=...)"
        return NoMixing(f"{process.name} {cause}")
    if mixing.kind == "assumed" or type(process) is PROCESSES.get(process.name):
        return mixing
    return AssumedMixing(mixing)
