"""A result's summary for a notebook or `print`, made from the same values as a page's tables.

A result inherits from `Viewable`, and its `_view` returns `view(...)`.
"""

from collections.abc import Sequence

from markovgen.pages.parts import Value, shown
from simulators.views import View as View
from simulators.views import Viewable as Viewable


def view(
    title: str,
    *sentences: str,
    columns: Sequence[str] = (),
    rows: Sequence[Sequence[Value]] = (),
    note: str = "",
) -> View:
    """Floats are shown to three digits. Empty sentences, and columns that hold only None, are left out."""
    width = len(rows[0]) if rows else 0
    filled = [index for index in range(width) if any(row[index] is not None for row in rows)]
    return View(
        title,
        [sentence for sentence in sentences if sentence],
        [columns[index] for index in filled] if columns else (),
        [[shown(row[index]) for index in filled] for row in rows],
        note,
    )
