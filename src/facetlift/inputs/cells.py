"""Arranges validated rows as cells. A cell is every variation in one segment of one metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from facetlift import limits
from facetlift.errors import InputError
from facetlift.inputs.columns import TextColumn
from facetlift.inputs.layout import Layout, build_layout
from facetlift.inputs.measures import (
    OPTIONAL_COUNTS,
    OPTIONAL_NUMBERS,
    REQUIRED_COUNTS,
    group_rows_by_kind,
    match_kind,
)
from facetlift.inputs.rows import Rows, Weights, first_rows, group_ids, read_rows
from facetlift.kinds.base import Kind
from facetlift.stats import delta, samples
from facetlift.stats.arrays import Flags, Integers, group_sum
from facetlift.stats.moments import Moments
from facetlift.stats.samples import Sample

_METRIC_COLUMNS = (
    *("experiment_id", "experiment_name", "mixed_units", "seen_units", "has_unknown_attribute"),
    *("metric", "metric_label", "kind", "direction", "is_primary", "is_guardrail", "is_final"),
    *("credible_level", "dimension_count", "has_data_error", "is_clustered", "numerator", "denominator"),
)
_ARM_COLUMNS = ("variation", "is_control", "weight", "exposed_units", "exposed_clusters")
_COUNT_COLUMNS = (*REQUIRED_COUNTS, *OPTIONAL_COUNTS)
_NUMBER_COLUMNS = (*delta.columns_of("yx"), *OPTIONAL_NUMBERS)


@dataclass(frozen=True)
class Cells:
    """Dense rows in the output's order. A cell's rows are consecutive, and the first is the control's."""

    columns: dict[str, Any]
    experiment: Integers  # group numbers, rising with the row; in a history, each day is its own experiment
    split: Integers  # one dimension of one metric
    cell: Integers
    control: Integers  # the row of the cell's control

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def __len__(self) -> int:
        return len(self.cell)

    @cached_property
    def arm(self) -> Integers:
        """The group index of one variation across the segments of a `split`: its row in the first segment."""
        return first_rows(self.split)[self.split] + np.arange(len(self)) - self.control

    @cached_property
    def dimension(self) -> Integers:
        """The group index of one dimension of one experiment, across its metrics."""
        return group_ids(self.experiment, self["dimension"].codes)

    @cached_property
    def overall(self) -> Integers:
        """The row of the same variation in its metric's first cell, which is overall if there is one."""
        metric = group_ids(self.experiment, self["metric"].codes)
        return first_rows(metric)[metric] + np.arange(len(self)) - self.control

    @cached_property
    def kinds(self) -> list[tuple[Kind, Flags]]:
        return group_rows_by_kind(self["kind"])

    @cached_property
    def is_dirichlet(self) -> Flags:
        return ~np.isnan(self["successes"]) & ~self["is_clustered"]

    @cached_property
    def sample(self) -> Sample:
        """Each row's sample, with variances inflated where there are few clusters or denominators."""
        fields = np.empty((9, len(self)))
        for kind, is_kind in self.kinds:
            rows = slice(None) if is_kind.all() else is_kind
            kind_sample = kind.sample(
                {name: self[name][rows] for name in (*_COUNT_COLUMNS, *_NUMBER_COLUMNS)}
            )
            fields[:, rows] = [
                *vars(kind_sample.moments).values(),
                kind_sample.observations,
                kind_sample.outcomes,
                kind_sample.effective,
            ]
        moments, (observations, outcomes, effective) = Moments(*fields[:6]), fields[6:]
        # The arms of a cell are all adjusted, or none is.
        is_unadjusted = group_sum((moments.units > 0) & np.isnan(moments.covariate_mean), self.cell) > 0
        moments = replace(moments, covariate_mean=np.where(is_unadjusted, np.nan, moments.covariate_mean))
        contributing = np.fmin(moments.units, self["denominator_units"])
        moments = samples.widened(moments, effective, contributing, (1 - self["credible_level"]) / 2)
        return Sample(moments.without_rounding(self.control), observations, outcomes, effective)

    @property
    def moments(self) -> Moments:
        return self.sample.moments

    def rows_of_cell(self, row: int) -> Integers:
        return np.arange(self.control[row], np.searchsorted(self.cell, self.cell[row], side="right"))

    def output(self, schema: pa.Schema, rows: Integers | slice = slice(None)) -> dict[str, Any]:
        """Return the columns that are also in `schema`, in the form that `schemas.to_frame` takes."""
        return {
            name: column[rows].to_arrow() if isinstance(column, TextColumn) else column[rows]
            for name, column in self.columns.items()
            if name in schema.names
        }


