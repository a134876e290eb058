"""The page of one experiment: its decision first, and then the evidence."""

from typing import Any, NamedTuple
from urllib.parse import quote

import pandas as pd
import streamlit as st

from facetlift import kinds
from facetlift.dashboard import query_params, widgets
from facetlift.dashboard.snapshot import Snapshot, load_listing, load_results, load_segment_results
from facetlift.errors import InputError
from facetlift.pages import chart_catalog
from facetlift.sources.names import match
from facetlift.sources.results import Results

_TABLES = "Tables"
_DEFAULT_DIMENSION_COUNT = 2
_LAST_VIEWED = "last_viewed_experiment"
_SEGMENT_FILTER_NOTE = (
    "Narrowing is for exploring. With so many ways to slice, a verdict within a segment needs stronger "
    "evidence, and the decision above still covers everyone."
)
_NOT_ADDITIVE_NOTE = (
    "This metric is a quantile, which is stored for each segment but not for combinations of them, so it "
    "cannot be split within a segment. Set “Who” to Everyone to split it."
)


class SegmentFilter(NamedTuple):
    dimension: str
    segment: str


def show_page(snapshot: Snapshot) -> None:
    experiment_id = _select_experiment(snapshot)
    if experiment_id is None:
        return
    results = load_results(snapshot, experiment_id)
    widgets.show_component("render_headline", results)
    widgets.show_component("render_scorecard", results)
    if not results.measured_metrics:
        return

    st.subheader("Who responded, and how", anchor=False)
    metric_column, filter_column, split_column = st.columns([2, 2, 3])
    with metric_column:
        metric = widgets.select_one("Metric", "metric", results.measured_metrics, noun="metric")
    with filter_column:
        segment_filter = _select_segment_filter(results, metric)
    if segment_filter is None:
        dimensions = _select_dimensions(results, results, metric, split_column)
        _show_breakdown(
            results, metric, dimensions, chart_catalog.get_segment_figures(results, metric, "overall")
        )
        file_stem, rows = "results", results.posteriors
    else:
        file_stem = f"results_{metric}_{segment_filter.dimension}_{segment_filter.segment}"
        rows = _show_segment(snapshot, experiment_id, metric, segment_filter, split_column)

    for heading, figures in {
        "Over time": chart_catalog.get_history_figures(results, metric),
        "Run length, for the primary metric": chart_catalog.get_forecast_figures(results),
    }.items():
        if figures:
            st.subheader(heading, anchor=False)
            widgets.show_figures(figures)

    st.subheader("Download as CSV", anchor=False)
    tables = {
        "Rollout": results.rollout,
        "History": results.history,
        "Power": results.power,
        "Health": results.health,
    }
    with widgets.create_row():
        widgets.show_download_button("Results", rows, f"{experiment_id}_{file_stem}")
        for label, table in tables.items():
            if not table.empty:
                widgets.show_download_button(label, table, f"{experiment_id}_{label.lower()}")


def find_current_experiment(snapshot: Snapshot) -> str | None:
    """Return the id of the URL's experiment, else of the session's last viewed, else of the first listed.

    Returns None if no experiment is defined.

    Raises:
        InputError: The URL names an unknown experiment, or the source cannot be read.
    """
    names = _load_experiment_names(snapshot)
    if names and (requested := query_params.get_values("experiment")):
        st.session_state[_LAST_VIEWED] = match("experiment", requested[-1], names)
    last_viewed = st.session_state.get(_LAST_VIEWED)
    return last_viewed if last_viewed in names else next(iter(names), None)


def _load_experiment_names(snapshot: Snapshot) -> dict[str, str]:
    rows = load_listing(snapshot).experiments
    return dict(zip(rows["experiment_id"], rows["experiment_name"], strict=True))


def _select_experiment(snapshot: Snapshot) -> str | None:
    names = _load_experiment_names(snapshot)
    if not names:
        st.info("No experiment is defined yet.")
        return None
    experiment_id, error_message = None, ""
    try:
        experiment_id = find_current_experiment(snapshot)
    except InputError as error:
        error_message = str(error)
    select_column, dates_column = st.columns(2, vertical_alignment="bottom")
    with select_column:
        widgets.show_select_box(
            "Experiment", "experiment", names, experiment_id, dependent_keys=["metric", "split", "only"]
        )
    if experiment_id is None:
        # There is no fallback: another experiment's results under an old link could be taken for its own.
        widgets.show_alert("This link does not lead to an experiment", [error_message, "Choose one above."])
        return None
    query_params.set_values("experiment", [experiment_id])
    with dates_column:
        widgets.show_component("render_dates", load_results(snapshot, experiment_id).experiment)
    return experiment_id


