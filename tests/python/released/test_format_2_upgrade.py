"""An upgrade of a format 2 warehouse, built by the released commit, preserves its frozen results."""

import shutil

import duckdb
import pyarrow.compute as pc
import pytest
from released import snapshots
from released.comparison import TABLE_KEYS, assert_same_columns, assert_same_values
from released.non_ascii import (
    NAMES,
    RUNNING_EXPERIMENT,
    UNITS_PER_VARIATION,
    generate_non_ascii_inputs,
    purge_inputs,
)
from released.snapshots import DATABASE_NAME, list_relations, read_table

pytestmark = pytest.mark.released

COMPLETE_INPUTS = generate_non_ascii_inputs()
PURGED_INPUTS = purge_inputs(COMPLETE_INPUTS)
# As the released commit stores them: lowered one code point at a time, without an outer byte-order mark.
FROZEN_KEYS = {"οδοσ", "izmir", "bom", "inner\ufeffbom"}
FROZEN_IDS = {name.removeprefix("\ufeff") for name in NAMES}
HOST_TABLE = "orders_backup"


@pytest.fixture(scope="module")
def frozen_snapshot():
    return snapshots.get_released(COMPLETE_INPUTS, PURGED_INPUTS)


@pytest.fixture(scope="module")
def upgraded_snapshot(frozen_snapshot, tmp_path_factory):
    previous_snapshot = tmp_path_factory.mktemp("previous")
    with duckdb.connect(shutil.copy(frozen_snapshot / DATABASE_NAME, previous_snapshot)) as connection:
        connection.execute(f"create table {HOST_TABLE} as select 1 as order_id")
    return snapshots.run_current(
        tmp_path_factory.mktemp("upgraded"), PURGED_INPUTS, previous_snapshot=previous_snapshot
    )


@pytest.fixture(
    scope="module", params=["purge_before_upgrade", "purge_at_upgrade", "full_refresh_after_upgrade"]
)
def snapshot(request, tmp_path_factory):
    if request.param == "purge_at_upgrade":
        options, previous_snapshot = [], snapshots.get_released(COMPLETE_INPUTS)
    elif request.param == "full_refresh_after_upgrade":
        options, previous_snapshot = ["--full-refresh"], request.getfixturevalue("upgraded_snapshot")
    else:
        return request.getfixturevalue("upgraded_snapshot")
    directory = tmp_path_factory.mktemp(request.param)
    return snapshots.run_current(directory, PURGED_INPUTS, *options, previous_snapshot=previous_snapshot)


def get_frozen_keys(snapshot):
    return {
        row["experiment_key"] for row in read_table(snapshot, "ab__tallies").to_pylist() if row["is_kept"]
    }


def test_released_warehouse_has_format_2_and_frozen_results(frozen_snapshot):
    assert set(read_table(frozen_snapshot, "ab__tallies")["format_version"].to_pylist()) == {2}
    assert get_frozen_keys(frozen_snapshot) == FROZEN_KEYS
    assert set(read_table(frozen_snapshot, "ab__units")["experiment_id"].to_pylist()) == {RUNNING_EXPERIMENT}


@pytest.mark.parametrize("table_name", TABLE_KEYS)
def test_upgrade_preserves_table(snapshot, frozen_snapshot, table_name):
    tables = (read_table(each, table_name) for each in (snapshot, frozen_snapshot))
    assert_same_values(table_name, *tables, read_table(frozen_snapshot, "ab__moments"))


@pytest.mark.parametrize("table_name", ["ab__moments", "ab__pair_moments"])
def test_frozen_aggregates_are_identical_in_every_column(snapshot, frozen_snapshot, table_name):
    actual, expected = (
        read_table(each, table_name).filter(pc.field("experiment_id").isin(FROZEN_IDS))
        for each in (snapshot, frozen_snapshot)
    )
    assert len(expected)
    assert_same_columns(table_name, actual, expected, expected.column_names)


def test_purged_experiments_are_frozen_with_a_finding_and_all_their_units(snapshot):
    assert get_frozen_keys(snapshot) == FROZEN_KEYS
    findings = read_table(snapshot, "ab__health").to_pylist()
    assert {row["experiment_id"] for row in findings if row["check_name"] == "inputs_purged"} == FROZEN_IDS
    unit_counts = [
        row["units"]
        for row in read_table(snapshot, "ab__moments").to_pylist()
        if row["dimension"] == "overall" and row["experiment_id"] in FROZEN_IDS
    ]
    cell_count = len(FROZEN_IDS) * len(COMPLETE_INPUTS.metrics) * len(NAMES)
    assert unit_counts == [UNITS_PER_VARIATION] * cell_count


def test_upgrade_drops_only_the_relations_that_a_first_run_does_not_build(upgraded_snapshot, tmp_path):
    first_run = snapshots.run_current(tmp_path, PURGED_INPUTS)
    assert list_relations(upgraded_snapshot / DATABASE_NAME) == {
        *list_relations(first_run / DATABASE_NAME),
        HOST_TABLE,
    }
