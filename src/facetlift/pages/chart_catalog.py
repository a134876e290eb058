"""Selects the charts of an experiment's page, with their titles and explanations."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from facetlift import charts, wording
from facetlift.charts import style
from facetlift.sources.results import Results

CURVES, LIFTS, CONTRIBUTIONS = "Curves", "Lifts", "Contributions"
EXPLANATIONS = {
    CURVES: "Each curve shows where a variation's true value plausibly lies. The less two curves overlap, "
    "the surer the difference. Each panel has its own scale, and is headed by its measured lift.",
    LIFTS: "Small segments swing by chance. The pooled lift corrects for that by leaning on the other "
    "segments, so it is the one to quote. A dashed interval has too little data.",
    CONTRIBUTIONS: "A segment's size times its difference from the control: "
    "where the overall result comes from. The parts add up to it, apart from chance.",
}
POWER_EXPLANATION = (
    "If the true lift is this large, the chance that a run of this length shows it. "
    "A prior never makes that quicker."
)
_PLOTTED_EFFECTS = (0.02, 0.05, 0.1)


@dataclass(frozen=True)
class Figure:
    """A chart with its caption. `build_chart(width=...)` is called only if the figure is displayed."""

    title: str
    explanation: str
    build_chart: Callable[..., Any]


def explain_view(results: Results, metric: str, view: str) -> str:
    """Return the explanation of `view`, one of `EXPLANATIONS`, with the caveats that apply to `metric`."""
    sentences = [EXPLANATIONS[view]]
    if view == CURVES and results.is_adjusted(metric):
        sentences.append(wording.ADJUSTED)
    if style.is_lower_better(results.get_posteriors(metric, "overall")):
        sentences.append("For this metric, lower is better.")
    return " ".join(sentences)


def get_segment_figures(
    results: Results, metric: str, dimension: str, segment: str | None = None
) -> dict[str, Figure]:
    """Return the figures of `dimension`, or of its one `segment`, by view. Views without data are omitted."""
    rows, densities = results.get_posteriors(metric, dimension), results.get_densities(metric, dimension)
    if segment is not None:
        rows, densities = rows[rows["segment"] == segment], densities[densities["segment"] == segment]
    views: dict[str, tuple[str, Callable[..., Any]]] = {
        CURVES: ("mean", partial(_build_density_chart, densities, rows)),
        LIFTS: ("lift", partial(charts.forest_chart, rows)),
        CONTRIBUTIONS: ("contribution", partial(charts.contribution_chart, rows)),
    }
    title = results.format_title(metric, dimension, segment)
    return {
        view: Figure(title, explain_view(results, metric, view), build_chart)
        for view, (required_column, build_chart) in views.items()
        if rows[required_column].notna().any()
    }


def _build_density_chart(densities: pd.DataFrame, posteriors: pd.DataFrame, *, width: int) -> Any:
    return charts.density_chart(densities, posteriors, columns=1 if width < style.WIDTH else 2, width=width)


def get_history_figures(results: Results, metric: str) -> list[Figure]:
    """Return the figures of `metric` by day, omitting any without data."""
    if results.history.empty:
        return []
    rows = results.history[results.history["metric"] == metric]
    figures_by_column = {
        "lift": Figure(
            f"{results.metrics[metric]}: cumulative lift",
            "For everyone. Each point is the result of all the days up to it, not of that day alone.",
            partial(charts.lift_history_chart, rows),
        ),
        "prob_beats_control": Figure(
            f"{results.metrics[metric]}: chance to beat the control",
            "For everyone. This wanders even when nothing differs, so act on the verdict.",
            partial(charts.probability_history_chart, rows),
        ),
    }
    return [figure for column, figure in figures_by_column.items() if rows[column].notna().any()]


def get_forecast_figures(results: Results) -> list[Figure]:
    """Return the figures of the primary metric's EVSI and power against run length."""
    if results.power.empty or results.decision is None:
        return []
    metric_label = results.decision["metric_label"]
    figures = []
    if not results.evsi_curve.empty:
        figures.append(
            Figure(
                f"{metric_label}: the value of more days",
                "What waiting is expected to gain, through the chance that it changes the decision. "
                "Units whose window is still open count too.",
                partial(charts.value_chart, results.evsi_curve, results.decision["evsi_threshold"]),
            )
        )
    power = results.power[results.power["effect"].abs().isin(_PLOTTED_EFFECTS)]
    title = f"{metric_label}: days needed to show a lift"
    return [*figures, Figure(title, POWER_EXPLANATION, partial(charts.power_chart, power))]
