"""What the tables of a run and of a sweep add to the stored rows."""

from collections.abc import Iterator

from markovgen.common.strict_json import Json
from markovgen.runs.document import RunDocument


def bound_columns(document: RunDocument) -> Iterator[Json]:
    """For each row: our bound on the distance in its scenario, and the paper's form. A table of data has neither."""
    bounds = {each.scenario: each.bound for each in document.distances}
    for row in document.rows:
        bound = bounds.get(row.scenario)
        yield {"distance_bound": bound.value if bound else None, "paper_form": bound.paper if bound else None}


def version_columns(document: RunDocument) -> Json:
    return {f"version.{name}": version for name, version in document.versions.items()}
