"""The document in a comparison's result.json. docs/reference/stored-formats.md describes it.

The two long tables are stored by column. A number that does not exist is NaN here, and null in JSON.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from markovgen.audits.records import Verdict
from markovgen.common.documents import Malformed, from_json
from markovgen.common.folder import RESULT
from markovgen.common.strict_json import Json
from markovgen.common.versions import read_versioned
from simulators.errors import InputError

FORMAT = 1
KIND: Literal["comparison"] = "comparison"


@dataclass(frozen=True)
class ErrorColumns:
    """One row for each series, model and lead time."""

    series: list[str | int]
    model: list[str]
    lead: list[int]
    n: list[int]
    error: list[float]
    lower: list[float]  # of the estimated range for the error of the next forecasts
    upper: list[float]
    verdict: list[Verdict]


@dataclass(frozen=True)
class PairColumns:
    """One row for each series, lead time and pair of models, on the rows that both have."""

    series: list[str | int]
    lead: list[int]
    model: list[str]
    rival: list[str]
    ratio: list[float]  # the model's error over the rival's
    p: list[float]  # adjusted for all the tests in this table
    lower: list[float]  # of the ratio. All the intervals hold together
    upper: list[float]
    n: list[int]
    p_alone: list[float]  # not adjusted


@dataclass(frozen=True)
class ModelSummary:
    model: str
    baseline: bool
    n: int
    error: float  # over all its rows
    scaled_error: float  # with each series' losses in a unit of its own
    trust: int  # how many of its series and lead times got each verdict
    cannot_tell: int
    do_not_trust: int


@dataclass(frozen=True)
class OverallPair:
    """Over all series and lead times, on the rows that both have."""

    model: str
    rival: str
    ratio: float  # of the scaled errors
    p: float  # adjusted for all the overall pairs
    lower: float
    upper: float
    n: int
    cutoffs: int
    series: int
    series_won: int  # in which the model has the lower error
    series_lost: int


@dataclass(frozen=True)
class LeadCurve:
    model: str
    errors: list[float]  # scaled, at each lead time


@dataclass(frozen=True)
class ErrorByLead:
    leads: list[int]
    n: int  # the rows that all these models have, and on which all are scored
    curves: list[LeadCurve]


@dataclass(frozen=True)
class ComparedWith:
    """The settings."""

    loss: str
    quantile: float | None
    season: int | None
    horizon: int | None
    level: float


@dataclass(frozen=True, kw_only=True)
class ComparisonDocument:
    format: int = FORMAT
    kind: Literal["comparison"] = KIND
    source: str
    settings: ComparedWith
    rows: int
    series: int
    cutoffs: int
    scaled: bool  # whether the scaled errors differ from the plain ones
    summary: list[ModelSummary]  # the user's models first
    overall: list[OverallPair]
    by_lead: ErrorByLead
    table: ErrorColumns
    pairs: PairColumns
    notes: list[str]
    warnings: list[str]
    versions: dict[str, str]


def is_comparison(folder: Path) -> bool:
    return bool(_read(folder))


def read_comparison(folder: Path) -> ComparisonDocument:
    try:
        document = from_json(ComparisonDocument, _read(folder))
        _check_consistency(document)
    except Malformed as error:
        raise InputError(f"{folder / RESULT} is damaged ({error}); restore it, or compare again") from None
    return document


def _read(folder: Path) -> Json:
    damaged = InputError(f"{folder / RESULT} is not JSON; restore it, or make it again")
    return read_versioned(folder / RESULT, FORMAT, of="a finished run, audit or comparison", damaged=damaged, kind=KIND)


def _check_consistency(document: ComparisonDocument) -> None:
    for name, columns in (("table", document.table), ("pairs", document.pairs)):
        if len({len(column) for column in vars(columns).values()}) > 1:
            raise Malformed("has columns of different lengths", name)
    if not document.table.lead:
        raise Malformed("is empty", "table")
    if all(row.baseline for row in document.summary):
        raise Malformed("has no model", "summary")
    if any(len(curve.errors) != len(document.by_lead.leads) for curve in document.by_lead.curves):
        raise Malformed("has a curve of another length than its leads", "by_lead")
