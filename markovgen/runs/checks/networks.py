"""The two checks on trained networks: `duality` and `gap`."""

import math
from collections import defaultdict
from collections.abc import Sequence

from markovgen.runs.checks.evidence import Evidence
from markovgen.runs.checks.verdicts import combine, scenario_label, share_case
from markovgen.runs.records import Case, Check, Row, Scenario

STANDARD_ERRORS = 6  # a Monte Carlo risk is this far off once in 1e9 rows
ROUNDING = 1e-12  # relative to the risks


def duality(evidence: Evidence) -> Check:
    return check_duality(evidence.rows)


def gap(evidence: Evidence) -> Check:
    return check_gap(evidence.rows, evidence.settings.delta)


def check_duality(rows: Sequence[Row]) -> Check:
    def case(label: str, rows: list[Row]) -> Case:
        low, value, high = (max(_duality_ratio(row, side) for row in rows) for side in (-1, 0, 1))
        finding = f"the largest gap is {value:.2g} times norm × distance"
        return Case(label, "fail" if low > 1 else "pass", value, (low, high), 1.0, finding)

    cases = [
        case(scenario_label(scenario), live) if live else _no_networks(scenario)
        for scenario, live in _by_scenario(rows).items()
    ]
    return combine("duality", "every gap is at most the loss's norm times the path's distance from the law", cases)


def check_gap(rows: Sequence[Row], delta: float) -> Check:
    scenarios = _by_scenario(rows)

    def case(label: str, rows: list[Row]) -> Case:
        surely, possibly = (sum(_gap(row, side) > (row.bound or 0.0) for row in rows) for side in (-1, 1))
        vacuous = sum(bool(row.vacuous) for row in rows)
        reason = f"the bound is above the loss's whole range for {vacuous} of {len(rows)} networks"
        mostly = 2 * vacuous >= len(rows)
        return share_case(
            label, surely, possibly, len(rows), delta, len(scenarios), "networks", reason if mostly else None
        )

    cases = [
        case(scenario_label(scenario), live) if live else _no_networks(scenario) for scenario, live in scenarios.items()
    ]
    return combine("gap", f"a network's gap exceeds its bound on at most a share {delta:g} of replicas", cases)


def _gap(row: Row, side: int) -> float:
    """The gap, or with side ±1 the ends that the future risk's error leaves open."""
    assert row.gap is not None
    assert row.future_risk is not None
    assert row.future_risk_error is not None
    error = row.future_risk_error * (1 if row.future_risk_kind == "numerical" else STANDARD_ERRORS)
    return max(row.gap + side * (error + ROUNDING * row.future_risk), 0.0)


def _duality_ratio(row: Row, side: int) -> float:
    gap, most = _gap(row, side), (row.norm or 0.0) * (row.distance_upper or 0.0)
    return gap / most if most else (math.inf if gap else 0.0)


def _by_scenario(rows: Sequence[Row]) -> dict[Scenario, list[Row]]:
    scenarios: dict[Scenario, list[Row]] = defaultdict(list)
    for row in rows:
        scenarios[row.scenario] += [] if row.bound is None else [row]
    return scenarios


def _no_networks(scenario: Scenario) -> Case:
    return Case(
        scenario_label(scenario),
        "inconclusive",
        None,
        None,
        None,
        "no network has a bound: all diverged, or the loss is not continuous",
    )
