"""One row in docs/reference/performance.md. A speed benchmark is a module whose `measure()` yields these."""

from dataclasses import dataclass
from typing import Literal

Unit = Literal["seconds", "bytes"]


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def faster(work: str, ours: float, peer: str, theirs: float, at_least: float | None = None) -> Row:
    """Seconds against a peer's seconds for the same work."""
    target, met = ("", None) if at_least is None else (f"≥ {at_least:g}×", bool(theirs / ours >= at_least))
    return Row(work, amount(ours), f"{peer}: {amount(theirs)}", f"{_digits(theirs / ours)}× as fast", target, met)


def costs(
    work: str, ours: float, base: str, theirs: float, at_most: float | None = None, unit: Unit = "seconds"
) -> Row:
    """A cost as a multiple of another, such as the same work at a tenth of the size."""
    target, met = ("", None) if at_most is None else (f"≤ {at_most:g}×", bool(ours / theirs <= at_most))
    ratio = f"{_digits(ours / theirs)}× as much"
    return Row(work, amount(ours, unit), f"{base}: {amount(theirs, unit)}", ratio, target, met)


def within(work: str, ours: float, at_most: float | None = None, unit: Unit = "seconds") -> Row:
    """A cost that has no peer."""
    if at_most is None:
        return Row(work, amount(ours, unit))
    return Row(work, amount(ours, unit), target=f"≤ {amount(at_most, unit)}", met=bool(ours <= at_most))


def amount(value: float, unit: Unit = "seconds") -> str:
    scales = {"seconds": {"s": 1, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}, "bytes": {"GB": 1e9, "MB": 1e6}}[unit]
    name = next((name for name, scale in scales.items() if value >= scale), [*scales][-1])
    return f"{_digits(value / scales[name])} {name}"


def _digits(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}"
