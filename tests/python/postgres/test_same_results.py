"""Whole runs on Postgres give DuckDB's tables, under a Turkish collation, in Los Angeles, as a plain role."""

import os
from random import Random

import pytest
from postgres.projects import PostgresHost, PostgresProject
from support.changes import CHANGES
from support.compare import one
from support.hillstrom import hillstrom_inputs
from support.host import Host
from support.inputs import Inputs
from support.messy import messy_inputs
from support.messy_team import team_inputs
from support.outputs import KEYS, assert_matches_recount, assert_same_outputs, read_outputs
from support.project import REPOSITORY, Project
from support.purges import run_sequence_in_dbt
from support.warehouses import assert_same_demo_exports, assert_same_tables

pytestmark = pytest.mark.postgres


@pytest.fixture(scope="module")
def demo(login, tmp_path_factory):
    postgres = PostgresProject(login, tmp_path_factory.mktemp("demo"), project_dir=REPOSITORY)
    duckdb = Project(tmp_path_factory.mktemp("demo_duckdb"), project_dir=REPOSITORY)
    postgres.dbt("build", "--exclude-resource-type", "unit_test", ab_export_dir=postgres.folder / "exports")
    duckdb.dbt("seed")
    duckdb.dbt("run", ab_export_dir=duckdb.folder / "exports")
    return postgres, duckdb


def test_the_server_is_as_awkward_as_the_tests_assume(demo):
    query = """select 'a' < 'B' as is_alphabetical, lower('I') as small_i, current_setting('timezone'),
        (select rolsuper from pg_roles where rolname = current_user) as is_superuser"""
    assert list(one(demo[0].query(query)).values()) == [True, "ı", "America/Los_Angeles", False]


def test_the_demo(demo):
    assert_same_tables(*demo)


def test_the_demo_s_exports_summary_and_report(demo):
    assert_same_demo_exports(*(project.folder / "exports" for project in demo))


def test_the_demo_s_units(demo):
    query = "select exclusion, count(*) as units from ab__units group by exclusion order by units"
    assert demo[0].query(query) == demo[1].query(query)


def test_hillstrom(login, real_data, tmp_path):
    postgres, duckdb = PostgresHost(login, tmp_path / "hillstrom"), Host(tmp_path / "duckdb")
    inputs = hillstrom_inputs(real_data)
    postgres.run(inputs)
    duckdb.run(inputs)
    assert_same_tables(postgres, duckdb)


def test_every_kind_of_metric_and_of_unit(login, tmp_path):
    postgres, duckdb = PostgresHost(login, tmp_path / "kinds"), Host(tmp_path / "duckdb")
    inputs = team_inputs(seed=0, experiments=4)
    postgres.run(inputs)
    duckdb.run(inputs)
    assert_same_tables(postgres, duckdb)


@pytest.mark.parametrize("seed", range(int(os.environ.get("FACETLIFT_SEQUENCES", "1"))))
def test_messy_inputs_then_random_changes(login, tmp_path, seed):
    postgres, duckdb = PostgresHost(login, tmp_path / f"messy_{seed}"), Host(tmp_path / "duckdb")
    random, inputs = Random(seed), messy_inputs(seed + 8, experiments=8)
    postgres.run(inputs)
    duckdb.run(inputs)
    assert_matches_recount(postgres, inputs)
    assert_same_tables(postgres, duckdb)
    for _ in range(3):
        for change in random.sample(CHANGES, 2):
            change(inputs, random)
        postgres.run(inputs)
        duckdb.run(inputs, "--full-refresh")
        assert_same_outputs(read_outputs(postgres), read_outputs(duckdb))


def test_types_are_fixed_with_no_rows_no_dimensions_and_no_optional_input(login, demo, tmp_path):
    postgres = PostgresHost(login, tmp_path / "empty")
    postgres.run(
        Inputs(), settings=dict.fromkeys(["ab_variations", "ab_conditions", "ab_experiment_metrics"])
    )
    for table in KEYS:
        assert postgres.rows(table) == []
        assert postgres.column_types(table) == demo[1].column_types(table)


def test_random_purges_and_edits_lose_no_final_result(login, tmp_path):
    run_sequence_in_dbt(PostgresHost(login, tmp_path / "purges"), Random(7))
