"""The few hundred numbers from which the report's figures are drawn, whatever the series' length."""

from typing import Any

import numpy as np

from markovgen.audits.forecasting import Scored
from markovgen.audits.subject import Subject
from simulators.arrays import Floats

SERIES_BINS, LOSS_BINS, FEWEST_IN_A_BIN = 400, 60, 5
COLUMNS, TICKS = 4, 6


def pictures(subject: Subject, models: list[Scored]) -> dict[str, Any]:
    rows = len(subject.reading.values)
    ticks = np.linspace(0, rows - 1, TICKS).astype(int).tolist()
    return {
        "ticks": [[row, subject.reading.label(row)] for row in ticks],
        "series": [_envelope(column) for column in subject.values.T[:COLUMNS]],
        "losses": [_block_means(model) for model in models[:2]],
    }


def _envelope(column: Floats) -> dict[str, Any]:
    starts = np.unique(np.linspace(0, len(column), SERIES_BINS, endpoint=False).astype(int))
    return {"rows": starts, "low": np.fmin.reduceat(column, starts), "high": np.fmax.reduceat(column, starts)}


def _block_means(model: Scored) -> dict[str, Any]:
    """No block holds both training and held-out losses."""
    size, first = max(FEWEST_IN_A_BIN, len(model.rows) // LOSS_BINS), len(model.rows) - len(model.held_rows)
    parts = (part for part in np.split(np.arange(len(model.rows)), [first]) if len(part))
    blocks = [block for part in parts for block in np.array_split(part, max(1, len(part) // size))]
    return {
        "name": model.name,
        "size": size,
        "rows": [int(model.rows[block].mean()) for block in blocks],
        "means": [model.losses[block].mean() for block in blocks],
    }
