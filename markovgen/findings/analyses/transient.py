"""How fast the future forgets: the start, for the marginal law, and the path's end, for the conditional one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from markovgen.findings import plots
from markovgen.findings.analyses.coverage import risk_error
from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, listing, part_of, span, table
from markovgen.findings.evidence import PATH, Evidence, Setup, by_path
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Interval, Panel, Value
from markovgen.runs.checks.networks import ROUNDING
from markovgen.runs.checks.transient import CLEARANCE, TOLERANCE
from markovgen.runs.records import TRANSIENT_FLOOR
from markovgen.statistics.estimates import LogAverages
from simulators.arrays import Floats

PREDICTED = (
    "The law at t is within a multiple of κᵗ of the stationary one. Given the whole path, the clock starts again at "
    "its end: the future risk is within the loss's norm times a multiple of κ to the power t − N of its limit."
)
CONDITIONAL, SHOWN_FOLDS = "the path's end", 16
VERDICTS = {"pass": AGREES, "fail": DISAGREES}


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
        known = self.factor and self.factor.value > 0 and self.setup.kappa > 0
        return float(np.log(self.factor.value) / np.log(self.setup.kappa)) if self.factor and known else None


def answer(evidence: Evidence) -> Answer | None:
    shifts = _shifts(evidence)
    decays = [*_marginal(evidence), *_conditional(evidence, shifts[shifts["future"] == "conditional"])]
    if not decays:
        return None
    tested = [each for each in decays if not each.setup.control] or decays
    starts = list(dict.fromkeys(each.start for each in decays))
    findings = [_finding(start, some) for start in starts if (some := [e for e in tested if e.start == start])]
    findings = [*_futures_compared(shifts), *findings]
    for verdict, words in ((DISAGREES, "Above its bound, or slower"), (INCONCLUSIVE, "Not resolved")):
        if names := [f"{each.label} from {each.start}" for each in decays if each.verdict == verdict]:
            findings.append(f"{words}: {listing(names)}.")
    verdicts = [each.verdict for each in tested]
    overall = next(verdict for verdict in (DISAGREES, INCONCLUSIVE, AGREES) if verdict in verdicts)
    way, counted = ("breaks", DISAGREES) if overall == DISAGREES else ("keeps to", AGREES)
    share = part_of(verdicts.count(counted), len(tested), "curve")
    conditional = sum(e.start == CONDITIONAL for e in tested)
    if len(tested) < len(decays):
        share += " outside the controls"
    if 0 < conditional < len(tested) == verdicts.count(counted):
        share += f": {len(tested) - conditional} marginal and {conditional} conditional"
    rows: list[list[Value]] = [[e.label, e.start, e.setup.kappa, e.factor, e.speed, e.ratio, e.verdict] for e in decays]
    caption = (
        "The factor a step is fitted on the tail, with a 95% interval. The speed is its logarithm over that of κ: at "
        "least 1 is predicted in the end. From the path's end the verdict rests on the largest ratio alone."
    )
    columns = "setup", "from", "κ", "factor a step", "speed", "largest ratio to the bound", "verdict"
    panels = [panel for start in starts for panel in _panel(start, [each for each in decays if each.start == start])]
    note = "Time is in units of the chain's memory, so every bound is the dotted line. A curve ends at its own error."
    blocks = [Figures(panels, note)] * bool(panels) + [table("transients", columns, rows, caption)]
    return Answer("The transient", PREDICTED, overall, f"The transient {way} its bound in {share}.", findings, blocks)


def _finding(start: str, decays: list[Decay]) -> str:
    what = "a network's future risk" if start == CONDITIONAL else "the law"
    speeds = [each.speed for each in decays if each.speed is not None]
    parts = (
        [f"{what} settles {span(speeds)} times as fast as κ says"] if speeds else [f"{what} settles too soon to fit"]
    )
    if rated := [(each.ratio, each.label) for each in decays if each.ratio is not None]:
        ratio, label = max(rated)
        typical = f"typically {number(float(np.median([each for each, _ in rated])))} and " * (len(rated) > 1)
        parts.append(f"reaches {typical}at most {number(ratio)} times its bound ({label})")
    return f"From {start}, {', and '.join(parts)}."


def _futures_compared(shifts: pd.DataFrame) -> list[str]:
    soonest = shifts[(shifts["lag"] == shifts["lag"].min()) & (shifts["limit"] > 0)]
    shares = (soonest["shift"] / soonest["limit"]).groupby(soonest["future"]).median()
    if len(shares) < 2:
        return []
    given, marginal = (
        f"{number(100 * shares[name])}%" if shares[name] > ROUNDING else "no more than rounding"
        for name in ("conditional", "marginal")
    )
    return [
        f"At t − N = {soonest['lag'].iloc[0]:.0f}, the conditional risk typically differs from its limit by {given}, "
        f"and the marginal risk by {marginal}."
    ]


def _marginal(evidence: Evidence) -> Iterator[Decay]:
    """W1 between the laws, which each run's `transient` check has measured and judged."""
    seen = set()
    for setup in evidence.setups:
        document = next((run.document for run in setup.runs if run.document.get("transients")), None)
        if document is None or setup.paths_key in seen:
            continue
        seen.add(setup.paths_key)
        cases = {c["label"]: c for check in document["checks"] if check["name"] == "transient" for c in check["cases"]}
        for curve in document["transients"]:
            size, decay = (cases.get(f"{kind} from {curve['start']}") for kind in ("size", "decay"))
            t, w1, bound = (np.array(curve[name], dtype=float) for name in ("t", "w1", "bound"))
            clear = (w1 > np.maximum(TRANSIENT_FLOOR, curve.get("error") or 0.0)) & (bound > 0)
            verdicts = [VERDICTS.get(case["verdict"], INCONCLUSIVE) for case in (size, decay) if case] or [INCONCLUSIVE]
            yield Decay(
                *(setup, setup.label, curve["start"], t[clear], w1[clear] / bound[clear] * setup.kappa ** t[clear]),
                ratio=float(size["statistic"]) if size and size["statistic"] is not None else None,
                factor=Interval(*map(float, (decay["statistic"], *decay["interval"]))) if decay else None,
                verdict=next(verdict for verdict in (DISAGREES, INCONCLUSIVE, AGREES) if verdict in verdicts),
            )


