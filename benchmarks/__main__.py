"""Run the speed benchmarks, each in a process of its own, and rewrite their rows in docs/reference/performance.md.

The exit status is 1 if a target is missed or a benchmark fails.
"""

import argparse
import dataclasses
import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.speed import table
from benchmarks.speed.rows import Row

# A new benchmark is a module in speed/ with `measure()`, and its name in this list.
NAMES = (
    "job",
    "training",
    "accordion",
    "certify",
    "held_out",
    "simulation",
    "finite",
    "tokens",
    "matern",
    "distances",
    "derivatives",
    "reading",
    "sweeps",
)
OFF_THE_TABLE = ("gpu",)  # run only when named, and only printed
ROOT = Path(__file__).parents[1]
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")}


def save_rows(name: str, file: str) -> None:
    rows = importlib.import_module(f"benchmarks.speed.{name}").measure()
    Path(file).write_text(json.dumps([dataclasses.asdict(row) for row in rows]))


def run(name: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "rows.json")
        code = "import sys; from benchmarks.__main__ import save_rows; save_rows(*sys.argv[1:])"
        if subprocess.run([sys.executable, "-c", code, name, file], cwd=ROOT, env=os.environ | ONE_THREAD).returncode:
            return [Row("the benchmark did not finish", "", met=False)]
        return [Row(**fields) for fields in json.loads(file.read_text())]


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    known = ", ".join(NAMES + OFF_THE_TABLE)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"some of {known}; by default all but the last")
    parser.add_argument("--no-write", action="store_true", help="print the rows, and leave the page alone")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.names if name not in NAMES + OFF_THE_TABLE]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {known}")
    machine = table.machine()
    measured = {}
    print(machine, table.HEADER, sep="\n\n", flush=True)
    for name in dict.fromkeys(options.names or NAMES):
        start = time.perf_counter()
        measured[name] = run(name)
        print(*table.lines(name, measured[name]), sep="\n", flush=True)
        print(f"({name} took {time.perf_counter() - start:.0f} s)", file=sys.stderr)
    if not options.no_write and measured.keys() & set(NAMES):
        page = table.rewrite(table.PAGE.read_text("utf-8"), machine, measured, NAMES)
        if page is None:
            print("The table is kept: its other rows are from another machine or other versions.", file=sys.stderr)
        else:
            table.PAGE.write_text(page, "utf-8")
    return int(any(row.met is False for rows in measured.values() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
