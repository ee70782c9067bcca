"""A page as one HTML file that needs no network and runs no script."""

import functools
import re
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined, Template
from markupsafe import Markup

from markovgen.pages.parts import Badge, Page, Panel, shown


def to_html(page: Page) -> str:
    places = count()

    def svg(panel: Panel) -> Markup:
        from markovgen.pages.formats.images import image

        text = image(panel, "svg", f"panel{next(places)}").decode()
        # The groups' ids repeat from one figure to the next, and nothing refers to them.
        return Markup(re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :]))

    return _template().render(page=page, svg=svg)


@functools.cache
def _template() -> Template:
    loader = PackageLoader("markovgen.pages.formats", ".")
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters.update(shown=shown, kind=lambda part: type(part).__name__)
    environment.tests["badge"] = lambda value: isinstance(value, Badge)
    return environment.get_template("layout.html")
