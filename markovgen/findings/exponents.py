"""How a setup's distance and gap fall with N: what the analyses of rates, phases and dependence rest on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from markovgen.findings.answer import INCONCLUSIVE, interval, table
from markovgen.findings.plots import Mark
from markovgen.findings.pool import Pool, by_path, groups
from markovgen.findings.setups import Setup
from markovgen.pages.parts import Badge, Interval, Table, Value, shown
from markovgen.runs.checks.paths import ALLOWANCE, NEGLIGIBLE, long_enough, predicted_exponent
from markovgen.statistics.estimates import Fit, LogAverages
from markovgen.statistics.shares import rejected
from simulators.arrays import Floats

AS_PREDICTED = Badge("as predicted", "good")
FASTER = Badge("faster", "good")
SLOWER = Badge("slower", "bad")
EXACT = 0.005  # a bracket that moves an exponent by less than this is not worth showing


@dataclass(frozen=True)
class Exponent:
    """The slope of an average's logarithm against log N."""

    setup: Setup
    s: int
    label: str
    n: Floats  # the lengths that were fitted
    averages: LogAverages
    fit: Fit
    predicted: float
    verdict: Badge = INCONCLUSIVE

    @property
    def bracketed(self) -> bool:
        if self.fit.least is None or self.fit.greatest is None:
            return True
        return self.fit.greatest.value - self.fit.least.value > EXACT

    @property
    def measured(self) -> Interval:
        return interval(self.fit.upper)

    @property
    def lengths(self) -> str:
        return f"{self.n[0]:.0f} to {self.n[-1]:.0f}"

    def mark(self) -> Mark:
        return Mark(self.label, self.measured, self.predicted, self.fit.allowed if self.bracketed else None)


def exponent_table(name: str, exponents: Sequence[Exponent], caption: str) -> Table:
    rows: list[list[Value]] = []
    for each in exponents:
        allowed = " to ".join(map(shown, each.fit.allowed)) if each.bracketed else None
        rows.append(
            [each.label, each.lengths, each.averages.paths, each.predicted, each.measured, allowed, each.verdict]
        )
    return table(name, ("setup", "N", "paths", "predicted", "fitted", "the bracket allows", "verdict"), rows, caption)


def distance_exponents(pool: Pool) -> list[Exponent]:
    """One for each s and each set of paths. The checks' own paths serve where a run has them, since they are many."""
    fresh = groups(pool.rates, ["setup", "s"])
    exponents: dict[tuple[str, float], Exponent] = {}
    for (index, s), rows in pool.stationary.groupby(["setup", "s"]):
        setup = pool.setups[index]
        if (setup.paths_key, s) in exponents:
            continue
        means = _fresh_means(fresh[index, s], setup.kappa) if (index, s) in fresh else None
        if means is None:
            means = _path_means(rows, setup.kappa, "distance_lower", "distance_upper")
        if means is None:
            continue
        n, averages = means
        if np.exp(averages.upper).min() > NEGLIGIBLE:
            exponents[setup.paths_key, s] = _exponent(pool, setup, int(s), n, averages)
    return _judged(list(exponents.values()))


def gap_exponents(pool: Pool, *, over_norm: bool) -> list[Exponent]:
    """Of the gap, or of gap / norm, which the theory bounds. Both have heavy tails, so the mean is geometric."""
    exponents = []
    for (index, s), rows in pool.stationary.groupby(["setup", "s"]):
        setup = pool.setups[index]
        values = rows["gap"]
        if over_norm:
            values = values / rows["norm"].where(np.isfinite(rows["norm"]) & (rows["norm"] > 0))
        means = _path_means(rows.assign(fitted=values), setup.kappa, "fitted", "fitted", geometric=True)
        if means:
            exponents.append(_exponent(pool, setup, int(s), *means))
    return _judged(exponents)


