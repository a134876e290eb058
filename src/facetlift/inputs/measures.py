"""Reads each input row's counts and moments, and checks that they are consistent."""

from collections.abc import Callable

import numpy as np

from facetlift import kinds
from facetlift.inputs.columns import ColumnReader, TextColumn
from facetlift.kinds.base import Kind
from facetlift.stats import delta, samples
from facetlift.stats.arrays import Flags, Floats

REQUIRED_COUNTS = ("units", "successes", "nonzero_units", "pending_units")
# Only for a metric with a denominator, or an experiment with clusters.
OPTIONAL_COUNTS = ("denominator_units", "clusters", "pending_clusters")
OPTIONAL_NUMBERS = (
    *(name for name in delta.columns_of("yxdw") if name not in delta.columns_of("yx")),
    *(name for kind in kinds.KINDS.values() for name in kind.own_columns),
)
_CLUSTER_COLUMNS_HINT = (
    "with clusters, a row needs sample_variance, denominator_variance and denominator_covariance across "
    "them, which facetlift.moments gives"
)


def read_kind(reader: ColumnReader) -> TextColumn:
    """Return each row's `kind`, or infer it from the columns in which the row has a value."""
    if "sample_mean" not in reader:
        reader.require_column("successes", f"{kinds.of('conversion').needs}; {kinds.of('sum').needs}")
    denominator = reader.read_number("denominator_mean")
    is_cluster_size = ~np.isnan(reader.read_number("clusters")) & np.isclose(denominator, 1)
    indicators = {
        "conversion": ~np.isnan(reader.read_number("successes")) | ("sample_mean" not in reader),
        "quantile": ~np.isnan(reader.read_number("quantile"))
        | ~np.isnan(reader.read_number("quantile_value")),
        "ratio": ~np.isnan(denominator) & ~is_cluster_size,
        "sum": np.ones(len(reader), dtype=bool),
    }
    inferred_kind = TextColumn.from_codes(np.argmax(list(indicators.values()), axis=0), list(indicators))
    return reader.read_choice("kind", list(kinds.KINDS), inferred_kind)


def group_rows_by_kind(kind: TextColumn) -> list[tuple[Kind, Flags]]:
    """Return each kind that occurs, with the mask of its rows."""
    return [(kinds.of(name), rows) for name in kind.names if (rows := kind.equals(name)).any()]


def match_kind(kind: TextColumn, predicate: Callable[[Kind], bool]) -> Flags:
    """Return which rows have a kind that satisfies `predicate`."""
    return kind.match_names(lambda name: name in kinds.KINDS and predicate(kinds.of(name)))


def read_measures(reader: ColumnReader, kind: TextColumn) -> dict[str, Floats]:
    """Return counts and moments by column. The optional columns are omitted if no row needs them."""
    is_rate = match_kind(kind, lambda row_kind: row_kind.is_rate)
    units, successes = _read_counts(reader, is_rate)
    nonzero = np.where(is_rate, successes, reader.read_count("nonzero_units"))
    reader.reject_rows(nonzero > units, "nonzero_units", "it cannot exceed units")
    columns = {
        "units": units,
        "successes": successes,
        "nonzero_units": np.where(units > 0, nonzero, 0),
        "pending_units": reader.read_count("pending_units", 0),
        "clusters": reader.read_count("clusters"),
        **{name: reader.read_number(name) for name in delta.columns_of("yx")},
    }
    is_clustered, groups = ~np.isnan(columns["clusters"]), group_rows_by_kind(kind)
    is_univariate = all(row_kind.variables == "y" for row_kind, _ in groups) and not is_clustered.any()
    if not is_univariate or not np.isnan(reader.read_number("pending_clusters")).all():
        columns |= _read_optional_columns(reader, units)

    # A conversion's moments follow from its counts, unless they are taken across clusters.
    rate = successes / np.maximum(units, 1)
    variance = rate * (units - successes) / np.maximum(units - 1, 1)
    columns["sample_mean"] = np.where(is_rate, rate, columns["sample_mean"])
    columns["sample_variance"] = np.where(is_rate & ~is_clustered, variance, columns["sample_variance"])

    sample_size = samples.randomised(columns)
    for row_kind, rows in groups:
        _check_required_columns(reader, columns, sample_size, row_kind, rows & ~is_clustered, "")
        _check_required_columns(reader, columns, sample_size, row_kind, rows & is_clustered, "d")
    columns["sample_mean"][units == 0] = np.nan
    columns["sample_variance"][sample_size < 2] = np.nan
    _check_moments(reader, columns)
    return (
        columns
        if is_univariate and "pending_clusters" not in columns
        else _clear_unused_columns(columns, groups)
    )


