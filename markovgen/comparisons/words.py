"""A comparison's answer in sentences and small tables, for the terminal, the page and a notebook alike."""

import math
from dataclasses import replace

from markovgen.audits.differences import FEWEST_OVERLAPS, FEWEST_PAIRS
from markovgen.audits.metrics import error_words
from markovgen.audits.page.words import change
from markovgen.audits.ranges.outlook import FACTOR, FEWEST_LOSSES
from markovgen.audits.ranges.stationary import MIN_LOSSES
from markovgen.common.text import count, joined
from markovgen.comparisons.document import ComparisonDocument, OverallPair
from markovgen.pages.parts import Interval, Table, Value


def error_name(document: ComparisonDocument) -> str:
    name = error_words(document.settings.loss)
    return f"scaled {name}" if document.scaled else name


def own_models(document: ComparisonDocument) -> list[str]:
    return [row.model for row in document.summary if not row.baseline]


def best_model(document: ComparisonDocument) -> str:
    """The user's model whose worst ratio to another of them is least. On equal rows it has the lowest error."""
    own = own_models(document)

    def worst_ratio(model: str) -> float:
        ratios = [pair.ratio for pair in _pairs_of(document, model) if pair.rival in own]
        return max(ratios, default=0.0)

    if any(math.isnan(pair.ratio) for pair in document.overall):
        return min((row for row in document.summary if not row.baseline), key=lambda row: row.scaled_error).model
    return min(own, key=worst_ratio)


def closest_pair(document: ComparisonDocument) -> OverallPair | None:
    """The best model against the runner-up, or against the best baseline if it is the only model."""
    own = own_models(document)
    pairs = _pairs_of(document, best_model(document))
    among_own = [pair for pair in pairs if pair.rival in own]
    return max(among_own or pairs, key=lambda pair: pair.ratio, default=None)


def is_clear(pair: OverallPair, document: ComparisonDocument) -> bool:
    return pair.p < 1 - document.settings.level


def headline(document: ComparisonDocument) -> str:
    pair = closest_pair(document)
    name = error_name(document)
    if pair is None:
        return f"{best_model(document)} has nothing to be compared with: no other forecast shares its rows."
    if math.isnan(pair.ratio):
        return f"Of your models, {pair.model} has the lowest {name}. Some are negative, so no ratio is given."
    if pair.ratio == 1:
        return f"{pair.model} and {pair.rival} have the same {name}."
    if pair.rival in own_models(document) and not _beats_all(pair.model, document):
        lead = (
            f"No model is known to beat all your others, as their rows differ. On the rows that they share, the {name} "
            f"of {pair.model} is {change(pair.ratio)} than that of {pair.rival}."
        )
    elif pair.rival in own_models(document):
        lead = f"Of your models, {pair.model} has the lowest {name}: {change(pair.ratio)} than that of {pair.rival}."
    else:
        lead = f"The {name} of {pair.model} is {change(pair.ratio)} than that of {pair.rival}."
    if math.isnan(pair.p):
        return f"{lead} The cutoffs are too few to test that."
    if is_clear(pair, document):
        return f"{lead} That is more than chance explains."
    return f"{lead} Chance could explain that."


def _beats_all(model: str, document: ComparisonDocument) -> bool:
    beaten = {pair.rival for pair in _pairs_of(document, model) if pair.ratio <= 1}
    return set(own_models(document)) <= {model, *beaten}


def winning_baselines(document: ComparisonDocument) -> list[str]:
    """A sentence for each baseline that has a lower error than some of the user's models."""
    own = own_models(document)
    sentences = []
    for baseline in (row.model for row in document.summary if row.baseline):
        beaten = [pair for pair in document.overall if pair.rival == baseline and pair.model in own and pair.ratio > 1]
        if not beaten:
            continue
        parts = [f"{change(pair.ratio)} for {pair.model}{_doubt(pair, document)}" for pair in beaten]
        verb = "wins" if any(is_clear(pair, document) for pair in beaten) else "does as well"
        sentences.append(f"A baseline {verb}: compared with {baseline}, the error is {joined(parts)}.")
    return sentences


def findings(document: ComparisonDocument) -> list[str]:
    sentences = winning_baselines(document)
    pair = closest_pair(document)
    if pair and pair.series > 1:
        sentences.append(
            f"{pair.model} has a lower error than {pair.rival} in {pair.series_won:,} of {pair.series:,} series."
        )
    if pair and math.isnan(pair.p):
        sentences.append(
            f"A test needs {FEWEST_PAIRS} cutoffs, and {FEWEST_OVERLAPS} times as many as overlap one forecast. These "
            f"two share {pair.cutoffs:,}."
        )
    return sentences + _separate_tests(document) + [_verdicts(document)]


