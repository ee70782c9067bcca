"""The slope over a grid of (ν_g, ν_h), for each learner. Figures 2 and 3 of the paper."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, listing, part_of, table
from markovgen.findings.composition.learners import capital, data_settings, the
from markovgen.findings.composition.seeds import HIGHER, LOWER, Mean, mean, method
from markovgen.findings.composition.slopes import Slope, fit_slopes
from markovgen.findings.evidence import Evidence, key, spell
from markovgen.pages.parts import Badge, Figures, Panel, Part, Value, shown

PREDICTED = (
    "The slope follows −min(1/2, ν_g/d_in, ν_h/d_mid) over the map. A shallow network and a kernel have flatter "
    "slopes, above all where g is smooth and h is rough."
)
Point = tuple[float, float]  # ν_g, ν_h
Map = dict[Point, Slope]
SIDES = {LOWER: Badge("steeper", "good"), HIGHER: Badge("flatter", "bad")}
MOST_LABELLED = 7  # values along one side of a map


def answer(evidence: Evidence) -> Answer | None:
    if not (atlases := _atlases(evidence)):
        return None
    findings, blocks, sentences, sides = [], list[Part](), [], set()
    for chain, maps in atlases.items():
        (name, first), *rivals = maps.items()
        where = f" on {chain}" * (len(atlases) > 1)
        if gain := _gain(first):
            sides.add(gain.side())
            verb = {HIGHER: "follows", LOWER: "runs against"}.get(gain.side(), "is not shown to follow")
            sentences.append(
                f"{the(name)}'s map{where} {verb} the predicted pattern, with a gain of {shown(gain.entry)}"
            )
        differences = {rival: _differences(first, other) for rival, other in rivals}
        findings += [_finding(name, rival, found, where) for rival, found in differences.items() if found]
        blocks += _blocks(chain, maps, differences)
    findings.append(
        "The gain is the least-squares coefficient of the fitted slopes on the predicted ones. It is 1 if the map has "
        "the predicted relief, and 0 if it is unrelated."
    )
    verdict = DISAGREES if LOWER in sides else AGREES if sides == {HIGHER} else INCONCLUSIVE
    headline = capital("; ".join(sentences) or "the prediction is the same all over this map") + "."
    return Answer("The map of rates", PREDICTED, verdict, headline, findings, blocks)


def _atlases(evidence: Evidence) -> dict[str, dict[str, Map]]:
    """For each family of two-layer targets that differ only in ν, each learner's map."""
    families: dict[str, dict[str, Map]] = defaultdict(lambda: defaultdict(dict))
    chains = {}
    for slope in fit_slopes(evidence):
        if len(nu := slope.problem.predicted["nu"]) == 2:
            settings = data_settings(slope.problem.setup)
            family = key(settings | {"target_param": settings["target_param"] | {"nu": None}})
            families[family][slope.learner.name][float(nu[0]), float(nu[1])] = slope
            chains[family] = " → ".join(map(str, slope.problem.predicted["dims"]))
    atlases: dict[str, dict[str, Map]] = {}
    for family, found in families.items():
        maps = dict(sorted(found.items(), key=lambda each: -len(each[1])))  # the fullest leads
        if all(len(set(side)) > 1 for side in zip(*next(iter(maps.values())), strict=True)):
            atlases[chains[family] + f" ({len(atlases) + 1})" * (chains[family] in atlases)] = maps
    return atlases


def _gain(found: Map) -> Mean | None:
    """Fitted for each seed over the whole map, since a seed's cells share their noise."""
    predicted = np.array([slope.predicted for slope in found.values()])
    if not np.ptp(predicted):
        return None
    centred = predicted - predicted.mean()
    return mean(pd.concat([slope.by_unit for slope in found.values()], axis=1) @ (centred / (centred @ centred)))


def _differences(first: Map, other: Map) -> dict[Point, Mean]:
    return {at: found for at in first if at in other and (found := mean(first[at].by_unit - other[at].by_unit))}


def _finding(name: str, rival: str, found: Mapping[Point, Mean], where: str) -> str:
    def part(word: str, side: Badge) -> str:
        points = [f"({spell(g)}, {spell(h)})" for (g, h), each in found.items() if each.side() == side]
        return f"{word} at {part_of(len(points), len(found), 'point')}" + f" ({listing(points)})" * (
            0 < len(points) < len(found)
        )

    return (
        f"Against {the(rival)}{where}, {the(name)}'s slope is {part('steeper', LOWER)}, and {part('flatter', HIGHER)}."
    )


def _blocks(chain: str, maps: Mapping[str, Map], differences: Mapping[str, Mapping[Point, Mean]]) -> list[Part]:
    name, first = next(iter(maps.items()))
    slopes = {"predicted": {at: slope.predicted for at, slope in first.items()}}
    slopes |= {learner: {at: slope.fitted.value for at, slope in found.items()} for learner, found in maps.items()}
    gaps = {f"{name} − predicted": {at: slope.fitted.value - slope.predicted for at, slope in first.items()}}
    gaps |= {
        f"{name} − {rival}": {at: each.value for at, each in found.items()}
        for rival, found in differences.items()
        if found
    }
    steepest = min(value for found in slopes.values() for value in found.values())
    widest = max(0.01, *(abs(value) for found in gaps.values() for value in found.values()))
    rows: list[list[Value]] = [
        [spell(g), spell(h), rival, each.count, each.entry, SIDES.get(each.side(), each.side())]
        for rival, found in differences.items()
        for (g, h), each in found.items()
    ]
    blocks: list[Part] = [
        Figures([_map(*each, "viridis", (steepest, 0)) for each in slopes.items()], f"Slopes on {chain}."),
        Figures([_map(*each, "RdBu_r", (-widest, widest)) for each in gaps.items()], "Below 0, the first is steeper."),
    ]
    if rows:
        caption = f"The slope of {the(name)} minus each rival's. {method(slope.problem for slope in first.values())}"
        columns = ("ν_g", "ν_h", "against", "seeds", "difference", "verdict")
        blocks.append(table("slope-differences", columns, rows, caption))
    return blocks


def _map(title: str, values: Mapping[Point, float], colours: str, limits: Sequence[float]) -> Panel:
    inner, outer = (sorted(set(side)) for side in zip(*values, strict=True))
    grid = np.array([[values.get((g, h), np.nan) for g in inner] for h in outer])

    def draw(axes: Axes) -> None:
        mesh = axes.pcolormesh(grid, cmap=colours, vmin=limits[0], vmax=limits[1])
        axes.figure.colorbar(mesh)
        axes.set(title=capital(title), xlabel="ν_g, of the inner function", ylabel="ν_h, of the outer")
        axes.set_xticks(np.arange(len(inner)) + 0.5, list(map(spell, inner)))
        axes.set_yticks(np.arange(len(outer)) + 0.5, list(map(spell, outer)))
        for row, column in np.argwhere(np.isfinite(grid) & (max(grid.shape) <= MOST_LABELLED)):
            light = np.dot(mesh.to_rgba(grid[row, column])[:3], (0.3, 0.59, 0.11)) > 0.5
            words, colour = f"{grid[row, column]:z.2f}".replace("-", "−"), "black" if light else "white"
            axes.text(column + 0.5, row + 0.5, words, ha="center", va="center", color=colour)

    return Panel(f"map-{title}", draw, f"{title}, over the two layers' smoothness", height=2.9)


ANALYSIS = Analysis(answer, "two values each of ν_g and ν_h, independent data and two lengths")
