"""The order of a comparison's stages. It writes no file."""

import numpy as np

from markovgen.common.progress import Progress
from markovgen.common.versions import software_versions
from markovgen.comparisons.by_series import Tracks, error_columns, pair_columns
from markovgen.comparisons.document import ComparedWith, ComparisonDocument
from markovgen.comparisons.inputs import BacktestTable
from markovgen.comparisons.overall import error_by_lead, overall_pairs, scaled_losses, summaries
from markovgen.comparisons.scoring import score
from markovgen.comparisons.settings import ComparisonSettings


def run_comparison(table: BacktestTable, settings: ComparisonSettings, progress: Progress) -> ComparisonDocument:
    rows = score(table, settings)
    tracks = Tracks(rows, table.labels)
    errors = error_columns(tracks, settings, progress("ranges", len(rows.names)))
    pairs = pair_columns(tracks, settings, progress("tests", len(rows.pairs())))
    scaled = scaled_losses(rows)
    metric = settings.metric
    return ComparisonDocument(
        source=table.source,
        settings=ComparedWith(metric.name, metric.quantile, settings.season, settings.horizon, settings.level),
        rows=len(rows.lead),
        series=len(table.labels),
        cutoffs=len(np.unique(rows.cutoffs)),
        scaled=rows.weights is not None,
        summary=summaries(rows, scaled, errors, settings),
        overall=overall_pairs(rows, scaled, settings),
        by_lead=error_by_lead(rows, scaled, settings),
        table=errors,
        pairs=pairs,
        notes=table.notes + rows.notes,
        warnings=table.warnings,
        versions=software_versions("numpy", "scipy"),
    )
