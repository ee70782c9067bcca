"""What the second paper measures on a trained network. docs/models.md lists the fields."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from markovgen.composition import ReluBlock, evaluate, measure, predicted_rates, to_accordion
from markovgen.composition.composed import centred
from markovgen.composition.norms import lipschitz_upper
from markovgen.learning.network_loss import NetworkLoss
from markovgen.learning.task import Task
from markovgen.runs.models import CUBE_SCALE, Accordion, FullyConnected, Kernel
from markovgen.runs.records import Stack
from markovgen.runs.stages.context import Context
from markovgen.runs.target_choice import DrawnTarget
from simulators.arrays import Floats

Examples = tuple[Floats, Floats]  # inputs (points, window, dim), and labels
KEPT_NAMES = (
    *("f1", "f1_product", "lipschitz_lower", "lipschitz_upper", "block_lipschitz_lower", "block_lipschitz_upper"),
    *("true_ranks", "numerical_ranks", "truncation_error", "middle_dimension"),
    *("singular_values", "activation_singular_values"),
)


def relu_blocks(net: Accordion | FullyConnected, weights: Stack) -> list[ReluBlock]:
    """The network as a function of z = √12 (x − ½)."""
    count = len(net.hidden)
    if isinstance(net, FullyConnected):
        return to_accordion([(weights[f"layer{i}_M"], weights[f"layer{i}_b"]) for i in range(count + 1)])
    parts = ([weights[f"block{i}_{name}"] for name in "VbW"] for i in range(count))
    biases = [None] * (count - 1) + [weights["bias"]]
    return [ReluBlock(v, b, w, net.skips(i), biases[i]) for i, (v, b, w) in enumerate(parts)]


def relu_limits(blocks: list[ReluBlock]) -> tuple[float, float]:
    """Proved bounds on the output's Euclidean norm, and on each first partial derivative's, on the cube."""
    slope = min(lipschitz_upper(blocks), math.prod(lipschitz_upper([block]) for block in blocks))
    inputs = blocks[0].V.shape[1]
    centre = evaluate(blocks, np.zeros((1, inputs)))
    return float(np.linalg.norm(centre)) + slope * _radius(inputs), CUBE_SCALE * slope


def describe_network(
    context: Context, network: NetworkLoss, weights: Stack, seen: Examples, fresh: Examples, rng: np.random.Generator
) -> dict[str, Any]:
    """`fresh` are examples that the network has not seen: from the stationary law, or held out of a table."""
    task, outputs = context.task, network.outputs(fresh[0])
    if not np.isfinite(outputs).all():
        return {}
    found: dict[str, Any] = {}
    if task.loss.classifies:
        for name, guesses, labels in (("empirical", network.outputs(seen[0]), seen[1]), ("future", outputs, fresh[1])):
            found[f"{name}_error_rate"] = float((guesses.argmax(1) != labels.argmax(1)).mean())
    else:
        found["constant_risk"] = float(task.loss.of(seen[1].mean(0), fresh[1], np).mean())
    composed = task.target.composed if isinstance(task.target, DrawnTarget) and not task.forecast else None
    if composed and (moved := composed.act(fresh[0].reshape(len(outputs), -1), rng)) is not None:
        change, spread = network.outputs(moved.reshape(fresh[0].shape)) - outputs, outputs.var(0).sum()
        found["invariance_error"] = math.sqrt((change**2).sum(1).mean() / (2 * spread)) if spread else None
    if isinstance(task.architecture, Kernel):
        found |= {f"kernel_{name}": float(weights[name]) for name in ("nu", "length_scale", "ridge")}
    if isinstance(task.architecture, Accordion | FullyConnected):
        found |= _complexity(context, relu_blocks(task.architecture, weights), seen)
    return found


def _complexity(context: Context, blocks: list[ReluBlock], seen: Examples) -> dict[str, Any]:
    spec, task, z = context.spec, context.task, centred(seen[0].reshape(len(seen[0]), -1))
    limits = task.target.limits(spec.inputs - spec.state_dim * task.forecast, task.architecture.outputs)
    label = 1.0 if task.loss.classifies else limits[0] if limits else float(np.linalg.norm(seen[1], axis=1).max())
    most, slope = task.loss.limits(relu_limits(blocks)[0] + label, task.architecture.outputs)
    found = measure(blocks, z, len(z), spec.delta, loss_lipschitz=slope, loss_bound=most, radius=_radius(z.shape[1]))
    constants = context.process.constants
    independent = not spec.table and task.span == 1 and constants.kappa.value == 0 and constants.provenance == "proved"
    return {name: getattr(found, name) for name in KEPT_NAMES} | {
        "complexity": found.r,
        "complexity_estimated": found.r_estimated,
        "complexity_true_rank": found.r_true_rank,
        "complexity_numerical_rank": found.r_numerical_rank,
        "f1_bound": found.bound,
        "f1_bound_numerical_rank": found.bound_numerical_rank,
        "f1_bound_kind": found.bound_kind,
        "f1_bound_vacuous": found.vacuous,
        "f1_proved_bound": found.proved_bound if independent and (limits or task.loss.classifies) else None,
    }


def predicted(task: Task) -> dict[str, Any] | None:
    """The paper's exponents for a drawn target."""
    if not isinstance(task.target, DrawnTarget):
        return None
    composed = task.target.composed
    return {"dims": composed.dims, "nu": composed.nu, **asdict(predicted_rates(composed.dims, composed.nu))}


def _radius(inputs: int) -> float:
    """Of the cube, in z."""
    return CUBE_SCALE / 2 * math.sqrt(inputs)
