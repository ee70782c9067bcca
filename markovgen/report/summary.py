"""A result in plain words and medians, for the terminal and the page alike."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median
from textwrap import shorten
from typing import Any

Document = dict[str, Any]


@dataclass(frozen=True)
class CellSummary:
    """Medians over the networks that did not diverge; None if all did."""

    n: int
    s: int
    rows: list[dict[str, Any]]  # those networks
    distances: dict[str, Any]
    empirical_risk: float | None
    future_risk: float | None
    gap: float | None
    norm: float | None
    bound: float | None
    trivial_bound: float | None
    log10_class_bound: float | None
    w1: float | None
    vacuous: bool
    class_bound_vacuous: bool

    @property
    def distance_name(self) -> str:
        return "W1" if self.s == 1 else f"d_{self.s}"

    @property
    def measured_name(self) -> str:
        """What the checks' own paths measure."""
        found = self.distances
        return self.distance_name + "'s upper end" * (found["mean_lower"] < found["mean"] == found["mean_upper"])


def number(value: float | str | None) -> str:
    if value is None or isinstance(value, str):
        return value or "–"
    return f"{value:#.3g}".rstrip(".") if 0.001 <= abs(value) < 999.5 else f"{value:.2e}" if value else "0"


def series(document: Document) -> dict[str, list[CellSummary]]:
    """For each t, s and kind of future: a title, and its cells in order of N."""

    def key(record: dict[str, Any]) -> tuple[Any, ...]:
        return record["n"], record["t"], record["s"], record["future"]

    live = defaultdict(list)
    for row in document["rows"]:
        if not row["diverged"]:
            live[key(row)].append(row)
    medians = ("empirical_risk", "future_risk", "gap", "norm", "bound", "trivial_bound", "log10_class_bound", "w1")
    found = defaultdict(list)
    for cell in document["distances"]:
        rows = live[key(cell)]
        values: dict[str, Any] = {name: median(float(row[name]) for row in rows) if rows else None for name in medians}
        for flag in ("vacuous", "class_bound_vacuous"):
            values[flag] = bool(rows) and 2 * sum(row[flag] for row in rows) >= len(rows)
        title = f"t = {'∞' if cell['t'] == 'inf' else cell['t']}, s = {cell['s']}, {cell['future']} future"
        found[title].append(CellSummary(cell["n"], cell["s"], rows, cell, **values))
    return dict(found)


def subject(document: Document) -> str:
    process, settings = document["process"], document["settings"]
    parameters = ", ".join(
        f"{name} = {shorten(str(value), 60, placeholder='…')}"
        for name, value in process["parameters"].items()
        if value is not None
    )
    kind = process["constants"]["kappa"]["provenance"]
    if estimate := process["kappa_estimate"]:
        kind = "the upper end of an estimate, {:.4g} [{:.4g}, {:.4g}]".format(estimate["kappa"], *estimate["interval"])
    claimed = "" if settings["assume_kappa"] is None else f", assumed κ = {settings['assume_kappa']:g}"
    return (
        f"{process['name']}{f' ({parameters})' * bool(parameters)}, dim {process['dim']}, window {settings['window']}, "
        f"κ = {process['kappa']:.6g} ({kind}){claimed}, δ = {settings['delta']:g}"
    )


def kinds(document: Document) -> str:
    def of(field: str) -> str:
        return " or ".join(sorted({row[field] for row in document["rows"] if row[field]}))

    bound = document["distances"][0]["bound"]["kind"]
    return (
        f"Medians over {_count(document['settings']['replicas'], 'replica')}. Future risks are "
        f"{of('future_risk_kind')}, and W1 is {of('w1_kind')}. The distance bound is {bound}. The gap bound is "
        f"{of('bound_kind')}: it takes each loss's norm from a grid."
    )


def headline(document: Document) -> str:
    def named(verdict: str) -> str:
        names = [check["name"] for check in document["checks"] if check["verdict"] == verdict]
        return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))

    assumed = document["settings"]["assume_kappa"]
    if failed := named("fail"):
        about_kappa = any(name in failed for name in ("transient", "coverage"))
        return f"Failed: {failed}." + (
            f" The claim κ = {assumed:g} is rejected." * about_kappa if assumed is not None else ""
        )
    return "No check failed." + (f" Inconclusive: {unsure}." if (unsure := named("inconclusive")) else "")


def findings(document: Document) -> list[str]:
    """What the run says of its last cell with a network, in the first series."""
    everything = series(document)
    title, cells = next(iter(everything.items()))
    cell = [cell for cell in cells if cell.rows][-1]
    where = f"At N = {cell.n}" + (f" ({title})" if len(everything) > 1 else "")
    relative = median(row["gap"] / row["empirical_risk"] if row["empirical_risk"] else 0.0 for row in cell.rows)
    size = f"{number(100 * relative)}% of" if relative < 10 else f"{number(relative)} times"
    process = document["process"]
    control = f"This process is a control, whose constants and limit law are only claimed. {process['breaks']}"
    lines = [control] if process["breaks"] else []
    lines += [f"Warning: {note}." for note in process["notes"]]
    lines.append(f"{where}, the measured gap is typically {size} the training risk.")
    if forecast := document["forecast"]:
        noise, variance = forecast["bayes_risk"], forecast["variance"]
        lines.append(
            f"The Bayes risk at stationarity is {number(noise['value'])} ({noise['kind']}), of a target variance of "
            f"{number(variance['value'])}: no forecaster does better."
        )

    distances, bound = cell.distances, cell.distances["bound"]
    if bound["vacuous"]:
        lines.append("The bound on the path's distance from the law is vacuous there: it exceeds the cube's diameter.")
    elif cell.s == 1 and distances["quantile"] > 0:
        lines.append(
            f"The bound on W1 is {number(bound['value'] / distances['quantile'])} times the "
            f"{100 * (1 - document['settings']['delta']):g}% quantile of {cell.measured_name}, "
            f"estimated from {distances['paths']} other paths."
        )
    if vacuous := sum(row["vacuous"] for row in cell.rows):
        lines.append(
            f"The bound on the gap is vacuous for {vacuous} of {_count(len(cell.rows), 'network')}: "
            "it exceeds the whole range of the loss."
        )
    else:
        lines.append(f"The bound on the gap is typically {number(cell.bound)}, inside the range of the loss.")
    if diverged := {(row["n"], row["replica"]) for row in document["rows"] if row["diverged"]}:
        lines.append(f"{_count(len(diverged), 'network')} diverged, and left no figures. Try a lower --learning-rate.")
    return lines


def _count(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
