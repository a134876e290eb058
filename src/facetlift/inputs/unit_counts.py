"""Aggregates a file's units into counts, by the rules that the dbt models follow for units without times."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from facetlift import limits
from facetlift.errors import InputError
from facetlift.inputs.columns import TextColumn
from facetlift.inputs.counts_file import Counts
from facetlift.inputs.labels import is_total_label
from facetlift.inputs.rows import first_rows
from facetlift.inputs.spelling import fold, listed, resolve_name
from facetlift.inputs.unit_file import MAX_BLANK_SHARE, UnitRows, is_binary
from facetlift.inputs.unit_rows import moments
from facetlift.stats.arrays import Flags, Floats, Integers

_MIN_VARIATION_SHARE = 0.01  # of an even share


@dataclass(frozen=True)
class _Units:
    """The included rows of a file, grouped by unit."""

    row_indexes: Integers
    unit_indexes: Integers  # for each of `row_indexes`
    first_row_indexes: Integers  # for each unit

    def sum_by_unit(self, values: Floats) -> Floats:
        """Return each unit's sum of `values`, or NaN if all of its values are NaN."""
        included = values[self.row_indexes]
        has_value = np.bincount(self.unit_indexes, ~np.isnan(included)) > 0
        return np.where(has_value, np.bincount(self.unit_indexes, np.nan_to_num(included)), np.nan)


def aggregate_units(
    rows: UnitRows,
    *,
    control: str,
    declared_variations: Collection[str] | None = None,
    top_segments: int = limits.DEFAULT_TOP_SEGMENTS,
) -> Counts:
    """Return a row for each metric, segment and variation. `declared_variations` are those of `--weights`.

    Units that `--missing skip` excludes from a metric are its `pending_units`: assigned but not measured, so
    that the sample ratio is tested on all units.
    """
    warnings = list(rows.warnings)
    variation = _unify_case(rows.variation)
    is_included = _exclude_blank_keys(rows, variation, warnings)
    is_included &= _exclude_unexpected_variations(
        rows, variation, is_included, control, declared_variations, warnings
    )
    seen_count = len(_group_by_unit(rows, is_included).first_row_indexes)
    for noun, ids in {"unit": rows.unit, "cluster": rows.cluster}.items():
        if ids is not None:
            is_included &= ~_find_mixed_rows(noun, ids, rows, variation, is_included, warnings)
    units = _group_by_unit(rows, is_included)
    _check_constant_within_unit(rows, units)

    unit_count = len(units.first_row_indexes)
    frequency = None if rows.frequency is None else rows.frequency[units.first_row_indexes]
    dimensions = {"overall": TextColumn.from_constant("all", unit_count)}
    for name, values in rows.dimensions.items():
        segments = _assign_segments(name, values, rows, units, warnings)
        dimensions[name] = _keep_top_segments(segments, frequency, top_segments)
    data = pd.DataFrame(_aggregate_cells(rows, units, variation[units.first_row_indexes], dimensions))
    return Counts(data.assign(seen_units=seen_count, mixed_units=seen_count - unit_count), warnings)


def _unify_case(labels: TextColumn) -> TextColumn:
    """Give labels that differ only in case the spelling that sorts first."""
    spellings: dict[str, str] = {}
    return TextColumn.from_codes(
        labels.codes, [spellings.setdefault(fold(name), name) for name in labels.names]
    )


def _describe_rows(rows: UnitRows, mask: Flags) -> str:
    first_label = rows.row_labels[mask.argmax()]
    return f"row {first_label}" if mask.sum() == 1 else f"{mask.sum():,} rows, first row {first_label}"


def _exclude_blank_keys(rows: UnitRows, variation: TextColumn, warnings: list[str]) -> Flags:
    """Return which rows have a variation and every id."""
    blanks = {"variation": variation.equals("")}
    for noun, ids in {"unit": rows.unit, "cluster": rows.cluster}.items():
        if ids is not None:
            blanks[noun] = ids < 0
    for noun, is_blank in blanks.items():
        if is_blank.mean() >= MAX_BLANK_SHARE:
            raise InputError(
                f"The {noun} is blank in {_describe_rows(rows, is_blank)}. That is {is_blank.mean():.0%} of "
                "the file, too much to leave out. Fill in those rows, or remove them if they are totals or "
                "were not in the experiment."
            )
        if is_blank.any():
            warnings.append(f"Left out, because the {noun} is blank: {_describe_rows(rows, is_blank)}.")
    return ~np.any(list(blanks.values()), axis=0)


