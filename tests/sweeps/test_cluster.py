"""A real dask scheduler and worker processes, on 127.0.0.1 alone."""

import json
import os
import socket
from types import SimpleNamespace

import pytest

from markovgen import ComputationError
from markovgen.sweeps import cluster
from markovgen.sweeps.storage import read_sweep

pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")

# Loaded by every process that a test starts. It notes each host that is looked up, bound or contacted, and stops the
# call unless that is this machine. A worker also cannot open the study's files or the sweep's, as on another host.
GUARD = """
import os, sys

def guard(event, arguments):
    if event == "open" and "worker" in sys.argv and isinstance(arguments[0], (str, os.PathLike)):
        if os.path.abspath(arguments[0]).startswith({private!r}):
            raise FileNotFoundError("no shared disk")
    if event in ("socket.connect", "socket.bind", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    elif event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        host = arguments[0]
    else:
        return
    with open({log!r}, "a") as log:
        print(host, file=log)
    if host not in ("127.0.0.1", "::1"):
        raise PermissionError(f"{{host}} is not this machine")

sys.addaudithook(guard)
"""
QUIET = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def guarded(bench):
    site, log = bench.folder / "site", bench.folder / "hosts"
    site.mkdir()
    private = str(bench.folder / "puppet.py"), str(bench.folder / "study.toml"), str(bench.out)
    (site / "sitecustomize.py").write_text(GUARD.format(log=str(log), private=private))
    bench.environment["PYTHONPATH"] += f"{os.pathsep}{site}"
    bench.environment |= {"TMPDIR": str(site), "DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES": "1"}
    yield bench
    assert set(log.read_text().split()) - {"::1"} == {"127.0.0.1"}  # urllib3 binds ::1 to see if there is IPv6


@pytest.mark.slow
def test_a_cluster_gives_the_same_rows_and_its_failures_lose_nothing(guarded):
    bench, contact = guarded, guarded.folder / "scheduler.json"
    scheduler = bench.start("-m", "dask", "scheduler", *QUIET, "--port", "0", "--scheduler-file", str(contact))
    bench.wait_for(lambda: contact.exists() and contact.read_text().endswith("}"))
    address = json.loads(contact.read_text())["address"]

    def start_worker():
        return bench.start("-m", "dask", "worker", address, *QUIET, "--nthreads", "1", "--no-nanny")

    workers = {worker.pid: worker for worker in (start_worker(), start_worker())}
    bench.wait_for(lambda: scheduler.log.with_suffix(".err").read_text().count("Starting worker compute stream") == 2)
    bench.puppet_study(range(1, 7))
    bench.cue("hold-1", "hold-2", "hold-3", "hold-4")
    sweep = bench.start_sweep("--scheduler", address)
    bench.wait_for(lambda: len(list(bench.stage.glob("pid-*"))) == 2)
    assert {int(file.read_text()) for file in bench.stage.glob("pid-*")} == set(workers)
    workers.popitem()[1].kill()
    for hold in bench.stage.glob("hold-*"):
        hold.unlink()
    remote, _ = bench.finish(sweep)
    assert remote["rows"] == bench.run("--out", "alone")[0]["rows"]
    assert len(remote["rows"]) == 12
    before = bench.stored()

    # A cell that kills each worker it meets is recorded as failed.
    start_worker()
    bench.puppet_study(range(1, 8))
    bench.cue("die-7")
    document, said = bench.finish(bench.start_sweep("--scheduler", address), status=3)
    assert [cell["status"] for cell in document["cells"]] == ["done"] * 6 + ["failed"]
    assert "as they died" in said

    start_worker()
    bench.puppet_study([1, 8])
    bench.cue("hold-8")
    sweep = bench.start_sweep("--scheduler", address)
    bench.worker_on(8)
    scheduler.kill()
    _, said = bench.finish(sweep, status=3)
    assert "lost the dask scheduler" in said
    assert before.items() < bench.stored().items()
    assert [cell.status for cell in read_sweep("out").cells] == ["done", "missing"]


@pytest.mark.slow
def test_an_unreachable_scheduler_is_refused_before_any_work(guarded):
    guarded.study("seed = [1]")
    with socket.socket() as closed:  # ours, and not listening
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        _, said = guarded.finish(guarded.start_sweep("--scheduler", address), status=2)
    assert said.startswith(f"error: no dask scheduler answers at {address}")
    assert said.count("\n") == 1
    assert not guarded.out.exists()


def test_a_cluster_that_stays_without_workers_stops_the_sweep(monkeypatch):
    class Pending:
        released = False

        def done(self):
            return False

        def release(self):
            self.released = True

    futures = [Pending() for _ in range(3)]
    unused = iter(futures)
    client = SimpleNamespace(nthreads=dict, submit=lambda task, key: next(unused))
    orders = [SimpleNamespace(cell=SimpleNamespace(key=key)) for key in "abc"]
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.1)
    monkeypatch.setattr(cluster, "COUNT_SECONDS", 0.01)
    with pytest.raises(ComputationError, match="no worker left"):
        next(cluster.run_on_cluster(orders, 2, client))
    assert [future.released for future in futures] == [True, True, False]
