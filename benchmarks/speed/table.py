"""The table in docs/reference/performance.md. Each row names its benchmark, so the page also stores the results."""

import os
import platform
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

from benchmarks.speed.rows import Row
from benchmarks.speed.timing import processor

PAGE = Path(__file__).parents[2] / "docs" / "reference" / "performance.md"
START = "<!-- make bench writes from here -->"
END = "<!-- to here -->"
HEADER = "| benchmark | work | markovgen | against | ratio | target | |\n|---|---|--:|---|--:|--:|---|"
PACKAGES = ("torch", "JAX", "NumPy", "numba", "SciPy", "POT", "pandas", "scikit-learn", "QuantEcon")
VERDICTS = {True: "met", False: "**missed**", None: ""}


def machine() -> str:
    versions = [f"Python {platform.python_version()}"]
    for name in PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{name} {metadata.version(name)}")
    return f"Measured on {processor()}, {os.cpu_count()} cores, {platform.system()}, with {', '.join(versions)}."


def lines(name: str, rows: Sequence[Row]) -> list[str]:
    cells = ((row.work, row.ours, row.peer, row.ratio, row.target, VERDICTS[row.met]) for row in rows)
    return [f"| {name} | " + " | ".join(cell.replace("|", r"\|") for cell in each) + " |" for each in cells]


def rewrite(page: str, machine: str, measured: Mapping[str, Sequence[Row]], order: Sequence[str]) -> str | None:
    """The page with these benchmarks' rows replaced, or None if that would mix two machines in one table."""
    first = page.index(START)
    last = page.index(END)
    old = page[first:last].splitlines()
    kept = {name: [line for line in old if line.startswith(f"| {name} |")] for name in order if name not in measured}
    if any(kept.values()) and machine not in old:
        return None
    rows = [line for name in order for line in (kept[name] if name in kept else lines(name, measured[name]))]
    return "\n".join([page[:first] + START, "", machine, "", HEADER, *rows, "", page[last:]])
