"""A sweep from start to finish: plan, claim the folder, and store each cell as it ends."""

import hashlib
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from markovgen.common import numerics
from markovgen.common.folder import RESULT
from markovgen.common.strict_json import dumps
from markovgen.runs.estimate import START_SECONDS
from markovgen.runs.plan import check_machine
from markovgen.sweeps.local import require_psutil, run_here, run_locally, usable_gpus
from markovgen.sweeps.plan import PlannedCell, plan_cells
from markovgen.sweeps.sources import input_files
from markovgen.sweeps.storage import CELLS, RUNS, SET_ASIDE, SweepCell, read_cell
from markovgen.sweeps.study import Study
from markovgen.sweeps.worker import THREADS, Order, Outcome
from markovgen.sweeps.writer import SweepWriter, check_folder, claim_sweep
from simulators.errors import InputError

Watcher = Callable[[int, int, float], None]
"""Told of the cells ended so far, of the number to compute, and of the estimated seconds left."""


@dataclass(frozen=True)
class Options:
    jobs: int | None = None
    scheduler: str | None = None
    device: str = "auto"
    keep_weights: bool = False
    here: bool = False  # in this process, which then dies with any cell that does

    def __post_init__(self) -> None:
        check_machine(self.device, self.jobs)
        if not isinstance(self.scheduler, str | None):
            raise InputError(f"scheduler must be an address, as in 'tcp://HOST:8786'; got {self.scheduler!r}")


def default_folder(study: Study) -> Path:
    """The same on each call, so that running again resumes."""
    name = study.name or "sweep-" + hashlib.sha256(dumps(study.tables()).encode()).hexdigest()[:8]
    return Path("runs", name)


def survey(study: Study, folder: Path) -> list[tuple[PlannedCell, SweepCell]]:
    """Each cell, with what the folder holds for it. Nothing is written."""
    cells = plan_cells(study)
    check_folder(folder)
    return [(cell, read_cell(folder, cell.entry(), numerics.NUMERICS)) for cell in cells]


def is_needed(stored: SweepCell, options: Options) -> bool:
    return _is_lacking(stored, options) or _damage(stored) is not None


def _is_lacking(stored: SweepCell, options: Options) -> bool:
    return stored.status != "done" or (options.keep_weights and stored.run_folder is None)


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


def execute(study: Study, folder: Path, options: Options, watch: Watcher = lambda *progress: None) -> int:
    """Compute the cells that the folder lacks, and return how many those were."""
    cells = plan_cells(study)
    check_folder(folder)
    with ExitStack() as stack:
        client = None
        if options.scheduler is not None:
            from markovgen.sweeps.cluster import connect

            client = stack.enter_context(connect(options.scheduler))
        else:
            _check_this_machine(options)
        writer = stack.enter_context(claim_sweep(folder))
        entries = [cell.entry() for cell in cells]
        writer.write_index(study.name, study.tables(), numerics.NUMERICS, entries, input_files(study))
        kept = {cell.key for cell in cells if (folder / RUNS / cell.key).is_dir()}  # these get their weights back
        needed, whole = _take_stock(cells, writer, options)
        if needed:
            stack.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", "A worker stopped while")  # joblib renews one whose memory has grown
            outcomes, workers = _start(list(needed.values()), kept, options, client)
            _store(stack.enter_context(closing(outcomes)), needed, whole, writer, _Clock(needed, workers, watch))
    return len(needed)


def _check_this_machine(options: Options) -> None:
    if not options.here:
        require_psutil()
    if options.device == "cuda" and options.here:
        from markovgen.learning.device import resolve_device

        resolve_device(options.device)
    elif options.device == "cuda":
        usable_gpus(options.device)


