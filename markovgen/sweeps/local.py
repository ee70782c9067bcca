"""Run cells on this machine, in joblib's worker processes."""

import os
import signal
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any

from markovgen.common.garbage import collect_old_objects_rarely
from markovgen.sweeps.gpus import count_gpus, own_device
from markovgen.sweeps.worker import Assignment, Outcome, compute
from simulators.errors import ComputationError, InputError

PINNED = ("OMP", "MKL", "OPENBLAS", "BLIS", "NUMBA", "NUMEXPR")
DIED = "its worker died twice, as when memory runs out; ask for a smaller cell, or fewer --jobs"


def run_here(assignments: Sequence[Assignment]) -> Generator[Outcome, None, None]:
    return (compute(assignment, in_worker=False) for assignment in assignments)


def require_psutil() -> None:
    """joblib stops a worker with psutil or `pgrep`, and hangs at exit if it has neither."""
    try:
        import psutil  # noqa: F401
    except ImportError:
        raise InputError("a sweep's workers need psutil; install it with `pip install psutil`") from None


def usable_gpus(device: str) -> int:
    """A worker tries one, so that this process takes no room on it. For "cuda", having none is an error."""
    from markovgen.learning.device import resolve_device

    count = count_gpus()
    if not count:
        resolve_device(device)
        return 0
    worker = _Worker()
    try:
        return count if worker.submit(_device_quietly, device).result() == "cuda" else 0
    except BrokenProcessPool:
        raise ComputationError("a worker died as it tried the CUDA device; use --device cpu") from None
    finally:
        worker.stop()


def _device_quietly(device: str) -> str:
    with warnings.catch_warnings(action="ignore"), own_device(device) as resolved:  # each cell gives the warning
        return resolved


def run_locally(assignments: Sequence[Assignment], jobs: int) -> Generator[Outcome, None, None]:
    """Each outcome as it comes. A cell whose worker dies gets one more try, on a new worker.

    joblib.Parallel has one pool, which a single death breaks with every cell in it, and which outlives the call. So
    each worker here is a pool of its own.
    """
    waiting = deque(assignments)
    retried = set()
    workers = [_Worker(assignment.threads) for assignment in assignments[:jobs]]
    running: dict[Future[Outcome], tuple[_Worker, Assignment]] = {}

    def feed(worker: _Worker) -> None:
        if waiting:
            assignment = waiting.popleft()
            running[worker.submit(compute, assignment)] = worker, assignment

    try:
        for worker in workers:
            feed(worker)
        while running:
            ended = wait(running, timeout=1, return_when=FIRST_COMPLETED).done
            if not ended:
                for worker in workers:
                    worker.notice_death()
            for future in ended:
                worker, assignment = running.pop(future)
                try:
                    outcome = future.result()
                except BrokenProcessPool:
                    worker.stop()
                    outcome = Outcome(assignment.cell.key, DIED)
                    if assignment.cell.key not in retried:
                        warnings.warn(f"a worker died; its cell {assignment.cell.key} starts again", stacklevel=1)
                        retried.add(assignment.cell.key)
                        waiting.appendleft(assignment)
                        feed(worker)
                        continue
                feed(worker)  # first, so that it works while the outcome is stored
                yield outcome
    finally:
        for worker in workers:
            worker.stop()


class _Worker:
    def __init__(self, threads: int = 1) -> None:
        self._threads = threads
        self._pool: Any = None
        self._latest: Future[Any] | None = None

    def submit(self, function: Callable[[Any], Any], argument: Any) -> Future[Any]:
        from joblib.externals.loky import ProcessPoolExecutor

        if self._pool is None:
            pinned = {f"{library}_NUM_THREADS": str(self._threads) for library in PINNED}
            self._pool = ProcessPoolExecutor(1, initializer=_prepare, initargs=(os.getpid(),), env=pinned)
        try:
            future = self._pool.submit(function, argument)
        except BrokenProcessPool:  # it died between two cells
            self.stop()
            return self.submit(function, argument)
        self._latest = future
        return future

    def notice_death(self) -> None:
        """If it died halfway through a result, the pool waits for the rest until our own end of the pipe is closed."""
        if self._pool is not None and any(process.exitcode for process in list(self._pool._processes.values())):
            self._pool._result_queue._writer.close()

    def stop(self) -> None:
        if self._pool is not None:
            deadline = time.monotonic() + 5  # the pool's thread crashes if it is stopped with a cell yet to take up
            while self._latest and not (self._latest.running() or self._latest.done()) and time.monotonic() < deadline:
                time.sleep(0.005)
            self._pool.shutdown(kill_workers=True)
            self._pool = None
            self._latest = None


def _prepare(parent: int) -> None:
    import psutil

    def end_with_parent() -> None:
        """os.getppid() would not do: on Windows it stays the same when the parent dies."""
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(parent)
            while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.25)
        os._exit(1)

    collect_old_objects_rarely()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent stops its workers
    os.dup2(2, 1)  # what a user's process prints must not land in the JSON
    threading.Thread(target=end_with_parent, daemon=True).start()
