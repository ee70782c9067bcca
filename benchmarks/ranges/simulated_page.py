"""The part of the study's page on simulated chains. Every figure in its text is computed from the results."""

from functools import partial
from statistics import mean, median
from typing import Any

from matplotlib.axes import Axes

from markovgen.pages.parts import Figures, Panel, Paragraph, Section, Table
from markovgen.pages.style import BLUE, GREY, ORANGE

Cell = dict[str, Any]
OURS = "stationary range"
DRIFT = "the audit's range"
METHODS = {
    OURS: "future_loss_range, from the held-out losses",
    DRIFT: "the same with drift=True",
    "training interval": "the training error ± 1.96 standard errors, as if the losses were independent",
    "HAC": "the held-out mean ± 1.96 Newey–West standard errors (arch's Bartlett kernel and bandwidth)",
    "HAC, predictive": "the same, widened by √(1 + n/H) for the future's own noise",
    "walk-forward": "four rolling refits, then the percentile interval of a circular block bootstrap of their losses "
    "(arch's block length). It is judged on the model fitted last, and was not run for transformers or the 0/1 loss",
    "walk-forward, predictive": "the same, from resampled means of H losses less resampled means of n",
}
TARGET = 0.9
WIDEST = 1.5


TITLES = {"held": "Share of runs held", "median": "Median width over the ideal"}
RARE = (
    "A stationary chain is not enough where much of the mean loss comes from rare stretches, as when a fitted curve "
    "meets states outside those it was fitted on. Held-out losses that met no such stretch look like ordinary ones, "
    "and the range is then too low."
)
LIMITS = (
    "Each row below breaks an assumption: the chain forgets too slowly for n losses, the losses have no variance, or "
    "their law moves. The audit's range allows for a law that moves."
)


def _whose(cells: list[Cell]) -> str:
    names = (f"{cell['process']}: {cell['model']}" for cell in cells)
    return f" ({'; '.join(dict.fromkeys(names))})" if cells else ""


def _spread(axes: Axes, cells: list[Cell], key: str) -> None:
    for row, method in enumerate(METHODS):
        values = [cell[method][key] for cell in cells if method in cell]
        heights = [row + 0.5 * (index / len(values) - 0.5) for index in range(len(values))]
        axes.plot(values, heights, ".", color=BLUE if method in (OURS, DRIFT) else GREY, markersize=3)
    axes.axvline(TARGET if key == "held" else WIDEST, color=ORANGE, linewidth=1)
    axes.set_yticks(range(len(METHODS)), list(METHODS))
    if key == "median":
        axes.set_xscale("log")
    axes.set(title=TITLES[key], ylim=(len(METHODS) - 0.5, -0.5))


def _peers(cells: list[Cell]) -> Table:
    rows = []
    for method in METHODS:
        held, widths = ([cell[method][key] for cell in cells if method in cell] for key in ("held", "median"))
        under = f"{sum(share < TARGET for share in held)} of {len(held)}"
        rows.append([method, f"{mean(held):.1%}", f"{min(held):.1%}", under, f"{median(widths):.2f}"])
    return Table("peers", ("method", "held", "worst cell", "cells under 90%", "width"), rows)


def simulated_findings(results: dict[str, Any]) -> list[str]:
    cells = results["stationary"]
    held = [cell[OURS]["held"] for cell in cells]
    widths = [cell[OURS]["median"] for cell in cells]
    enough = sum(share >= TARGET for share in held)
    with_drift = mean(cell[DRIFT]["held"] for cell in cells)
    wider = median(cell[DRIFT]["median"] / cell[OURS]["median"] for cell in cells)
    return [
        f"On simulated stationary chains with κ up to 0.85, the stationary range held in {mean(held):.1%} of runs, and "
        f"in at least 90% in {enough} of {len(cells)} cells, at median widths up to {max(widths):.2f} times the ideal. "
        f"The audit's range held in {with_drift:.1%} there, and was {wider:.1f} times as wide in the middle cell."
    ]


def simulated_sections(results: dict[str, Any]) -> list[Section]:
    cells = results["stationary"]
    short = [cell for cell in cells if cell[OURS]["held"] < TARGET]
    panels = [Panel(key, partial(_spread, cells=cells, key=key), title, height=3.0) for key, title in TITLES.items()]
    beyond = _scenarios("beyond", results["beyond"])
    return [
        Section("Simulated chains", [_widths(cells), Figures(panels, "One dot for each cell."), _peers(cells)]),
        Section("By chain and model", [_scenarios("stationary", cells), _sizes(cells)]),
        Section("Where the stationary range stops working", [*_failures(short), Paragraph(LIMITS), beyond]),
        Section("The verdict on simulated series", [_verdicts(results)]),
        Section("Method of the simulations", _method(results)),
    ]


def _widths(cells: list[Cell]) -> Paragraph:
    wide = [cell for cell in cells if cell[OURS]["mean"] > WIDEST]
    short_horizons = [cell["strict"] for cell in cells if 5 * cell["horizon"] <= cell["n"]]
    equal_horizons = [cell["strict"] for cell in cells if cell["horizon"] == cell["n"]]
    return Paragraph(
        f"The stationary range's median width was {median(cell[OURS]['median'] for cell in cells):.2f} times the ideal "
        f"in the middle cell. By mean width, {len(wide)} cells exceed 1.5{_whose(wide)}. Against an oracle that knows "
        f"the law of the fitted model's losses, it is {median(short_horizons):.2f} times as wide where H ≤ n/5 (at "
        f"most {max(short_horizons):.2f}). Where H = n it is {median(equal_horizons):.2f} times, and the noise of the "
        "held-out mean alone costs √2 there."
    )


