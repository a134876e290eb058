"""What a team has set up around the tables survives a run, and the tables survive a bad one."""

import json
import subprocess

import pytest
import yaml
from postgres.projects import PostgresHost
from support.compare import assert_same_rows, one
from support.inputs import Inputs
from support.outputs import KEYS

pytestmark = pytest.mark.postgres

TABLES = ["ab__counts", "ab__posteriors"]  # one SQL model and one Python model
HOOK = "insert into audit.hooks values ('{{ this.identifier }}', '%s')"
CONFIG = {
    "+schema": "ab",
    "+persist_docs": {"relation": True, "columns": True},
    "+grants": {"select": ["reader"]},
    "+pre-hook": HOOK % "pre",
    "+post-hook": HOOK % "post",
    "ab__posteriors": {"+indexes": [{"columns": ["experiment_id"]}]},
}


class TeamHost(PostgresHost):
    def write(self, *arguments):
        shape = super().write(*arguments)
        project = yaml.safe_load((self.folder / "dbt_project.yml").read_text())
        (self.folder / "dbt_project.yml").write_text(
            yaml.safe_dump(project | {"models": {"facetlift": CONFIG}})
        )
        return shape

    def rows(self, table):
        return super().rows(f"team_ab.{table}")


def inputs(units):
    inputs = Inputs()
    inputs.metric("order")
    experiment = inputs.experiment('it\'s "a",\n\\. 50%', primary_metric="order")
    experiment.arm("A", 10, units)
    experiment.arm("B", 20, units)
    return inputs


@pytest.fixture(scope="module")
def host(login, tmp_path_factory):
    host = TeamHost(login, tmp_path_factory.mktemp("in_place") / "team")
    host.query("create schema audit; create table audit.hooks (model text, hook text)")
    host.run(inputs(50))
    host.query("grant usage on schema team_ab to reader")
    for table in TABLES:
        host.query(f"create view audit.{table} as select * from team_ab.{table}")
    host.run(inputs(60), "--full-refresh")
    return host


@pytest.mark.parametrize("table", TABLES)
def test_views_grants_docs_and_hooks(host, table):
    assert {row["units"] for row in host.query(f"select units from audit.{table}")} == {60}
    assert host.query(f"select distinct experiment_id from team_ab.{table}", user="reader") == [
        {"experiment_id": inputs(1).experiments[0]["experiment_id"]}
    ]
    name = f"'team_ab.{table}'::regclass"
    assert all(one(host.query(f"select obj_description({name}), col_description({name}, 1)")).values())
    hooks = host.query(f"select hook from audit.hooks where model = '{table}' order by hook desc")
    assert [row["hook"] for row in hooks] == ["pre", "pre", "post", "post"]


def test_an_index_is_kept_once_and_nothing_is_left_beside_the_tables(host):
    assert one(host.query("select count(*) from pg_indexes where schemaname = 'team_ab'"))["count"] == 1
    assert not host.query("select tablename from pg_tables where tablename like '%dbt%'")


def test_a_table_with_other_columns_is_replaced(host):
    before = host.rows("ab__power")
    host.query("alter table team_ab.ab__power drop column days")
    host.run(inputs(60), "--select", "ab__power")
    assert_same_rows(host.rows("ab__power"), before, KEYS["ab__power"])


def test_a_python_model_that_fails_leaves_its_table(host, monkeypatch):
    before = host.rows("ab__posteriors")
    monkeypatch.setattr("facetlift.dbt_models.build_posteriors", lambda *inputs: 1 / 0)
    run = host.run(inputs(60), "--select", "ab__posteriors", check=False)
    assert "ZeroDivisionError" in run.errors
    assert host.rows("ab__posteriors") == before


def test_without_the_plugin_the_run_says_what_to_install(host, monkeypatch):
    from dbt.adapters.postgres import PostgresAdapter

    monkeypatch.setattr("dbt_facetlift.ENGINES", {})
    monkeypatch.setattr(PostgresAdapter, "_available_", PostgresAdapter._available_ - {"ab_run_python"})
    run = host.run(inputs(60), "--select", "int_ab__config", check=False)
    assert "dbt_facetlift, which did not load. Run `pip install" in run.errors


@pytest.mark.parametrize("table", ["ab__tallies", "ab__posteriors"])
def test_a_run_killed_as_it_empties_a_table_leaves_the_old_rows(host, table):
    before = host.rows(table)
    host.write(inputs(70), {}, {})
    command = host.command_line("run", "--debug", "--log-format", "json", ab_as_of=inputs(1).as_of)
    # The statement that empties the table waits for this lock, so the run is killed before it can commit.
    with (
        host.connect() as connection,
        subprocess.Popen(command, cwd=host.folder, stdout=subprocess.PIPE) as process,
    ):
        connection.cursor().execute(f"lock team_ab.{table} in share mode")
        for line in process.stdout:
            event = json.loads(line)["data"]
            if event.get("conn_name") == f"model.facetlift.{table}" and "delete from" in event.get("sql", ""):
                process.kill()
    assert process.returncode == -9
    assert before and host.rows(table) == before
