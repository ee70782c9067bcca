"""A page as files, by their paths within a report's folder."""

from collections.abc import Collection

from markovgen.pages.formats.html import to_html
from markovgen.pages.formats.markdown import to_markdown
from markovgen.pages.formats.tables import to_csv, to_latex
from markovgen.pages.parts import Page

HTML = "report.html"
MARKDOWN = "README.md"
FIGURES = "figures"
TABLES = "tables"


def page_files(page: Page, formats: Collection[str]) -> dict[str, bytes]:
    """`formats` are among html, markdown, pdf, latex and csv."""
    from markovgen.pages.formats.images import image

    files = {}
    for stem, panel in page.panels().items():
        if "markdown" in formats:
            files[f"{FIGURES}/{stem}.png"] = image(panel, "png")
        if "pdf" in formats:
            files[f"{FIGURES}/{stem}.pdf"] = image(panel, "pdf")
    for stem, table in page.tables().items():
        if "latex" in formats:
            files[f"{TABLES}/{stem}.tex"] = to_latex(table).encode()
        if "csv" in formats:
            # Without the byte-order mark, Excel misreads κ.
            files[f"{TABLES}/{stem}.csv"] = to_csv(table).encode("utf-8-sig")
    if "markdown" in formats:
        files[MARKDOWN] = to_markdown(page, FIGURES).encode()
    if "html" in formats:
        files[HTML] = to_html(page).encode()
    return files
