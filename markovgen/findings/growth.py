"""The constant in front of the rate in N, along a parameter that moves κ."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.bounds.rates import rate_exponents
from markovgen.findings.evidence import Evidence, Setup, by_path, describe, key, varying
from markovgen.findings.exponents import pool
from markovgen.pages.parts import Interval
from markovgen.runs.checks.paths import long_enough
from markovgen.statistics.estimates import Fit, LogAverages
from simulators.arrays import Floats

SLOW = 0.75  # the growth is asymptotic, and is fitted from this κ on: the factor √(1 + κ) then adds at most 0.04


@dataclass(frozen=True)
class Growth:
    """One process along a parameter that moves κ. Each constant is a mean at the longest N, over its rate."""

    label: str
    paper: float  # the exponent in the paper's bound
    kappa: Floats
    n: Floats
    constants: list[Interval]
    bounds: Floats
    fit: Fit
    gap: Fit | None

    @property
    def slow(self) -> Floats:
        return self.kappa[self.kappa >= SLOW]

    @property
    def bound_exponent(self) -> float:
        bounds = self.bounds[self.kappa >= SLOW]
        return np.polyfit(-np.log1p(-self.slow), np.log(bounds), 1)[0] if np.isfinite(bounds).all() else np.nan


def growths(evidence: Evidence) -> list[Growth]:
    points = dict(list(evidence.stationary.groupby(["setup", "s"])))
    families = _families([setup for setup in evidence.setups if not setup.control])
    names = [name for name in varying(settings for settings, _ in families) if name != "process"]
    found = []
    for settings, setups in families:
        for s in sorted({s for _, s in points}):
            named = {"process": settings["process"]} | {name: settings[name] for name in names if name in settings}
            label = describe(named | ({"s": s} if "s" in evidence.varied else {}))
            if growth := _growth(
                evidence, label, int(s), {e: points[e.index, s] for e in setups if (e.index, s) in points}
            ):
                found.append(growth)
    return found


def _families(setups: list[Setup]) -> list[tuple[dict[str, object], list[Setup]]]:
    """Setups that differ only in parameters that move κ. One that leaves κ alone, as a start does, splits a family."""
    inert, alike = set(), defaultdict(list)
    for setup in setups:
        alike[setup.process["name"], setup.process["kappa"]].append(setup)
    for (name, _), same in alike.items():
        inert |= {(name, setting) for setting in varying(setup.settings for setup in same)}
    families: dict[str, tuple[dict[str, object], list[Setup]]] = {}
    for setup in setups:
        held = {
            name: value
            for name, value in setup.settings.items()
            if not name.startswith("param.") or (setup.process["name"], name) in inert
        }
        families.setdefault(key(held), (held, []))[1].append(setup)
    return list(families.values())


def _growth(evidence: Evidence, label: str, s: int, points: dict[Setup, pd.DataFrame]) -> Growth | None:
    longest = {setup: rows[rows["n"] == rows["n"].max()] for setup, rows in points.items()}
    by_kappa = {e.kappa: (e, rows) for e, rows in longest.items() if long_enough(rows["n"].iloc[0], e.kappa)}
    kappa = np.array(sorted(by_kappa))
    if (slow := kappa >= SLOW).sum() < 2:
        return None
    setups, parts = zip(*(by_kappa[each] for each in kappa), strict=True)
    _, rate, paper = rate_exponents(setups[0].inputs, s)
    n = np.array([rows["n"].iloc[0] for rows in parts])
    rows = pd.concat([part.assign(kappa=each) for part, each in zip(parts, kappa, strict=True)])
    rates = evidence.rates
    fresh = [
        rates[(rates["setup"] == e.index) & (rates["s"] == s) & (rates["n"] == at)]
        for e, at in zip(setups, n, strict=True)
    ]
    if all(len(records) for records in fresh):
        averages = pool(fresh, independent=False)  # one seed gives every κ the same noise
    else:
        averages = LogAverages.of_paths(
            *(by_path(rows, "kappa", rows[f"distance_{end}"])[1] for end in ("lower", "upper"))
        )
    if not averages:
        return None
    scale, x = rate * np.log(n), -np.log1p(-kappa[slow])
    averages = averages.scaled(scale)
    ratios = by_path(rows, "kappa", rows["gap"] / rows["norm"].where(rows["norm"] > 0))[1]
    gaps = LogAverages.of_paths(ratios, ratios, geometric=True)
    constants = [Interval(*np.exp((e.value, *e.interval)).tolist()) for e in map(averages.level, range(len(kappa)))]
    bounds = np.array([part["distance_bound"].iloc[0] for part in parts]) * np.exp(scale)
    gap = gaps.scaled(scale).at(slow).slope(x) if gaps else None
    return Growth(label, paper, kappa, n, constants, bounds, averages.at(slow).slope(x), gap)
