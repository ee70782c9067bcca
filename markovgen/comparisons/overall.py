"""The summary over the panel: each model's error, each pair's test, and the error against the lead time."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from markovgen.audits.differences import differences
from markovgen.comparisons.document import ErrorByLead, ErrorColumns, LeadCurve, ModelSummary, OverallPair
from markovgen.comparisons.many_tests import corrected
from markovgen.comparisons.scoring import ScoredRows
from markovgen.comparisons.settings import ComparisonSettings
from simulators.arrays import Floats

LEAST_SHARE = 0.5  # of the rows, for a model or a baseline to be drawn beside the others


def scaled_losses(rows: ScoredRows) -> Floats:
    """NaN for a series that is left out of the panel."""
    if rows.weights is None:
        return rows.losses
    return rows.losses * np.where(rows.weights > 0, rows.weights, np.nan)[rows.series, None]


def summaries(
    rows: ScoredRows, scaled: Floats, table: ErrorColumns, settings: ComparisonSettings
) -> list[ModelSummary]:
    verdicts = Counter(zip(table.model, table.verdict, strict=True))
    return [
        ModelSummary(
            model=name,
            baseline=model >= rows.own,
            n=int(np.count_nonzero(~np.isnan(rows.losses[:, model]))),
            error=settings.metric.error(_mean(rows.losses[:, model])),
            scaled_error=settings.metric.error(_mean(scaled[:, model])),
            trust=verdicts[name, "trust"],
            cannot_tell=verdicts[name, "cannot tell"],
            do_not_trust=verdicts[name, "do not trust"],
        )
        for model, name in enumerate(rows.names)
    ]


def overall_pairs(rows: ScoredRows, scaled: Floats, settings: ComparisonSettings) -> list[OverallPair]:
    """Losses are summed at each cutoff and tested as one series, so the series may depend on each other in any way."""
    cutoffs, cutoff_of = np.unique(rows.cutoffs, return_inverse=True)
    furthest = cutoffs.copy()  # the last time that is forecast from each
    np.maximum.at(furthest, cutoff_of, rows.times)
    tests = []
    untested = []
    for model, rival in rows.pairs():
        both = ~np.isnan(scaled[:, model] + scaled[:, rival])
        if not both.any():
            continue
        own = scaled[both, model]
        other = scaled[both, rival]
        used = np.flatnonzero(np.bincount(cutoff_of[both]))
        overlap = int(np.max(np.searchsorted(cutoffs[used], furthest[used]) - np.arange(len(used))))
        own_sums, other_sums = (
            np.bincount(cutoff_of[both], losses)[None, used].astype(float) for losses in (own, other)
        )
        tests.append(differences(own_sums, other_sums, overlap))
        excess_by_series = np.bincount(rows.series[both], own - other)
        pair = OverallPair(
            model=rows.names[model],
            rival=rows.names[rival],
            ratio=math.nan,
            p=math.nan,
            lower=math.nan,
            upper=math.nan,
            n=len(own),
            cutoffs=len(used),
            series=int(np.count_nonzero(np.bincount(rows.series[both]))),
            series_won=int(np.count_nonzero(excess_by_series < 0)),
            series_lost=int(np.count_nonzero(excess_by_series > 0)),
        )
        untested.append(pair)
    family = corrected(tests, settings)
    figures = np.column_stack([family.ratio, family.p, family.lower, family.upper]).tolist()
    return [
        replace(pair, ratio=ratio, p=p, lower=lower, upper=upper)
        for pair, (ratio, p, lower, upper) in zip(untested, figures, strict=True)
    ]


def error_by_lead(rows: ScoredRows, scaled: Floats, settings: ComparisonSettings) -> ErrorByLead:
    """All curves are on the same rows. One that would cost the others too many rows is left out."""
    present = ~np.isnan(scaled)
    counts = present.sum(axis=0)
    common = np.ones(len(scaled), bool)
    drawn = []
    for model in np.argsort(-counts, kind="stable"):
        if np.count_nonzero(common & present[:, model]) >= LEAST_SHARE * counts.max():
            common &= present[:, model]
            drawn.append(int(model))
    leads, lead_of = np.unique(rows.lead[common], return_inverse=True)
    curves = []
    for model in sorted(drawn):
        means = np.bincount(lead_of, scaled[common, model]) / np.bincount(lead_of)
        curves.append(LeadCurve(rows.names[model], settings.metric.error(means).tolist()))
    return ErrorByLead(leads.tolist(), int(common.sum()), curves)


def _mean(losses: Floats) -> float:
    present = losses[~np.isnan(losses)]
    return float(present.mean()) if len(present) else math.nan
