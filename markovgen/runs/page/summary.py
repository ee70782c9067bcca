"""A run's numbers, gathered by cell. Runs stored before a field existed lack it, and it then counts as unknown."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from typing import Any

from markovgen.common.strict_json import Document

NOISY_SHARE = 0.1  # of the gap


@dataclass(frozen=True)
class CellSummary:
    n: int
    t: int | str
    s: int
    rows: list[dict[str, Any]]  # the networks that did not diverge
    distances: dict[str, Any] | None  # a table has none

    def values(self, field: str) -> list[float]:
        return [float(row[field]) for row in self.rows if row.get(field) is not None]

    def median(self, field: str) -> float | None:
        return median(values) if (values := self.values(field)) else None

    def over_risk(self, field: str) -> list[float]:
        """For each network, a field over its training risk."""
        known = [row for row in self.rows if row.get(field) is not None and row["empirical_risk"]]
        return [float(row[field]) / row["empirical_risk"] for row in known]

    def per_risk(self, field: str) -> float | None:
        """The median of a field over the training risk."""
        return median(ratios) if (ratios := self.over_risk(field)) else None

    @property
    def noisy_gap(self) -> bool:
        """Whether the future risk's error is too large for the gap to be quoted alone."""
        return (self.median("future_risk_error") or 0.0) > NOISY_SHARE * (self.median("gap") or 0.0)

    def mostly(self, flag: str) -> bool:
        return bool(self.rows) and 2 * sum(bool(row.get(flag)) for row in self.rows) >= len(self.rows)

    def kind(self, field: str) -> str:
        return " or ".join(sorted({row[field] for row in self.rows if row.get(field)}))

    @property
    def measured(self) -> dict[str, Any] | None:
        """`distances`, if it was measured on any path."""
        return self.distances if self.distances and self.distances["paths"] else None

    @property
    def distance_name(self) -> str:
        return "W1" if self.s == 1 else f"d_{self.s}"

    @property
    def measured_name(self) -> str:
        found = self.measured
        return self.distance_name + "'s upper end" * bool(
            found and found["mean_lower"] < found["mean"] == found["mean_upper"]
        )


def series(document: Document) -> dict[str, list[CellSummary]]:
    """For each t, s and kind of future: a title, and its cells in order of N."""

    def key(record: dict[str, Any]) -> tuple[Any, ...]:
        return record["n"], record["t"], record["s"], record["future"]

    live: dict[tuple[Any, ...], list[dict[str, Any]]] = defaultdict(list)
    for row in document["rows"]:
        live[key(row)] += [] if row["diverged"] else [row]
    distances, found = {key(cell): cell for cell in document["distances"]}, defaultdict(list)
    for (n, t, s, future), rows in live.items():
        title = f"t = {'∞' if t == 'inf' else t}, s = {s}, {future} future" if distances else "on the rows held out"
        found[title].append(CellSummary(n, t, s, rows, distances.get((n, t, s, future))))
    return dict(found)
