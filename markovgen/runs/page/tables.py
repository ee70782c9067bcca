"""The tables of one run's page."""

from collections.abc import Iterator, Sequence

from markovgen.common.strict_json import Document
from markovgen.pages.numbers import number, percent_confidence
from markovgen.pages.parts import Badge, Block, Table, Value, verdict_badge
from markovgen.runs.page.summary import CellSummary

FLAGS = {"vacuous": "vacuous", "class_bound_vacuous": "class bound vacuous", "f1_bound_vacuous": "vacuous"}


def checks(document: Document) -> Iterator[Block]:
    if not (found := document["checks"]):
        return
    rows = [(check["name"], verdict_badge(check["verdict"]), check["claim"], check["finding"]) for check in found]
    yield Table("checks", ("check", "verdict", "claim", "finding"), rows)
    cases = [
        (
            *(check["name"], case["label"], verdict_badge(case["verdict"]), case["statistic"]),
            *(" to ".join(map(number, case["interval"] or [None])), case["limit"], case["finding"]),
        )
        for check in found
        for case in check["cases"]
    ]
    columns = "check", "case", "verdict", "statistic", "interval", "limit", "finding"
    yield Table("cases", columns, cases, "Every case, with its statistic and interval", folded=True)


def risks(cells: Sequence[CellSummary], tag: str) -> Table:
    columns = {
        "training risk": "empirical_risk",
        "future risk": "future_risk",
        "error rate": "future_error_rate",
        "gap": "gap",
        "± error": "future_risk_error",
        "bound on the gap": "bound",
        "?vacuous": "vacuous",
        "bound on the risk": "risk_bound",
        "norm": "norm",
        "range of the loss": "trivial_bound",
        "log₁₀ class bound": "log10_class_bound",
        "?class": "class_bound_vacuous",
    }
    if not any(cell.noisy_gap for cell in cells):
        del columns["± error"]
    return _medians("risks" + tag, cells, columns)


def complexity(cells: Sequence[CellSummary]) -> Table:
    columns = {
        "product of F1 norms": "f1_product",
        "Lipschitz, at least": "lipschitz_lower",
        "at most": "lipschitz_upper",
        "R": "complexity",
        "R, numerical ranks": "complexity_numerical_rank",
        "F1 bound": "f1_bound",
        "?vacuous": "f1_bound_vacuous",
        "proved F1 bound": "f1_proved_bound",
        "middle dimension": "middle_dimension",
    }
    caption = "Medians. The F1 bound is the paper's with its constant set to 1, for independent data: an index only."
    return _medians("complexity", cells, columns, caption)


def distances(cells: Sequence[CellSummary], delta: float, tag: str) -> Table:
    found, name = [cell.distances for cell in cells if cell.distances], cells[0].distance_name
    columns: dict[str, list[Value]] = {
        "N": [each["n"] for each in found],
        "paths": [each["paths"] or None for each in found],
        f"mean of {cells[0].measured_name}": [each["mean"] for each in found],
        f"{percent_confidence(delta)} quantile": [each["quantile"] for each in found],
        f"bound on {name}": [each["bound"]["value"] for each in found],
        "?vacuous": [Badge("vacuous") if each["bound"]["vacuous"] else None for each in found],
    }
    terms = {"= transient": "transient", "+ start": "start", "+ mean": "mean", "+ concentration": "concentration"}
    for heading, term in (terms | {"paper's form": "paper"}).items():
        columns[heading] = [each["bound"][term] for each in found]
    return _table("distances" + tag, columns)


def decomposition(cells: Sequence[CellSummary], noise: float) -> Table:
    risks = [(cell.n, cell.median("future_risk") or 0.0, cell.median("empirical_risk")) for cell in cells if cell.rows]
    columns = "N", "future risk", "= Bayes risk", "+ signal not learned", "training risk"
    return Table("decomposition", columns, [(n, future, noise, future - noise, seen) for n, future, seen in risks])


def _medians(name: str, cells: Sequence[CellSummary], fields: dict[str, str], caption: str = "") -> Table:
    """A heading that starts with ? is a flag on the column before it."""
    columns: dict[str, list[Value]] = {"N": [cell.n for cell in cells]}
    for heading, field in fields.items():
        if heading[0] == "?":
            columns[heading] = [Badge(FLAGS[field]) if cell.mostly(field) else None for cell in cells]
        else:
            columns[heading] = [cell.median(field) for cell in cells]
    return _table(name, columns, caption)


def _table(name: str, columns: dict[str, list[Value]], caption: str = "") -> Table:
    """Without the columns that are empty."""
    kept = {heading: values for heading, values in columns.items() if any(each is not None for each in values)}
    headings = ["" if heading[0] == "?" else heading for heading in kept]
    return Table(name, headings, list(zip(*kept.values(), strict=True)), caption)
