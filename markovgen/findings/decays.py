"""How fast the future forgets: the start, for the marginal law, and the path's end, for the conditional one."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, exp_interval
from markovgen.findings.pool import PATH, Pool, by_path, risk_error
from markovgen.findings.setups import Setup
from markovgen.pages.parts import Badge, Interval
from markovgen.runs.checks.transient import CLEARANCE, TOLERANCE
from markovgen.runs.records import TRANSIENT_FLOOR, Case, Transient
from markovgen.statistics.estimates import LogAverages
from simulators.arrays import Floats

PATH_END = "the path's end"
FITTED_LAGS = 3  # the last ones that stand clear of the risks' own error


@dataclass(frozen=True)
class Decay:
    """One curve against time, as a share of its bound at time 0."""

    setup: Setup
    label: str
    start: str
    t: Floats
    size: Floats
    ratio: float | None  # the most that it reaches of its bound
    factor: Interval | None  # by which it shrinks in a step
    verdict: Badge

    @property
    def speed(self) -> float | None:
        """1 if it decays like κᵗ, and 4 if like κ to the power 4t."""
        if self.factor and self.factor.value > 0 and self.setup.kappa > 0:
            return float(np.log(self.factor.value) / np.log(self.setup.kappa))
        return None


def worst_of(verdicts: Collection[Badge]) -> Badge:
    return next(verdict for verdict in (DISAGREES, INCONCLUSIVE, AGREES) if verdict in verdicts)


def marginal_decays(pool: Pool) -> Iterator[Decay]:
    """W1 between the laws, which each run's `transient` check has measured and judged."""
    counted = set()
    for setup in pool.setups:
        document = next((run.document for run in setup.runs if run.document.transients), None)
        if document is None or setup.paths_key in counted:
            continue
        counted.add(setup.paths_key)
        cases = {case.label: case for check in document.checks if check.name == "transient" for case in check.cases}
        for curve in document.transients:
            on_size = cases.get(f"size from {curve.start}")
            on_decay = cases.get(f"decay from {curve.start}")
            yield _marginal_decay(setup, curve, on_size, on_decay)


def _marginal_decay(setup: Setup, curve: Transient, on_size: Case | None, on_decay: Case | None) -> Decay:
    t = np.array(curve.t, dtype=float)
    w1 = np.array(curve.w1, dtype=float)
    bound = np.array(curve.bound, dtype=float)
    clear = (w1 > np.maximum(TRANSIENT_FLOOR, curve.error or 0.0)) & (bound > 0)
    badges = {"pass": AGREES, "fail": DISAGREES}
    verdicts = [badges.get(case.verdict, INCONCLUSIVE) for case in (on_size, on_decay) if case]
    ratio = None
    if on_size and on_size.statistic is not None:
        ratio = float(on_size.statistic)
    factor = None
    if on_decay and on_decay.statistic is not None and on_decay.interval:
        factor = Interval(on_decay.statistic, *on_decay.interval)
    return Decay(
        setup=setup,
        label=setup.label,
        start=curve.start,
        t=t[clear],
        size=w1[clear] / bound[clear] * setup.kappa ** t[clear],
        ratio=ratio,
        factor=factor,
        verdict=worst_of(verdicts or [INCONCLUSIVE]),
    )


def risk_shifts(pool: Pool) -> pd.DataFrame:
    """Each row at a finite t, with its `lag` t − N, and the `shift` of its future risk from its `limit` at t = ∞."""
    network = ["setup", *PATH, "n", "s"]
    rows = pool.rows.dropna(subset=["future_risk", "norm", "transient_bound"])
    rows = rows.assign(error=risk_error(rows), lag=rows["t"] - rows["n"])
    limits = rows[rows["t"] == np.inf].drop_duplicates(network)[[*network, "future_risk", "error"]]
    limits = limits.rename(columns={"future_risk": "limit", "error": "limit_error"})
    rows = rows[(rows["t"] < np.inf) & (rows["norm"] > 0)].merge(limits, on=network)
    return rows.assign(shift=(rows["future_risk"] - rows["limit"]).abs(), error=rows["error"] + rows["limit_error"])


def conditional_decays(pool: Pool, shifts: pd.DataFrame) -> Iterator[Decay]:
    for (index, n, s), rows in shifts[shifts["future"] == "conditional"].groupby(["setup", "n", "s"]):
        label = pool.place(index, n if "n" in pool.varied else None, None, s, None)
        yield _conditional_decay(pool.setups[index], label, rows)


def _conditional_decay(setup: Setup, label: str, rows: pd.DataFrame) -> Decay:
    lags, sizes = by_path(rows, "lag", rows["shift"] / rows["norm"])
    _, errors = by_path(rows, "lag", rows["error"] / rows["norm"])
    means = np.nanmean(sizes, axis=0)
    bounds = rows.groupby("lag")["transient_bound"].first().to_numpy()
    clear = np.flatnonzero((means > CLEARANCE * np.nanmean(errors, axis=0)) & (bounds > 0))
    tail = clear[-FITTED_LAGS:]
    ratio, verdict = _against_the_bound(rows)
    return Decay(
        setup=setup,
        label=label,
        start=PATH_END,
        t=lags[clear],
        size=means[clear] / bounds[clear] * setup.kappa ** lags[clear],
        ratio=ratio,
        factor=_factor_per_step(lags[tail], sizes[:, tail]),
        verdict=verdict,
    )


def _against_the_bound(rows: pd.DataFrame) -> tuple[float | None, Badge]:
    """The largest ratio of a shift to its bound, among those that the risks' errors let us judge, and the verdict."""
    allowed = rows["norm"] * rows["transient_bound"]
    broken = (rows["shift"] - rows["error"] > (1 + TOLERANCE) * allowed).any()
    resolved = allowed > CLEARANCE * rows["error"]
    judged = resolved | (broken & (allowed > 0))
    ratio = float((rows["shift"] / allowed)[judged].max()) if judged.any() else None
    if broken:
        return ratio, DISAGREES
    if resolved.any() or not allowed.any():
        return ratio, AGREES
    return ratio, INCONCLUSIVE


def _factor_per_step(lags: Floats, sizes: Floats) -> Interval | None:
    if len(lags) < 2:
        return None
    averages = LogAverages.of_paths(sizes, sizes)
    return exp_interval(averages.slope(lags).upper) if averages else None
