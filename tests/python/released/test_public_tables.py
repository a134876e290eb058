"""A first run of this checkout gives the public tables and exports that the released commit gives."""

from functools import partial

import pytest
from released import snapshots
from released.comparison import (
    EXPORTED_TABLE_KEYS,
    TABLE_KEYS,
    assert_same_columns,
    assert_same_values,
)
from released.non_ascii import generate_non_ascii_inputs
from released.snapshots import read_table
from support.messy import messy_inputs
from support.messy_team import team_inputs

pytestmark = pytest.mark.released

INPUT_GENERATORS = {
    "random": partial(messy_inputs, seed=0),
    "team": partial(team_inputs, seed=0),
    "non_ascii": generate_non_ascii_inputs,
}


@pytest.fixture(scope="module", params=["demo", *INPUT_GENERATORS])
def snapshot_pair(request, tmp_path_factory):
    """This checkout's snapshot, and the released commit's."""
    directory = tmp_path_factory.mktemp(request.param)
    if request.param == "demo":
        return snapshots.run_current_demo(directory), snapshots.get_released_demo()
    inputs = INPUT_GENERATORS[request.param]()
    # The rule for repeated event ids has changed on purpose. The reference in support/recount covers it.
    for rows in (inputs.events, *inputs.fact_tables.values()):
        rows[:] = [row | {"event_id": None} if "event_id" in row else row for row in rows]
    return snapshots.run_current(directory, inputs), snapshots.get_released(inputs)


@pytest.mark.parametrize("table_name", TABLE_KEYS)
def test_table_equals_released_table(snapshot_pair, table_name):
    actual, expected = (read_table(snapshot, table_name) for snapshot in snapshot_pair)
    assert len(expected) or table_name in ("ab__health", "ab__rollouts")
    assert_same_values(table_name, actual, expected, read_table(snapshot_pair[1], "ab__moments"))


def test_exports_have_released_types_and_current_rows(snapshot_pair):
    current, released = snapshot_pair
    for table_name in EXPORTED_TABLE_KEYS:
        export, table = read_table(current, table_name, "exports"), read_table(current, table_name)
        assert set(export.schema) >= set(read_table(released, table_name, "exports").schema), table_name
        assert_same_columns(table_name, export.cast(table.schema), table, table.column_names)


def test_every_released_table_is_compared(snapshot_pair):
    assert {path.stem for path in (snapshot_pair[1] / "tables").iterdir()} == set(TABLE_KEYS)
