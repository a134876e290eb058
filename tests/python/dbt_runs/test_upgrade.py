"""A warehouse and exports built by version 0.1.0 upgrade with a plain `dbt run`, and keep their results."""

import shutil
from collections import defaultdict
from dataclasses import dataclass

import pandas as pd
import pytest
import yaml
from support.compare import assert_same_rows, where
from support.host import Host
from support.inputs import Inputs, Row
from support.messy import messy_inputs
from support.outputs import KEYS
from support.project import REPOSITORY, Project, Run
from support.recount.names import folded
from support.released import build_host, run_released

from facetlift import __version__
from facetlift.sources import read_table

pytestmark = pytest.mark.processes

RELEASED_TABLES = [table for table in KEYS if table != "ab__rollouts"]
# The advice has changed on purpose, and so have the words of findings.
COMPARED = {table: KEYS[table] for table in RELEASED_TABLES if table != "ab__decisions"} | {
    "ab__health": ("experiment_id", "metric", "dimension", "check_name", "affected_units")
}
CHANGED_COLUMNS = {"message", "package_version"}
# The intervals of skewed means have changed on purpose. These columns of such metrics have not.
POINT_ESTIMATES = {
    "ab__posteriors": ("units", "pending_units", "mean", "is_final"),
    "ab__history": ("units", "mean"),
    "ab__densities": (),
    "ab__dimension_effects": (),
}


@dataclass
class Upgrade:
    project: Project
    before: dict[str, list[Row]]
    run: Run


def without_intended_changes(inputs: Inputs) -> Inputs:
    """Take out what the two versions count differently on purpose."""
    listed, seen = defaultdict(set), defaultdict(set)
    for row in inputs.variations:
        listed[folded(row["experiment_id"])].add(folded(row["variation"]))
    for row in inputs.exposures:
        seen[folded(row["experiment_id"]), row["unit_id"]].add(folded(row["variation"]))

    def has_one_listed_variation(row):
        experiment = folded(row["experiment_id"])
        variations = seen[experiment, row["unit_id"]] - {""}
        return len(variations) <= 1 and variations <= (listed[experiment] or variations)

    inputs.exposures = list(filter(has_one_listed_variation, inputs.exposures))

    # A conversion has another covariate, and so has a unit that was exposed before the exposure that counts.
    for metric in inputs.metrics:
        if "kind" not in metric:
            metric.pop("cuped_days", None)
    adjusted = {folded(metric["metric"]) for metric in inputs.metrics if "cuped_days" in metric}
    filtered = {row["experiment_id"] for row in inputs.conditions if folded(row["attribute"]) != "tier"}
    for experiment in inputs.experiments:
        name = experiment["experiment_id"]
        if experiment.get("started_at") or name in filtered:
            experiment["primary_metric"] = "Ordered"
            inputs.experiment_metrics = [
                row for row in inputs.experiment_metrics if row["experiment_id"] != name
            ]
            inputs.experiment_metrics += [
                {"experiment_id": name, "metric": metric["metric"]}
                for metric in inputs.metrics
                if folded(metric["metric"]) not in adjusted
            ]
    return inputs


def with_one_warning_for_the_idle_guardrail(findings: list[Row]) -> list[Row]:
    """Version 0.1.0 gave one for each experiment."""
    idle = where(findings, check_name="no_events", metric="clicked")
    merged = [
        row | {"experiment_id": None, "affected_units": sum(each["affected_units"] for each in idle)}
        for row in idle[:1]
    ]
    return [row for row in findings if row not in idle] + merged


def assert_same_results(table: str, project: Project, before: list[Row]) -> None:
    """Compare every column, except those that rest on the interval of a sum or a count."""
    after, key = project.rows(table), COMPARED[table]
    if table in POINT_ESTIMATES:
        if columns := POINT_ESTIMATES[table]:
            estimates = [{name: row[name] for name in (*key, *columns)} for row in before]
            assert_same_rows(after, estimates, key, tolerance=1e-7)
        conversions = {row["metric"] for row in where(project.rows("ab__moments"), kind="conversion")}
        before, after = ([row for row in rows if row["metric"] in conversions] for rows in (before, after))
        assert before
    assert_same_rows(after, before, key, tolerance=1e-7)


def released_rows(project: Project) -> dict[str, list[Row]]:
    return {table: project.rows(table) for table in RELEASED_TABLES}


@pytest.fixture(scope="module")
def messy(released, tmp_path_factory):
    host, inputs = Host(tmp_path_factory.mktemp("messy")), without_intended_changes(messy_inputs(seed=2))
    exports = host.folder / "exports"
    build_host(host, released, inputs, ab_export_dir=exports)
    shutil.copy(host.database, host.folder / "released.duckdb")
    return Upgrade(host, released_rows(host), host.run(inputs, ab_export_dir=exports))


