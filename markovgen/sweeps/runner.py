"""A sweep from start to finish: plan, claim the folder, and store each cell as it ends."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markovgen.common import numerics
from markovgen.common.documents import to_json
from markovgen.common.folder import RESULT
from markovgen.common.strict_json import dumps
from markovgen.runs.plan import check_machine
from markovgen.sweeps.clock import Clock, Watcher
from markovgen.sweeps.document import CellRecord
from markovgen.sweeps.local import require_psutil, run_here, run_locally, usable_gpus
from markovgen.sweeps.plan import PlannedCell, plan_cells
from markovgen.sweeps.shifts import Shift, plan_shifts
from markovgen.sweeps.sources import input_files
from markovgen.sweeps.storage import CELLS, RUNS, SET_ASIDE, SweepCell, read_cell
from markovgen.sweeps.study import Study
from markovgen.sweeps.worker import Assignment, Outcome
from markovgen.sweeps.writer import SweepWriter, check_folder, claim_sweep
from simulators.errors import InputError


@dataclass(frozen=True)
class Execution:
    """Where and how the cells run. None of it is part of a cell's key."""

    jobs: int | None = None
    scheduler: str | None = None
    device: str = "auto"
    keep_weights: bool = False
    in_this_process: bool = False  # without a worker, so a cell that crashes takes the sweep with it

    def __post_init__(self) -> None:
        check_machine(self.device, self.jobs)
        if not isinstance(self.scheduler, str | None):
            raise InputError(f"scheduler must be an address, as in 'tcp://HOST:8786'; got {self.scheduler!r}")


def default_folder(study: Study) -> Path:
    """The same on each call, so that running again resumes."""
    digest = hashlib.sha256(dumps(to_json(study.tables())).encode()).hexdigest()
    return Path("runs", study.name or f"sweep-{digest[:8]}")


def survey(study: Study, folder: Path) -> list[tuple[PlannedCell, SweepCell]]:
    """Each cell, with what the folder holds for it. Nothing is written."""
    cells = plan_cells(study)
    check_folder(folder)
    return [(cell, read_cell(folder, cell.entry(), numerics.NUMERICS)) for cell in cells]


def is_needed(stored: SweepCell, execution: Execution) -> bool:
    return _is_lacking(stored, execution) or _damage(stored) is not None


def _is_lacking(stored: SweepCell, execution: Execution) -> bool:
    return stored.status != "done" or (execution.keep_weights and stored.run_folder is None)


def _damage(stored: SweepCell) -> str | None:
    """What is wrong with the files that were kept for a cell, if anything is."""
    from markovgen.runs.files import DamagedRun, read_result
    from markovgen.runs.saved import check_arrays

    if stored.run_folder is None:
        return None
    try:
        kept, document = read_result(stored.run_folder)
        if kept == stored.document:
            check_arrays(stored.run_folder, document)
            return None
    except DamagedRun as error:
        return error.cause
    except InputError:  # its result.json cannot be read
        pass
    return f"{stored.run_folder / RESULT} is missing or damaged"


def execute(study: Study, folder: Path, execution: Execution, watch: Watcher = lambda *progress: None) -> int:
    """Compute the cells that the folder lacks, and return how many those were."""
    cells = plan_cells(study)
    check_folder(folder)
    with ExitStack() as stack:
        client = None
        if execution.scheduler is not None:
            from markovgen.sweeps.cluster import connect

            client = stack.enter_context(connect(execution.scheduler))
        else:
            _check_this_machine(execution)
        writer = stack.enter_context(claim_sweep(folder))
        entries = [cell.entry() for cell in cells]
        writer.write_index(study.name, study.tables(), numerics.NUMERICS, entries, input_files(study))
        had_weights = {cell.key for cell in cells if (folder / RUNS / cell.key).is_dir()}
        needed, done = _take_stock(cells, writer, execution)
        if needed:
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "A worker stopped while")  # joblib renews one whose memory has grown
            outcomes, workers = _start(list(needed.values()), had_weights, execution, client)
            stack.enter_context(closing(outcomes))
            clock = Clock({key: cell.estimate.seconds for key, cell in needed.items()}, workers, watch)
            _store(outcomes, needed, done, writer, clock)
    return len(needed)