def subject(document: ComparisonDocument) -> str:
    leads = sorted(set(document.table.lead))
    ahead = f"{leads[0]:,} to {leads[-1]:,} steps" if len(leads) > 1 else count(leads[0], "step")
    return (
        f"Compared: {count(len(own_models(document)), 'model')} on {document.series:,} series, in "
        f"{count(document.rows, 'row')} from {count(document.cutoffs, 'cutoff')}, {ahead} ahead."
    )


def summary_table(document: ComparisonDocument) -> Table:
    columns = ["model", "rows", error_words(document.settings.loss), "scaled", "trust", "cannot tell", "do not trust"]
    rows: list[list[Value]] = [
        [row.model, row.n, row.error, known(row.scaled_error), row.trust, row.cannot_tell, row.do_not_trust]
        for row in document.summary
    ]
    caption = "Each model's error over all its rows, and how many of its series and lead times got each verdict."
    if document.scaled:
        caption += (
            " So that no series outweighs the others, the scaled error divides each series' losses by its mean loss "
            "from forecasting each known value by the one before."
        )
    else:
        columns.pop(3)
        rows = [row[:3] + row[4:] for row in rows]
    return Table("summary", columns, rows, caption)


def overall_table(document: ComparisonDocument) -> Table:
    rows: list[list[Value]] = [
        [pair.model, pair.rival, interval(pair.ratio, pair.lower, pair.upper), known(pair.p), pair.n]
        for pair in document.overall
    ]
    caption = (
        f"The model's {error_name(document)} over the rival's, on the rows that both have, so below 1 the model is "
        f"better. The p-values and the {100 * document.settings.level:g}% intervals are estimated. They allow for "
        "overlap, for dependence in time and between series, and for the number of pairs."
    )
    return Table("overall", ("model", "rival", "ratio", "p", "rows"), rows, caption)


def known(value: float) -> float | None:
    return None if math.isnan(value) else value


def interval(value: float, lower: float, upper: float) -> Value:
    return known(value) if math.isnan(lower) else Interval(value, lower, upper)


def _pairs_of(document: ComparisonDocument, model: str) -> list[OverallPair]:
    """With that model first."""
    pairs = [pair for pair in document.overall if pair.model == model]
    return pairs + [_turned_round(pair) for pair in document.overall if pair.rival == model]


def _turned_round(pair: OverallPair) -> OverallPair:
    def inverse(ratio: float) -> float:
        return 1 / ratio if ratio else math.inf

    return replace(
        pair,
        model=pair.rival,
        rival=pair.model,
        ratio=inverse(pair.ratio),
        lower=inverse(pair.upper),
        upper=inverse(pair.lower),
        series_won=pair.series_lost,
        series_lost=pair.series_won,
    )


def _doubt(pair: OverallPair, document: ComparisonDocument) -> str:
    if math.isnan(pair.p):
        return " (not tested)"
    return "" if is_clear(pair, document) else " (within chance)"


def _separate_tests(document: ComparisonDocument) -> list[str]:
    tested = [p for p in document.pairs.p if not math.isnan(p)]
    if len(tested) <= len(document.overall):
        return []
    clear = sum(p < 1 - document.settings.level for p in tested)
    return [
        f"Taken one series and lead time at a time, {clear:,} of {len(tested):,} differences are beyond chance, once "
        "corrected for their number."
    ]


def _verdicts(document: ComparisonDocument) -> str:
    best = next(row for row in document.summary if row.model == best_model(document))
    table = document.table
    longest = max(n for model, n in zip(table.model, table.n, strict=True) if model == best.model)
    if longest < FEWEST_LOSSES:
        return (
            f"A series has at most {count(longest, 'forecast')} at one lead time. A range needs {MIN_LOSSES} and a "
            f"verdict {FEWEST_LOSSES}, so backtest from more cutoffs to get them."
        )
    total = best.trust + best.cannot_tell + best.do_not_trust
    return (
        f"For {best.model}, the error seen is a good guide to the later error in {best.trust:,} of {total:,} cases "
        f"(a series at one lead time), and a poor one in {best.do_not_trust:,}. A good guide is within a factor of "
        f"{FACTOR}."
    )
