"""How a setup's distance and gap fall with N: what the analyses of rates, phases and dependence rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from markovgen.findings.answer import INCONCLUSIVE, interval
from markovgen.findings.evidence import Evidence, Setup, by_path
from markovgen.findings.plots import Mark
from markovgen.pages.parts import Badge, Interval, Value, shown
from markovgen.runs.checks.paths import ALLOWANCE, NEGLIGIBLE, long_enough, predicted_exponent
from markovgen.statistics.estimates import Fit, LogAverages
from markovgen.statistics.shares import rejected
from simulators.arrays import Floats

AS_PREDICTED, FASTER, SLOWER = Badge("as predicted", "good"), Badge("faster", "good"), Badge("slower", "bad")
EXACT = 0.005  # a bracket that moves an exponent by less than this is not worth showing


@dataclass(frozen=True)
class Exponent:
    setup: Setup
    s: int
    label: str
    n: Floats
    averages: LogAverages
    fit: Fit
    predicted: float
    verdict: Badge = INCONCLUSIVE

    @property
    def bracketed(self) -> bool:
        return not (self.fit.least and self.fit.greatest) or self.fit.greatest.value - self.fit.least.value > EXACT

    @property
    def measured(self) -> Interval:
        return Interval(self.fit.upper.value, *self.fit.upper.interval)

    def mark(self) -> Mark:
        return Mark(self.label, self.measured, self.predicted, self.fit.allowed if self.bracketed else None)

    def entries(self) -> list[Value]:
        """For COLUMNS."""
        allowed = " to ".join(map(shown, self.fit.allowed)) if self.bracketed else None
        lengths = f"{self.n[0]:.0f} to {self.n[-1]:.0f}"
        return [
            self.label,
            lengths,
            self.averages.paths,
            self.predicted,
            interval(self.fit.upper),
            allowed,
            self.verdict,
        ]


COLUMNS = ("setup", "N", "paths", "predicted", "fitted", "the bracket allows", "verdict")


def distance_exponents(evidence: Evidence) -> list[Exponent]:
    """One for each s and each set of paths. The checks' own paths serve where a run has them, since they are many."""
    fresh = dict(list(evidence.rates.groupby(["setup", "s"])))
    found: dict[tuple[str, float], Exponent] = {}
    for (index, s), rows in evidence.stationary.groupby(["setup", "s"]):
        setup = evidence.setups[index]
        if (setup.paths_key, s) in found:
            continue
        own = fresh_means(fresh[index, s], setup.kappa) if (index, s) in fresh else None
        if (means := own or path_means(rows, setup.kappa, "distance_lower", "distance_upper")) and (
            np.exp(means[1].upper).min() > NEGLIGIBLE
        ):
            found[setup.paths_key, s] = _exponent(evidence, setup, int(s), *means)
    return _judged(list(found.values()))


def gap_exponents(evidence: Evidence, *, over_norm: bool) -> list[Exponent]:
    """Of the gap, or of gap / norm, which the theory bounds. Both have heavy tails, so the mean is geometric."""
    found = []
    for (index, s), rows in evidence.stationary.groupby(["setup", "s"]):
        setup, norm = evidence.setups[index], rows["norm"].where(np.isfinite(rows["norm"]) & (rows["norm"] > 0))
        rows = rows.assign(fitted=rows["gap"] / norm if over_norm else rows["gap"])
        if means := path_means(rows, setup.kappa, "fitted", "fitted", geometric=True):
            found.append(_exponent(evidence, setup, int(s), *means))
    return _judged(found)


def path_means(
    rows: pd.DataFrame, kappa: float, lower: str, upper: str, *, geometric: bool = False
) -> tuple[Floats, LogAverages] | None:
    """At each N in the asymptotic range, if there are two. A shorter path is the start of a longer one."""
    rows = rows[long_enough(rows["n"], kappa) & rows[upper].notna()]
    if rows["n"].nunique() < 2:
        return None
    (n, low), (_, high) = (by_path(rows, "n", rows[end]) for end in (lower, upper))
    averages = LogAverages.of_paths(low, high, geometric=geometric)
    return (n, averages) if averages else None


def fresh_means(rates: pd.DataFrame, kappa: float) -> tuple[Floats, LogAverages] | None:
    rates = rates[long_enough(rates["n"], kappa)]
    if rates["n"].nunique() < 2:
        return None
    n, parts = zip(*rates.groupby("n"), strict=True)
    averages = pool(parts, independent=True)
    return (np.array(n), averages) if averages else None


def pool(levels: Sequence[pd.DataFrame], *, independent: bool) -> LogAverages | None:
    """Each level is the records of `Evidence.rates` for one quantity, one from each seed."""

    def pooled(records: pd.DataFrame, end: str) -> tuple[float, float]:
        paths, means, deviations = records[["paths", f"mean_{end}", f"deviation_{end}"]].to_numpy().T
        mean = np.average(means, weights=paths)
        squares = (paths - 1) @ np.nan_to_num(deviations) ** 2 + paths @ (means - mean) ** 2
        return mean, np.sqrt(squares / max(paths.sum() - 1, 1))

    ends = np.array([[pooled(records, end) for records in levels] for end in ("lower", "upper")])
    paths = np.array([records["paths"].sum() for records in levels])
    return LogAverages.of_summaries(ends[..., 0], ends[..., 1], paths, independent=independent)


def _exponent(evidence: Evidence, setup: Setup, s: int, n: Floats, averages: LogAverages) -> Exponent:
    label = setup.label + f", s = {s}" * ("s" in evidence.varied)
    predicted = predicted_exponent(n, setup.kappa, setup.inputs, s)
    return Exponent(setup, s, label, n, averages, averages.slope(np.log(n)), predicted)


def _judged(found: list[Exponent]) -> list[Exponent]:
    """Slower or faster only if every value in the bracket is, by more than the allowance, after Holm's correction."""
    slower = rejected([e.fit.least.p_above(e.predicted + ALLOWANCE) if e.fit.least else 1.0 for e in found])
    faster = rejected([e.fit.greatest.p_below(e.predicted - ALLOWANCE) if e.fit.greatest else 1.0 for e in found])

    def verdict(each: Exponent, slow: bool, fast: bool) -> Badge:
        if slow:
            return INCONCLUSIVE if _may_have_a_rare_state(each.setup) else SLOWER
        return FASTER if fast else AS_PREDICTED if each.measured.high <= each.predicted + ALLOWANCE else INCONCLUSIVE

    return [replace(each, verdict=verdict(each, *ways)) for each, *ways in zip(found, slower, faster, strict=True)]


def _may_have_a_rare_state(setup: Setup) -> bool:
    """A finite chain's distance is flat until its rarest state is visited. Only the run's own check knows that mass."""
    checks = (check for run in setup.runs for check in run.document["checks"])
    failed = any(check["name"] == "rate" and check["verdict"] == "fail" for check in checks)
    return setup.process["name"] == "finite" and not failed
