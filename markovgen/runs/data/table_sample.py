"""A table's rows for each replica: its own random order of those that are not held out."""

import numpy as np
from numpy.typing import NDArray

from markovgen.certificates.held_out.scorer import Scorer
from markovgen.common.seeds import Purpose
from markovgen.learning.risks import Risk, sample_means
from markovgen.learning.task import Examples
from markovgen.runs.data.labelled_table import LabelledTable
from markovgen.runs.records import Scenario
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.sample import Sample
from simulators.streams import generator


class TableSample(Sample):
    def __init__(self, context: Context, table: LabelledTable) -> None:
        settings = context.settings
        self._features, self._labels = table.split(settings.holdout, settings.seed)
        self._held_out = self._examples(slice(table.pool, None))
        streams = (generator(settings.seed, Purpose.TABLE, replica) for replica in range(settings.replicas))
        self._orders = np.array([stream.permutation(table.pool)[: settings.n[-1]] for stream in streams])
        super().__init__(context, self._features[self._orders])

    def examples(self, n: int, replicas: range) -> Examples:
        return self._examples(self._orders[replicas.start : replicas.stop, :n])

    def future_risks(self, scorer: Scorer, n: int, replica: int) -> dict[Scenario, list[Risk]]:
        return dict.fromkeys(self.context.scenarios(n), sample_means(scorer(*self._held_out)))

    def fresh_examples(self, rng: np.random.Generator) -> Examples:
        return self._held_out

    def _examples(self, rows: NDArray[np.intp] | slice) -> Examples:
        return self._features[rows][..., None, :], self._labels[rows]
