"""The tables of one run's page."""

from collections.abc import Iterator, Sequence

from markovgen.pages.numbers import number, percent_confidence
from markovgen.pages.parts import Badge, Part, Table, Value, verdict_badge
from markovgen.runs.document import RunDocument
from markovgen.runs.page.summary import Flag, Number, Summary
from markovgen.runs.records import Case, Check

Column = tuple[str, Sequence[Value]]  # a heading, which is empty for a flag on the column before, and its entries


def checks(document: RunDocument) -> Iterator[Part]:
    if not document.checks:
        return
    verdicts = [(check.name, verdict_badge(check.verdict), check.claim, check.finding) for check in document.checks]
    yield Table("checks", ("check", "verdict", "claim", "finding"), verdicts)
    cases = [_case(check, case) for check in document.checks for case in check.cases]
    headings = "check", "case", "verdict", "statistic", "interval", "limit", "finding"
    yield Table("cases", headings, cases, "Every case, with its statistic and interval", folded=True)


def risks(summaries: Sequence[Summary], tag: str) -> Table:
    noisy = any(summary.noisy_gap for summary in summaries)
    columns = [
        _lengths(summaries),
        _medians(summaries, "training risk", lambda row: row.empirical_risk),
        _medians(summaries, "future risk", lambda row: row.future_risk),
        _medians(summaries, "error rate", lambda row: row.error_rates.future_error_rate if row.error_rates else None),
        _medians(summaries, "gap", lambda row: row.gap),
        _medians(summaries, "± error", lambda row: row.future_risk_error if noisy else None),
        _medians(summaries, "bound on the gap", lambda row: row.bound),
        _flags(summaries, "vacuous", lambda row: row.vacuous),
        _medians(summaries, "bound on the risk", lambda row: row.risk_bound),
        _medians(summaries, "norm", lambda row: row.norm),
        _medians(summaries, "range of the loss", lambda row: row.trivial_bound),
        _medians(summaries, "log₁₀ class bound", lambda row: row.log10_class_bound),
        _flags(summaries, "class bound vacuous", lambda row: row.class_bound_vacuous),
    ]
    return _table("risks" + tag, columns)


def held_out(summaries: Sequence[Summary], tag: str) -> Table:
    columns = [
        _lengths(summaries),
        ("states held out", [summary.held_out_states or None for summary in summaries]),
        _medians(summaries, "held-out risk", lambda row: row.held_out_risk),
        _medians(summaries, "future risk", lambda row: row.held_out_future_risk),
        _medians(summaries, "held-out bound on the risk", lambda row: row.held_out_bound),
        _flags(summaries, "vacuous", lambda row: row.held_out_vacuous),
        _medians(summaries, "largest possible loss", lambda row: row.held_out_loss_max),
        ("change to bound the loss", [each.kind(lambda row: row.held_out_change) or None for each in summaries]),
    ]
    caption = (
        "Medians. Where the model or the loss was changed to bound the loss, the risks are those after the change."
    )
    return _table("held-out" + tag, columns, caption)


def complexity(summaries: Sequence[Summary]) -> Table:
    columns = [
        _lengths(summaries),
        _medians(summaries, "product of F1 norms", lambda row: row.relu.f1_product if row.relu else None),
        _medians(summaries, "Lipschitz, at least", lambda row: row.relu.lipschitz_lower if row.relu else None),
        _medians(summaries, "at most", lambda row: row.relu.lipschitz_upper if row.relu else None),
        _medians(summaries, "R", lambda row: row.relu.complexity if row.relu else None),
        _medians(summaries, "R, numerical ranks", lambda row: row.relu.complexity_numerical_rank if row.relu else None),
        _medians(summaries, "F1 bound", lambda row: row.relu.f1_bound if row.relu else None),
        _flags(summaries, "vacuous", lambda row: row.relu.f1_bound_vacuous if row.relu else None),
        _medians(summaries, "proved F1 bound", lambda row: row.relu.f1_proved_bound if row.relu else None),
        _medians(summaries, "middle dimension", lambda row: row.relu.middle_dimension if row.relu else None),
    ]
    caption = "Medians. The F1 bound is the paper's with its constant set to 1, for independent data: an index only."
    return _table("complexity", columns, caption)


def distances(summaries: Sequence[Summary], delta: float, tag: str) -> Table:
    known = [summary.distances for summary in summaries if summary.distances]
    bounds = [each.bound for each in known]
    columns: list[Column] = [
        ("N", [each.n for each in known]),
        ("paths", [each.paths or None for each in known]),
        (f"mean of {summaries[0].measured_name}", [each.mean for each in known]),
        (f"{percent_confidence(delta)} quantile", [each.quantile for each in known]),
        (f"bound on {summaries[0].distance_name}", [bound.value for bound in bounds]),
        ("", [Badge("vacuous") if bound.vacuous else None for bound in bounds]),
        ("= transient", [bound.transient for bound in bounds]),
        ("+ start", [bound.start for bound in bounds]),
        ("+ mean", [bound.mean for bound in bounds]),
        ("+ concentration", [bound.concentration for bound in bounds]),
        ("paper's form", [bound.paper for bound in bounds]),
    ]
    return _table("distances" + tag, columns)


def decomposition(summaries: Sequence[Summary], bayes_risk: float) -> Table:
    rows = [
        (summary.n, summary.future_risk, bayes_risk, summary.future_risk - bayes_risk, summary.training_risk)
        for summary in summaries
        if summary.future_risk is not None
    ]
    return Table("decomposition", ("N", "future risk", "= Bayes risk", "+ signal not learned", "training risk"), rows)


def _case(check: Check, case: Case) -> Sequence[Value]:
    interval = " to ".join(map(number, case.interval)) if case.interval else number(None)
    return check.name, case.label, verdict_badge(case.verdict), case.statistic, interval, case.limit, case.finding


def _lengths(summaries: Sequence[Summary]) -> Column:
    return "N", [summary.n for summary in summaries]


def _medians(summaries: Sequence[Summary], heading: str, of: Number) -> Column:
    return heading, [summary.median(of) for summary in summaries]


def _flags(summaries: Sequence[Summary], text: str, flag: Flag) -> Column:
    return "", [Badge(text) if summary.mostly(flag) else None for summary in summaries]


def _table(name: str, columns: Sequence[Column], caption: str = "") -> Table:
    """Without the columns that are empty."""
    kept = [(heading, values) for heading, values in columns if any(each is not None for each in values)]
    rows = list(zip(*(values for _, values in kept), strict=True))
    return Table(name, [heading for heading, _ in kept], rows, caption)
