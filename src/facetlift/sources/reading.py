"""Reads an experiment's aggregates from the tables that dbt built."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from facetlift.errors import InputError
from facetlift.sources.names import match
from facetlift.sources.segment_filter import filter_to_segment
from facetlift.sources.stores import Source, open_source


def get_data_experiment_by_group(
    source: Any,
    experiment: str,
    *,
    metric: str | None = None,
    dimensions: Iterable[str] | str | None = None,
    within: Mapping[str, str] | None = None,
    schema: str | None = None,
) -> pd.DataFrame:
    """Read one experiment's rows of `ab__moments`, ready for `analyze_experiment_by_group`.

    Args:
        source: The path of a DuckDB file or of a directory of Parquet exports, an open DuckDB
            connection, or a Spark session. A file is closed again before this returns.
        experiment: An id or display name. Names and labels match in any letter case.
        metric: One metric; all of the experiment's by default.
        dimensions: What to split by; all by default. The `overall` rows always come along.
        within: One `{dimension: segment}` to restrict the population to.
        schema: Where the tables are, if it cannot be found: on Spark, or if several schemas have them.

    With `source` set to the demo's exports:

    >>> import facetlift
    >>> data = facetlift.get_data_experiment_by_group(
    ...     source, "filter_menu", metric="booking", dimensions=["platform"]
    ... )
    >>> list(data["dimension"].unique())
    ['overall', 'platform']
    >>> chart = facetlift.analyze_experiment_by_group(data).chart()

    Desktop only, by channel:

    >>> data = facetlift.get_data_experiment_by_group(
    ...     source, "filter_menu", dimensions=["channel"], within={"platform": "desktop"}
    ... )
    >>> list(data["dimension"].unique())
    ['overall', 'channel']
    """
    store = open_source(source, schema)
    experiment = find_experiment(store, experiment)["experiment_id"]
    moments = store.read("ab__moments", experiment)
    if moments.empty:
        reasons = " ".join(store.read("ab__health", experiment)["message"])
        raise InputError(f"Experiment {experiment!r} has no results yet. {reasons}".strip())
    if metric is not None:
        moments = moments[moments["metric"] == match("metric", metric, get_labels(moments, "metric"))]

    dimension_labels = get_labels(moments, "dimension")
    requested = [dimensions] if isinstance(dimensions, str) else dimensions
    selected = (
        None if requested is None else {match("dimension", name, dimension_labels) for name in requested}
    )
    if within:
        dimension, segment = _find_segment(moments, within)
        if selected and dimension in selected:
            raise InputError(f"`within` and `dimensions` both name {dimension!r}. Choose another dimension.")
        pairs, health = store.read("ab__pair_moments", experiment), store.read("ab__health", experiment)
        moments = filter_to_segment(moments, pairs, health, dimension, segment)
    if selected is not None:
        moments = moments[moments["dimension"].isin({"overall", *selected})]

    order = ["metric", "is_split", "dimension", "segment_rank", "is_treatment", "variation"]
    moments = moments.assign(is_split=moments["dimension"] != "overall", is_treatment=~moments["is_control"])
    return moments.sort_values(order, ignore_index=True).drop(columns=["is_split", "is_treatment"])


def read_table(
    source: Any, table: str, experiment: str | None = None, schema: str | None = None
) -> pd.DataFrame:
    """Read any `ab__` table: whole, or one experiment's rows.

    >>> len(read_table(source, "ab__decisions", "filter_menu"))
    1
    """
    store = open_source(source, schema)
    if experiment is not None:
        experiment = find_experiment(store, experiment)["experiment_id"]
    return store.read(table, experiment)


def find_experiment(store: Source, experiment: str) -> pd.Series:
    """Return the row of `ab__experiments` with this id or display name."""
    experiments = store.read("ab__experiments").set_index("experiment_id", drop=False)
    return experiments.loc[match("experiment", experiment, experiments["experiment_name"].to_dict())]


def get_labels(table: pd.DataFrame, column: str) -> dict[str, str]:
    """Return the display label of each `metric` or `dimension` in a table."""
    pairs = table[[column, f"{column}_label"]].drop_duplicates()
    return dict(pairs.itertuples(index=False))


def _find_segment(moments: pd.DataFrame, within: Mapping[str, str]) -> tuple[str, str]:
    if not isinstance(within, Mapping) or len(within) != 1:
        raise InputError(
            f"`within` takes one dimension and its segment, as {{'platform': 'web'}}; got {within!r}."
        )
    ((name, value),) = within.items()
    dimension = match("dimension", name, get_labels(moments[moments["dimension"] != "overall"], "dimension"))
    segments = moments.loc[moments["dimension"] == dimension, "segment"]
    return dimension, match(f"{dimension} segment", value, segments)