def _select_segment_filter(results: Results, metric: str) -> SegmentFilter | None:
    filters, labels = {}, {"": "Everyone"}
    for dimension, dimension_label in results.get_dimensions(metric).items():
        for segment in results.get_posteriors(metric, dimension)["segment"].unique():
            value = f"{quote(dimension)}:{segment}"
            filters[value], labels[value] = SegmentFilter(dimension, segment), f"{dimension_label}: {segment}"
    return filters.get(widgets.select_one("Who", "only", labels, noun="segment"))


def _select_dimensions(results: Results, filtered: Results, metric: str, container: Any) -> list[str]:
    """Show the dimensions of `filtered` in `container`, and return the selected ones in ranked order.

    The URL may name any dimension of the unfiltered `results`, such as the one that is filtered on.
    An empty value there means no split.
    """
    options = filtered.get_dimensions(metric)
    with container:
        requested = widgets.read_valid_params("split", "dimension", results.get_dimensions(metric))
        selected = [name for name in dict.fromkeys(requested) if name in options]
        if not selected and requested != [""]:
            selected = list(options)[:_DEFAULT_DIMENSION_COUNT]
        if options:
            label = "Split by (most relevant first)"
            selected = widgets.show_multiselect(label, "split", options, selected, placeholder="No split")
    return [name for name in options if name in selected]


def _show_segment(
    snapshot: Snapshot, experiment_id: str, metric: str, segment_filter: SegmentFilter, split_column: Any
) -> pd.DataFrame:
    """Show one segment and the splits within it, and return the displayed rows of `ab__posteriors`.

    The segment's own rows come from the unfiltered results, which alone have its verdict and pooled lift.
    """
    dimension, segment = segment_filter
    results = load_results(snapshot, experiment_id)
    filtered = load_segment_results(snapshot, experiment_id, metric, dimension, segment)
    segment_rows = results.get_posteriors(metric, dimension).query("segment == @segment")
    widgets.show_component("render_comparison", segment_rows, "segment")
    widgets.show_note(_SEGMENT_FILTER_NOTE if _is_additive(results, metric) else _NOT_ADDITIVE_NOTE)
    widgets.show_component("render_errors", filtered)
    widgets.show_component("render_warnings", filtered)
    dimensions = _select_dimensions(results, filtered, metric, split_column)
    unsplit_figures = chart_catalog.get_segment_figures(results, metric, dimension, segment)
    _show_breakdown(filtered, metric, dimensions, unsplit_figures)
    rows = pd.concat([segment_rows, *(filtered.get_posteriors(metric, name) for name in dimensions)])
    rows = rows[results.posteriors.columns]
    rows.insert(2, "within", f"{dimension}: {segment}")
    return rows


def _show_breakdown(
    results: Results, metric: str, dimensions: list[str], unsplit_figures: dict[str, chart_catalog.Figure]
) -> None:
    """Show each of `dimensions` in the selected view or, with none, the densities in `unsplit_figures`."""
    if not dimensions:
        if chart_catalog.CURVES in unsplit_figures:
            widgets.show_figures([unsplit_figures[chart_catalog.CURVES]])
        return
    view = widgets.select_button("Show", "view", [*chart_catalog.EXPLANATIONS, _TABLES], noun="view")
    if view == _TABLES:
        for dimension in dimensions:
            widgets.show_component("render_dimension_heading", results, metric, dimension)
            widgets.show_component("render_comparison", results.get_posteriors(metric, dimension), "segment")
        return
    if view == chart_catalog.CONTRIBUTIONS and not _is_additive(results, metric):
        widgets.show_note("A quantile is not the sum of its segments, so it has no contributions.")
        return
    widgets.show_note(chart_catalog.explain_view(results, metric, view))
    with widgets.create_row():
        for dimension in dimensions:
            with widgets.create_card():
                widgets.show_component("render_dimension_heading", results, metric, dimension)
                if figure := chart_catalog.get_segment_figures(results, metric, dimension).get(view):
                    widgets.show_chart(figure)
                else:
                    widgets.show_note("There is too little data for this chart.")


def _is_additive(results: Results, metric: str) -> bool:
    return kinds.of(results.get_posteriors(metric, "overall")["kind"].iloc[0]).adds_up
