"""One scenario's measurement, with its interval and both bounds."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from markovgen.findings.answer import entry, exp_interval
from markovgen.findings.exponents import over_seeds
from markovgen.findings.words import has_noisy_gap, kinds
from markovgen.pages.parts import Interval
from markovgen.statistics.estimates import LogAverages, mean_of_paths
from simulators.arrays import Floats


@dataclass(frozen=True, kw_only=True)
class Point:
    n: int
    t: float
    future: str
    paths: int
    value: float
    interval: Interval | None  # None with too few paths
    our_bound: float | None = None
    kind: str | None = None  # of our bound
    vacuous: bool = False  # our bound, on at least half of the paths
    paper_form: float | None = None
    fitted: bool | None = None  # whether it entered the fit of an exponent in N. None for a point against t
    noisy: bool = False  # for a gap: on at least half of the paths, the future risk's error is not small beside it
    lower_end: float | None = None  # for a distance known only within a bracket, of which `value` is the upper end
    quantile: float | None = None  # for a distance: at 1 − δ, which is what our bound is for

    @property
    def measured(self) -> Interval | float:
        return self.interval or self.value


def gap_point(rows: pd.DataFrame, fitted: bool | None = None) -> Point:
    """Theorem 1 multiplies the paper's form by a bound on the loss's norm. Each network's own norm is the least."""
    return _over_networks(rows, rows["gap"], rows["bound"], rows["norm"] * rows["paper_form"], fitted)


def risk_point(rows: pd.DataFrame) -> Point:
    paper_form = rows["empirical_risk"] + rows["norm"] * rows["paper_form"]
    return _over_networks(rows, rows["future_risk"], rows["risk_bound"], paper_form, None)


def relative_risk_point(rows: pd.DataFrame) -> Point:
    """In units of each network's training risk, so that the interval is not that of how well networks train."""
    training = rows["empirical_risk"].where(rows["empirical_risk"] > 0)
    paper_form = 1 + rows["norm"] * rows["paper_form"] / training
    return _over_networks(rows, rows["future_risk"] / training, rows["risk_bound"] / training, paper_form, None)


def distance_point(n: int, rows: pd.DataFrame, fresh: pd.DataFrame, bounds: pd.DataFrame, fitted: bool) -> Point | None:
    """From `fresh`, the records of `Pool.rates`, if there are any, and otherwise from the training paths in `rows`.

    `bounds` are the records of `Pool.distances`. A length that only the `rate` check measured has none.
    """
    rows = rows.dropna(subset="distance_upper")
    if not fresh.empty:
        paths = int(fresh["paths"].sum())
        lower = np.average(fresh["mean_lower"], weights=fresh["paths"])
        upper = np.average(fresh["mean_upper"], weights=fresh["paths"])
        averages = over_seeds([fresh], independent=True)
    elif not rows.empty:
        paths = len(rows)
        lower = rows["distance_lower"].mean()
        upper = rows["distance_upper"].mean()
        averages = LogAverages.of_paths(rows[["distance_lower"]].to_numpy(), rows[["distance_upper"]].to_numpy())
    else:
        return None
    point = Point(
        n=n,
        t=math.inf,
        future="marginal",
        paths=paths,
        value=float(upper),
        interval=exp_interval(averages.level(0)) if averages else None,
        fitted=fitted,
        lower_end=None if math.isclose(lower, upper, rel_tol=1e-3) else float(lower),
    )
    return point if bounds.empty else _with_distance_bounds(point, bounds)


def _with_distance_bounds(point: Point, bounds: pd.DataFrame) -> Point:
    first = bounds.iloc[0]
    measured = bounds.dropna(subset="quantile")
    return replace(
        point,
        t=first["t"],
        future=first["future"],
        our_bound=entry(first["distance_bound"]),
        kind=first["bound_kind"],
        vacuous=bool(first["vacuous"]),
        paper_form=entry(first["paper_form"]),
        quantile=None if measured.empty else float(np.average(measured["quantile"], weights=measured["paths"])),
    )


def _over_networks(
    rows: pd.DataFrame, values: pd.Series, our_bounds: pd.Series, paper_forms: pd.Series, fitted: bool | None
) -> Point:
    """Means are geometric, as in the fit of the gap's exponent: one bad network would dominate a plain mean."""
    logs = _logs(values)
    log_mean = mean_of_paths(logs) if np.isfinite(logs).all() else None
    our_bound = _geometric_mean(our_bounds)
    return Point(
        n=int(rows["n"].iloc[0]),
        t=rows["t"].max(),
        future=rows["future"].iloc[0],
        paths=len(rows),
        value=_geometric_mean(values) or 0.0,
        interval=exp_interval(log_mean) if log_mean else None,
        our_bound=our_bound,
        kind=None if our_bound is None else kinds(rows["bound_kind"]),
        vacuous=bool(rows["vacuous"].eq(True).mean() >= 0.5),
        paper_form=_geometric_mean(paper_forms),
        fitted=fitted,
        noisy=bool(has_noisy_gap(rows).mean() >= 0.5),
    )


def _logs(values: pd.Series) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(values.dropna().to_numpy())


def _geometric_mean(values: pd.Series) -> float | None:
    """Of those that are known."""
    logs = _logs(values)
    if not len(logs):
        return None
    return math.inf if np.isposinf(logs).any() else math.exp(logs.mean())