def _read_counts(reader: ColumnReader, is_rate: Flags) -> tuple[Floats, Floats]:
    units, successes, failures = (reader.read_count(name) for name in ("units", "successes", "failures"))
    if is_rate.any() and "units" not in reader:
        reader.require_column("failures", "give failures, or units in its place")
    reader.reject_rows(is_rate & np.isnan(successes), "successes", "give a count, 0 if there were none")
    reader.reject_rows(
        is_rate & np.isnan(failures) & np.isnan(units),
        "failures" if "failures" in reader else "units",
        "give a count, 0 if there were none",
    )
    reader.reject_rows(
        ~is_rate & np.isnan(units), "units", "every kind but a conversion needs its number of units"
    )
    reader.reject_rows(is_rate & (successes > units), "successes", "it cannot exceed units")
    total = np.where(is_rate, successes + failures, np.nan)
    reader.reject_rows(np.abs(total - units) > 0, "units", "it must equal successes + failures")
    return np.where(np.isnan(units), total, units), np.where(is_rate, successes, np.nan)


def _read_optional_columns(reader: ColumnReader, units: Floats) -> dict[str, Floats]:
    columns = {name: reader.read_count(name) for name in OPTIONAL_COUNTS}
    columns |= {name: reader.read_number(name) for name in OPTIONAL_NUMBERS}
    for name in ("denominator_units", "clusters"):
        reader.reject_rows(columns[name] > units, name, "it cannot exceed units")
    reader.reject_rows((columns["clusters"] == 0) & (units > 0), "clusters", "every unit is in a cluster")
    quantile = columns["quantile"]
    reader.reject_rows(
        (quantile <= 0) | (quantile >= 1), "quantile", "use a fraction between 0 and 1, such as 0.95"
    )
    reader.reject_rows(columns["quantile_error"] < 0, "quantile_error", "a standard error cannot be negative")
    return columns


def _check_required_columns(
    reader: ColumnReader,
    columns: dict[str, Floats],
    sample_size: Floats,
    kind: Kind,
    rows: Flags,
    cluster_size: str,
) -> None:
    """Raise for a row that lacks a column of `kind`. `cluster_size` is the variable that clusters add."""

    def require_values(min_sizes: dict[str, int], mask: Flags, hint: str) -> None:
        for name, min_size in min_sizes.items():
            reader.reject_rows(mask & (sample_size >= min_size) & np.isnan(columns[name]), name, hint)

    if not rows.any():
        return
    require_values(
        delta.columns_of(kind.variables),
        rows,
        _CLUSTER_COLUMNS_HINT if cluster_size and kind.has_total else kind.needs,
    )
    unadjusted = delta.columns_of(kind.variables + cluster_size)
    require_values(
        {name: min_size for name, min_size in unadjusted.items() if min_size > 1}, rows, _CLUSTER_COLUMNS_HINT
    )
    if kind.own_columns:
        require_values(
            dict.fromkeys(kind.own_columns, 1), rows & (columns["denominator_mean"] != 0), kind.needs
        )
    adjusted = delta.columns_of(kind.variables + cluster_size + kind.covariates)
    if extra := {name: min_size for name, min_size in adjusted.items() if name not in unadjusted}:
        has_any = ~np.isnan(np.stack([columns[name] for name in extra])).all(axis=0)
        require_values(extra, rows & has_any, f"CUPED needs all of {', '.join(extra)}")


def _check_moments(reader: ColumnReader, columns: dict[str, Floats]) -> None:
    for (first, second), name in ((tuple(pair), name) for pair, name in delta.COVARIANCES.items()):
        if name in columns and first == second:
            reader.reject_rows(columns[name] < 0, name, "a variance cannot be negative")
        # The 1% tolerance is for rounded input. A warehouse's rounding error must never stop a run.
        elif name in columns and not reader.is_from_dbt:
            max_squared_covariance = (
                1.01 * columns[delta.COVARIANCES[2 * first]] * columns[delta.COVARIANCES[2 * second]]
            )
            hint = "with these variances, the correlation is beyond 1"
            reader.reject_rows(columns[name] ** 2 > max_squared_covariance + 1e-18, name, hint)


def _clear_unused_columns(columns: dict[str, Floats], groups: list[tuple[Kind, Flags]]) -> dict[str, Floats]:
    """Set to NaN the columns that a row's kind does not use, so that they cannot affect its results."""
    for kind, rows in groups:
        used = (*delta.columns_of(kind.variables + kind.covariates), *kind.own_columns)
        for name in {"denominator_mean", "covariate_mean", "quantile"} - set(used):
            columns[name] = np.where(rows, np.nan, columns[name])
    return columns
