"""Colours, labels, layers and the theme that all charts share."""

import json
import re
import textwrap
import unicodedata
from collections.abc import Iterable
from itertools import cycle
from typing import Any

import altair as alt
import pandas as pd

from facetlift import wording

WIDTH = 500
NARROW_WIDTH = 330  # fits a 360 px viewport without scaling
INK, MUTED, GRID = "#1f2933", "#5f6b7a", "#e4e7eb"
CONTROL, BENEFIT, HARM = "#8b949e", "#0b6b4a", "#a8321b"
# Okabe and Ito's palette for colour-blind readers, less its yellow, then Paul Tol's muted one.
# Several have too little contrast for text, so use them only for lines, areas and symbols.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#882255", "#999933")
LIFT_FORMAT = "format(datum.value, datum.value ? '+,.4~%' : '.0%')"

# Users' names reach Vega only as data. This expression drops the sort key that `make_sortable_label` adds.
LABEL_LINES = "slice(split(datum.value, '\\n'), 1)"


def sanitize_text(text: str) -> str:
    """Return `text` on one line, without the characters that XML forbids, which crash the SVG renderer."""
    return wording.left_to_right(re.sub("[\x00-\x1f\ufffe\uffff]", "\ufffd", " ".join(text.split())))


def make_sortable_label(index: int, name: str, max_length: int) -> str:
    """Return a category value that sorts by `index`, and that `LABEL_LINES` shows as the wrapped `name`."""
    return "\n".join([f"{index:04d}", *wrap_label(name, max_length)])


def wrap_label(name: str, max_length: int) -> list[str]:
    """Wrap `name` to at most two lines of `max_length` Latin characters, eliding the middle if necessary.

    >>> wrap_label("paid search, brand terms, retargeting, spring 2026", 16)
    ['paid search,', '…ng, spring 2026']
    """
    name, limit = sanitize_text(name), _get_character_limit(name, max_length)
    lines = textwrap.wrap(name, limit) or [""]
    return lines if len(lines) <= 2 else [lines[0], "…" + name[1 - limit :]]


def truncate_label(name: str, max_length: int) -> str:
    """Fit `name` on one line of `max_length` Latin characters, eliding the middle if necessary.

    >>> truncate_label("paid search, brand terms, spring 2026", 16)
    'paid sea…ng 2026'
    """
    name, limit = sanitize_text(name), _get_character_limit(name, max_length)
    return name if len(name) <= limit else f"{name[: limit // 2]}…{name[1 - limit // 2 :]}"


def _get_character_limit(name: str, max_length: int) -> int:
    """Halve `max_length` if `name` has full-width (Chinese, Japanese or Korean) characters."""
    is_full_width = any(unicodedata.east_asian_width(character) in "WF" for character in name)
    return max_length // 2 if is_full_width else max_length


def sort_segments(rows: pd.DataFrame) -> list[str]:
    """Return the segment names by descending size, with `other` last."""
    return list(rows.sort_values(["is_other", "segment_rank"])["segment"].unique())


