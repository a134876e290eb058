"""Results outlive their logs: ab__tallies stays whole, and so does everything built from it."""

import shutil
from copy import deepcopy
from datetime import timedelta

import duckdb
import pytest
from support.compare import assert_same_rows, one, where
from support.host import Host
from support.inputs import Inputs, day
from support.outputs import COUNTING, KEYS, assert_matches_recount, list_kept, read_outputs
from support.recount import MOMENTS_KEY
from support.traffic import traffic

OLD = ("win", "ramp")
TALLIES = ("--select", "+ab__tallies")


def whole_logs() -> Inputs:
    """A finished win, a finished ramp and a later experiment, each with a relation of events to itself."""
    inputs = Inputs(as_of=day(40), exposure_dimensions=["platform", "city"])
    for name, first in {"win": 0, "ramp": 0, "later": 22}.items():
        test = traffic(inputs, name, {"window_hours": 24}, ended_at=day(first + 14))
        test.visit(first, first + 7, 700, {"A": 0.1, "B": 0.2}, weights=[9, 1] if name == "ramp" else None)
        test.visit(first + 7, first + 14, 700, {"A": 0.1, "B": 0.2})
        test.background(first, 40, 800)
    for number, row in enumerate(inputs.exposures):
        row.update(platform=["web", "app"][number % 2], city=["Oslo", "Zug", "Bern"][number % 3])
    return inputs


def purge(inputs, until, logs=("exposures", "events")):
    if "exposures" in logs:
        inputs.exposures = [row for row in inputs.exposures if row["exposed_at"] >= until]
    for rows in inputs.fact_tables.values() if "events" in logs else []:
        rows[:] = [row for row in rows if row["occurred_at"] >= until]


@pytest.fixture(scope="module")
def counted(tmp_path_factory):
    host, inputs = Host(tmp_path_factory.mktemp("counted")), whole_logs()
    host.run(inputs)
    return host.database, inputs, read_outputs(host)


@pytest.fixture
def host(counted, tmp_path):
    host = Host(tmp_path)
    shutil.copy(counted[0], host.database)
    return host


@pytest.fixture
def inputs(counted):
    return deepcopy(counted[1])


@pytest.fixture
def before(counted):
    return counted[2]


@pytest.mark.parametrize(("log", "until"), [("events", day(11)), ("exposures", day(0, 9))])
def test_losing_the_oldest_rows_of_one_log_changes_nothing(host, inputs, before, log, until):
    purge(inputs, until, [log])
    host.run(inputs, *COUNTING)
    assert list_kept(host) == set(OLD)
    assert_same_rows(host.rows("ab__moments"), before["ab__moments"], MOMENTS_KEY)


def test_kept_results_stay_in_every_table_whatever_happens_next(host, inputs, before):
    purge(inputs, day(20))
    host.run(inputs, *COUNTING, "--empty")
    host.run(Inputs(as_of=inputs.as_of, fact_tables={name: [] for name in inputs.fact_tables}), *COUNTING)
    one(inputs.metrics, metric="win").update(kind="count", window_hours=48)
    host.run(inputs, "--full-refresh")

    after = read_outputs(host)
    purged = where(after["ab__health"], check_name="inputs_purged")
    assert {row["experiment_id"] for row in purged} == set(OLD)
    after["ab__health"] = [row for row in after["ab__health"] if row not in purged]
    assert "purged" in one(after["ab__decisions"], experiment_id="win")["reason"]
    assert [row["action"] for row in after["ab__decisions"]] == ["ship", "fix_data", "ship"]
    for table, key in KEYS.items():
        expected = [{name: row[name] for name in row if name != "reason"} for row in before[table]]
        if table == "ab__decisions":
            # It follows the window that is now defined.
            expected = [{name: row[name] for name in row if name != "needs_action"} for row in expected]
        assert_same_rows(after[table], expected, key, tolerance=1e-7)


def test_a_kept_experiment_keeps_its_dimensions_and_goes_only_on_purpose(host, inputs, before):
    purge(inputs, day(5))
    inputs.exposure_dimensions = ["city", "language"]
    inputs.experiments.remove(one(inputs.experiments, experiment_id="ramp"))
    host.run(inputs, *COUNTING)
    assert list_kept(host) == {"win"}
    assert not where(host.rows("ab__moments"), experiment_id="ramp")
    assert where(host.rows("ab__tallies"), experiment_key="ramp", grain="segment")
    for table in ("ab__moments", "ab__pair_moments"):
        now, then = (where(rows, experiment_id="win") for rows in (host.rows(table), before[table]))
        assert_same_rows(now, then, KEYS[table])

    one(inputs.experiments, experiment_id="win").update(started_at=day(5))
    host.run(inputs, *COUNTING)
    assert list_kept(host) == {"win"}

    host.run(inputs, *COUNTING, ab_force_recount=["Win", "ramp"])
    assert list_kept(host) == set()
    assert not where(host.rows("ab__tallies"), experiment_key="ramp")
    assert_matches_recount(host, inputs)


def test_deleting_the_first_person_of_both_logs_recounts(host, inputs):
    first = min(inputs.exposures, key=lambda row: row["exposed_at"])
    inputs.exposures.remove(first)
    for rows in inputs.fact_tables.values():
        rows.remove(min(rows, key=lambda row: row["occurred_at"]))
    host.run(inputs, *COUNTING)
    assert list_kept(host) == set()
    assert_matches_recount(host, inputs)


def test_a_newer_format_is_refused_and_left_alone(host, inputs):
    with duckdb.connect(host.database) as connection:
        connection.execute("update ab__tallies set format_version = 4 where grain = 'experiment'")
    stored = host.rows("ab__tallies")
    run = host.run(inputs, *COUNTING, "--full-refresh", check=False)
    assert "ab__tallies has format 4" in run.errors
    assert host.rows("ab__tallies") == stored


def test_an_earlier_as_of_loses_no_kept_result(host, inputs, before):
    purge(inputs, day(20))
    host.run(inputs, *TALLIES)
    host.run(inputs, *TALLIES, ab_as_of=day(-1))
    host.run(inputs, *COUNTING)
    assert_same_rows(host.rows("ab__moments"), before["ab__moments"], MOMENTS_KEY)


def test_a_corrected_time_zone_is_no_purge(host, inputs):
    for row in inputs.exposures:
        row["exposed_at"] += timedelta(hours=9)
    for rows in inputs.fact_tables.values():
        for row in rows:
            row["occurred_at"] += timedelta(hours=9)
    for row in inputs.experiments:
        row["ended_at"] += timedelta(hours=9)
    host.run(inputs, *COUNTING)
    assert list_kept(host) == set()
    assert_matches_recount(host, inputs)


def test_losing_a_covariates_days_keeps_a_final_result_and_lets_a_running_one_go_on(tmp_path):
    host, inputs = Host(tmp_path), Inputs(as_of=day(20))
    for name, ended_at in {"final": day(15), "running": None}.items():
        test = traffic(inputs, name, {"cuped_days": 10}, ended_at=ended_at)
        for unit, _, _ in test.visit(10, 20, 300, {"A": 0.2, "B": 0.2})[::3]:
            test.act(unit, day(4.5))
        test.background(0, 20, 400)
    host.run(inputs, *TALLIES)
    purge(inputs, day(5))
    host.run(inputs, *TALLIES)
    assert list_kept(host) == {"final"}
