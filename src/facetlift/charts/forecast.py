"""Forecasts for a longer run: power, and the expected value of sample information (EVSI)."""

import altair as alt
import pandas as pd

from facetlift import wording
from facetlift.charts import style

_HEIGHT = 190
_RULE_LABELS = {"power_frequentist": "Significance test", "power_with_prior": "Interval with the prior"}
# Lifts are ordered, so they take one hue, from light to dark, which no variation has.
_SHADES = ("#c4b5e0", "#a48fd0", "#8368bd", "#6445a3", "#472a7d", "#2a1552")


def power_chart(power: pd.DataFrame, *, target: float = 0.8, width: int = style.WIDTH) -> alt.LayerChart:
    """Plot power against run length, for the significance test and for the interval with the prior.

    Args:
        power: The `ab__power` rows of one experiment, or `Plan.curve`.
        target: The power at which to draw a reference line.
        width: The chart's width in pixels.
    """
    effects = sorted(power["effect"].unique(), key=abs)
    labels = [wording.signed_percent(effect) for effect in effects]
    rows = power.melt(["days", "effect"], list(_RULE_LABELS), "rule", "power")
    rows = rows.assign(
        rule=rows["rule"].map(_RULE_LABELS),
        lift=rows["effect"].map(wording.signed_percent),
        text=rows["power"].map(wording.probability),
    )
    shades = [_SHADES[(2 * i + 1) * len(_SHADES) // (2 * len(effects))] for i in range(len(effects))]
    dashes = alt.Scale(domain=list(_RULE_LABELS.values()), range=[[1, 0], [5, 3]])
    axis = alt.Axis(format="%", tickCount=5, grid=True, title="Chance to detect the lift")
    base = alt.Chart(style.to_inline_data(rows, ["days", "power", "rule", "lift", "text"])).encode(
        x=_encode_days("days", "Days of running"),
        y=alt.Y("power:Q", scale={"domain": [0, 1]}, axis=axis),
        color=alt.Color(
            "lift:N",
            scale=alt.Scale(domain=labels, range=shades),
            legend=alt.Legend(title="True lift", columnPadding=10, symbolType="stroke", symbolStrokeWidth=3),
        ),
    )
    rule_legend = alt.Legend(
        title=None, orient="bottom", columns=width // 220, symbolStrokeColor=style.MUTED, symbolSize=400
    )
    lines = base.mark_line(strokeWidth=2).encode(
        strokeDash=alt.StrokeDash("rule:N", scale=dashes, legend=rule_legend)
    )
    tooltip_targets = base.mark_point(opacity=0, size=120).encode(
        tooltip=style.make_tooltips(days="Days", lift="True lift", rule="Rule", text="Power")
    )
    chart = alt.layer(style.make_reference_line("y", target, strokeDash=[2, 2]), lines, tooltip_targets)
    return style.apply_theme(
        style.set_size(chart, width, _HEIGHT), "Power against days of running, under both rules"
    )


def value_chart(curve: pd.DataFrame, threshold: float, *, width: int = style.WIDTH) -> alt.LayerChart:
    """Plot the expected gain from deciding later.

    Args:
        curve: Rows of `extra_days` and `evsi`.
        threshold: The EVSI above which waiting is worthwhile.
        width: The chart's width in pixels.
    """
    rows = curve.assign(text=curve["evsi"].map(wording.percent))
    axis = alt.Axis(format=".3~p", tickCount=4, grid=True, title="Expected gain in the metric")
    line = (
        alt.Chart(style.to_inline_data(rows, ["extra_days", "evsi", "text"]))
        .mark_line(color=_SHADES[3], strokeWidth=2, point={"size": 22, "color": _SHADES[3]})
        .encode(
            x=_encode_days("extra_days", "More days of enrollment"),
            y=alt.Y("evsi:Q", axis=axis, scale={"domain": [0, 1.15 * max(threshold, rows["evsi"].max())]}),
            tooltip=style.make_tooltips(extra_days="More days", text="Expected gain"),
        )
    )
    threshold_line = style.make_reference_line("y", threshold, strokeDash=[2, 2])
    label = threshold_line.mark_text(
        text="Worth waiting above this line", color=style.MUTED, align="right", baseline="bottom", dy=-4
    ).encode(x=alt.value("width"))
    return style.apply_theme(
        style.set_size(alt.layer(threshold_line, label, line), width, _HEIGHT), "The value of more days"
    )


def _encode_days(field: str, title: str) -> alt.X:
    axis = alt.Axis(title=title, grid=False, format=",d", tickMinStep=1, tickCount=8)
    return alt.X(f"{field}:Q", axis=axis, scale=alt.Scale(nice=False, zero=True))
