"""Maps input rows to output cells, and orders the cells."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from facetlift import limits
from facetlift.errors import InputError
from facetlift.inputs.rows import Rows, first_rows, group_ids
from facetlift.stats.arrays import Flags, Floats, Integers, group_sum


@dataclass(frozen=True)
class Layout:
    input_rows: Integers  # in key order; a row that is also summed into `overall` appears twice
    cell: Integers  # the cell index of each of `input_rows`
    first_input_row: Integers  # per cell
    metric_dimension: Integers  # per cell, the group index of its metric and dimension
    columns: dict[str, Any]  # per cell


def build_layout(rows: Rows, metric: Integers, arm: Integers, top_segments: int | None) -> Layout:
    if top_segments is not None and not (isinstance(top_segments, Integral) and top_segments >= 1):
        raise InputError(f"top_segments is {top_segments!r}. It must be an integer of 1 or more.")
    inputs = rows.columns
    metric_dimension = group_ids(metric, inputs["dimension"].codes)
    input_rows = _sort_unique_rows(rows, group_ids(metric_dimension, inputs["segment"].codes, arm))
    rank, is_other = _rank_segments(rows, top_segments)
    is_overall = inputs["is_overall"][input_rows]
    if not rows.is_from_dbt:
        components = input_rows[_find_overall_components(rows, metric, metric_dimension)[input_rows]]
        input_rows = np.append(input_rows, components)
        is_overall = np.append(is_overall, np.ones(len(components), bool))

    rank, is_other = np.where(is_overall, 1, rank[input_rows]), is_other[input_rows] & ~is_overall
    dimension = inputs["dimension"][input_rows].where(~is_overall, "overall")
    segment = inputs["segment"][input_rows].where(~is_overall, "all")
    if top_segments is not None:
        segment = segment.where(~is_other, "other")
    metric_dimension = group_ids(metric[input_rows], np.where(is_overall, 0, dimension.codes + 1))
    cell = group_ids(metric_dimension, rank, segment.codes)
    first = first_rows(cell)
    if (sizes := np.bincount(metric_dimension[first])).max(initial=0) > limits.MAX_SEGMENTS:
        dimension_name = dimension.at(first_rows(metric_dimension)[sizes.argmax()])
        raise InputError(
            f"Dimension {dimension_name!r} has {sizes.max():,} segments, "
            f"and the limit is {limits.MAX_SEGMENTS:,}. Set top_segments to gather the rest in `other`."
        )
    label = inputs["dimension_label"][input_rows].where(
        is_overall == inputs["is_overall"][input_rows], "overall"
    )
    columns = {
        "dimension": dimension,
        "dimension_label": label,
        "segment": segment,
        "segment_rank": rank,
        "is_other": is_other,
        "is_overall": is_overall,
    }
    columns["withhold_verdict"] = group_sum(inputs["withhold_verdict"][input_rows], cell) > 0
    cell_columns = {name: column[first] for name, column in columns.items()}
    return Layout(input_rows, cell, input_rows[first], metric_dimension[first], cell_columns)


def _sort_unique_rows(rows: Rows, key: Integers) -> Integers:
    first = first_rows(key)
    if len(first) < len(key):
        duplicate_index = int((first[key] != np.arange(len(key))).argmax())
        names = ("experiment_id", "metric", "dimension", "segment", "variation")
        formatted_key = ", ".join(
            f"{name} {rows.columns[name].at(duplicate_index)!r}" for name in names if name in rows.reader
        )
        duplicate, original = map(rows.reader.describe_row, (duplicate_index, first[key[duplicate_index]]))
        raise InputError(
            f"The key of {duplicate} repeats that of {original}: "
            f"{formatted_key}. Add the rows together, or tell them apart by experiment_id, metric or segment."
        )
    return first


def _rank_within_groups(groups: Integers, size: Floats, is_last: Flags) -> Integers:
    """Return ranks from 1 by descending `size`, with `is_last` rows last. Ties keep their order."""
    order = np.lexsort((-size, is_last, groups))
    ranks = np.empty(len(order), dtype=np.int64)
    ranks[order] = np.arange(len(order)) - first_rows(groups[order])[groups[order]] + 1
    return ranks


def _rank_segments(rows: Rows, top_segments: int | None) -> tuple[Integers, Flags]:
    """Return each row's segment rank and whether it is in `other`, across an experiment's metrics."""
    inputs = rows.columns
    is_other = inputs["segment"].matches("other") | rows.reader.read_boolean("is_other", False)
    if rows.is_from_dbt and top_segments is None and not np.isnan(inputs["segment_rank"]).any():
        return inputs["segment_rank"].astype(np.int64), is_other
    dimension = group_ids(inputs["experiment_id"].codes, inputs["dimension"].codes)
    segment = group_ids(dimension, inputs["segment"].codes)
    first = first_rows(segment)
    size = np.bincount(segment, inputs["units"] + inputs["pending_units"]).astype(float)
    is_other = group_sum(is_other, segment) > 0
    rank = _rank_within_groups(dimension[first], size, is_other[first])[segment]
    if top_segments is None:
        return rank, is_other
    is_other |= rank > top_segments
    named_counts = np.bincount(dimension[first], ~is_other[first]).astype(np.int64)
    return np.where(is_other, named_counts[dimension] + 1, rank), is_other


def _find_overall_components(rows: Rows, metric: Integers, metric_dimension: Integers) -> Flags:
    """Return the rows to sum for a metric without overall rows: those of its largest dimension."""
    first = first_rows(metric_dimension)
    size = np.bincount(metric_dimension, rows.columns["units"]).astype(float)
    is_largest = _rank_within_groups(metric[first], size, np.zeros(len(first), bool)) == 1
    return is_largest[metric_dimension] & (group_sum(rows.columns["is_overall"], metric) == 0)
