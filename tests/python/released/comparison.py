"""Comparison of a public table with the released commit's. New columns are allowed."""

import math
from collections import defaultdict

import pyarrow as pa
import pyarrow.compute as pc
from support.inputs import Row

TOLERANCE = 1e-7
EXAMPLE_COUNT = 3

CELL_KEY = ("experiment_id", "metric", "dimension", "segment", "variation")
PAIR_KEY = ("dimension_a", "segment_a", "dimension_b", "segment_b")
EXPORTED_TABLE_KEYS = {
    "ab__experiments": ("experiment_id",),
    "ab__counts": CELL_KEY,
    "ab__moments": CELL_KEY,
    "ab__pair_moments": ("experiment_id", "metric", "variation", *PAIR_KEY),
    "ab__posteriors": CELL_KEY,
    "ab__densities": (*CELL_KEY, "point"),
    "ab__dimension_effects": ("experiment_id", "metric", "dimension", "variation"),
    "ab__health": ("experiment_id", "metric", "dimension", "check_name", "affected_units"),
    "ab__history": ("experiment_id", "metric", "variation", "as_of_date"),
    "ab__decisions": ("experiment_id",),
    "ab__rollouts": ("experiment_id", "segment"),
    "ab__power": ("experiment_id", "metric", "days", "effect"),
}
TABLE_KEYS = EXPORTED_TABLE_KEYS | {
    "ab__units": ("experiment_id", "unit_id"),
    "ab__tallies": ("experiment_key", "grain", "metric_key", "variation_key", *PAIR_KEY, "day_no"),
    "ab__exports": ("table_name",),
}
# These depend on the directory, the version or the wording, and not on the inputs.
IGNORED_COLUMNS = {"export_dir", "path", "package_version", "message", "reason"}
# The other grains and columns of ab__tallies belong to its format, which an upgrade may change.
AGGREGATE_GRAINS = ("segment", "pair")
AGGREGATE_COLUMNS = ("units", "pending_units", "sample_mean", "sample_variance")

# CHANGELOG.md lists these changes, and tests/python/library checks them against independent answers.
# Quantiles are exact. Other intervals, except those of unclustered conversions, allow for skew.
QUANTILE_COLUMNS = {"quantile_value", "quantile_error", "effective_events"}
POINT_ESTIMATES = {
    "ab__posteriors": ["units", "pending_units", "is_final", "mean"],
    "ab__history": ["units", "mean"],
    "ab__densities": [],
    "ab__dimension_effects": [],
}


def assert_same_values(table_name: str, actual: pa.Table, expected: pa.Table, moments: pa.Table) -> None:
    """Compare the rows, and the type and values of each released column that has not changed on purpose.

    `moments` is the released ab__moments, which gives each metric's kind.
    """
    if table_name == "ab__tallies":
        actual, expected = (
            table.filter(pc.field("grain").isin(AGGREGATE_GRAINS)) for table in (actual, expected)
        )
        expected = expected.select([*TABLE_KEYS[table_name], *AGGREGATE_COLUMNS])
    columns = [name for name in expected.column_names if name not in IGNORED_COLUMNS | QUANTILE_COLUMNS]
    if table_name in POINT_ESTIMATES:
        if POINT_ESTIMATES[table_name]:
            means = moments.filter(pc.field("kind") != "quantile")
            tables = (_select_metrics(table, means) for table in (actual, expected))
            assert_same_columns(table_name, *tables, POINT_ESTIMATES[table_name])
        rates = moments.filter((pc.field("kind") == "conversion") & pc.field("clusters").is_null())
        actual, expected = (_select_metrics(table, rates) for table in (actual, expected))
        assert len(expected)
    assert_same_columns(table_name, actual, expected, columns)


def _select_metrics(table: pa.Table, moments: pa.Table) -> pa.Table:
    key = ["experiment_id", "metric"]
    return table.join(moments.select(key), key, join_type="left semi")


def assert_same_columns(table_name: str, actual: pa.Table, expected: pa.Table, columns: list[str]) -> None:
    __tracebackhide__ = True
    key_columns = TABLE_KEYS[table_name]
    differences = find_differences(actual, expected, key_columns, columns)
    lines = [f"{table_name} differs from the released {len(expected)} rows, by {key_columns}:"]
    for category, examples in differences.items():
        lines += [f"{category}: {len(examples)}", *(f"    {text}" for text in examples[:EXAMPLE_COUNT])]
    if differences:
        raise AssertionError("\n".join(lines))


def find_differences(
    actual: pa.Table, expected: pa.Table, key_columns: tuple[str, ...], columns: list[str]
) -> dict[str, list[str]]:
    """Return a description of each difference, grouped by category."""
    differences = defaultdict(list)
    actual_types = dict(zip(actual.schema.names, actual.schema.types, strict=True))
    for field in expected.schema:
        if field.name not in actual_types:
            differences["missing columns"].append(field.name)
        elif actual_types[field.name] != field.type:
            differences["changed types"].append(
                f"{field.name}: {actual_types[field.name]}, expected {field.type}"
            )
    if not actual_types.keys() >= set(key_columns):
        return differences

    columns = [name for name in columns if name in actual_types and name not in key_columns]
    actual_groups, expected_groups = (
        _group_rows(table, key_columns, columns) for table in (actual, expected)
    )
    for key in expected_groups | actual_groups:
        actual_rows, expected_rows = actual_groups.get(key, []), expected_groups.get(key, [])
        if len(actual_rows) != len(expected_rows):
            category = "missing rows" if len(actual_rows) < len(expected_rows) else "unexpected rows"
            differences[category].append(f"{key}: {len(actual_rows)} rows, expected {len(expected_rows)}")
            continue
        for actual_row, expected_row in zip(actual_rows, expected_rows, strict=True):
            for name in columns:
                if not _is_close(actual_row[name], expected_row[name]):
                    description = f"{key}: {actual_row[name]!r}, expected {expected_row[name]!r}"
                    differences[f"changed values of {name}"].append(description)
    return differences


def _group_rows(table: pa.Table, key_columns: tuple[str, ...], columns: list[str]) -> dict[tuple, list[Row]]:
    """Group the rows by key. Rows that share a key, as findings can, are sorted by their values."""
    groups = defaultdict(list)
    names = [*key_columns, *columns]
    for row in table.select(names).sort_by([(name, "ascending") for name in names]).to_pylist():
        groups[tuple(row[name] for name in key_columns)].append(row)
    return groups


def _is_close(actual: object, expected: object) -> bool:
    if isinstance(actual, float) and isinstance(expected, float):
        return math.isclose(actual, expected, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return actual == expected