def _scenarios(name: str, cells: list[Cell]) -> Table:
    rows = []
    for key in dict.fromkeys((cell["process"], cell["model"]) for cell in cells):
        own = [cell for cell in cells if (cell["process"], cell["model"]) == key]
        others = (
            f"{min(cell[method]['held'] for cell in own):.0%}" if method in own[0] else None
            for method in (DRIFT, "HAC, predictive", "walk-forward, predictive")
        )
        held = [cell[OURS]["held"] for cell in own]
        overfit = median(cell["overfit"] for cell in own)  # an interpolant's training error is zero
        widths = (max(cell[OURS][kind] for cell in own) for kind in ("median", "mean"))
        shares = f"{min(held):.0%} to {max(held):.0%}"
        rows.append([*key, overfit if overfit < 1e100 else "∞", shares, *widths, *others])
    columns = ("chain", "model", "overfit", "held", "median width", "mean width", "with drift", "HAC", "walk-forward")
    caption = (
        "The stationary range, over the seven sizes. Overfit is the median of held-out over training error. Widths are "
        "those of the widest cell. The last three columns are the worst cell's share for the audit's range, and for "
        "the peers' predictive forms."
    )
    return Table(name, columns, rows, caption)


def _failures(cells: list[Cell]) -> list[Paragraph | Table]:
    rows = []
    for cell in cells:
        shares = cell[OURS]["held"], cell["above"], cell["HAC, predictive"]["held"]
        size = cell["process"], cell["model"], cell["n"], cell["horizon"]
        rows.append([*size, *(f"{share:.1%}" for share in shares), cell[OURS]["median"]])
    columns = ("chain", "model", "n", "H", "held", "later mean above", "HAC, predictive", "median width")
    return [Paragraph(RARE), Table("failures", columns, rows, "Every stationary cell under 90%.")] if rows else []


def _sizes(cells: list[Cell]) -> Table:
    rows = []
    for size in dict.fromkeys((cell["n"], cell["horizon"]) for cell in cells):
        own = [cell for cell in cells if (cell["n"], cell["horizon"]) == size]
        held, width = [cell[OURS]["held"] for cell in own], median(cell[OURS]["median"] for cell in own)
        strict, floor = median(cell["strict"] for cell in own), (1 + size[1] / size[0]) ** 0.5
        rows.append([*size, f"{mean(held):.1%}", f"{min(held):.1%}", width, strict, floor])
    columns = ("n", "H", "held", "worst cell", "width", "width over the oracle's", "√(1 + H/n)")
    return Table("sizes", columns, rows, "By size. The last column is what the held-out mean's noise alone costs.")


def _verdicts(results: dict[str, Any]) -> Table:
    keys = ("trust", "cannot tell", "do not trust", "off", "held")
    rows = [[row["series"], row["n"], *(f"{row[key]:.0%}" for key in keys)] for row in results["verdicts"]]
    caption = (
        f"Audits of the linear model's squared error, {results['audits']} for each row, with H = n. The series goes on "
        "as it was going. “Off” is how often the later error was more than 1.5 times off the held-out one, and “held” "
        "how often it lay in the audit's range. A random walk is trusted, since its one-step errors are steady."
    )
    return Table("verdicts", ("series", "rows", *keys), rows, caption)


def _method(results: dict[str, Any]) -> list[Paragraph | Table]:
    runs = results["runs"]
    return [
        Paragraph(
            f"A cell is one chain, one model, n held-out losses and a horizon H. Each of its {runs:,} runs simulates a "
            "path, fits the model on its start, makes a range from the next n losses, and looks at the mean of the H "
            "after those. Losses are squared errors, but for the 0/1 loss, which is 1 in the top tenth of the chain's "
            f"law. A share near 90% has a standard error of {(0.9 * 0.1 / runs) ** 0.5:.1%}. Transformers and the "
            f"chains that break an assumption have {results['fewer runs']} runs, and walk-forward validation "
            f"{results['walks']}. The stationary range was tuned on most of these chains and models, with other "
            "seeds and without the transformers."
        ),
        Paragraph(
            "The distance between the 2.5% and 97.5% quantiles, over the runs, of the later mean less the held-out "
            "mean. It is the width of a range of one fixed size that holds 95%. Where a few runs fit a wild model, "
            "their losses and ranges are huge, and the mean width says more of them than of the method. They also "
            "widen the ideal, so the median width can be well under 1.",
            lead="Ideal width.",
        ),
        Paragraph(
            "The stricter reading: the central 95% of the mean of H losses of the run's own fitted model, from 60,000 "
            "fresh steps. The median is taken over 30 runs. The oracle knows the mean loss, which n losses only "
            "estimate.",
            lead="Oracle's width.",
        ),
        Table("methods", ("method", "what it is"), list(METHODS.items())),
    ]
