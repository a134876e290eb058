"""The models of a project from `facetlift init`, built by dbt without the package."""

import re
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
import yaml

from facetlift.scaffold.project import write_project

EVENTS = (
    "Export\n\nUnit ID;event_name;occurred_at;value\r\n"
    + "007;a;2026-03-02;22,54\n  \n;;;\n8;b;2026-03-02;1.100,00\r"
)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Return dbt's output and a connection, after the README's steps to remove the sample."""
    directory = tmp_path_factory.mktemp("new")
    write_project(directory)
    (directory / "packages.yml").write_text("packages: []")
    (directory / "data/events.csv").write_text(EVENTS, newline="")
    (directory / "data/exposures.csv").write_text("experiment_id,unit_id,variation,platform\nx,007,A,\n")
    seed = directory / "seeds/experiments.csv"
    seed.write_text(seed.read_text().replace(",control,", ",18802093142,"))

    readme = (directory / "README.md").read_text()
    for path in re.search(r"^rm (.*)", readme, re.MULTILINE)[1].split():
        (directory / path).unlink()
    settings = yaml.safe_load((directory / "dbt_project.yml").read_text())
    for name in re.search(r"delete `(\w+)` and `(\w+)`", readme).groups():
        del settings["vars"]["facetlift"][name]
    assert "tier" not in str(settings)
    (directory / "dbt_project.yml").write_text(yaml.safe_dump(settings))

    command = [Path(sys.executable).with_name("dbt"), "build", "--profiles-dir", directory]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    with duckdb.connect(directory / "warehouse.duckdb") as connection:
        yield result.stdout, connection


def test_events_keep_ids_as_text_and_parse_decimal_commas(project):
    _, connection = project
    assert connection.sql("select unit_id, value from events").fetchall() == [("007", 22.54), ("8", 1100.0)]


def test_empty_column_is_null_text(project):
    _, connection = project
    assert connection.sql("select platform, typeof(platform) from exposures").fetchall() == [
        (None, "VARCHAR")
    ]


def test_control_name_may_exceed_int32(project):
    _, connection = project
    assert connection.sql("select control_variation from experiments").fetchall() == [("18802093142",)]


def test_build_prints_no_deprecation_warning(project):
    output, _ = project
    assert "deprecat" not in output.lower()
