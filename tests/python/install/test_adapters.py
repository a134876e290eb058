"""Installed as a team would: on Postgres the package builds, and on other adapters it stands aside."""

import pandas as pd
import pytest
from install.machine import HOST_MODELS, write_host
from postgres.server import server

pytestmark = pytest.mark.install


def test_on_postgres_the_missing_library_is_named_and_then_one_run_builds_all(machine, repository, tmp_path):
    machine.install("dbt-core", "dbt-postgres")
    with server() as login:
        project = write_host(tmp_path / "shop", {"type": "postgres", **login, "schema": "ab"}, repository)
        printed = machine.run("dbt deps && dbt run --select +int_ab__config", project, succeeds=False)
        assert "did not load. Run `pip install ./dbt_packages/facetlift`" in printed

        machine.install(f"{project}/dbt_packages/facetlift[postgres]")
        machine.run("dbt run --vars '{ab_export_dir: exports}'", project)
    counts = pd.read_parquet(project / "exports/ab__counts.parquet").query("dimension == 'overall'")
    assert sorted(counts["successes"]) == [100, 123]


def test_on_another_adapter_the_host_builds_and_is_told_what_to_do(machine, repository, tmp_path):
    machine.install("dbt-core", str(repository))
    # It asks for an older dbt-adapters than dbt-core has, and runs with the newer one.
    machine.install("--no-deps", "dbt-sqlite~=1.10.0")
    files = {"schemas_and_paths": {"main": "shop.db"}, "schema_directory": "."}
    target = {"type": "sqlite", "threads": 1, "database": "database", "schema": "main", **files}
    project = write_host(tmp_path / "shop", target, repository)
    for name in HOST_MODELS:
        (project / "models" / f"{name}.sql").write_text("select 1 as one")
    printed = machine.run("dbt deps && dbt build", project)
    assert all(f"created sql view model main.{name} " in printed for name in HOST_MODELS)
    assert "ERROR=0 SKIP=0" in printed
    assert "facetlift builds nothing on this warehouse" in printed and "facetlift analyze" in printed


def test_the_package_parses_under_dbt_2(machine, repository, tmp_path):
    machine.install("dbt-core==2.0.0a4", locked=False)
    options = f"--profiles-dir profiles --target-path {tmp_path} --log-path {tmp_path}"
    assert "successfully" in machine.run(f"dbt parse {options} --no-send-anonymous-usage-stats", repository)
