"""A finished comparison."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from markovgen.common.documents import to_json
from markovgen.common.strict_json import Json
from markovgen.comparisons import words
from markovgen.comparisons.document import ComparisonDocument, OverallPair
from markovgen.comparisons.page import comparison_page
from markovgen.pages.parts import Panel
from markovgen.pages.plotting import Plottable
from markovgen.pages.views import View, Viewable, view

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Viewable, Plottable):
    _document: ComparisonDocument
    folder: Path | None = None

    @cached_property
    def result(self) -> Json:
        """The document in result.json."""
        return to_json(self._document)

    def table(self) -> "pd.DataFrame":
        """One row for each series, model and lead time: n, error, the range from lower to upper, and verdict."""
        import pandas as pd

        return pd.DataFrame(vars(self._document.table))

    def pairs(self) -> "pd.DataFrame":
        """One row for each series, lead time and pair: the ratio of the errors, and p, corrected for all the rows."""
        import pandas as pd

        return pd.DataFrame(vars(self._document.pairs))

    def summary(self) -> "pd.DataFrame":
        """One row for each model, over all series and lead times."""
        import pandas as pd

        return pd.DataFrame([asdict(row) for row in self._document.summary])

    def overall(self) -> "pd.DataFrame":
        """One row for each pair, over all series and lead times."""
        import pandas as pd

        columns = [field.name for field in fields(OverallPair)]
        return pd.DataFrame([asdict(pair) for pair in self._document.overall], columns=columns)

    def _view(self) -> View:
        document = self._document
        table = words.summary_table(document)
        note = " ".join([words.subject(document), *document.notes[1:]])
        return view(
            words.headline(document), *words.findings(document), columns=table.columns, rows=table.rows, note=note
        )

    def _panels(self) -> Mapping[str, Panel]:
        return comparison_page(self._document).panels()
