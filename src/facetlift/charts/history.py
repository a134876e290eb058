"""Charts of an experiment's cumulative result at the end of each day."""

import math

import altair as alt
import pandas as pd

from facetlift import wording
from facetlift.charts import style

_HEIGHT = 190
_TICK_SPACING = 80  # pixels


def lift_history_chart(history: pd.DataFrame, *, width: int = style.WIDTH) -> alt.LayerChart:
    """Plot the cumulative lift and its interval by day.

    Args:
        history: The `ab__history` rows of one experiment and metric.
        width: The chart's width in pixels.
    """
    rows, base = _build_base_chart(history, width)
    # The first days' intervals would flatten all the rest, so they do not set the axis.
    later_days = rows[rows["day"] >= rows["day"].quantile(0.15, interpolation="lower")]
    domain = style.compute_lift_domain(later_days, rows["lift"])
    title = f"Cumulative lift, with {wording.level(history['credible_level'].iloc[0])} interval"
    axis = alt.Axis(
        labelExpr=style.LIFT_FORMAT, tickCount=5, grid=True, title=style.make_axis_title(title, history)
    )
    band = base.mark_area(opacity=0.15, clip=True).encode(
        y=alt.Y("lift_lower:Q", scale=alt.Scale(domain=domain, nice=False), axis=axis), y2="lift_upper:Q"
    )
    chart = alt.layer(
        style.make_harm_shading("y", domain, history),
        band,
        style.make_reference_line("y", 0),
        _make_line(base).encode(y="lift:Q"),
        style.make_off_axis_arrows(base, "y", "lift", domain),
    )
    description = f"Cumulative lift in {history['metric_label'].iloc[0]}, by day"
    return style.apply_theme(style.set_size(chart, width, _HEIGHT), description)


def probability_history_chart(history: pd.DataFrame, *, width: int = style.WIDTH) -> alt.LayerChart:
    """Plot `prob_beats_control` by day. The arguments are those of `lift_history_chart`."""
    _, base = _build_base_chart(history, width)
    axis = alt.Axis(format="%", grid=True, values=[0, 0.25, 0.5, 0.75, 1], title="Chance to beat the control")
    line = _make_line(base, clip=False).encode(
        y=alt.Y("prob_beats_control:Q", scale={"domain": [0, 1]}, axis=axis)
    )
    chart = alt.layer(style.make_reference_line("y", 0.5), line)
    description = f"Chance to beat the control in {history['metric_label'].iloc[0]}, by day"
    return style.apply_theme(style.set_size(chart, width, _HEIGHT), description)


def _make_line(base: alt.Chart, *, clip: bool = True) -> alt.Chart:
    return base.mark_line(clip=clip, strokeWidth=2, point={"size": 22, "clip": clip}).encode(
        tooltip=style.make_tooltips(
            date="Day",
            variation="Variation",
            lift_text="Lift",
            probability_text="Chance to beat control",
            verdict_text="Verdict",
        )
    )


def _build_base_chart(history: pd.DataFrame, width: int) -> tuple[pd.DataFrame, alt.Chart]:
    """Return the treatments' rows, and a chart of them that encodes the day and the variation."""
    palette = style.VariationPalette(history)
    rows = history[~history["is_control"] & history["prob_beats_control"].notna()]
    dates = pd.to_datetime(rows["as_of_date"])
    rows = rows.assign(
        arm=palette.get_labels(rows),
        day=dates.dt.as_unit("ms").astype("int64"),
        date=dates.dt.strftime("%Y-%m-%d"),
        lift_text=rows["lift"].map(wording.signed_percent),
        probability_text=rows["prob_beats_control"].map(wording.probability),
        verdict_text=list(map(wording.verdict, rows["verdict"], rows["status"], strict=True)),
    )
    days = [
        alt.DateTime(year=day.year, month=day.month, date=day.day, utc=True) for day in sorted(set(dates))
    ]
    tick_step = math.ceil(len(days) / (width // _TICK_SPACING)) or 1
    axis = alt.Axis(title=None, format="%b %-d", grid=False, values=days[::tick_step])
    text_fields = ["arm", "variation", "date", "lift_text", "probability_text", "verdict_text"]
    number_fields = ["day", "lift", "lift_lower", "lift_upper", "prob_beats_control"]
    data = style.to_inline_data(rows, [*text_fields, *number_fields])
    x = alt.X("day:T", scale=alt.Scale(type="utc", padding=6), axis=axis)
    return rows, alt.Chart(data).encode(x=x, color=palette.encode_color(rows, width))
