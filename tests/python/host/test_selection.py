"""Narrow selectors and `dbt retry` give the right results, or a refusal."""

import shutil

import duckdb
import pytest
import yaml
from support.compare import one
from support.host import Host
from support.inputs import Experiment, Inputs, day
from support.outputs import COUNTING, assert_matches_recount

LOGS = ("exposures", "events")


class SourceHost(Host):
    """Its logs are the source `raw`, which is loaded outside dbt."""

    threads = 4

    def write(self, inputs, sql, settings):
        shape = super().write(
            inputs, sql, {f"ab_{log}": f"source('raw', '{log}')" for log in LOGS} | settings
        )
        with duckdb.connect(self.database) as connection:
            connection.execute("create schema if not exists raw")
            for log in LOGS:
                (self.folder / "models" / f"{log}.sql").unlink()
                rows = self.folder / "inputs" / f"{log}.parquet"
                connection.execute(f"create or replace table raw.{log} as from read_parquet(?)", [str(rows)])
        source = {"name": "raw", "tables": [{"name": log} for log in LOGS]}
        (self.folder / "models" / "sources.yml").write_text(yaml.safe_dump({"sources": [source]}))
        return shape


def first_day() -> Inputs:
    inputs = Inputs(as_of=day(1), exposure_dimensions=["platform"])
    inputs.metric("order")
    menu = inputs.experiment("menu")
    for variation, platform, tier in [("A", "web", "gold"), ("B", "app", "tin")]:
        for unit in menu.arm(variation, 5, 20, platform=platform, city="Oslo"):
            menu.describe(unit, "tiers", None, tier=tier)
    return inputs


@pytest.fixture(scope="module")
def yesterday(tmp_path_factory):
    host = SourceHost(tmp_path_factory.mktemp("yesterday"))
    host.run(first_day(), *COUNTING)
    return host


@pytest.fixture
def host(yesterday, tmp_path):
    host = SourceHost(tmp_path)
    shutil.copy(yesterday.database, host.database)
    return host


@pytest.fixture
def inputs():
    """A day later, with twice the units."""
    inputs = first_day()
    inputs.as_of = day(2)
    for variation in "AB":
        Experiment(inputs, "menu").arm(variation, 10, 20, at=day(1.5), platform="web", city="Zug")
    return inputs


def counting_after(selector):
    """The models that follow `selector`, as far as the counts."""
    return ["--select", *(f"{selector},{counts}" for counts in COUNTING[1:])]


def test_what_follows_a_source_gets_its_new_rows_and_a_new_dimension(host, inputs):
    # The dimension model's column moves from second place to third.
    inputs.exposure_dimensions.append("city")
    host.run(inputs, *counting_after("source:raw.exposures+"))
    assert one(host.rows("ab__counts"), segment="all", variation="A")["units"] == 40
    assert_matches_recount(host, inputs)


def test_what_follows_a_definition_is_recomputed(host, inputs):
    inputs.metrics[0]["window_hours"] = 0.01
    host.run(inputs, *counting_after("metrics+"))
    assert_matches_recount(host, inputs)


def test_a_step_that_is_left_out_is_named(host, inputs, yesterday):
    run = host.run(inputs, *COUNTING, "--exclude", "int_ab__dimension_intervals", check=False)
    assert "ab__tallies must run together with int_ab__dimension_intervals" in run.errors
    assert host.rows("ab__moments") == yesterday.rows("ab__moments")


def test_a_retry_does_not_get_past_that_refusal(host, inputs, yesterday):
    host.run(inputs, "--select", "+int_ab__plan")
    run = host.run(inputs, *counting_after("ab__tallies+"), "--write-json", check=False)
    assert "must run together with" in run.errors and "--select facetlift" in run.errors

    assert "dbt retry cannot tell" in host.dbt("retry", check=False, **host.variables(inputs)).errors
    assert host.rows("ab__tallies") == yesterday.rows("ab__tallies")


def test_a_retry_finishes_a_run_that_failed_halfway(host, inputs, yesterday):
    host.query("create table raw.outage as select 1; select 1")
    host.configs = {"aggregates": {"+pre-hook": "select error('no connection') from raw.outage"}}
    run = host.run(inputs, "--write-json", check=False)
    assert "no connection" in run.errors and run.statuses["int_ab__units"] == "success"
    assert host.rows("ab__moments") == yesterday.rows("ab__moments")

    host.query("delete from raw.outage returning 1")
    run = host.dbt("retry", **host.variables(inputs))
    assert "int_ab__units" not in run.statuses and run.statuses["ab__decisions"] == "success"
    assert_matches_recount(host, inputs)
