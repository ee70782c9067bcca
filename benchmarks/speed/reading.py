"""Reading from 1e5 to 1e6 rows, beside pandas.read_csv when it is told the dialect. Both must give the same values.

Each reading runs in a process of its own, after a small one that loads the libraries. Time is CPU time, and memory
is the rise of the process's peak. Linux only.
"""

import multiprocessing
import re
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.speed.rows import Row, costs

SIZES = (100_000, 1_000_000)
ROUNDS = 2
MOST_GROWTH = 13  # for ten times the rows
MOST_RATIO = 3

ISO = "%Y-%m-%d %H:%M:%S"
GERMAN = "%d.%m.%Y %H:%M"
# What pandas is told.
DIALECTS: dict[str, dict[str, Any]] = {
    "plain CSV": {"date_format": ISO},
    "European CSV": {"date_format": GERMAN, "sep": ";", "decimal": ",", "thousands": ".", "skiprows": 2},
    "spaces": {"date_format": ISO.replace(" ", "T"), "sep": r"\s+"},
}


def write(path: Path, dialect: str, rows: int) -> None:
    """A time and three columns. The European file has a title, quotes, thousands points and its newest row first."""
    times = np.datetime64("2015-01-01T00:00:00") + np.arange(rows) * np.timedelta64(5, "m")
    numbers = np.random.default_rng(0).normal(0, 2000, (rows, 3)).tolist()
    pairs = zip(times.astype(str).tolist(), numbers, strict=True)
    if dialect == "European CSV":
        swap = str.maketrans(",.", ".,")
        lines = [
            f'"{t[8:10]}.{t[5:7]}.{t[:4]} {t[11:16]}";' + f"{a:,.2f};{b:,.2f};{c:,.2f}".translate(swap)
            for t, (a, b, c) in pairs
        ]
        lines = ["Messwerte", "", "time;a;b;c", *lines[::-1]]
    else:
        lines = ["time a b c", *(f"{t} {a:.2f} {b:.2f} {c:.2f}" for t, (a, b, c) in pairs)]
    text = "\n".join(lines) + "\n"
    path.write_text(text.replace(" ", ",").replace("T", " ") if dialect == "plain CSV" else text)


def read(reader: str, dialect: str, path: str) -> np.ndarray:
    if reader == "markovgen":
        from markovgen.reading import read_series

        return read_series(path).values
    import pandas as pd

    told = dict(DIALECTS[dialect])
    form = told.pop("date_format")
    frame = pd.read_csv(path, dtype={"time": str}, **told)
    return frame.set_index(pd.to_datetime(frame.pop("time"), format=form)).sort_index().to_numpy()


def _peak_bytes() -> int:
    """Unlike getrusage's, this peak owes nothing to the parent."""
    return 1024 * int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0])


class Reading(NamedTuple):
    seconds: float
    memory: int
    checksum: float


def time_reading(reader: str, dialect: str, small: str, path: str) -> Reading:
    read(reader, dialect, small)
    before = _peak_bytes()
    seconds = []
    for _ in range(ROUNDS):
        start = time.process_time()
        values = read(reader, dialect, path)
        seconds.append(time.process_time() - start)
        if len(seconds) == 1:
            memory = _peak_bytes() - before
    return Reading(min(seconds), memory, float(np.arange(len(values)) @ values.sum(axis=1)))


def measure() -> Iterator[Row]:
    measured = {}
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as folder, spawn.Pool(1, maxtasksperchild=1) as pool:
        small, tenth, whole = paths = [f"{folder}/{name}.csv" for name in ("small", "tenth", "whole")]
        for dialect in DIALECTS:
            for path, rows in zip(paths, (5000, *SIZES), strict=True):
                write(Path(path), dialect, rows)
            few, many, peer = (
                pool.apply(time_reading, (reader, dialect, small, path))
                for reader, path in (("markovgen", tenth), ("markovgen", whole), ("pandas", whole))
            )
            assert np.isclose(many.checksum, peer.checksum, rtol=1e-9), "the readers disagree"
            measured[dialect] = few, many
            work = f"reading {SIZES[1]:,} rows: {dialect}"
            yield costs(work, many.seconds, "`pandas.read_csv`, told the dialect", peer.seconds, MOST_RATIO)
    for field, unit in (("seconds", "seconds"), ("memory", "bytes")):
        pairs = {dialect: [getattr(each, field) for each in both] for dialect, both in measured.items()}
        dialect, (few, many) = max(pairs.items(), key=lambda item: item[1][1] / item[1][0])
        yield costs(f"the steepest in {field}: {dialect}", many, "a tenth of the rows", few, MOST_GROWTH, unit)
