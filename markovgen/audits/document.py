"""The document in an audit's result.json. docs/reference/stored-formats.md describes it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from markovgen.audits import records
from markovgen.audits.upgrade import upgraded
from markovgen.common.documents import Malformed, from_json, to_json
from markovgen.common.folder import RESULT
from markovgen.common.strict_json import Json
from markovgen.common.versions import read_versioned
from simulators.errors import InputError

FORMAT = 1
KIND: Literal["audit"] = "audit"
FACTS_OF = {
    "trend": records.TrendFacts,
    "seasonality": records.SeasonFacts,
    "break": records.BreakFacts,
    "variance": records.VarianceFacts,
    "range": records.RangeFacts,
    "order": records.OrderFacts,
}


@dataclass(frozen=True, kw_only=True)
class AuditDocument:
    format: int = FORMAT
    kind: Literal["audit"] = KIND
    source: str  # a file's or an example's name
    verdict: records.Verdict
    reasons: list[str]
    cautions: list[str]  # what was found, and did not decide the verdict
    findings: list[str]  # on the training error and the baselines
    range: records.LossRange
    outlook: records.OutlookRecord | None  # the earliest audits have none: their verdict was about the range
    training_error: float | None
    held_out_error: float
    models: list[records.ModelRow]  # the audited one first
    lag1_correlation: float | None  # of the first column
    kappa: records.MemoryEstimate | None  # of all columns together
    effective_sample_size: records.MemoryEstimate | None  # the least of the columns'
    columns: list[records.ColumnMemory]
    losses: records.MemoryRecord | None
    assumptions: list[records.AssumptionRecord]
    backtests: list[records.BacktestRecord]
    data_needed: records.DataNeeded
    bound: records.TheoryBound
    certificate: records.CappedCertificate | None  # only with a cap on the loss
    settings: records.SettingsRecord
    split: records.SplitRecord
    reading: Json  # as `markovgen read --json` prints it
    reading_lines: list[str]
    warnings: list[str]
    pictures: records.Pictures
    versions: dict[str, str]


def stored_form(document: AuditDocument) -> Json:
    stored = to_json(document)
    for backtest in stored["backtests"]:
        for trial in backtest["trials"]:
            trial["from"] = trial.pop("origin")
    return stored


def typed_document(stored: Json) -> AuditDocument:
    """From any version that was ever stored. It raises `Malformed` if a field is missing or of the wrong type."""
    today = upgraded(stored)
    document = from_json(AuditDocument, today)
    _check_facts(today["assumptions"])
    _check_consistency(document)
    return document


def is_audit(folder: Path) -> bool:
    """A run's result has the same name, so only its contents tell."""
    return bool(_read(folder, "a finished run or audit"))


def read_audit(folder: Path) -> tuple[Json, AuditDocument]:
    """As it is stored, and with its types checked."""
    file = folder / RESULT
    stored = _read(folder, "a finished audit")
    if not stored:
        raise InputError(f"{file} is not the result of an audit; give the folder of a finished audit")
    try:
        return stored, typed_document(stored)
    except Malformed as error:
        raise InputError(f"{file} is damaged ({error}); restore it, or run the audit again") from None


def _read(folder: Path, of: str) -> Json:
    damaged = InputError(f"{folder / RESULT} is not JSON; restore it, or make it again")
    return read_versioned(folder / RESULT, FORMAT, of=of, damaged=damaged, kind=KIND)


def _check_facts(tests: list[Json]) -> None:
    """Any object passes for `NoFacts`, so facts that are not empty are read again as those of their test."""
    for index, test in enumerate(tests):
        try:
            if test["facts"]:
                from_json(FACTS_OF[test["name"]], test["facts"])
        except Malformed as error:
            raise error.within(f"assumptions[{index}].facts") from None


def _check_consistency(document: AuditDocument) -> None:
    """What the summary and the figures rely on, beyond the types."""
    pictures = document.pictures
    never_empty: dict[str, list] = {
        "models": document.models,
        "pictures.ticks": pictures.ticks,
        "pictures.losses": pictures.losses,
    }
    if document.certificate:
        never_empty["certificate.bounds"] = document.certificate.bounds
    for index, backtest in enumerate(document.backtests):
        never_empty[f"backtests[{index}].trials"] = backtest.trials
    for place, entries in never_empty.items():
        if not entries:
            raise Malformed("is empty", place)
    if len(pictures.series) > len(document.settings.columns):
        raise Malformed("has more entries than there are columns", "pictures.series")
    if any(not len(each.rows) == len(each.low) == len(each.high) for each in pictures.series):
        raise Malformed("has lists of different lengths", "pictures.series")
    if any(not 0 < len(each.rows) == len(each.means) for each in pictures.losses):
        raise Malformed("has lists that are empty or of different lengths", "pictures.losses")
