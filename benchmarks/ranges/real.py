"""The audit's range and verdict on real series, at many origins."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from benchmarks.ranges.origins import LossesAround, Outcome, losses_around, outcomes
from benchmarks.ranges.real_series import Part, series_of
from simulators.arrays import Floats

ORIGINS = 12
FEWEST_ROWS = 200
SHORT = 400  # rows
RESAMPLES = 2000
VERDICTS = ("trust", "cannot tell", "do not trust")
HORIZONS = {1: "H = n", 1 / 4: "H = n/4", 1 / 16: "H = n/16", 3: "H = 3n"}
MAIN = "main"  # the linear model and the squared error
MAIN_SHARES = [1, 1 / 4]  # its horizons, over n


@dataclass(frozen=True)
class Case:
    group: str
    series: str
    outcome: Outcome


def study_part(part: Part, transformers: bool) -> dict[str, Any]:
    cases: dict[str, list[Case]] = defaultdict(list)
    for group, series in series_of(part):
        for variant, outcome in _audits(series.values(), transformers):
            cases[variant].append(Case(group, series.name, outcome))
    by_series = defaultdict(list)
    for case in cases[MAIN]:
        by_series[case.series].append(case)
    return {
        "variants": {variant: figures([case.outcome for case in own]) for variant, own in cases.items()},
        "intervals": _intervals(cases[MAIN]),
        "series": {
            name: {"group": own[0].group, **figures([case.outcome for case in own])} for name, own in by_series.items()
        },
    }


def figures(audits: list[Outcome]) -> dict[str, Any]:
    held, stationary_held = np.mean([each.held for each in audits], axis=0).tolist()
    score, stationary_score = np.mean([each.scores for each in audits], axis=0).tolist()
    summary = {
        "audits": len(audits),
        "held": held,
        "stationary held": stationary_held,
        "score ratio": score / stationary_score,
        "above": float(np.mean([each.above for each in audits])),
        "held at 80%": float(np.mean([each.held_at_lower_level for each in audits])),
    }
    for verdict in VERDICTS:
        own = [each for each in audits if each.verdict == verdict]
        summary[verdict] = len(own) / len(audits)
        summary[f"off under {verdict}"] = float(np.mean([each.off for each in own])) if own else None
        summary[f"held under {verdict}"] = float(np.mean([each.held[0] for each in own])) if own else None
        summary[f"spread under {verdict}"] = float(np.median([each.spread for each in own])) if own else None
    return summary


def _audits(values: Floats, transformers: bool) -> list[tuple[str, Outcome]]:
    """The last origin leaves room for a horizon as long as the held-out part."""
    origins = np.linspace(max(FEWEST_ROWS, 0.35 * len(values)), len(values) / 1.3 - 1, ORIGINS).astype(int).tolist()
    audits = []

    def add(variant: str, losses: LossesAround) -> None:
        audits.extend((variant, outcome) for _, outcome in outcomes(losses, MAIN_SHARES))

    for origin in origins:
        losses = losses_around(values, origin, "linear", "squared")
        for share, outcome in outcomes(losses, list(HORIZONS)):
            if share in MAIN_SHARES:
                audits.append((MAIN, outcome))
            audits.append((HORIZONS[share], outcome))
        add("no training losses, as in compare", replace(losses, training=None))
        add("absolute error", losses_around(values, origin, "linear", "absolute"))
        add("persistence", losses_around(values, origin, "persistence", "squared"))
        if origin >= SHORT:
            add(f"the last {SHORT} rows only", losses_around(values[origin - SHORT :], SHORT, "linear", "squared"))
    if transformers:
        for origin in (origins[0], origins[-1]):
            add("transformer", losses_around(values, origin, "transformer", "squared"))
    return audits


def _intervals(cases: list[Case]) -> dict[str, list[float]]:
    """90% intervals, from resampling whole groups: the audits of one group are far from independent."""
    groups = defaultdict(list)
    for case in cases:
        groups[case.group].append(case.outcome)
    members = list(groups.values())
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    resampled = [figures([outcome for at in draw for outcome in members[at]]) for draw in draws]
    keys = ("held", "score ratio", "trust", "off under trust", "off under do not trust")
    return {
        key: np.quantile([each[key] for each in resampled if each[key] is not None], [0.05, 0.95]).tolist()
        for key in keys
    }
