"""Regenerate the paper's Tables 2 to 6 and Figures 2 and 3: `python -m benchmarks.paper_tables.regenerate`.

It writes reports/derivative-bounds/, and stops with an error if the search beats one of our bounds.
"""

import json
import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from benchmarks.paper_tables.reference import ACTIVATION_ROWS, LAYER_ROWS
from benchmarks.paper_tables.search import attained
from markovgen.bounds.derivatives import derivative_bounds
from markovgen.bounds.transitions import Transition, paper_transitions

OUT = Path(__file__).resolve().parents[2] / "reports" / "derivative-bounds"
KAPPA = 0.5
TITLES = {3: "the perceptron", 4: "the layer norm", 5: "the block", 6: "attention"}
PAPER_BY_LEVEL = {(5, 2), (6, 2)}  # the paper repeats its first row with its coarser method
STYLES = {
    "printed": {"ls": "--", "marker": "s", "mfc": "none"},
    "ours": {},
    "attained": {"ls": "", "marker": "o", "ms": 4},
}

HEADER = """# The paper's derivative bounds, regenerated

Made by `python -m benchmarks.paper_tables.regenerate`. The paper is "Reality Only Happens Once: Single-Path
Generalization Bounds for Transformers". Each number is about the largest partial derivative of one order.

| word | meaning |
|---|---|
| printed | the paper's value; **bold** if it is below an attained derivative by more than its own rounding |
| ours | our bound: certified for activations, proved elsewhere ([derivation](../../docs/theory/derivative-proof.md)) |
| attained | the largest derivative that our search reached, by autograd: a lower end, not a bound |

Values are rounded to the nearest four digits; `markovgen bounds` rounds up. The caps are those with which the
authors' program prints each row, which are not always those of the row's label in the paper. The search takes the
pure derivative ∂ⁿ along one input, with 64 restarts of 100 steps.
"""
FIGURE_3 = """One-token attention is linear, so ours is zero past order 1. In the right panel the paper's curve by type
is its largest over all types. Ours equals our bound by level, so the figure shows our fully mixed type."""


@dataclass(frozen=True)
class Row:
    label: str
    printed: NDArray[np.float64]
    ours: NDArray[np.float64]
    attained: NDArray[np.float64]

    @property
    def unsound(self) -> NDArray[np.bool_]:
        half_unit = np.where(self.printed < 1000, 0.005, 0.005 * self.printed)
        return self.printed + half_unit < self.attained


@cache
def _search(layer: str, caps: str, types: tuple[tuple[int, ...], ...]) -> NDArray[np.float64]:
    result = derivative_bounds(layer, sum(types[-1]), method="type", **json.loads(caps))
    reached = np.array([attained(layer, result.caps, alpha) for alpha in types])
    if np.any(reached > [10 ** result.log10_by_type[alpha] for alpha in types]):
        raise AssertionError(f"the search beat the bound for {layer} with {caps}")
    return reached


def compare(label: str, layer: str, caps: dict[str, Any], printed: list[float]) -> Row:
    pure = tuple((n,) for n in range(1, len(printed) + 1))
    ours = 10 ** derivative_bounds(layer, len(printed), **caps).log10
    return Row(label, np.array(printed), ours, _search(layer, json.dumps(caps), pure))


def _caps_text(caps: dict[str, Any], base: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in caps.items() if base.get(name) != value)


def layer_rows(table: int) -> list[Row]:
    rows = [row for row in LAYER_ROWS if row["table"] == table]
    out = []
    for row in rows:
        note = "base, the paper by level" if (table, row["row"]) in PAPER_BY_LEVEL else "base"
        label = f"{row['row']}: {_caps_text(row['caps'], rows[0]['caps']) or note}"
        out.append(compare(label, row["layer"], row["caps"], row["printed"]))
    return out


