"""Snowflake and BigQuery, through their dbt adapters, against emulators. The exports must be DuckDB's."""

import json
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from support.host import Host
from support.messy_team import team_inputs
from support.outputs import read_outputs
from support.project import REPOSITORY, Project
from support.warehouses import LoadedHost, assert_same_results, read_exports

pytestmark = pytest.mark.emulators

HERE = Path(__file__).parent
LIBRARY = [f"{REPOSITORY}[dbt]"]
ENVIRONMENTS = {
    "snowflake": [*LIBRARY, "dbt-snowflake==1.12.4", "fakesnow[server]==0.12.1"],
    "bigquery": [*LIBRARY, "dbt-bigquery==1.12.1", "zetasql==0.1.5"],
    # It needs another DuckDB, which loads rows far faster where pandas is installed.
    "crucible": ["crucible-emulator[server]==0.1.0a2", "pandas"],
}
EMULATORS = {"snowflake": "snowflake", "bigquery": "crucible"}
# fakesnow sends a null time as 1970-01-01, so these are not compared for an experiment that has one.
FROM_EXPERIMENTS = ("ab__experiments", "ab__decisions", "ab__rollouts", "ab__power")


def run(*command):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout[-5000:]


def offline(*command):
    run("unshare", "--net", *([] if os.geteuid() == 0 else ["--map-root-user"]), *command)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """The interpreter of one of the ENVIRONMENTS, built when first asked for."""
    folder = tmp_path_factory.mktemp("environments")

    def python(name):
        path = folder / name / "bin" / "python"
        if not path.exists():
            run(sys.executable, "-m", "uv", "venv", "--python", sys.executable, folder / name)
            install = ["pip", "install", "--python", path, "--reinstall-package", "facetlift"]
            run(sys.executable, "-m", "uv", *install, *ENVIRONMENTS[name])
        return path

    return python


@pytest.fixture(scope="module", params=["messy", "demo"])
def scenario(request, tmp_path_factory):
    """A function that lays out the project in a folder and gives its dbt options, and DuckDB's project."""
    folder = tmp_path_factory.mktemp("duckdb")
    if request.param == "demo":
        duckdb = Project(folder, project_dir=REPOSITORY)
        duckdb.dbt("seed")
        duckdb.dbt("run", ab_export_dir=folder / "exports")
        return lambda _: (REPOSITORY, {}), duckdb

    duckdb, inputs = Host(folder), team_inputs(seed=0, experiments=4)
    for experiment in inputs.experiments[::2]:
        experiment["started_at"] = experiment.get("started_at") or datetime(2026, 3, 1)
        experiment["ended_at"] = experiment.get("ended_at") or datetime(2026, 3, 12)
    duckdb.run(inputs)

    def lay_out(folder):
        LoadedHost(folder).write(inputs, {}, {})
        settings = {"ab_as_of": str(inputs.as_of), "ab_top_segments": inputs.top_segments}
        return folder, settings | {"ab_recheck_days": 1}

    return lay_out, duckdb


@pytest.mark.parametrize("warehouse", EMULATORS)
def test_the_tables_are_duckdb_s(python, scenario, warehouse, tmp_path):
    lay_out, duckdb = scenario
    project, variables = lay_out(tmp_path)
    variables = json.dumps(variables | {"ab_export_dir": str(tmp_path / "exports")})
    build = ["build", "--exclude-resource-type", "unit_test", "--project-dir", project, "--vars", variables]
    offline(python(warehouse), HERE / "inside.py", warehouse, python(EMULATORS[warehouse]), tmp_path, *build)

    found, expected = read_exports(tmp_path / "exports"), read_outputs(duckdb)
    if warehouse == "snowflake":
        experiments = expected["ab__experiments"]
        times = {name for row in experiments for name, value in row.items() if isinstance(value, datetime)}
        dated = {row["experiment_id"] for row in experiments if all(row[name] for name in times)}
        assert dated
        for tables in (found, expected):
            tables |= {
                name: [row for row in tables[name] if row["experiment_id"] in dated]
                for name in FROM_EXPERIMENTS
            }
    assert_same_results(found, expected)
    if warehouse == "bigquery":
        names = [path.stem for path in REPOSITORY.glob("*models/**/*.py")]
        schemas = {name: duckdb.column_types(name) for name in names}
        (tmp_path / "python_models.json").write_text(json.dumps(schemas))
        offline(python("bigquery"), HERE / "analyze.py", tmp_path)
