"""Each way of purging the sources leaves a final result unchanged, with a finding."""

from datetime import timedelta
from random import Random

import pytest
from support.compare import assert_same_rows, one, where
from support.host import Host
from support.inputs import Inputs, day
from support.outputs import KEYS, list_kept
from support.purges import run_sequence_in_dbt
from support.traffic import traffic

HEALTH = ("--select", "+ab__decisions")
OLD = day(5)


def get_unit_index(row):
    return int(row["unit_id"].rpartition("#")[2]) if "#" in row["unit_id"] else 1


def is_old(row, late_days=0):
    timestamp = row.get("exposed_at") or row["occurred_at"]
    return timestamp + timedelta(days=late_days * (get_unit_index(row) % 20 == 0)) < OLD


# For each experiment: which of its exposures, events and identities are deleted.
PURGES = {
    "by_arrival": lambda row: "alias_id" not in row and is_old(row, late_days=6),
    "one_event_name": lambda row: row.get("event_name") == "one_event_name" and is_old(row),
    "own_exposures": lambda row: "exposed_at" in row,
    "exempt_users": lambda row: "occurred_at" in row and get_unit_index(row) % 50 != 0,
    "inactive_users": lambda row: "exposed_at" in row and get_unit_index(row) % 4 == 0,
    "old_identities": lambda row: "alias_id" in row and get_unit_index(row) % 2 == 0,
    "row_of_1970": lambda row: "occurred_at" in row and day(-1) < row["occurred_at"] < OLD,
    "paused_scheduler": lambda row: "alias_id" not in row and is_old(row),
}


def generate_inputs():
    inputs = Inputs(as_of=day(14))
    for name in (*PURGES, "untouched"):
        last_day = 20 if name == "paused_scheduler" else 10
        test = traffic(inputs, name, {"window_hours": 24}, started_at=day(0), ended_at=day(last_day))
        test.visit(0, min(last_day, 14), 1500, {"A": 0.1, "B": 0.2})
        if name == "old_identities":
            for row in test.events:
                identity = {"unit_id": row["unit_id"], "alias_id": row["unit_id"].replace("#", "@")}
                inputs.identities.append(identity | {"unit_type": "visitor", "alias_type": "user"})
                row["unit_id"] = identity["alias_id"]
        for row in test.events:
            row["event_name"] = name
        test.background(0, 120, 600, event_name="page view")
    inputs.fact_tables["row_of_1970"].append(
        {"unit_id": "row_of_1970/clock", "event_name": "x", "occurred_at": day(-20_000)}
    )
    return inputs


@pytest.fixture(scope="module")
def purged(tmp_path_factory):
    """The host after the purges, and its results before them."""
    host, inputs = Host(tmp_path_factory.mktemp("purges")), generate_inputs()
    host.run(inputs, *HEALTH)
    before = {table: host.rows(table) for table in ("ab__moments", "ab__decisions")}
    for rows in (inputs.exposures, inputs.identities, *inputs.fact_tables.values()):
        rows[:] = [row for row in rows if not PURGES.get(row["unit_id"].split("/")[0], lambda _: False)(row)]
    inputs.as_of = day(119)
    host.run(inputs, *HEALTH)
    return host, inputs, before


@pytest.mark.parametrize("name", PURGES)
def test_purge_leaves_the_result_unchanged_with_a_finding(purged, name):
    host, _, before = purged
    expected = [row | {"is_final": True} for row in where(before["ab__moments"], experiment_id=name)]
    assert_same_rows(where(host.rows("ab__moments"), experiment_id=name), expected, KEYS["ab__moments"])
    assert one(host.rows("ab__decisions"), experiment_id=name)["action"] == "ship"
    message = one(host.rows("ab__health"), experiment_id=name, check_name="inputs_purged")["message"]
    assert "where the stored result had" in message and "ab_force_recount" in message
    assert ("as it was last counted" in message) == (name == "paused_scheduler")


def test_an_unrelated_history_or_a_mistyped_id_releases_no_kept_result(purged):
    host, inputs, _ = purged
    before = host.rows("ab__moments")
    assert list_kept(host) == set(PURGES)
    inputs.events += [
        {"unit_id": "other", "event_name": "ticket", "occurred_at": day(index / 4)}
        for index in range(-99, 400)
    ]
    for experiment_id in ("by_arival", "by_arrival"):
        inputs.experiments[0]["experiment_id"] = experiment_id
        host.run(inputs, "--select", "+ab__moments")
    assert list_kept(host) == set(PURGES)
    assert_same_rows(host.rows("ab__moments"), before, KEYS["ab__moments"])


def test_random_purges_and_edits_lose_no_final_result(tmp_path):
    run_sequence_in_dbt(Host(tmp_path), Random(4))
