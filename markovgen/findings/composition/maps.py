"""The slope over a grid of (ν_g, ν_h), for each learner. Figures 2 and 3 of the paper."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from markovgen.findings.answer import AGREES, DISAGREES, INCONCLUSIVE, Analysis, Answer, table
from markovgen.findings.composition.learners import data_settings, dimensions, the
from markovgen.findings.composition.seeds import HIGHER, LOWER, UNRESOLVED, Mean, mean, method
from markovgen.findings.composition.slopes import FLATTER, STEEPER, ErrorSlope, fit_slopes
from markovgen.findings.labels import canonical, spell
from markovgen.findings.pool import Pool
from markovgen.findings.words import capital, listing, part_of
from markovgen.pages.parts import Badge, Figures, Panel, Part, Table, Value, shown

PREDICTED = (
    "The target is h(g(x)), where g has smoothness ν_g and d_in inputs, and h has smoothness ν_h and d_mid inputs. "
    "The slope of log error against log N should be −min(1/2, ν_g/d_in, ν_h/d_mid) at every point (ν_g, ν_h). A "
    "shallow network and a kernel should have flatter slopes, above all where g is smooth and h is rough."
)
GAIN = (
    "The gain is the least-squares coefficient of the fitted slopes on the predicted ones. It is 1 if the slopes "
    "differ from point to point by as much as predicted, and 0 if they are unrelated to the prediction."
)
Smoothness = tuple[float, float]  # ν_g, ν_h
SlopeMap = dict[Smoothness, ErrorSlope]
SIDES = {LOWER: STEEPER, HIGHER: FLATTER, UNRESOLVED: UNRESOLVED}
FOLLOWING = {HIGHER: "follow", LOWER: "run against", UNRESOLVED: "are not shown to follow"}
MOST_LABELLED = 7  # values along one side of a map


@dataclass(frozen=True)
class Atlas:
    """Each learner's map, for two-layer targets that differ only in ν. The learner with the fullest map leads."""

    label: str
    maps: dict[str, SlopeMap]

    @property
    def leader(self) -> str:
        return next(iter(self.maps))

    @property
    def leading_map(self) -> SlopeMap:
        return self.maps[self.leader]

    @cached_property
    def differences(self) -> dict[str, dict[Smoothness, Mean]]:
        """For each rival that shares a point with the leader: the leader's slope minus its own."""
        differences: dict[str, dict[Smoothness, Mean]] = defaultdict(dict)
        for rival in list(self.maps)[1:]:
            for point, slope in self.leading_map.items():
                other = self.maps[rival].get(point)
                difference = mean(slope.by_unit - other.by_unit) if other else None
                if difference:
                    differences[rival][point] = difference
        return differences


def answer(pool: Pool) -> Answer | None:
    atlases = _atlases(pool)
    if not atlases:
        return None
    findings = []
    parts: list[Part] = []
    clauses = []
    sides = set()
    for atlas in atlases:
        where = f" on {atlas.label}" if len(atlases) > 1 else ""
        gain = _gain(atlas.leading_map)
        if gain:
            sides.add(gain.side())
            clauses.append(
                f"{the(atlas.leader)}'s slopes{where} {FOLLOWING[gain.side()]} the predicted pattern, with a gain of "
                f"{shown(gain.entry)} where 1 is predicted"
            )
        findings += [_finding(atlas, rival, where) for rival in atlas.differences]
        parts += [_slope_figures(atlas), _difference_figures(atlas)]
        if atlas.differences:
            parts.append(_table(atlas))
    verdict = AGREES if sides == {HIGHER} else INCONCLUSIVE
    if LOWER in sides:
        verdict = DISAGREES
    headline = capital("; ".join(clauses) or "the prediction is the same all over this map") + "."
    return Answer("The map of rates", PREDICTED, verdict, headline, [*findings, GAIN], parts)


def _atlases(pool: Pool) -> list[Atlas]:
    families: dict[str, dict[str, SlopeMap]] = defaultdict(lambda: defaultdict(dict))
    labels = {}
    for slope in fit_slopes(pool):
        predicted = slope.problem.predicted
        if len(predicted.nu) != 2:
            continue
        setup = slope.problem.setup
        without_nu = {**setup.settings.target_param, "nu": None}
        family = canonical(data_settings(setup) | {"target_param": without_nu})
        inner, outer = predicted.nu
        families[family][slope.learner.name][float(inner), float(outer)] = slope
        labels[family] = dimensions(predicted)
    atlases: list[Atlas] = []
    for family, maps in families.items():
        fullest_first = sorted(maps, key=lambda learner: -len(maps[learner]))
        inner_values, outer_values = _sides(maps[fullest_first[0]])
        if len(inner_values) < 2 or len(outer_values) < 2:
            continue
        label = labels[family]
        if any(atlas.label == label for atlas in atlases):
            label += f" ({len(atlases) + 1})"
        atlases.append(Atlas(label, {learner: maps[learner] for learner in fullest_first}))
    return atlases


