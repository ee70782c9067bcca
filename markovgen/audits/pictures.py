"""The few hundred numbers from which the report's figures are drawn, whatever the series' length."""

import numpy as np

from markovgen.audits.forecasting import ScoredModel
from markovgen.audits.metrics import Metric
from markovgen.audits.records import LossPicture, Pictures, SeriesPicture
from markovgen.audits.subject import Subject
from simulators.arrays import Floats

SERIES_BINS = 400
LOSS_BINS = 60
FEWEST_IN_A_BIN = 5
COLUMNS = 4
TICKS = 6


def pictures(subject: Subject, models: list[ScoredModel], metric: Metric) -> Pictures:
    rows = len(subject.reading.values)
    ticks = np.linspace(0, rows - 1, TICKS).astype(int).tolist()
    return Pictures(
        ticks=[(row, subject.reading.label(row)) for row in ticks],
        series=[_envelope(column) for column in subject.values.T[:COLUMNS]],
        losses=[_block_means(model, metric) for model in models[:2]],
    )


def _envelope(column: Floats) -> SeriesPicture:
    starts = np.unique(np.linspace(0, len(column), SERIES_BINS, endpoint=False).astype(int))
    low = np.fmin.reduceat(column, starts)
    high = np.fmax.reduceat(column, starts)
    return SeriesPicture(starts.tolist(), low.tolist(), high.tolist())


def _block_means(model: ScoredModel, metric: Metric) -> LossPicture:
    """No block holds both training and held-out losses."""
    size = max(FEWEST_IN_A_BIN, len(model.rows) // LOSS_BINS)
    training = len(model.rows) - len(model.held_rows)
    blocks = []
    for part in np.split(np.arange(len(model.rows)), [training]):
        if len(part):
            blocks += np.array_split(part, max(1, len(part) // size))
    rows = [int(model.rows[block].mean()) for block in blocks]
    means = [metric.error(float(model.losses[block].mean())) for block in blocks]
    return LossPicture(model.name, size, rows, means)
