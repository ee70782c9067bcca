"""A result as the document in result.json. docs/results.md describes it."""

import platform
from dataclasses import asdict
from importlib import metadata
from typing import Any

from markovgen import __version__
from markovgen.core.records import Result
from markovgen.core.strict_json import plain
from simulators.custom.simulated import SimulatedProcess

FORMAT = 1
Document = dict[str, Any]


def to_document(result: Result) -> Document:
    process = result.spec.chain
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "scipy", "torch")}
    return plain(
        {
            "format": FORMAT,
            "process": {
                "name": process.name,
                "dim": process.dim,
                "kappa": process.kappa,
                "parameters": process.parameters,
                "constants": asdict(process.constants),
                "kappa_estimate": asdict(process.contraction) if isinstance(process, SimulatedProcess) else None,
                "breaks": process.breaks,
                "notes": process.notes if isinstance(process, SimulatedProcess) else [],
            },
            "settings": result.spec.settings(),
            "inputs": result.spec.inputs,
            "architecture": asdict(result.spec.make_task().architecture),
            "checks": [asdict(check) for check in result.checks],
            "distances": [asdict(cell) for cell in result.distances],
            "rows": [asdict(row) for row in result.rows],
            "transients": [asdict(curve) for curve in result.transients],
            "curves": asdict(result.curves),
            "forecast": result.forecast and asdict(result.forecast),
            "seconds": result.seconds,
            "device": result.device,
            "versions": {"markovgen": __version__, "python": platform.python_version(), **libraries},
        }
    )
