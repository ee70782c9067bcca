"""A page as Markdown, for a repository's browser."""

import html
import re
from collections.abc import Iterable, Iterator

from markovgen.pages.parts import Badge, Block, Bullets, Figures, Page, Paragraph, Table, Value, shown

MARK = "<!-- Written by markovgen report. -->"
# What could start markup, maths, an entity or a link. An underscore inside a word cannot, nor can [1, 2] alone.
_INLINE = re.compile(r"[\\`*<>|~$&#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:\[])|\[(?=[!^ xX])|:(?=//|\w+:)|(?<=www)\.|@")
_LINE_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def to_markdown(page: Page, figure_folder: str = "figures") -> str:
    """Each of `page.panels()` is expected at figure_folder/STEM.png."""
    files = (f"{figure_folder}/{stem}.png" for stem in page.panels())
    parts = [MARK, f"# {escape(page.title)}", _line(page.question), _bold(page.headline)]
    parts += [_bullets(page.findings), _line(page.subject)]
    for section in page.sections:
        parts += [f"## {escape(section.title)}", *(_block(block, files) for block in section.blocks)]
    return "\n\n".join(filter(None, parts)) + "\n"


def escape(value: Value) -> str:
    return _INLINE.sub(lambda found: "\\" + found[0], shown(value).strip())


def _line(text: str) -> str:
    return _LINE_START.sub(r"\1\\\2", escape(text))


def _bold(value: Value) -> str:
    return f"**{text}**" if (text := escape(value)) else ""


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {_line(item)}" for item in items)


def _block(block: Block, files: Iterator[str]) -> str:
    if isinstance(block, Paragraph):
        return f"{_bold(block.lead)} {_line(block.text)}".strip()
    if isinstance(block, Bullets):
        return _bullets(block.items)
    if isinstance(block, Figures):
        names = (escape(re.sub(r"[][]", "", panel.description or panel.name)) for panel in block.panels)
        return "\n".join(f"![{name}]({next(files)})" for name in names) + f"\n\n{_line(block.caption)}".rstrip()
    if block.folded:
        summary = html.escape(shown(block.caption or block.name))
        return f"<details><summary>{summary}</summary>\n\n{_table(block)}\n\n</details>"
    return f"{_table(block)}\n\n{_line(block.caption)}".rstrip()


def _table(table: Table) -> str:
    def entry(value: Value) -> str:
        return _bold(value) if isinstance(value, Badge) and value.tone == "bad" else escape(value)

    lines = [map(escape, table.columns), ("--:" if numeric else "---" for numeric in table.numeric())]
    return "\n".join(f"| {' | '.join(line)} |" for line in (*lines, *(map(entry, row) for row in table.rows)))
