"""Run cells on a dask cluster. Settings go out and results come back, over the network."""

import asyncio
import logging
import math
import time
import uuid
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from markovgen.common import numerics
from markovgen.sweeps.worker import Assignment, Outcome, compute, other_numerics
from simulators.errors import ComputationError, InputError

CONNECT_SECONDS = 5
POLL_SECONDS = 0.02  # between looks at the futures, which cost no message
COUNT_SECONDS = 1  # between counts of the workers, which do
WORKER_SECONDS = 60  # how long the cluster may be without any worker
FETCH_SECONDS = 600
DIED = "it was on several workers as they died, as when memory runs out; ask for a smaller cell, or larger workers"
RESUME = "the cells stored so far are whole, so run the same command to resume"


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of a scheduler whose workers can run our cells."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs dask; install the `dask` extra, which brings `distributed`") from None
    scheme, _, place = address.rpartition("://")
    host, _, port = place.rpartition(":")
    if scheme not in ("", "tcp", "tls") or not host or not port.isdecimal() or not 0 < int(port) < 2**16:
        raise InputError(f"write --scheduler as tcp://HOST:PORT or tls://HOST:PORT; got {address!r}")
    # Dask logs tracebacks for what we say in a line. The client's logger has a level of its own.
    levels = {log: log.level for log in map(logging.getLogger, ("distributed", "distributed.client"))}
    for log in levels:
        log.setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False, direct_to_workers=False)
    except Exception as error:
        cause = " ".join(str(error.__cause__ or error).split()).rpartition(">: ")[2] or "no answer"
        raise InputError(f"no dask scheduler answers at {address} ({cause}); start one, or check it") from None
    with closing(client):
        _check_workers(client, address)
        yield client
    for log, level in levels.items():  # not after an error, when its threads may still be trying to reconnect
        log.setLevel(level)


def run_on_cluster(assignments: Sequence[Assignment], jobs: int | None, client: Any) -> Generator[Outcome, None, None]:
    """Each outcome as it comes. `jobs` limits the cells that are out at once."""
    lost = set()
    with closing(_run(assignments, jobs, client)) as outcomes:
        for outcome in outcomes:
            if outcome.error == DIED:
                lost.add(outcome.key)
            yield outcome
    if len(lost) > 1:  # dask also blames a cell that only waited behind the deadly one
        yield from _run([assignment for assignment in assignments if assignment.cell.key in lost], 1, client)


def _run(assignments: Sequence[Assignment], jobs: int | None, client: Any) -> Generator[Outcome, None, None]:
    """It polls, since dask's own waiting lasts for ever on a cluster that has no worker left."""
    waiting = deque(assignments)
    running: dict[Any, str] = {}  # each future's cell
    workers = _Workers(client)
    try:
        while waiting or running:
            ended = [future for future in running if future.done()]
            # What has arrived is stored before a failure of the cluster ends the sweep.
            for future in sorted(ended, key=lambda future: future.status != "finished"):
                yield _outcome(future, running.pop(future))
            two_for_each_thread = 2 * max(workers.threads(), 1)
            while waiting and len(running) < (jobs or two_for_each_thread):
                assignment = waiting.popleft()
                running[_submit(assignment, client)] = assignment.cell.key
            if not ended:
                time.sleep(POLL_SECONDS)
    finally:
        with suppress(Exception):  # the scheduler may be gone
            for future in running:
                future.release()


def _submit(assignment: Assignment, client: Any) -> Any:
    """A partial is opaque to dask, and a new key keeps it from answering with an earlier attempt's result."""
    try:
        return client.submit(partial(compute, assignment), key=f"markovgen-{assignment.cell.key}-{uuid.uuid4().hex}")
    except Exception:  # dask's errors have no common class
        raise ComputationError(f"lost the dask scheduler; {RESUME}") from None


def _outcome(future: Any, key: str) -> Outcome:
    from distributed import KilledWorker

    try:
        if future.status != "error":
            return future.result(timeout=FETCH_SECONDS)
        error = future.exception(timeout=FETCH_SECONDS)
    except TimeoutError:  # as when the last worker dies with the result
        return Outcome(key, f"it ended, but its result did not arrive within {FETCH_SECONDS} s")
    except KilledWorker:
        return Outcome(key, DIED)
    except (Exception, asyncio.CancelledError):
        raise ComputationError(f"lost the dask scheduler, or it cancelled the cells; {RESUME}") from None
    return Outcome(key, DIED if isinstance(error, KilledWorker) else f"a worker could not start it ({error!r})")


class _Workers:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._threads = 0
        self._counted = -math.inf
        self._last_seen = time.monotonic()

    def threads(self) -> int:
        """Of all workers, as of lately. It raises if the scheduler is lost, or has long been without any."""
        if time.monotonic() - self._counted < COUNT_SECONDS:
            return self._threads
        try:
            self._threads = sum(self._client.nthreads().values())
        except Exception:
            raise ComputationError(f"lost the dask scheduler; {RESUME}") from None
        self._counted = time.monotonic()
        if self._threads:
            self._last_seen = self._counted
        elif self._counted - self._last_seen > WORKER_SECONDS:
            raise ComputationError(f"the cluster has no worker left; {RESUME}")
        return self._threads


def _check_workers(client: Any, address: str) -> None:
    def version() -> int | None:  # a local function travels by value, so it runs where markovgen is missing
        try:
            from markovgen.common.numerics import NUMERICS
        except ImportError:
            return None
        return NUMERICS

    try:
        if not client.nthreads():
            warnings.warn(f"the scheduler has no worker yet; waiting up to {WORKER_SECONDS} s for one", stacklevel=1)
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise ComputationError(f"no worker has joined {address}; start some with `dask worker {address}`") from None
    for worker, theirs in client.run(version, on_error="ignore").items():
        if theirs is None:
            raise InputError(f"the worker at {worker} cannot import markovgen; install the same release there")
        if theirs != numerics.NUMERICS:
            raise InputError(f"{worker}: {other_numerics(theirs, numerics.NUMERICS)}")
    if max(client.nthreads().values(), default=1) > 1:
        warnings.warn("a worker runs one cell at a time; start more of them, each with --nthreads 1", stacklevel=1)
