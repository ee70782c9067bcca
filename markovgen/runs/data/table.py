"""A labelled table as a run's data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from markovgen.runs.data.labelled_table import load_table
from markovgen.runs.data.source import DataSource, check_size
from markovgen.runs.settings import RunSettings
from simulators.base import MAX_INPUTS
from simulators.errors import InputError

if TYPE_CHECKING:
    from markovgen.runs.records import DataRecord
    from markovgen.runs.stages.context import Context
    from markovgen.runs.stages.sample import Sample


class TableSource(DataSource):
    scopes = frozenset({"table"})

    def __init__(self, settings: RunSettings) -> None:
        super().__init__(settings)
        self.table = table = load_table(settings.table, settings.label)
        self.name = table.name
        self.dim = len(table.columns)
        self.outputs = len(table.classes)
        self.target_words = f"{table.label} in {table.name}"
        if settings.span > 1:
            raise InputError("a table's rows are not a path; leave out --window and --task")
        if settings.n[-1] > table.pool:
            raise InputError(f"{table.name} has {table.pool} rows to train on, with a quarter held out; lower --n")
        check_size("the number of features", self.dim, MAX_INPUTS)

    @classmethod
    def claims(cls, given: Mapping[str, Any]) -> bool:
        return given.get("table") is not None

    @classmethod
    def defaults(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        pool = load_table(given["table"], given.get("label")).pool
        return {"loss": "cross-entropy", "n": (max(1, pool // 16), pool // 4, pool), "replicas": 4, "penalty": 1e-3}

    def record(self) -> "DataRecord":
        from markovgen.runs.records import DataRecord, TableColumns

        table = self.table
        parameters = {"label": table.label, "classes": len(table.classes), "rows": len(table.codes)}
        return DataRecord(self.name, self.dim, parameters, table=TableColumns(table.columns, table.classes))

    def draw(self, context: "Context") -> "Sample":
        from markovgen.runs.data.table_sample import TableSample

        return TableSample(context, self.table)
