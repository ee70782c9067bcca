"""The page of the study in range_coverage.py. Every figure in its text is computed from the results."""

from functools import partial
from statistics import mean, median
from typing import Any

from matplotlib.axes import Axes

from markovgen.pages.parts import Figures, Page, Panel, Paragraph, Section, Table
from markovgen.pages.style import BLUE, GREY, ORANGE

Cell = dict[str, Any]
OURS = "future_loss_range"
METHODS = {
    OURS: "markovgen's range, from the held-out losses",
    "training interval": "the training error ± 1.96 standard errors, as if the losses were independent",
    "HAC": "the held-out mean ± 1.96 Newey–West standard errors (arch's Bartlett kernel and bandwidth)",
    "HAC, predictive": "the same, widened by √(1 + n/H) for the future's own noise",
    "walk-forward": "four rolling refits, then the percentile interval of a circular block bootstrap of their losses "
    "(arch's block length). It is judged on the model fitted last, and was not run for transformers or the 0/1 loss",
    "walk-forward, predictive": "the same, from resampled means of H losses less resampled means of n",
}
TARGET, WIDEST = 0.9, 1.5


def study_page(results: dict[str, Any]) -> Page:
    cells, beyond = results["stationary"], results["beyond"]
    held, widths = ([cell[OURS][key] for cell in cells] for key in ("held", "median"))
    short = [cell for cell in cells if cell[OURS]["held"] < TARGET]
    wide = [cell for cell in cells if cell[OURS]["mean"] > WIDEST]
    strict = [cell["strict"] for cell in cells if 5 * cell["horizon"] <= cell["n"]]
    findings = [
        f"On stationary chains with κ up to 0.85, the 95% range held the later mean loss in {mean(held):.1%} of runs, "
        f"and in at least 90% in {len(cells) - len(short)} of {len(cells)} cells. The worst held {min(held):.1%}. "
        f"Cells under 90%: {len(short)}{_whose(short)}.",
        f"Its median width was {median(widths):.2f} times the ideal in the middle cell, and {max(widths):.2f} in the "
        f"widest. By mean width, {len(wide)} cells exceed 1.5{_whose(wide)}.",
        f"Against an oracle that knows the law of the fitted model's losses, it is {median(strict):.2f} times as wide "
        f"where H ≤ n/5 (at most {max(strict):.2f}). Where H = n it is "
        f"{median(cell['strict'] for cell in cells if cell['horizon'] == cell['n']):.2f} times, and the noise of the "
        "held-out mean alone costs √2 there.",
    ]
    panels = [Panel(key, partial(_spread, cells=cells, key=key), title, height=2.8) for key, title in TITLES.items()]
    sections = [
        Section("Beside its peers", [Figures(panels, "One dot for each cell."), _peers(cells)]),
        Section("By chain and model", [_scenarios("stationary", cells), _sizes(cells)]),
        Section("Where it stops working", [*_failures(short), Paragraph(LIMITS), _scenarios("beyond", beyond)]),
        Section("The audit's verdict", [_verdicts(results)]),
        Section("Method", _method(results)),
    ]
    headline = (
        f"The range holds in at least 90% of runs in {len(cells) - len(short)} of {len(cells)} cells, at median widths "
        f"up to {max(widths):.2f} times the ideal."
    )
    subject = "Made by: python -m benchmarks.ranges.coverage. figures.json holds every cell. All figures are estimates."
    return Page(
        "Coverage of the future loss range", headline, findings, sections, subject, "unsure" if short else "good"
    )


TITLES = {"held": "Share of runs held", "median": "Median width over the ideal"}
RARE = (
    "A stationary chain is not enough where much of the mean loss comes from rare stretches, as when a fitted curve "
    "meets states outside those it was fitted on. Held-out losses that met no such stretch look like ordinary ones, "
    "and the range is then too low."
)
LIMITS = (
    "Each row below breaks an assumption: the chain forgets too slowly for n losses, the losses have no variance, or "
    "their law moves. The range does not test for this itself. markovgen audit does."
)


def _whose(cells: list[Cell]) -> str:
    names = (f"{cell['process']}: {cell['model']}" for cell in cells)
    return f" ({'; '.join(dict.fromkeys(names))})" if cells else ""


def _spread(axes: Axes, cells: list[Cell], key: str) -> None:
    for row, method in enumerate(METHODS):
        values = [cell[method][key] for cell in cells if method in cell]
        heights = [row + 0.5 * (index / len(values) - 0.5) for index in range(len(values))]
        axes.plot(values, heights, ".", color=BLUE if method == OURS else GREY, markersize=3)
    axes.axvline(TARGET if key == "held" else WIDEST, color=ORANGE, linewidth=1)
    axes.set_yticks(range(len(METHODS)), list(METHODS))
    axes.set(title=TITLES[key], ylim=(len(METHODS) - 0.5, -0.5))


def _peers(cells: list[Cell]) -> Table:
    rows = []
    for method in METHODS:
        held, widths = ([cell[method][key] for cell in cells if method in cell] for key in ("held", "median"))
        under = f"{sum(share < TARGET for share in held)} of {len(held)}"
        rows.append([method, f"{mean(held):.1%}", f"{min(held):.1%}", under, f"{median(widths):.2f}"])
    return Table("peers", ("method", "held", "worst cell", "cells under 90%", "width"), rows)


def _scenarios(name: str, cells: list[Cell]) -> Table:
    rows = []
    for key in dict.fromkeys((cell["process"], cell["model"]) for cell in cells):
        own = [cell for cell in cells if (cell["process"], cell["model"]) == key]
        peers = (
            f"{min(cell[method]['held'] for cell in own):.0%}" if method in own[0] else None
            for method in ("HAC, predictive", "walk-forward, predictive")
        )
        held = [cell[OURS]["held"] for cell in own]
        overfit = median(cell["overfit"] for cell in own)  # an interpolant's training error is zero
        widths = (max(cell[OURS][kind] for cell in own) for kind in ("median", "mean"))
        rows.append([*key, overfit if overfit < 1e100 else "∞", f"{min(held):.0%} to {max(held):.0%}", *widths, *peers])
    columns = ("chain", "model", "overfit", "held", "median width", "mean width", "HAC", "walk-forward")
    caption = (
        "Over the seven sizes. Overfit is the median of held-out over training error. Widths are those of the widest "
        "cell, and the peers' shares those of their predictive forms' worst cell."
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
    verdicts = ("trust", "cannot tell", "do not trust")
    rows = [
        [row["series"], row["stationary"], row["n"], *(row[key] for key in verdicts)] for row in results["verdicts"]
    ]
    caption = f"Whole audits with --model linear, {results['audits']} for each row."
    return Table("verdicts", ("series", "stationary", "rows", *verdicts), rows, caption)


def _method(results: dict[str, Any]) -> list[Paragraph | Table]:
    runs = results["runs"]
    return [
        Paragraph(
            f"A cell is one chain, one model, n held-out losses and a horizon H. Each of its {runs:,} runs simulates a "
            "path, fits the model on its start, makes a range from the next n losses, and looks at the mean of the H "
            "after those. Losses are squared errors, but for the 0/1 loss, which is 1 in the top tenth of the chain's "
            f"law. A share near 90% has a standard error of {(0.9 * 0.1 / runs) ** 0.5:.1%}. Transformers and the "
            f"chains that break an assumption have {results['fewer runs']} runs, and walk-forward validation "
            f"{results['walks']}. The range's constants were tuned on most of these chains and models, with other "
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
