"""The points of each setup and order s, against N and against t, under a label that gives κ."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from markovgen.bounds.rates import paper_form, rate_exponents
from markovgen.findings.exponents import distance_exponents, gap_exponents
from markovgen.findings.labels import describe, is_process_parameter, only, varying
from markovgen.findings.pool import PATH, Pool, groups
from markovgen.findings.setups import Setup
from markovgen.findings.theorem.points import Point, distance_point, gap_point, relative_risk_point, risk_point
from markovgen.sweeps.study import CASE


@dataclass(frozen=True)
class Later:
    """One future time t."""

    risk: Point
    relative_risk: Point
    gap: Point


@dataclass(frozen=True, eq=False)
class Series:
    label: str
    setup: Setup
    s: int
    gaps: list[Point]  # against N, at the latest t
    distances: list[Point]
    later: dict[str, list[Later]]  # against t, at the largest N, for each kind of future with two or more t

    def paper_form_at(self, n: float, t: float, future: str, *, with_confidence: bool = True) -> float | None:
        """For the distance, at any N. Without its confidence term it is κᵗ + rate_s(N)."""
        settings = self.setup.settings
        windows = n - settings.span + 1
        steps = t - n if future == "conditional" else t
        delta = settings.delta if with_confidence else 1.0
        return paper_form(windows, steps, self.setup.kappa, self.setup.inputs, self.s, delta)

    @property
    def log10_turning_length(self) -> float:
        """Of the N up to which rate_s(N) = log(cN)^p / (N^q c^r) rises. Its slope is zero at log(cN) = p/q."""
        p, q, _ = rate_exponents(self.setup.inputs, self.s)
        return (p / q - math.log1p(-self.setup.kappa)) / math.log(10)


def all_series(pool: Pool) -> list[Series]:
    """In the order of the processes, and within a process in the order of κ."""
    labels = _labels(pool.setups)
    fitted_gaps = {(each.setup.index, each.s): set(each.n) for each in gap_exponents(pool, over_norm=False)}
    fitted_distances = {(each.setup.paths_key, each.s): set(each.n) for each in distance_exponents(pool)}
    stationary = groups(pool.stationary, ["setup", "s"])
    fresh = groups(pool.rates, ["setup", "s"])
    bounds = groups(pool.distances, ["setup", "s"])
    series = []
    for (index, s), rows in pool.rows.groupby(["setup", "s"]):
        setup = pool.setups[index]
        latest = stationary[index, s] if (index, s) in stationary else _at_the_latest_t(rows)
        fitted = fitted_gaps.get((index, s), set())
        series.append(
            Series(
                label=f"{labels[index]}, s = {s:.0f}" if "s" in pool.varied else labels[index],
                setup=setup,
                s=int(s),
                gaps=[gap_point(some, n in fitted) for n, some in latest.dropna(subset="gap").groupby("n")],
                distances=_distances(
                    latest,
                    fresh.get((index, s), pool.rates.iloc[:0]),
                    bounds.get((index, s), pool.distances.iloc[:0]),
                    fitted_distances.get((setup.paths_key, s), set()),
                ),
                later=_against_t(rows.dropna(subset="gap")),
            )
        )
    processes = list(dict.fromkeys(setup.process.name for setup in pool.setups))
    return sorted(series, key=lambda each: (processes.index(each.setup.process.name), each.s, each.setup.kappa))


def _at_the_latest_t(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values("t", kind="stable").drop_duplicates([*PATH, "n"], keep="last")


def _against_t(rows: pd.DataFrame) -> dict[str, list[Later]]:
    """For each kind of future, at the largest N that has several t."""
    against_t = {}
    for (future, _), of_one_length in rows.groupby(["future", "n"]):
        by_t = groups(of_one_length, "t")
        if len(by_t) > 1:
            against_t[future] = [Later(risk_point(at), relative_risk_point(at), gap_point(at)) for at in by_t.values()]
    return against_t


def _distances(rows: pd.DataFrame, fresh: pd.DataFrame, bounds: pd.DataFrame, fitted: Collection[float]) -> list[Point]:
    if (rows["t"] < math.inf).any():
        fresh = fresh.iloc[:0]  # those distances are to the stationary law, and these bounds are for the law at t
    points = []
    for n in sorted({*rows["n"], *fresh["n"]}):
        at_n = rows[rows["n"] == n]
        its_bounds = bounds.merge(at_n[["n", "t", "future"]].drop_duplicates().tail(1))
        points.append(distance_point(int(n), at_n, fresh[fresh["n"] == n], its_bounds, n in fitted))
    return [point for point in points if point]


def _labels(setups: Sequence[Setup]) -> list[str]:
    """κ stands in place of the process's parameters, unless two setups would then have the same label."""
    varied = [name for name in varying(setup.by_name for setup in setups) if not is_process_parameter(name)]
    short = []
    for setup in setups:
        named_by_the_study = CASE in setup.runs[0].axes or math.isnan(setup.kappa)
        short.append(_with_kappa(setup.label if named_by_the_study else describe(only(setup.by_name, varied)), setup))
    uses = Counter(short)
    return [
        label if uses[label] == 1 else _with_kappa(setup.label, setup)
        for label, setup in zip(short, setups, strict=True)
    ]


def _with_kappa(label: str, setup: Setup) -> str:
    if math.isnan(setup.kappa) or "κ =" in label:
        return label
    name = "claimed κ" if setup.control else "κ"
    kappa = f"{name} = {kappa_digits(setup.kappa)}"
    return f"{label}, {kappa}" if label else kappa


def kappa_digits(kappa: float) -> str:
    """Enough for two digits of 1 − κ, so that a κ near 1 is not shown as 1."""
    if kappa >= 1:
        return f"{kappa:g}"
    decimals = max(2, 1 - math.floor(math.log10(1 - kappa)))
    return f"{kappa:.{decimals}f}".rstrip("0").rstrip(".")
