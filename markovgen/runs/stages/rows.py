"""One row for each network and scenario, with its risks. Later stages fill in the other fields."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from markovgen.certificates.held_out.scorer import TRAINED
from markovgen.composition.measures import BlockSpectra, KernelChoice, ReluNorms
from markovgen.runs.records import ConstantRisk, ErrorRates, Invariance, NetworkSpectra, Row, Scenario
from markovgen.runs.stages.sample import NetworkKey, Sample, Score

Measure = TypeVar("Measure")


def make_rows(sample: Sample, scores: Mapping[NetworkKey, Score]) -> list[Row]:
    return [
        _row(sample, scenario, replica, scores.get((scenario.n, replica)))
        for scenario in sample.context.scenarios()
        for replica in range(sample.context.settings.replicas)
    ]


def network_spectra(scores: Mapping[NetworkKey, Score]) -> list[NetworkSpectra]:
    by_network = {network: _pick(score.measures, BlockSpectra) for network, score in scores.items()}
    return [NetworkSpectra(n=n, replica=replica, **vars(each)) for (n, replica), each in by_network.items() if each]


def _row(sample: Sample, scenario: Scenario, replica: int, score: Score | None) -> Row:
    row = Row(scenario.n, scenario.t, scenario.s, scenario.future, replica)
    if score is None:
        return row
    risk = score.future_risks[scenario][TRAINED]
    return replace(
        row,
        diverged=False,
        empirical_risk=score.empirical_risk,
        future_risk=risk.value,
        future_risk_error=risk.error,
        future_risk_kind=sample.risk_kind(scenario, risk.kind),
        gap=abs(risk.value - score.empirical_risk),
        error_rates=_pick(score.measures, ErrorRates),
        constant=_pick(score.measures, ConstantRisk),
        invariance=_pick(score.measures, Invariance),
        kernel=_pick(score.measures, KernelChoice),
        relu=_pick(score.measures, ReluNorms),
    )


def _pick(measures: Sequence[object], kind: type[Measure]) -> Measure | None:
    return next((each for each in measures if isinstance(each, kind)), None)