def _shifts(evidence: Evidence) -> pd.DataFrame:
    """Each row at a finite t, with how far its future risk is from the same network's at t = ∞."""
    rows = evidence.rows.dropna(subset=["future_risk", "norm", "transient_bound"])
    rows, network = rows.assign(error=risk_error(rows), lag=rows["t"] - rows["n"]), ["setup", *PATH, "n", "s"]
    limits = rows[rows["t"] == np.inf].drop_duplicates(network)[[*network, "future_risk", "error"]]
    limits = limits.rename(columns={"future_risk": "limit", "error": "limit_error"})
    rows = rows[(rows["t"] < np.inf) & (rows["norm"] > 0)].merge(limits, on=network)
    return rows.assign(shift=(rows["future_risk"] - rows["limit"]).abs(), error=rows["error"] + rows["limit_error"])


def _conditional(evidence: Evidence, shifts: pd.DataFrame) -> Iterator[Decay]:
    for (index, n, s), rows in shifts.groupby(["setup", "n", "s"]):
        setup, allowed = evidence.setups[index], rows["norm"] * rows["transient_bound"]
        broken = (rows["shift"] - rows["error"] > (1 + TOLERANCE) * allowed).any()
        resolved = allowed > CLEARANCE * rows["error"]
        (lags, sizes), (_, errors) = (by_path(rows, "lag", rows[name] / rows["norm"]) for name in ("shift", "error"))
        means, bounds = np.nanmean(sizes, axis=0), rows.groupby("lag")["transient_bound"].first().to_numpy()
        clear = np.flatnonzero((means > CLEARANCE * np.nanmean(errors, axis=0)) & (bounds > 0))
        tail, factor = clear[-3:], None
        if len(tail) > 1 and (averages := LogAverages.of_paths(sizes[:, tail], sizes[:, tail])):
            slope = averages.slope(lags[tail]).upper
            factor = Interval(*np.exp((slope.value, *slope.interval)).tolist())
        telling = resolved | (broken & (allowed > 0))
        yield Decay(
            setup,
            evidence.place(index, n if "n" in evidence.varied else None, None, s, None),
            CONDITIONAL,
            lags[clear],
            means[clear] / bounds[clear] * setup.kappa ** lags[clear],
            float((rows["shift"] / allowed)[telling].max()) if telling.any() else None,
            factor,
            DISAGREES if broken else AGREES if resolved.any() or not allowed.any() else INCONCLUSIVE,
        )


def _panel(start: str, decays: list[Decay]) -> list[Panel]:
    curves = []
    for each in (each for each in decays if each.setup.kappa > 0):
        folds = -np.log(each.setup.kappa) * each.t
        curves.append(
            plots.Line(each.label, folds[folds <= SHOWN_FOLDS], each.size[folds <= SHOWN_FOLDS], style=each.setup.index)
        )
    if not any(np.size(curve.x) for curve in curves):
        return []
    ends = np.array([0, SHOWN_FOLDS])
    if start == CONDITIONAL:
        words = "Conditional: from the path's end", "(t − N) log(1/κ)", "risk from its limit / bound at t = N"
    else:
        words = f"Marginal: from {start}", "t log(1/κ)", "W1 from the limit / bound at t = 0"
    return [
        plots.lines(
            f"transient from {start}".replace("'", ""),
            curves,
            *words,
            [plots.Guide("the bound", ends, np.exp(-ends))],
            "linear",
        )
    ]


ANALYSIS = Analysis(answer, "the transient check, or a conditional future at finite t beside t = inf")
