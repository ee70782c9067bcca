"""`plot`, for any result whose report has figures."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING

from markovgen.pages.parts import Panel
from simulators.errors import InputError, check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Plottable(ABC):
    @abstractmethod
    def _panels(self) -> Mapping[str, Panel]:
        """By name, as `Page.panels` gives them."""

    @property
    def figures(self) -> list[str]:
        """The names that `plot` takes."""
        return list(self._panels())

    def plot(self, name: str, ax: "Axes | None" = None) -> "Axes":
        """Draw one of the report's figures on `ax`, or in a new pyplot figure, and return the axes.

        The first words of a name are enough: "risks" draws the first figure whose name starts with "risks-".
        """
        from matplotlib.axes import Axes

        from markovgen.pages.canvas import fill_axes

        panel = _choose(name, self._panels())
        if ax is None:
            return _in_a_new_figure(panel)
        if not isinstance(ax, Axes):
            raise InputError(f"ax must be one matplotlib Axes, as from plt.subplots(); got {type(ax).__name__}")
        fill_axes(ax, panel)
        return ax


def _choose(name: str, panels: Mapping[str, Panel]) -> Panel:
    if not panels:
        raise InputError(f"there is no figure {name!r}, as this result's report has no figures; use its table")
    if isinstance(name, str) and name not in panels:
        name = next((known for known in panels if known.startswith(f"{name}-")), name)
    return panels[check_choice("figure", name, panels)]


def _in_a_new_figure(panel: Panel) -> "Axes":
    import matplotlib.pyplot as plt

    from markovgen.pages.canvas import fill_figure
    from markovgen.pages.style import STYLE

    figure = plt.figure()  # outside the context: in a notebook, the first figure sets up the backend's parameters
    with plt.rc_context(STYLE):
        return fill_figure(figure, panel)
