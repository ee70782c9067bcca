"""Next-symbol prediction: what N, the order and slow mixing cost, and what not knowing the chain costs."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from markovgen.common.text import count, joined
from markovgen.findings import plots
from markovgen.findings.answer import MEASURED, Analysis, Answer, entry, table
from markovgen.findings.labels import canonical, describe, only, varying
from markovgen.findings.pool import PATH, Pool, groups
from markovgen.findings.setups import Setup
from markovgen.pages.numbers import number
from markovgen.pages.parts import Figures, Panel, Part, Value
from markovgen.statistics.estimates import mean_of_paths

PREDICTED = (
    "The excess is a network's stationary cross-entropy less the entropy rate, in nats. For counts of the right order "
    "r over K symbols it is about K^r (K − 1)/(2N), once the path has often visited every context. That does not "
    "depend on the mixing time. Slow mixing should matter where the path is too short to show the contexts in their "
    "stationary shares, and for a certificate, which must wait for the chain to forget."
)
SLOWING = ("param.stay", "param.matrix")  # chains that differ in nothing else are compared by their mixing times
# The errors of one network: a column, and what it is.
ERRORS = {
    "training_excess": "the training risk, less the chain's own on the same symbols,",
    "excess_risk": "the excess",
    "gap": "the gap",
}


def answer(pool: Pool) -> Answer | None:
    setups = [setup for setup in pool.setups if _has_excess(setup)]
    if not setups:
        return None
    labels = _chain_labels(setups)
    rows = pd.concat([_rows_of(pool, setup, labels[_key(setup, "mixing")]) for setup in setups], ignore_index=True)
    networks = rows.drop_duplicates(["chain", "n", *PATH])  # the mixing bound has no part in training
    cases = _cases(networks, rows)
    findings = [
        *_on_slow_mixing(networks),
        *_on_not_knowing(cases),
        *_on_the_length(cases),
        *_on_the_order(cases),
        _on_the_coverage(rows),
    ]
    parts = [*_figures(cases), _table(cases)]
    return Answer("Predicting the next symbol", PREDICTED, MEASURED, _headline(cases), findings, parts)


def _has_excess(setup: Setup) -> bool:
    return any(row.excess and row.t == math.inf for run in setup.runs for row in run.document.rows)


def _chain_labels(setups: list[Setup]) -> dict[str, str]:
    """Setups that differ only in their mixing bound get one label, if possible from the other axes."""
    chains = {_key(setup, "mixing"): setup for setup in setups}
    named_axes = ["case", *varying(setup.by_name for setup in setups)]
    labels = {}
    for chain, setup in chains.items():
        axes = only(setup.runs[0].axes, (name for name in named_axes if name != "mixing"))
        labels[chain] = describe(axes) or setup.process.name
    if len(set(labels.values())) < len(labels):
        return {chain: setup.label for chain, setup in chains.items()}
    return labels


def _key(setup: Setup, *ignored: str) -> str:
    return canonical({name: value for name, value in setup.by_name.items() if name not in ignored})


def _rows_of(pool: Pool, setup: Setup, label: str) -> pd.DataFrame:
    results = setup.document.tokens
    assert results
    rows = pool.rows[(pool.rows["setup"] == setup.index) & (pool.rows["t"] == math.inf)]
    rows = rows.dropna(subset="excess_risk").drop_duplicates(["n", *PATH])
    of_counts = {
        (run.document.settings.seed, each.replica, each.n): each.future_risk
        for run in setup.runs
        for each in (run.document.tokens.baselines if run.document.tokens else [])
        if each.order == results.order
    }
    counts_risks = [of_counts.get(network, math.nan) for network in rows[[*PATH, "n"]].itertuples(index=False)]
    ratios = rows["held_out_bound"].astype(float) / rows["held_out_future_risk"].astype(float)
    return rows.assign(
        chain=label,
        at_any_speed=_key(setup, "mixing", *SLOWING),
        at_any_order=_key(setup, "mixing", "param.order"),
        order=results.order,
        chain_mixing_time=results.chain_mixing_time,
        mixing=setup.settings.mixing,
        counts_excess=np.array(counts_risks) - results.entropy_rate,
        ratio=ratios.where(rows["held_out_vacuous"].eq(False), math.inf),
    )


def _cases(networks: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """One for each chain and N: the mean errors, and each certificate's median ratio, which is infinite if vacuous."""
    about_the_chain = ("at_any_speed", "at_any_order", "order", "chain_mixing_time")
    how = dict.fromkeys(about_the_chain, "first") | dict.fromkeys((*ERRORS, "counts_excess"), "mean")
    cases = networks.groupby(["chain", "n"], sort=False).agg(how)
    for mixing in ("known", "path"):
        ratios = rows[rows["mixing"] == mixing].groupby(["chain", "n"])["ratio"]
        cases[mixing] = ratios.agg(lambda each: float(np.median(each))).astype(float)
    return cases.reset_index()