def _take_stock(
    cells: list[PlannedCell], writer: SweepWriter, options: Options
) -> tuple[dict[str, PlannedCell], set[str]]:
    """The cells to compute, and the keys of those that are done. What cannot be used is set aside.

    A cell that is among both runs again for its paths and weights. Damaged ones stay until there are new ones, so that
    a sweep that is interrupted meanwhile still knows to mend them.
    """
    by_key = {cell.key: cell for cell in cells}
    needed, whole, reasons = {}, set(), Counter[str]()
    for key, cell in by_key.items():
        stored = read_cell(writer.folder, cell.entry(), numerics.NUMERICS)
        if stored.status == "done":
            whole.add(key)
        elif stored.status != "failed":
            writer.set_aside(key)
            reasons.update([stored.error] if stored.error else [])
        damage = _damage(stored)
        if damage:
            warnings.warn(f"cell {key} is computed again for its paths and weights: {damage}", stacklevel=1)
        if damage or _is_lacking(stored, options):
            needed[key] = cell
    for reason, count in reasons.items():
        which = "a stored cell is" if count == 1 else f"{count} stored cells are"
        warnings.warn(f"{which} moved to {writer.folder / SET_ASIDE} and computed again: {reason}", stacklevel=1)
    if others := sum(file.stem not in by_key for file in (writer.folder / CELLS).glob("*.json")):
        warnings.warn(f"stored cells outside this grid are kept, and left out of its results: {others}", stacklevel=1)
    return needed, whole


def _start(
    cells: list[PlannedCell], kept: set[str], options: Options, client: Any
) -> tuple[Generator[Outcome, None, None], int]:
    """The outcomes to come, and the number of workers."""
    cells = sorted(cells, key=lambda cell: -cell.estimate.seconds)  # so that no long cell is left to run alone
    remote = client is not None
    orders = [
        Order(cell, numerics.NUMERICS, options.device, options.keep_weights or cell.key in kept, remote)
        for cell in cells
    ]
    if remote:
        from markovgen.sweeps.cluster import run_on_cluster

        workers = max(len(client.nthreads()), 1)
        return run_on_cluster(orders, options.jobs, client), min(workers, options.jobs or workers)
    if options.here:
        return run_here(orders), 1
    from joblib import cpu_count

    jobs = options.jobs or (options.device != "cpu" and usable_gpus(options.device)) or cpu_count()
    return run_locally(orders, jobs), jobs


class _Clock:
    """The time left: the estimates of the cells to come, scaled by how those of the finished ones turned out."""

    def __init__(self, needed: dict[str, PlannedCell], workers: int, watch: Watcher) -> None:
        self._left = {key: cell.estimate.seconds for key, cell in needed.items()}
        self._total, self._workers, self._watch = len(needed), workers, watch
        self._estimated = self._taken = 0.0
        watch(0, self._total, START_SECONDS + self._seconds_left())

    def tick(self, outcome: Outcome) -> None:
        estimated = self._left.pop(outcome.key, 0.0)
        ended, taken = self._total - len(self._left), outcome.seconds
        if ended <= self._workers:  # a worker's first cell also loads the kernels
            taken = max(taken - START_SECONDS, min(taken, estimated))
        if not outcome.error:
            self._estimated, self._taken = self._estimated + estimated, self._taken + taken
        self._watch(ended, self._total, self._seconds_left())

    def _seconds_left(self) -> float:
        pace = self._taken / self._estimated if self._estimated else 1.0
        return pace * max([sum(self._left.values()) / self._workers, *self._left.values()])


def _store(
    outcomes: Iterator[Outcome], needed: dict[str, PlannedCell], whole: set[str], writer: SweepWriter, clock: _Clock
) -> None:
    said = set[str]()
    for outcome in outcomes:
        cell = needed[outcome.key]
        if outcome.error and cell.key in whole:  # it ran again only for its weights
            warnings.warn(f"cell {cell.key} keeps its rows, but has no usable weights: {outcome.error}", stacklevel=1)
        else:
            record = {"numerics": numerics.NUMERICS, "sources": cell.digests(), "threads": THREADS}
            record |= {"seconds": outcome.seconds, "error": outcome.error, "document": outcome.document}
            writer.write_cell(cell.key, record, outcome.run_files)
        for message in outcome.warnings:
            if message not in said:
                said.add(message)
                warnings.warn(message, stacklevel=1)
        clock.tick(outcome)