def _exclude_unexpected_variations(
    rows: UnitRows,
    variation: TextColumn,
    is_included: Flags,
    control: str,
    declared_variations: Collection[str] | None,
    warnings: list[str],
) -> Flags:
    """Return which rows have a declared variation or, with none declared, one that is not a rare value."""
    row_counts = np.bincount(variation.codes[is_included], minlength=len(variation.names))
    frequency = None if rows.frequency is None else rows.frequency[is_included]
    sizes = np.bincount(variation.codes[is_included], frequency, len(variation.names))
    names, is_present = pd.Series(variation.names), row_counts > 0
    if not 2 <= is_present.sum() <= limits.MAX_VARIATIONS:
        raise InputError(
            f"The --variation column must have from 2 to {limits.MAX_VARIATIONS} values, and it has "
            f"{is_present.sum():,}. Name the column that says which variation each unit got."
        )
    control = fold(resolve_name(control, variation.names))
    if declared_variations is not None:
        declared = [fold(resolve_name(name, variation.names)) for name in declared_variations]
        is_expected, reason = names.map(fold).isin(declared), "--weights does not list"
        if control not in declared or is_expected.sum() < max(len(declared), 2):
            raise InputError(
                "--weights must name the control and at least one other of "
                f"{listed(list(names[is_present]))}, and no variation that the file lacks."
            )
    else:
        is_total = is_total_label(names) & (row_counts == 1)
        is_expected = ~is_total & (sizes >= _MIN_VARIATION_SHARE * sizes[is_present].mean())
        is_expected |= is_expected.sum() < 2
        reason = "of the unexpected"
    is_expected |= names.map(fold) == control
    for name in names[~is_expected & is_present]:
        location = _describe_rows(rows, variation.equals(name) & is_included)
        warnings.append(f"Left out, because {reason} variation {name!r}: {location}.")
    return is_expected.to_numpy()[variation.codes]


def _group_by_unit(rows: UnitRows, is_included: Flags) -> _Units:
    row_indexes = np.flatnonzero(is_included)
    unit_indexes = (
        np.arange(len(row_indexes)) if rows.unit is None else pd.factorize(rows.unit[row_indexes])[0]
    )
    return _Units(row_indexes, unit_indexes, row_indexes[first_rows(unit_indexes)])


def _find_mixed_rows(
    noun: str, ids: Integers, rows: UnitRows, variation: TextColumn, is_included: Flags, warnings: list[str]
) -> Flags:
    """Return the rows of each unit or cluster that is in two variations. With no times, neither is first."""
    variation_by_id = np.zeros(ids.max() + 1, np.int64)
    variation_by_id[ids[is_included]] = variation.codes[is_included]
    mixed_ids = np.unique(ids[is_included & (variation.codes != variation_by_id[ids])])
    is_mixed = is_included & np.isin(ids, mixed_ids)
    if (is_mixed == is_included).all():
        raise InputError(
            f"Every {noun} is in more than one variation. --{noun} must name what was randomised."
        )
    if len(mixed_ids):
        subject = f"1 {noun} is" if len(mixed_ids) == 1 else f"{len(mixed_ids):,} {noun}s are"
        warnings.append(
            f"Left out, because {subject} in more than one variation: {_describe_rows(rows, is_mixed)}."
        )
    return is_mixed


def _check_constant_within_unit(rows: UnitRows, units: _Units) -> None:
    first_indexes = units.first_row_indexes[units.unit_indexes]
    for option, values in {"--cluster": rows.cluster, "--covariate": rows.covariate}.items():
        if values is not None and (differs := values[units.row_indexes] != values[first_indexes]).any():
            first, other = rows.row_labels[[first_indexes[differs][0], units.row_indexes[differs][0]]]
            raise InputError(
                f"Rows {first} and {other} are of one unit, and differ in the {option} column. "
                "It must be the same on all of a unit's rows."
            )


