"""Follows the README and the guides as a reader would, with pip and make."""

import re

import pytest
from install.guides import build_script, get_section, read_page
from install.machine import assert_host_result, find_free_port, write_host

pytestmark = pytest.mark.install

DOCS_URL = "https://example.com/facetlift.git"
SETUP_PAGE = read_page("docs/setup.md")
on_python_3_15 = pytest.mark.parametrize("machine", ["3.15"], indirect=True)


@pytest.fixture
def reader(machine, repository):
    """A machine on which the placeholder URL of the docs leads to the local repository."""
    machine.environment |= {
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": f"url.{repository.as_uri()}.insteadOf",
        "GIT_CONFIG_VALUE_0": DOCS_URL,
        "FACETLIFT_PORT": str(find_free_port()),
    }
    return machine


@on_python_3_15
def test_the_readme(reader, tmp_path):
    steps = build_script(read_page("README.md"))
    clone = "" if "git clone" in steps else f"git clone --quiet {DOCS_URL}\ncd facetlift\n"
    printed = reader.run(clone + steps, tmp_path)
    assert re.search(r"^filter_menu .*^The tables are in output", printed, re.MULTILINE | re.DOTALL)


@on_python_3_15
def test_make_run_without_the_required_python_fails_with_one_line(reader, tmp_path):
    reader.run(f"git clone --quiet {DOCS_URL} && echo 3.99 > facetlift/.python-version", tmp_path)
    printed = reader.run("make --silent run", tmp_path / "facetlift", succeeds=False)
    assert [line for line in printed.splitlines() if not line.startswith(("make:", "WARNING:"))] == [
        "facetlift needs Python 3.99, which uv could neither find nor download. Install it."
    ]


@on_python_3_15
def test_installing_from_a_wheel(reader, tmp_path):
    steps = build_script(get_section(SETUP_PAGE, "Install from a wheel"))
    printed = reader.run(f"{steps}\nfacetlift init shop\ncd shop\ndbt deps\ndbt parse", tmp_path)
    assert "Registered adapter: duckdb" in printed


@on_python_3_15
def test_starting_a_project_and_the_command_line(reader, tmp_path):
    steps = build_script(get_section(SETUP_PAGE, "Start a new project") + read_page("docs/command-line.md"))
    printed = [line.split() for line in reader.run(steps, tmp_path).splitlines()]
    shown = re.findall(r"^```text\n(.*?)^```$", read_page("docs/command-line.md"), re.MULTILINE | re.DOTALL)
    assert shown
    assert [line for line in "".join(shown).splitlines() if line.split() not in printed] == []


def test_adding_it_to_a_project(reader, tmp_path):
    reader.install("dbt-core", "dbt-duckdb")
    project = write_host(tmp_path / "shop")
    printed = reader.run(build_script(get_section(SETUP_PAGE, "Add it to your dbt project")), project)
    assert "Deprecated functionality" not in printed
    assert_host_result(project)
