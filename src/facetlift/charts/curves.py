"""Posterior densities by variation, with one panel for each segment."""

from typing import Any, NamedTuple

import altair as alt
import pandas as pd

from facetlift import kinds, wording
from facetlift.charts import style

_GAP = 28
_MARGIN = 20  # for the padding, and the tick labels at the ends of an axis
_PANEL_WIDTH = (style.WIDTH - _MARGIN - _GAP) // 2
_LINE_HEIGHT = 16
_SWATCH_WIDTH = 13
_MAX_CAPTIONED_TREATMENTS = 9
_VERDICT_COLORS = {"better": style.BENEFIT, "worse": style.HARM}
# Captions name the panels. Vega-Lite draws a wrapped facet's header even with `labels=False`.
_NO_HEADER = alt.Header(title=None, labelExpr="''", labelFontSize=0, labelPadding=0)


class _CaptionLine(NamedTuple):
    text: str
    color: str = style.INK
    is_bold: bool = False
    font_size: int = 12
    variation: str | None = None  # set on a line that starts with that variation's colour swatch


def density_chart(
    densities: pd.DataFrame, posteriors: pd.DataFrame, *, columns: int = 2, width: int | None = None
) -> alt.FacetChart:
    """Plot the posterior density of each variation, with one panel for each segment.

    Args:
        densities: The `ab__densities` rows of one experiment, metric and dimension.
        posteriors: The matching rows of `ab__posteriors`.
        columns: The number of panels in a row.
        width: The chart's width in pixels. By default it grows with `columns`.
    """
    metric, dimension = posteriors[["metric_label", "dimension_label"]].iloc[0]
    chart = build_density_panels(densities, posteriors, columns=columns, width=width)
    return style.apply_theme(chart, f"Plausible values of {metric} for each variation, by {dimension}")


def build_density_panels(
    densities: pd.DataFrame, posteriors: pd.DataFrame, *, columns: int, width: int | None = None
) -> alt.FacetChart:
    """Return `density_chart` without the theme, which Vega-Lite allows only on a top-level chart."""
    palette = style.VariationPalette(posteriors)
    is_single_panel = posteriors["segment"].nunique() == 1
    width = width or columns * (_PANEL_WIDTH + _GAP) - _GAP + _MARGIN
    panel_width = (width - _MARGIN + _GAP) // (1 if is_single_panel else columns) - _GAP
    panel_indexes = {name: index for index, name in enumerate(style.sort_segments(posteriors))}

    curves = densities[["segment", "variation", "value", "density"]]
    peaks = curves.groupby("segment")["density"].transform("max")
    rows = pd.concat(
        [curves.assign(density=curves["density"] / peaks), _build_captions(posteriors)], ignore_index=True
    )
    rows = rows.assign(panel=rows["segment"].map(panel_indexes), arm=palette.get_labels(rows))

    is_rate = kinds.of(posteriors["kind"].iloc[0]).is_rate
    axis = alt.Axis(
        labelExpr=f"format(datum.value, '{'.6~%' if is_rate else ',.10~r'}')",
        tickCount=6 if is_single_panel else 4,
        grid=False,
        labelFlush=14,
        labelSeparation=6,
    )
    curve = (
        alt.Chart()
        .transform_filter("isValid(datum.value)")
        .mark_area(interpolate="catmull-rom", fillOpacity=0.3, line={"strokeWidth": 1.5})
        .encode(
            x=alt.X("value:Q", title=None, axis=axis, scale=alt.Scale(zero=False, nice=False)),
            y=alt.Y("density:Q", axis=None, stack=None, scale=alt.Scale(domain=[0, 1.05], nice=False)),
            color=palette.encode_color(posteriors, width),
        )
    )
    caption = (
        alt.Chart()
        .transform_filter("isValid(datum.text)")
        .mark_text(
            align="left",
            baseline="bottom",
            limit=alt.expr(f"isValid(datum.arm) ? {panel_width - _SWATCH_WIDTH} : {panel_width}"),
            fontSize=alt.expr("datum.font_size"),
            fontWeight=alt.expr("datum.is_bold ? 'bold' : 'normal'"),
            dx=alt.expr(f"isValid(datum.arm) ? {_SWATCH_WIDTH} : 0"),
            dy=alt.expr("datum.offset"),
            color=alt.expr("datum.color"),
        )
        .encode(x=alt.value(0), y=alt.value(0), text="text:N")
    )
    swatch = (
        alt.Chart()
        .transform_filter("isValid(datum.text) && isValid(datum.arm)")
        .mark_circle(size=70, opacity=1, color=alt.expr("scale('color', datum.arm)"))
        .encode(x=alt.value(5), y=alt.value(alt.expr("datum.offset - 6")))
    )
    caption_fields = ["text", "color", "is_bold", "font_size", "offset"]
    data = style.to_inline_data(rows, ["panel", "arm", "value", "density", *caption_fields])
    return (
        alt.layer(curve, caption, swatch, data=data, width=panel_width, height=90 if is_single_panel else 64)
        .facet(
            alt.Facet("panel:O", header=_NO_HEADER),
            columns=columns,
            spacing={"row": 16, "column": _GAP},
        )
        .resolve_scale(x="independent")
    )


def _build_captions(posteriors: pd.DataFrame) -> pd.DataFrame:
    """Return the text lines above each panel: the segment's name, then each treatment's result."""
    treatments = posteriors[~posteriors["is_control"]].sort_values("variation")
    treatment_count = treatments["variation"].nunique()
    is_split = posteriors["dimension"].iloc[0] != "overall"
    lines_by_segment = {
        segment: [
            _CaptionLine(text, is_bold=True, font_size=13)
            for text in style.wrap_label(segment if is_split else "All segments", 32)
        ]
        for segment in posteriors["segment"].unique()
    }
    for row in treatments.to_dict("records") if treatment_count <= _MAX_CAPTIONED_TREATMENTS else []:
        lines = lines_by_segment[row["segment"]]
        lines.append(_build_result_line(row, include_name=treatment_count > 1))
        if treatment_count == 1:
            lines += [_CaptionLine(style.sanitize_text(part), style.MUTED) for part in wording.parts(row)]
    return pd.DataFrame(
        {"segment": segment, "offset": (index + 1 - len(lines)) * _LINE_HEIGHT - 3, **line._asdict()}
        for segment, lines in lines_by_segment.items()
        for index, line in enumerate(lines)
    )


def _build_result_line(row: dict[Any, Any], *, include_name: bool) -> _CaptionLine:
    """Return a treatment's lift and verdict, coloured by the verdict."""
    text = wording.verdict(row["verdict"], row["status"]).lower()
    if row["status"] == "ok" and pd.notna(row["lift"]):
        text = f"{'' if include_name else 'measured '}{wording.signed_percent(row['lift'])}, {text}"
    return _CaptionLine(
        f"{style.truncate_label(row['variation'], 16)}: {text}" if include_name else text,
        color=_VERDICT_COLORS.get(row["verdict"], style.MUTED),
        is_bold=row["verdict"] in _VERDICT_COLORS,
        variation=row["variation"] if include_name else None,
    )
