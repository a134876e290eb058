"""The library's main function, and its result with a chart and an HTML representation."""

from typing import Any

import pandas as pd

from facetlift.analysis.tables import Tables
from facetlift.inputs.cells import read_cells
from facetlift.inputs.rows import Weights


def analyze_experiment_by_group(
    data: pd.DataFrame,
    *,
    control: object = None,
    weights: Weights = None,
    credible_level: float | None = None,
    top_segments: int | None = None,
) -> Analysis:
    """Analyse any number of experiments, overall and by segment.

    Args:
        data: Rows of ab__moments, or any frame with `variation`, `successes` and `failures` (or `units`).
            Sums and counts bring `units`, `sample_mean` and `sample_variance` instead. Optional columns are
            `experiment_id`, `metric`, `dimension`, `segment`, `is_control`, `direction`, `weight` and
            `is_final`. Set `is_final` to false while an experiment runs, so that verdicts allow for daily
            looks. Missing overall rows are added up from the segments, and a true `withhold_verdict` leaves
            that segment without verdicts.
        control: The control variation's name, in place of an `is_control` column.
        weights: The intended split, as "equal" or a mapping from variation to weight, in place of a `weight`
            column. A sample ratio mismatch withholds the verdicts. With no weights, an uneven split is
            only a warning.
        credible_level: The width of intervals. The default is the frame's own column, or else 0.95.
        top_segments: How many of a dimension's largest segments keep their name. The rest form `other`.

    Returns:
        An `Analysis`, whose `table`, `health` and `dimension_effects` are computed on first access.

    Raises:
        InputError: The input cannot be analysed. The message names the row by its index label.
    """
    cells = read_cells(
        data, control=control, weights=weights, credible_level=credible_level, top_segments=top_segments
    )
    return Analysis(cells)


class Analysis(Tables):
    """The result of `analyze_experiment_by_group`. Altair is loaded only once it is drawn."""

    def chart(self, **options: Any) -> Any:
        """Return the posterior densities, faceted by segment, as an Altair chart."""
        from facetlift.notebook.chart import build_analysis_chart

        return build_analysis_chart(self, **options)

    def _repr_html_(self) -> str:
        from facetlift.report import render_summary_html

        return render_summary_html(self)
