"""Renders the HTML templates. Jinja escapes every value, so users' names stay text."""

from importlib.resources import files
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup

from facetlift import kinds, wording


def _isolate_rtl(text: str) -> Markup:
    """Wrap each right-to-left phrase of `text` in `<bdi>`, so that adjacent ones keep their order."""
    pieces = wording.RIGHT_TO_LEFT.split(text)
    return Markup().join(
        Markup("<bdi>{}</bdi>").format(piece) if index % 2 else piece for index, piece in enumerate(pieces)
    )


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("facetlift.pages"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.globals.update(kinds=kinds, wording=wording)
_TEMPLATES.filters["records"] = lambda table: table.to_dict("records")
_TEMPLATES.filters["isolate_rtl"] = _isolate_rtl
_TEMPLATES.tests["notnull"] = pd.notna


def render_macro(template: str, macro: str, *arguments: Any) -> str:
    """Render one macro of `template` as an HTML fragment, to embed in the dashboard or a notebook."""
    module = _TEMPLATES.get_template(f"{template}.html").module
    return f'<div class="facetlift">{getattr(module, macro)(*arguments)}</div>'


def render_page(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(f"{template}.html").render(stylesheet=load_stylesheet(), **context)


def load_stylesheet() -> Markup:
    return Markup(f"<style>{(files('facetlift.pages') / 'templates/style.css').read_text('utf-8')}</style>")
