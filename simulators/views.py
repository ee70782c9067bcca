"""The short summary that a result shows in a notebook, and when it is printed.

It lives here because processes have one too. `markovgen.pages.views` makes one from numbers and a page's tables.
"""

import html
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

LINE_WIDTH = 100
MOST_ROWS = 12
LONGEST_ENTRY = 120


@dataclass(frozen=True)
class View:
    """Every string is plain text, and may be a user's: both forms make it safe to show."""

    title: str
    sentences: Sequence[str] = ()
    columns: Sequence[str] = ()  # without them the table has no heading
    rows: Sequence[Sequence[str]] = ()
    note: str = ""  # small print under the table

    def text(self) -> str:
        lines = [_one_line(self.title)]
        for sentence in self.sentences:
            lines += _wrapped(sentence)
        table = self._table()
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        for row in table:
            entries = (entry.ljust(width) for entry, width in zip(row, widths, strict=True))
            lines.append(f"  {'  '.join(entries)}".rstrip())
        lines += _wrapped(self._small_print())
        return "\n".join(lines)

    def html(self) -> str:
        """It sets no colour, so that it follows the notebook's theme. The classes keep MathJax from reading a $."""
        parts = [f'<p style="margin:0 0 .3em"><b>{_escaped(self.title)}</b></p>']
        parts += [f'<p style="margin:.3em 0">{_escaped(sentence)}</p>' for sentence in self.sentences]
        table = self._table()
        if table:
            heading = _html_row("th", table.pop(0)) if self.columns else ""
            body = "".join(_html_row("td", row) for row in table)
            parts.append(f'<table style="margin:.4em 0"><thead>{heading}</thead><tbody>{body}</tbody></table>')
        if self._small_print():
            parts.append(f'<p style="margin:.3em 0;font-size:.9em;opacity:.75">{_escaped(self._small_print())}</p>')
        return f'<div class="tex2jax_ignore mathjax_ignore" style="max-width:56em">{"".join(parts)}</div>'

    def _table(self) -> list[list[str]]:
        if not self.rows:
            return []
        heading = [self.columns] if self.columns else []
        return [[_shortened(entry) for entry in row] for row in (*heading, *self.rows[:MOST_ROWS])]

    def _small_print(self) -> str:
        if len(self.rows) <= MOST_ROWS:
            return self.note
        return f"The first {MOST_ROWS} of {len(self.rows):,} rows. {self.note}".rstrip()


class Viewable:
    """A subclass defines `_view`. If it is a dataclass it also passes repr=False, to keep this `__repr__`."""

    def _view(self) -> View:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self._view().text()

    def __str__(self) -> str:
        return self._view().text()

    def _repr_html_(self) -> str:
        return self._view().html()


def _one_line(text: str) -> str:
    """Without any character that a terminal would obey."""
    return "".join(each if each.isprintable() else "�" for each in " ".join(text.split()))


def _wrapped(text: str) -> list[str]:
    """A path stays whole, so that it can be copied."""
    return textwrap.wrap(_one_line(text), LINE_WIDTH, break_long_words=False, break_on_hyphens=False)


def _shortened(entry: str) -> str:
    entry = _one_line(entry)
    return entry if len(entry) <= LONGEST_ENTRY else entry[: LONGEST_ENTRY - 1] + "…"


def _escaped(text: str) -> str:
    return html.escape(_one_line(text))


def _html_row(tag: str, entries: Sequence[str]) -> str:
    tagged = "".join(f'<{tag} style="text-align:left">{html.escape(entry)}</{tag}>' for entry in entries)
    return f"<tr>{tagged}</tr>"
