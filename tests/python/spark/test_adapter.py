"""The adapter by itself, on a project of a few lines."""

import csv
import ipaddress
import os
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from spark.cluster import ZONE, SparkProject, session
from support.project import REPOSITORY

pytestmark = pytest.mark.spark

TEXTS = ["it's", "a\\b", "50% %s", "${java:version}", 'say "hi";', "007", "東京 😀", "two\nlines", None]
FILES = {
    "dbt_project.yml": "{name: small, profile: facetlift, models: {+materialized: table}}",
    "models/in_sql.sql": "select {{ var('number') }} as number, 1 div {{ var('sql_divisor', 1) }} as ratio",
    "models/in_python.py": """
def model(dbt, session):
    def refuse_13(batches):
        for batch in batches:
            assert 13 not in batch["number"].to_pylist(), "unlucky"
            yield batch

    numbers = dbt.ref("in_sql").select("number")
    return numbers.mapInArrow(refuse_13, numbers.schema)
""",
}


def write(folder: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = SparkProject(tmp_path_factory.mktemp("adapter"))
    write(project.folder, FILES)
    project.dbt("run", number=1)
    return project


def test_a_view_too_long_for_the_local_catalogue_is_a_table(tmp_path_factory):
    project = SparkProject(tmp_path_factory.mktemp("long_view"))
    model = "select length('{{ 'x' * var('size') }}') as size"
    write(project.folder, {"dbt_project.yml": "{name: small, profile: facetlift}", "models/long.sql": model})
    for size, views in [(10, 1), (40_000, 0), (31_900, 1)]:
        project.dbt("run", size=size)
        assert project.rows("long") == [{"size": size}]
        assert len(project.query(f"show views in {project.schema}")) == views


def test_a_model_that_fails_keeps_its_last_good_table(project):
    def numbers():
        return [project.rows(table)[0]["number"] for table in ("in_sql", "in_python")]

    assert "DIVIDE_BY_ZERO" in project.dbt("run", number=2, sql_divisor=0, check=False).errors
    assert numbers() == [1, 1]
    assert "unlucky" in project.dbt("run", number=13, check=False).errors
    assert numbers() == [13, 1]
    project.dbt("run", number=3)
    assert numbers() == [3, 3]
    assert not project.query(f"show tables in {project.schema} like '*dbt*'")


def test_a_swap_that_a_kill_cut_in_two_is_undone_before_any_model_runs(project):
    project.dbt("run", number=4)
    project.query(f"alter table {project.schema}.in_sql rename to {project.schema}.in_sql__dbt_0123abcd_old")
    project.dbt("run", "--select", "in_python", number=5)
    assert [project.rows(table)[0]["number"] for table in ("in_sql", "in_python")] == [4, 4]


def test_seeds_load_as_typed(project):
    write(
        project.folder, {"seeds/seeds.yml": "seeds: [{name: typed, config: {column_types: {text: string}}}]"}
    )
    # An hour that the session's zone skips, and an integer that a double cannot hold.
    rows = [{"text": text, "big": 2**53 + 1, "at": datetime(2026, 3, 8, 2, 30)} for text in TEXTS]
    with (project.folder / "seeds/typed.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    project.dbt("seed", number=1)
    assert sorted(project.rows("typed"), key=str) == sorted(rows, key=str)


def test_the_cluster_is_as_strict_and_as_far_from_utc_as_the_tests_assume(project):
    assert session().conf.get("spark.sql.ansi.enabled") == "true"
    assert project.query("select current_timezone() as zone") == [{"zone": ZONE}]


def test_spark_listens_only_on_loopback(project):
    import psutil

    listening = [
        ipaddress.ip_address(socket.laddr.ip.removeprefix("::ffff:"))
        for process in psutil.Process().children(recursive=True)
        if process.name() == "java"
        for socket in process.net_connections()
        if socket.status == psutil.CONN_LISTEN
    ]
    assert listening
    assert all(address.is_loopback for address in listening), listening


def test_the_shipped_profile_keeps_its_tables_between_processes_and_litters_nothing(tmp_path):
    write(tmp_path, FILES)
    environment = os.environ | {"FACETLIFT_OUTPUT": "new folder", "FACETLIFT_SPARK_MASTER": "local[1]"}

    def dbt(*command: str) -> str:
        options = ["--target", "spark", "--profiles-dir", REPOSITORY / "profiles", "--vars", "{number: 8642}"]
        program = Path(sys.executable).with_name("dbt")
        done = subprocess.run(
            [program, *command, *options], cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    dbt("run")
    assert "8642" in dbt("show", "--output", "json", "--inline", "select * from {{ ref('in_python') }}")
    made = {path.name for path in tmp_path.iterdir()} - {"dbt_project.yml", "models"}
    assert made == {"new folder", "logs", "target"}
