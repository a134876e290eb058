"""Renders charts as SVG images, to embed in a page.

The renderer releases the GIL, so it can convert one chart while Python builds the next.
"""

import base64
import re
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import vl_convert
from markupsafe import Markup

_RENDERER = ThreadPoolExecutor(max_workers=1)
# Users' names are HTML-escaped, so none can contain the angle brackets of this placeholder.
_PLACEHOLDER = re.compile(r"<image (\d+)>")

ImageEncoder = Callable[[Any], str]


def warm_up() -> None:
    """Start the renderer, which takes about as long as importing the library."""
    _RENDERER.submit(_render_data_url, {"mark": "point"})


def encode_image(chart: Any) -> str:
    """Return `chart` as the data URL of an SVG image."""
    return _render_data_url(chart.to_dict(validate=False))


def render_concurrently(render_page: Callable[[ImageEncoder], str]) -> str:
    """Return `render_page(encode_image)`, with the images rendered on a background thread."""
    urls: list[Future[str]] = []

    def submit_image(chart: Any) -> str:
        urls.append(_RENDERER.submit(_render_data_url, chart.to_dict(validate=False)))
        return Markup(f"<image {len(urls) - 1}>")

    return _PLACEHOLDER.sub(lambda match: urls[int(match[1])].result(), render_page(submit_image))


def _render_data_url(spec: dict[str, Any]) -> str:
    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"
