"""Which certificate is tighter on a path of a given total length: from the training risk, or from a held-out half?"""

from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes

from markovgen.common.text import count, joined
from markovgen.findings import plots
from markovgen.findings.answer import MEASURED, Analysis, Answer, entry, table
from markovgen.findings.pool import PATH, Pool, groups
from markovgen.findings.setups import Setup
from markovgen.pages.numbers import number
from markovgen.pages.parts import Figures, Panel, Part, Value
from markovgen.pages.style import BLUE, GREEN, GREY, ORANGE
from markovgen.statistics import textbook

PREDICTED = (
    "With a path of T states, you can train on all of it and certify from the training risk. Or you can train on the "
    "first half, and certify from the second. Hoeffding's and Bernstein's inequalities for Markov chains are the usual "
    "ways to use that second half. Each figure below is a median of a bound over the true future risk of the network "
    "that it covers, so 1 would be perfect."
)


@dataclass(frozen=True)
class Route:
    column: str
    name: str
    colour: str
    marker: str


ROUTES = (
    Route("training", "the certificate from the training risk", ORANGE, "v"),
    Route("held_out", "the held-out certificate", GREEN, "D"),
    Route("bernstein", "Bernstein's inequality", BLUE, "s"),
    Route("hoeffding", "Hoeffding's inequality", GREY, "o"),
)
COLUMNS = [route.column for route in ROUTES]
FACTORS = {"inputs": "inputs of the loss", "total": "total path length T", "kappa": "κ"}
TASKS = {"fit": "Fitting", "forecast": "Forecasting"}


def answer(pool: Pool) -> Answer | None:
    records = [record for setup in pool.setups for record in _comparisons(pool, setup)]
    if not records:
        return None
    cases = pd.DataFrame.from_records(records)
    useful = cases[cases[COLUMNS].notna().any(axis=1)]
    cases["best"] = useful[COLUMNS].idxmin(axis=1)
    parts: list[Part] = [*_figures(cases), _table(pool, cases)]
    findings = [sentence for route in ROUTES if (sentence := _where_it_wins(route, cases))]
    findings += _against_the_textbook(cases)
    halving = number(cases["halving"].median())
    findings.append(f"Training on half of the path changes the future risk by a median factor of {halving}.")
    return Answer("Which certificate?", PREDICTED, MEASURED, _headline(cases), findings, parts)


def _comparisons(pool: Pool, setup: Setup) -> Iterator[dict[str, object]]:
    """One for each T at which the run has a network on the whole path, and one on its first half."""
    rows = pool.stationary[pool.stationary["setup"] == setup.index].dropna(subset="future_risk")
    by_length = groups(rows[rows["s"] == rows["s"].min()], "n")
    for half, on_half in by_length.items():
        on_half = on_half[on_half["held_out_n"] == half].dropna(subset="held_out_bound")
        if on_half.empty or 2 * half not in by_length:
            continue
        on_whole = by_length[2 * half]
        risks = on_half["held_out_future_risk"].astype(float)
        paired = on_half.merge(on_whole, on=PATH, suffixes=("_half", ""))
        yield {
            "setup": setup.index,
            "task": setup.settings.task,
            "inputs": setup.inputs,
            "total": int(2 * half),
            "kappa": setup.kappa,
            "training": _median_ratio(on_whole["risk_bound"], on_whole["future_risk"], on_whole["vacuous"]),
            "held_out": _median_ratio(on_half["held_out_bound"], risks, on_half["held_out_vacuous"]),
            **_textbook_ratios(setup, on_half, risks),
            "halving": float((paired["future_risk_half"] / paired["future_risk"]).median()),
        }


def _median_ratio(bounds: pd.Series, risks: pd.Series, vacuous: pd.Series) -> float:
    """NaN if at least half of the bounds are vacuous."""
    if 2 * vacuous.eq(True).sum() >= len(vacuous):
        return float("nan")
    return float((bounds.astype(float) / risks).median())


def _textbook_ratios(setup: Setup, rows: pd.DataFrame, risks: pd.Series) -> dict[str, float]:
    """They need the norm of one step, which for a reversible chain is at most κ."""
    constants = setup.process.constants
    if not (constants and constants.reversible):
        return {"hoeffding": float("nan"), "bernstein": float("nan")}
    span = setup.settings.span
    ratios = {}
    for inequality in (textbook.hoeffding, textbook.bernstein):
        held_out = zip(rows["held_out_risk"], rows["held_out_loss_max"], rows["held_out_n"], strict=True)
        bounds = [
            inequality(mean, most, int(states) - span + 1, span, constants.kappa.value, setup.settings.delta)
            for mean, most, states in held_out
        ]
        series = pd.Series(bounds, rows.index)
        ratios[inequality.__name__] = _median_ratio(series, risks, series >= rows["held_out_loss_max"])
    return ratios