class VariationPalette:
    """Assigns each variation of an experiment the same colour and legend label in every chart."""

    def __init__(self, rows: pd.DataFrame) -> None:
        controls = list(rows.loc[rows["is_control"], "variation"].unique())
        treatments = sorted(rows.loc[~rows["is_control"], "variation"].unique())
        self._colors = dict.fromkeys(controls, CONTROL) | dict(zip(treatments, cycle(PALETTE)))
        self._labels = {
            name: make_sortable_label(index, _label_control(name) if name in controls else name, 24)
            for index, name in enumerate(self._colors)
        }

    def get_labels(self, rows: pd.DataFrame) -> pd.Series:
        """Return the values of the field `arm`, which `encode_color` encodes."""
        return rows["variation"].map(self._labels)

    def encode_color(self, rows: pd.DataFrame, width: int) -> alt.Color:
        """Return the colour channel of the variations in `rows`, with a legend that fits `width` pixels."""
        present = set(rows["variation"])
        names = [name for name in self._colors if name in present]
        labels = [self._labels[name] for name in names]
        scale = alt.Scale(domain=labels, range=[self._colors[name] for name in names])
        max_length = max((len(line) for label in labels for line in label.splitlines()), default=0)
        entry_width = 45 + 7 * max_length  # symbol and padding, then characters
        legend = alt.Legend(
            title=None, labelExpr=LABEL_LINES, columns=max(1, (width - 50) // entry_width), rowPadding=4
        )
        return alt.Color("arm:N", scale=scale, legend=legend)


def _label_control(name: str) -> str:
    return name if "control" in name.casefold() else f"{name} (control)"


def to_inline_data(rows: pd.DataFrame, columns: Iterable[str]) -> dict[str, Any]:
    """Convert `rows` to inline chart data, which is exempt from Altair's limit of 5,000 rows in a frame."""
    return {"values": json.loads(rows[list(columns)].to_json(orient="records", double_precision=15))}


def make_tooltips(**titles: str) -> list[alt.Tooltip]:
    return [alt.Tooltip(f"{field}:N", title=title) for field, title in titles.items()]


def make_reference_line(channel: str, value: float, **mark_options: Any) -> alt.Chart:
    line = alt.Chart({"values": [{}]}).mark_rule(color=MUTED, **mark_options)
    return line.encode(**{channel: alt.datum(value)})


def make_harm_shading(channel: str, domain: list[float], rows: pd.DataFrame) -> alt.Chart:
    """Return a layer that shades the side of 0 that is worse for the metric of `rows`."""
    edge = domain[1] if is_lower_better(rows) else domain[0]
    area = alt.Chart({"values": [{}]}).mark_rect(color=HARM, opacity=0.07, clip=True)
    return area.encode(**{channel: alt.datum(0), f"{channel}2": alt.datum(edge)})


def make_off_axis_arrows(base: alt.Chart, channel: str, field: str, domain: list[float]) -> alt.Chart:
    """Return a layer with an arrowhead at the edge of the axis for each value of `field` outside `domain`."""
    lower, upper = domain
    below, above = ("left", "right") if channel == "x" else ("down", "up")
    shape = alt.expr(f"datum.{field} < {lower} ? 'triangle-{below}' : 'triangle-{above}'")
    return (
        base.transform_filter(f"isValid(datum.{field}) && !inrange(datum.{field}, {domain})")
        .transform_calculate(edge=f"clamp(datum.{field}, {lower}, {upper})")
        .mark_point(shape=shape, filled=True, opacity=1, size=90)
        .encode(**{channel: "edge:Q"})
    )


def is_lower_better(rows: pd.DataFrame) -> bool:
    return rows["direction"].iloc[0] == "decrease"


def make_axis_title(title: str, rows: pd.DataFrame) -> list[str]:
    """Return `title` with a second line that explains `make_harm_shading`."""
    return [title, f"{'Lower' if is_lower_better(rows) else 'Higher'} is better: harm is shaded"]


def pad_domain(lower: float, upper: float) -> list[float]:
    """Return an axis domain that includes `lower`, `upper` and 0, with a margin."""
    lower, upper = min(0.0, lower), max(0.0, upper)
    margin = 0.06 * (upper - lower) or 0.01
    return [float(lower - margin), float(upper + margin)]


def compute_lift_domain(reliable: pd.DataFrame, estimates: pd.Series) -> list[float]:
    """Return an axis domain that covers `lift_lower` to `lift_upper` of `reliable`, and most `estimates`.

    An estimate from few units can be a hundred times the others. One that would widen the axis by more than
    twice the range of `reliable` is left out, and the chart must mark it with `make_off_axis_arrows`.
    """
    lower, upper = min(0.0, reliable["lift_lower"].min()), max(0.0, reliable["lift_upper"].max())
    max_extension = 2 * (upper - lower) or float("inf")
    included = estimates[estimates.between(lower - max_extension, upper + max_extension)]
    return pad_domain(min(lower, included.min()), max(upper, included.max()))


def set_size(chart: Any, width: int, height: int) -> Any:
    """Size a single-panel chart. `width` includes the axes, and `height` does not."""
    padding = {"left": 16, "top": 5, "right": 8, "bottom": 5}
    return chart.properties(
        width=width, height=height, padding=padding, autosize={"type": "fit-x", "contains": "padding"}
    )


def apply_theme(chart: Any, description: str) -> Any:
    """Apply the theme to a top-level chart. `description` becomes its alternative text."""
    text = {"labelColor": MUTED, "labelFontSize": 11, "titleColor": MUTED, "titleFontSize": 12}
    return chart.properties(
        description=sanitize_text(description),
        background="white",
        config={
            "font": "Source Sans, Helvetica, Arial, Liberation Sans, Noto Sans CJK JP, sans-serif",
            "aria": False,
            "view": {"stroke": None},
            "axis": {
                **text,
                "titleFontWeight": "normal",
                "titlePadding": 8,
                "titleLimit": WIDTH - 40,
                "gridColor": GRID,
                "domainColor": CONTROL,
                "tickColor": CONTROL,
            },
            "axisY": {"domain": False, "ticks": False, "labelPadding": 8},
            "legend": {
                **text,
                "orient": "top",
                "labelColor": INK,
                "labelFontSize": 12,
                "labelLimit": 220,
                "titleFontWeight": "normal",
                "titleOrient": "left",
                "symbolOpacity": 1,
                "offset": 12,
                # The viewer's font may be wider than the font that the SVG renderer measured.
                "columnPadding": 24,
            },
            "title": {"anchor": "start", "color": INK, "fontSize": 15, "subtitleColor": MUTED, "offset": 12},
        },
    )
