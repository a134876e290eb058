"""Charts that compare a dimension's segments: their lifts, and their contributions to the overall result."""

import altair as alt
import pandas as pd

from facetlift import kinds, wording
from facetlift.charts import style

_ESTIMATE_LABELS = {"lift": "Measured in this segment", "pooled_lift": "Pooled with the others"}


def forest_chart(posteriors: pd.DataFrame, *, width: int = style.WIDTH) -> alt.LayerChart:
    """Plot each segment's measured and pooled lift, with their intervals.

    Args:
        posteriors: The `ab__posteriors` rows of one experiment, metric and dimension.
        width: The chart's width in pixels.
    """
    palette = style.VariationPalette(posteriors)
    treatments = _select_treatments(posteriors, palette, width)
    rows = pd.concat(
        [_select_estimates(treatments, column) for column in _ESTIMATE_LABELS], ignore_index=True
    )
    rows["series"] = rows["arm"] + rows["is_pooled"].astype(str)

    reliable = rows[~rows["is_small_sample"] & rows["lift"].notna()]
    domain = style.compute_lift_domain(rows if reliable.empty else reliable, rows["lift"])
    title = f"Lift, with {wording.level(posteriors['credible_level'].iloc[0])} interval"
    axis = alt.Axis(
        labelExpr=style.LIFT_FORMAT,
        tickCount=width // 80,
        labelSeparation=6,
        grid=True,
        title=style.make_axis_title(title, posteriors),
    )

    base = alt.Chart(style.to_inline_data(rows, rows.columns)).encode(
        y=_encode_segments(treatments),
        yOffset=alt.YOffset("series:N", scale={"domain": sorted(rows["series"].unique())}),
        color=palette.encode_color(treatments, width),
        tooltip=style.make_tooltips(
            segment="Segment", variation="Variation", estimate="Estimate", text="Lift"
        ),
    )
    intervals = base.mark_rule(
        clip=True,
        strokeWidth=alt.expr("datum.is_pooled ? 3 : 1"),
        strokeDash=alt.expr("datum.is_small_sample ? [3, 3] : [1, 0]"),
    ).encode(
        x=alt.X("lift_lower:Q", scale=alt.Scale(domain=domain, nice=False), axis=axis), x2="lift_upper:Q"
    )
    shapes = alt.Scale(domain=list(_ESTIMATE_LABELS.values()), range=["diamond", "circle"])
    legend = alt.Legend(
        title=None, orient="bottom", columns=width // 220, symbolFillColor=style.MUTED, symbolSize=80
    )
    points = (
        base.transform_filter(f"inrange(datum.lift, {domain})")
        .mark_point(filled=True, opacity=1, size=alt.expr("datum.is_pooled ? 80 : 45"))
        .encode(x="lift:Q", shape=alt.Shape("estimate:N", scale=shapes, legend=legend))
    )
    arrows = style.make_off_axis_arrows(base, "x", "lift", domain)
    arrow_labels = arrows.mark_text(
        align=alt.expr("datum.lift < 0 ? 'left' : 'right'"),
        dx=alt.expr("datum.lift < 0 ? 8 : -8"),
        baseline="bottom",
        dy=-1,
    ).encode(text="lift_text:N", color=alt.value(style.INK))
    chart = alt.layer(
        style.make_harm_shading("x", domain, posteriors),
        style.make_reference_line("x", 0),
        intervals,
        points,
        arrows,
        arrow_labels,
    )
    chart = style.set_size(chart, width, _compute_height(treatments, 26))
    return style.apply_theme(chart, f"Lift in {_describe_split(posteriors)}")


