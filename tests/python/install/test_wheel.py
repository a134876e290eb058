"""The wheel, built from the source archive as a release would be."""

import csv
import re
import subprocess
import sys
import zipfile
from collections import Counter

import pandas as pd
import pytest

from facetlift.scaffold.project import PACKAGE_PARTS

pytestmark = pytest.mark.install


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([sys.executable, "-m", "uv", "build", "--quiet", "-o", folder, repository], check=True)
    return next(folder.glob("*.whl"))


def files_under(root, *parts):
    paths = [path for part in parts for path in (root / part, *(root / part).rglob("*")) if path.is_file()]
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}


def test_the_wheel_holds_the_checkout_s_own_files(wheel, repository):
    package = files_under(repository, *PACKAGE_PARTS)
    expected = files_under(repository / "src", ".") | {
        f"facetlift/dbt_package/{n}": package[n] for n in package
    }
    with zipfile.ZipFile(wheel) as archive:
        assert {
            name: archive.read(name) for name in archive.namelist() if ".dist-info" not in name
        } == expected
    assert "dbt/__init__.py" not in expected  # it would overwrite dbt's own


@pytest.mark.parametrize("machine", ["3.15"], indirect=True)
def test_without_extras_it_brings_no_dbt_and_analyses_a_million_segments(machine, wheel, tmp_path):
    machine.install(str(wheel))
    assert not {"dbt-core", "duckdb", "streamlit"} & set(machine.run("pip list", tmp_path).split())
    assert "pip install" in machine.run("facetlift dashboard", tmp_path, succeeds=False)

    with (tmp_path / "counts.csv").open("w") as file:
        file.write("city,variation,units,successes\n")
        file.writelines(f"c{n},{arm},{9 if n < 5 else 2},1\n" for n in range(1_000_000) for arm in "ABC")
    machine.run(
        "ulimit -d 4000000; facetlift analyze counts.csv --control A --by city -o table.parquet", tmp_path
    )
    control = pd.read_parquet(tmp_path / "table.parquet").query("is_control")
    assert control["segment"].tolist() == ["all", "c0", "c1", "c2", "c3", "c4", "other"]
    assert control["units"].tolist() == [2_000_035, 9, 9, 9, 9, 9, 1_999_990]


def test_a_new_project_builds_at_once(machine, wheel, repository, tmp_path):
    machine.install(f"{wheel}[duckdb]")
    machine.run("facetlift init 'my tests'", tmp_path)
    project = tmp_path / "my tests"
    assert files_under(project / "vendor/facetlift", ".") == files_under(repository, "src", *PACKAGE_PARTS)
    printed = machine.run(
        "dbt deps --warn-error && dbt build --warn-error && facetlift summary"
        " && facetlift report short_checkout",
        project,
    )
    assert re.search("short_checkout +Ship ", printed)
    assert pd.read_parquet(project / "output/exports/ab__health.parquet").empty
    assert "Loyalty tier" in (project / "short_checkout.html").read_text(encoding="utf-8")

    def rows(name):
        return list(csv.DictReader((project / "data" / name).read_text().splitlines()))

    buyers = {row["unit_id"] for row in rows("events.csv") if row["event_name"] == "purchase"}
    recount = Counter((row["variation"], row["unit_id"] in buyers) for row in rows("exposures.csv"))
    counts = pd.read_parquet(project / "output/exports/ab__counts.parquet")
    counts = counts.query("metric == 'purchase' and dimension == 'overall'").set_index("variation")
    assert {(arm, won): counts.at[arm, "successes" if won else "failures"] for arm, won in recount} == recount
