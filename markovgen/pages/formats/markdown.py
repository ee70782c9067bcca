"""A page as Markdown, for a repository's browser."""

import html
import re
from collections.abc import Iterable, Iterator

from markovgen.pages.parts import Badge, Bullets, Figures, Page, Paragraph, Part, Table, Value, shown

MARK = "<!-- Written by markovgen report. -->"
# What could start markup, maths, an entity or a link. An underscore inside a word cannot, nor can [1, 2] alone.
_INLINE = re.compile(r"[\\`*<>|~$&#]|(?<![^\W_])_|_(?![^\W_])|\](?=[(:\[])|\[(?=[!^ xX])|:(?=//|\w+:)|(?<=www)\.|@")
_LINE_START = re.compile(r"^(\d*)([-+=]|(?<=\d)[.)](?= |$))")


def to_markdown(page: Page, figure_folder: str = "figures") -> str:
    """Each of `page.panels()` is expected at figure_folder/STEM.png."""
    files = (f"{figure_folder}/{stem}.png" for stem in page.panels())
    paragraphs = [
        MARK,
        f"# {escape(page.title)}",
        _line(page.question),
        _bold(page.headline),
        _bullets(page.findings),
        _line(page.subject),
    ]
    for section in page.sections:
        paragraphs.append(f"## {escape(section.title)}")
        paragraphs += [_part(part, files) for part in section.parts]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def escape(value: Value) -> str:
    return _INLINE.sub(lambda match: "\\" + match[0], shown(value).strip())


def _line(text: str) -> str:
    return _LINE_START.sub(r"\1\\\2", escape(text))


def _bold(value: Value) -> str:
    text = escape(value)
    return f"**{text}**" if text else ""


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {_line(item)}" for item in items)


def _part(part: Part, files: Iterator[str]) -> str:
    if isinstance(part, Paragraph):
        return f"{_bold(part.lead)} {_line(part.text)}".strip()
    if isinstance(part, Bullets):
        return _bullets(part.items)
    if isinstance(part, Figures):
        return _figures(part, files)
    if part.folded:
        summary = html.escape(shown(part.caption or part.name))
        return f"<details><summary>{summary}</summary>\n\n{_table(part)}\n\n</details>"
    return f"{_table(part)}\n\n{_line(part.caption)}".rstrip()


def _figures(figures: Figures, files: Iterator[str]) -> str:
    images = []
    for panel in figures.panels:
        without_brackets = re.sub(r"[][]", "", panel.description or panel.name)
        images.append(f"![{escape(without_brackets)}]({next(files)})")
    return "\n".join([*images, "", _line(figures.caption)]).rstrip()


def _table(table: Table) -> str:
    def entry(value: Value) -> str:
        return _bold(value) if isinstance(value, Badge) and value.tone == "bad" else escape(value)

    heading = [escape(column) for column in table.columns]
    alignment = ["--:" if numeric else "---" for numeric in table.numeric()]
    body = [[entry(value) for value in row] for row in table.rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in (heading, alignment, *body))