def _check_this_machine(execution: Execution) -> None:
    if not execution.in_this_process:
        require_psutil()
    if execution.device == "cuda" and execution.in_this_process:
        from markovgen.learning.device import resolve_device

        resolve_device(execution.device)
    elif execution.device == "cuda":
        usable_gpus(execution.device)


def _take_stock(
    cells: list[PlannedCell], writer: SweepWriter, execution: Execution
) -> tuple[dict[str, PlannedCell], set[str]]:
    """The cells to compute, and the keys of those that are done. What cannot be used is set aside.

    A cell that is among both runs again for its paths and weights. Damaged ones stay until there are new ones, so that
    a sweep that is interrupted meanwhile still knows to mend them.
    """
    by_key = {cell.key: cell for cell in cells}
    needed = {}
    done = set()
    reasons = Counter[str]()
    for key, cell in by_key.items():
        stored = read_cell(writer.folder, cell.entry(), numerics.NUMERICS)
        if stored.status == "done":
            done.add(key)
        elif stored.status != "failed":
            writer.set_aside(key)
            if stored.error:
                reasons[stored.error] += 1
        damage = _damage(stored)
        if damage:
            warnings.warn(f"cell {key} is computed again for its paths and weights: {damage}", stacklevel=1)
        if damage or _is_lacking(stored, execution):
            needed[key] = cell
    for reason, count in reasons.items():
        which = "a stored cell is" if count == 1 else f"{count} stored cells are"
        warnings.warn(f"{which} moved to {writer.folder / SET_ASIDE} and computed again: {reason}", stacklevel=1)
    others = sum(file.stem not in by_key for file in (writer.folder / CELLS).glob("*.json"))
    if others:
        warnings.warn(f"stored cells outside this grid are kept, and left out of its results: {others}", stacklevel=1)
    return needed, done


def _start(
    cells: list[PlannedCell], had_weights: set[str], execution: Execution, client: Any
) -> tuple[Generator[Outcome, None, None], int]:
    """The outcomes to come, and the number of workers."""
    cells = sorted(cells, key=lambda cell: -cell.estimate.seconds)  # so that no long cell is left to run alone
    remote = client is not None
    assignments = []
    for cell in cells:
        keep_weights = execution.keep_weights or cell.key in had_weights
        assignments.append(Assignment(cell, numerics.NUMERICS, execution.device, keep_weights, remote))
    if remote:
        from markovgen.sweeps.cluster import run_on_cluster

        workers = max(len(client.nthreads()), 1)
        return run_on_cluster(assignments, execution.jobs, client), min(workers, execution.jobs or workers)
    if execution.in_this_process:
        return run_here(assignments), 1
    shifts = _shifts_here(assignments, execution)
    return _run_shifts(shifts), shifts[0].workers


def _shifts_here(assignments: list[Assignment], execution: Execution) -> list[Shift]:
    from joblib import cpu_count

    # Counting GPUs loads torch. With a worker for each core, their number would change nothing.
    cores_are_full = (execution.jobs or 0) >= cpu_count()
    gpus = 0 if execution.device == "cpu" or cores_are_full else usable_gpus(execution.device)
    return plan_shifts(assignments, cpu_count(), gpus, execution.jobs)


def _run_shifts(shifts: list[Shift]) -> Generator[Outcome, None, None]:
    for shift in shifts:
        yield from run_locally(shift.assignments, shift.workers)


def _store(
    outcomes: Iterator[Outcome], needed: dict[str, PlannedCell], done: set[str], writer: SweepWriter, clock: Clock
) -> None:
    warned = set[str]()
    for outcome in outcomes:
        cell = needed[outcome.key]
        if outcome.error and cell.key in done:  # it ran again only for its weights
            warnings.warn(f"cell {cell.key} keeps its rows, but has no usable weights: {outcome.error}", stacklevel=1)
        else:
            record = CellRecord(
                key=cell.key,
                numerics=numerics.NUMERICS,
                sources=cell.digests(),
                threads=outcome.threads,
                seconds=outcome.seconds,
                error=outcome.error,
                document=outcome.document,
            )
            writer.write_cell(record, outcome.run_files)
        for message in outcome.warnings:
            if message not in warned:
                warned.add(message)
                warnings.warn(message, stacklevel=1)
        clock.tick(outcome)