def _assign_segments(
    dimension: str, values: TextColumn, rows: UnitRows, units: _Units, warnings: list[str]
) -> TextColumn:
    """Return each unit's smallest non-blank value, or else `unknown`."""
    unknown_code = len(values.names)
    codes = np.where(values.equals(""), unknown_code, values.codes)[units.row_indexes]
    min_codes = np.full(len(units.first_row_indexes), unknown_code)
    np.minimum.at(min_codes, units.unit_indexes, codes)
    if (differs := (codes != min_codes[units.unit_indexes]) & (codes != unknown_code)).any():
        row = rows.row_labels[units.row_indexes[differs.argmax()]]
        warnings.append(
            f"Some units have more than one {dimension}, first in row {row}. "
            "Each takes its first in sorted order. If the variation can change it, do not trust its segments."
        )
    return TextColumn.from_codes(min_codes, [*values.names, "unknown"])


def _keep_top_segments(segments: TextColumn, frequency: Floats | None, top_segments: int) -> TextColumn:
    """Rename all but the `top_segments` largest segments to `other`. A tie goes to the smaller name."""
    sizes = np.bincount(segments.codes, frequency, len(segments.names))
    by_size = (code for code in np.argsort(-sizes, kind="stable") if fold(segments.names[code]) != "other")
    top_codes = list(islice(by_size, min(top_segments, limits.MAX_SEGMENTS)))
    if len(top_codes) >= limits.MAX_SEGMENTS:
        raise InputError(
            f"At most {limits.MAX_SEGMENTS - 1:,} segments can keep their name. Lower --top-segments."
        )
    new_codes = np.full(len(sizes), len(top_codes))
    new_codes[top_codes] = range(len(top_codes))
    return TextColumn.from_codes(new_codes[segments.codes], [*segments.names[top_codes], "other"])


def _aggregate_cells(
    rows: UnitRows, units: _Units, variation: TextColumn, dimensions: dict[str, TextColumn]
) -> Iterator[dict[str, Any]]:
    outcomes = {name: units.sum_by_unit(values) for name, values in rows.metrics.items()}
    conversions = {name for name, values in rows.metrics.items() if is_binary(values[units.row_indexes])}
    for dimension, segment in dimensions.items():
        cell_codes = segment.codes * len(variation.names) + variation.codes
        for assigned in pd.Series(cell_codes).groupby(cell_codes).indices.values():
            for metric_index, (metric, outcome) in enumerate(outcomes.items()):
                values = np.minimum(outcome[assigned], 1) if metric in conversions else outcome[assigned]
                measures = _compute_measures(values, rows, units.first_row_indexes[assigned])
                yield {
                    "metric": metric,
                    "kind": "conversion" if metric in conversions else "sum",
                    "is_primary": metric_index == 0,
                    "dimension": dimension,
                    "segment": segment.at(assigned[0]),
                    "variation": variation.at(assigned[0]),
                    "successes": measures["nonzero_units"] if metric in conversions else np.nan,
                    **measures,
                }


def _compute_measures(values: Floats, rows: UnitRows, row_indexes: Integers) -> dict[str, float]:
    """Return the counts and moments of one variation in one segment. A NaN value is an unmeasured unit."""
    is_measured = ~np.isnan(values)
    values, measured_rows = values[is_measured], row_indexes[is_measured]
    if rows.frequency is not None:
        frequency = rows.frequency[measured_rows]
        unit_count = frequency.sum()
        mean = frequency @ values / max(unit_count, 1)
        return {
            "units": unit_count,
            "pending_units": rows.frequency[row_indexes].sum() - unit_count,
            "nonzero_units": frequency @ (values != 0),
            "sample_mean": mean,
            "sample_variance": frequency @ (values - mean) ** 2 / max(unit_count - 1, 1),
        }
    measures = moments(
        values,
        covariate=None if rows.covariate is None else rows.covariate[measured_rows],
        cluster=None if rows.cluster is None else rows.cluster[measured_rows],
    )
    if rows.cluster is not None:
        measures["pending_clusters"] = len(pd.unique(rows.cluster[row_indexes])) - measures["clusters"]
    return measures | {"pending_units": len(row_indexes) - len(values)}