def read_cells(
    data: pd.DataFrame,
    *,
    control: object = None,
    weights: Weights = None,
    credible_level: float | None = None,
    top_segments: int | None = None,
    days: Integers | None = None,
) -> Cells:
    """Validate `data` and arrange it as cells. For a history, `days` is each row's day index."""
    rows = read_rows(data, control, weights, credible_level)
    rows.columns["day"] = np.zeros(len(data), np.int64) if days is None else days
    inputs = rows.columns
    experiment = group_ids(inputs["experiment_id"].codes, inputs["day"])
    metric = group_ids(experiment, inputs["metric"].codes)
    arm = group_ids(experiment, (~inputs["is_control"]).astype(np.int64), inputs["variation"].codes)
    has_clusters = ~np.isnan(inputs["clusters"]) | ~np.isnan(inputs.get("pending_clusters", np.nan))
    inputs["is_clustered"] = group_sum(has_clusters, experiment) > 0
    _check_groups(rows, experiment, metric, arm)
    arms, arm = _build_arms(rows, experiment, arm)
    layout = build_layout(rows, metric, arm, top_segments)
    if not rows.is_from_dbt and arms["is_control"].all():
        rows.reader.reject_rows(
            inputs["is_control"], "variation", "it is the only one. Add one to compare it with"
        )

    # Each cell takes every arm of its experiment.
    cell_experiment = experiment[layout.first_input_row]
    sizes = np.bincount(arms["experiment"])[cell_experiment]
    if sizes.sum() > limits.MAX_ROWS:
        raise InputError(
            f"Every variation in every segment makes {sizes.sum():,} rows, and the limit is "
            f"{limits.MAX_ROWS:,}. Pass fewer experiments at a time, or set top_segments."
        )
    cell = np.repeat(np.arange(len(sizes)), sizes)
    offset = np.cumsum(sizes) - sizes - first_rows(arms["experiment"])[cell_experiment]
    row_arm = np.arange(len(cell)) - offset[cell]
    first_input_row = layout.first_input_row[cell]

    columns = {name: inputs[name][first_input_row] for name in (*_METRIC_COLUMNS, "day")}
    columns |= {name: arms[name][row_arm] for name in _ARM_COLUMNS}
    columns |= {name: column[cell] for name, column in layout.columns.items()}
    columns |= _merge_measures(rows, layout, offset[layout.cell] + arm[layout.input_rows], len(cell))
    columns["successes"][~match_kind(columns["kind"], lambda kind: kind.is_rate)] = np.nan
    for name in ("clusters", "pending_clusters"):
        columns[name] = np.where(columns["is_clustered"], np.nan_to_num(columns[name]), np.nan)
    if "quantile" in inputs:
        columns["quantile"] = inputs["quantile"][first_input_row]
    columns["failures"] = columns["units"] - columns["successes"]
    return Cells(
        columns, experiment[first_input_row], layout.metric_dimension[cell], cell, first_rows(cell)[cell]
    )


def _check_groups(rows: Rows, experiment: Integers, metric: Integers, arm: Integers) -> None:
    """Raise if a column that describes a metric or a variation differs between its rows."""
    inputs, reader = rows.columns, rows.reader
    variation = group_ids(experiment, inputs["variation"].codes)
    constant_columns = [
        (name, metric, "metric") for name in ("kind", "direction", "is_final", "credible_level")
    ]
    constant_columns += [("quantile", metric, "metric")] if "quantile" in inputs else []
    constant_columns += [("is_control", variation, "variation"), ("weight", arm, "variation")]
    for name, groups, scope in constant_columns:
        values = (
            inputs[name].codes
            if isinstance(inputs[name], TextColumn)
            else np.nan_to_num(inputs[name], nan=-1)
        )
        first = first_rows(groups)[groups]
        if (differs := values != values[first]).any():
            other = reader.describe_row(first[differs.argmax()])
            reader.reject_rows(
                differs, name, f"{other} differs, and an experiment's {scope} can have only one {name}"
            )

    has_weight, has_covariate = ~np.isnan(inputs["weight"]), ~np.isnan(inputs["covariate_mean"])
    lacks_weight = ~has_weight & (group_sum(has_weight, experiment) > 0)
    reader.reject_rows(lacks_weight, "weight", "give every variation of the experiment a weight, or none")
    if not rows.is_from_dbt:
        has_zero_total_weight = group_sum(inputs["weight"], experiment) == 0
        reader.reject_rows(has_zero_total_weight, "weight", "at least one variation needs a weight above 0")
    lacks_covariate = ~has_covariate & (inputs["units"] > 0) & (group_sum(has_covariate, metric) > 0)
    reader.reject_rows(
        lacks_covariate, "covariate_mean", "give the covariate on every row of the metric, or none"
    )
    lacks_clusters = inputs["is_clustered"] & np.isnan(inputs["clusters"]) & (inputs["units"] > 0)
    reader.reject_rows(lacks_clusters, "clusters", "give it on every row of the experiment, or none")

    is_control = inputs["is_control"]
    has_other_control = is_control & (group_sum(is_control, experiment) > group_sum(is_control, arm))
    reader.reject_rows(
        has_other_control, "is_control", "another variation of its experiment is the control too. Keep one"
    )


