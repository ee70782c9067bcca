"""Text stays text in every format, as judged by that format's own reader."""

import csv
import html
import io
import json
import os
import re
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from markovgen.common.text import printable
from markovgen.pages.formats.files import page_files
from markovgen.pages.formats.html import to_html
from markovgen.pages.formats.images import image
from markovgen.pages.formats.markdown import MARK, to_markdown
from markovgen.pages.formats.tables import to_csv, to_latex
from markovgen.pages.parts import Badge, Bullets, Figures, Interval, Page, Panel, Paragraph, Section, Table, stems

PIECES = [*"\\`*_{}[]()<>#+-.!|~$&%^=@:\"' \n\t\x00a1κé", "1.", "http://", "&amp;", "<b>", "---", "    ", "\udc80"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join)


def page_of(text, figures=()):
    tables = [Table(text, [text], [[text], [Badge(text, "bad")]], text, folded) for folded in (False, True)]
    blocks = [Paragraph(text), Paragraph(text, lead=text), Bullets([text]), *tables, *figures]
    return Page(text, text, [text], [Section(text, blocks)], text, question=text)


def panel_of(text):
    def draw(axes):
        axes.loglog([1, 1e4], [1e-9, 1], label=text)
        axes.set(title=text, xlabel=text)

    return Panel(text, draw, text, wide=True)


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data.strip())


def markdown_as_html(page):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(to_markdown(page).removeprefix(MARK))


@pytest.mark.parametrize("render", [to_html, markdown_as_html])
@given(text=texts)
@example(text="[a]: b")
@example(text="1. a_")
@example(text="(a).")
def test_text_changes_no_structure_and_reads_back(render, text):
    read = printable(text).strip()
    if read:
        plain, found = Parsed(render(page_of("word"))), Parsed(render(page_of(text)))
        assert found.tags == plain.tags
        assert found.texts.count(read) == plain.texts.count("word")


def test_a_figure_holds_text_as_it_is_and_is_the_same_file_each_time(hostile):
    drawing = ElementTree.fromstring(image(panel_of(hostile + "\x00\udc80"), "svg"))
    labels = [each.text.strip() for each in drawing.iter("{http://www.w3.org/2000/svg}text")]
    assert labels.count(hostile + "��") == 3
    assert not any("mathdefault" in label for label in labels)
    pdf = image(panel_of(hostile), "pdf")
    assert pdf.startswith(b"%PDF")
    assert b"/Type3" not in pdf
    assert pdf == image(panel_of(hostile), "pdf")


@given(texts)
@example("=1+1")
@example(" @SUM(A1)")
def test_csv_text_is_never_a_formula(text):
    for (entry,) in csv.reader(io.StringIO(to_csv(Table("t", [text], [[text]])))):
        assert entry in (printable(text), "'" + printable(text))
        assert not entry.lstrip().startswith(("=", "+", "-", "@"))


def test_csv_numbers_stay_whole_numbers():
    table = Table("t", ["x", "fit"], [[-1 / 3, Interval(-0.5, -0.6, -0.4)], [None, 2]])
    assert to_csv(table) == "x,fit,fit low,fit high\n-0.3333333333333333,-0.5,-0.6,-0.4\n,2,,\n"


def test_latex_escapes_text_and_sets_numbers():
    text = to_latex(Table("t", ["a_b", "κ"], [[r"\input{x} & 5%", -1.5e-7]], "one\ntwo"))
    assert r"a\_b & $\kappa$ \\" in text
    assert r"\textbackslash{}input\{x\} \& 5\% & $-1.50 \times 10^{-7}$ \\" in text
    assert text.startswith("% one two\n")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles(hostile, tmp_path):
    signs = "".join(map(chr, [*range(32, 0x180), *range(0x300, 0x400)])) + "μ̄ ∞≤≥≈≠×·±→∝‖ℓ∂ 10⁻³ κᵗ €…—’中"
    rows = [[text, Interval(1e-9, -float("inf"), 2e30), Badge(text)] for text in (hostile, "[1]", "*", signs)]
    (tmp_path / "t.tex").write_text(to_latex(Table("t", [hostile, "b", "c"], rows, hostile)), encoding="ascii")
    source = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{t}\end{document}"
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "-draftmode", source]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-1500:]


def test_a_label_cannot_choose_where_a_file_goes():
    assert stems(["../../x", "X", "", "κ"]) == ["x", "x-2", "unnamed", "unnamed-2"]
    assert set(page_files(page_of("/a"), ["csv"])) == {"tables/a.csv", "tables/a-2.csv"}


PROBE = """<script>addEventListener("load", () => { document.body.dataset.found = JSON.stringify({
  ran: "ran" in window, headline: document.querySelector("h1").textContent,
  loaded: performance.getEntriesByType("resource").length + document.images.length,
  overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
  figures: [...document.querySelectorAll("svg")].map(svg => svg.getBoundingClientRect().height),
  dangling: [...document.querySelectorAll("use")].filter(use => !document.querySelector(use.href.baseVal)).length,
}) })</script>"""


def test_the_page_in_a_browser(hostile, tmp_path):
    if not (browser := next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)):
        pytest.skip("Chromium is not installed")
    source = to_html(page_of(hostile, [Figures([panel_of(hostile), panel_of("b")], hostile)]))
    (tmp_path / "page.html").write_text(source.replace("</body>", PROBE + "</body>"), encoding="utf-8")
    quiet = ("gpu", "quic", "background-networking", "component-update", "sync")
    flags = ["--headless", "--no-first-run", *(f"--disable-{name}" for name in quiet), "--window-size=500,900"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    flags += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium has no sandbox for root
    command = [browser, *flags, "--dump-dom", (tmp_path / "page.html").as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=180)
    probed = re.search('data-found="([^"]*)"', done.stdout)
    assert probed, done.stderr[-1500:]
    found = json.loads(html.unescape(probed[1]))
    assert [height > 100 for height in found.pop("figures")] == [True, True]
    assert found == {"ran": False, "headline": hostile, "loaded": 0, "overflow": 0, "dangling": 0}
