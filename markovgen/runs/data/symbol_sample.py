"""What the stages may ask of paths of symbols, whether their chain is known or not."""

from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import softmax

from markovgen.certificates.held_out.certificate import Certifier
from markovgen.certificates.unknown_chain.estimate import EstimatedMixing
from markovgen.common.windows import windows
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.targets import LabelRange
from markovgen.learning.task import Examples
from markovgen.runs.records import Row
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.sample import NetworkKey, Sample, Score
from markovgen.runs.tokens.baselines import count_baselines
from markovgen.runs.tokens.records import Baseline, LearnedChances, MixingFacts, TokenResults
from simulators.arrays import Floats
from simulators.contexts import Codes, context_numbers
from simulators.mixing.base import Mixing

MIXING_SHARE = 0.2  # of δ, for a mixing bound from the path
PROBES = 2048  # windows, for the figure of the learned chances
MOST_DRAWN_CHANCES = 1024


class SymbolSample(Sample):
    def __init__(self, context: Context, whole_paths: Floats, alphabet: tuple[str, ...], order: int) -> None:
        """`whole_paths` are one-hot, and go on past the longest N for as long as is held out."""
        super().__init__(context, whole_paths[:, : context.settings.n[-1]])
        self.whole_paths = whole_paths
        self.alphabet = alphabet
        self.order = order
        self.mixing_delta = MIXING_SHARE * context.settings.delta

    @abstractmethod
    def mixing(self, n: int, replica: int) -> Mixing: ...

    @abstractmethod
    def future_moves(self, order: int) -> Floats:
        """The stationary chances of the moves of this order, or their counts in the future."""

    @abstractmethod
    def probes(self) -> tuple[Codes, Floats]:
        """Strings of symbols that fill a window and a context; and the rows to compare with, with NaN where unknown."""

    def examples(self, n: int, replicas: range) -> Examples:
        return self.examples_of(self.paths[replicas.start : replicas.stop, :n])

    def examples_of(self, states: Floats) -> Examples:
        x = windows(states, self.context.settings.span)
        return x[..., :-1, :], x[..., -1, :]

    def label_size(self) -> float:
        return 1.0

    def label_range(self) -> LabelRange:
        return LabelRange(0.0, 1.0, norm=1.0)

    def held_out_states(self, n: int) -> int:
        return min(self.context.settings.held_out_states(n), self.whole_paths.shape[1] - n)

    def held_out_examples(self, n: int, replica: int) -> Examples | None:
        states = self.held_out_states(n)
        return self.examples_of(self.whole_paths[replica, n : n + states]) if states else None

    def certifier(self, n: int, replica: int) -> Certifier | str:
        settings = self.context.settings
        mixing = self.mixing(n, replica)
        if isinstance(mixing, EstimatedMixing) and mixing.order_rejected:
            return mixing.reason
        planning = mixing.for_planning(self.paths[replica, :n])
        count = self.held_out_states(n) - settings.span + 1
        return Certifier(mixing, count, settings.span, settings.delta, planning)

    def with_mixing(self, row: Row) -> Row:
        if row.held_out_n is None:
            return row
        mixing = self.mixing(row.n, row.replica)
        if isinstance(mixing, EstimatedMixing):
            return replace(row, mixing=MixingFacts(mixing.mixing_time, mixing.order_p_value))
        return replace(row, mixing=MixingFacts(mixing.mixing_time_within(row.n + row.held_out_n), None))

    def results(self, scores: Mapping[NetworkKey, Score]) -> TokenResults:
        """Without what only a known chain gives."""
        baselines = list(self._baselines()) if self.is_cross_entropy else []
        return TokenResults(self.alphabet, self.order, None, None, baselines, list(self._learned_chances(scores)))

    @property
    def is_cross_entropy(self) -> bool:
        return self.context.objective.loss.of_log_odds

    def _baselines(self) -> Iterator[Baseline]:
        settings = self.context.settings
        of_one_path = partial(
            count_baselines,
            symbols=len(self.alphabet),
            chain_order=self.order,
            beta=settings.beta,
            future_moves=self.future_moves,
        )
        for n in settings.n:
            for replica, path in enumerate(self.paths):
                yield from of_one_path(path[:n].argmax(axis=1), replica)

    def _learned_chances(self, scores: Mapping[NetworkKey, Score]) -> Iterator[LearnedChances]:
        """Of one network at each N: its mean prediction on the windows that end in each of the commonest contexts."""
        objective = self.context.objective
        if not (self.is_cross_entropy or objective.loss.name == "squared"):  # under other losses no output is a chance
            return
        symbols = len(self.alphabet)
        strings, reference = self.probes()
        contexts = context_numbers(strings[:, strings.shape[1] - self.order :], symbols)
        visits = np.bincount(contexts, minlength=len(reference))
        comparable = np.flatnonzero((visits > 0) & np.isfinite(reference).all(axis=1))
        drawn = comparable[np.argsort(-visits[comparable], kind="stable")][: MOST_DRAWN_CHANCES // symbols]
        if not len(drawn):
            return
        inputs = np.eye(symbols)[strings[:, -self.context.settings.window :]]
        for n in sorted({n for n, _ in scores}):
            replica = min(each for length, each in scores if length == n)
            outputs = TrainedModel(objective.architecture, scores[n, replica].weights, self.context.device)(inputs)
            chances = softmax(outputs, axis=1) if self.is_cross_entropy else outputs
            learned = np.array([chances[contexts == context].mean(axis=0) for context in drawn])
            yield LearnedChances(n, replica, _listed(reference[drawn]), _listed(learned))


def _listed(chances: Floats) -> list[float]:
    return chances.round(5).ravel().tolist()
