"""With ab_recheck_days, a run reads only recent days, and misses only what the docs say."""

import copy
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest
from support.compare import assert_same_rows, one, where
from support.host import Host
from support.inputs import Experiment, day
from support.outputs import COUNTING, KEYS, assert_matches_recount, list_kept, recounted
from support.schedule import RECHECK, late_order, three_experiments

HEALTH = ("--select", "+ab__health")


def events_hashed_on(host: Host, number: int) -> int:
    day_no = (day(number) - day(0).replace(1970, 1, 1)).days
    return sum(row["row_count"] for row in where(host.rows("int_ab__event_days"), day_index=day_no))


@pytest.fixture(scope="module")
def yesterday(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("yesterday"))
    host.run(three_experiments(), *COUNTING, **RECHECK)
    return host.database


@pytest.fixture
def host(yesterday, tmp_path):
    host = Host(tmp_path / "host")
    shutil.copy(yesterday, host.database)
    return host


def test_only_a_settled_experiment_misses_late_rows_until_its_definition_changes(host):
    inputs, before = replace(three_experiments(), as_of=day(41)), events_hashed_on(host, 5)
    late_order(inputs, "recent", on=32)
    inputs.events.remove(next(row for row in inputs.events if row["unit_id"].startswith("running")))
    noticed = copy.deepcopy(inputs)
    late_order(inputs, "old", on=5)
    host.run(inputs, *COUNTING, **RECHECK)
    assert recounted(host) == {"recent", "running"}
    assert events_hashed_on(host, 5) == before == 8
    assert_matches_recount(host, noticed)

    one(inputs.experiments, experiment_id="old")["owner"] = "growth"
    host.run(inputs, *COUNTING, **RECHECK)
    assert recounted(host) == {"old"}
    assert_matches_recount(host, inputs)


def test_a_full_refresh_reads_everything(host):
    inputs = three_experiments()
    late_order(inputs, "old", on=5)
    host.run(inputs, *COUNTING, "--full-refresh", **RECHECK)
    assert_matches_recount(host, inputs)


def test_a_pause_skips_no_day_and_a_new_experiment_is_read_from_its_start(host, tmp_path):
    inputs = replace(three_experiments(), as_of=day(60))
    late_order(inputs, "recent", on=37)
    backfilled = inputs.experiment("backfilled", started_at=day(15), ended_at=day(17))
    for variation in "AB":
        backfilled.arm(variation, 2, 5, at=day(15, 1))
    Experiment(inputs, "undefined").arm("A", 0, 4, at=day(50))
    host.run(inputs, *HEALTH, *COUNTING[1:], **RECHECK)
    assert recounted(host) == {"backfilled", "recent", "running"}
    assert_matches_recount(host, inputs)

    fresh = Host(tmp_path / "fresh")
    fresh.run(inputs, *HEALTH)
    assert one(host.rows("ab__health"), check_name="undefined_experiment")["affected_units"] == 4
    assert_same_rows(host.rows("ab__health"), fresh.rows("ab__health"), KEYS["ab__health"])


def test_a_purge_of_days_that_are_not_read_again_loses_no_result(host):
    inputs, before = three_experiments(), host.rows("ab__moments")
    inputs.events = [row for row in inputs.events if row["occurred_at"] >= day(29)]
    for _ in range(2):
        host.run(inputs, *COUNTING, **RECHECK)
        assert list_kept(host) == {"running"}
        for name in ("old", "running"):
            assert where(host.rows("ab__moments"), experiment_id=name) == where(before, experiment_id=name)
        inputs.as_of += timedelta(days=1)
