"""Statistics are recomputed for the experiments that changed, and only for those."""

import shutil

import pytest
from support.host import Host
from support.inputs import Experiment, Inputs, day
from support.outputs import assert_matches_recount, assert_same_outputs, read_outputs

from facetlift import dbt_models, schemas
from facetlift.analysis import segments
from facetlift.engines import frames
from facetlift.pipeline import steps

NAMES = ["it's", "kept", "renamed", "removed"]
TABLES = {
    "ab__posteriors": schemas.POSTERIORS,
    "ab__densities": schemas.DENSITIES,
    "ab__history": schemas.HISTORY,
    "ab__dimension_effects": segments.DIMENSION_EFFECTS,
}
STATISTICS = ("--select", *TABLES)


def ended_experiments():
    inputs = Inputs(as_of=day(5), exposure_dimensions=["platform"])
    inputs.metric("order")
    for name in NAMES:
        experiment = inputs.experiment(name, ended_at=day(1))
        for platform in ("web", "app"):
            experiment.arm("A", 10, 50, platform=platform)
            experiment.arm("B", 20, 50, platform=platform)
    return inputs


@pytest.fixture(scope="module")
def yesterday(tmp_path_factory):
    host = Host(tmp_path_factory.mktemp("yesterday"))
    host.run(ended_experiments())
    return host.database, read_outputs(host)


@pytest.fixture
def host(yesterday, tmp_path):
    host = Host(tmp_path / "host")
    shutil.copy(yesterday[0], host.database)
    return host


@pytest.fixture
def computed(monkeypatch):
    """The experiments that reach the library, for each table."""
    seen, map_experiments = {table: set() for table in TABLES}, frames.map_experiments

    def spy(frame, session, compute, schema):
        for table in (table for table in TABLES if TABLES[table] is schema):
            seen[table] |= {name for (name,) in frame.select("experiment_id").fetchall()}
        return map_experiments(frame, session, compute, schema)

    monkeypatch.setattr(frames, "map_experiments", spy)
    return seen


def test_only_changed_experiments_are_computed(host, computed, tmp_path):
    inputs = ended_experiments()
    inputs.as_of = day(6)
    Experiment(inputs, "it's").arm("B", 1, 1, platform="web")
    inputs.experiments[2]["name"] = "A new label"
    del inputs.experiments[3]
    host.run(inputs)
    assert computed == {table: {"it's", "renamed"} for table in TABLES}

    # The hashes of both the kept and the new rows were stored.
    for names in computed.values():
        names.clear()
    host.run(inputs, *STATISTICS)
    assert computed == {table: set() for table in TABLES}

    fresh = Host(tmp_path / "fresh")
    fresh.run(inputs)
    assert_same_outputs(read_outputs(host), read_outputs(fresh))


def test_a_full_refresh_computes_all(host, computed):
    host.run(ended_experiments(), *STATISTICS, "--full-refresh")
    assert computed == {table: set(NAMES) for table in TABLES}


def test_a_new_version_recounts_and_computes_all(host, computed, upgrade):
    upgrade(host)
    host.run(ended_experiments())
    assert [row["is_stale"] for row in host.rows("int_ab__plan")] == [True] * len(NAMES)
    assert_matches_recount(host, ended_experiments())
    assert computed == {table: set(NAMES) for table in TABLES}


def test_a_library_with_other_code_under_the_same_version_computes_all(host, computed, monkeypatch):
    monkeypatch.setattr(steps, "code_hash", lambda: "of the next commit")
    host.run(ended_experiments(), *STATISTICS, "+int_ab__config")
    assert computed == {table: set(NAMES) for table in TABLES}


def test_rows_that_someone_changed_or_dropped_are_restored(host, yesterday):
    host.query("update ab__posteriors set prob_best = 1 where experiment_id = 'kept' returning 1")
    host.query("delete from ab__densities where experiment_id = 'kept' and point = 3 returning 1")
    host.query("drop table ab__history; drop table int_ab__dimension_effects_hashes; select 1")
    host.run(ended_experiments(), *STATISTICS)
    assert_same_outputs(read_outputs(host), yesterday[1])


def test_a_failure_keeps_the_old_rows_and_the_next_run_replaces_them(host, yesterday, monkeypatch):
    inputs = ended_experiments()
    Experiment(inputs, "kept").arm("B", 1, 1, platform="web")
    with monkeypatch.context() as patch:
        patch.setattr(dbt_models, "_posteriors", lambda _: 1 / 0)
        assert (
            host.run(inputs, "--select", "+ab__posteriors", check=False).statuses["ab__posteriors"] == "error"
        )
    assert host.rows("ab__posteriors") == yesterday[1]["ab__posteriors"]

    host.run(inputs, "--select", "ab__posteriors")
    assert host.query("select max(units) as units from ab__posteriors") == [{"units": 101}]