def over_seeds(levels: Sequence[pd.DataFrame], *, independent: bool) -> LogAverages | None:
    """Each level is the records of `Pool.rates` for one quantity, one from each seed."""

    def mean_and_deviation(records: pd.DataFrame, end: str) -> tuple[float, float]:
        paths, means, deviations = records[["paths", f"mean_{end}", f"deviation_{end}"]].to_numpy().T
        mean = np.average(means, weights=paths)
        within_seeds = (paths - 1) @ np.nan_to_num(deviations) ** 2
        between_seeds = paths @ (means - mean) ** 2
        return mean, np.sqrt((within_seeds + between_seeds) / max(paths.sum() - 1, 1))

    ends = np.array([[mean_and_deviation(records, end) for records in levels] for end in ("lower", "upper")])
    paths = np.array([records["paths"].sum() for records in levels])
    return LogAverages.of_summaries(ends[..., 0], ends[..., 1], paths, independent=independent)


def surely_above(fits: Sequence[Fit], limits: Sequence[float]) -> list[bool]:
    """Whether even the least slope inside each bracket is above its limit, after Holm's correction."""
    return rejected([fit.least.p_above(limit) if fit.least else 1.0 for fit, limit in zip(fits, limits, strict=True)])


def surely_below(fits: Sequence[Fit], limits: Sequence[float]) -> list[bool]:
    pairs = zip(fits, limits, strict=True)
    return rejected([fit.greatest.p_below(limit) if fit.greatest else 1.0 for fit, limit in pairs])


def _path_means(
    rows: pd.DataFrame, kappa: float, lower: str, upper: str, *, geometric: bool = False
) -> tuple[Floats, LogAverages] | None:
    """At each N in the asymptotic range, if there are two. A shorter path is the start of a longer one."""
    rows = rows[long_enough(rows["n"], kappa) & rows[upper].notna()]
    if rows["n"].nunique() < 2:
        return None
    n, low = by_path(rows, "n", rows[lower])
    _, high = by_path(rows, "n", rows[upper])
    averages = LogAverages.of_paths(low, high, geometric=geometric)
    return (n, averages) if averages else None


def _fresh_means(rates: pd.DataFrame, kappa: float) -> tuple[Floats, LogAverages] | None:
    by_length = groups(rates[long_enough(rates["n"], kappa)], "n")
    if len(by_length) < 2:
        return None
    averages = over_seeds(list(by_length.values()), independent=True)
    return (np.array(list(by_length)), averages) if averages else None


def _exponent(pool: Pool, setup: Setup, s: int, n: Floats, averages: LogAverages) -> Exponent:
    predicted = predicted_exponent(n, setup.kappa, setup.inputs, s)
    return Exponent(setup, s, pool.with_order(setup, s), n, averages, averages.slope(np.log(n)), predicted)


def _judged(exponents: list[Exponent]) -> list[Exponent]:
    """Slower or faster only if every value in the bracket is, by more than the allowance."""
    fits = [each.fit for each in exponents]
    slower = surely_above(fits, [each.predicted + ALLOWANCE for each in exponents])
    faster = surely_below(fits, [each.predicted - ALLOWANCE for each in exponents])
    return [
        replace(each, verdict=_verdict(each, is_slower, is_faster))
        for each, is_slower, is_faster in zip(exponents, slower, faster, strict=True)
    ]


def _verdict(exponent: Exponent, is_slower: bool, is_faster: bool) -> Badge:
    if is_slower:
        return INCONCLUSIVE if _may_have_a_rare_state(exponent.setup) else SLOWER
    if is_faster:
        return FASTER
    return AS_PREDICTED if exponent.measured.high <= exponent.predicted + ALLOWANCE else INCONCLUSIVE


def _may_have_a_rare_state(setup: Setup) -> bool:
    """A finite chain's distance is flat until its rarest state is visited. Only the run's own check knows that mass."""
    checks = (check for run in setup.runs for check in run.document.checks)
    failed = any(check.name == "rate" and check.verdict == "fail" for check in checks)
    return setup.process.name == "finite" and not failed
