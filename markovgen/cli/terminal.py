"""What the commands share on the terminal: the console, progress bars and warnings."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from rich.console import Console, ConsoleOptions, RenderableType
from rich.progress import BarColumn, Progress, ProgressColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.segment import Segment
from rich.text import Text

from markovgen.cli import interrupts, streams
from markovgen.common.text import encodable, without_controls

COLOURS = {"pass": "green", "fail": "bold red", "inconclusive": "yellow", "vacuous": "yellow"}


class _CleanConsole(Console):
    """Its own colours are the only escapes that it prints."""

    def render_str(self, text: str, **options: Any) -> Text:
        # Before the layout, which needs the widths of the text as it will be shown.
        return super().render_str(encodable(without_controls(text), self.encoding), **options)

    def render(self, renderable: RenderableType, options: ConsoleOptions | None = None) -> Iterable[Segment]:
        for segment in super().render(renderable, options):
            yield segment if segment.control else segment._replace(text=without_controls(segment.text))


def plain_console(*, stderr: bool = False, soft_wrap: bool = False) -> Console:
    """It prints a user's brackets and colons as they are, and never as markup or emoji."""
    file = streams.uncleaned(sys.stderr if stderr else sys.stdout)
    return _CleanConsole(file=file, highlight=False, markup=False, emoji=False, soft_wrap=soft_wrap)


@contextmanager
def live_bars(*columns: ProgressColumn) -> Iterator[Progress]:
    """On stderr, if it is a terminal. rich takes over both streams meanwhile, and would obey an escape sent to them."""
    bars = Progress(*columns, console=plain_console(stderr=True), transient=True, disable=not sys.stderr.isatty())
    # Before rich 14.3, starting a disabled one prints an empty line.
    with nullcontext() if bars.disable else bars, streams.cleaned():
        yield bars


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int], Callable[[int], None]]]:
    """A bar for each stage. Each report of progress is also a point where Ctrl-C takes effect."""
    with live_bars(TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()) as bars:

        def start(stage: str, total: int) -> Callable[[int], None]:
            bar = bars.add_task(stage, total=total, visible=total > 0)

            def advance(done: int) -> None:
                interrupts.stop_if_seen()
                bars.advance(bar, done)

            return advance

        yield start


@contextmanager
def warnings_as_notes() -> Iterator[None]:
    """One line each, without a file name or source."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # one library's word to another, on which a user cannot act
        warnings.showwarning = lambda message, *rest, **more: print("warning:", message, file=sys.stderr)
        yield
