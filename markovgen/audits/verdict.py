"""Whether the range can be relied on, and why. docs/audit.md lists these rules."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from markovgen.audits.diagnosis import Diagnosis
from markovgen.audits.diagnostics.assumptions import AssumptionTest
from markovgen.audits.diagnostics.backtest import Backtest
from markovgen.audits.findings import finding
from markovgen.audits.records import BreakFacts, LossRange, SeasonFacts, TrendFacts, VarianceFacts, Verdict
from markovgen.audits.subject import Subject
from simulators.arrays import Floats

FEWEST_LOSSES, FEWEST_EFFECTIVE = 50, 20
FURTHEST = 10  # horizons up to this many times the held-out part were studied
WANDERING_KAPPA, WANDERING_P = 0.97, 0.05
UNDAMPED = 0.9999
BACKTEST_LEVEL = 0.01
SLIGHT_SHARE, SLIGHT_RATIO = 0.005, 1.1  # a change in the series below these is real, but may not matter
LARGEST_SHARE, TOP_PERCENT_SHARE = 0.25, 0.4  # of the total loss; squared normal errors give the top 1% about 0.08


@dataclass(frozen=True)
class Decision:
    name: Verdict
    reasons: list[str]
    cautions: list[str]  # found, but not what decided it


def decide(
    subject: Subject,
    transform: str,
    diagnosis: Diagnosis,
    losses: Floats,
    found: LossRange,
    backtests: Mapping[str, Backtest],
) -> Decision:
    against, doubts, cautions = list[str](), list[str](), list[str]()
    several = len(subject.names) > 1
    for name, column in zip(subject.names, diagnosis.columns, strict=True):
        it, memory = f"Column “{name}”" if several else "The series", column.memory
        advice = " Audit its changes, with --transform difference or log-return." * (transform == "none")
        if memory.unit_root_p >= WANDERING_P and memory.kappa.value >= WANDERING_KAPPA:
            against.append(f"{it} shows no sign of returning to a level: κ is about {memory.kappa.value:.3f}.{advice}")
        elif not memory.forgets:
            doubts.append(
                f"{it} forgets too slowly for its length: these data do not rule out that its level drifts without "
                f"bound (unit-root p = {memory.unit_root_p:.2g}, where 0.001 is asked)."
            )
        elif memory.kappa.value > UNDAMPED:
            doubts.append(f"{it} never forgets its past: it repeats itself, and κ is about {memory.kappa.value:.3f}.")
    for test in _failures(diagnosis.assumptions):
        words = finding(test, subject.reading.label, several)
        if isinstance(test.facts, SeasonFacts) and test.on == "losses" and found.horizon < test.facts.period:
            doubts.append(f"{words} The horizon is shorter, so the range is right only on average over that cycle.")
        elif test.name in ("seasonality", "order"):
            cautions += [words] * (test.on == "series" or test.name == "seasonality")
        elif test.name == "variance" and test.on == "losses":
            doubts.append(f"{words} The range may then be too narrow or too wide.")
        elif _slight(test):
            doubts.append(f"{words} That is slight, but it shows that the law is not quite fixed.")
        else:
            against.append(words)
    for name, tried in backtests.items():
        if tried.p < BACKTEST_LEVEL:
            against.append(
                f"Tried on the past with {name}, the range held only {tried.held} of {len(tried.trials)} times."
            )
    doubts += _too_little(diagnosis, losses, found)
    if against:
        return Decision("do not trust", against, doubts + cautions)
    if doubts:
        return Decision("cannot tell", doubts, cautions)
    return Decision("trust", list(_support(diagnosis, losses, found, backtests)), cautions)


def _failures(tests: list[AssumptionTest]) -> list[AssumptionTest]:
    """A trend looks like a break, and a break like a trend: of the two, keep the better fit."""
    failed = {(test.on, test.column, test.name): test for test in tests if test.verdict == "fail"}
    for on, column, name in list(failed):
        if name == "trend" and (on, column, "break") in failed:
            trend_fits_better = _share(failed[on, column, "trend"]) > _share(failed[on, column, "break"])
            del failed[on, column, "break" if trend_fits_better else "trend"]
    return list(failed.values())


def _slight(test: AssumptionTest) -> bool:
    if test.on == "losses" or test.name == "range":
        return False
    if isinstance(test.facts, VarianceFacts):
        return 1 / SLIGHT_RATIO < test.facts.ratio < SLIGHT_RATIO
    return _share(test) < SLIGHT_SHARE


def _share(test: AssumptionTest) -> float:
    assert isinstance(test.facts, TrendFacts | BreakFacts)
    return test.facts.share


def _too_little(diagnosis: Diagnosis, losses: Floats, found: LossRange) -> Iterator[str]:
    n = len(losses)
    if diagnosis.losses is None:
        yield (
            "The held-out losses do not vary, beyond rounding. Either the series has no noise, or the forecasts "
            "saw the values that they forecast."
        )
        return
    if n < FEWEST_LOSSES:
        yield f"Only {n} losses were held out. With fewer than {FEWEST_LOSSES}, the tests would miss most changes."
    elif found.effective_size < FEWEST_EFFECTIVE or diagnosis.losses.memory.unit_root_p >= WANDERING_P:
        size = min(found.effective_size, diagnosis.losses.memory.effective_size.value)
        yield f"The {n:,} held-out losses move so slowly that their effective number is only about {size:,.0f}."
    sizes = np.sort(np.abs(losses))[::-1]
    for count, limit in ((1, LARGEST_SHARE), (math.ceil(n / 100), TOP_PERCENT_SHARE)):
        if (share := sizes[:count].sum() / sizes.sum()) > limit:
            few = "One loss makes" if count == 1 else f"The {count:,} largest losses make"
            yield f"{few} up {share:.0%} of the held-out total, so rare events decide the mean, and few were seen."
            break
    if found.horizon > FURTHEST * n:
        yield f"The horizon is over {FURTHEST} times the {n:,} held-out losses: a drift too slow to see could matter."


def _support(
    diagnosis: Diagnosis, losses: Floats, found: LossRange, backtests: Mapping[str, Backtest]
) -> Iterator[str]:
    where = "the series or in the held-out losses" if diagnosis.columns else "the losses"
    yield f"No trend, break or change in variance was found in {where}."
    if diagnosis.kappa:
        kappa = diagnosis.kappa
        it = "Apart from its season, the" if any(each.season_removed for each in diagnosis.columns) else "The"
        yield f"{it} series forgets its past: κ is about {kappa.value:.2f} ({kappa.lower:.2f} to {kappa.upper:.2f})."
    spells = " Large ones come in spells, and the range allows for that." * (found.effective_size < len(losses) / 2)
    yield f"The {len(losses):,} held-out losses count as about {found.effective_size:,.0f} independent ones.{spells}"
    if trials := sum(len(each.trials) for each in backtests.values()):
        yield f"Tried on the past, the range held {sum(each.held for each in backtests.values())} of {trials} times."
