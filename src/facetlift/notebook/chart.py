"""The chart that `Analysis.chart` draws."""

from collections.abc import Iterable

import altair as alt

from facetlift import wording
from facetlift.analysis.tables import Tables
from facetlift.charts import style
from facetlift.charts.curves import build_density_panels
from facetlift.errors import InputError
from facetlift.sources.names import match
from facetlift.sources.results import Results


def build_analysis_chart(
    analysis: Tables,
    *,
    experiment: str | None = None,
    metric: str | None = None,
    dimensions: Iterable[str] | str | None = None,
    columns: int = 3,
) -> alt.VConcatChart:
    """Draw posterior densities by variation, with one panel for each segment and `columns` panels to a row.

    By default it draws the primary metric and every dimension, ordered by how much of the result it explains.

    >>> import facetlift, pandas
    >>> counts = pandas.DataFrame({"variation": ["A", "B"], "successes": [100, 123], "failures": [900, 877]})
    >>> chart = facetlift.analyze_experiment_by_group(counts, control="A").chart()
    >>> chart.title.text
    'experiment: conversion'
    """
    results = Results.from_analysis(analysis, _select_experiment(analysis, experiment))
    metric = next(iter(results.metrics)) if metric is None else match("metric", metric, results.metrics)
    dimension_labels = results.get_dimensions(metric)
    if dimensions is None:
        selected = list(dimension_labels)
    else:
        requested = [dimensions] if isinstance(dimensions, str) else dimensions
        selected = [
            match("dimension", name, {"overall": "overall", **dimension_labels}) for name in requested
        ]

    charts = []
    for dimension in selected or ["overall"]:
        rows = results.get_posteriors(metric, dimension)
        panels = build_density_panels(results.get_densities(metric, dimension), rows, columns=columns)
        if dimension != "overall":
            heading = style.sanitize_text(f"By {dimension_labels[dimension]}")
            panels = panels.properties(title=alt.Title(heading, fontSize=13, color=style.MUTED))
        charts.append(panels)
    subtitle = "Where each variation's true value plausibly lies, and the measured lift over the control"
    notes = [wording.ADJUSTED] if results.is_adjusted(metric) else []
    notes += ["Lower is better."] if style.is_lower_better(rows) else []
    title = alt.Title(
        style.sanitize_text(f"{results.name}: {results.metrics[metric]}"), subtitle=[subtitle, *notes]
    )
    return style.apply_theme(alt.vconcat(*charts, spacing=22, title=title), f"{title.text}. {subtitle}")


def _select_experiment(analysis: Tables, experiment: str | None) -> str:
    experiments = Results.get_experiment_names(analysis)
    if experiment is not None:
        return match("experiment", experiment, experiments)
    if len(experiments) != 1:
        example = f", such as chart(experiment={next(iter(experiments))!r})" if experiments else ""
        raise InputError(
            f"A chart shows one experiment, and this analysis has {len(experiments)}. Name one{example}."
        )
    return next(iter(experiments))