def _sides(by_point: Mapping[Smoothness, object]) -> tuple[list[float], list[float]]:
    """The values of ν_g, and those of ν_h."""
    return sorted({inner for inner, _ in by_point}), sorted({outer for _, outer in by_point})


def _gain(slopes: SlopeMap) -> Mean | None:
    """Fitted for each seed over the whole map, since a seed's cells share their noise."""
    predicted = np.array([slope.predicted for slope in slopes.values()])
    if not np.ptp(predicted):
        return None
    centred = predicted - predicted.mean()
    by_unit_and_point = pd.concat([slope.by_unit for slope in slopes.values()], axis=1)
    return mean(by_unit_and_point @ (centred / (centred @ centred)))


def _finding(atlas: Atlas, rival: str, where: str) -> str:
    differences = atlas.differences[rival]

    def points_where(side: Badge) -> str:
        points = [f"({spell(g)}, {spell(h)})" for (g, h), each in differences.items() if each.side() == side]
        share = part_of(len(points), len(differences), "point")
        return f"{share}, namely (ν_g, ν_h) = {listing(points)}" if 0 < len(points) < len(differences) else share

    return (
        f"Against {the(rival)}{where}, {the(atlas.leader)}'s slope is steeper at {points_where(LOWER)}. "
        f"It is flatter at {points_where(HIGHER)}."
    )


def _slope_figures(atlas: Atlas) -> Figures:
    by_title = {"predicted": {point: slope.predicted for point, slope in atlas.leading_map.items()}}
    for learner, slopes in atlas.maps.items():
        by_title[learner] = {point: slope.fitted.value for point, slope in slopes.items()}
    steepest = min(min(values.values()) for values in by_title.values())
    panels = [_panel(title, values, "viridis", steepest, 0) for title, values in by_title.items()]
    return Figures(panels, f"The slope of log error against log N, for targets with dimensions {atlas.label}.")


def _difference_figures(atlas: Atlas) -> Figures:
    misses = {point: slope.fitted.value - slope.predicted for point, slope in atlas.leading_map.items()}
    by_title = {f"{atlas.leader} − predicted": misses}
    for rival, differences in atlas.differences.items():
        by_title[f"{atlas.leader} − {rival}"] = {point: each.value for point, each in differences.items()}
    widest = max(0.01, *(abs(value) for values in by_title.values() for value in values.values()))
    panels = [_panel(title, values, "RdBu_r", -widest, widest) for title, values in by_title.items()]
    return Figures(panels, f"Differences of slopes. Below 0, {the(atlas.leader)}'s error falls faster.")


def _table(atlas: Atlas) -> Table:
    rows: list[list[Value]] = []
    for rival, differences in atlas.differences.items():
        for (inner, outer), each in differences.items():
            rows.append([spell(inner), spell(outer), rival, each.count, each.entry, SIDES[each.side()]])
    problems = [slope.problem for slope in atlas.leading_map.values()]
    caption = f"The slope of {the(atlas.leader)} minus each rival's. {method(problems)}"
    return table("slope-differences", ("ν_g", "ν_h", "against", "seeds", "difference", "verdict"), rows, caption)


def _panel(title: str, values: Mapping[Smoothness, float], colours: str, low: float, high: float) -> Panel:
    inner, outer = _sides(values)
    grid = np.array([[values.get((g, h), np.nan) for g in inner] for h in outer])

    def draw(axes: Axes) -> None:
        mesh = axes.pcolormesh(grid, cmap=colours, vmin=low, vmax=high)
        axes.figure.colorbar(mesh, ax=axes)
        axes.set(title=capital(title), xlabel="ν_g, of the inner function", ylabel="ν_h, of the outer")
        axes.set_xticks(np.arange(len(inner)) + 0.5, list(map(spell, inner)))
        axes.set_yticks(np.arange(len(outer)) + 0.5, list(map(spell, outer)))
        if max(grid.shape) > MOST_LABELLED:
            return
        for row, column in np.argwhere(np.isfinite(grid)):
            brightness = np.dot(mesh.to_rgba(grid[row, column])[:3], (0.3, 0.59, 0.11))
            colour = "black" if brightness > 0.5 else "white"
            text = f"{grid[row, column]:z.2f}".replace("-", "−")
            axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=colour)

    return Panel(f"map-{title}", draw, f"{title}, over the two layers' smoothness", height=2.9)


ANALYSIS = Analysis(answer, "two values each of ν_g and ν_h, independent data and two lengths")
