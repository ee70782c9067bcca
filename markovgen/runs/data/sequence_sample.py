"""A user's sequence for each replica. They all have the same symbols, and differ in their weights and batches."""

import math
from collections.abc import Mapping

import numpy as np

from markovgen.certificates.held_out.scorer import Scorer
from markovgen.certificates.unknown_chain.estimate import mixing_from
from markovgen.learning.risks import Risk, sample_mean
from markovgen.learning.task import Examples
from markovgen.runs.data.symbol_sample import PROBES, SymbolSample
from markovgen.runs.records import Examination, Row, Scenario
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.sample import NetworkKey, Score
from simulators.arrays import Floats
from simulators.contexts import Codes, count_moves
from simulators.mixing.base import Mixing
from simulators.symbols import Symbols

BATCHES = 32  # whose means are taken for independent, in a future risk's standard error
FEWEST_VISITS = 30  # to a context, for its observed shares to be drawn


class SequenceSample(SymbolSample):
    """The future risk at every N is estimated on one stretch: the one that is held out at the longest."""

    def __init__(self, context: Context, symbols: Symbols, order: int) -> None:
        settings = context.settings
        longest = settings.n[-1]
        states = symbols.one_hot(longest + settings.held_out_states(longest))
        super().__init__(context, np.broadcast_to(states, (settings.replicas, *states.shape)), symbols.alphabet, order)
        self._future_codes = symbols.codes[longest : len(states)]
        self._future_examples = self.examples_of(states[longest:])
        self._mixing = mixing_from(symbols, order, self.mixing_delta)

    def mixing(self, n: int, replica: int) -> Mixing:
        """It rests on the whole sequence, at every N."""
        return self._mixing

    def future_moves(self, order: int) -> Floats:
        """Of the symbols that a model predicts there, as far as they have a context of this order."""
        skipped = max(self.context.settings.window - order, 0)
        return count_moves(self._future_codes[skipped:], len(self.alphabet), order)

    def probes(self) -> tuple[Codes, Floats]:
        length = max(self.context.settings.window, self.order)
        starts = _spread(len(self._future_codes) - length + 1)
        counts = count_moves(self._future_codes, len(self.alphabet), self.order)
        visits = counts.sum(axis=1, keepdims=True)
        shares = np.where(visits >= FEWEST_VISITS, counts / np.maximum(visits, 1), math.nan)
        return self._future_codes[starts[:, None] + np.arange(length)], shares

    def future_risks(self, scorer: Scorer, n: int, replica: int) -> dict[Scenario, list[Risk]]:
        risks = [_mean_of_dependent(losses) for losses in scorer(*self._future_examples)]
        return dict.fromkeys(self.context.scenarios(n), risks)

    def fresh_examples(self, rng: np.random.Generator) -> Examples:
        inputs, labels = self._future_examples
        chosen = _spread(len(inputs))
        return inputs[chosen], labels[chosen]

    def examine(self, scores: Mapping[NetworkKey, Score], rows: list[Row]) -> Examination:
        with self.context.stage("score"):
            return Examination(rows=[self.with_mixing(row) for row in rows], tokens=self.results(scores))


def _spread(count: int) -> Codes:
    """Up to PROBES of so many places, evenly."""
    return np.linspace(0, count - 1, min(max(count, 0), PROBES)).astype(np.intp)


def _mean_of_dependent(losses: Floats) -> Risk:
    batch_means = np.array([batch.mean() for batch in np.array_split(losses, min(BATCHES, len(losses)))])
    return Risk(float(losses.mean()), sample_mean(batch_means).error, "estimated")
