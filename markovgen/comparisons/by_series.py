"""The error, range and verdict of each series, model and lead time, and the test of each pair of models there.

A track is one series at one lead time. Tracks of equal length are stacked, and done at once.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from markovgen.audits.differences import Differences, differences
from markovgen.audits.ranges.outlook import FACTOR, outlook
from markovgen.audits.ranges.stationary import MIN_LOSSES
from markovgen.common.progress import Advance
from markovgen.comparisons.document import ErrorColumns, PairColumns
from markovgen.comparisons.many_tests import corrected
from markovgen.comparisons.scoring import ScoredRows
from markovgen.comparisons.settings import ComparisonSettings

STACK = 2**18  # losses at once


class Tracks:
    def __init__(self, rows: ScoredRows, labels: list[Any]) -> None:
        self.rows = rows
        starts_a_track = np.r_[True, (rows.series[1:] != rows.series[:-1]) | (rows.lead[1:] != rows.lead[:-1])]
        self.of_row = np.cumsum(starts_a_track) - 1
        self.series = rows.series[starts_a_track]
        self.lead = rows.lead[starts_a_track]
        self.overlap = rows.overlap[starts_a_track]
        self.labels = np.array(labels, object)

    def __len__(self) -> int:
        return len(self.lead)

    def stacks(self, usable: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Tracks of one length and overlap, and their `usable` rows as (tracks, length)."""
        rows = np.flatnonzero(usable)
        lengths = np.bincount(self.of_row[rows], minlength=len(self))
        starts = np.cumsum(lengths) - lengths
        order = np.lexsort((self.overlap, lengths))
        changes = (np.diff(lengths[order]) != 0) | (np.diff(self.overlap[order]) != 0)
        for alike in np.split(order, np.flatnonzero(changes) + 1):
            length = lengths[alike[0]]
            if length:
                for some in np.array_split(alike, min(len(alike), 1 + len(alike) * length // STACK)):
                    yield some, rows[starts[some, None] + np.arange(length)]


def error_columns(tracks: Tracks, settings: ComparisonSettings, advance: Advance) -> ErrorColumns:
    metric = settings.metric
    names = tracks.rows.names
    shape = (len(tracks), len(names))
    counts = np.zeros(shape, np.int64)
    means, lower, upper = np.full((3, *shape), np.nan)
    verdicts = np.full(shape, "cannot tell", object)
    for model, losses in enumerate(tracks.rows.losses.T):
        for some, rows in tracks.stacks(~np.isnan(losses)):
            stack = losses[rows]
            n = stack.shape[1]
            counts[some, model] = n
            means[some, model] = stack.mean(axis=1)
            if n >= MIN_LOSSES:
                ahead = outlook(stack, settings.horizon or n, settings.level, metric.loss_ratio(FACTOR))
                lower[some, model] = ahead.lower
                upper[some, model] = ahead.upper
                verdicts[some, model] = ahead.verdicts()
        advance(1)
    track, model_of = np.nonzero(counts)
    order = np.lexsort((track, model_of, tracks.series[track]))
    cells = (track[order], model_of[order])
    return ErrorColumns(
        series=tracks.labels[tracks.series[track[order]]].tolist(),
        model=np.array(names, object)[model_of[order]].tolist(),
        lead=tracks.lead[track[order]].tolist(),
        n=counts[cells].tolist(),
        error=metric.error(means[cells]).tolist(),
        lower=metric.error(lower[cells]).tolist(),
        upper=metric.error(upper[cells]).tolist(),
        verdict=verdicts[cells].tolist(),
    )


def pair_columns(tracks: Tracks, settings: ComparisonSettings, advance: Advance) -> PairColumns:
    losses = tracks.rows.losses
    pairs = tracks.rows.pairs()
    parts: list[Differences] = []
    keys = [np.empty((0, 4), np.int64)]  # the track, the model, the rival, and the number of rows
    for model, rival in pairs:
        own = losses[:, model]
        other = losses[:, rival]
        for some, rows in tracks.stacks(~np.isnan(own + other)):
            parts.append(differences(own[rows], other[rows], int(tracks.overlap[some[0]])))
            keys.append(np.column_stack(np.broadcast_arrays(some, model, rival, rows.shape[1])))
        advance(1)
    every_key = np.concatenate(keys)
    order = np.lexsort(every_key.T[::-1])
    track, model_of, rival_of, n = every_key[order].T
    tests = corrected(parts, settings)
    names = np.array(tracks.rows.names, object)
    return PairColumns(
        series=tracks.labels[tracks.series[track]].tolist(),
        lead=tracks.lead[track].tolist(),
        model=names[model_of].tolist(),
        rival=names[rival_of].tolist(),
        ratio=tests.ratio[order].tolist(),
        p=tests.p[order].tolist(),
        lower=tests.lower[order].tolist(),
        upper=tests.upper[order].tolist(),
        n=n.tolist(),
        p_alone=tests.p_alone[order].tolist(),
    )