@pytest.fixture(scope="module")
def demo(released, tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("demo"), project_dir=released)
    project.threads = 4
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FACETLIFT_OUTPUT", str(project.folder))
        run_released(project, released, "build", "--exclude-resource-type", "test")
        before = released_rows(project)
        # Today's package on the released demo's rows and definitions, which may since have changed.
        project.project_dir = project.folder / "project"
        for folder in ("macros", "models", "python_models"):
            ignored = shutil.ignore_patterns("demo", "_*_tests.yml")
            shutil.copytree(REPOSITORY / folder, project.project_dir / folder, ignore=ignored)
        shutil.copytree(released / "seeds", project.project_dir / "seeds")
        tables = [{"name": name} for name in ("demo_exposures", "demo_events", "demo_visitor_tier")]
        sources = {"sources": [{"name": "demo", "schema": "main", "tables": tables}]}
        (project.project_dir / "models" / "sources.yml").write_text(yaml.safe_dump(sources))
        shutil.copy(REPOSITORY / "dbt_project.yml", project.project_dir)
        settings = yaml.safe_load((released / "dbt_project.yml").read_text())["vars"]
        settings["ab_demo"] |= {
            "ab_exposures": "source('demo', 'demo_exposures')",
            "ab_events": "source('demo', 'demo_events')",
            "ab_dimension_models": ["source('demo', 'demo_visitor_tier')"],
        }
        return Upgrade(project, before, project.dbt("run", **settings))


@pytest.fixture(params=["messy", "demo"])
def upgraded(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("table", COMPARED)
def test_a_public_table_keeps_its_rows(upgraded, table):
    before = [
        {column: value for column, value in row.items() if column not in CHANGED_COLUMNS}
        for row in upgraded.before[table]
    ]
    assert before
    if table == "ab__health":
        before = with_one_warning_for_the_idle_guardrail(before)
    assert_same_results(table, upgraded.project, before)


def test_every_experiment_still_has_a_decision_with_the_released_columns(upgraded):
    before, after = upgraded.before["ab__decisions"], upgraded.project.rows("ab__decisions")
    assert [row["experiment_id"] for row in after] == [row["experiment_id"] for row in before]
    assert set(after[0]) >= set(before[0])


def test_the_tables_and_the_exports_are_of_the_new_version(upgraded):
    assert {row["package_version"] for row in upgraded.before["ab__experiments"]} == {"0.1.0"}
    exports = upgraded.project.folder / "exports"
    for source in (upgraded.project.database, exports):
        assert set(read_table(source, "ab__experiments")["package_version"]) == {__version__}
    for table in KEYS:
        exported = pd.read_parquet(exports / f"{table}.parquet")
        assert list(exported) == list(upgraded.project.column_types(table))
        assert len(exported) == len(upgraded.project.rows(table))


def relations(project: Project) -> set[str]:
    return {row["table_name"] for row in project.query("select table_name from information_schema.tables")}


def test_no_relation_is_left_that_the_package_does_not_use(upgraded):
    kept = ["posteriors", "densities", "history", "dimension_effects", "pair_moments"]
    left = {name for name in relations(upgraded.project) if not name.startswith("demo_")}
    assert left - set(upgraded.run.statuses) == {f"int_ab__{name}_hashes" for name in kept}


def test_results_whose_logs_are_gone_at_the_upgrade_are_kept(messy, tmp_path):
    host = Host(tmp_path)
    shutil.copy(messy.project.folder / "released.duckdb", host.database)
    inputs = without_intended_changes(messy_inputs(seed=2))
    inputs.exposures, inputs.events = [], []
    host.run(inputs, "--full-refresh")
    kept = {row["experiment_id"] for row in where(host.rows("ab__health"), check_name="inputs_purged")}
    assert kept >= {row["experiment_id"] for row in messy.before["ab__counts"] if row["units"]}
    for table in ("ab__counts", "ab__moments", "ab__pair_moments", "ab__posteriors", "ab__history"):
        assert_same_results(table, host, messy.before[table])


@pytest.mark.parametrize("options", [["--select", "ab__counts"], ["--empty", "--select", "+ab__counts"]])
def test_the_released_tallies_stay_until_new_ones_are_stored(messy, tmp_path, options):
    host = Host(tmp_path)
    shutil.copy(messy.project.folder / "released.duckdb", host.database)
    host.run(messy_inputs(seed=2), *options)
    assert host.rows("int_ab__tallies")
