"""What a run's checks share: the test of a share, and the way from cases to one verdict."""

import math
from collections.abc import Sequence

from markovgen.runs.records import Case, Check, Scenario, Verdict
from markovgen.statistics.shares import share_interval, share_p_value

LEVEL = 1e-4  # a check fails a true claim no more often than this, over all its cases
SEVERITY: tuple[Verdict, ...] = ("vacuous", "pass", "inconclusive", "fail")


def scenario_label(scenario: Scenario) -> str:
    time = "∞" if scenario.t == math.inf else f"{scenario.t}"
    return f"N = {scenario.n}, t = {time}, s = {scenario.s}, {scenario.future}"


def combine(name: str, claim: str, cases: Sequence[Case]) -> Check:
    """The most severe case decides, and among equals the one nearest its limit."""

    def rank(case: Case) -> tuple[int, float]:
        margin = -math.inf if case.statistic is None or case.limit is None else case.statistic - case.limit
        return SEVERITY.index(case.verdict), margin

    worst = max(reversed(cases), key=rank)
    finding = f"{worst.finding} ({worst.label})" if len(cases) > 1 else worst.finding
    vacuous = sum(case.verdict == "vacuous" for case in cases)
    if 0 < vacuous < len(cases):
        finding += f"; vacuous in {vacuous} of {len(cases)} cases"
    return Check(name, worst.verdict, claim, worst.statistic, worst.interval, worst.limit, finding, tuple(cases))


def share_case(
    label: str, surely: int, possibly: int, trials: int, delta: float, cases: int, what: str, vacuous: str | None
) -> Case:
    """Test that a bound is exceeded on at most a share δ of trials.

    It is `surely` exceeded in some and `possibly` in more. The exact binomial test on the first count can fail the
    claim. The second must be within δ to pass it. `vacuous` is the reason, if the bound says nothing.
    """
    count = f"{surely}" if surely == possibly else f"{surely} to {possibly}"
    finding = f"the bound is exceeded by {count} of {trials} {what}"
    verdict: Verdict
    if share_p_value(surely, trials, delta) < LEVEL / cases:
        verdict = "fail"
    elif vacuous:
        verdict = "vacuous"
        finding = vacuous
    else:
        verdict = "pass" if possibly <= delta * trials else "inconclusive"
    share = (surely if verdict == "fail" else possibly) / trials
    return Case(label, verdict, share, share_interval(surely, possibly, trials), delta, finding)