def _longest(cases: pd.DataFrame) -> pd.DataFrame:
    return cases[cases["n"] == cases["n"].max()]


def _headline(cases: pd.DataFrame) -> str:
    longest = _longest(cases)
    excess = _span(longest["excess_risk"])
    text = f"At N = {longest['n'].max():.0f}, the mean excess over the entropy rate is {excess} nats"
    text += f", over {count(len(longest), 'chain')}." if len(longest) > 1 else "."
    for mixing, words in (("known", "With the chain known"), ("path", "From the path and the order alone")):
        ratios = longest[mixing].dropna()
        useful = ratios[ratios < math.inf]
        if len(useful):
            text += f" {words}, the median certificate is {_span(useful)} times the risk"
            text += (
                "." if len(useful) == len(ratios) else f", and vacuous for {count(len(ratios) - len(useful), 'chain')}."
            )
        elif len(ratios):
            text += f" {words}, the median certificate is vacuous."
    return text


def _on_slow_mixing(networks: pd.DataFrame) -> Iterator[str]:
    """The slowest chain against the fastest, on paths that share their noise, at the shortest and the longest N."""
    for members in groups(networks, "at_any_speed").values():
        by_speed = members.sort_values("chain_mixing_time", kind="stable")
        fast = by_speed.iloc[0]
        slow = by_speed.iloc[-1]
        if fast["chain_mixing_time"] == slow["chain_mixing_time"]:
            continue
        on_fast, on_slow = (members[members["chain"] == each["chain"]] for each in (fast, slow))
        pairs = on_fast.merge(on_slow, on=["n", *PATH], suffixes=("_fast", "_slow"))
        for n, paired in groups(pairs[pairs["n"].isin((pairs["n"].min(), pairs["n"].max()))], "n").items():
            changes = [f"{words} {_change(paired, column)}" for column, words in ERRORS.items()]
            yield (
                f"At N = {n:.0f}, from a mixing time of {fast['chain_mixing_time']:,} ({fast['chain']}) to one of "
                f"{slow['chain_mixing_time']:,} ({slow['chain']}): {'; '.join(changes)}."
            )


def _change(paired: pd.DataFrame, column: str) -> str:
    before = paired[f"{column}_fast"].to_numpy(float)
    after = paired[f"{column}_slow"].to_numpy(float)
    means = f"from {number(before.mean())} to {number(after.mean())}"
    if (difference := mean_of_paths(after - before)) is None:
        return f"goes {means}, on too few paths to judge"
    low, high = difference.interval
    if low > 0:
        return f"rises {means}"
    if high < 0:
        return f"falls {means}"
    return f"goes {means}, which chance could explain"


def _on_not_knowing(cases: pd.DataFrame) -> Iterator[str]:
    compared = cases[(cases["known"] < math.inf) & cases["path"].notna()]
    if compared.empty:
        return
    kept = compared[compared["path"] < math.inf]
    text = (
        f"Not knowing the chain makes the median certificate vacuous in {len(compared) - len(kept)} of the "
        f"{count(len(compared), 'case')} in which knowing it does not."
    )
    factors = [f"{_span(each['path'] / each['known'])} at N = {n:.0f}" for n, each in groups(kept, "n").items()]
    yield f"{text} In the others it multiplies the bound by {joined(factors)}." if factors else text


def _on_the_length(cases: pd.DataFrame) -> Iterator[str]:
    curves = [each for each in groups(cases, "chain").values() if len(each) > 1]
    if not curves:
        return
    slopes = pd.DataFrame([{column: _slope(each, column) for column in ("excess_risk", "gap")} for each in curves])
    yield (
        f"Against N, a line on logarithmic axes gives the mean excess a slope of {_span(slopes['excess_risk'])}, and "
        f"the mean gap one of {_span(slopes['gap'])}."
    )
    longest = _longest(cases)
    yield (
        f"At N = {longest['n'].max():.0f}, the networks' mean excess is "
        f"{_span(longest['excess_risk'] / longest['counts_excess'])} times that of add-β counts of the right order."
    )


