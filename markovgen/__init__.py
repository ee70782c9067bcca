"""How far does the training error on one Markov path say anything about the future?"""

import importlib
import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Any

from markovgen.version import __version__ as __version__

if TYPE_CHECKING:
    from markovgen.audits.entry import audit, load_audit
    from markovgen.audits.loss_range import future_loss_range
    from markovgen.bounds.derivatives import derivative_bounds
    from markovgen.bounds.distance import distance_bound
    from markovgen.certificates.held_out.entry import certify_losses
    from markovgen.certificates.unknown_chain.estimate import estimate_mixing
    from markovgen.comparisons.entry import compare
    from markovgen.composition.matern import matern_function
    from markovgen.distances.smooth import smooth_distance
    from markovgen.findings.report import write_report
    from markovgen.results import load_run, load_sweep, run_job, run_sweep
    from markovgen.runs.certify import certify
    from markovgen.runs.evaluation.evaluate import evaluate
    from simulators import process
    from simulators.custom.brownian import brownian_process
    from simulators.custom.step import step_process
    from simulators.custom.unbounded import unbounded_process
    from simulators.errors import ComputationError, InputError

__all__ = [
    "ComputationError",
    "InputError",
    "audit",
    "brownian_process",
    "certify",
    "certify_losses",
    "compare",
    "derivative_bounds",
    "distance_bound",
    "estimate_mixing",
    "evaluate",
    "future_loss_range",
    "load_audit",
    "load_run",
    "load_sweep",
    "matern_function",
    "process",
    "run_job",
    "run_sweep",
    "smooth_distance",
    "step_process",
    "unbounded_process",
    "write_report",
]

# Each is imported on first use, so that a command pays only for what it needs.
_HOMES = {
    "ComputationError": "simulators.errors",
    "InputError": "simulators.errors",
    "audit": "markovgen.audits.entry",
    "brownian_process": "simulators.custom.brownian",
    "certify": "markovgen.runs.certify",
    "certify_losses": "markovgen.certificates.held_out.entry",
    "compare": "markovgen.comparisons.entry",
    "derivative_bounds": "markovgen.bounds.derivatives",
    "distance_bound": "markovgen.bounds.distance",
    "estimate_mixing": "markovgen.certificates.unknown_chain.estimate",
    "evaluate": "markovgen.runs.evaluation.evaluate",
    "future_loss_range": "markovgen.audits.loss_range",
    "load_audit": "markovgen.audits.entry",
    "load_run": "markovgen.results",
    "load_sweep": "markovgen.results",
    "matern_function": "markovgen.composition.matern",
    "process": "simulators",
    "run_job": "markovgen.results",
    "run_sweep": "markovgen.results",
    "smooth_distance": "markovgen.distances.smooth",
    "step_process": "simulators.custom.step",
    "unbounded_process": "simulators.custom.unbounded",
    "write_report": "markovgen.findings.report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'markovgen' has no attribute {name!r}")
    if problem := _shadowed():
        raise ImportError(problem)
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def _shadowed() -> str | None:
    """A message, if some other `simulators` would be imported in place of the one that ships with us."""
    spec = importlib.util.find_spec("simulators")
    if spec is None or spec.origin is None or Path(spec.origin).resolve().parent == _OUR_SIMULATORS:
        return None
    return f"{spec.origin} hides markovgen's own `simulators` package; rename it, or work in another folder"


_OUR_SIMULATORS = Path(__file__).resolve().parent.parent / "simulators"