def _build_arms(rows: Rows, experiment: Integers, arm: Integers) -> tuple[dict[str, Any], Integers]:
    """Return a row for each experiment and variation, control first, and each input row's index in it."""
    inputs, reader = rows.columns, rows.reader
    source = first_rows(arm)
    sizes = np.bincount(experiment[source])
    reader.reject_rows(
        sizes[experiment] > limits.MAX_VARIATIONS,
        "variation",
        f"its experiment has {sizes.max(initial=0):,} variations, and the limit is {limits.MAX_VARIATIONS}",
    )
    lacks_control = group_sum(inputs["is_control"], experiment) == 0
    if rows.control is None:
        reader.reject_rows(
            lacks_control, "is_control", "its experiment has no control. Mark one variation's rows"
        )

    # An experiment without the named control gets it as an empty arm, which health reports.
    missing_controls = np.flatnonzero(lacks_control[first_rows(experiment)])
    insert_indexes = first_rows(experiment[source])[missing_controls]
    is_in_input = np.insert(np.ones(len(source), dtype=bool), insert_indexes, False)
    source = np.insert(source, insert_indexes, source[insert_indexes])
    arms = {name: inputs[name][source] for name in _ARM_COLUMNS}
    arms["variation"] = arms["variation"].where(is_in_input, rows.control or "")
    arms["is_control"] |= ~is_in_input
    for name in ("weight", "exposed_units", "exposed_clusters"):
        arms[name][~is_in_input] *= 0
    return {**arms, "experiment": experiment[source]}, np.flatnonzero(is_in_input)[arm]


def _check_merging(rows: Rows, layout: Layout, is_merged: Flags) -> None:
    """Raise if segments to merge are not additive: those of a quantile, or of clusters that span them."""
    inputs = rows.columns
    is_not_additive = ~match_kind(inputs["kind"], lambda kind: kind.adds_up) | inputs["is_clustered"]
    is_merged_input = np.zeros(len(is_not_additive), dtype=bool)
    is_merged_input[layout.input_rows[is_merged]] = True
    rows.reader.reject_rows(
        is_merged_input & is_not_additive,
        "segment",
        "the segments of a quantile, or of clusters, cannot be added up. Give the metric its own rows with "
        "dimension overall, and set top_segments high enough to keep every segment",
    )


def _merge_measures(rows: Rows, layout: Layout, target: Integers, size: int) -> dict[str, Any]:
    """Return each output row's measures: zeros, a copy of one input row's, or several rows' merged."""
    is_merged = np.bincount(target, minlength=size)[target] > 1
    _check_merging(rows, layout, is_merged)
    inputs = {
        name: rows.columns[name][layout.input_rows]
        for name in (*_COUNT_COLUMNS, *_NUMBER_COLUMNS)
        if name in rows.columns
    }
    columns = dict.fromkeys((*_COUNT_COLUMNS, *_NUMBER_COLUMNS), np.broadcast_to(np.nan, size))
    for name, values in inputs.items():
        if name in _COUNT_COLUMNS:
            columns[name] = np.bincount(target, values, size).astype(float)
        else:
            columns[name] = np.full(size, np.nan)
            columns[name][target] = values

    merged_rows, groups = np.unique(target[is_merged], return_inverse=True)
    for pair, covariance in delta.COVARIANCES.items():
        if pair[0] != pair[1] and covariance in inputs:
            names = delta.pair_columns(pair)
            merged = Moments(*(inputs[name][is_merged] for name in ("units", *names))).merge(groups)
            for name, values in zip(names, list(vars(merged).values())[1:], strict=True):
                columns[name][merged_rows] = values
    return columns
