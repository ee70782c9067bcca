"""Put what the stages found into one row for each network and cell."""

import math
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from markovgen.runs.records import Cell, Distances, Risk, Row
from markovgen.runs.stages.context import Context
from markovgen.runs.stages.networks import Network, Score

Fields = dict[str, Any]


def make_rows(
    context: Context,
    scores: Mapping[Network, Score],
    distances: Mapping[Cell, Distances],
    bounds: Mapping[tuple[Cell, int], Fields],
    adversaries: Mapping[tuple[Cell, int], Risk],
) -> list[Row]:
    rows = []
    for cell in (cell for n in context.spec.n for cell in context.cells(n)):
        claimed = "assumed" if context.process.breaks and cell.t == math.inf else None  # a control's limit law
        for replica in range(context.spec.replicas):
            fields = asdict(cell) | bounds.get((cell, replica), {})
            if distances:
                w1 = distances[replace(cell, s=1)]
                fields["w1"] = float(w1.value[replica])
                for name, found in (("w1", w1), ("distance", distances[cell])):
                    fields |= {f"{name}_{end}": float(getattr(found, end)[replica]) for end in ("lower", "upper")}
                    fields[f"{name}_kind"] = claimed or found.kind
            if score := scores.get((cell.n, replica)):
                fields |= _risk("future_risk", score.future_risks[cell], claimed)
                fields |= {
                    "diverged": False,
                    "empirical_risk": score.empirical_risk,
                    "gap": abs(score.future_risks[cell].value - score.empirical_risk),
                    "more": {name: each for name, each in score.more.items() if not isinstance(each, list | tuple)},
                }
            if gap := adversaries.get((cell, replica)):
                fields |= _risk("adversarial_gap", gap, claimed)
            rows.append(Row(replica=replica, **fields))
    return rows


def spectra(scores: Mapping[Network, Score]) -> list[Fields]:
    """The lists among a network's measures, which would not fit in a table's cell."""
    found = []
    for (n, replica), score in scores.items():
        if lists := {name: each for name, each in score.more.items() if isinstance(each, list | tuple)}:
            found.append({"n": n, "replica": replica, **lists})
    return found


def _risk(name: str, risk: Risk, claimed: str | None) -> Fields:
    return {name: risk.value, f"{name}_error": risk.error, f"{name}_kind": claimed or risk.kind}
