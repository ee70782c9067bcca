"""The phrases that all analyses use."""

from collections.abc import Iterable

import pandas as pd

from markovgen.common.text import count, joined
from markovgen.pages.numbers import number
from markovgen.runs.page.summary import NOISY_SHARE

MOST_NAMED = 4


def part_of(some: int, whole: int, noun: str) -> str:
    """As in "all 8 fits" or "3 of 8 fits"."""
    if whole == 1:
        return f"the only {noun}" if some else f"no {noun}"
    if some == whole:
        return f"both {noun}s" if whole == 2 else f"all {count(whole, noun)}"
    return f"{none_or(some)} of {count(whole, noun)}"


def none_or(amount: int) -> str:
    return f"{amount:,}" if amount else "none"


def listing(names: Iterable[str], last: str = "and") -> str:
    """Without repeats, and cut short if there are many. Semicolons keep apart names that hold commas."""
    names = list(dict.fromkeys(names))
    if len(names) > MOST_NAMED + 1:
        names = [*names[:MOST_NAMED], f"{len(names) - MOST_NAMED:,} more"]
    if len(names) > 1 and any("," in name for name in names):
        return f"{'; '.join(names[:-1])}; {last} {names[-1]}"
    return joined(names, last)


def naming(statement: str, names: Iterable[str]) -> str:
    """The statement as a sentence, which ends with the names if there are any."""
    listed = listing(names)
    return f"{statement}: {listed}." if listed else f"{statement}."


def span(values: Iterable[float]) -> str:
    """As in "0.500 to 2.00", or one number if the ends agree."""
    ordered = sorted(values)
    return from_to(in_prose(ordered[0]), in_prose(ordered[-1]))


def in_prose(value: float) -> str:
    """To three digits, with thousands written out: "5,100" and not "5.10e+03"."""
    if 999.5 <= abs(value) < 1e6:
        return f"{float(f'{value:.3g}'):,.0f}"
    return number(value)


def from_to(low: str, high: str) -> str:
    return low if low == high else f"{low} to {high}"


def kinds(values: Iterable[object]) -> str:
    """As in "certified or numerical"."""
    return " or ".join(sorted({value for value in values if isinstance(value, str)})) or "unlabelled"


def capital(sentence: str) -> str:
    return sentence[:1].upper() + sentence[1:]


def has_noisy_gap(rows: pd.DataFrame) -> pd.Series:
    """For each row, whether the future risk's own error is not small beside the gap."""
    return rows["future_risk_error"] > NOISY_SHARE * rows["gap"]


def noisy_gap_findings(rows: pd.DataFrame) -> list[str]:
    """The caution that goes with any statement on these rows' gaps, if one is needed."""
    rows = rows.dropna(subset="gap")
    noisy = int(has_noisy_gap(rows).sum())
    if not noisy:
        return []
    return [
        f"In {part_of(noisy, len(rows), 'row')}, the error of the computed future risk is over {NOISY_SHARE:.0%} of "
        "the gap, so part of the gap there may be that error."
    ]
