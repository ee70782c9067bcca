"""The page of the study in coverage.py. Every figure in its text is computed from the results."""

from functools import partial
from typing import Any

from matplotlib.axes import Axes

from benchmarks.ranges import equal_models
from benchmarks.ranges.real import FEWEST_ROWS, MAIN, ORIGINS, VERDICTS
from benchmarks.ranges.real_series import LONGEST
from benchmarks.ranges.simulated_page import simulated_findings, simulated_sections
from markovgen.pages.parts import Figures, Page, Panel, Paragraph, Part, Section, Table, Value
from markovgen.pages.style import BLUE, GREY, ORANGE

Results = dict[str, Any]
PARTS = ("test", "validation", "development")


def study_page(results: Results) -> Page:
    test = results["real"]["test"]
    main = test["variants"][MAIN]

    def interval(key: str, form: str = ".0%") -> str:
        low, high = test["intervals"][key]
        return f"({low:{form}} to {high:{form}})"

    headline = (
        f"On {len(test['series'])} real series that it was not tuned on, the audit's 95% range held the later error "
        f"{main['held']:.1%} of the time."
    )
    findings = [
        f"That is {main['held']:.1%} {interval('held', '.1%')} of {main['audits']:,} audits. The range for stationary "
        f"losses held {main['stationary held']:.1%}. The audit's mean interval score was {main['score ratio']:.2f} "
        f"{interval('score ratio', '.2f')} times that range's, and lower is better.",
        f"{main['trust']:.0%} {interval('trust')} of those audits said “trust”. The later error was more than 1.5 "
        f"times off the held-out one in {main['off under trust']:.0%} {interval('off under trust')} of them, and in "
        f"{main['off under do not trust']:.0%} {interval('off under do not trust')} of those that said “do not trust”.",
        *simulated_findings(results),
    ]
    sections = [
        Section("Real series", _real(results["real"])),
        *simulated_sections(results),
        Section("Equally good models", [_equal_models(results["equal models"])]),
    ]
    subject = (
        "Made by: python -m benchmarks.ranges.coverage. figures.json holds every cell. All figures are estimates. In "
        "brackets are 90% intervals, from resampling groups of related series."
    )
    return Page("Coverage of the future loss range", headline, findings, sections, subject)


def _real(real: Results) -> list[Part]:
    method = (
        f"Each series is audited as it stood at {ORIGINS} origins, from 35% of its length (and at least {FEWEST_ROWS} "
        "rows) to 77%. The model is fitted on the first 70% of what was known then, and the other n losses give the "
        "range. The verdict also uses the training losses. Both are judged by the same model's error over the next H "
        "steps. The main figures are for the linear model and the squared error, at H = n and H = n/4. Each other row "
        "changes one thing, and the transformer gets only the first and the last origin. The score is the interval "
        "score of the logarithm, with every value raised to at least 1% of the held-out error (of the later one, if "
        "that is 0)."
    )
    split = (
        "The range's constants were set on the development part, and the verdict's on the development and validation "
        "parts. Nothing was set on the test part, whose list was fixed before any of its series was audited. Related "
        "series form a group, which lies wholly in one part. Most traded prices are taken as log returns, missing "
        f"values are left out, and a long series is cut to its last {LONGEST:,} values."
    )
    panel = Panel("real", partial(_by_series, series=real["test"]["series"]), "Coverage by series", True, 7.5)
    parts: list[Part] = [Paragraph(method), Paragraph(split)]
    parts += [_variants(part, real[part]) for part in PARTS]
    parts += [_by_verdict(real), Figures([panel], "The test series, in the main setting.")]
    return parts + [_series(part, real[part]["series"]) for part in PARTS]


def _share(value: float | None) -> str | None:
    return None if value is None else f"{value:.1%}"


def _variants(part: str, results: Results) -> Table:
    shares = ("above", "held at 80%", "trust", "off under trust", "off under do not trust")
    rows: list[list[Value]] = [
        [name, own["audits"], _share(own["held"]), _share(own["stationary held"]), own["score ratio"]]
        + [_share(own[key]) for key in shares]
        for name, own in results["variants"].items()
    ]
    columns = ("setting", "audits", "held", "stationary range held", "score ratio", "missed above", "80% range held")
    columns += ("trust", "off under trust", "off under do not trust")
    return Table(part, columns, rows, f"The {part} part: {len(results['series'])} series.")


def _by_verdict(real: Results) -> Table:
    main = real["test"]["variants"][MAIN]
    rows: list[list[Value]] = [
        [
            verdict,
            _share(main[verdict]),
            _share(main[f"off under {verdict}"]),
            _share(main[f"held under {verdict}"]),
            main[f"spread under {verdict}"],
        ]
        for verdict in VERDICTS
    ]
    columns = ("verdict", "share of audits", "over 1.5 times off", "range held", "median of upper over lower end")
    return Table("by-verdict", columns, rows, "The test part in the main setting, by verdict.")


def _series(part: str, series: Results) -> Table:
    rows: list[list[Value]] = [
        [name, own["group"], *(f"{own[key]:.0%}" for key in ("held", "stationary held", "trust")), own["score ratio"]]
        for name, own in series.items()
    ]
    columns = ("package/data set: column", "group", "held", "stationary range held", "trust", "score ratio")
    caption = f"The {part} series. They are the work of the authors of these packages and of the sources they cite"
    return Table(f"{part}-series", columns, rows, caption, folded=True)


def _by_series(axes: Axes, series: Results) -> None:
    names = sorted(series, key=lambda name: (series[name]["held"], series[name]["stationary held"]))
    places = range(len(names))
    axes.plot([series[name]["stationary held"] for name in names], places, "o", color=GREY, label="stationary range")
    axes.plot([series[name]["held"] for name in names], places, "x", color=BLUE, ms=7, label="the audit's range")
    axes.axvline(0.95, color=ORANGE, linewidth=1)
    axes.set_yticks(places, names, fontsize=8)
    axes.set(xlabel="share of audits in which the 95% range held", ylim=(-1, len(names)))


def _equal_models(results: list[Results]) -> Table:
    keys = (*equal_models.ERRORS, "statsmodels", "any in a table", "overall", "power")
    rows: list[list[Value]] = [[row["lead"], row["cutoffs"], *(_share(row[key]) for key in keys)] for row in results]
    caption = (
        "How often compare calls two models with equal squared error different, at a level of 5%, with a cutoff at "
        f"every step. The first four columns are for one test alone, over {equal_models.SERIES:,} series with errors "
        "of each kind; “unlike” sets overlapping normal errors against independent uniform ones. “statsmodels” is its "
        "Diebold–Mariano test with Harvey's correction, on the worst of those kinds. The next two are over "
        f"{equal_models.TABLES} tables of {equal_models.SERIES_IN_A_TABLE} series: any corrected p-value under 5%, and "
        f"the overall test. Power is for one test alone, where one model's RMSE is {equal_models.WORSE} times the "
        "other's."
    )
    return Table("equal-models", ("lead", "cutoffs", *keys), rows, caption)
