"""The two checks on trained networks: `duality` and `gap`."""

import math
from collections import defaultdict
from collections.abc import Sequence

from markovgen.runs.checks.evidence import Evidence
from markovgen.runs.checks.verdicts import combine, scenario_label, share_case
from markovgen.runs.records import Case, Check, Row, Scenario

STANDARD_ERRORS = 6  # a Monte Carlo risk is this far off once in 1e9 rows
DOUBTFUL_ERRORS = 2  # within this many of its held-out bound, a risk does not count towards a pass
ROUNDING = 1e-12  # relative to the risks


def duality(evidence: Evidence) -> Check:
    return check_duality(evidence.rows)


def gap(evidence: Evidence) -> Check:
    return check_gap(evidence.rows, evidence.settings.delta)


def check_duality(rows: Sequence[Row]) -> Check:
    cases = []
    for scenario, members in _by_scenario(rows).items():
        bounded = [row for row in members if row.bound is not None]
        cases.append(_duality_case(scenario, bounded) if bounded else _no_bound(scenario))
    return combine("duality", "every gap is at most the loss's norm times the path's distance from the law", cases)


def check_gap(rows: Sequence[Row], delta: float) -> Check:
    """Each scenario has a case for the bound from the training risk, and one for the held-out bound."""
    scenarios = _by_scenario(rows)
    routes = 2 if any(row.held_out_bound is not None for row in rows) else 1
    tests = routes * len(scenarios)
    cases = []
    for scenario, members in scenarios.items():
        from_training = [row for row in members if row.bound is not None]
        held_out = [row for row in members if row.held_out_bound is not None]
        if from_training:
            cases.append(_training_case(scenario, from_training, delta, tests))
        if held_out:
            cases.append(_held_out_case(scenario, held_out, delta, tests))
        if not (from_training or held_out):
            cases.append(_no_bound(scenario))
    return combine("gap", f"each of a network's bounds is exceeded on at most a share {delta:g} of replicas", cases)


def _duality_case(scenario: Scenario, rows: list[Row]) -> Case:
    low, value, high = (max(_duality_ratio(row, side) for row in rows) for side in (-1, 0, 1))
    finding = f"the largest gap is {value:.2g} times its limit, which is the norm times the distance"
    return Case(scenario_label(scenario), "fail" if low > 1 else "pass", value, (low, high), 1.0, finding)


def _training_case(scenario: Scenario, rows: list[Row], delta: float, tests: int) -> Case:
    surely, possibly = (sum(_gap(row, side) > (row.bound or 0.0) for row in rows) for side in (-1, 1))
    reason = _mostly_vacuous([row.vacuous for row in rows], "the bound is above the loss's whole range")
    return share_case(scenario_label(scenario), surely, possibly, len(rows), delta, tests, "networks", reason)


def _held_out_case(scenario: Scenario, rows: list[Row], delta: float, tests: int) -> Case:
    surely = sum(_held_out_excess(row, -STANDARD_ERRORS) > 0 for row in rows)
    possibly = sum(_held_out_excess(row, DOUBTFUL_ERRORS) > 0 for row in rows)
    reason = _mostly_vacuous([row.held_out_vacuous for row in rows], "the held-out bound is the largest possible loss")
    label = f"{scenario_label(scenario)}, held-out bound"
    return share_case(label, surely, possibly, len(rows), delta, tests, "networks", reason)


def _mostly_vacuous(flags: list[bool | None], words: str) -> str | None:
    vacuous = sum(map(bool, flags))
    return f"{words} for {vacuous} of {len(flags)} networks" if 2 * vacuous >= len(flags) else None


def _held_out_excess(row: Row, errors: int) -> float:
    """Of the certified model's risk over its bound, with the risk moved by this many of its own errors."""
    assert row.held_out_bound is not None
    assert row.held_out_loss_max is not None
    assert row.held_out_future_risk is not None
    assert row.held_out_future_risk_error is not None
    risk = row.held_out_future_risk + errors * row.held_out_future_risk_error
    return min(risk, row.held_out_loss_max) - row.held_out_bound


def _gap(row: Row, side: int) -> float:
    """The gap, or with side ±1 the ends that the future risk's error leaves open."""
    assert row.gap is not None
    assert row.future_risk is not None
    assert row.future_risk_error is not None
    error = row.future_risk_error * (1 if row.future_risk_kind == "numerical" else STANDARD_ERRORS)
    return max(row.gap + side * (error + ROUNDING * row.future_risk), 0.0)


def _duality_ratio(row: Row, side: int) -> float:
    gap = _gap(row, side)
    most = (row.norm or 0.0) * (row.distance_upper or 0.0)
    if most:
        return gap / most
    return math.inf if gap else 0.0


def _by_scenario(rows: Sequence[Row]) -> dict[Scenario, list[Row]]:
    scenarios: dict[Scenario, list[Row]] = defaultdict(list)
    for row in rows:
        scenarios[row.scenario].append(row)
    return scenarios


def _no_bound(scenario: Scenario) -> Case:
    finding = "no network has a bound: all diverged, or none applies to this loss and process"
    return Case(scenario_label(scenario), "inconclusive", None, None, None, finding)