def _line(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def markdown(rows: list[Row]) -> list[str]:
    orders = range(1, len(rows[0].ours) + 1)
    lines = [_line("row", "", *orders), _line("---", "---", *["--:" for _ in orders])]
    for row in rows:
        printed = [f"**{v:.4g}**" if bad else f"{v:.4g}" for v, bad in zip(row.printed, row.unsound, strict=True)]
        lines.append(_line(row.label, "printed", *printed))
        lines += [_line("", name, *(f"{v:.4g}" for v in getattr(row, name))) for name in ("ours", "attained")]
    return [*lines, ""]


def summary(tables: dict[int, list[Row]]) -> list[str]:
    names = ("table", "entries", "printed too small", "ours/attained, order 1", "any order", "printed/ours")
    lines = ["## Summary", "", "Ratios are the largest in each table, over the entries that are not zero."]
    lines += ["Where our bound is exact, as in Tables 2 and 3, a ratio above 1 is the search's shortfall.", ""]
    lines += [_line(*names), _line("---", *["--:"] * 5)]
    for number, rows in tables.items():
        ours, reached, printed = (
            np.array([getattr(row, name) for row in rows]) for name in ("ours", "attained", "printed")
        )
        live = ours > 0
        ratios = (
            (ours[:, 0] / reached[:, 0]).max(),
            (ours[live] / reached[live]).max(),
            (printed[live] / ours[live]).max(),
        )
        unsound = sum(row.unsound.sum() for row in rows)
        lines.append(
            _line(f"{number}, {TITLES.get(number, 'activations')}", ours.size, unsound, *(f"{r:.4g}" for r in ratios))
        )
    return [*lines, ""]


def _draw(axes: Axes, row: Row, label: str, colour: str) -> None:
    for name, style in STYLES.items():
        values = getattr(row, name)
        orders = np.arange(1, len(values) + 1)[values > 0]
        axes.semilogy(orders, values[values > 0], color=colour, label=label if name == "ours" else None, **style)
    axes.set_xticks(range(1, len(row.ours) + 1))


def figure_3(tables: dict[int, list[Row]]) -> None:
    figure = Figure(figsize=(12, 4.4), layout="constrained")
    left, middle, right = figure.subplots(1, 3)
    for i, row in enumerate(tables[2]):
        _draw(left, row, row.label, f"C{i}")
    layers = {"perceptron": (3, 0), "layer norm": (4, 0), "attention, 1 token": (6, 0), "attention, 5 tokens": (6, 4)}
    for i, (label, (table, index)) in enumerate(layers.items()):
        _draw(middle, tables[table][index], label, f"C{i}")
    caps = _block_caps()
    mixed = tuple((1,) * n for n in range(1, 6))
    by_type = derivative_bounds("block", 5, method="type", **caps).log10_by_type
    ours = 10 ** np.array([by_type[alpha] for alpha in mixed])
    _draw(right, tables[5][1], "by level", "C0")
    reached = _search("block", json.dumps(caps), mixed)
    _draw(right, Row("", tables[5][0].printed, ours, reached), "by type", "C1")
    for axes, title in ((left, "Activations"), (middle, "Layers"), (right, "The block")):
        axes.set(title=title, xlabel="order")
        axes.legend(frameon=False)
    left.set_ylabel("largest partial derivative")
    key = [Line2D([], [], color="k", label=name, **style) for name, style in STYLES.items()]
    figure.legend(handles=key, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(OUT / "figure-3.png", dpi=90)


def _block_caps(**changes: Any) -> dict[str, Any]:
    return next(row["caps"] for row in LAYER_ROWS if row["table"] == 5) | changes


def _times(derivatives: NDArray[np.float64], dim: int) -> tuple[Transition, ...]:
    return paper_transitions(np.maximum.accumulate(np.log10(derivatives)), KAPPA, dim)[1:]


def _time_text(tau: Transition) -> str:
    if tau.n is not None:
        return f"{tau.n:,}"
    return f"10^{tau.log10_n:.1f}" if (tau.log10_n or math.inf) < 1e4 else f"10^10^{tau.log10_log10_n:.1f}"


def figure_2(block: list[Row]) -> list[str]:
    listed = {5: block[0], 10: block[2], 20: block[3]}
    dims = range(1, 21)
    ours = [_times(10 ** derivative_bounds("block", 5, **_block_caps(d_in=d)).log10, d) for d in dims]
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    axes = figure.subplots()
    for i in range(4):
        axes.plot(dims, [times[i].log10_log10_n for times in ours], color=f"C{i}", label=f"s = {i + 2}")
        for name in ("printed", "attained"):
            heights = [_times(getattr(row, name), d)[i].log10_log10_n for d, row in listed.items()]
            axes.plot(list(listed), heights, color=f"C{i}", **STYLES[name])
    axes.set_yscale("symlog", linthresh=1)
    axes.set(xlabel="input dimension d", ylabel="log10 log10 τ_s", xticks=[1, 5, 10, 15, 20])
    axes.set_title("Transition times of one block")
    key = [Line2D([], [], color="k", label=f"constants: {name}", **style) for name, style in STYLES.items()]
    figure.legend(handles=[*axes.get_legend_handles_labels()[0], *key], loc="outside right center", frameon=False)
    figure.savefig(OUT / "figure-2.png", dpi=90)

    lines = [
        "## Figure 2: transition times",
        "",
        "The paper does not state the parameters of its Figure 2, so its curves are not reproduced here. These are the",
        f"times of its bound for Table 5's base block, with κ = {KAPPA}, δ = 0.05 and t = ∞, and C_s the block's",
        "largest derivative up to order s, from each of the three sources. They are numerical. A small time says that",
        "order s beats order s − 1 early, not that the bound is small there.",
        "",
        "![Transition times against the input dimension](figure-2.png)",
        "",
        _line("d", "constants", *(f"τ_{s}" for s in range(2, 6))),
        _line("---", "---", *["--:"] * 4),
    ]
    lines += [
        _line(d, name, *map(_time_text, _times(getattr(row, name), d))) for d, row in listed.items() for name in STYLES
    ]
    return [*lines, ""]


def main() -> None:
    torch.set_num_threads(1)
    OUT.mkdir(parents=True, exist_ok=True)
    printed = [(row["activation"], row["printed"]) for row in ACTIVATION_ROWS if row["printed"]]
    tables = {2: [compare(name, "activation", {"activation": name}, values) for name, values in printed]}
    tables |= {number: layer_rows(number) for number in TITLES}
    figure_3(tables)
    lines = [HEADER, *summary(tables), *figure_2(tables[5])]
    lines += ["## Figure 3: the base rows", "", FIGURE_3, ""]
    lines += ["![Printed bounds, ours and attained derivatives against the order](figure-3.png)", ""]
    lines += ["## Table 2: activations", "", *markdown(tables[2])]
    for number, title in TITLES.items():
        base = next(row["caps"] for row in LAYER_ROWS if row["table"] == number)
        lines += [f"## Table {number}: {title}", "", f"Base: {_caps_text(base, {})}.", "", *markdown(tables[number])]
    (OUT / "README.md").write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main()
