"""What changing one setting of the network does to the class bound, the network's own norm and the real gap."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from markovgen.findings import plots
from markovgen.findings.answer import AGREES, DISAGREES, LOOSE, Analysis, Answer, entry, interval, table
from markovgen.findings.labels import canonical, setting_name, spell, varying
from markovgen.findings.pool import PATH, Pool
from markovgen.findings.setups import SCENARIO, about_the_paths
from markovgen.findings.words import capital, kinds, listing, naming, noisy_gap_findings, part_of, span
from markovgen.pages.numbers import number
from markovgen.pages.parts import Badge, Figures, Part, Table, Value
from markovgen.statistics.estimates import Estimate, mean_of_paths
from markovgen.statistics.shares import FAMILY_LEVEL, rejected

PREDICTED = (
    "A network's gap is at most the norm of its loss times the path's distance from the law. The class bound replaces "
    "that norm by a bound on it for all networks with no larger weights, as the paper does. It grows with depth, heads "
    "and window, and with the activation's derivatives. The theory does not say that the real gap grows with it."
)
CLASS_BOUND = "log10_class_bound"
MEASURES = {
    CLASS_BOUND: "class bound",
    "norm": "norm",
    "bound": "bound",
    "gap": "gap",
    "empirical_risk": "training risk",
}
NOT_SHARP = 2  # orders of magnitude between a bound and the gap
Moves = dict[str, float]  # the changes in log10 that are significant, by the effect's label


@dataclass(frozen=True)
class Effect:
    label: str  # as in "depth 2 → 4"
    changes: dict[str, Estimate]  # of log10 of each measure


def answer(pool: Pool) -> Answer | None:
    rows = pool.rows.dropna(subset="gap")
    if rows.empty:
        return None
    logs = _logarithms(rows)
    effects = _effects(pool, logs)
    if not effects:
        return None
    measured = [measure for measure in MEASURES if any(measure in each.changes for each in effects)]
    moves = {measure: _significant_moves(effects, measure) for measure in measured}
    verdict, on_the_class_bound = _class_bound(logs)
    findings = [*_tracking(effects, moves), *on_the_class_bound]
    findings += [_what_moves(effects, measure, moves[measure]) for measure in measured if measure != "bound"]
    findings += noisy_gap_findings(rows)
    if "norm" in moves:
        findings.append(f"The networks' own norms are {kinds(rows['norm_kind'])}.")
    parts: list[Part] = [_figures(effects), _change_table(effects), _level_table(pool, rows)]
    return Answer("The network's settings", PREDICTED, verdict, _headline(moves), findings, parts)


def _logarithms(rows: pd.DataFrame) -> pd.DataFrame:
    """Each measure's log10 where that is finite, beside the columns that say whose it is."""
    logs = rows[["setup", *PATH, *SCENARIO]].copy()
    for measure in MEASURES:
        with np.errstate(divide="ignore"):
            values = rows[measure] if measure == CLASS_BOUND else np.log10(rows[measure])
        logs[measure] = values.where(np.isfinite(values))
    return logs


def _effects(pool: Pool, logs: pd.DataFrame) -> list[Effect]:
    by_setup = {index: part.set_index([*PATH, *SCENARIO])[list(MEASURES)] for index, part in logs.groupby("setup")}
    effects: list[Effect] = []
    for setting in varying(setup.by_name for setup in pool.setups):
        if setting == "window" or not about_the_paths(setting):
            effects += _effects_of(setting, pool, by_setup)
    return effects


def _effects_of(setting: str, pool: Pool, by_setup: dict[int, pd.DataFrame]) -> Iterator[Effect]:
    """Each value of the setting against its commonest, over all pairs of setups that differ in nothing else."""
    values: dict[str, Any] = {}  # by their canonical form, which is called a level here
    otherwise_equal: dict[str, dict[str, pd.DataFrame]] = defaultdict(dict)
    for index, logs in by_setup.items():
        settings = pool.setups[index].by_name
        level = canonical(settings.get(setting))
        values[level] = settings.get(setting)
        otherwise_equal[canonical(settings | {setting: None})][level] = logs
    uses = Counter(level for group in otherwise_equal.values() for level in group)
    [(base, _)] = uses.most_common(1)
    for level, value in values.items():
        if level == base:
            continue
        pairs = [group[level] - group[base] for group in otherwise_equal.values() if level in group and base in group]
        if not pairs:
            continue
        per_path = pd.concat(pairs).groupby(PATH).mean()
        changes = {}
        for measure in MEASURES:
            change = mean_of_paths(per_path[measure].dropna().to_numpy())
            if change:
                changes[measure] = change
        if "gap" in changes:
            yield Effect(f"{setting_name(setting)} {spell(values[base])} → {spell(value)}", changes)


