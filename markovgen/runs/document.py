"""A result as the document in result.json. docs/results.md describes it."""

from dataclasses import asdict

from markovgen.common.strict_json import Document, plain
from markovgen.common.versions import software_versions
from markovgen.runs.data.labelled_table import LabelledTable
from markovgen.runs.models import shape_fields
from markovgen.runs.records import Result
from simulators import PROCESSES, Process
from simulators.custom.simulated import SimulatedProcess

FORMAT = 1


def to_document(result: Result) -> Document:
    spec, task = result.spec, result.spec.make_task()
    return plain(
        {
            "format": FORMAT,
            "process": _table(spec.labelled) if spec.labelled else _process(spec.chain),
            "settings": spec.settings(),
            "unused_settings": sorted(spec.unused),
            "inputs": spec.inputs,
            "architecture": shape_fields(task.architecture),
            "task": {"target": task.target.formula, "loss": task.loss.formula},
            "checks": [asdict(check) for check in result.checks],
            "distances": [asdict(cell) for cell in result.distances],
            "rates": [asdict(point) for point in result.rates],
            "rows": [
                {name: each for name, each in vars(row).items() if name != "more"} | row.more for row in result.rows
            ],
            "transients": [asdict(curve) for curve in result.transients],
            "curves": result.curves and asdict(result.curves),
            "forecast": result.forecast and asdict(result.forecast),
            "path_length": result.path_length,
            "spectra": result.spectra,
            "predicted": result.predicted,
            "seconds": result.seconds,
            "device": result.device,
            "versions": software_versions("numpy", "numba", "scipy", "torch"),
        }
    )


def _process(process: Process) -> Document:
    return {
        "name": process.name,
        "dim": process.dim,
        "kappa": process.kappa,
        "parameters": process.parameters,
        "constants": asdict(process.constants),
        "kappa_estimate": asdict(process.contraction) if isinstance(process, SimulatedProcess) else None,
        "own": type(process) is not PROCESSES.get(process.name),
        "breaks": process.breaks,
        "notes": process.notes if isinstance(process, SimulatedProcess) else [],
    }


def _table(table: LabelledTable) -> Document:
    return {
        "name": table.name,
        "dim": len(table.columns),
        "parameters": {"label": table.label, "classes": len(table.classes), "rows": len(table.codes)},
        **dict.fromkeys(("kappa", "constants", "kappa_estimate", "breaks")),
        "notes": [],
        "columns": table.columns,
        "classes": table.classes,
    }
