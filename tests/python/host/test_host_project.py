"""The package among a host's own conventions: sources, custom schemas, selection, --empty and docs."""

import re
import tomllib

import duckdb
import pytest
import yaml
from support.compare import one
from support.host import Host
from support.inputs import Inputs
from support.project import REPOSITORY

from facetlift import __version__
from facetlift.sources import read_table

SCHEMA_MACRO = """
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ 'team_' ~ (custom_schema_name or 'models') }}
{%- endmacro %}
"""


class TeamHost(Host):
    """Its events are a source, and it has its own names for schemas."""

    def __init__(self, folder):
        super().__init__(folder)
        inputs = Inputs()
        inputs.metric("order")
        experiment = inputs.experiment("menu")
        experiment.arm("A", 100, 1000)
        experiment.arm("B", 123, 1000)
        self.write(inputs, {}, {"ab_events": "source('app', 'events')"})

        (folder / "models" / "events.sql").unlink()
        with duckdb.connect(self.database) as connection:
            connection.execute("create schema raw")
            connection.from_arrow(inputs.tables()["events"]).create("raw.event_log")
        source = {"name": "app", "schema": "raw", "tables": [{"name": "events", "identifier": "event_log"}]}
        (folder / "models" / "sources.yml").write_text(yaml.safe_dump({"sources": [source]}))
        (folder / "macros").mkdir()
        (folder / "macros" / "generate_schema_name.sql").write_text(SCHEMA_MACRO)
        with (folder / "dbt_project.yml").open("a") as project:
            project.write("models: {facetlift: {+schema: steps, marts: {+schema: marts}}}\n")

    def __call__(self, *command):
        return self.dbt(*command, input_folder=self.folder / "inputs")


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    return TeamHost(tmp_path_factory.mktemp("team"))


def test_docs_then_an_empty_build_then_a_selection_from_a_source(host):
    """One story, because what a step leaves behind must not spoil the next."""
    assert host("docs", "generate").success  # before anything is built

    host("build", "--empty")
    assert host.rows("team_marts.ab__counts") == host.rows("team_steps.ab__posteriors") == []

    run = host("run", "--select", "+ab__posteriors")
    assert "ab__decisions" not in run.statuses
    assert one(host.rows("team_marts.ab__moments"), variation="B")["successes"] == 123
    assert read_table(host.database, "ab__posteriors")["prob_beats_control"].max() == pytest.approx(
        0.9486, abs=1e-3
    )

    # An empty build over real results, as in a pull request's check, and then only what follows the source.
    host("run", "--empty", "--select", "package:facetlift,+ab__counts")
    host("run", "--select", "package:facetlift,+ab__counts")
    host.query("delete from raw.event_log where unit_id = 'menu/#1000' returning 1")
    host("run", "--select", "source:app.events+,+ab__counts")
    assert one(host.rows("team_marts.ab__counts"), variation="B")["successes"] == 122

    schemas = {
        row["table_schema"] for row in host.query("select table_schema from information_schema.tables")
    }
    assert schemas == {"raw", "team_models", "team_steps", "team_marts"}


def test_hooks_and_stored_descriptions_apply_to_every_kind_of_model(tmp_path):
    host = TeamHost(tmp_path)
    host.query("create table raw.hooks (moment text, model text); select 1")
    project = yaml.safe_load((tmp_path / "dbt_project.yml").read_text())
    project["models"]["facetlift"] |= {
        "+persist_docs": {"relation": True, "columns": True},
        "+pre-hook": "insert into raw.hooks values ('before', '{{ this.name }}')",
        "+post-hook": "insert into raw.hooks select 'after', '{{ this.name }}' from {{ this }} limit 1",
    }
    (tmp_path / "dbt_project.yml").write_text(yaml.safe_dump(project))
    # A table stands where the package builds a view.
    host.query("create schema team_steps; create table team_steps.stg_ab__exposures (old int); select 1")
    host("run", "--select", "+ab__posteriors")

    for model in ("stg_ab__exposures", "int_ab__plan", "int_ab__units", "ab__posteriors"):
        moments = host.query(f"select moment from raw.hooks where model = '{model}' order by rowid")
        assert [row["moment"] for row in moments] == ["before", "after"], model
        (stored,) = host.query(
            f"select table_comment as text from information_schema.tables where table_name = '{model}'"
        )
        assert "row" in stored["text"], model


def test_every_place_that_states_the_version_agrees():
    def text(name):
        return (REPOSITORY / name).read_text(encoding="utf-8")

    versions = {
        tomllib.loads(text("pyproject.toml"))["project"]["version"],
        yaml.safe_load(text("dbt_project.yml"))["version"],
        re.search(r"return\('(.+)'\)", text("macros/settings/version.sql"))[1],
    }
    assert versions == {__version__}
