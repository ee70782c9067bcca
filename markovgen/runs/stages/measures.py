"""What is measured on a trained network beside its risks, where the data and the model allow it."""

import math

import numpy as np

from markovgen.common.seeds import Purpose
from markovgen.learning.family import Fitted
from markovgen.learning.network_loss import TrainedModel
from markovgen.learning.task import Examples
from markovgen.runs.records import ConstantRisk, ErrorRates, Invariance
from markovgen.runs.stages.sample import NetworkKey, Sample
from simulators.arrays import Floats
from simulators.streams import generator


def measure_network(
    sample: Sample, network: NetworkKey, model: TrainedModel, seen: Examples, seen_outputs: Floats
) -> list[object]:
    objective = sample.context.objective
    rng = generator(sample.context.settings.seed, Purpose.COMPLEXITY, *network)
    if (fresh := sample.fresh_examples(rng)) is None:
        return []
    fresh_inputs, fresh_labels = fresh
    fresh_outputs = model(fresh_inputs)
    if not np.isfinite(fresh_outputs).all():
        return []
    _, seen_labels = seen
    measures: list[object] = []
    if objective.loss.classifies:
        measures.append(ErrorRates(_error_rate(seen_outputs, seen_labels), _error_rate(fresh_outputs, fresh_labels)))
    else:
        measures.append(ConstantRisk(float(objective.loss.of(seen_labels.mean(0), fresh_labels, np).mean())))
    if (moved := sample.moved_by_symmetry(fresh_inputs, rng)) is not None:
        measures.append(_invariance(fresh_outputs, model(moved)))
    if not sample.on_the_cube:
        return measures
    return [*measures, *objective.architecture.measures(_fitted(sample, model, seen))]


def _error_rate(outputs: Floats, labels: Floats) -> float:
    return float((outputs.argmax(1) != labels.argmax(1)).mean())


def _invariance(outputs: Floats, moved_outputs: Floats) -> Invariance:
    between_inputs = 2 * outputs.var(0).sum()
    if not between_inputs:
        return Invariance(None)
    return Invariance(math.sqrt(((moved_outputs - outputs) ** 2).sum(1).mean() / between_inputs))


def _fitted(sample: Sample, model: TrainedModel, seen: Examples) -> Fitted:
    inputs, labels = seen
    loss = sample.context.objective.loss
    proved_size = 1.0 if loss.classifies else sample.label_size()
    return Fitted(
        weights=dict(model.weights),
        inputs=inputs,
        loss=loss,
        label_size=float(np.linalg.norm(labels, axis=1).max()) if proved_size is None else proved_size,
        proved_iid=proved_size is not None and sample.proved_iid(),
        delta=sample.context.settings.delta,
    )