def _headline(cases: pd.DataFrame) -> str:
    wins = cases["best"].value_counts()
    tallies = [f"{route.name} in {wins[route.column]}" for route in ROUTES if route.column in wins]
    if not tallies:
        return f"Every bound is vacuous in {count(len(cases), 'case')}."
    return f"Of {count(len(cases), 'case')}, the tightest bound is {joined(tallies)}."


def _where_it_wins(route: Route, cases: pd.DataFrame) -> str:
    name = route.name[0].upper() + route.name[1:]
    values = cases[route.column].dropna()
    if values.empty:
        return f"{name} is vacuous or does not apply in every case."
    won = cases[cases["best"] == route.column]
    text = f"{name} is never the tightest."
    if len(won):
        places = [f"{TASKS[task].lower()} with {_extent(each)}" for task, each in groups(won, "task").items()]
        text = f"{name} is the tightest in {count(len(won), 'case')}: {'; '.join(places)}."
    if len(values) < len(cases):
        text += f" It is vacuous or does not apply in {len(cases) - len(values)}."
    return text


def _against_the_textbook(cases: pd.DataFrame) -> Iterator[str]:
    for task, members in groups(cases, "task").items():
        ours = members["held_out"].dropna()
        if ours.empty:
            continue
        text = f"{TASKS[task]}: the held-out certificate is {number(ours.min())} to {number(ours.max())} times the risk"
        for route in ROUTES[2:]:
            margins = ((members[route.column] - 1) / (members["held_out"] - 1)).where(members["held_out"] > 1).dropna()
            if len(margins):
                text += f"; {route.name} leaves a median of {number(margins.median())} times its margin over the risk"
        yield f"{text}."


def _extent(cases: pd.DataFrame) -> str:
    def span(column: str, form: str) -> str:
        return " to ".join(dict.fromkeys(format(end, form) for end in (cases[column].min(), cases[column].max())))

    noun = "input" if cases["inputs"].max() == 1 else "inputs"
    return f"{span('inputs', 'd')} {noun}, κ = {span('kappa', '.2g')} and T = {span('total', 'd')}"


def _figures(cases: pd.DataFrame) -> Iterator[Part]:
    for factor in FACTORS:
        panels = []
        for task, members in groups(cases, "task").items():
            fixed = [other for other in FACTORS if other != factor]
            # The longest line, and of those the one on the longest paths and with the fewest inputs.
            lines = sorted(
                groups(members, fixed).values(), key=lambda each: (-each["total"].max(), each["inputs"].min())
            )
            line = max(lines, key=lambda each: each[factor].nunique())
            if line[factor].nunique() > 1:
                panels.append(_panel(task, factor, line.sort_values(factor)))
        if panels:
            yield Figures(panels, "A point is missing where its bound is vacuous.")


def _panel(task: str, factor: str, line: pd.DataFrame) -> Panel:
    first = line.iloc[0]
    fixed = {
        "inputs": count(first["inputs"], "input"),
        "total": f"T = {first['total']}",
        "kappa": f"κ = {first['kappa']:.2g}",
    }
    del fixed[factor]
    title = f"{TASKS[task]}, {joined(list(fixed.values()))}"

    def draw(axes: Axes) -> None:
        for route in ROUTES:
            axes.plot(line[factor], line[route.column], marker=route.marker, color=route.colour, label=route.name)
        axes.axhline(1, color=GREY, linewidth=0.6)
        axes.set(title=title, xlabel=FACTORS[factor], ylabel="bound / true future risk", yscale="log")
        if factor != "kappa":
            axes.set(xscale="log")
            plots.tick_lengths(axes, line[factor])
        axes.grid(alpha=0.25)

    return Panel(f"certificates-{task}-{factor}", draw, title)


def _table(pool: Pool, cases: pd.DataFrame) -> Part:
    rows: list[list[Value]] = [
        [
            pool.setups[case["setup"]].label,
            case["inputs"],
            case["kappa"],
            case["total"],
            *(entry(case[column]) for column in (*COLUMNS, "halving")),
        ]
        for _, case in cases.iterrows()
    ]
    headings = (
        "setup",
        "inputs",
        "κ",
        "T",
        "from training",
        "held-out",
        "Bernstein",
        "Hoeffding",
        "risk on half / on all",
    )
    return table("certificates", headings, rows, "Median bounds over the true future risk. A dash is a vacuous bound.")


ANALYSIS = Analysis(answer, "a network with a held-out certificate at some N, and a network at 2N")
