"""The package in a team's own dbt project, by a git URL, beside the dbt that they have."""

import re

import pytest
from install.machine import BRANCH, assert_host_result, write_host

from facetlift import __version__

pytestmark = pytest.mark.install

# Deprecations are warnings, and most are raised only by a full parse.
STRICT = "--warn-error --show-all-deprecations --no-partial-parse"


def assert_builds_without_warnings(machine, project):
    printed = machine.run(f"dbt deps && dbt build {STRICT} && dbt docs generate {STRICT}", project)
    assert "deprecat" not in printed.lower()
    assert_host_result(project)
    return printed


def test_the_duckdb_extra_installs_from_a_git_url(machine, repository, tmp_path):
    machine.install(f"facetlift[duckdb] @ git+{repository.as_uri()}@{BRANCH}")
    project = write_host(tmp_path / "shop", repository=repository)
    assert "dbt=1.12.0" in assert_builds_without_warnings(machine, project)


def test_the_demo_builds_on_the_newest_dbt_core(machine, repository, tmp_path):
    # The parser that it requires downloads a binary as it is built. dbt's default parser does not use it.
    overrides = tmp_path / "overrides.txt"
    overrides.write_text("dbt-core-experimental-parser==2.0.0a4")
    machine.install(
        f"--overrides={overrides}", "dbt-core>1.12.0,<2", "dbt-duckdb", str(repository), locked=False
    )
    machine.environment |= {"DBT_PROFILES_DIR": "profiles"}
    printed = machine.run(
        f"git clone --quiet {repository} demo\ncd demo\nmkdir output\ndbt seed\ndbt run\nfacetlift summary",
        tmp_path,
    )
    assert "dbt=1.12.0" not in printed
    assert re.search("^filter_menu +Ship to some segments", printed, re.MULTILINE)


def test_a_missing_or_mismatched_library_is_named_with_its_fix(machine, repository, tmp_path):
    machine.install("dbt-core", "dbt-duckdb")
    project = write_host(tmp_path / "shop", repository=repository)
    fix = "pip install ./dbt_packages/facetlift"

    printed = machine.run("dbt deps && dbt run", project, succeeds=False)
    assert "needs its Python library" in printed and fix in printed

    machine.install(str(project / "dbt_packages/facetlift"))
    assert "dbt=1.12.0" in assert_builds_without_warnings(machine, project)

    library = next(machine.python.parents[1].glob("lib/*/site-packages/facetlift/version.py"))
    source = library.read_text()
    library.unlink()  # uv links it to its cache, which must not change
    library.write_text(source.replace(f'"{__version__}"', '"99.0"'))
    printed = machine.run("dbt run", project, succeeds=False)
    assert f"package is {__version__}, but its Python library is 99.0" in printed and fix in printed
    assert_host_result(project)