def _significant_moves(effects: list[Effect], measure: str) -> Moves:
    changes = {each.label: each.changes[measure] for each in effects if measure in each.changes}
    two_sided = [min(1.0, 2 * min(change.p_above(0), change.p_below(0))) for change in changes.values()]
    significant = dict(zip(changes, rejected(two_sided), strict=True))
    return {label: change.value for label, change in changes.items() if significant[label]}


def _headline(moves: dict[str, Moves]) -> str:
    """Only significant moves count, since the largest of many noisy ones would overstate."""
    moved = []
    unmoved = []
    for measure in (CLASS_BOUND, "norm", "gap"):
        if measure not in moves:
            continue
        if moves[measure]:
            largest = max(map(abs, moves[measure].values()))
            moved.append(f"the {MEASURES[measure]} by up to {_size(largest)}")
        else:
            unmoved.append(f"the {MEASURES[measure]}")
    sentences = []
    if moved:
        sentences.append(f"Changing a single setting moves {listing(moved)}.")
    if unmoved:
        sentences.append(f"No single change has a significant effect on {listing(unmoved, 'or')}.")
    return " ".join(sentences)


def _what_moves(effects: list[Effect], measure: str, moves: Moves) -> str:
    tried = sum(measure in each.changes for each in effects)
    largest_first = sorted(moves, key=lambda label: -abs(moves[label]))
    return naming(
        f"The {MEASURES[measure]} moves significantly under {part_of(len(moves), tried, 'change')}",
        (f"{label} ({_change(moves[label])})" for label in largest_first),
    )


def _tracking(effects: list[Effect], moves: dict[str, Moves]) -> list[str]:
    """How well the change in each bound foretells the change in the gap."""
    misses = []
    contrary = []
    for measure, name in (("bound", "the network's own bound"), (CLASS_BOUND, "the class bound")):
        if measure not in moves:
            continue
        both = [each.changes for each in effects if measure in each.changes]
        apart = [abs(changes[measure].value - changes["gap"].value) for changes in both]
        misses.append(f"by {_size(float(np.median(apart)))} for {name}")
        opposite = [label for label, move in moves[measure].items() if move * moves["gap"].get(label, 0) < 0]
        if opposite:
            contrary.append(f"{capital(name)} and the gap move in opposite directions for {listing(opposite)}.")
    if not misses:
        return []
    opening = "If the change in a bound is used to predict the change in the gap, the median prediction is off"
    return [" ".join([f"{opening} {', and '.join(misses)}.", *contrary])]


def _class_bound(logs: pd.DataFrame) -> tuple[Badge, list[str]]:
    above = (logs[CLASS_BOUND] - logs["gap"]).groupby(logs["setup"]).median().dropna()
    if above.empty:
        return Badge("no class bound"), []
    finding = f"For each setup's median network, the class bound is {span(above)} orders of magnitude above the gap."
    if (above < 0).any():
        return DISAGREES, [finding, "A negative figure puts the class bound below the gap."]
    verdict = LOOSE if above.median() > NOT_SHARP else AGREES
    return verdict, [finding]


def _size(log10: float) -> str:
    return f"{number(log10)} orders of magnitude" if log10 >= 3 else f"a factor of {number(10**log10)}"


def _change(log10: float) -> str:
    if abs(log10) < 3:
        return f"× {number(10**log10)}"
    direction = "up" if log10 > 0 else "down"
    return f"{direction} {_size(abs(log10))}"


def _figures(effects: list[Effect]) -> Figures:
    panels = []
    for measure in (CLASS_BOUND, "norm", "gap", "empirical_risk"):
        name = MEASURES[measure]
        marks = [
            plots.Mark(each.label, interval(each.changes[measure]), 0.0) for each in effects if measure in each.changes
        ]
        if marks:
            title = f"The effect on the {name}"
            panels.append(
                plots.forest(f"effect-on-{name}", marks, title=title, xlabel="change in log10", reference="no change")
            )
    return Figures(panels, "Each panel has its own scale. Training is not tuned anew for each setting.")


def _change_table(effects: list[Effect]) -> Table:
    rows: list[list[Value]] = []
    for each in effects:
        changes = {measure: interval(change) for measure, change in each.changes.items()}
        rows.append([each.label, *map(changes.get, MEASURES)])
    caption = (
        "The mean change in log10, between networks that differ in one setting and share a path, with 95% intervals "
        f"over paths. A change is significant at level {FAMILY_LEVEL}, after Holm's correction within its column."
    )
    return table("effects", ("change", *MEASURES.values()), rows, caption)


def _level_table(pool: Pool, rows: pd.DataFrame) -> Table:
    medians = rows.groupby(["setup", *SCENARIO])[list(MEASURES)].median()
    levels: list[list[Value]] = [[pool.place(*where), *map(entry, values)] for where, values in medians.iterrows()]
    headings = MEASURES | {CLASS_BOUND: "log10 class bound"}
    return table("levels", ("scenario", *headings.values()), levels, "Medians over each scenario's networks.")


ANALYSIS = Analysis(answer, "two setups that differ in one setting of the network, with four paths in common")
