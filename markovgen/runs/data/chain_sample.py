"""A run's simulated paths, and the stages that only a known process allows."""

import functools
import math
from collections.abc import Mapping

import numpy as np

from markovgen.certificates.held_out.certificate import Certifier, for_an_unseen_path
from markovgen.certificates.held_out.scorer import Scorer
from markovgen.certificates.network import LossFacts
from markovgen.common.seeds import Purpose
from markovgen.common.windows import windows
from markovgen.composition.targets import predicted
from markovgen.learning.risks import Risk, expected_losses
from markovgen.learning.targets import LabelRange
from markovgen.learning.task import Examples
from markovgen.runs.records import Decomposition, Examination, Row, Scenario
from markovgen.runs.stages.adversaries import with_adversaries
from markovgen.runs.stages.certificates import bound_networks, distance_bounds, study_losses
from markovgen.runs.stages.checking import run_checks
from markovgen.runs.stages.context import ChainContext
from markovgen.runs.stages.curves import make_curves
from markovgen.runs.stages.distances import training_distances, with_distances
from markovgen.runs.stages.forecast import decompose
from markovgen.runs.stages.sample import NetworkKey, Sample, Score
from markovgen.transformer.family import is_smooth
from simulators import mixing_of
from simulators.arrays import Floats
from simulators.laws import Law
from simulators.mixing.base import NoMixing
from simulators.streams import generator

FRESH_POINTS = 2048  # for an error rate, and for how a network treats a symmetry


class ChainSample(Sample):
    context: ChainContext

    def __init__(self, context: ChainContext) -> None:
        settings = context.settings
        # A user's process makes its estimates here: once, and before any thread asks.
        context.process.law()
        if context.process.bounded:
            _ = context.process.constants
        longest = settings.n[-1]
        length = longest + settings.held_out_states(longest)
        self._whole_paths = context.process.simulate(length, settings.replicas, settings.seed, jobs=context.jobs)
        super().__init__(context, self._whole_paths[:, :longest])
        self._mixing = mixing_of(context.process)
        self._certifiers: dict[int, Certifier] = {}
        self._facts: dict[NetworkKey, LossFacts] = {}
        if context.task.loss.classifies:
            self._refuse_ties()

    def examples(self, n: int, replicas: range) -> Examples:
        return self.context.task.examples(self.paths[replicas.start : replicas.stop, :n])

    def future_risks(self, scorer: Scorer, n: int, replica: int) -> dict[Scenario, list[Risk]]:
        context = self.context
        task = context.task

        def losses(points: Floats) -> Floats:
            x = points.reshape(len(points), task.span, -1)
            return scorer(task.inputs(x), task.labels(x, np))

        @functools.cache
        def risk(law: Law) -> list[Risk]:
            rng = generator(context.settings.seed, Purpose.RISK, n, replica)
            return expected_losses(losses, law, context.settings.risk_samples, rng)

        return {scenario: risk(context.law(scenario, self.paths[replica, :n])) for scenario in context.scenarios(n)}

    def risk_kind(self, scenario: Scenario, computed: str) -> str:
        return self.context.kind_at(scenario, computed)

    def fresh_examples(self, rng: np.random.Generator) -> Examples | None:
        context = self.context
        span = context.task.span
        if is_smooth(context.task):
            return None
        points = context.process.law(math.inf, span).sample(min(context.settings.risk_samples, FRESH_POINTS), rng)
        inputs, labels = context.task.examples(points.reshape(len(points), span, -1))
        return inputs[:, 0], labels[:, 0]

    def moved_by_symmetry(self, inputs: Floats, rng: np.random.Generator) -> Floats | None:
        task = self.context.task
        moved = None if task.forecast else task.target.act(inputs.reshape(len(inputs), -1), rng)
        return None if moved is None else moved.reshape(inputs.shape)

    def label_size(self) -> float | None:
        limits = self.context.task.target_limits()
        return limits[0] if limits else None

    def proved_iid(self) -> bool:
        constants = self.context.process.constants
        return self.context.task.span == 1 and constants.kappa.value == 0 and constants.provenance == "proved"

    def label_range(self) -> LabelRange | None:
        return self.context.task.label_range()

    def held_out_examples(self, n: int, replica: int) -> Examples | None:
        states = self.context.settings.held_out_states(n)
        return self.context.task.examples(self._whole_paths[replica, n : n + states]) if states else None

    def certifier(self, n: int, replica: int) -> Certifier | str:
        settings = self.context.settings
        if isinstance(self._mixing, NoMixing):
            return self._mixing.why
        if n not in self._certifiers:
            count = settings.held_out_states(n) - settings.span + 1
            mixing = for_an_unseen_path(self._mixing, count, settings.delta)
            self._certifiers[n] = Certifier(mixing, count, settings.span, settings.delta)
        return self._certifiers[n]

    def loss_suprema(self, scores: Mapping[NetworkKey, Score]) -> dict[NetworkKey, float]:
        self._facts = study_losses(self.context, scores)
        return {network: facts.enclosure.values.upper for network, facts in self._facts.items() if facts.enclosure}

    def examine(self, scores: Mapping[NetworkKey, Score], rows: list[Row]) -> Examination:
        context = self.context
        with context.stage("score"):
            measured = training_distances(context, self.paths) if context.settings.distances else {}
            rows = with_distances(context, rows, measured)
            curves = make_curves(context, scores, self.paths[0])
            forecast = self._decomposition()
        with context.stage("bound"):
            bounds = distance_bounds(context)
            rows, path_length = bound_networks(context, rows, scores, self._facts, bounds)
        with context.stage("adversary"):
            rows = with_adversaries(context, rows, self.paths, scores)
        with context.stage("check"):
            checked = run_checks(context, rows, measured, bounds)
        return Examination(
            rows=rows,
            checks=checked.checks,
            distances=checked.distances,
            rates=checked.rates,
            transients=checked.transients,
            curves=curves,
            forecast=forecast,
            path_length=path_length,
            predicted=predicted(context.task.target),
        )

    def _decomposition(self) -> Decomposition | None:
        context = self.context
        if not (context.task.forecast and context.process.markov and context.settings.loss == "squared"):
            return None
        return decompose(context.process, context.task.target, generator(context.settings.seed, Purpose.BAYES_RISK))

    def _refuse_ties(self) -> None:
        task = self.context.task
        for path in self._whole_paths:
            task.refuse_ties(windows(path, task.span))
        if atoms := self.context.process.law(window=task.span).atoms():
            task.refuse_ties(atoms.points.reshape(len(atoms.points), task.span, -1))
