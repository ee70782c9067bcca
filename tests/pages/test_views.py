"""The machinery behind a result's summary and its `plot`."""

import io
from dataclasses import dataclass
from xml.etree import ElementTree

import matplotlib
import matplotlib.pyplot as plt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure

from markovgen.pages.parts import Interval, Panel
from markovgen.pages.plotting import Plottable
from markovgen.pages.views import Viewable, view
from simulators.errors import InputError

MARKUP = r"_<script>alert(1)</script> & $\frac{$"


@dataclass(frozen=True, repr=False)
class Result(Viewable, Plottable):
    label: str = "word"
    rows: int = 1

    def _view(self):
        rows = [[self.label, None, Interval(1 / 3, 0.25, 0.5)]] * self.rows
        return view(self.label, self.label, "", columns=(self.label, "empty", "fit"), rows=rows, note=self.label)

    def _panels(self):
        def panel(name, height):
            def draw(axes):
                axes.loglog([1, 100], [height, height], label=self.label)
                axes.set(title=self.label)

            return Panel(name, draw)

        return {"gap-early": panel("gap-early", 1), "gap": panel("gap", 2), "risks-late": panel("risks-late", 3)}


def test_the_text_is_aligned_and_leaves_out_what_is_empty():
    expected = "word\nword\n  word  fit\n  word  0.333 [0.250, 0.500]\nword"
    assert repr(Result()) == str(Result()) == expected


def test_a_long_table_is_cut_and_says_so():
    assert len(str(Result(rows=5000)).splitlines()) == 16
    assert "The first 12 of 5,000 rows." in Result(rows=5000)._repr_html_()


@given(st.lists(st.sampled_from(["<b>", "</td>", "&amp;", '"', "\x1b[2J", "\n", "\udc80", "κ"]), max_size=4))
def test_a_users_text_changes_no_structure(pieces):
    def tags(result):
        return [element.tag for element in ElementTree.fromstring(result._repr_html_()).iter()]

    result = Result("a" + "".join(pieces))
    assert tags(result) == tags(Result())
    assert [line.isprintable() for line in str(result).split("\n")] == [True] * 5


def test_markup_reads_back_as_text():
    assert list(ElementTree.fromstring(Result(MARKUP)._repr_html_()).itertext()).count(MARKUP) == 5


@pytest.mark.parametrize("layout", [None, "constrained"])
def test_plot_draws_on_the_given_axes_alone(layout):
    figure = Figure(layout=layout)
    ours, other = figure.subplots(1, 2)
    other.set_title("$x^2$")
    assert Result(MARKUP).plot("gap", ax=ours) is ours
    figure.savefig(io.BytesIO(), format="svg")  # read as TeX, the label would raise here
    assert [text.get_text().strip() for text in ours.get_legend().get_texts()] == [MARKUP]
    assert other.title.get_parse_math()
    assert not other.lines


def test_plot_makes_a_figure_and_leaves_matplotlibs_settings_alone():
    plt.switch_backend("agg")
    before = dict(matplotlib.rcParams)
    axes = Result(MARKUP).plot("gap")
    axes.figure.savefig(io.BytesIO(), format="svg")
    assert plt.gcf() is axes.figure
    plt.close(axes.figure)
    assert dict(matplotlib.rcParams) == before


@pytest.mark.parametrize(("name", "height"), [("gap", 2), ("gap-early", 1), ("risks", 3)])
def test_a_whole_name_comes_before_its_first_words(name, height):
    assert Result().plot(name, Figure().add_subplot()).lines[0].get_ydata()[0] == height


@pytest.mark.parametrize("name", ["risk", "", None, ["gap"]])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(InputError, match=r"^unknown figure .*choose from: gap-early, gap, risks-late$"):
        Result().plot(name)


def test_an_array_of_axes_is_refused():
    with pytest.raises(InputError, match="one matplotlib Axes"):
        Result().plot("gap", Figure().subplots(1, 2))
