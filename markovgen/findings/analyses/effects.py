"""What changing one setting of the network does to the class bound, the network's own norm and the real gap."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from markovgen.findings import plots
from markovgen.findings.answer import (
    AGREES,
    DISAGREES,
    LOOSE,
    Analysis,
    Answer,
    entry,
    interval,
    kinds,
    listing,
    part_of,
    span,
    table,
)
from markovgen.findings.evidence import PATH, WHERE, Evidence, about_the_paths, describe, key, spell, varying
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Interval, Part, Value
from markovgen.statistics.estimates import Estimate, mean_of_paths
from markovgen.statistics.shares import FAMILY_LEVEL, rejected

PREDICTED = (
    "The gap is at most the network's own norm times the distance bound, and that norm is at most its class's: that "
    "of all networks with no larger weights. The class bound grows with depth, heads and window, and with the "
    "activation's derivatives. The theory does not say that the gap follows it."
)
MEASURES = {
    "log10_class_bound": "class bound",
    "norm": "norm",
    "bound": "bound",
    "gap": "gap",
    "empirical_risk": "training risk",
}
FAR = 2  # orders of magnitude, past which a bound is not sharp


@dataclass(frozen=True)
class Effect:
    label: str
    changes: dict[str, Estimate]  # of log10 of each measure


def answer(evidence: Evidence) -> Answer | None:
    rows = evidence.rows.dropna(subset="gap")
    with np.errstate(divide="ignore"):
        logs = rows[list(MEASURES)].apply(
            lambda column: column if column.name.startswith("log10") else np.log10(column)
        )
    logs = logs.where(np.isfinite(logs)).join(rows[["setup", *PATH, *WHERE]])
    if rows.empty or not (effects := _effects(evidence, logs)):
        return None
    findings, moved = [], {}
    for measure, name in MEASURES.items():
        found = {each.label: each.changes[measure] for each in effects if measure in each.changes}
        if not found:
            continue
        real = rejected([min(1.0, 2 * min(e.p_above(0), e.p_below(0))) for e in found.values()])
        moved[measure] = {label: e.value for (label, e), sure in zip(found.items(), real, strict=True) if sure}
        largest = sorted(moved[measure].items(), key=lambda item: -abs(item[1]))
        if measure != "bound":
            named = listing(f"{label} ({_factor(value)})" for label, value in largest)
            findings.append(
                f"The {name} clearly moves with {part_of(len(largest), len(found), 'change')}"
                + f": {named}" * bool(named)
                + "."
            )
    verdict, about_the_class = _class_bound(logs)
    findings = [*_tracking(effects, moved), *about_the_class, *findings]
    if "norm" in moved:
        findings.append(f"The networks' own norms are {kinds(rows['norm_kind'])}.")
    medians = rows.groupby(["setup", *WHERE])[list(MEASURES)].median()
    levels: list[list[Value]] = [[evidence.place(*where), *map(entry, cell)] for where, cell in medians.iterrows()]
    changes: list[list[Value]] = [[e.label, *(interval(e.changes.get(name)) for name in MEASURES)] for e in effects]
    panels = [
        plots.forest(f"effect-on-{MEASURES[name]}", marks, f"On the {MEASURES[name]}", "change in log10", "no change")
        for name in ("log10_class_bound", "norm", "gap", "empirical_risk")
        if (marks := [_mark(each.label, each.changes[name]) for each in effects if name in each.changes])
    ]
    caption = (
        "The mean change in log10, between networks that differ in one setting and share a path, with 95% intervals "
        f"over paths. A clear move is one at level {FAMILY_LEVEL}, after Holm's correction within its column."
    )
    blocks: list[Part] = [
        Figures(panels, "Each panel has its own scale. Training is not tuned anew for each setting."),
        table("effects", ("change", *MEASURES.values()), changes, caption),
        table(
            "levels",
            ("cell", "log10 class bound", *list(MEASURES.values())[1:]),
            levels,
            "Medians over each cell's networks.",
        ),
    ]
    return Answer("The network's settings", PREDICTED, verdict, _headline(moved), findings, blocks)


def _headline(moved: dict[str, dict[str, float]]) -> str:
    """Only clear moves count, since the largest of many noisy ones would overstate."""
    told = [measure for measure in ("log10_class_bound", "norm", "gap") if measure in moved]
    reach = {MEASURES[measure]: max(map(abs, moved[measure].values()), default=None) for measure in told}
    parts = [f"the {name} by up to {_factor(size, 'a factor of')}" for name, size in reach.items() if size]
    still = " or ".join(f"the {name}" for name, size in reach.items() if not size)
    if not parts:
        return f"No one change of setting clearly moves {still}."
    return f"One change of setting moves {listing(parts)}." + f" None clearly moves {still}." * bool(still)


def _tracking(effects: list[Effect], moved: dict[str, dict[str, float]]) -> list[str]:
    """How well the change in each bound foretells the change in the gap."""
    misses, wrong = [], []
    for measure, name in (("bound", "the network's own bound"), ("log10_class_bound", "the class bound")):
        if apart := [abs(e.changes[measure].value - e.changes["gap"].value) for e in effects if measure in e.changes]:
            misses.append(f"{name} is typically off by {_factor(float(np.median(apart)), 'a factor of')}")
            if opposite := [label for label, value in moved[measure].items() if value * moved["gap"].get(label, 0) < 0]:
                wrong.append(f" {name.capitalize()} clearly moves against the gap for {listing(opposite)}.")
    return [f"As a guide to the change in the gap, {', and '.join(misses)}." + "".join(wrong)] if misses else []


def _class_bound(logs: pd.DataFrame) -> tuple[Badge, list[str]]:
    above = (logs["log10_class_bound"] - logs["gap"]).groupby(logs["setup"]).median().dropna()
    if above.empty:
        return Badge("no class bound"), []
    finding = f"The class bound is {span(above)} orders of magnitude above the typical gap."
    if (above < 0).any():
        return DISAGREES, [finding, "A negative figure puts the class bound below the gap."]
    return LOOSE if above.median() > FAR else AGREES, [finding]


def _effects(evidence: Evidence, logs: pd.DataFrame) -> list[Effect]:
    """Each value of a setting against its commonest, over all pairs of setups that differ in nothing else."""
    names = [
        name for name in varying(e.settings for e in evidence.setups) if name == "window" or not about_the_paths(name)
    ]
    by_setup = {index: part.set_index([*PATH, *WHERE])[list(MEASURES)] for index, part in logs.groupby("setup")}
    effects = []
    for name in names:
        values: dict[str, Any] = {}
        others: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
        for setup in (setup for setup in evidence.setups if setup.index in by_setup):
            values[level := key(setup.settings.get(name))] = setup.settings.get(name)
            others[key({**setup.settings, name: None})][level] = by_setup[setup.index]
        base = Counter(level for group in others.values() for level in group).most_common(1)[0][0]
        for level, value in values.items():
            pairs = [
                group[level] - group[base]
                for group in others.values()
                if level != base and {level, base} <= group.keys()
            ]
            if not pairs:
                continue
            per_path = pd.concat(pairs).groupby(PATH).mean()
            changes = {m: found for m in MEASURES if (found := mean_of_paths(per_path[m].dropna().to_numpy()))}
            if "gap" in changes:
                effects.append(
                    Effect(f"{describe({name: values[base]}).replace(' =', '', 1)} → {spell(value)}", changes)
                )
    return effects


def _mark(label: str, change: Estimate) -> plots.Mark:
    return plots.Mark(label, Interval(change.value, *change.interval), 0.0)


def _factor(log10: float, words: str = "×") -> str:
    if abs(log10) >= 3:
        return f"{number(abs(log10))} orders of magnitude" + " down" * (log10 < 0)
    return f"{words} {number(10**log10)}"


ANALYSIS = Analysis(answer, "two setups that differ in one setting of the network, with four paths in common")