def contribution_chart(posteriors: pd.DataFrame, *, width: int = style.WIDTH) -> alt.LayerChart:
    """Plot each segment's part of the overall difference. The arguments are those of `forest_chart`."""
    palette = style.VariationPalette(posteriors)
    rows = _select_treatments(posteriors, palette, width)
    kind = kinds.of(posteriors["kind"].iloc[0])
    rows["contribution"] *= 100 if kind.is_rate else 1
    rows["text"] = rows["contribution"].map(wording.number)
    unit = "percentage points" if kind.is_rate else "per unit" if kind.has_total else "metric's units"
    title = f"Contribution ({unit})"

    axis = alt.Axis(
        labelExpr="format(datum.value, datum.value ? '+,.6~r' : 'd')",
        tickCount=width // 80,
        labelSeparation=6,
        title=style.make_axis_title(title, posteriors),
    )
    domain = style.pad_domain(rows["contribution"].min(), rows["contribution"].max())
    bars = (
        alt.Chart(
            style.to_inline_data(rows, ["label", "arm", "segment", "variation", "contribution", "text"])
        )
        .mark_bar()
        .encode(
            x=alt.X("contribution:Q", axis=axis, scale=alt.Scale(domain=domain, nice=False), stack=None),
            y=_encode_segments(rows),
            yOffset=alt.YOffset("arm:N", scale={"domain": sorted(rows["arm"].unique())}),
            color=palette.encode_color(rows, width),
            tooltip=style.make_tooltips(segment="Segment", variation="Variation", text=title),
        )
    )
    chart = alt.layer(
        style.make_harm_shading("x", domain, posteriors), bars, style.make_reference_line("x", 0)
    )
    chart = style.set_size(chart, width, _compute_height(rows, 18))
    return style.apply_theme(chart, f"Contributions to {_describe_split(posteriors)}")


def _describe_split(posteriors: pd.DataFrame) -> str:
    return " by ".join(posteriors[["metric_label", "dimension_label"]].iloc[0])


def _select_treatments(posteriors: pd.DataFrame, palette: style.VariationPalette, width: int) -> pd.DataFrame:
    """Return the non-control rows, with an axis `label` that says if the segment has too little data."""
    rows = posteriors[~posteriors["is_control"]]
    rows = rows.assign(is_small_sample=rows["status"] != "ok", arm=palette.get_labels(rows))
    labels = {}
    for index, segment in enumerate(style.sort_segments(rows)):
        is_small_sample = rows.loc[rows["segment"] == segment, "is_small_sample"]
        labels[segment] = style.make_sortable_label(index, segment, width // 22)
        if is_small_sample.any():
            labels[segment] += (
                "\n(too little data)" if is_small_sample.all() else "\n(too little data\nin some arms)"
            )
    return rows.assign(label=rows["segment"].map(labels))


def _select_estimates(treatments: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return the estimate in `column` and its interval, as `lift`, `lift_lower` and `lift_upper`."""
    lift, lower, upper = (treatments[column + suffix] for suffix in ("", "_lower", "_upper"))
    lift_text = lift.map(wording.signed_percent)
    return treatments[["label", "arm", "segment", "variation", "is_small_sample"]].assign(
        estimate=_ESTIMATE_LABELS[column],
        is_pooled=column == "pooled_lift",
        lift=lift,
        lift_lower=lower,
        lift_upper=upper,
        lift_text=lift_text,
        text=[
            f"{text} ({interval})"
            for text, interval in zip(
                lift_text, map(wording.lift_range, lower, upper, strict=True), strict=True
            )
        ],
    )


def _encode_segments(rows: pd.DataFrame) -> alt.Y:
    axis = alt.Axis(
        title=None,
        labelExpr=style.LABEL_LINES,
        labelColor=style.INK,
        labelFontSize=12,
        labelLimit=170,
        labelOffset=alt.expr("-7 * (length(split(datum.value, '\\n')) - 2)"),
    )
    # An explicit domain keeps the row of a segment that has no estimate.
    scale = alt.Scale(domain=sorted(rows["label"].unique()), paddingInner=0.35, paddingOuter=0.2)
    return alt.Y("label:N", axis=axis, scale=scale)


def _compute_height(rows: pd.DataFrame, variation_height: int) -> int:
    label_height = 6 + 14 * max((label.count("\n") for label in rows["label"]), default=0)
    return rows["segment"].nunique() * max(label_height, 16 + variation_height * rows["variation"].nunique())
