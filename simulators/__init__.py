"""Processes on the unit cube, with their laws and constants."""

import inspect
from typing import Any

from simulators.base import Process
from simulators.catalogue.beta import IID, GibbsBeta
from simulators.catalogue.copula_ar import CopulaAR
from simulators.catalogue.fgn import FractionalNoise
from simulators.catalogue.finite import Finite
from simulators.catalogue.folded import DoubleWell, ReflectedBM
from simulators.catalogue.rotation import Rotation
from simulators.catalogue.sigmoid_bm import SigmoidBM
from simulators.catalogue.tanh_ar import TanhAR
from simulators.errors import check_choice
from simulators.sin_bm import SinBM

__all__ = ["PROCESSES", "Process", "process"]

_VALID = SinBM, ReflectedBM, TanhAR, CopulaAR, GibbsBeta, DoubleWell, Finite, IID
_CONTROLS = SigmoidBM, Rotation, FractionalNoise
PROCESSES: dict[str, type[Process]] = {kind.name: kind for kind in (*_VALID, *_CONTROLS)}


def process(name: str, /, **parameters: Any) -> Process:
    """Make a process by name, as in `process("sin-bm", dim=1, sigma=1.0, start=0.5)`."""
    kind = PROCESSES[check_choice("process", name, PROCESSES)]
    for key in parameters:
        check_choice(f"{name} parameter", key, inspect.signature(kind).parameters)
    return kind(**parameters)