def _slope(curve: pd.DataFrame, column: str) -> float:
    values = plots.positive(curve[column])
    return math.nan if np.isnan(values).any() else float(np.polyfit(np.log(curve["n"]), np.log(values), 1)[0])


def _on_the_order(cases: pd.DataFrame) -> Iterator[str]:
    for members in groups(_longest(cases), "at_any_order").values():
        if len(members) > 1:
            ordered = members.sort_values("order")
            orders = joined([str(order) for order in ordered["order"]])
            excesses = joined([number(excess) for excess in ordered["excess_risk"]])
            gaps = joined([number(gap) for gap in ordered["gap"]])
            yield (
                f"At N = {members['n'].max():.0f}, the orders {orders} have a mean excess of {excesses}, and a mean "
                f"gap of {gaps}."
            )


def _on_the_coverage(rows: pd.DataFrame) -> str:
    ratios = rows["ratio"][rows["ratio"] < math.inf]
    return f"Of {count(len(ratios), 'certificate')} that say something, {(ratios < 1).sum()} lie below the risk."


def _span(values: pd.Series) -> str:
    return " to ".join(dict.fromkeys((number(values.min()), number(values.max()))))


def _figures(cases: pd.DataFrame) -> Iterator[Part]:
    if cases["n"].nunique() > 1:
        excess = _against_n(cases, "excess_risk", "counts_excess", "The excess", "mean excess, in nats")
        gap = _against_n(cases, "gap", None, "The gap", "mean gap, in nats")
        yield Figures([excess, gap], "Dashed lines are for add-β counts of the right order.")
    by_speed = [each for each in groups(cases, "at_any_speed").values() if each["chain_mixing_time"].nunique() > 1]
    for index, members in enumerate(by_speed):
        members = members.assign(fitted_noise=-members["training_excess"]).sort_values("chain_mixing_time")
        chains = joined([f"“{chain}”" for chain in members["chain"].unique()])
        errors = _against_speed(members, index, "excess_risk", "fitted_noise", "The errors", "mean, in nats")
        bounds = _against_speed(members, index, "known", "path", "The certificates", "median bound / future risk")
        yield Figures(
            [errors, bounds],
            f"For {chains}. Left: the excess, and dashed, how far the training risk is below the chain's own. Right: "
            "with the chain known, and dashed, from the path alone. A vacuous or negative value has no point.",
        )


def _against_n(cases: pd.DataFrame, column: str, dashed: str | None, title: str, ylabel: str) -> Panel:
    curves = [
        plots.Line(chain, each["n"], each[column], each[dashed] if dashed else None)
        for chain, each in cases.sort_values("n", kind="stable").groupby("chain", sort=False)
    ]
    return plots.lines(f"tokens-{column}", curves, title=f"{title} against N", xlabel=plots.LENGTH, ylabel=ylabel)


def _against_speed(cases: pd.DataFrame, index: int, column: str, dashed: str, title: str, ylabel: str) -> Panel:
    curves = [
        plots.Line(f"N = {n:.0f}", each["chain_mixing_time"], each[column], each[dashed])
        for n, each in groups(cases, "n").items()
    ]
    name = f"tokens-mixing-{index + 1}-{column}"
    return plots.lines(name, curves, title=f"{title} against the mixing time", xlabel="mixing time", ylabel=ylabel)


def _table(cases: pd.DataFrame) -> Part:
    rows: list[list[Value]] = [
        [
            case["chain"],
            case["order"],
            case["chain_mixing_time"],
            int(case["n"]),
            *(entry(case[column]) for column in (*ERRORS, "counts_excess")),
            *("vacuous" if case[mixing] == math.inf else entry(case[mixing]) for mixing in ("known", "path")),
        ]
        for case in cases.to_dict("records")
    ]
    errors = "training excess", "excess", "gap", "excess of the counts"
    headings = ("chain", "order", "mixing time", "N", *errors, "bound / risk, known", "bound / risk, from the path")
    return table(
        "tokens", headings, rows, "Mean errors in nats, and median certificates over the risk that they cover."
    )


ANALYSIS = Analysis(answer, "the cross-entropy at t = inf, on the process tokens")
