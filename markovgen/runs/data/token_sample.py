"""A run's simulated paths of symbols, and what their known chain adds: exact risks, and the entropy rate."""

import functools
import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from markovgen.certificates.held_out.scorer import Scorer
from markovgen.certificates.unknown_chain.estimate import mixing_from
from markovgen.common.seeds import Purpose
from markovgen.learning.risks import Risk
from markovgen.learning.task import Examples
from markovgen.runs.checks.networks import check_gap
from markovgen.runs.data.symbol_sample import PROBES, SymbolSample
from markovgen.runs.records import Examination, Row, Scenario
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.sample import NetworkKey, Score
from markovgen.runs.tokens.records import ExcessRisks
from markovgen.runs.tokens.risks import next_symbol_risks
from simulators import mixing_of
from simulators.arrays import Floats
from simulators.catalogue.tokens import Tokens
from simulators.contexts import Codes, contexts_along
from simulators.mixing.base import Mixing
from simulators.streams import generator
from simulators.symbols import Symbols, numerals
from simulators.transitions.tokens import TokenLaw


class TokenSample(SymbolSample):
    def __init__(self, context: Context, process: Tokens) -> None:
        settings = context.settings
        longest = settings.n[-1]
        length = longest + settings.held_out_states(longest)
        paths = process.simulate(length, settings.replicas, settings.seed, jobs=context.jobs)
        super().__init__(context, paths, numerals(process.symbols), process.order)
        self._process = process
        self._codes = paths.argmax(axis=2)
        self._known_mixing = mixing_of(process)
        self._estimates: dict[NetworkKey, Mixing] = {}

    def mixing(self, n: int, replica: int) -> Mixing:
        """From the path, it rests on the training part and the held-out stretch of this N."""
        if self.context.settings.mixing == "known":
            return self._known_mixing
        if (n, replica) not in self._estimates:
            seen = Symbols(self._codes[replica, : n + self.held_out_states(n)], self.alphabet, stated=True)
            self._estimates[n, replica] = mixing_from(seen, self.order, self.mixing_delta)
        return self._estimates[n, replica]

    def future_moves(self, order: int) -> Floats:
        return self._process.chain.stationary_strings(order + 1).reshape(-1, self._process.symbols)

    def probes(self) -> tuple[Codes, Floats]:
        settings = self.context.settings
        law = self._process.law_after(np.zeros(0, np.intp), math.inf, settings.window)
        return law.sample_strings(PROBES, generator(settings.seed, Purpose.FIGURES)), self._process.matrix

    def future_risks(self, scorer: Scorer, n: int, replica: int) -> dict[Scenario, list[Risk]]:
        settings = self.context.settings

        @functools.cache
        def risks(law: TokenLaw | None) -> list[Risk]:
            if law is None:
                last_losses = scorer(*self.examples_of(self.paths[replica, n - settings.span : n]))
                return [Risk(float(loss), 0.0, "numerical") for loss in last_losses[:, 0]]
            rng = generator(settings.seed, Purpose.RISK, n, replica)
            samples = settings.risk_samples
            return next_symbol_risks(scorer.model, scorer.of_outputs, law, samples, rng, self.is_cross_entropy)

        return {scenario: risks(self._window_law(scenario, replica)) for scenario in self.context.scenarios(n)}

    def fresh_examples(self, rng: np.random.Generator) -> Examples:
        span = self.context.settings.span
        points = self._process.law(math.inf, span).sample(PROBES, rng).reshape(PROBES, span, -1)
        return points[:, :-1], points[:, -1]

    def examine(self, scores: Mapping[NetworkKey, Score], rows: list[Row]) -> Examination:
        settings = self.context.settings
        with self.context.stage("score"):
            rows = [self._with_excess(self.with_mixing(row)) for row in rows]
            mixing_time = self._known_mixing.mixing_time_within(self._process.chain.mixing_time)
            results = replace(
                self.results(scores), entropy_rate=self._process.entropy_rate, chain_mixing_time=mixing_time
            )
        checks = [check_gap(rows, settings.delta)] if "gap" in settings.checks else []
        return Examination(rows=rows, checks=checks, tokens=results)

    def _window_law(self, scenario: Scenario, replica: int) -> TokenLaw | None:
        """Of what the model sees before the symbol at t. None if that symbol is the last of the training path."""
        known = scenario.n if scenario.future == "conditional" else 0
        if scenario.t == known:
            return None
        return self._process.law_after(
            self._codes[replica, :known], scenario.t - 1 - known, self.context.settings.window
        )

    def _with_excess(self, row: Row) -> Row:
        law = self._window_law(row.scenario, row.replica)
        if row.future_risk is None or row.empirical_risk is None or law is None or not self.is_cross_entropy:
            return row
        least_risk = float(law.context_weights() @ law.chain.entropies)
        own_training_risk = self._chains_own_risk(self._codes[row.replica, : row.n])
        return replace(row, excess=ExcessRisks(row.future_risk - least_risk, row.empirical_risk - own_training_risk))

    def _chains_own_risk(self, training: Codes) -> float:
        """The cross-entropy of the true chances, on the symbols that a model is trained to predict."""
        chain = self._process.chain
        contexts = contexts_along(np.r_[self._process.start_symbols, training], chain.symbols, chain.order)
        return float(-np.log(chain.rows[contexts, training][self.context.settings.window :]).mean())
