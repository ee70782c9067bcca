"""Compute one cell, wherever this process runs. Nothing here touches the sweep's folder."""

import threading
import time
import traceback
import warnings
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from markovgen.common import numerics
from markovgen.common.blame import is_out_of_memory
from markovgen.common.documents import to_json
from markovgen.common.folder import RESULT
from markovgen.common.strict_json import Json, json_file
from markovgen.runs.plan import plan_run
from markovgen.runs.settings import storable
from markovgen.sweeps.gpus import own_device
from markovgen.sweeps.plan import PlannedCell, in_study_terms
from markovgen.sweeps.sources import located, references
from markovgen.sweeps.storage import disagreements
from simulators.errors import ComputationError, InputError

_one_at_a_time = threading.Lock()  # limits on threads, warnings and imports belong to the whole process


@dataclass(frozen=True)
class Assignment:
    """All that a worker needs for one cell."""

    cell: PlannedCell
    numerics: int
    device: str
    keep_weights: bool
    remote: bool
    threads: int = 1


@dataclass(frozen=True)
class Outcome:
    key: str
    error: str | None = None
    document: Json | None = None
    run_files: dict[str, bytes] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    seconds: float = 0.0
    threads: int = 1


def compute(assignment: Assignment, in_worker: bool = True) -> Outcome:
    """A failure is an outcome too: the other cells go on."""
    with _one_at_a_time, warnings.catch_warnings(record=True) as caught:
        try:
            document, files, seconds = _run(assignment, in_worker)
        except (Exception, SystemExit) as error:
            return Outcome(assignment.cell.key, _explain(error))
    messages = tuple(dict.fromkeys(str(each.message) for each in caught))
    return Outcome(assignment.cell.key, None, document, files, messages, seconds, assignment.threads)


def _run(assignment: Assignment, in_worker: bool) -> tuple[Json, dict[str, bytes], float]:
    if assignment.numerics != numerics.NUMERICS:
        raise ComputationError(other_numerics(numerics.NUMERICS, assignment.numerics))
    from markovgen.learning.device import resolve_device
    from markovgen.runs.files import stored_form
    from markovgen.runs.pipeline import run_pipeline

    cell = assignment.cell
    start = time.perf_counter()
    written: Json = references(cell.given)
    place = own_device(assignment.device) if in_worker else nullcontext(resolve_device(assignment.device))
    files_here = located(cell.given, cell.sources, "always" if assignment.remote else "if changed")
    with files_here as settings, place as device:
        with warnings.catch_warnings(action="ignore"):  # the plan has given these
            plan = plan_run(**settings)
        changed = disagreements(to_json(storable(plan.settings)) | written, cell.settings)
        if changed:
            raise ComputationError(f"the worker has another default for {changed[0]}; install the same markovgen there")
        typed, arrays = stored_form(run_pipeline(plan, device, assignment.threads))
    as_written = replace(typed.settings, **written)  # a copy's path would mean nothing later
    document = to_json(replace(typed, settings=as_written))
    files = arrays | {RESULT: json_file(document)} if assignment.keep_weights else {}
    return document, files, time.perf_counter() - start


def other_numerics(theirs: int, ours: int) -> str:
    return f"a worker has version {theirs} of the numerics, and this sweep {ours}; install the same markovgen on both"


def _explain(error: BaseException) -> str:
    if isinstance(error, InputError | ComputationError):
        return in_study_terms(" ".join(str(error).splitlines())) or type(error).__name__
    if is_out_of_memory(error):
        return "out of memory; ask for a smaller cell, or fewer --jobs"
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {' '.join(str(error).split())}"
